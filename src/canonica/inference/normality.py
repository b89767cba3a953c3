"""Mardia's tests of multivariate normality, and outliers by Mahalanobis distance."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from canonica.arrays import FloatArray
from canonica.core.threads import run_in_order
from canonica.inference.tails import chi2_log_tail

BLOCK_CELLS = 100_000
# Rows times variables cubed; about a minute's work on two cores.
MAX_SKEWNESS_WORK = 2e12


@dataclass(frozen=True)
class Test:
    measure: float
    statistic: float
    df: float
    log_p: float


def skewness(standardized: FloatArray, cases: FloatArray) -> float:
    """Mardia's b1p as the squared third moments added up, which needs no matrix of row pairs."""
    n_rows, p = standardized.shape
    if n_rows * p**3 > MAX_SKEWNESS_WORK:
        return math.nan
    step = max(1_000, BLOCK_CELLS // p)

    def squares_starting_with(j: int) -> float:
        """Of the moments whose lowest index is j, each counted once for every order of indices."""
        moments = np.zeros((p - j, p - j))
        for start in range(0, n_rows, step):
            block = standardized[start : start + step, j:]
            moments += (block * (block[:, 0] * cases[start : start + step])[:, None]).T @ block
        squares = (moments / cases.sum()) ** 2
        return float(squares[0, 0] + 3 * squares[0, 1:].sum() + 3 * squares[1:, 1:].sum())

    parts: list[float] = []
    if n_rows > step:
        run_in_order(squares_starting_with, range(p), parts.append)
    return sum(parts or map(squares_starting_with, range(p)))


def mardia_tests(b1: float, b2: float, n: float, p: int) -> dict[str, Test]:
    """The large-sample tests (Mardia 1970), and those corrected for the sample's size (1974)."""
    df = p * (p + 1) * (p + 2) / 6
    correction = (p + 1) * (n + 1) * (n + 3) / (n * ((n + 1) * (p + 1) - 6))
    mean = p * (p + 2) * (n - 1) / (n + 1)
    variance = (
        8 * p * (p + 2) * (n - 3) * (n - p - 1) * (n - p + 1) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    )

    def chi_square(statistic: float) -> Test:
        return Test(b1, statistic, df, chi2_log_tail(statistic, df))

    def normal(z: float) -> Test:
        return Test(b2, z, math.nan, math.log(2) + float(special.log_ndtr(-abs(z))))

    return {
        "skewness": chi_square(n * b1 / 6),
        "kurtosis": normal((b2 - p * (p + 2)) / math.sqrt(8 * p * (p + 2) / n)),
        "skewness_small_sample": chi_square(correction * n * b1 / 6),
        "kurtosis_small_sample": normal((b2 - mean) / math.sqrt(variance)),
    }


def outlier_p_values(shares: FloatArray, p: int, residual_df: float) -> FloatArray:
    """A row's share of the residual scatter, which is at most 1, has an exact beta distribution."""
    return special.betainc((residual_df - p) / 2, p / 2, 1 - np.minimum(shares, 1.0))


def outlier_share(level: float, p: int, residual_df: float) -> float:
    """The share at which that p is `level`."""
    return 1 - float(special.betaincinv((residual_df - p) / 2, p / 2, level))


def chi_square_quantiles(distances: FloatArray, cases: FloatArray, p: int) -> FloatArray:
    """Where each distance would lie, given its rank, if the data were normal."""
    order = np.argsort(distances, kind="stable")
    quantiles = np.empty(len(order))
    middles = (np.cumsum(cases[order]) - cases[order] / 2) / cases.sum()
    quantiles[order] = 2 * special.gammaincinv(p / 2, middles)
    return quantiles


def null_variance_ratio(x: FloatArray, y: FloatArray, cases: FloatArray, n: float) -> float:
    """How much heavy tails widen the null distribution of Pillai's trace (Mardia 1971).

    `x` and `y` hold each case's leverage in that set. It takes heavy tails in both to matter.
    """
    product = (n - 3) / (2 * n * (n - 1))
    for leverages in (x, y):
        p = float(cases @ leverages)
        excess = n * (n + 1) * float(cases @ leverages**2) - (n - 1) * p * (p + 2)
        product *= (n - 1) * excess / (p * (n - 3) * (n - p - 1))
    return float(1 + product)
