"""Permutation tests: the plain versions to read, and fast ones that give the same answers."""
