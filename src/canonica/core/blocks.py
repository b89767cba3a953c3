"""Where blocks of rows come from.

A block is the matrix [1, rows - shift] with each row multiplied by the root of its weight. The
shift is any point near the means: subtracting it first keeps large offsets out of the products.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Protocol

import numpy as np

from canonica.arrays import BoolArray, Columns, FloatArray
from canonica.core.threads import run_in_order
from canonica.errors import DataError

BLOCK_CELLS = 400_000
# Not powers of two, whose columns would compete for the same cache sets.
MIN_BLOCK_ROWS, MAX_BLOCK_ROWS = 1_000, 16_000
MAX_PARTS = 32
SAMPLE_ROWS = 256
COPIED_CELLS = 1_000_000


class ChangedDataError(DataError):
    """The caller's table is no longer the one that was fitted."""


class Rows(Protocol):
    """All that the arithmetic asks of a source of rows."""

    @property
    def shift(self) -> FloatArray:
        """What is subtracted from each column."""

    @property
    def precision(self) -> FloatArray:
        """The relative rounding error that each column's stored values may carry."""

    def total(self, summarise: Callable[[FloatArray], FloatArray]) -> FloatArray:
        """Add up `summarise(block)` in a fixed order. It may overwrite its block."""


class ArrayRows:
    """Rows in memory. Small inputs are copied; large ones are borrowed and checked for changes.

    `fleeting` rows are one piece of a stream: they are used once, on the caller's own thread.
    """

    def __init__(
        self,
        pieces: Sequence[Columns],
        weights: FloatArray | None = None,
        keep: BoolArray | None = None,
        shift: FloatArray | None = None,
        precision: float = 0.0,
        fleeting: bool = False,
    ) -> None:
        self.precision = np.array(
            [
                limit
                for piece in pieces
                for limit in [max(_precision(piece.dtype), precision)] * piece.shape[1]
            ]
        )
        self._n_rows, self._width = pieces[0].shape[0], 1 + len(self.precision)
        self._pieces, self._keep = pieces, keep
        self._root_weights = None if weights is None else np.sqrt(weights)
        self._block_rows = min(max(BLOCK_CELLS // self._width, MIN_BLOCK_ROWS), MAX_BLOCK_ROWS)
        self._checksums: dict[int, FloatArray] | None = None if fleeting else {}
        self._most_parts = 1 if fleeting else MAX_PARTS
        if self._n_rows * self._width <= COPIED_CELLS and not fleeting:
            copy = np.empty((self._n_rows, self._width - 1), order="F")
            self._pieces = [np.concatenate([piece[:] for piece in pieces], axis=1, out=copy)]
            self._checksums = None
        self.shift = self._sample_means() if shift is None else shift

    def total(self, summarise: Callable[[FloatArray], FloatArray]) -> FloatArray:
        def add_part(part: range) -> FloatArray:
            subtotal = _Sum()
            for rows, block in self._blocks(part):
                if self._root_weights is not None:
                    block *= self._root_weights[rows, None]
                subtotal.add(summarise(block))
            return subtotal.value

        result = _Sum()
        run_in_order(add_part, self._parts(), result.add)
        return result.value

    def project(self, combinations: FloatArray) -> FloatArray:
        """Multiply the unweighted blocks by a matrix: one row of the result for each kept row."""
        kept = np.ones(self._n_rows, dtype=bool) if self._keep is None else self._keep
        result = np.empty((np.count_nonzero(kept), combinations.shape[1]))

        def fill_part(part: range) -> None:
            start = np.count_nonzero(kept[: part.start])
            for rows, block in self._blocks(part):
                stop = start + np.count_nonzero(kept[rows])
                if stop - start == len(block):
                    np.matmul(block, combinations, out=result[start:stop])
                else:
                    result[start:stop] = (block @ combinations)[kept[rows]]
                start = stop

        run_in_order(fill_part, self._parts(), lambda _: None)
        return result

    @property
    def borrowed(self) -> bool:
        return self._checksums is not None

    def columns(self) -> Iterator[np.ndarray]:
        """Each column's kept values as they are now, unchecked."""
        for piece in self._pieces:
            for column in piece[:].T:
                yield column if self._keep is None else column[self._keep]

    def refuse_changes(self) -> None:
        """Any pass over borrowed rows notices whether the caller has changed them."""
        if self.borrowed:
            self.total(lambda _: np.zeros(1))

    def matrix(self) -> FloatArray:
        """A copy of the kept rows."""
        self.refuse_changes()
        matrix = np.concatenate([piece[:] for piece in self._pieces], axis=1, dtype=float)
        return matrix if self._keep is None else matrix[self._keep]

    def _sample_means(self) -> FloatArray:
        stride = max(1, self._n_rows // SAMPLE_ROWS)
        if self._keep is None:
            samples = [piece[::stride] for piece in self._pieces]
        else:
            kept = np.flatnonzero(self._keep)
            rows = kept[:: max(1, len(kept) // SAMPLE_ROWS)]
            samples = [piece[rows] for piece in self._pieces]
        sample = np.concatenate(samples, axis=1, dtype=float)
        with np.errstate(invalid="ignore", over="ignore"):  # the first pass reports these
            means: FloatArray = sample.sum(axis=0) / len(sample)
        return means

    def _parts(self) -> list[range]:
        """Split the rows without regard to the number of workers, so that sums never vary."""
        count = min(self._n_rows // (2 * self._block_rows), self._most_parts)
        count = max(1, count - count % 2)
        return [
            range(self._n_rows * part // count, self._n_rows * (part + 1) // count)
            for part in range(count)
        ]

    def _blocks(self, part: range) -> Iterator[tuple[slice, FloatArray]]:
        buffer = np.empty((min(self._block_rows, len(part)), self._width), order="F")
        for start in part[:: self._block_rows]:
            rows = slice(start, min(start + self._block_rows, part.stop))
            block = buffer[: rows.stop - start]
            block[:, 0] = 1.0
            values = block[:, 1:]
            np.concatenate([piece[rows] for piece in self._pieces], axis=1, out=values)
            with np.errstate(invalid="ignore", over="ignore"):
                values -= self.shift
                if self._keep is not None:
                    block[np.flatnonzero(~self._keep[rows])] = 0.0
                if self._checksums is not None:
                    _check_unchanged(block, self._checksums, start)
            yield rows, block


class _Sum:
    """A running total, kept in its first term."""

    value: FloatArray

    def __init__(self) -> None:
        self._started = False

    def add(self, term: FloatArray) -> None:
        if self._started:
            with np.errstate(invalid="ignore", over="ignore"):  # the caller checks the total
                self.value += term
        else:
            self.value, self._started = term, True


@cache
def _precision(dtype: np.dtype[np.generic]) -> float:
    if dtype.kind != "f":
        return float(np.finfo(float).eps)
    # Doubles often come through a file that kept only 15 digits.
    return max(2 * float(np.finfo(dtype.name).eps), 1e-14)


@cache
def _probe() -> FloatArray:
    return np.random.default_rng(0).uniform(0.5, 1.5, MAX_BLOCK_ROWS)


def _check_unchanged(block: FloatArray, checksums: dict[int, FloatArray], start: int) -> None:
    """Compare sums in which every row has its own multiplier, so that reordering shows too."""
    probe = _probe()[: len(block)]
    now = probe @ block
    before = checksums.setdefault(start, now)
    # Another BLAS, or another number of threads, may round the same sums differently.
    if np.array_equal(now, before, equal_nan=True):
        return
    if not (np.isfinite(now) & (np.abs(now - before) <= 1e-13 * (probe @ np.abs(block)))).all():
        raise ChangedDataError(
            "The data were changed after the fit, which keeps no copy of a large table. "
            "Fit again, or take the scores before changing the data."
        )
