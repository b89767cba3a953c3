"""The permutation distribution of any statistic, and its p-values."""

from collections.abc import Callable

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.inference.arrangements import Arrangements
from canonica.inference.batches import Run

TIE = 1e-8


def permuted(
    statistic: Callable[[IntArray], FloatArray],
    n: int,
    arrangements: Arrangements,
    count: int,
    batch: int,
    run: Run,
) -> tuple[FloatArray, FloatArray]:
    """The observed statistics, and a row for each permutation; all are listed if `count` allows."""
    observed = statistic(np.arange(n)[None])[0]
    null = np.empty((count, *observed.shape))

    def work(rng: np.random.Generator, span: slice) -> FloatArray:
        if count == arrangements.count - 1:
            return statistic(arrangements.listed(span))
        return statistic(arrangements.drawn(rng, span.stop - span.start))

    run.batches(count, min(max(batch, 1), 500), work, null.__setitem__)
    return observed, null


def p_values(observed: FloatArray, null: FloatArray) -> FloatArray:
    """The observed arrangement counts as one, so p is never 0. NaN if nothing ever changed."""
    tolerance = TIE * (1 + np.abs(observed))
    p = (1 + (null >= observed - tolerance).sum(axis=0)) / (1 + len(null))
    return np.where(
        (np.abs(null - observed) <= tolerance).all(axis=0) & (len(null) > 50), np.nan, p
    )
