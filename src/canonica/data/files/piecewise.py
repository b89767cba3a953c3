"""From the excerpts of one file to data frames, by the steps that a whole file takes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl

from canonica.data.files import table
from canonica.data.files.grid import Excerpt, Grid
from canonica.data.files.numbers import OTHER_MARK, Column
from canonica.data.files.totals import subtotal_rows
from canonica.errors import FileError
from canonica.notes import Note, quote


def tidy_pieces(
    excerpts: Iterable[Excerpt],
    wanted: Collection[object] | None,
    decimal: str | None,
    missing_values: Sequence[float | str],
) -> Iterator[tuple[pd.DataFrame, float]]:
    """Each piece, and the share of the file read so far. Only labelled rows have an index."""
    sums: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(2))
    styles: dict[str, str] = {}
    is_labelled = None
    for excerpt in excerpts:
        grid = excerpt.grid
        positions, names, columns = table.used_columns(grid, decimal)
        columns = [
            _with_unseen(column, sums[position], excerpt.n_repeated)
            for position, column in zip(positions, columns, strict=True)
        ]
        if excerpt.share_read == 1:
            columns, notes = table.without_summaries(columns, names, grid)
        else:
            notes = _refuse_subtotals(columns, grid)
        chosen = [at for at, name in enumerate(names) if wanted is None or name in wanted]
        for at in chosen:
            _refuse_two_styles(names[at], columns[at], styles, grid)
        if not (heading := grid.names[positions[0]]) and 0 not in chosen:
            chosen.insert(0, 0)
        names, columns = [names[at] for at in chosen], [columns[at] for at in chosen]
        frame = table.as_table(grid, names, columns, notes, missing_values, writable=False)
        if is_labelled is None:
            is_labelled = not heading and table.has_labels(frame, heading)
        frame = table.with_labels(frame) if is_labelled else frame
        yield frame.iloc[excerpt.n_repeated :], excerpt.share_read


def _with_unseen(column: Column, so_far: np.ndarray, n_repeated: int) -> Column:
    """`so_far` is the sum and count of the column's earlier numbers, and is brought up to date."""
    unseen = so_far - _sum_and_count(column.numbers[:n_repeated]) if n_repeated else so_far.copy()
    so_far += _sum_and_count(column.numbers[n_repeated:])
    return replace(column, unseen=(float(unseen[0]), int(unseen[1])))


def _sum_and_count(numbers: pl.Series) -> tuple[float, int]:
    numbers = numbers if numbers.dtype == pl.Float64 else numbers.cast(pl.Float64)
    if not np.isfinite(total := float(numbers.sum())):
        numbers = numbers.filter(numbers.is_finite())
        total = float(numbers.sum())
    return total, numbers.count()


def _refuse_subtotals(columns: list[Column], grid: Grid) -> list[Note]:
    found, doubtful = subtotal_rows(columns, len(grid.places))
    if found:
        raise FileError(
            f"{grid.unit.capitalize()} {grid.places[found[0]]} is a subtotal, and a file that is "
            "streamed can have totals only at its end. Remove them, or read the file whole "
            "(cn.read, or --stream never)."
        )
    return table.row_notes(grid, [], doubtful, [])


def _refuse_two_styles(name: str, column: Column, styles: dict[str, str], grid: Grid) -> None:
    """Where the first rows show no mark, each later excerpt could settle on its own."""
    if column.text is None or not column.numbers.count():
        return
    numbers = column.text.filter(column.numbers.is_not_null())
    uses = {column.read_with: "decimals", OTHER_MARK[column.read_with]: "thousands"}
    for mark, use in uses.items():
        if len(marked := numbers.filter(numbers.str.contains(mark, literal=True))):
            style = f"{quote(mark)} for {use}"
            if styles.setdefault(name, style) != style:
                place = grid.places[(column.text == marked[0]).arg_true()[0]]
                raise FileError(
                    f"Column {quote(name)} first uses {styles[name]}, but {grid.unit} {place} "
                    f"holds {quote(marked[0])}. Write its numbers in one way, or give decimal= "
                    "(--decimal)."
                )
            return
