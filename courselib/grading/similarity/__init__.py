"""Answers that are unusually alike, and answers that are like courselib's own source."""
