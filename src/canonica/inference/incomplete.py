"""How many complete cases an incomplete data set is worth, for each sequential test.

Complete data give the likelihood ratio -n ln(lambda). So each null model is fitted by EM as well,
and n is chosen to reproduce the likelihood ratio that the observed values really give. Unlike a
count of rows, that holds when gaps depend on other variables.
"""

from functools import partial

import numpy as np

from canonica.arrays import FloatArray
from canonica.methods.em import Estimate, Incomplete

# Below this, lambda is too near 1 for the ratio to be accurate, and for n to matter.
NEGLIGIBLE = 1e-6


def effective_sizes(
    data: Incomplete, full: Estimate, p: int, q: int, tolerance: float, max_iterations: int
) -> FloatArray:
    """The last p + q columns are x and y; any before them are covariates."""
    log_lambdas = np.cumsum(np.log1p(-(_canonical(full.covariance, p, q)[1] ** 2))[::-1])[::-1]
    sizes: list[float] = []
    for k, log_lambda in enumerate(log_lambdas):
        if -log_lambda < NEGLIGIBLE:
            break
        null = data.estimate(tolerance, max_iterations, partial(_with_functions, k, p, q), full)
        ratio = null.deviance - full.deviance
        sizes.append(min(ratio / -log_lambda, data.n))
        if ratio < (p - k) * (q - k):  # far from significant, so testing stops here
            break
    return np.array(sizes + [min(sizes, default=data.n)] * (len(log_lambdas) - len(sizes)))


def _canonical(covariance: FloatArray, p: int, q: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    """A, r and B such that A diag(r) B is the partial covariance of x and y."""
    z = len(covariance) - p - q
    root = np.linalg.cholesky(covariance)[z:, z:]
    x_root, y_root = root[:p, :p], np.linalg.cholesky(root[p:] @ root[p:].T)
    left, correlations, right = np.linalg.svd(np.linalg.solve(y_root, root[p:, :p]).T, False)
    return x_root @ left, correlations, right @ y_root.T


def _with_functions(k: int, p: int, q: int, covariance: FloatArray) -> FloatArray:
    """The likeliest covariance that has only the first k canonical correlations."""
    left, correlations, right = _canonical(covariance, p, q)
    later = left[:, k:] * correlations[k:] @ right[k:]
    covariance[-p - q : -q, -q:] -= later
    covariance[-q:, -p - q : -q] -= later.T
    return covariance
