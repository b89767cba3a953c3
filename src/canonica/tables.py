"""What a result shows, as plain records that any format can render."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Style = Literal["text", "fixed", "general", "count", "percent", "p"]
""""fixed" suits correlations; "general" keeps significant digits, for numbers that have units."""


@dataclass(frozen=True)
class Column:
    heading: str
    values: Iterable[Any]
    style: Style = "fixed"
    group: str = ""
    """A heading shared with the neighbouring columns."""
    marked: Sequence[bool] | None = None


@dataclass(frozen=True)
class Table:
    title: str
    labels: Sequence[Column]
    """The columns that name the rows."""
    columns: Sequence[Column]
    footnotes: Sequence[str] = ()


class Heading(str):
    """The title of a section."""


@dataclass(frozen=True)
class Report:
    title: str
    blocks: Sequence[str | Table]
    """Headings, paragraphs and tables, in reading order."""
    notes: Sequence[str] = ()
