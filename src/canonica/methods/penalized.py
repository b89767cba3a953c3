"""What the ridge, kernel and sparse methods have in common."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from canonica.arrays import FloatArray, IntArray

Grids = tuple[FloatArray, FloatArray]
"""The candidate penalties of x and of y."""


@dataclass(frozen=True)
class Side:
    """A cleaned set, in the centred coordinates that a method weights."""

    coordinates: FloatArray
    variances: FloatArray
    steps: tuple[FloatArray, ...] = ()
    """Their product takes a row, or its features, to the coordinates."""
    features: Callable[[FloatArray], FloatArray] | None = None

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.variances))

    def scores(self, cleaned: FloatArray, weights: FloatArray) -> FloatArray:
        """Of new rows. `weights` has a row for each coordinate, and any further axes."""
        rows = cleaned if self.features is None else self.features(cleaned)
        flat = np.linalg.multi_dot([rows, *self.steps, weights.reshape(len(weights), -1)])
        return flat.reshape(len(rows), *weights.shape[1:])

    def variable_weights(self, weights: FloatArray) -> FloatArray:
        """Only for a side without `features`."""
        return np.linalg.multi_dot([*self.steps, weights]) if self.steps else weights

    def reordered(self, rows: IntArray) -> Self:
        return replace(self, coordinates=self.coordinates[rows])


@dataclass(frozen=True)
class Weights:
    """For the coordinates of each side."""

    x: FloatArray
    y: FloatArray
    converged: bool = True


class Method(Protocol):
    def reduced(self, cleaned: FloatArray) -> FloatArray:
        """As few columns as give the same scores."""

    def side(self, cleaned: FloatArray, which: int) -> Side:
        """`which` is 0 for x and 1 for y."""

    def candidates(self, side: Side) -> FloatArray: ...

    def trials(self, x: Side, y: Side, grids: Grids) -> Weights:
        """The first function, with two further axes that broadcast to the grid."""

    def merits(self, correlations: FloatArray, covariances: FloatArray, n: int) -> FloatArray:
        """What tuning maximizes, from the scores of the trials in n held-out rows."""

    def functions(self, x: Side, y: Side, penalties: FloatArray, count: int) -> Weights:
        """Their scores have variance 1."""

    def strengths(self, x: Side, y: Side, grids: Grids, count: int) -> FloatArray:
        """What each function maximizes, with a row for each of a few candidates across the grid."""
