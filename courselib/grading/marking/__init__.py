"""The marking page: one question at a time across the class, for a team of markers."""
