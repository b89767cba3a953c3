"""Plain text. A table too wide for the page continues below itself; no cell is cut short."""

import textwrap
from collections.abc import Iterator

from rich.cells import cell_len

from canonica.reports.cells import MARK, column_groups, format_column, printable, row_labels
from canonica.tables import Column, Heading, Report, Table

GAP = "  "
Strip = list[str]
"""Lines of equal width that run down a table: the group heading, the headings, then the cells."""


def render_text(report: Report, width: int = 100) -> str:
    parts = [f"{report.title}\n{'=' * len(report.title)}"]
    for block in report.blocks:
        if isinstance(block, Heading):
            parts.append(f"{block}\n{'=' * len(block)}")
        else:
            parts.append(_wrap(block, width) if isinstance(block, str) else _table(block, width))
    if report.notes:
        parts.append("\n".join(["Notes", *(_wrap(note, width, "- ") for note in report.notes)]))
    return "\n\n".join(parts)


def _wrap(text: str, width: int, bullet: str = "") -> str:
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _table(table: Table, width: int) -> str:
    labels = [
        _aligned(["", printable(column.heading), *cells], left=True)
        for column, cells in zip(table.labels, row_labels(table), strict=True)
    ]
    pages = []
    for strips in _pages(labels, [_group(columns) for columns in column_groups(table)], width):
        group, heading, *rows = (GAP.join(line) for line in zip(*strips, strict=True))
        lines = [group] * bool(group.strip()) + [heading, "-" * cell_len(heading), *rows]
        pages.append("\n".join(line.rstrip() for line in lines))
    footnotes = (_wrap(footnote, width) for footnote in table.footnotes)
    return "\n".join([_wrap(table.title, width), "\n\n".join(pages), *footnotes])


def _pages(labels: list[Strip], strips: list[Strip], width: int) -> Iterator[list[Strip]]:
    page = list(labels)
    for strip in strips:
        needed = sum(cell_len(other[1]) + len(GAP) for other in page) + cell_len(strip[1])
        if needed > width and len(page) > len(labels):
            yield page
            page = list(labels)
        page.append(strip)
    yield page


def _group(columns: list[Column]) -> Strip:
    lines = [GAP.join(line) for line in zip(*map(_column, columns), strict=True)]
    heading = printable(columns[0].group)
    if heading:
        heading = f" {heading} ".center(cell_len(lines[0]), "-")
    return _aligned([heading, *lines], left=False)


def _column(column: Column) -> list[str]:
    cells = [printable(column.heading), *format_column(column)]
    if column.marked is not None:
        marks = zip(cells, [False, *column.marked], strict=True)
        cells = [cell + (MARK if marked else " ") for cell, marked in marks]
    return _aligned(cells, left=column.style == "text")


def _aligned(cells: list[str], left: bool) -> list[str]:
    widths = [cell_len(cell) for cell in cells]
    widest = max(widths)
    return [
        cell + " " * (widest - own) if left else " " * (widest - own) + cell
        for cell, own in zip(cells, widths, strict=True)
    ]
