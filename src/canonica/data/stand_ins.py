"""A few rows that stand in for a covariance matrix, so that it can enter the core as data do."""

from dataclasses import dataclass

import numpy as np

from canonica.arrays import FloatArray


@dataclass(frozen=True)
class StandIn:
    rows: FloatArray
    precision: float
    """The relative rounding error of those rows, which is the root of the matrix's own."""
    cases: FloatArray | None = None
    """The real rows, with their gaps, if there are any."""
    effective_n: FloatArray | None = None
    """For each sequential test, the number of complete cases that the real rows are worth."""


def rows_with_products(products: FloatArray, zero_below: float = 1e-14) -> FloatArray:
    """Rows of mean zero with these cross-products."""
    norms = np.sqrt(products.diagonal())
    scale = np.where(norms > 0, norms, 1.0)
    eigenvalues, vectors = np.linalg.eigh(products / np.outer(scale, scale))
    eigenvalues[eigenvalues < zero_below] = 0.0
    half = np.sqrt(eigenvalues / 2)[:, None] * vectors.T * norms
    return np.vstack([half, -half])
