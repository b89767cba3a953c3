"""A screen for curved relations: would a transform of one variable add to its set?"""

import numpy as np
from scipy import special

from canonica.arrays import FloatArray


def added_variable_tests(
    candidates: FloatArray, own: FloatArray, other: FloatArray, n: float
) -> tuple[FloatArray, FloatArray]:
    """Each candidate's R² with the other set, given its own, and the p of that F test.

    `own` (with the constant and covariates) and `other` are orthonormal bases, and orthogonal to
    each other. A candidate that its own set already spans gets NaN.
    """
    before = np.einsum("ij,ij->j", candidates, candidates)
    residuals = candidates - own @ (own.T @ candidates)
    left = np.einsum("ij,ij->j", residuals, residuals)
    shares = ((other.T @ residuals) ** 2).sum(axis=0) / np.where(
        left > 1e-16 * before, left, np.nan
    )
    df1, df2 = other.shape[1], n - own.shape[1] - other.shape[1]
    if df2 < 1:
        return np.full_like(shares, np.nan), np.full_like(shares, np.nan)
    return shares, special.betainc(df2 / 2, df1 / 2, 1 - np.minimum(shares, 1.0))
