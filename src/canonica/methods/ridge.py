"""The canonical ridge (Vinod 1976): each set is whitened by (1 - shrinkage) C + shrinkage I.

In principal components that matrix is diagonal, so every candidate rescales one cross block.
"""

from dataclasses import dataclass

import numpy as np

from canonica.arrays import FloatArray
from canonica.methods.cleaning import column_norms, reciprocal
from canonica.methods.penalized import Grids, Side, Weights
from canonica.methods.rescaled import leading_pairs
from canonica.methods.spectra import precise_side, principal_side

RIDGES = np.array([10, 1, 0.3, 0.1, 0.01, 0.001])
"""Added to the diagonal, in units of a typical eigenvalue."""
ROWS_PER_UNSHRUNK_COLUMN = 4
UNEVEN_UNITS = 1e3
LANCZOS_FROM = 100


@dataclass(frozen=True)
class Ridge:
    precise: bool = False
    """Without shrinkage, the smallest components count as much as the largest."""

    def reduced(self, cleaned: FloatArray) -> FloatArray:
        is_wide = cleaned.shape[1] > len(cleaned)
        return self._linear(cleaned).coordinates if is_wide else cleaned

    def side(self, cleaned: FloatArray, which: int) -> Side:
        return self._linear(cleaned)

    def candidates(self, side: Side) -> FloatArray:
        """From the most shrinkage to the least."""
        if side.rank < 2:  # shrinkage cannot turn a single direction
            return np.zeros(1)
        shares = side.variances / side.variances.sum()
        ridges = np.array([float(f"{own:.2g}") for own in RIDGES * (shares @ side.variances)])
        is_tall = side.rank * ROWS_PER_UNSHRUNK_COLUMN <= len(side.coordinates)
        unshrunk = [0.0] * (is_tall and side.features is None)
        return np.unique([1.0, *ridges / (1 + ridges), *unshrunk])[::-1]

    def trials(self, x: Side, y: Side, grids: Grids) -> Weights:
        left, right = _scalings(x, y, grids)
        _, first, second = leading_pairs(_cross(x, y), left, right)
        shape = (-1, len(grids[0]), len(grids[1]))
        return Weights(
            _unit(x, (first * left).T).reshape(shape), _unit(y, (second * right).T).reshape(shape)
        )

    def merits(self, correlations: FloatArray, covariances: FloatArray, n: int) -> FloatArray:
        return correlations

    def functions(self, x: Side, y: Side, penalties: FloatArray, count: int) -> Weights:
        left, right = _scalings(x, y, (penalties[:1], penalties[1:]))
        first, _, second = np.linalg.svd(left.T * _cross(x, y) * right, full_matrices=False)
        return Weights(_unit(x, left.T * first[:, :count]), _unit(y, (right * second[:count]).T))

    def strengths(self, x: Side, y: Side, grids: Grids, count: int) -> FloatArray:
        left, right = _scalings(x, y, (_ends_and_middle(grids[0]), _ends_and_middle(grids[1])))
        cross = _cross(x, y)
        if count == 1 and min(cross.shape) >= LANCZOS_FROM:
            return leading_pairs(cross, left, right)[0][:, None]
        found = np.zeros((len(left), count))
        for row, a, b in zip(found, left, right, strict=True):
            scaled = a[:, None] * cross * b
            gram = scaled @ scaled.T if len(a) < len(b) else scaled.T @ scaled
            row[: len(gram)] = np.linalg.eigvalsh(gram)[::-1][:count]
        return np.sqrt(found.clip(0))

    def _linear(self, cleaned: FloatArray) -> Side:
        norms = column_norms(cleaned)
        is_uneven = norms.max() > UNEVEN_UNITS * norms.min(where=norms > 0, initial=np.inf)
        return precise_side(cleaned) if self.precise or is_uneven else principal_side(cleaned)


def ledoit_wolf(side: Side, n_columns: int) -> float:
    """The shrinkage of Ledoit and Wolf (2004), restated for a target of I, not a multiple of it."""
    n = len(side.coordinates)
    variances = side.variances * (n - 1) / n
    mean = variances.sum() / n_columns
    squares = np.sum((variances / mean) ** 2)
    lengths = np.vecdot(side.coordinates, side.coordinates) / mean
    noise, distance = (np.mean(lengths**2) - squares) / n, squares - n_columns
    share = 1.0 if distance <= noise else max(noise, 0.0) / distance
    ridge = share * mean * n / (n - 1)
    return float(ridge / (1 - share + ridge))


def _cross(x: Side, y: Side) -> FloatArray:
    return x.coordinates.T @ y.coordinates / (len(x.coordinates) - 1)


def _scalings(x: Side, y: Side, grids: Grids) -> tuple[FloatArray, FloatArray]:
    """A row for each cell of the grid."""
    left, right = (
        reciprocal(np.sqrt(np.outer(1 - grid, side.variances) + grid[:, None]))
        for side, grid in zip((x, y), grids, strict=True)
    )
    return np.repeat(left, len(right), axis=0), np.tile(right, (len(left), 1))


def _unit(side: Side, weights: FloatArray) -> FloatArray:
    return weights * reciprocal(np.sqrt(side.variances @ weights**2))


def _ends_and_middle(grid: FloatArray) -> FloatArray:
    return grid[np.unique([0, len(grid) // 2, len(grid) - 1])]
