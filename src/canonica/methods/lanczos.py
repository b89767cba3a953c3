"""The leading eigenvector of a symmetric, positive semi-definite map, by Lanczos iteration.

It finds the limit of power iteration in about the square root of the number of steps. Unlike
ARPACK it never draws a vector of its own, so the start alone chooses among tied eigenvectors.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh_tridiagonal

from canonica.arrays import FloatArray

LinearMap = Callable[[FloatArray], FloatArray]

TOLERANCE = 1e-12
STEPS_BETWEEN_CHECKS = 4
STEPS_BEFORE_RESTART = 400
MAX_RESTARTS = 25


@dataclass(frozen=True)
class Eigenpair:
    value: float
    vector: FloatArray
    converged: bool


def leading_eigenpair(apply: LinearMap, start: FloatArray, negligible: float) -> Eigenpair:
    """The vector has length 1. It is not refined if its eigenvalue is negligible."""
    pair = lanczos_run(apply, start, negligible)
    for _ in range(MAX_RESTARTS):
        if pair.converged:
            break
        pair = lanczos_run(apply, pair.vector, negligible)
    return pair


def lanczos_run(apply: LinearMap, start: FloatArray, negligible: float) -> Eigenpair:
    n_steps = min(len(start), STEPS_BEFORE_RESTART)
    basis = np.empty((n_steps, len(start)))
    diagonal, beside = np.empty(n_steps), np.empty(n_steps)
    following = start / np.linalg.norm(start)
    for step in range(n_steps):
        basis[step] = following
        known = basis[: step + 1]
        following = apply(following)
        diagonal[step] = basis[step] @ following
        for _ in range(2):  # one pass leaves the rounding error of what it removed
            following = following - (known @ following) @ known
        beside[step] = np.linalg.norm(following)
        exhausted = beside[step] <= TOLERANCE * max(diagonal[: step + 1].max(), negligible)
        if exhausted or (step + 1) % STEPS_BETWEEN_CHECKS == 0 or step + 1 == n_steps:
            (value,), rotation = eigh_tridiagonal(
                diagonal[: step + 1], beside[:step], select="i", select_range=(step, step)
            )
            error = beside[step] * abs(rotation[-1, 0])
            converged = exhausted or error <= TOLERANCE * value or value + error <= negligible
            if converged:
                break
        following /= beside[step]
    return Eigenpair(float(value), rotation[:, 0] @ known, bool(converged))
