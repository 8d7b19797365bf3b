"""Reads and reruns the student's own code. All of it runs in the process that holds that code."""
