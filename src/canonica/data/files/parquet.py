"""Parquet files."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from canonica.arrays import IntArray
from canonica.data.files.grid import Grid
from canonica.errors import FileError
from canonica.notes import Note, quote

PANDAS_INDEX = "__index_level_0__"
BUFFER_BYTES, DICTIONARY_ROWS = 2**16, 2**18


def read_parquet(path: Path) -> Grid:
    with reading(), path.open("rb") as file:
        table, saved = pl.read_parquet(file), pandas_metadata(path)
    return as_grid(table, np.arange(1, table.height + 1), saved, partial(stored_levels, path))


@contextmanager
def reading(failure: type[Exception] = pl.exceptions.PolarsError) -> Iterator[None]:
    try:
        yield
    except failure as error:
        reason = str(error).splitlines()[0]
        raise FileError(f"It is not a readable Parquet file ({reason}). Save it again.") from error


def pandas_metadata(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return json.loads(pl.read_parquet_metadata(file).get("pandas", "{}"))


def index_first(names: list[str], saved: dict[str, Any]) -> list[str]:
    return sorted(names, key=lambda name: name not in saved.get("index_columns", []))


def as_grid(
    table: pl.DataFrame,
    places: IntArray,
    saved: dict[str, Any],
    levels_of: Callable[[str], list[str]],
) -> Grid:
    factors = {
        column.get("field_name")
        for column in saved.get("columns", [])
        if column.get("pandas_type") == "categorical"
    }
    names = index_first(table.columns, saved)
    columns, notes = [], []
    for name in names:
        column = table[name]
        if column.dtype == pl.Categorical or name in factors:
            column, note = _factor(column, levels_of)
            if note:
                notes.append(note)
        elif column.dtype in (pl.Decimal, pl.Null, pl.Int128):
            column = column.cast(pl.Float64)
        columns.append(column)
    names = ["" if name == PANDAS_INDEX else name for name in names]
    return Grid(names, columns, places, notes=notes)


def _factor(
    column: pl.Series, levels_of: Callable[[str], list[str]]
) -> tuple[pl.Series, Note | None]:
    """The order of the levels is in the file's dictionaries, which only pyarrow exposes."""
    stored: list[str] = []
    note = None
    if column.dtype == pl.Categorical:
        column = column.cast(pl.String)
        try:
            stored = levels_of(column.name)
        except ImportError:
            message = (
                f"The levels of {quote(column.name)} are in alphabetical order. To keep the "
                "file's order, install pyarrow."
            )
            note = Note("level_order", message)
    if column.dtype.is_nested():  # intervals, as pandas.cut makes them
        return column, None
    present = column.drop_nulls().unique().sort().cast(pl.String).to_list()
    return column.cast(pl.String).cast(pl.Enum(list(dict.fromkeys(stored + present)))), note


def stored_levels(path: Path, name: str, most: float = np.inf) -> list[str]:
    """The search ends once there are over `most`."""
    levels: dict[str, None] = {}
    for batch in arrow_batches(path, [name], DICTIONARY_ROWS, read_dictionary=[name]):
        levels |= dict.fromkeys(batch[name].dictionary.to_pylist())
        if len(levels) > most:
            break
    return list(levels)


def arrow_batches(path: Path, names: list[str], size: int, **options: Any) -> Iterator[Any]:
    """Raises ImportError at once if pyarrow is not installed."""
    arrow, parquet = import_module("pyarrow"), import_module("pyarrow.parquet")

    def batches() -> Iterator[Any]:
        with reading(arrow.ArrowException), arrow.OSFile(str(path)) as file:
            opened = parquet.ParquetFile(
                file, buffer_size=BUFFER_BYTES, pre_buffer=False, **options
            )
            yield from opened.iter_batches(size, columns=names)

    return batches()
