"""Notebooks as data: the roles of their cells, and reading and repairing a submitted one."""
