"""Estimation with a prior."""
