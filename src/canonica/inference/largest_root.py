"""The null distribution of the largest canonical correlation, for Roy's test.

With r = sin(t), the s null correlations have the joint density

    prod sin(t_i)^a cos(t_i)^b  *  prod |sin²(t_i) - sin²(t_j)|,    a = |p - q|,  b = n - 1 - p - q.

By de Bruijn's identity, the chance that all lie in an interval is proportional to the Pfaffian of
A_ij = integral of sign(v - u) f_i(u) f_j(v) over that interval, where f_i is the weight times any
polynomial of degree i in sin². Jacobi polynomials keep A well conditioned. What the tail takes
from A is integrated on its own, so that small p-values are not lost in a subtraction from 1.
"""

import math

import numpy as np

from canonica.arrays import FloatArray

# This many standard errors beyond the edge of the roots' range, the weight is negligible.
MARGIN = 9.0


def largest_root_log_tail(
    correlation: float, unexplained: float, p: int, q: int, n: float
) -> float:
    """The log of the chance that unrelated normal sets reach this first correlation."""
    s, a, b = min(p, q), abs(p - q), n - 1 - p - q
    observed = math.atan2(correlation, math.sqrt(unexplained))
    angle_p, angle_q = (math.asin(math.sqrt(size / (n - 1))) for size in (p, q))
    margin = MARGIN / math.sqrt(n - 1)
    lowest = max(abs(angle_p - angle_q) - margin, 0.0)
    if observed <= lowest:
        return 0.0
    upper_edge = angle_p + angle_q

    points = 2000 + 8 * s
    middles = (np.arange(points) + 0.5) / points
    width = min(upper_edge + margin, math.pi / 2) - lowest
    whole, whole_sums, whole_scale = _integrals(lowest + width * middles, width / points, s, a, b)
    # The tail falls off steeply, so its points crowd towards the observed angle.
    width = min(max(upper_edge, observed) + margin, math.pi / 2) - observed
    tail, tail_sums, tail_scale = _integrals(
        observed + width * middles**2, 2 * width * middles / points, s, a, b
    )

    log_ratio = tail_scale - whole_scale
    ratio = math.exp(log_ratio)
    mixed = np.outer(whole_sums, tail_sums)
    removed = np.linalg.solve(
        _bordered(whole, whole_sums), _bordered(mixed - mixed.T + ratio * tail, tail_sums)
    )
    first_order = float(np.trace(removed)) / 2
    if first_order * ratio < 1e-7:
        return log_ratio + math.log(first_order)
    log_cdf = float(np.linalg.slogdet(np.eye(len(removed)) - ratio * removed).logabsdet) / 2
    return math.log(-math.expm1(log_cdf))


def _integrals(
    angles: FloatArray, steps: FloatArray | float, s: int, a: int, b: float
) -> tuple[FloatArray, FloatArray, float]:
    """The matrix A and the plain integrals of the f_i, and the log of the f_i's common scale."""
    masses, log_scale = _jacobi_functions(angles, s, a, b)
    masses *= steps
    # The midpoint rule's running integral, with its Euler-Maclaurin correction.
    running = np.cumsum(masses, axis=1) - masses / 2 - np.gradient(masses, axis=1) / 12
    ordered = running @ masses.T
    return ordered - ordered.T, masses.sum(axis=1), log_scale


def _jacobi_functions(angles: FloatArray, s: int, a: int, b: float) -> tuple[FloatArray, float]:
    """Orthogonal f_0 .. f_(s-1) of equal norm, by a recurrence rescaled against overflow."""
    x = np.sin(angles) ** 2
    log_cosine = np.where(x < 0.5, np.log1p(-np.minimum(x, 0.5)) / 2, np.log(np.cos(angles)))
    log_size = a * np.log(x) / 2 + b * log_cosine
    values, log_sizes = np.empty((s, len(x))), np.empty((s, len(x)))
    previous, current = np.zeros_like(x), np.ones_like(x)
    alpha, beta = a - 0.5, b - 0.5
    even = coupling = 0.0
    for i in range(s):
        values[i], log_sizes[i] = current, log_size
        # The recurrence on [0, 1] in its factored form, which stays accurate for large b.
        total = 2 * i + alpha + beta
        odd = (i + alpha + 1) / (total + 2) * ((i + alpha + beta + 1) / (total + 1) if i else 1)
        following = (x - even - odd) * current - coupling * previous
        even = (i + 1) * (i + 1 + beta) / ((total + 2) * (total + 3))
        coupling = math.sqrt(odd * even)
        following /= coupling
        size = np.hypot(current, following)
        previous, current, log_size = current / size, following / size, log_size + np.log(size)
    log_scale = float(log_sizes.max())
    return values * np.exp(log_sizes - log_scale), log_scale


def _bordered(matrix: FloatArray, sums: FloatArray) -> FloatArray:
    """A Pfaffian needs an even order: an odd one is bordered with the plain integrals."""
    if len(sums) % 2 == 0:
        return matrix
    return np.block([[matrix, sums[:, None]], [-sums, np.zeros(1)]])
