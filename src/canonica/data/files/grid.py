"""A table as its file holds it, before any cell is interpreted."""

from dataclasses import dataclass

import polars as pl

from canonica.arrays import IntArray
from canonica.notes import Note


@dataclass(frozen=True)
class Grid:
    names: list[str]
    """From the header; an empty string where it has none."""
    columns: list[pl.Series]
    """Text, or numbers where the file leaves no doubt about them."""
    places: IntArray
    """Where each row is in the file, counted from 1."""
    unit: str
    """What `places` counts: "line" or "row"."""
    usual_decimal: str | None
    """The decimal mark that this kind of file has unless its cells show another."""
    notes: list[Note]
