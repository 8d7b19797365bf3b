"""Sums and integrals of a density that is known only as a function."""
