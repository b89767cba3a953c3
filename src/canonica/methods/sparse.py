"""Sparse canonical correlation by alternating soft thresholds (Witten and others 2009).

The cross block is never formed: each step goes through the scores. Weights are rows here, one for
each candidate or start, so that all of them advance in one matrix product.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from canonica.arrays import FloatArray
from canonica.methods.cleaning import column_norms, reciprocal
from canonica.methods.penalized import Grids, Side, Weights

Threshold = Callable[[FloatArray, FloatArray], FloatArray]
"""Makes rows of weights sparse, given a limit for each."""
Stop = tuple[int, float]
"""The most steps, and the change in the unit scores that counts as none."""

COUNTS = (1, 2, 3, 4, 5, 7, 10, 15, 20, 25, 30, 40, 50, 70, 100, 200, 500, 1_000, 3_000, 10_000)
ROUGH, FINE = (8, 2e-2), (1_000, 1e-10)
STARTS, PILOT_COUNT, PILOT_STEPS, POWER_STEPS = 16, 10, 3, 10
TESTED = 4
TIE = 1e-9


@dataclass(frozen=True)
class Found:
    """A row for each candidate."""

    x: FloatArray
    y: FloatArray
    u: FloatArray
    v: FloatArray
    converged: bool

    @property
    def covariances(self) -> FloatArray:
        return np.vecdot(self.u, self.v) / (self.u.shape[1] - 1)


@dataclass(frozen=True)
class Sparse:
    by_count: bool = True
    """Whether a penalty is the number of variables to keep, or a bound on the L1 norm."""

    def reduced(self, cleaned: FloatArray) -> FloatArray:
        return cleaned

    def side(self, cleaned: FloatArray, which: int) -> Side:
        return Side(cleaned, column_norms(cleaned) ** 2 / (len(cleaned) - 1))

    def candidates(self, side: Side) -> FloatArray:
        """From the fewest variables to all."""
        counts = np.array([*(own for own in COUNTS if own < side.rank), max(side.rank, 1)], float)
        return counts if self.by_count else np.sqrt(counts)

    def trials(self, x: Side, y: Side, grids: Grids) -> Weights:
        """Only the diagonal of the grid is fitted. Its other cells pair the weights found there."""
        found = self._first(x.coordinates, y.coordinates, _diagonal(grids), ROUGH)
        turns = np.copysign(1.0, np.vecdot(found.u[1:], found.u[:-1]))
        signs = np.cumprod([1.0, *turns])
        a, b = found.x.T * signs, found.y.T * signs
        return Weights(a[:, : len(grids[0]), None], b[:, None, : len(grids[1])])

    def merits(self, correlations: FloatArray, covariances: FloatArray, n: int) -> FloatArray:
        """Held-out r is flat near its best. Within a standard error of it, covariance decides."""
        best = correlations.max()
        return np.where(correlations >= best - (1 - best**2) / np.sqrt(n), covariances, -np.inf)

    def functions(self, x: Side, y: Side, penalties: FloatArray, count: int) -> Weights:
        first = self._first(x.coordinates, y.coordinates, penalties[None], FINE)
        found = [first, *self._later(x, y, first.u[0], first.v[0], penalties, count - 1, FINE)]
        a, b = np.vstack([own.x for own in found]).T, np.vstack([own.y for own in found]).T
        converged = all(own.converged for own in found)
        u, v = x.coordinates @ a, y.coordinates @ b
        signs = np.copysign(1.0, np.vecdot(u.T, v.T))
        return Weights(_unit(a, u), _unit(b * signs, v), converged)

    def strengths(self, x: Side, y: Side, grids: Grids, count: int) -> FloatArray:
        cells = _diagonal(grids)
        cells = cells[np.unique(np.linspace(0, len(cells) - 1, TESTED).round().astype(int))]
        first = self._first(x.coordinates, y.coordinates, cells, ROUGH)
        later = [
            [own.covariances[0] for own in self._later(x, y, u, v, cell, count - 1, ROUGH)]
            for u, v, cell in zip(first.u, first.v, cells, strict=True)
        ]
        return np.column_stack([first.covariances, later])

    def _first(self, x: FloatArray, y: FloatArray, cells: FloatArray, stop: Stop) -> Found:
        """Each candidate goes on from whichever start does better in one step."""
        soft = soft_by_count if self.by_count else soft_by_bound
        starts = np.repeat(_starts(x, y), len(cells), axis=0)
        tried = _alternate(x, y, starts, np.tile(cells, (2, 1)), soft, (1, 0.0))
        better = tried.covariances.reshape(2, -1).argmax(axis=0)
        starts = tried.v[better * len(cells) + np.arange(len(cells))]
        found = _alternate(x, y, starts, cells, soft, stop)
        return _relaxed(x, y, found) if self.by_count else found

    def _later(
        self, x: Side, y: Side, u: FloatArray, v: FloatArray, cell: FloatArray, n: int, stop: Stop
    ) -> list[Found]:
        """Regressing out the earlier scores stops a relation from returning in other variables."""
        found, rest = [], (x.coordinates, y.coordinates)
        for _ in range(n):
            rest = _without(rest[0], u), _without(rest[1], v)
            found.append(self._first(*rest, cell[None], stop))
            u, v = found[-1].u[0], found[-1].v[0]
        return found


def soft_by_count(weights: FloatArray, counts: FloatArray) -> FloatArray:
    cut = _cut(np.abs(weights), counts, _count_threshold)
    return weights - weights.clip(-cut, cut)


def soft_by_bound(weights: FloatArray, bounds: FloatArray) -> FloatArray:
    cut = _cut(np.abs(weights), bounds, _bound_threshold)
    return weights - weights.clip(-cut, cut)


def _cut(sizes: FloatArray, limits: FloatArray, find: Threshold) -> FloatArray:
    """Where the largest weights tie, all of them stay."""
    return np.minimum(find(sizes, limits), (1 - TIE) * sizes.max(axis=1))[:, None]


def _count_threshold(sizes: FloatArray, counts: FloatArray) -> FloatArray:
    """The size of the first weight to be left out."""
    width = sizes.shape[1]
    places = width - 1 - counts.astype(np.intp)
    return np.array(
        [np.partition(row, k)[k] if k >= 0 else 0.0 for row, k in zip(sizes, places, strict=True)]
    )


def _bound_threshold(sizes: FloatArray, bounds: FloatArray) -> FloatArray:
    """The least that brings the L1 norm within a bound, once the length is 1."""
    ordered = np.sort(sizes, axis=1)[:, ::-1]
    gaps = ordered[:, :1] - ordered  # measured from the largest, near ties keep their digits
    following = np.hstack([gaps[:, 1:], ordered[:, :1]])
    k, rows = np.arange(1, sizes.shape[1] + 1), np.arange(len(sizes))
    means = gaps.cumsum(axis=1) / k
    spreads = ((gaps**2).cumsum(axis=1) / k - means**2).clip(0)
    squares = bounds[:, None] ** 2
    # With k weights left, whose mean is m, (L1 / L2)² = k m² / (m² + spread).
    is_over = (k - squares) * (following - means) ** 2 > squares * spreads
    last = is_over.argmax(axis=1)
    mean = bounds * np.sqrt(spreads[rows, last] * reciprocal(k[last] - bounds**2))
    found = ordered[:, 0] - means[rows, last] - mean
    highest = ordered[rows, last]  # rounding must not let in a weight that is on the threshold
    found = np.where(found > highest - TIE * ordered[:, 0], highest, found)
    return np.where(is_over.any(axis=1), found, 0.0)


def _alternate(
    x: FloatArray, y: FloatArray, v: FloatArray, cells: FloatArray, threshold: Threshold, stop: Stop
) -> Found:
    """From the y scores `v`."""
    a, b = np.empty((len(v), x.shape[1])), np.empty((len(v), y.shape[1]))
    u, v, active = np.empty(v.shape), v.copy(), np.arange(len(v))
    for _ in range(stop[0]):
        before = _directions(v[active])
        a[active] = own = _directions(threshold(before @ x, cells[active, 0]))
        u[active] = scores = own @ x.T
        b[active] = own = _directions(threshold(_directions(scores) @ y, cells[active, 1]))
        v[active] = scores = own @ y.T
        active = active[column_norms((_directions(scores) - before).T) > stop[1]]
        if not len(active):
            break
    return Found(a, b, u, v, not len(active))


def _relaxed(x: FloatArray, y: FloatArray, found: Found) -> Found:
    """Undo the shrinkage of the selected weights, as the relaxed lasso does.

    Shrunk, a wrong variable costs almost nothing in held-out rows, so tuning would let many in.
    """
    a = _directions(_directions(found.v) @ x * (found.x != 0))
    b = _directions(_directions(found.u) @ y * (found.y != 0))
    return Found(a, b, a @ x.T, b @ y.T, found.converged)


def _starts(x: FloatArray, y: FloatArray) -> FloatArray:
    """Two y scores: that of the dense solution, and the best of a sparse search.

    Noise in many columns can swamp the dense solution. So the search starts from single columns:
    those that covary most with all of the other set.
    """
    promising = np.vstack([_most_related(y, x), _most_related(x, y)])
    dense = _directions(promising[:1].copy())
    for _ in range(POWER_STEPS):
        dense = _directions(dense @ x @ x.T @ y @ y.T)
    cells = np.full((len(promising), 2), float(PILOT_COUNT))
    pilots = _alternate(x, y, promising, cells, soft_by_count, (PILOT_STEPS, ROUGH[1]))
    return np.vstack([dense, pilots.v[pilots.covariances.argmax()]])


def _most_related(own: FloatArray, other: FloatArray) -> FloatArray:
    """Columns of `own`, as rows."""
    n, p, q = *own.shape, other.shape[1]
    if n * (p + q) < p * q:
        related = np.einsum("ij,ij->j", own, other @ other.T @ own)
    else:
        related = column_norms(other.T @ own)
    return own.T[np.argsort(-related, kind="stable")[:STARTS]]


def _diagonal(grids: Grids) -> FloatArray:
    """The shorter grid stays at its last candidate."""
    steps = np.arange(max(map(len, grids)))
    return np.column_stack([grid.take(steps, mode="clip") for grid in grids])


def _directions(rows: FloatArray) -> FloatArray:
    return rows * reciprocal(np.sqrt(np.vecdot(rows, rows)))[:, None]


def _without(values: FloatArray, scores: FloatArray) -> FloatArray:
    direction = _directions(scores[None])
    rest = values - direction.T @ (direction @ values)
    return rest * (column_norms(rest) > TIE * column_norms(values))


def _unit(weights: FloatArray, scores: FloatArray) -> FloatArray:
    return weights * reciprocal(column_norms(scores) / np.sqrt(len(scores) - 1))
