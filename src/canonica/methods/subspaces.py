"""Orthonormal bases for what columns add to a subspace."""

import numpy as np

from canonica.arrays import FloatArray

# A column of length 1 with less than this outside a basis lies in it.
RANK_TOLERANCE = 1e-7


def basis_beyond(
    known: FloatArray, columns: FloatArray, floor: float = RANK_TOLERANCE
) -> FloatArray:
    """`known` is orthonormal. The default floor suits columns of length 1."""
    for _ in range(2):  # one pass leaves the rounding error of what it removed
        columns = columns - known @ (known.T @ columns)
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    vectors = vectors[:, lengths > floor]
    return vectors - known @ (known.T @ vectors)


def span(columns: FloatArray, given: FloatArray | None = None) -> FloatArray:
    """The same for columns whose unit is their rounding error."""
    known = np.empty((len(columns), 0)) if given is None else given
    return basis_beyond(known, columns, 10 * np.sqrt(columns.shape[1]))
