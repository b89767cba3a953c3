"""Decide which cells are numbers, and which mark sets off their decimals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from canonica.data.spellings import EITHER_WAY, MISSING, MISSING_AMONG_NUMBERS
from canonica.notes import Note, quote

OTHER_MARK = {".": ",", ",": "."}
GROUPING_SPACES = "[ '\u2019\u00a0\u202f]"
PADDING = " \t\r\n\u00a0\u200b\ufeff\x00"
SAMPLED_CELLS = 200
BREAK = "\x1f"
_COMPOSABLE = "[^\x00-\u02ff]"  # nothing below the combining accents is changed by normalizing
_NUMBER_START = "[-+\u2212.,0-9]"
_NEEDS_WORK = (
    f"{_COMPOSABLE}|[{PADDING}]{BREAK}|"
    f"{BREAK}(?:[{PADDING}]|{_NUMBER_START}|(?:{'|'.join(map(re.escape, MISSING))}){BREAK})"
)


@dataclass(frozen=True)
class Column:
    cells: pl.Series
    """As the file has them, but with text trimmed, and null for missing."""
    numbers: pl.Series
    """Null where a cell is missing or is not a number."""
    mark: str | None = None
    """The decimal mark that the column's own cells show."""
    note: Note | None = None
    read_with: str = "."
    """The decimal mark that was applied."""
    unseen: tuple[float, int] = (0.0, 0)
    """In a piece of a long file, the sum and the count of the earlier numbers that it lacks."""

    @property
    def text(self) -> pl.Series | None:
        return self.cells if self.cells.dtype == pl.String else None

    def filter(self, keep: pl.Series) -> Self:
        return replace(self, cells=self.cells.filter(keep), numbers=self.numbers.filter(keep))

    def without(self, codes: Sequence[float | str]) -> Self:
        """Make missing the cells that hold one of these codes, as text or as a number."""
        words = pl.Series([str(code).strip() for code in codes])
        values = words.cast(pl.Float64, strict=False)
        if self.numbers.dtype == pl.Float32:
            values = values.cast(pl.Float32).cast(pl.Float64)
        coded = self.numbers.cast(pl.Float64).is_in(values.drop_nulls().to_list()).fill_null(False)
        if self.cells.dtype in (pl.String, pl.Enum, pl.Categorical):
            coded |= self.cells.cast(pl.String).is_in(words.to_list()).fill_null(False)
        return replace(self, cells=blanked(self.cells, coded), numbers=blanked(self.numbers, coded))

    def values(self) -> pl.Series:
        """Numbers if every cell is one. A single other cell keeps the column as text."""
        if self.text is None:
            return self.cells
        others = self.text.filter(self.numbers.is_null()) if self.numbers.count() else self.text
        others = others.drop_nulls()
        for cells in (others.head(1), others):
            if not cells.str.to_lowercase().is_in(MISSING_AMONG_NUMBERS).all():
                return self.text
        if _is_id(self.text):
            return self.text
        whole = self.text.cast(pl.Int64, strict=False)
        return self.numbers if whole.has_nulls() else whole


def blanked(cells: pl.Series, where: pl.Series) -> pl.Series:
    return pl.select(pl.when(~where).then(cells)).to_series() if where.any() else cells


def whole_if_possible(numbers: pl.Series) -> pl.Series:
    is_whole = (numbers == numbers.round()).all() and (numbers.abs() < 2**53).all()
    return numbers.cast(pl.Int64) if is_whole else numbers


def interpret(
    names: list[str],
    columns: list[pl.Series],
    decimal: str | None,
    usual_decimal: str | None,
    parsed_decimal: str,
) -> list[Column]:
    """A column's own cells decide its decimal mark; failing that, the rest of the table does."""
    trimmed = [
        _trimmed(column) if column.dtype == pl.String else (column, False) for column in columns
    ]
    shown = [
        _shown_mark(column) if parse else parsed_decimal if column.dtype.is_float() else None
        for column, parse in trimmed
    ]
    marks = set(shown) - {None}
    table_mark = marks.pop() if len(marks) == 1 else None
    return [
        _parsed(name, column, decimal or own, table_mark, usual_decimal)
        if parse
        else _unparsed(column)
        for name, (column, parse), own in zip(names, trimmed, shown, strict=True)
    ]


def _unparsed(column: pl.Series) -> Column:
    if column.dtype.is_numeric():
        return Column(column, column)
    return Column(column, pl.Series(dtype=pl.Float64).clear(len(column)))


def run_together(text: pl.Series) -> str:
    """The cells as one string, each between two BREAKs. One search of it beats a million."""
    return f"{BREAK}{text.str.join(BREAK).item()}{BREAK}"


