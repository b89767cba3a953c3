"""From a grid of cells to a data frame: the steps that every format shares."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import polars as pl

from canonica.data.annotations import annotate
from canonica.data.files.grid import Grid
from canonica.data.files.numbers import Column, interpret
from canonica.data.files.totals import footnote_rows, summary_rows
from canonica.errors import FileError
from canonica.notes import Note, preview


def tidy(grid: Grid, decimal: str | None, missing_values: Sequence[float | str]) -> pd.DataFrame:
    positions, names, columns = used_columns(grid, decimal)
    columns, notes = without_summaries(columns, names, grid)
    frame = as_table(grid, names, columns, notes, missing_values)
    return with_labels(frame) if has_labels(frame, grid.names[positions[0]]) else frame


def used_columns(grid: Grid, decimal: str | None) -> tuple[list[int], list[str], list[Column]]:
    """The columns that have a name or a value, with their positions and names."""
    columns = interpret(grid.names, grid.columns, decimal, grid.usual_decimal, grid.parsed_decimal)
    used = [at for at, name in enumerate(grid.names) if name or columns[at].cells.count()]
    if not used or not len(grid.places):
        raise FileError("It has no rows of data. Export the data again.")
    return used, [grid.names[at] or f"column_{at + 1}" for at in used], [columns[at] for at in used]


def as_table(
    grid: Grid,
    names: list[str],
    columns: list[Column],
    notes: list[Note],
    missing_values: Sequence[float | str],
    writable: bool = True,
) -> pd.DataFrame:
    if missing_values:
        columns = [column.without(missing_values) for column in columns]
    values = (_to_pandas(column, writable) for column in columns)
    frame = pd.DataFrame(dict(enumerate(values)), copy=False)
    frame.columns = pd.Index(names)
    own_notes = {name: own.note for name, own in zip(names, columns, strict=True) if own.note}
    annotate(frame, grid.notes + notes, grid.column_notes | own_notes, grid.labels)
    return frame


def has_labels(frame: pd.DataFrame, first_heading: str) -> bool:
    first = frame.iloc[:, 0]
    return not first_heading and frame.shape[1] > 1 and first.is_unique and not first.hasnans


def with_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """With the first column as the index."""
    first = frame.iloc[:, 0]
    if first.dtype == float and (first % 1 == 0).all():  # an unlabelled total left a gap
        first = first.astype("int64")
    return frame.iloc[:, 1:].set_axis(pd.Index(first).rename(None))


def without_summaries(
    columns: list[Column], names: list[str], grid: Grid
) -> tuple[list[Column], list[Note]]:
    footnotes = footnote_rows(columns)
    summaries, doubtful = summary_rows(columns, names, len(grid.places) - len(footnotes))
    if summaries or footnotes:
        keep = pl.Series(~np.isin(np.arange(len(grid.places)), summaries + footnotes))
        columns = [column.filter(keep) for column in columns]
    return columns, row_notes(grid, summaries, doubtful, footnotes)


def row_notes(
    grid: Grid, summaries: list[int], doubtful: list[int], footnotes: list[int]
) -> list[Note]:
    notes = []
    for rows, code, message in [
        (summaries, "totals_row", "Left out {} as totals or other summaries, not data."),
        (doubtful, "doubtful_row", "Kept {}, which may be a total or a summary. Remove it if so."),
        (footnotes, "skipped_rows", "Left out {} as notes under the table."),
    ]:
        if rows:
            where = f"{grid.unit}{'s' * (len(rows) > 1)} {preview(grid.places[rows].tolist())}"
            notes.append(Note(code, message.format(f"{where} of the file")))
    return notes


def _to_pandas(column: Column, writable: bool) -> pd.Series | np.ndarray:
    values = column.values()
    if isinstance(values.dtype, pl.Enum):
        codes = values.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        return pd.Series(
            pd.Categorical.from_codes(codes, pd.Index(values.dtype.categories.to_list()))
        )
    if values.dtype == pl.String:
        return _text_to_pandas(values)
    array = values.to_numpy(writable=writable)
    return array if array.dtype.kind == "f" else pd.Series(array, copy=False)


def _text_to_pandas(text: pl.Series) -> pd.Series:
    dtype = pd.Series([""]).dtype
    if getattr(dtype, "storage", None) == "pyarrow":
        return pd.Series(text.to_arrow(), dtype=dtype)
    if text.head(1_000).n_unique() > 100:
        return pd.Series(text.to_numpy(), dtype=dtype, copy=False)
    levels = text.drop_nulls().unique()  # one Python string for each level, not for each row
    codes = text.cast(pl.Enum(levels)).to_physical().cast(pl.Int64).fill_null(len(levels))
    return pd.Series(pd.Series([*levels, None], dtype=dtype).array.take(codes.to_numpy()))
