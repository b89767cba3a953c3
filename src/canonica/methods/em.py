"""The maximum-likelihood mean and covariance of incomplete normal data, by EM.

With K the inverse covariance and m a row's missing columns, the missing values have covariance
inv(K_mm) and mean -inv(K_mm) (K r)_m, where r is the centred row with zeros in the gaps. So each
pattern of gaps costs one inverse of the size of the gap, and patterns of one size go in a batch.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from canonica.arrays import BoolArray, FloatArray, IntArray
from canonica.errors import DataError

BATCH_CELLS = 1_000_000
# Up to this size, elimination across a whole batch beats one LAPACK call for each matrix.
SMALL_GAP = 10
SINGULAR = 1e-9


class SingularError(DataError):
    """The estimate lost a dimension; `direction` is the combination that has no variance left."""

    def __init__(self, direction: FloatArray) -> None:
        super().__init__("The EM covariance matrix became singular.")
        self.direction = direction


@dataclass(frozen=True)
class Estimate:
    """On the standardized scale of an `Incomplete`."""

    mean: FloatArray
    covariance: FloatArray
    deviance: float = np.nan
    """-2 log likelihood, less a constant."""
    iterations: int = 0
    converged: bool = False


@dataclass(frozen=True)
class _Batch:
    """Rows with the same number of gaps. The last axis runs over patterns, or over rows."""

    pairs: IntArray
    """Flat places in a covariance matrix of each pattern's missing block."""
    cases: FloatArray
    cells: IntArray
    """Flat places in the data of each row's gaps."""
    pattern: IntArray


class Incomplete:
    """Rows with NaN for missing, standardized and sorted into patterns. Every column must vary."""

    def __init__(self, values: FloatArray, weights: FloatArray, cases: FloatArray) -> None:
        """`cases` is how many cases each row stands for, and `weights` has the same sum."""
        gaps = np.isnan(values)
        self._weights, self.n = weights, float(cases.sum())
        totals = weights @ ~gaps
        self.centre = weights @ np.where(gaps, 0.0, values) / totals
        self._values = np.ascontiguousarray(np.where(gaps, 0.0, values - self.centre))
        self.scale = np.sqrt(weights @ self._values**2 / totals)
        self._values /= self.scale
        self._gaps = np.flatnonzero(gaps)
        self._batches = _batches(gaps, cases)

    def estimate(
        self,
        tolerance: float,
        max_iterations: int,
        constrain: Callable[[FloatArray], FloatArray] = lambda covariance: covariance,
        start: Estimate | None = None,
    ) -> Estimate:
        """Iterate until no standardized mean or covariance changes by more than `tolerance`."""
        mean, covariance = np.zeros(len(self.scale)), np.eye(len(self.scale))
        if start is not None:
            mean, covariance = start.mean, constrain(start.covariance.copy())
        for iteration in range(1, max_iterations + 1):
            filled, uncertainty, deviance = self._expect(mean, covariance)
            move = self._weights @ filled / self.n
            filled *= np.sqrt(self._weights)[:, None]
            updated = constrain((filled.T @ filled + uncertainty) / self.n - np.outer(move, move))
            change = max(np.abs(move).max(), np.abs(updated - covariance).max())
            mean, covariance = mean + move, updated
            if change <= tolerance:
                return Estimate(mean, covariance, deviance, iteration, converged=True)
        return Estimate(mean, covariance, deviance, max_iterations)

    def imputed(self, estimate: Estimate) -> FloatArray:
        """Every cell's expected value given the rest of its row, in the original units."""
        filled = self._expect(estimate.mean, estimate.covariance)[0]
        return (filled + estimate.mean) * self.scale + self.centre

    def _expect(
        self, mean: FloatArray, covariance: FloatArray
    ) -> tuple[FloatArray, FloatArray, float]:
        """The centred rows filled in, the summed covariance of what was filled, the deviance."""
        variances, axes = np.linalg.eigh(covariance)
        if variances[0] < SINGULAR:
            raise SingularError(axes[:, 0])
        precision = axes / variances @ axes.T
        filled = self._values - mean
        flat = filled.reshape(-1)
        flat[self._gaps] = 0.0
        pulls = filled @ precision
        uncertainty = np.zeros(precision.size)
        deviance = self.n * np.log(variances).sum()
        for batch in self._batches:
            inverses, log_determinants = _inverses(precision.take(batch.pairs))
            own = inverses.take(batch.pattern, axis=2)
            flat[batch.cells] = -np.einsum("ijr,jr->ir", own, pulls.take(batch.cells))
            inverses *= batch.cases
            uncertainty += np.bincount(batch.pairs.ravel(), inverses.ravel(), precision.size)
            deviance += batch.cases @ log_determinants
        deviance += self._weights @ np.einsum("ij,ij->i", filled, pulls)
        return filled, uncertainty.reshape(precision.shape), float(deviance)


def _batches(gaps: BoolArray, cases: FloatArray) -> list[_Batch]:
    width, sizes = gaps.shape[1], gaps.sum(axis=1)
    packed = np.ascontiguousarray(np.packbits(gaps, axis=1))
    patterns = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_inverse=True)[1]
    order = np.lexsort((patterns, sizes))
    batches = []
    for size in np.unique(sizes[sizes > 0]):
        alike = order[sizes[order] == size]
        for rows in np.array_split(alike, min(len(alike), 1 + len(alike) * size**2 // BATCH_CELLS)):
            columns = np.nonzero(gaps[rows])[1].reshape(-1, size).T
            _, first, pattern = np.unique(patterns[rows], return_index=True, return_inverse=True)
            pairs = np.ascontiguousarray(columns[:, None, first] * width + columns[None, :, first])
            cells = np.ascontiguousarray(rows * width + columns)
            batches.append(
                _Batch(pairs, np.bincount(pattern, cases[rows]).astype(float), cells, pattern)
            )
    return batches


def _inverses(matrices: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Invert the positive definite matrices along the last axis; give their log determinants."""
    if len(matrices) > SMALL_GAP:
        stacked = matrices.transpose(2, 0, 1)
        inverses = np.asarray(np.linalg.inv(stacked), float)
        return inverses.transpose(1, 2, 0), np.linalg.slogdet(stacked).logabsdet
    determinants = np.ones(matrices.shape[2])
    for k in range(len(matrices)):  # the sweep operator, which leaves minus the inverse
        pivot, column = matrices[k, k].copy(), matrices[k].copy()
        scaled = column / pivot
        matrices -= column[:, None] * scaled
        matrices[k] = matrices[:, k] = scaled
        matrices[k, k] = -1 / pivot
        determinants *= pivot
    return -matrices, np.log(determinants)