def _trimmed(column: pl.Series) -> tuple[pl.Series, bool]:
    """The cleaned cells, and whether any of them may be a number."""
    if len(column) > SAMPLED_CELLS:
        few = column.head(SAMPLED_CELLS).n_unique() < SAMPLED_CELLS / 4
        whole = pl.Series([run_together(column.unique() if few else column)])
        if not whole.str.contains(_NEEDS_WORK).item():
            return column, False
    text = column.str.strip_chars(PADDING)
    if text.str.contains(_COMPOSABLE).any():
        text = text.str.normalize("NFC")
    text = blanked(text, text.is_in(MISSING).fill_null(False))
    if text.str.ends_with("%").all() and _matches(text.drop_nulls(), "-?[0-9.,]+[ \u00a0]?%").all():
        text = text.str.strip_chars_end(f"%{PADDING}")
    return text, len(text) <= SAMPLED_CELLS or text.str.contains(f"^{_NUMBER_START}").any()


def _matches(text: pl.Series, pattern: str) -> pl.Series:
    return text.str.contains(f"^(?:{pattern})$").fill_null(False)


def _number_pattern(mark: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:(?:[{OTHER_MARK[mark]}]|{GROUPING_SPACES})[0-9]{{3}})+"
    digits = f"(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    return f"[-+\u2212]?(?:(?:{digits})(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))"


def _plain_numbers(text: pl.Series) -> pl.Series | None:
    """The numbers, if every cell is written as a program would write it."""
    numbers = text.cast(pl.Float64, strict=False)
    return numbers if numbers.count() == text.count() else None


def _shown_mark(text: pl.Series) -> str | None:
    """The mark that most cells need in order to be numbers, in a column that is mostly numbers."""
    if _plain_numbers(text) is not None:
        pointed = text.filter(text.str.contains(".", literal=True))
        parts = (pointed.head(SAMPLED_CELLS), pointed)
        return None if all(_matches(part, EITHER_WAY).all() for part in parts) else "."
    point, comma = (_matches(text, _number_pattern(mark)) for mark in ".,")
    if (point | comma).sum() <= text.count() / 2:
        return None
    lead = int(point.sum()) - int(comma.sum())
    return "." if lead > 0 else "," if lead < 0 or (point != comma).any() else None


def _parsed(
    name: str, text: pl.Series, own_mark: str | None, table_mark: str | None, usual_mark: str | None
) -> Column:
    mark, note, readable = own_mark, None, text
    if mark is not None and text.str.contains(OTHER_MARK[mark], literal=True).any():
        # Beside 23.9, 25,123 may be a slip: with thousands it would look like 25,123.0.
        grouped = text.str.contains(OTHER_MARK[mark], literal=True).fill_null(False)
        marked = text.str.contains(mark, literal=True).any()
        if marked and _matches(text.filter(grouped), EITHER_WAY).all():
            readable = blanked(text, grouped)
    if mark is None:
        doubtful = _matches(text, EITHER_WAY)
        example = text.filter(doubtful).first()
        if isinstance(example, str):
            used = example[-4]
            # Thousands marks come and go with a number's size; decimals mostly do not.
            always_marked = doubtful.sum() == text.count()
            mark = table_mark
            if mark is None and used == "." and (usual_mark == "." or always_marked):
                mark = "."
                if usual_mark is None:
                    message = f"In {quote(name)}, {quote(example)} was read with a decimal point."
                    note = Note("decimals", f"{message} If it marks thousands, use --decimal ','.")
            if mark is None:
                readable = blanked(text, doubtful)
            elif mark != used:
                reading = f"{quote(example)} was read as {example.replace(used, '')}"
                note = Note(
                    "thousands",
                    f"In {quote(name)}, {reading}, because other columns mark decimals with "
                    f"{quote(mark)}.",
                )
    mark = mark or "."
    numbers = _plain_numbers(readable) if mark == "." else None
    if numbers is None:
        numbers = (
            blanked(readable, ~_matches(readable, _number_pattern(mark)))
            .str.replace_all(f"[{OTHER_MARK[mark]}]|{GROUPING_SPACES}", "")
            .str.replace_many([mark, "\u2212"], [".", "-"])
            .cast(pl.Float64, strict=False)
        )
    return Column(text, numbers, own_mark, note, mark)


def _is_id(text: pl.Series) -> bool:
    """Digits that would not survive as a number: padded with zeros, or too many of them."""
    filled = text.drop_nulls()
    if filled.is_empty() or not filled[0].isdecimal() or not _matches(filled, "[0-9]{2,}").all():
        return False
    lengths = filled.str.len_bytes()
    padded = filled.str.starts_with("0").any() and lengths.n_unique() == 1
    return (lengths >= 19).all() or (padded and filled.n_unique() == len(text))
