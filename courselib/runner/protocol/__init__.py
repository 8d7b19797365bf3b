"""How the judge and a student's process talk. Both sides run this code."""
