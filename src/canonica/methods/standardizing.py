"""From a table to S: centred for redundancy analysis, or as chi-square profiles."""

from dataclasses import dataclass

import numpy as np

from canonica.arrays import FloatArray, Matrix, is_sparse
from canonica.core.threads import run_in_order
from canonica.methods.responses import Table
from canonica.methods.transforms import row_totals, scaled_rows

BLOCK_CELLS = 250_000
# A spread under this share of the mean is rounding error.
CONSTANT = 1e-14


@dataclass(frozen=True)
class Standardized:
    """S = √weights (rows - centre) / spread, where rows may first be divided by their totals."""

    table: Table
    weights: FloatArray
    """They add up to 1."""
    centre: FloatArray
    spread: FloatArray
    """Infinite for a column that was to be scaled but is constant."""

    @property
    def is_constant(self) -> bool:
        return self.table.total <= CONSTANT**2 * float(np.sum((self.centre / self.spread) ** 2))


def centred(values: Matrix, scale: bool) -> Standardized:
    """Inertia is variance, with divisor n - 1."""
    n, m = values.shape
    weights, spread = np.full(n, 1 / n), np.full(m, np.sqrt((n - 1) / n))
    centre = np.asarray(values.mean(axis=0, dtype=float))
    found = _standardized(values, None, weights, centre, spread)
    if not scale:
        return found
    return _standardized(values, None, weights, centre, _unit_spread(found))


def from_deviations(
    rows: FloatArray, centre: FloatArray, n: int | None, scale: bool = False
) -> Standardized:
    """`rows` have the covariances, with divisor n. As `centred` or, with no n, as `chi_square`."""

    def divided(spread: FloatArray) -> Standardized:
        weights = np.full(len(rows), 1 / len(rows))
        return Standardized(Table.of(rows / spread), weights, centre, spread)

    found = divided(np.sqrt(centre if n is None else np.full(len(centre), (n - 1) / n)))
    return divided(_unit_spread(found)) if scale else found


def _unit_spread(found: Standardized) -> FloatArray:
    deviations = np.sqrt(found.table.column_inertias)
    return found.spread * np.where(deviations > CONSTANT * np.abs(found.centre), deviations, np.inf)


def chi_square(counts: Matrix, totals: FloatArray | None = None) -> Standardized:
    """Inertia is chi-square over the grand total."""
    totals = row_totals(counts) if totals is None else totals
    centre = np.asarray(counts.sum(axis=0, dtype=float)) / totals.sum()
    return _standardized(counts, totals, totals / totals.sum(), centre, np.sqrt(centre))


def _standardized(
    values: Matrix,
    totals: FloatArray | None,
    weights: FloatArray,
    centre: FloatArray,
    spread: FloatArray,
) -> Standardized:
    roots = np.sqrt(weights)
    if is_sparse(values):
        result = scaled_rows(values, np.ones(len(roots)) if totals is None else 1 / totals)
        # A column with no zeros may have a large offset, and can be centred as it is stored.
        stored = centre * (np.bincount(result.indices, minlength=len(centre)) == len(roots))
        result.data -= stored[result.indices]
        result.data *= np.repeat(roots, np.diff(result.indptr)) / spread[result.indices]
        table = Table(result, roots[:, None], ((centre - stored) / spread)[:, None])
        return Standardized(table, weights, centre, spread)

    result, inverse = np.empty_like(values, dtype=float), 1 / spread
    by_columns = result.flags.f_contiguous
    length, other = result.shape[::-1] if by_columns else result.shape
    step = max(1, BLOCK_CELLS // other)

    def fill(start: int) -> None:
        span, whole = slice(start, start + step), slice(None)
        rows, columns = (whole, span) if by_columns else (span, whole)
        block = result[rows, columns]
        if totals is None:  # then the weights are equal
            np.subtract(values[rows, columns], centre[columns], out=block)
            block *= inverse[columns] * roots[0]
        else:
            np.multiply(values[rows, columns], 1 / totals[rows, None], out=block)
            block -= centre[columns]
            block *= inverse[columns]
            block *= roots[rows, None]

    run_in_order(fill, range(0, length, step), lambda _: None)
    return Standardized(Table.of(result), weights, centre, spread)
