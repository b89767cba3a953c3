"""Cut a long text or Parquet file into excerpts that are read as the whole file would be."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from canonica.data.files import delimited, parquet
from canonica.data.files.bulk import Layout, read_regular
from canonica.data.files.grid import Excerpt, Grid
from canonica.data.files.header import HEAD_ROWS
from canonica.data.streams.pieces import PIECE_CELLS
from canonica.data.variables import MAX_COLUMNS

# The first run is short, so that a look at the first rows is quick.
FIRST_BYTES, MOST_BYTES = 2**18, 2**24
MOST_ROWS = 125_000
LONGEST_CELL_LINES = 1_000
ALMOST_ALL = 0.999
# A last run this much shorter joins the one before, so that totals have cases beside them.
SHORT_SHARE = 0.25


def text_excerpts(
    path: Path, encoding: str | None, header_row: int | None, decimal: str | None
) -> Iterator[Excerpt]:
    size = path.stat().st_size
    start = delimited.read_start(path, encoding) if size > 2 * FIRST_BYTES else None
    line = start.head[-1][0] if start and start.head else 1
    above = list(islice(delimited.split_lines(start.text if start else ""), line - 1))
    if start is None or start.is_whole or not "".join(above).endswith("\n"):
        yield Excerpt(delimited.read_delimited(path, encoding, header_row, decimal))
        return
    body = delimited.find_body(start, header_row, decimal)
    first, layout = body.layout.first_line, replace(body.layout, first_line=1)
    opening, n_opening, is_first = "".join(above[first - 1 :]).encode(), line - first, True
    with _opened(path, start.encoding) as (file, raw), delimited.decoding(encoding):
        for _ in range("".join(above).count("\n")):
            file.readline()
        for run, is_last in _marking_last(_runs_of_lines(file)):
            grid = _text_grid(body, layout, opening, run, line - n_opening, is_last)
            is_opening = grid.places < line
            places = np.where(is_opening, grid.places - line + n_opening + first, grid.places)
            yield Excerpt(
                replace(grid, places=places),
                0 if is_first else int(is_opening.sum()),
                1.0 if is_last else min(raw.tell() / size, ALMOST_ALL),
            )
            line, is_first = line + _count(run, "\n"), False


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[tuple[IO[Any], Any]]:
    """UTF-8 needs no decoding. The bytes come too, to tell how far the reading is."""
    if encoding == "utf-8":
        with path.open("rb") as raw:
            yield raw, raw
    else:
        with path.open(encoding=encoding, newline="\n") as text:
            yield text, text.buffer


def _runs_of_lines(file: IO[Any]) -> Iterator[bytes]:
    size = FIRST_BYTES
    while text := file.read(size):
        parts = [_as_bytes(text), _as_bytes(file.readline())]
        quotes = sum(_count(part, '"') for part in parts if b'"' in part)
        # A quoted cell may hold line breaks. A stray quote never closes, so the search ends.
        while quotes % 2 and len(parts) < LONGEST_CELL_LINES:
            parts.append(_as_bytes(file.readline()))
            quotes += parts[-1].count(b'"')
        yield b"".join(parts)
        size = min(8 * size, MOST_BYTES)


def _marking_last(runs: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    run = next(runs, None)
    while run is not None:
        following = next(runs, None)
        if following is not None and len(following) < len(run) * SHORT_SHARE:
            run, following = run + following, next(runs, None)
        yield run, following is None
        run = following


def _text_grid(
    body: delimited.Body, layout: Layout, opening: bytes, run: bytes, line: int, is_last: bool
) -> Grid:
    """The lines are numbered from `line`, as if the opening stood just before the run."""
    content = opening + run
    if found := read_regular(content, layout):
        columns, places, mark = found
        return body.grid(columns, places + line - 1, mark)
    rows = delimited.split_rows(delimited.split_lines(content.decode()), layout.separator, line)
    if is_last:
        return body.grid(*delimited.as_columns(rows, len(body.names)))
    # A full row follows, so a short last line is no footnote.
    more = chain(rows, [(0, [""] * len(body.names))])
    columns, places = delimited.as_columns(more, len(body.names))
    return body.grid([column[:-1] for column in columns], places[:-1])


def _as_bytes(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode()


def _count(content: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(character)))


def parquet_excerpts(
    path: Path, wanted: Collection[object] | None, size: int | None
) -> Iterator[Excerpt]:
    """`size` is the number of rows in each, which by default suits a whole pass."""
    with parquet.reading():
        lazy = pl.scan_parquet(path, glob=False)
        schema, n_rows = lazy.collect_schema(), lazy.select(pl.len()).collect().item()
        saved = parquet.pandas_metadata(path)
        names = parquet.index_first(schema.names(), saved)
        if wanted is not None:
            # The first two may label a total, and any floats settle the decimal mark of text.
            floats = [name for name in names if schema[name].is_float()]
            needed = {*wanted, *names[:2], *floats[:1]}
            names = [name for name in names if name in needed]
        stored = cache(partial(parquet.stored_levels, path, most=MAX_COLUMNS))
        size = size or min(max(PIECE_CELLS // len(names), HEAD_ROWS), MOST_ROWS)
        batches = _batches(path, lazy.select(names), n_rows, size)
        opening, row = None, 0
        for table in batches:
            if n_rows - row - len(table) < size * SHORT_SHARE:
                table = pl.concat([table, *batches])
            places, row = np.arange(row, row + len(table)) + 1, row + len(table)
            repeated = 0 if opening is None else len(opening)
            if opening is not None:
                table = pl.concat([opening, table])
                places = np.append(np.arange(repeated) + 1, places)
            elif pl.String in table.dtypes:  # other types leave nothing to interpret
                opening = table.head(HEAD_ROWS)
            grid = parquet.as_grid(table, places, saved, stored)
            yield Excerpt(grid, repeated, row / n_rows)


def _batches(path: Path, lazy: pl.LazyFrame, n_rows: int, size: int) -> Iterator[pl.DataFrame]:
    """pyarrow reads a page at a time. polars needs memory for a whole row group."""
    names = lazy.collect_schema().names()
    try:
        batches = parquet.arrow_batches(path, names, size)
    except ImportError:
        return (lazy.slice(start, size).collect() for start in range(0, n_rows, size))
    return map(pl.DataFrame, batches)
