"""The power of the overall test, and the error of the estimates, for normal data."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from canonica.arrays import FloatArray
from canonica.inference.parametric import Roots, peel_away

DRAWS = 100_000
MAX_ROWS = 10**9
CHANCE_MARGIN = 0.3


def wilks_power(correlations: FloatArray, n: int, p: int, q: int, alpha: float) -> float:
    """Draw Wilks' lambda from its exact distribution, which needs no rows.

    The y variates that correlate with x give a noncentral factor. Each of the others gives a beta
    factor, and the log of their product is taken as a gamma with the same three cumulants.
    """
    m, error_df = len(correlations), n - 1 - p
    rng, draws = np.random.default_rng(0), max(DRAWS // m**2, 4_000)
    signal = _wishart_roots(rng, draws, m, n - 1) * (correlations / np.sqrt(1 - correlations**2))
    error = _wishart_roots(rng, draws, m, error_df)
    total = np.concatenate(
        [signal + rng.standard_normal(signal.shape), _wishart_roots(rng, draws, m, p - m), error],
        axis=1,
    )
    statistics = np.linalg.slogdet(total.mT @ total).logabsdet
    statistics -= 2 * np.log(error.diagonal(axis1=1, axis2=2)).sum(axis=1)

    null = peel_away(Roots(np.zeros(1), np.ones(1), p, q, np.full(1, float(n))))
    df1, df2 = p * q, null.df2[0]
    needed = (
        null.rao_root[0] * math.log1p(special.fdtri(df1, df2, 1 - alpha) * df1 / df2) - statistics
    )
    if m == q:
        return float((needed < 0).mean())
    halves = (error_df - np.arange(m, q)) / 2
    mean, variance, third = (
        abs((special.polygamma(k, halves) - special.polygamma(k, halves + p / 2)).sum())
        for k in range(3)
    )
    scale = third / (2 * variance)
    shape = variance / scale**2
    return float(special.gammaincc(shape, np.maximum((needed - mean) / scale + shape, 0)).mean())


def _wishart_roots(rng: np.random.Generator, draws: int, size: int, df: int) -> FloatArray:
    """Bartlett's triangular T, for which T'T is Wishart; it has `df` rows if that is fewer."""
    rows = np.arange(min(size, df))
    roots = np.triu(rng.standard_normal((draws, len(rows), size)), 1)
    roots[:, rows, rows] = np.sqrt(rng.chisquare(df - rows, (draws, len(rows))))
    return roots


def expected_correlation(r: float, n: int, p: int, q: int) -> float:
    """About what the first sample correlation will be, if r is the only true one."""
    x, y = (r**2 + (size - 1) * (1 - r**2) / n for size in (p, q))
    return min(math.sqrt(x * y) / r, 1.0)


def true_squares(squares: FloatArray, n: int, p: int, q: int) -> FloatArray:
    """The inverse of `expected_correlation`, for squares; 0 for any that chance could give."""
    a, b = p / n, q / n
    chance = (math.sqrt(a * (1 - b)) + math.sqrt(b * (1 - a))) ** 2
    half = (squares - a * (1 - b) - b * (1 - a)) / 2
    roots = (half + np.sqrt(np.maximum(half**2 - a * b * (1 - a) * (1 - b), 0))) / (1 - a) / (1 - b)
    return np.where(squares > chance + CHANCE_MARGIN * chance * (1 - chance), roots, 0.0)


def expected_recovery(r: float, n: int, p: int, q: int) -> float:
    """About how well the worse of the two sample variates will correlate with the true one."""
    a, b = (p - 1) / (n - p), (q - 1) / (n - q)
    if r**4 <= a * b:  # the signal is lost among the chance correlations
        return 0.0
    errors = (
        (1 - r**2) * own * (r**2 + other) / ((r**2 - a * b) * (r**2 + own))
        for own, other in ((a, b), (b, a))
    )
    return math.sqrt(max(1 - max(errors), 0.0))


def fewest_rows(is_enough: Callable[[int], bool], lowest: int) -> int | None:
    """By doubling and then halving. None if even MAX_ROWS is too few."""
    short, enough = lowest - 1, lowest
    while not is_enough(enough):
        short, enough = enough, 2 * enough
        if short > MAX_ROWS:
            return None
    while enough - short > max(1, enough // 2_000):
        middle = (short + enough) // 2
        short, enough = (short, middle) if is_enough(middle) else (middle, enough)
    return enough
