"""The permutation test of a penalized fit.

It never sees the penalties that tuning chose. Every arrangement is fitted with the same few
candidates from across the grid, and its statistic is the most unusual of their strengths.

Residuals of wide sets are far from exchangeable, since both lack the same directions. So each
permutation is compared with the observed order after both have lost the covariates and the permuted
covariates (permutation-augmented regression). Rows keep their identity, as designs need.
"""

from dataclasses import dataclass

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.inference.arrangements import Arrangements
from canonica.inference.batches import Run
from canonica.inference.nulls import TIE, permuted
from canonica.inference.tuning import Model, Procedure, Rows
from canonica.methods.cleaning import EXPLAINED, reciprocal
from canonica.methods.penalized import Side

BATCH = 10


@dataclass(frozen=True)
class Compared:
    """Standardized strengths, with a row for each permutation."""

    observed: FloatArray
    """A column for each function. The rows differ only if there are covariates."""
    null: FloatArray
    """Of the first function, which is a conservative null for the later ones."""

    @property
    def excess(self) -> FloatArray:
        return self.null[:, None] - self.observed


class Strengths:
    """For each permutation and candidate: the permuted first strength, then the observed ones."""

    def __init__(self, procedure: Procedure, rows: Rows, model: Model) -> None:
        self._method, self._grids, prepared = procedure.method, model.grids, model.prepared
        self._count, self._sides = model.weights.x.shape[1], prepared.sides
        self._covariates = prepared.conditions.basis[:, 1:]
        if self._covariates.size:
            self._cleaned = [
                self._method.reduced(prepared.cleaned(which, values, rows.covariates))
                for which, values in enumerate(rows.sets)
            ]
        else:
            self._observed = self._of(self._sides[0], self._sides[1], self._count)

    def __call__(self, permutations: IntArray) -> FloatArray:
        compare = self._adjusted if self._covariates.size else self._plain
        return np.array([compare(order) for order in permutations])

    def _plain(self, order: IntArray) -> FloatArray:
        x, y = self._sides
        return np.hstack([self._of(x, y.reordered(order), 1), self._observed])

    def _adjusted(self, order: IntArray) -> FloatArray:
        basis = _augmented(self._covariates, order)
        x, y, moved = (
            self._method.side(values - basis @ (basis.T @ values), which)
            for values, which in zip(
                (*self._cleaned, self._cleaned[1][order]), (0, 1, 1), strict=True
            )
        )
        return np.hstack([self._of(x, moved, 1), self._of(x, y, self._count)])

    def _of(self, x: Side, y: Side, count: int) -> FloatArray:
        return self._method.strengths(x, y, self._grids, count)


def compared_strengths(
    procedure: Procedure, rows: Rows, model: Model, arrangements: Arrangements, count: int, run: Run
) -> Compared:
    statistic = Strengths(procedure, rows, model)
    own, found = permuted(statistic, len(rows.groups), arrangements, count, BATCH, run)
    # The observed order counts as one arrangement, so that it is treated like any other.
    first = np.vstack([own[:, 0], found[:, :, 0]])
    means, spreads = first.mean(axis=0), first.std(axis=0)
    scales = reciprocal(spreads * (spreads > TIE * means))
    if scales.any():  # a candidate that no permutation changes has no say
        found, means, scales = found[:, scales > 0], means[scales > 0], scales[scales > 0]
    best = ((found - means[:, None]) * scales[:, None]).max(axis=1)
    return Compared(best[:, 1:], best[:, 0])


def spare_rows(conditions: FloatArray, arrangements: Arrangements) -> int:
    """The degrees of freedom that a typical comparison is left with."""
    orders = arrangements.drawn(np.random.default_rng(0), 3)
    return len(conditions) - max(_augmented(conditions, order).shape[1] for order in orders)


def _augmented(basis: FloatArray, order: IntArray) -> FloatArray:
    left, sizes, _ = np.linalg.svd(np.hstack([basis, basis[order]]), full_matrices=False)
    return left[:, sizes > EXPLAINED]
