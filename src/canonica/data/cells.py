"""Find the cells that need attention: missing, infinite, out of range, or alone in their column."""

from collections.abc import Hashable, Iterable, Iterator

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray, FloatArray, IntArray
from canonica.data.factors import single_row_note
from canonica.data.variables import Factor, Numeric, Part
from canonica.errors import DataError
from canonica.notes import Note, quote

LARGEST, SMALLEST = 1e100, 1e-100
SCREENED_ROWS = 2_000


Gaps = dict[Hashable, IntArray]
"""For each column that has any, the positions of its missing values."""


def find_gaps(parts: Iterable[Part], labels: pd.Index) -> Gaps:
    """Infinities are refused on the way."""
    gaps: Gaps = {}
    for name, rows in _gaps(parts, labels):
        if len(rows):  # two tables may use the same name
            gaps[name] = np.union1d(gaps[name], rows) if name in gaps else rows
    return gaps


def rows_with_gaps(gaps: Gaps, n_rows: int) -> BoolArray:
    incomplete = np.zeros(n_rows, dtype=bool)
    for rows in gaps.values():
        incomplete[rows] = True
    return incomplete


def is_missing(column: pd.Series) -> BoolArray:
    """Blank text counts, as it does in a factor."""
    blanks = (
        []
        if column.dtype.kind != "O"
        else [own for own in column.dropna().unique() if not str(own).strip()]
    )
    return (column.isna() | column.isin(blanks)).to_numpy(bool)


def complete_rows(values: FloatArray) -> BoolArray:
    return np.asarray(~np.isnan(values).any(axis=1))


def refuse_gaps(gaps: Gaps, labels: pd.Index) -> None:
    for name, rows in gaps.items():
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
    size = max(abs(float(values.min())), abs(float(values.max())))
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
        if (
            len(lone) == 1
            and not np.isnan(column[lone[0]])
            and (cases is None or cases[rows][lone[0]] == 1)
        ):
            notes.append(single_row_note(part.names[position], [column[lone[0]].item()]))
    return notes
