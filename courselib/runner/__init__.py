"""Runs a notebook's cells in a process of their own and calls its functions from outside."""
