"""Grades and feedback, as files to upload to an LMS."""
