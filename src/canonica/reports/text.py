"""Plain text. A table too wide for the page continues below itself; no cell is cut short."""

import textwrap
from collections.abc import Iterator

from rich.cells import cell_len

from canonica.reports.cells import (
    MARK,
    code_lines,
    column_groups,
    format_column,
    printable,
    row_labels,
    runs_that_fit,
)
from canonica.tables import (
    Block,
    Bullets,
    Caution,
    Code,
    Column,
    Figure,
    Heading,
    Report,
    Subheading,
    Table,
)

GAP = "  "
Strip = list[str]
"""Lines of equal width that run down a table: the group heading, the headings, then the cells."""


def render_text(report: Report, width: int = 100) -> str:
    blocks = [Heading(report.title), *report.blocks]
    parts = [_block(block, width) for block in blocks if not isinstance(block, Figure)]
    if report.notes:
        parts.append(f"Notes\n{_block(Bullets(report.notes), width)}")
    return "\n\n".join(parts)


def _block(block: Block, width: int) -> str:
    match block:
        case Heading() | Subheading():
            title = printable(block)
            return f"{title}\n{('=' if isinstance(block, Heading) else '-') * len(title)}"
        case Table():
            return _table(block, width)
        case Bullets():
            return "\n".join(_wrap(item, width, "- ") for item in block)
        case Code():
            return "\n".join(f"    {line}".rstrip() for line in code_lines(block))
        case Caution():
            return _wrap(f"Caution. {block}", width)
    return _wrap(str(block), width)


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
    room = width - sum(cell_len(strip[1]) for strip in labels) - len(GAP) * (len(labels) - 1)
    for run in runs_that_fit([len(GAP) + cell_len(strip[1]) for strip in strips], room):
        yield labels + strips[run]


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
