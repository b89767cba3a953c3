"""Numbers and symbols as the APA manual prints them."""

import math
import re

from canonica.reports.cells import format_value, printable
from canonica.tables import Column, Table

MINUS, DASH = "\N{MINUS SIGN}", "\N{EM DASH}"
# A statistic that cannot exceed 1 has no zero before its point. These are the names of such.
_BOUNDED_COLUMN = re.compile(r"\b[rR]²?( |$)|^Loading$|lambda$|^Prior$")
_BOUNDED_TABLE = re.compile(
    r"(^|: )((cross-)?loadings|structure|(partial |canonical |inter-set )?correlations)", re.I
)
_SYMBOL_IN_TEXT = re.compile(r"(?<![\w'])([FNRnpr])(?=²? [=<>] |\(\d)")
_SYMBOL_IN_HEADING = re.compile(r"(?:^|(?<= ))([FRnpr]|df|SD|SE)(?=[²12]?(?: |$))")

Runs = list[tuple[str, bool]]
"""Pieces of text, and whether each is in italics."""


def number(value: float, decimals: int = 2) -> str:
    if not math.isfinite(value):
        return DASH if math.isnan(value) else f"{MINUS * bool(value < 0)}∞"
    return f"{value:z.{decimals}f}".replace("-", MINUS)


def bounded(value: float, decimals: int = 2) -> str:
    """A correlation or the like."""
    return _without_zero(number(value, decimals))


def level(alpha: float) -> str:
    return _without_zero(f"{alpha:g}")


def p_value(p: float) -> str:
    if p < 0.001 or p > 0.999:
        return "< .001" if p < 0.001 else "> .999"
    # Rounded to .050, a p would not show which side of the usual level it lies on.
    return bounded(p, 4 if p != 0.05 and round(p, 3) == 0.05 else 3)


def p_phrase(p: float) -> str:
    shown = p_value(p)
    return f"p {shown}" if shown[0] in "<>" else f"p = {shown}"


def format_column(column: Column, table: Table) -> list[str]:
    if column.style == "text":
        return [format_value(value, "text") for value in column.values]
    if column.style == "p":
        return ["" if value is None else p_value(value) for value in column.values]
    cells = [format_value(value, column.style) for value in column.values]
    cells = [DASH if cell == "-" else re.sub("^-", MINUS, cell) for cell in cells]
    is_bounded = _BOUNDED_COLUMN.search(column.heading) or _BOUNDED_TABLE.search(table.title)
    return list(map(_without_zero, cells)) if is_bounded and column.style != "percent" else cells


def text_runs(text: str) -> Runs:
    return _runs(_SYMBOL_IN_TEXT, text)


def heading_runs(text: str) -> Runs:
    return _runs(_SYMBOL_IN_HEADING, text)


def _runs(symbol: re.Pattern[str], text: str) -> Runs:
    pieces = symbol.split(printable(text))
    return [(piece, place % 2 == 1) for place, piece in enumerate(pieces) if piece]


def _without_zero(cell: str) -> str:
    return re.sub(rf"^({MINUS}?)0\.", r"\1.", cell)
