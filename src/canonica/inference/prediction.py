"""Predict outputs from inputs, with intervals, and find the inputs that give wanted outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from canonica.arrays import FloatArray, IntArray

Expand = Callable[[FloatArray], FloatArray]
N_STARTS = 6
# Standardized inputs that vary less than this in some direction are tied by a relation.
THIN = 0.01
# Missing a target by a thousandth of its SD costs as much as one SD from the centre of the data.
INSISTENCE = 1e3


@dataclass(frozen=True)
class Refit:
    """The columns that a search found without some rows."""

    training: IntArray
    test: IntArray
    expand: Expand


class Regression:
    def __init__(
        self, x: FloatArray, y: FloatArray, weights: FloatArray, n: int, expand: Expand
    ) -> None:
        """`weights` add up to `n`, the number of cases."""
        columns, roots = expand(x), np.sqrt(weights)[:, None]
        self._expand, self._n = expand, n
        self._centre, self.means = (np.average(own, 0, weights) for own in (columns, y))
        centred = (columns - self._centre) * roots
        norms = np.where(np.ptp(columns, axis=0), np.linalg.norm(centred, axis=0), np.inf)
        basis, lengths, axes = np.linalg.svd(centred / norms, full_matrices=False)
        real = lengths > 1e-9 * lengths[0]
        self._whitening = axes[real].T / lengths[real] / norms[:, None]
        self._slopes = basis[:, real].T @ ((y - self.means) * roots)
        self.df = n - 1 - int(real.sum())
        self.variances = weights @ (y - self(x)) ** 2 / self.df

    def __call__(self, x: FloatArray) -> FloatArray:
        return self.means + self._whitened(x) @ self._slopes

    def leverage(self, x: FloatArray) -> FloatArray:
        return 1 / self._n + (self._whitened(x) ** 2).sum(axis=1)

    def _whitened(self, x: FloatArray) -> FloatArray:
        return (self._expand(x) - self._centre) @ self._whitening


class Predictor:
    """After a search, errors are measured in rows that the search did not see."""

    def __init__(
        self,
        x: FloatArray,
        y: FloatArray,
        weights: FloatArray,
        n: int,
        expand: Expand,
        refits: Sequence[Refit],
    ) -> None:
        self.x, self.y, self.model = x, y, Regression(x, y, weights, n, expand)
        self._centre, self._units = x.mean(axis=0), np.where(np.ptp(x, axis=0), x.std(axis=0), 1)
        scaled = (x - self._centre) / self._units
        variances, self._axes = np.linalg.eigh(scaled.T @ scaled / len(x))
        self._is_thin, self._lengths = variances < THIN, np.sqrt(variances.clip(1e-8))
        along = self._along_axes(x)
        self._reach = along.min(axis=0), along.max(axis=0)
        self._refits = [
            Regression(
                x[own.training],
                y[own.training],
                weights[own.training],
                len(own.training),
                own.expand,
            )
            for own in refits
        ]
        if refits:
            errors = [
                y[own.test] - model(x[own.test])
                for own, model in zip(refits, self._refits, strict=True)
            ]
            self._unseen = (np.vstack(errors) ** 2).mean(axis=0) / (
                1 + self.model.leverage(x).mean()
            )

    def interval(
        self, x: FloatArray, confidence: float
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The predictions, and their lower and upper limits for one new case."""
        predicted = self.model(x)
        widening = 1 + self.model.leverage(x)[:, None]
        variances = self.model.variances * widening
        if self._refits:  # where the searches disagree, this one is less to be trusted
            variances += np.mean([(own(x) - predicted) ** 2 for own in self._refits], axis=0)
            variances = np.maximum(variances, self._unseen * widening)
        reach = special.stdtrit(self.model.df, (1 + confidence) / 2) * np.sqrt(variances)
        return predicted, predicted - reach, predicted + reach

    def broken_relation(self, point: FloatArray) -> IntArray:
        """The inputs of any relation, such as a mixture's sum, that only this point breaks."""
        along = self._along_axes(point)
        broken = self._is_thin & (np.abs(along - along.clip(*self._reach)) > 1)
        return np.flatnonzero(np.linalg.norm(self._axes[:, broken], axis=1) > 0.05)

    def _along_axes(self, points: FloatArray) -> FloatArray:
        return (points - self._centre) / self._units @ self._axes / self._lengths

    def settings(
        self, outputs: IntArray, targets: FloatArray, low: FloatArray, high: FloatArray
    ) -> FloatArray:
        """Of the settings within the limits that come nearest the targets, the most ordinary."""
        from scipy.optimize import least_squares

        free, centre, units = low < high, self._centre, self._units
        if not free.any():
            return low
        sizes = self.y[:, outputs].std(axis=0)

        def placed(z: FloatArray) -> FloatArray:
            point = low.copy()
            point[free] = (centre[free] + z * units[free]).clip(low[free], high[free])
            return point

        def misses(points: FloatArray) -> FloatArray:
            return np.nan_to_num((self.model(points)[:, outputs] - targets) / sizes, nan=1e9).clip(
                -1e9, 1e9
            )

        def costs(z: FloatArray, insistence: float) -> FloatArray:
            point = placed(z)
            along = self._along_axes(point)
            broken = (
                (along - along.clip(*self._reach))
                * self._is_thin
                * np.maximum(1, 100 * self._lengths)
            )
            return np.concatenate([along, insistence * broken, insistence * misses(point[None])[0]])

        rows = self.x.clip(low, high)
        nearest = rows[np.argsort((misses(rows) ** 2).sum(axis=1))[:N_STARTS]]
        lower, upper, *starts = (
            (np.vstack([low, high, centre.clip(low, high), nearest]) - centre) / units
        )[:, free]
        ends = [least_squares(costs, z, bounds=(lower, upper), args=(10,)) for z in starts]
        best = min(ends, key=lambda end: float((costs(end.x, 30) ** 2).sum())).x
        return placed(least_squares(costs, best, bounds=(lower, upper), args=(INSISTENCE,)).x)
