"""Excel: the words on the first sheet, then a sheet for each table, at full precision."""

import io
import math
import re
from itertools import count
from typing import Any

import xlsxwriter

from canonica.reports.cells import MARK, code_lines, format_value, printable
from canonica.reports.shortening import SEARCHABLE, shortened
from canonica.reports.typesetting import with_notes
from canonica.tables import (
    Bullets,
    Caution,
    Code,
    Column,
    Heading,
    Report,
    Style,
    Subheading,
    Table,
)

LONGEST_SHEET_NAME, PROSE_WIDTH, WIDEST_COLUMN = 31, 110, 45
HEADING_ROW = 2
NUMBER_FORMATS: dict[Style, str] = {
    "text": "@",
    "fixed": "0.000",
    "general": "General",
    "count": "General",
    "percent": "0.0%",
    "p": "[<0.0001]0.0E+00;0.0000",
}


def render_excel(report: Report) -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        prose, numbers = book.add_worksheet("Report"), count(1)
        prose.set_column(0, 0, PROSE_WIDTH)
        plain = book.add_format({"text_wrap": True, "valign": "top"})
        lines = [(report.title, book.add_format({"bold": True, "font_size": 16}))]
        for block in shortened(with_notes(report), SEARCHABLE).blocks:
            match block:
                case Heading() | Subheading():
                    lines += [("", plain), (block, book.add_format({"bold": True}))]
                case Table():
                    lines.append((_add_sheet(book, block, next(numbers)), plain))
                case Bullets():
                    lines += [(f"• {item}", plain) for item in block]
                case Code():
                    lines += [(line, plain) for line in code_lines(block)]
                case str():
                    lines.append(("Caution. " * isinstance(block, Caution) + block, plain))
        for row, (line, look) in enumerate(lines):
            _write_text(prose, row, 0, line, look)
    return content.getvalue()


def _add_sheet(book: Any, table: Table, number: int) -> str:
    """Returns the title. The number keeps names distinct, however short they are cut."""
    name = re.sub(r"[^\w ,()-]", "", f"{number} {table.title}", flags=re.ASCII)
    sheet, title = (
        book.add_worksheet(name[:LONGEST_SHEET_NAME].strip()),
        f"Table {number}. {table.title}",
    )
    _write_text(sheet, 0, 0, title, book.add_format({"bold": True}))
    sheet.freeze_panes(HEADING_ROW + 1, len(table.labels))
    columns = [*table.labels, *table.columns]
    end = max(_add_column(book, sheet, place, own) for place, own in enumerate(columns))
    for row, footnote in enumerate(table.footnotes, end + 2):
        _write_text(sheet, row, 0, footnote, None)
    return title


def _add_column(book: Any, sheet: Any, place: int, column: Column) -> int:
    """Returns its last row."""
    is_text, heading = column.style == "text", f"{column.group} {column.heading}".strip()
    ruled = {"bold": True, "top": 1, "bottom": 1, "align": "left" if is_text else "right"}
    _write_text(sheet, HEADING_ROW, place, heading, book.add_format(ruled))
    shown = NUMBER_FORMATS[column.style]
    plain = book.add_format({"num_format": shown + f"_{MARK}" * (column.marked is not None)})
    marked = book.add_format({"num_format": f'{shown}"{MARK}"', "bold": True})
    width, row = max(len(heading), 9), HEADING_ROW
    for row, value in enumerate(column.values, HEADING_ROW + 1):
        look = (
            marked if column.marked is not None and column.marked[row - HEADING_ROW - 1] else plain
        )
        if value is None or (not is_text and math.isnan(value)):
            continue
        if is_text or math.isinf(value):
            text = format_value(value, column.style)
            _write_text(sheet, row, place, text, look)
            width = max(width, len(text))
        else:
            sheet.write_number(row, place, value, look)
    sheet.set_column(place, place, min(width + 3, WIDEST_COLUMN))
    return row


def _write_text(sheet: Any, row: int, place: int, text: str, look: Any) -> None:
    """Unlike `write`, these make no formula or link of anything."""
    text = printable(text)
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        sheet.write_rich_string(row, place, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, place, text, look)
