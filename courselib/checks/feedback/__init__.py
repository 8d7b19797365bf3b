"""Finds words for a wrong answer. It uses only cases that may be shown, and no solution."""
