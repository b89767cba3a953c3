"""Type the columns of a very wide text table row by row. Singly, 50,000 columns take minutes.

Only columns that leave no doubt become numbers here. The rest stay text, to be read as usual.
"""

from collections.abc import Iterable

import numpy as np
import polars as pl

from canonica.arrays import BoolArray, IntArray
from canonica.data.files.head import Row
from canonica.data.spellings import EITHER_WAY, MISSING

FEWEST_COLUMNS, BYTES_PER_CELL = 1_000, 10
_WHOLE = "^(?:0|-?[1-9][0-9]{0,14})$"
_DECIMAL = "^-?(?:[0-9]*[.,][0-9]+(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)$"


def is_wide_file(width: int, n_bytes: int) -> bool:
    """Whether it has many columns, and about as many as it has rows, or more."""
    return width > FEWEST_COLUMNS and n_bytes < BYTES_PER_CELL * width**2


def typed_columns(
    rows: Iterable[Row], decimal: str | None, separator: str
) -> tuple[list[pl.Series], IntArray, str]:
    """The columns, the line of each row, and the decimal mark of the columns read as numbers."""
    places, lines = [], []
    for place, cells in rows:
        places.append(place)
        lines.append(pl.Series(cells, dtype=pl.String))
    width = len(lines[0])
    numeric, whole = np.ones((2, width), dtype=bool)
    filled, shown, pointed, commas = np.zeros((4, width), dtype=bool)
    values = np.empty((len(lines), width), order="F")
    for row, line in enumerate(lines):
        is_gap, is_whole = line.is_in(MISSING).to_numpy(), _has(line, _WHOLE)
        has_point, has_comma = _has(line, r"\.[0-9]"), _has(line, ",[0-9]")
        numeric &= is_gap | is_whole | _has(line, _DECIMAL)
        whole &= is_gap | is_whole
        filled |= ~is_gap
        pointed |= has_point
        commas |= has_comma
        shown |= (has_point | has_comma) & ~_has(line, f"^(?:{EITHER_WAY})$")
        plain = line.str.replace(",", ".", literal=True) if has_comma.any() else line
        values[row] = np.where(is_gap, np.nan, plain.cast(pl.Float64, strict=False).to_numpy())

    mark = decimal or ("," if (numeric & shown & commas).any() and not pointed.any() else ".")
    own, other = (pointed, commas) if mark == "." else (commas, pointed)
    is_settled = (numeric & shown & own).any() or (mark == "." and separator in ", ")
    is_settled = bool(decimal) or (is_settled and not other.any())
    typed = numeric & filled & ~other & (whole | shown | is_settled)
    text = iter(_text_columns(lines, np.flatnonzero(~typed)))
    columns = [
        _numbers(values[:, j], bool(whole[j])) if typed[j] else next(text) for j in range(width)
    ]
    return columns, np.array(places), mark


def _has(line: pl.Series, pattern: str) -> BoolArray:
    return line.str.contains(pattern).to_numpy()


def _numbers(values: np.ndarray, is_whole: bool) -> pl.Series:
    column = pl.Series(values, nan_to_null=True)
    return column.cast(pl.Int64) if is_whole else column


def _text_columns(lines: list[pl.Series], places: IntArray) -> list[pl.Series]:
    rows = (line.gather(places).to_list() for line in lines)
    return [pl.Series(cells, dtype=pl.String) for cells in zip(*rows, strict=True)]
