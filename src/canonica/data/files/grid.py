"""A table as its file holds it, before any cell is interpreted."""

from dataclasses import dataclass, field

import polars as pl

from canonica.arrays import IntArray
from canonica.notes import Note


@dataclass(frozen=True)
class Grid:
    names: list[str]
    """From the header; an empty string where it has none."""
    columns: list[pl.Series]
    """Text, or another type where the file leaves no doubt about it."""
    places: IntArray
    """Where each row is in the file, counted from 1."""
    unit: str = "row"
    """What `places` counts."""
    usual_decimal: str | None = "."
    """The decimal mark that this kind of file has unless its cells show another."""
    parsed_decimal: str = "."
    """The mark that the columns which are already numbers had in the file."""
    notes: list[Note] = field(default_factory=list)
    column_notes: dict[str, Note] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    """Longer descriptions of the columns."""


@dataclass(frozen=True)
class Excerpt:
    """A long file's first rows and then a run of later ones, so that all runs are read alike."""

    grid: Grid
    n_repeated: int = 0
    """How many of the rows were in an earlier excerpt."""
    share_read: float = 1.0
    """Of the file; 1 only in its last excerpt."""
