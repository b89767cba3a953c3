"""Options that several verbs share."""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

Names = Annotated[list[str], Parameter(consume_multiple=True)]
Streaming = Annotated[
    Literal["auto", "always", "never"],
    Parameter(
        group="Reading the file",
        help="Read text or Parquet in pieces, in little memory. auto does so over 200 MB, or for "
        'a pattern such as "big/*.csv", unless another option needs the rows.',
    ),
]
typed_words: ContextVar[Sequence[str]] = ContextVar("typed_words", default=())
"""The arguments of the running command, for its report to repeat."""


@Parameter(name="*", group="Reading the file")
@dataclass(frozen=True)
class Reading:
    id: str | None = None
    """The column that names the rows. By default the first, if it looks like an identifier."""
    where: list[str] | None = None
    """Keep only some rows, as in "age>=18" or "group=a,b". Repeat it to add conditions."""
    factors: Names | None = None
    """Columns to treat as categories, although they hold numbers."""
    numeric: Names | None = None
    """Coded columns of an SPSS, Stata or SAS file to treat as numbers."""
    missing_values: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    """Further codes for a missing value, separated by commas, such as -99,-98."""
    sheet: str | None = None
    """The sheet of a workbook: its name, or its number counted from 1."""
    second_sheet: str | None = None
    """The sheet of the second file, if it is another."""
    encoding: str | None = None
    """Needed only if the file is not UTF-8 and has no byte-order mark, such as cp1252."""
    header_row: int | None = None
    """The line or row that holds the column names, counted from 1."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where cells such as 2,337 leave it open."""

    @property
    def of_any_table(self) -> dict[str, Any]:
        """The options that `read` and `scan` share."""
        return {
            "encoding": self.encoding,
            "header_row": self.header_row,
            "decimal": self.decimal,
            "missing_values": split_words(self.missing_values),
        }


def split_words(words: list[str] | None) -> list[str] | None:
    return None if words is None else [piece for word in words for piece in word.split(",")]


@Parameter(name="*", group="Output")
@dataclass(frozen=True)
class Output:
    full: bool = False
    """Print every table, not just the main ones."""
    out: Path | None = None
    """Save a report: .html, .docx, .xlsx, .md, .tex, .txt or .json."""
    figures: Path | None = None
    """Save the report's figures in this folder, each as a file, with their captions."""
    figure_format: Literal["pdf", "svg", "png", "tiff"] | None = None
    """Of those files; pdf by default."""

    @property
    def needs_report(self) -> bool:
        return bool(self.out or self.figures)


@Parameter(name="*", group="The species table")
@dataclass(frozen=True)
class SpeciesLayout:
    env: Path | None = None
    """The file of predictors, joined to the species on the sites' names."""
    species: Annotated[list[str] | None, Parameter(alias="--y", consume_multiple=True)] = None
    """The columns to analyse. By default, all that are not named by another option."""
    species_in_rows: bool = False
    """The file has a row for each species and a column for each site."""
    long: Names | None = None
    """The file is a list of records, with these columns, as in site,species,count."""
    blank_is_zero: bool = False
    """An empty cell is an absence, not a missing value."""
    transform: str | None = None
    """hellinger, chord, total, sqrt, log (of 1 + y), presence, clr or clr1p."""
    missing: Literal["drop", "raise"] = "drop"
    """Drop incomplete rows, or refuse them."""
    empty_rows: Literal["raise", "drop"] = "raise"
    """Refuse sites with no species where they have no meaning, or drop them."""
