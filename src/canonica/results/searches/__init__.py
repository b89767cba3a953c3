"""The result of the nonlinear search."""
