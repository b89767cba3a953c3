"""A penalized fit from raw rows: cleaning, the choice of penalties, and the weights."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from canonica.arrays import BoolArray, FloatArray, IntArray
from canonica.inference.validation import draw_folds
from canonica.methods.cleaning import Cleaning, Conditions, clean, conditions_of, reciprocal
from canonica.methods.penalized import Grids, Method, Side, Weights
from canonica.methods.ridge import ledoit_wolf

Penalty = Literal["cv", "ledoit_wolf"] | tuple[float, ...]
"""A rule, or the candidates themselves."""
TIE = 1e-10


@dataclass(frozen=True)
class Rows:
    sets: tuple[FloatArray, FloatArray]
    covariates: FloatArray
    groups: IntArray
    """Codes from 0. Unrelated rows each have their own."""

    def take(self, chosen: BoolArray) -> Self:
        x, y = self.sets
        groups = np.unique(self.groups[chosen], return_inverse=True)[1]
        return type(self)((x[chosen], y[chosen]), self.covariates[chosen], groups)

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    def splits(self, n_folds: int, rng: np.random.Generator) -> Iterator[tuple[Self, Self]]:
        """The training rows and the held-out rows of each fold."""
        n_folds = min(n_folds, self.n_groups)
        folds = draw_folds(rng, self.groups, n_folds)
        return ((self.take(folds != k), self.take(folds == k)) for k in range(n_folds))


@dataclass(frozen=True)
class Prepared:
    """All that is learnt from each set alone."""

    conditions: Conditions
    cleanings: tuple[Cleaning, ...]
    sides: tuple[Side, ...]

    def cleaned(self, which: int, values: FloatArray, covariates: FloatArray) -> FloatArray:
        return self.cleanings[which](values, self.conditions.extended(covariates))

    def held_out_products(self, rows: Rows, weights: Weights) -> FloatArray:
        """Those of a partial correlation, given the fold's own mean and covariates.

        If rows are related or unequally noisy, errors in the learnt means and slopes are alike in
        both sets. Over many columns, they add up to a correlation.
        """
        scores = [
            self.sides[which].scores(self.cleaned(which, rows.sets[which], rows.covariates), own)
            for which, own in enumerate((weights.x, weights.y))
        ]
        basis = conditions_of(rows.covariates).basis
        if can_partial(*basis.shape):
            scores = [own - np.tensordot(basis, np.tensordot(basis.T, own, 1), 1) for own in scores]
        return products(*scores)


@dataclass(frozen=True)
class Model:
    prepared: Prepared
    grids: Grids
    tuning: FloatArray | None
    """The held-out r of each cell of the grid, if there was a choice."""
    penalties: FloatArray
    weights: Weights

    @property
    def scores(self) -> tuple[FloatArray, FloatArray]:
        x, y = self.prepared.sides
        return x.coordinates @ self.weights.x, y.coordinates @ self.weights.y

    @property
    def correlations(self) -> FloatArray:
        return correlation(products(*self.scores))


@dataclass(frozen=True)
class Procedure:
    method: Method
    penalties: tuple[Penalty, Penalty]
    standardize: bool
    n_folds: int

    def prepare(self, rows: Rows) -> Prepared:
        conditions, cleanings, sides = conditions_of(rows.covariates), [], []
        for which, values in enumerate(rows.sets):
            cleaned, cleaning = clean(values, conditions.basis, self.standardize)
            cleanings.append(cleaning)
            sides.append(self.method.side(cleaned, which))
        return Prepared(conditions, tuple(cleanings), tuple(sides))

    def fit(
        self,
        rows: Rows,
        prepared: Prepared,
        n_functions: int,
        rng: np.random.Generator,
        advance: Callable[[int], object] = lambda count: None,
    ) -> Model:
        grids = self._grid(prepared, 0), self._grid(prepared, 1)
        tuning, cell = None, (0, 0)
        if max(map(len, grids)) > 1:
            sums = []
            for training, held_out in rows.splits(self.n_folds, rng):
                own = self.prepare(training)
                weights = self.method.trials(own.sides[0], own.sides[1], grids)
                sums.append(own.held_out_products(held_out, weights))
                advance(1)
            pooled = np.sum(sums, axis=0)
            tuning = correlation(pooled)
            merits = self.method.merits(tuning, pooled[0], len(rows.groups))
            is_best = np.isclose(merits, merits.max(), rtol=TIE, atol=0)
            cell = divmod(int(is_best.argmax()), len(grids[1]))
        penalties = np.array([grids[0][cell[0]], grids[1][cell[1]]])
        x, y = prepared.sides
        weights = self.method.functions(x, y, penalties, n_functions)
        return Model(prepared, grids, tuning, penalties, weights)

    def _grid(self, prepared: Prepared, which: int) -> FloatArray:
        penalty, side = self.penalties[which], prepared.sides[which]
        if penalty == "cv":
            return self.method.candidates(side)
        if penalty == "ledoit_wolf":
            width = int(prepared.cleanings[which].varying.sum())
            return np.array([ledoit_wolf(side, width) if width else 1.0])
        return np.array(penalty, dtype=float)


def can_partial(n_rows: int, n_conditions: int) -> bool:
    """Whether a fold keeps enough of its rows' worth."""
    return n_rows - n_conditions >= max(1, n_rows / 4)


def products(u: FloatArray, v: FloatArray) -> FloatArray:
    """The sums of uv, uu and vv over the rows. They can be pooled over folds, however small."""
    pairs = (u, v), (u, u), (v, v)
    return np.array(np.broadcast_arrays(*(np.einsum("i...,i...->...", *own) for own in pairs)))


def correlation(sums: FloatArray) -> FloatArray:
    return np.clip(sums[0] * reciprocal(np.sqrt(sums[1] * sums[2])), -1, 1)
