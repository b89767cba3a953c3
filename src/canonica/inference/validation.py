"""Held-out correlations. Everything, covariates and means too, is learnt without the fold."""

from dataclasses import dataclass

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.inference.batches import Run
from canonica.inference.cases import Cases, refit

BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class HeldOut:
    """One row for each repeat, and one column for each function."""

    training: FloatArray
    held_out: FloatArray


def draw_folds(rng: np.random.Generator, groups: IntArray, n_folds: int) -> IntArray:
    """Deal whole groups to the folds, the largest first, so that the folds are about equal."""
    sizes = np.bincount(groups)
    order = rng.permutation(len(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    rounds = np.tile(np.arange(n_folds), (-(-len(sizes) // n_folds), 1))
    folds = np.empty(len(sizes), dtype=np.intp)
    folds[order] = rng.permuted(rounds, axis=1).ravel()[: len(sizes)]
    return folds[groups]


def held_out_correlations(
    cases: Cases, groups: IntArray, n_folds: int, n_repeats: int, run: Run
) -> HeldOut:
    values = cases.weighted
    whole = values.T @ values
    found = np.empty((n_repeats, 2, min(cases.p, cases.q)))

    def work(rng: np.random.Generator, _: slice) -> FloatArray:
        folds = draw_folds(rng, groups, n_folds)
        rows = np.split(np.argsort(folds, kind="stable"), np.cumsum(np.bincount(folds))[:-1])
        step, sums = max(1, BATCH_CELLS // whole.size), np.zeros((4, found.shape[2]))
        for start in range(0, n_folds, step):
            blocks = (values.take(own, axis=0) for own in rows[start : start + step])
            sums += _fold_sums(np.array([block.T @ block for block in blocks]), whole, cases)
        # Products are pooled over the folds, since a small fold has no correlation of its own.
        return np.array([sums[0] / n_folds, sums[1] / np.sqrt(sums[2] * sums[3])])

    run.batches(n_repeats, 1, work, found.__setitem__)
    return HeldOut(found[:, 0], found[:, 1])


def _fold_sums(tests: FloatArray, whole: FloatArray, cases: Cases) -> FloatArray:
    """Over these folds: the training correlations, and the held-out sums of uv, uu and vv."""
    refits = refit(whole - tests, cases)
    shape = (len(tests), len(whole), refits.correlations.shape[1])
    u, v = np.zeros(shape), np.zeros(shape)
    u[:, cases.x], v[:, cases.y] = refits.rotations
    for weights in (u, v):
        weights[:, : cases.n_conditions] = -refits.slopes @ weights[:, cases.n_conditions :]
    products = [
        (left * (tests @ right)).sum(axis=(0, 1)) for left, right in ((u, v), (u, u), (v, v))
    ]
    return np.array([refits.correlations.sum(axis=0), *products])
