"""Likelihood inference: the reference library of the course."""
