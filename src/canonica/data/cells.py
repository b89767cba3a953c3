"""Find the cells that need attention: missing, infinite, out of range, or alone in their column."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray, FloatArray
from canonica.data.factors import single_row_note
from canonica.data.variables import Factor, Numeric, Part
from canonica.errors import DataError
from canonica.notes import Note, quote

LARGEST, SMALLEST = 1e100, 1e-100
SCREENED_ROWS = 2_000


def missing_cells(parts: Iterable[Part], labels: pd.Index) -> tuple[BoolArray, Counter[Hashable]]:
    """Mark the rows that have a gap, and count the gaps by column. Refuse infinities."""
    incomplete = np.zeros(len(labels), dtype=bool)
    gaps: Counter[Hashable] = Counter()
    for name, rows in _gaps(parts, labels):
        if len(rows):
            incomplete[rows] = True
            gaps[name] = len(rows)
    return incomplete, gaps


def refuse_missing(parts: Iterable[Part], labels: pd.Index) -> None:
    for name, rows in _gaps(parts, labels):
        if len(rows):
            raise DataError(
                f"Column {quote(name)} is missing in row {quote(labels[rows[0]])}. Fill it in, or "
                "leave missing at its default, 'drop', to leave incomplete rows out."
            )


def _gaps(parts: Iterable[Part], labels: pd.Index) -> Iterator[tuple[Hashable, np.ndarray]]:
    for part in parts:
        if isinstance(part, Factor):
            yield part.name, np.flatnonzero(part.codes < 0)
        elif part.values.dtype.kind == "f":
            # Row sums find the few rows worth a look without a mask as large as the data.
            sums = np.einsum("ij->i", part.values) if len(part.names) > 1 else part.values
            suspects = np.flatnonzero(~np.isfinite(sums))
            for name, column in zip(part.names, part.values.T, strict=True):
                values = column[suspects]
                if (infinite := suspects[np.isinf(values)]).size:
                    raise DataError(
                        f"Column {quote(name)} is infinite in row {quote(labels[infinite[0]])}. "
                        "Correct it, or make it missing (NaN) to leave the row out."
                    )
                yield name, suspects[np.isnan(values)]


def refuse_extreme(name: Hashable, values: np.ndarray) -> None:
    """Squares of such numbers overflow or vanish."""
    size = float(np.abs(values).max())
    if size > LARGEST or 0 < size < SMALLEST:
        raise DataError(
            f"The largest value in column {quote(name)} has size {size:.3g}, outside the range "
            f"{SMALLEST:g} to {LARGEST:g} that can be analysed. Change its units, or correct it."
        )


def lone_value_notes(part: Numeric, cases: FloatArray | None) -> list[Note]:
    """An indicator that was coded by hand can have a level with one row, as a factor can."""
    rows = slice(None) if cases is None else np.flatnonzero(cases)
    first = part.values[:3] if isinstance(rows, slice) else part.values[rows[:3]]
    if all(len(set(values)) == 3 for values in first.T.tolist()):
        return []
    head = (
        part.values[:SCREENED_ROWS]
        if isinstance(rows, slice)
        else part.values[rows[:SCREENED_ROWS]]
    )
    notes = []
    for position in np.flatnonzero((head[1:] != head[:-1]).sum(axis=0) <= 2):
        column = part.values[rows, position]
        lone = np.flatnonzero(column != np.median(column[:3]))
        if len(lone) == 1 and (cases is None or cases[rows][lone[0]] == 1):
            notes.append(single_row_note(part.names[position], [column[lone[0]].item()]))
    return notes
