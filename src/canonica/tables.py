"""What a result shows, as plain records that any format can render."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Style = Literal["text", "fixed", "general", "count", "percent", "p"]
""""fixed" suits correlations; "general" keeps significant digits, for numbers that have units."""


@dataclass(frozen=True)
class Column:
    heading: str
    values: Collection[Any]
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
    ranks: Sequence[float] | None = None
    """If the table must be cut, the rows of the lowest ranks stay. By default, the first do."""

    @property
    def n_rows(self) -> int:
        return len(self.labels[0].values)


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    draw: Callable[[Any], object]
    """Given empty matplotlib Axes. It is called only by formats that show figures."""
    size: tuple[float, float] = (6.0, 4.5)
    """Width and height, in inches."""


class Heading(str):
    """The title of a section."""


class Subheading(str):
    """The title of a part of a section."""


class Finding(str):
    """The paragraph that a report opens with."""


class Caution(str):
    """A short warning against a misreading."""


class Code(str):
    """Lines to be typed as they stand."""


class Bullets(tuple[str, ...]):
    """The items of a list."""


Block = str | Bullets | Table | Figure


@dataclass(frozen=True)
class Report:
    title: str
    blocks: Sequence[Block]
    """Headings, paragraphs, tables and figures, in reading order."""
    notes: Sequence[str] = ()
