"""How each kind of value is printed, in every format."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

from canonica.tables import Column, Style, Table

MARK = "*"
# Control and text-direction characters in a name could redraw the terminal or reorder a line, and
# XML has no place for the others.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match.group())[1:-1], text)


def format_value(value: Any, style: Style) -> str:
    if value is None:
        return ""
    if style == "text" or isinstance(value, str):
        return printable(str(value))
    if math.isnan(value):
        return "-"
    if style == "p":
        return "<1e-300" if value < 1e-300 else f"{value:.4f}" if value >= 1e-4 else f"{value:.1e}"
    if style == "count":
        return f"{value:,.2f}".removesuffix(".00")
    if style == "percent":
        return f"{value:z.1%}"
    if style == "general" or abs(value) >= 1e9:
        return f"{value:z,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:z#.5g}"
    return f"{value:z.3f}"


def p_phrase(p: float) -> str:
    return f"p = {format_value(p, 'p')}".replace("= <", "< ")


def format_column(column: Column) -> list[str]:
    return [format_value(value, column.style) for value in column.values]


def row_labels(table: Table) -> list[list[str]]:
    """The label columns. All but the last name a group of rows, and do so only once."""
    columns = [format_column(column) for column in table.labels]
    for cells in columns[:-1]:
        cells[1:] = [cell * (cell != above) for above, cell in pairwise(cells)]
    return columns


def column_groups(table: Table) -> list[list[Column]]:
    """Neighbours that share a group heading stay together; any other column stands alone."""
    groups = []
    for heading, columns in groupby(table.columns, lambda column: column.group):
        run = list(columns)
        groups += [run] if heading else [[column] for column in run]
    return groups


def code_lines(code: str) -> list[str]:
    return [printable(line) for line in code.split("\n")]


def runs_that_fit(widths: Sequence[float], room: float) -> Iterator[slice]:
    """Split neighbours into runs no wider than `room`; one that is too wide stands alone."""
    start = 0
    for end in range(1, len(widths)):
        if sum(widths[start : end + 1]) > room:
            yield slice(start, end)
            start = end
    yield slice(start, None)
