"""From a grid of cells to a data frame: the steps that every format shares."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import polars as pl

from canonica.data.files.grid import Grid
from canonica.data.files.numbers import Column, interpret
from canonica.data.files.totals import summary_rows
from canonica.notes import Note, preview


def tidy(
    grid: Grid, decimal: str | None, missing_values: Sequence[float | str]
) -> tuple[pd.DataFrame, list[Note]]:
    interpreted = interpret(grid.names, grid.columns, decimal, grid.usual_decimal)
    used = [
        (position, name, column)
        for position, (name, column) in enumerate(zip(grid.names, interpreted, strict=True))
        if name or not column.is_empty().all()
    ]
    names = [name or f"column_{position + 1}" for position, name, _ in used]
    columns = [column for _, _, column in used]
    notes = grid.notes + [column.note for column in columns if column.note]

    summaries, doubtful = summary_rows(columns)
    for rows, code, message in [
        (summaries, "totals_row", "Left out {} as totals or other summaries, not data."),
        (doubtful, "doubtful_row", "Kept {}, labelled as a total. Remove it if it is not a case."),
    ]:
        if rows:
            where = f"{grid.unit}{'s' * (len(rows) > 1)} {preview(grid.places[rows].tolist())}"
            notes.append(Note(code, message.format(f"{where} of the file")))
    if summaries:
        keep = pl.Series(~np.isin(np.arange(len(grid.places)), summaries))
        columns = [column.filter(keep) for column in columns]
    if missing_values:
        columns = [column.without(missing_values) for column in columns]

    frame = pd.DataFrame(dict(enumerate(map(_to_pandas, columns))), copy=False)
    frame.columns = pd.Index(names)
    first = frame.iloc[:, 0]
    if not used[0][1] and len(names) > 1 and first.is_unique and not first.hasnans:
        frame = frame.iloc[:, 1:].set_axis(pd.Index(first).rename(None))
    return frame, notes


def _to_pandas(column: Column) -> pd.Series:
    values = column.values()
    if values.dtype == pl.String:
        return pd.Series(values.to_numpy())
    return pd.Series(values.to_numpy(writable=True), copy=False)
