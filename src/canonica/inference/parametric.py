"""Normal-theory tests of canonical correlations."""

import math
from dataclasses import dataclass

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.inference.largest_root import largest_root_log_tail
from canonica.inference.tails import chi2_log_tail, f_log_tail


@dataclass(frozen=True)
class Roots:
    """All that the tests need to know about a fit."""

    correlations: FloatArray
    unexplained: FloatArray
    """1 - r², with full relative accuracy."""
    p: int
    q: int
    """The ranks of the two sets."""
    sizes: FloatArray
    """For each sequential test, the number of cases less the rank of the covariates."""

    @property
    def eigenvalues(self) -> FloatArray:
        return self.correlations**2 / self.unexplained


@dataclass(frozen=True)
class PeelAway:
    """Entry k tests that every correlation after the first k is zero."""

    log_lambda: FloatArray
    rao_root: FloatArray
    f: FloatArray
    df1: IntArray
    df2: FloatArray
    f_log_p: FloatArray
    bartlett: FloatArray
    bartlett_log_p: FloatArray
    lawley: FloatArray
    lawley_log_p: FloatArray


@dataclass(frozen=True)
class OverallTest:
    value: float
    f: float = math.nan
    df1: float = math.nan
    df2: float = math.nan
    log_p: float = math.nan
    note: str = ""


def peel_away(roots: Roots) -> PeelAway:
    """Wilks' lambda with Rao's F, Bartlett's chi-square and Lawley's refinement of it."""
    k = np.arange(len(roots.correlations))
    a, b = roots.p - k, roots.q - k
    df1 = a * b
    log_lambda = -np.cumsum(np.log1p(roots.eigenvalues)[::-1])[::-1]
    multiplier = roots.sizes - 1 - (roots.p + roots.q + 1) / 2
    rao_root = np.sqrt(np.divide(df1**2 - 4, a**2 + b**2 - 5, out=np.ones(len(k)), where=df1 > 2))
    df2 = multiplier * rao_root - df1 / 2 + 1
    f = np.expm1(-log_lambda / rao_root) * df2 / df1
    bartlett = -multiplier * log_lambda
    # After a zero correlation all are zero, and so is the statistic, whatever its multiplier.
    earlier = np.cumsum(1 / np.maximum(roots.correlations[:-1] ** 2, 1e-300))
    lawley = -(multiplier - k + np.append(0.0, earlier)) * log_lambda
    return PeelAway(
        log_lambda,
        rao_root,
        f,
        df1,
        df2,
        f_log_p=np.array(list(map(f_log_tail, f, df1, df2))),
        bartlett=bartlett,
        bartlett_log_p=np.array(list(map(chi2_log_tail, bartlett, df1))),
        lawley=lawley,
        lawley_log_p=np.array(list(map(chi2_log_tail, lawley, df1))),
    )


def overall_tests(roots: Roots, steps: PeelAway) -> dict[str, OverallTest]:
    """The tests that all correlations are zero."""
    p, q, n = roots.p, roots.q, float(roots.sizes[0])
    s, larger = min(p, q), max(p, q)
    pillai = float(np.sum(roots.correlations**2))
    trace, largest = float(roots.eigenvalues.sum()), float(roots.eigenvalues[0])
    spare = n - p - q - 2  # 2N in the textbooks

    if s * spare + 2 > 0:
        pillai_samson = _f_test(trace, trace / s, p * q, s * spare + 2, "Pillai and Samson's F")
    else:
        pillai_samson = OverallTest(trace, note="too few rows for an F approximation")
    hotelling = pillai_samson
    if spare > 2:
        b = (p + spare) * (q + spare) / ((spare + 1) * (spare - 2))
        df2 = 4 + (p * q + 2) / (b - 1)
        hotelling = _f_test(trace, trace * spare / (df2 - 2), p * q, df2, "McKeon's F")

    bound_note = "F is exact" if s == 1 else "not a test: F is an upper bound and p a lower bound"
    roy = roy_bound = _f_test(largest, largest, larger, n - 1 - larger, bound_note)
    if s > 1:
        log_p = largest_root_log_tail(roots.correlations[0], roots.unexplained[0], p, q, n)
        roy = OverallTest(largest, log_p=log_p, note="p from the exact distribution; no F applies")

    wilks = math.exp(steps.log_lambda[0])
    return {
        "wilks": OverallTest(
            wilks, steps.f[0], steps.df1[0], steps.df2[0], steps.f_log_p[0], "Rao's F"
        ),
        "pillai": _f_test(
            pillai, pillai / roots.unexplained.sum(), p * q, s * (n - 1 - larger), "Pillai's F"
        ),
        "hotelling_lawley": hotelling,
        "roy": roy,
        "hotelling_lawley_pillai_samson": pillai_samson,
        "roy_upper_bound": roy_bound,
    }


def _f_test(value: float, ratio: float, df1: float, df2: float, note: str) -> OverallTest:
    """`ratio` plays the part of the hypothesis sum of squares over the error sum of squares."""
    f = ratio * df2 / df1
    return OverallTest(value, f, df1, df2, f_log_tail(f, df1, df2), note)
