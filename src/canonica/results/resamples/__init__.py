"""Designs, and the results of permutation, the bootstrap and cross-validation."""
