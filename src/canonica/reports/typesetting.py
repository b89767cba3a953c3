"""What the formats with pages share: numbered tables as text, split to fit, and drawn figures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby

from rich.cells import cell_len

from canonica.reports import apa
from canonica.reports.cells import printable, row_labels, runs_that_fit
from canonica.reports.pictures import Picture, drawn
from canonica.reports.shortening import READABLE, shortened
from canonica.tables import Block, Bullets, Column, Figure, Heading, Report, Table

# Widths are counted in digits. A page of 6.5 inches holds about 92 of 10 points.
PAGE_WIDTH, PADDING, WIDEST_TEXT = 92, 1.8, 28
NARROW, WIDE = " .,:;()[]fijlrt", "%mw\N{EM DASH}"


@dataclass(frozen=True)
class Strip:
    """A column as it is printed."""

    heading: str
    cells: Sequence[str]
    is_text: bool
    group: str = ""
    marked: Sequence[bool] | None = None

    @property
    def width(self) -> float:
        """Headings and long text wrap; numbers do not."""
        widest = max(map(_printed_width, [*self.heading.split(), *self.cells]), default=0)
        return min(widest + (self.marked is not None), WIDEST_TEXT) + PADDING

    def is_marked(self, row: int) -> bool:
        return self.marked is not None and bool(self.marked[row])


@dataclass(frozen=True)
class Panel:
    labels: list[Strip]
    columns: list[Strip]

    @property
    def strips(self) -> list[Strip]:
        return self.labels + self.columns

    @property
    def rows(self) -> range:
        return range(len(self.labels[0].cells))

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each shared heading and how many columns it spans; empty if there is none."""
        found = [(name, len(list(run))) for name, run in groupby(own.group for own in self.strips)]
        return found if any(name for name, _ in found) else []

    def split(self) -> list["Panel"]:
        """Into panels that fit the page, each with the row labels."""
        room = PAGE_WIDTH - sum(strip.width for strip in self.labels)
        units: list[list[Strip]] = []
        for name, members in groupby(self.columns, lambda strip: strip.group):
            run = list(members)
            stays_whole = name and sum(strip.width for strip in run) <= room
            units += [run] if stays_whole else [[strip] for strip in run]
        widths = [sum(strip.width for strip in unit) for unit in units]
        return [
            Panel(self.labels, [strip for unit in units[run] for strip in unit])
            for run in runs_that_fit(widths, room)
        ]


@dataclass(frozen=True)
class Grid:
    number: int
    title: str
    whole: Panel
    note: str


Typeset = str | Bullets | Grid | Picture


def with_notes(report: Report) -> Report:
    """With the notes as the last section."""
    notes: list[Block] = [Heading("Notes"), Bullets(report.notes)] if report.notes else []
    return Report(report.title, [*report.blocks, *notes])


def typeset(
    report: Report,
    dpi: int | None = None,
    format_column: Callable[[Column, Table], list[str]] = apa.format_column,
) -> Iterator[Typeset]:
    """Without `dpi`, figures are left out."""
    tables, figures = count(1), count(1)
    for block in shortened(with_notes(report), READABLE).blocks:
        if isinstance(block, Table):
            labels = [
                Strip(printable(own.heading), cells, True)
                for own, cells in zip(block.labels, row_labels(block), strict=True)
            ]
            columns = [
                Strip(
                    printable(own.heading),
                    format_column(own, block),
                    own.style == "text",
                    printable(own.group),
                    own.marked,
                )
                for own in block.columns
            ]
            note = printable(" ".join(block.footnotes))
            yield Grid(next(tables), printable(block.title), Panel(labels, columns), note)
        elif not isinstance(block, Figure):
            yield block
        elif dpi:
            yield drawn(block, next(figures), dpi)


def _printed_width(text: str) -> float:
    wide = sum(own.isupper() or own in WIDE for own in text)
    return cell_len(text) + 0.6 * wide - 0.4 * sum(own in NARROW for own in text)
