"""Parquet files."""

import json
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl

from canonica.data.files.grid import Grid
from canonica.errors import FileError
from canonica.notes import Note, quote

PANDAS_INDEX = "__index_level_0__"


def read_parquet(path: Path) -> Grid:
    try:
        with path.open("rb") as file:
            table = pl.read_parquet(file)
            file.seek(0)
            saved = json.loads(pl.read_parquet_metadata(file).get("pandas", "{}"))
    except pl.exceptions.PolarsError as error:
        reason = str(error).splitlines()[0]
        raise FileError(f"It is not a readable Parquet file ({reason}). Save it again.") from error
    factors = {
        column.get("field_name")
        for column in saved.get("columns", [])
        if column.get("pandas_type") == "categorical"
    }
    names = sorted(table.columns, key=lambda name: name not in saved.get("index_columns", []))
    columns, notes = [], []
    for name in names:
        column = table[name]
        if column.dtype == pl.Categorical or name in factors:
            column, note = _factor(path, column)
            if note:
                notes.append(note)
        elif column.dtype in (pl.Decimal, pl.Null, pl.Int128):
            column = column.cast(pl.Float64)
        columns.append(column)
    names = ["" if name == PANDAS_INDEX else name for name in names]
    return Grid(names, columns, np.arange(1, table.height + 1), notes=notes)


def _factor(path: Path, column: pl.Series) -> tuple[pl.Series, Note | None]:
    """The order of the levels is in the file's dictionaries, which only pyarrow exposes."""
    stored: list[str] = []
    note = None
    if column.dtype == pl.Categorical:
        column = column.cast(pl.String)
        try:
            stored = _stored_levels(path, column.name)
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


def _stored_levels(path: Path, name: str) -> list[str]:
    parquet = import_module("pyarrow.parquet")
    with path.open("rb") as file:
        chunks = parquet.ParquetFile(file, read_dictionary=[name]).read([name])[name].chunks
    return [level for chunk in chunks for level in chunk.dictionary.to_pylist()]
