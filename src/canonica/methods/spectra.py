"""A set as its principal components, found from the smaller of its two Gram matrices."""

import numpy as np

from canonica.arrays import FloatArray
from canonica.methods.penalized import Side

# Beside the largest, smaller eigenvalues or singular values are lost in rounding.
FLOOR = 1e-11


def principal_side(centred: FloatArray) -> Side:
    n, p = centred.shape
    if p <= n:
        squares, vectors = eigenpairs(centred.T @ centred)
        return Side(centred @ vectors, squares / (n - 1), (vectors,))
    return gram_side(centred @ centred.T, centred.T)


def gram_side(gram: FloatArray, *steps: FloatArray) -> Side:
    """From the rows' centred inner products. `steps` take a new row to its products with them."""
    squares, vectors = eigenpairs(gram)
    roots = np.sqrt(squares)
    inverse = vectors / np.where(roots > 0, roots, 1.0)
    return Side(vectors * roots, squares / (len(gram) - 1), (*steps, inverse))


def precise_side(centred: FloatArray) -> Side:
    """Slower, but it does not square the condition number."""
    left, sizes, right = np.linalg.svd(centred, full_matrices=False)
    rank = max(1, np.count_nonzero(sizes > FLOOR * sizes[0]))
    variances = sizes[:rank] ** 2 / (len(centred) - 1)
    return Side(left[:, :rank] * sizes[:rank], variances, (right[:rank].T,))


def eigenpairs(gram: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The largest first. A zero matrix keeps one, so that no array is ever empty."""
    squares, vectors = np.linalg.eigh(gram)
    rank = max(1, np.count_nonzero(squares > FLOOR * squares[-1]))
    return squares[::-1][:rank].clip(0), np.ascontiguousarray(vectors[:, ::-1][:, :rank])
