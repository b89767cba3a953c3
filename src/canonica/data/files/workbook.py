"""Spreadsheets: Excel and OpenDocument."""

from datetime import date, datetime
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import polars as pl
import python_calamine as calamine

from canonica.data.files.grid import Grid
from canonica.data.files.head import is_number
from canonica.data.files.header import HEAD_ROWS, find_header
from canonica.data.files.numbers import whole_if_possible
from canonica.data.files.opendocument import merged_down
from canonica.errors import FileError
from canonica.notes import Note, preview, quote

# A sheet is taken for the data if it has this many times the numbers of any other.
DOMINANCE = 5


def read_workbook(path: Path, sheet: str | int | None, header_row: int | None) -> Grid:
    try:
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            name, notes = _find_sheet(book) if sheet is None else (_named_sheet(book, sheet), [])
            rows = _filled_rows(book, name, path)
    except calamine.PasswordError:
        raise FileError("It is protected by a password. Save a copy without one.") from None
    except (calamine.CalamineError, ParseError) as error:
        raise FileError(
            f"It is not a readable workbook ({error}). Save it again or, if it is text, "
            "rename it .csv."
        ) from error
    head = [(place, list(map(_text, cells))) for place, cells in rows[:HEAD_ROWS]]
    header = find_header(head, header_row, "row")
    places, body = zip(*rows[header.body_start :], strict=True)
    columns = [_column(cells) for cells in zip(*body, strict=True)]
    return Grid(header.names, columns, np.array(places), notes=notes + header.notes)


def _named_sheet(book: calamine.CalamineWorkbook, sheet: str | int) -> str:
    names = book.sheet_names
    if isinstance(sheet, str):
        for name in names:
            if name.strip().casefold() == sheet.strip().casefold():
                return name
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise FileError(
        f"It has no sheet {quote(sheet)}. Give one of {preview(names, 20)}, or its number, from 1."
    )


def _find_sheet(book: calamine.CalamineWorkbook) -> tuple[str, list[Note]]:
    visible = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        and sheet.visible == calamine.SheetVisibleEnum.Visible
    ]
    if not visible:
        raise FileError("It has no visible sheet of cells. Name one with --sheet (sheet=).")
    if len(visible) == 1:
        return visible[0], []
    sizes = {name: _size(book.get_sheet_by_name(name, load_merged_cells=False)) for name in visible}
    best = max(sizes, key=sizes.__getitem__)
    if len(rivals := [name for name in sizes if DOMINANCE * sizes[name] > sizes[best]]) > 1:
        raise FileError(
            f"Several sheets hold data: {preview(rivals)}. Choose one with --sheet (sheet=)."
        )
    others = [name for name in sizes if name != best and sizes[name]]
    message = f"Read the sheet {quote(best)}, and not {preview(others)}."
    return best, [Note("sheet", message)] if others else []


def _size(sheet: calamine.CalamineSheet) -> float:
    """About how many numbers a sheet holds. Words count a little, for data that are all factors."""
    rows = list(islice(sheet.iter_rows(), HEAD_ROWS)) if sheet.height else []
    cells = [cell for cells in rows for cell in cells if cell != ""]
    size = sum(1.0 if is_number(str(cell)) else 0.05 for cell in cells)
    return size * max(1.0, sheet.height / HEAD_ROWS)


def _filled_rows(
    book: calamine.CalamineWorkbook, name: str, path: Path
) -> list[tuple[int, list[Any]]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        merged = merged_down(path, name)
    rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
    top, left = sheet.start or (0, 0)
    # A cell merged down several rows is the value of each.
    for (first, column), (last, _) in merged:
        if 0 <= first - top < len(rows) and 0 <= column - left < sheet.width:
            for cells in rows[first - top + 1 : last - top + 1]:
                cells[column - left] = rows[first - top][column - left]
    numbered = enumerate(rows, top + 1)
    return [
        (place, cells) for place, cells in numbered if any(_text(cell).strip() for cell in cells)
    ]


def _column(cells: tuple[Any, ...]) -> pl.Series:
    types = set(map(type, cells)) - {type(None)}
    if types and types <= {date, datetime}:
        return pl.Series(cells, dtype=pl.Datetime, strict=False)
    if not types <= {float, int}:
        return pl.Series([_unmistakable(cell) for cell in cells], dtype=pl.String)
    return whole_if_possible(pl.Series(cells, dtype=pl.Float64, strict=False))


def _text(cell: Any) -> str:
    if isinstance(cell, calamine.CellError):
        return cell.value
    if isinstance(cell, bool):
        return str(cell).upper()
    return (
        ""
        if cell is None
        else str(cell).removesuffix(".0")
        if isinstance(cell, float)
        else str(cell)
    )


def _unmistakable(cell: Any) -> str:
    """A fourth decimal keeps a stored 2.337 from being taken for thousands."""
    text = _text(cell)
    return (
        text + "0" if isinstance(cell, float) and text[-4:-3] == "." and "e" not in text else text
    )
