"""Parse a large text table with polars, if it is regular enough for that to be safe.

polars pads a short row and cannot say which line is wrong. So whatever is irregular is left to
the row-by-row reader, which gives the same values, or names the line.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path

import numpy as np
import polars as pl

from canonica.arrays import IntArray
from canonica.data.files.numbers import run_together
from canonica.data.spellings import EITHER_WAY, MISSING

CHUNK_BYTES = 2**18
_WHOLE = re.compile("0|-?[1-9][0-9]{0,17}")


@dataclass(frozen=True)
class Layout:
    separator: str
    first_line: int
    sample: list[list[str]]
    """The first rows of data."""
    decimal: str | None

    @cached_property
    def plain_types(self) -> tuple[list[pl.DataType], str, list[str]]:
        return _plain_types(self)


def read_regular(
    source: Path | bytes, layout: Layout
) -> tuple[list[pl.Series], IntArray, str] | None:
    """The columns, the line of each row, and the decimal mark of the columns read as numbers."""
    types, mark, gaps = layout.plain_types
    attempts: list[tuple[list[pl.DataType], list[str]]] = [
        (types, gaps),
        (types, list(MISSING)),
        ([pl.String()] * len(types), []),
    ]
    for dtypes, null_values in attempts:
        with suppress(pl.exceptions.PolarsError):
            table = pl.read_csv(
                source,
                has_header=False,
                skip_lines=layout.first_line - 1,
                separator=layout.separator,
                schema={str(position): dtype for position, dtype in enumerate(dtypes)},
                null_values=null_values or None,
                decimal_comma=mark == ",",
                glob=False,
            )
            break
    else:
        return None

    places = layout.first_line + np.arange(table.height)
    text = [run_together(column) for column in table.select(pl.col(pl.String))]
    if any(mark in own for own in text for mark in '"\n\r'):
        return None
    if table[:, -1].has_nulls():
        empty = table.select(pl.all_horizontal(pl.all().is_null())).to_series()
        marks = _separators_in_data(source, layout)
        marks -= sum(own.count(layout.separator) for own in text if layout.separator in own)
        if marks not in [(table.width - 1) * (table.height - blank) for blank in (0, empty.sum())]:
            return None
        if empty.any():
            table, places = table.filter(~empty), places[~empty.to_numpy()]
    return table.get_columns(), places, mark


def _plain_types(layout: Layout) -> tuple[list[pl.DataType], str, list[str]]:
    """Number types for the columns whose first cells leave no doubt; the spellings of gaps."""
    columns = [set(cells) for cells in zip(*layout.sample, strict=True)]
    gaps = sorted(set().union(*columns) & set(MISSING) - {""})
    columns = [cells.difference(MISSING) for cells in columns]
    pointed, commas = (
        [_are_decimals(cells, mark, mark == layout.decimal) for cells in columns] for mark in ".,"
    )
    mark = layout.decimal or ("," if any(commas) and not any(pointed) else ".")
    types: list[pl.DataType] = []
    for cells, are_decimals in zip(columns, pointed if mark == "." else commas, strict=True):
        are_whole = cells and all(map(_WHOLE.fullmatch, cells))
        types.append(pl.Int64() if are_whole else pl.Float64() if are_decimals else pl.String())
    return types, mark, gaps


def _are_decimals(cells: set[str], mark: str, stated: bool) -> bool:
    is_number = re.compile(f"-?[0-9]*[{mark}]?[0-9]+(?:[eE][-+]?[0-9]+)?").fullmatch
    shows_mark = any(
        mark in cell and (stated or not re.fullmatch(EITHER_WAY, cell)) for cell in cells
    )
    return shows_mark and all(map(is_number, cells))


def _separators_in_data(source: Path | bytes, layout: Layout) -> int:
    with source.open("rb") if isinstance(source, Path) else BytesIO(source) as file:
        for _ in range(layout.first_line - 1):
            file.readline()
        chunks = (
            np.frombuffer(chunk, np.uint8) for chunk in iter(lambda: file.read(CHUNK_BYTES), b"")
        )
        return sum(int(np.count_nonzero(chunk == ord(layout.separator))) for chunk in chunks)
