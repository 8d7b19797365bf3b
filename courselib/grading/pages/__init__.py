"""What people read: feedback, the class report and the summary in the terminal."""
