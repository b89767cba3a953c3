"""Parquet files."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from canonica.data.files.grid import Grid
from canonica.errors import FileError

PANDAS_INDEX = "__index_level_0__"


def read_parquet(path: Path) -> Grid:
    try:
        with path.open("rb") as file:
            table = pl.read_parquet(file)
            file.seek(0)
            index = json.loads(pl.read_parquet_metadata(file).get("pandas", "{}")).get(
                "index_columns", []
            )
    except pl.exceptions.PolarsError as error:
        reason = str(error).splitlines()[0]
        raise FileError(f"It is not a readable Parquet file ({reason}). Save it again.") from error
    names = sorted(table.columns, key=lambda name: name not in index)
    columns = [_plain(table[name]) for name in names]
    names = ["" if name == PANDAS_INDEX else name for name in names]
    return Grid(names, columns, np.arange(1, table.height + 1))


def _plain(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Categorical:
        return column.cast(pl.Enum(column.cast(pl.String).drop_nulls().unique().sort()))
    return column.cast(pl.Float64) if column.dtype in (pl.Decimal, pl.Null, pl.Int128) else column
