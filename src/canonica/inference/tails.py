"""Upper tails of F and chi-square, as logarithms so that no p-value rounds to zero."""

import math
from collections.abc import Callable
from itertools import count

import numpy as np
from scipy import special

from canonica.arrays import FloatArray

SMALLEST_P = float(np.finfo(float).tiny)
# Below this, SciPy's tails start to underflow.
FAR_TAIL = 1e-250


def p_value(log_p: FloatArray) -> FloatArray:
    """The p-value itself, or the smallest float as an upper bound on one that is smaller still."""
    return np.maximum(np.exp(log_p), SMALLEST_P)


def f_log_tail(f: float, df1: float, df2: float) -> float:
    p = float(special.fdtrc(df1, df2, f))
    if not p < FAR_TAIL:
        return math.log(p)
    a, b, ratio = df2 / 2, df1 / 2, df1 * f / df2
    x = 1 / (1 + ratio)

    def term(j: int) -> tuple[float, float]:  # of the incomplete beta function, DLMF 8.17.22
        m = j // 2
        top = -(a + m) * (a + b + m) if j % 2 else m * (b - m)
        return top * x / ((a + j - 1) * (a + j)), 1.0

    front = -a * math.log1p(ratio) - b * math.log1p(1 / ratio) - float(special.betaln(a, b))
    return front - math.log(a * _continued_fraction(1.0, term))


def chi2_log_tail(chi2: float, df: float) -> float:
    p = float(special.chdtrc(df, chi2))
    if not p < FAR_TAIL:
        return math.log(p)
    a, x = df / 2, chi2 / 2
    # Legendre's fraction for the upper incomplete gamma function.
    fraction = _continued_fraction(x + 1 - a, lambda j: (j * (a - j), x + 2 * j + 1 - a))
    return a * math.log(x) - x - math.lgamma(a) - math.log(fraction)


def _continued_fraction(first: float, term: Callable[[int], tuple[float, float]]) -> float:
    """first + a1 / (b1 + a2 / (b2 + ...)) by Lentz's method; far tails need only a few terms."""
    value, upper, lower = first, first, 0.0
    for j in count(1):
        a, b = term(j)
        upper, lower = b + a / upper, 1 / (b + a * lower)
        value *= upper * lower
        if j % 2 and not abs(upper * lower - 1) > 1e-14:
            break
    return value
