"""Linear algebra across stacks of small matrices."""

import numpy as np

from canonica.arrays import FloatArray

# Lets a resample that has lost a rare level be factorized; such a direction gets no weight.
JITTER = 1e-11


def inverse_roots(products: FloatArray, ridge: float = JITTER) -> FloatArray:
    """Inverse Cholesky factors, by substitution across the whole stack."""
    roots = np.linalg.cholesky(products + ridge * np.eye(products.shape[-1]))
    if roots.size < 30 * roots.shape[-1] ** 2:  # too few to repay a loop in Python
        return np.linalg.inv(roots)
    inverses = np.zeros(roots.shape)
    for row in range(roots.shape[-1]):
        earlier = roots[..., row, None, :row] @ inverses[..., :row, :row]
        inverses[..., row, :row] = -earlier[..., 0, :]
        inverses[..., row, row] = 1.0
        inverses[..., row, : row + 1] /= roots[..., row, row, None]
    return inverses
