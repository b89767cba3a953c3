"""The permutation test of a penalized fit.

It never sees the penalties that tuning chose. Every arrangement is fitted with the same few
candidates from across the grid, and its statistic is the most unusual of their strengths.

Residuals of wide sets are far from exchangeable, since both lack the same directions. So, as in
permutation-augmented regression, each arrangement loses the covariates in both their own and their
permuted order. The observed one loses as much, averaged over some permutations, which makes the
test conservative. Rows keep their identity, as designs need.
"""

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.inference.arrangements import Arrangements
from canonica.inference.batches import Run
from canonica.inference.nulls import TIE, permuted
from canonica.inference.tuning import Model, Procedure, Rows
from canonica.methods.cleaning import EXPLAINED, reciprocal

BATCH, AVERAGED = 10, 20


class Strengths:
    """Of the fits to rearranged rows, with a row for each candidate."""

    def __init__(self, procedure: Procedure, rows: Rows, model: Model) -> None:
        self._method, self._model, prepared = procedure.method, model, model.prepared
        self._covariates = prepared.conditions.basis[:, 1:]
        if self._covariates.size:
            self._x, self._y = (
                self._method.reduced(prepared.cleaned(which, values, rows.covariates))
                for which, values in enumerate(rows.sets)
            )

    def permuted(self, permutations: IntArray) -> FloatArray:
        return np.array([self._of(order, order, 1)[:, 0] for order in permutations])

    def observed(self, permutations: IntArray) -> FloatArray:
        """With a column for each function."""
        own, count = np.arange(permutations.shape[1]), self._model.weights.x.shape[1]
        orders = permutations if self._covariates.size else permutations[:1]
        return np.mean([self._of(own, order, count) for order in orders], axis=0)

    def _of(self, y_order: IntArray, covariate_order: IntArray, count: int) -> FloatArray:
        if self._covariates.size:
            basis = _augmented(self._covariates, covariate_order)
            x, y = (
                self._method.side(values - basis @ (basis.T @ values), which)
                for which, values in enumerate((self._x, self._y[y_order]))
            )
        else:
            x, y = self._model.prepared.sides
            y = y.reordered(y_order)
        return self._method.strengths(x, y, self._model.grids, count)


def standardized_strengths(
    procedure: Procedure, rows: Rows, model: Model, arrangements: Arrangements, count: int, run: Run
) -> tuple[FloatArray, FloatArray]:
    """That of each observed function, and a column with that of each permutation's first."""
    strengths = Strengths(procedure, rows, model)
    rng = np.random.default_rng([run.seed, 0, 1])
    observed = strengths.observed(arrangements.drawn(rng, AVERAGED))
    _, null = permuted(strengths.permuted, len(rows.groups), arrangements, count, BATCH, run)
    # The observed order counts as one arrangement, so that it is treated like any other.
    first = np.vstack([observed[:, 0], null])
    means, spreads = first.mean(axis=0), first.std(axis=0)
    scales = reciprocal(spreads * (spreads > TIE * means))
    both = (np.vstack([observed.T, null]) - means) * scales
    # A candidate that no permutation changes has no say.
    best = both[:, scales > 0].max(axis=1) if scales.any() else both[:, 0]
    return best[:-count], best[-count:, None]


def spare_rows(conditions: FloatArray, arrangements: Arrangements) -> int:
    """The degrees of freedom that a typical comparison is left with."""
    orders = arrangements.drawn(np.random.default_rng(0), 3)
    return len(conditions) - max(_augmented(conditions, order).shape[1] for order in orders)


def _augmented(basis: FloatArray, order: IntArray) -> FloatArray:
    left, sizes, _ = np.linalg.svd(np.hstack([basis, basis[order]]), full_matrices=False)
    return left[:, sizes > EXPLAINED]
