"""Moments, significance and permutation tests, for every method."""
