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
    marks = decimal, grid.usual_decimal, grid.parsed_decimal
    interpreted = interpret(grid.names, grid.columns, *marks)
    used = [
        (position, name, column)
        for position, (name, column) in enumerate(zip(grid.names, interpreted, strict=True))
        if name or column.cells.count()
    ]
    if not used or not len(grid.places):
        raise FileError("It has no rows of data. Export the data again.")
    names = [name or f"column_{position + 1}" for position, name, _ in used]
    columns, notes = _without_summaries([column for _, _, column in used], names, grid)
    if missing_values:
        columns = [column.without(missing_values) for column in columns]

    frame = pd.DataFrame(dict(enumerate(map(_to_pandas, columns))), copy=False)
    frame.columns = pd.Index(names)
    first = frame.iloc[:, 0]
    if not used[0][1] and len(names) > 1 and first.is_unique and not first.hasnans:
        if first.dtype == float and (first % 1 == 0).all():  # an unlabelled total left a gap
            first = first.astype("int64")
        frame = frame.iloc[:, 1:].set_axis(pd.Index(first).rename(None))
    own_notes = {name: own.note for name, own in zip(names, columns, strict=True) if own.note}
    annotate(frame, grid.notes + notes, grid.column_notes | own_notes, grid.labels)
    return frame


def _without_summaries(
    columns: list[Column], names: list[str], grid: Grid
) -> tuple[list[Column], list[Note]]:
    footnotes = footnote_rows(columns)
    summaries, doubtful = summary_rows(columns, names, len(grid.places) - len(footnotes))
    notes = []
    for rows, code, message in [
        (summaries, "totals_row", "Left out {} as totals or other summaries, not data."),
        (doubtful, "doubtful_row", "Kept {}, which may be a total or a summary. Remove it if so."),
        (footnotes, "skipped_rows", "Left out {} as notes under the table."),
    ]:
        if rows:
            where = f"{grid.unit}{'s' * (len(rows) > 1)} {preview(grid.places[rows].tolist())}"
            notes.append(Note(code, message.format(f"{where} of the file")))
    if summaries or footnotes:
        keep = pl.Series(~np.isin(np.arange(len(grid.places)), summaries + footnotes))
        columns = [column.filter(keep) for column in columns]
    return columns, notes


def _to_pandas(column: Column) -> pd.Series:
    values = column.values()
    if isinstance(values.dtype, pl.Enum):
        codes = values.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        return pd.Series(
            pd.Categorical.from_codes(codes, pd.Index(values.dtype.categories.to_list()))
        )
    if values.dtype == pl.String:
        return _text_to_pandas(values)
    return pd.Series(values.to_numpy(writable=True), copy=False)


def _text_to_pandas(text: pl.Series) -> pd.Series:
    dtype = pd.Series([""]).dtype
    if getattr(dtype, "storage", None) == "pyarrow":
        return pd.Series(text.to_arrow(), dtype=dtype)
    if text.head(1_000).n_unique() > 100:
        return pd.Series(text.to_numpy(), dtype=dtype, copy=False)
    levels = text.drop_nulls().unique()  # one Python string for each level, not for each row
    codes = text.cast(pl.Enum(levels)).to_physical().cast(pl.Int64).fill_null(len(levels))
    return pd.Series(pd.Series([*levels, None], dtype=dtype).array.take(codes.to_numpy()))
