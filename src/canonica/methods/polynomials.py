"""Orthonormal bases for the polynomial trends along earlier axes (ter Braak and Prentice 1988)."""

from itertools import combinations_with_replacement

import numpy as np

from canonica.arrays import FloatArray
from canonica.methods.subspaces import basis_beyond


def with_polynomials(
    conditions: FloatArray, axes: FloatArray, site_roots: FloatArray, order: int
) -> FloatArray:
    """Extend the conditions by the powers and products, up to the order, that use the last axis."""
    axes = axes / np.linalg.norm(site_roots[:, None] * axes, axis=0)
    terms = np.column_stack(
        [
            site_roots * axes[:, -1] * axes[:, list(others)].prod(axis=1)
            for degree in range(order)
            for others in combinations_with_replacement(range(axes.shape[1]), degree)
        ]
    )
    # The product of two axes that vary in different sites is only rounding error.
    terms /= np.maximum(np.linalg.norm(terms, axis=0), 1.0)
    return np.hstack([conditions, basis_beyond(conditions, terms)])
