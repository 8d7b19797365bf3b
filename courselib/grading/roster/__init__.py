"""Who is in the class, whose each submission is, and who is late."""
