"""Decide which cells are numbers, and which mark sets off their decimals."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from canonica.data.spellings import EITHER_WAY, MISSING, MISSING_AMONG_NUMBERS
from canonica.notes import Note, quote

OTHER_MARK = {".": ",", ",": "."}
GROUPING_SPACES = "[ '\u2019\u00a0\u202f]"
PADDING = " \t\r\n\u00a0\u200b\ufeff\x00"


@dataclass(frozen=True)
class Column:
    text: pl.Series | None
    """Trimmed, with null for missing. None if the file held numbers."""
    numbers: pl.Series
    """Null where a cell is missing or is not a number."""
    note: Note | None = None

    def filter(self, keep: pl.Series) -> "Column":
        text = None if self.text is None else self.text.filter(keep)
        return Column(text, self.numbers.filter(keep), self.note)

    def is_empty(self) -> pl.Series:
        return (self.numbers if self.text is None else self.text).is_null()

    def without(self, codes: Sequence[float | str]) -> "Column":
        """Make missing the cells that hold one of these codes, as text or as a number."""
        words = pl.Series([str(code).strip() for code in codes])
        values = words.cast(pl.Float64, strict=False).drop_nulls().to_list()
        coded = self.numbers.cast(pl.Float64).is_in(values).fill_null(False)
        if self.text is not None:
            coded |= self.text.is_in(words.to_list()).fill_null(False)
        text = None if self.text is None else self.text.set(coded, None)
        return Column(text, self.numbers.set(coded, None), self.note)

    def values(self) -> pl.Series:
        """Numbers if every cell is one. A single other cell keeps the column as text."""
        if self.text is None:
            return self.numbers
        others = self.text.filter(self.numbers.is_null()).drop_nulls().unique()
        if not others.str.to_lowercase().is_in(MISSING_AMONG_NUMBERS).all():
            return self.text
        whole = self.text.cast(pl.Int64, strict=False)
        if not whole.null_count() and (whole == self.numbers).all():
            return self.text if _is_padded_id(self.text) else whole
        return self.text if _is_long_id(self.text) else self.numbers


def interpret(
    names: list[str], columns: list[pl.Series], decimal: str | None, usual_decimal: str | None
) -> list[Column]:
    """A column's own cells decide its decimal mark; failing that, the rest of the table does."""
    texts = [_trimmed(column) if column.dtype == pl.String else None for column in columns]
    shown = [
        _shown_mark(text) if text is not None else "." if column.dtype.is_float() else None
        for text, column in zip(texts, columns, strict=True)
    ]
    marks = set(shown) - {None}
    table_mark = marks.pop() if len(marks) == 1 else None
    return [
        Column(None, column)
        if text is None
        else _parsed(name, text, decimal or own, table_mark, usual_decimal)
        for name, column, text, own in zip(names, columns, texts, shown, strict=True)
    ]


def _trimmed(column: pl.Series) -> pl.Series:
    text = column.str.strip_chars(PADDING).str.normalize("NFC")
    return text.set(text.is_in(MISSING).fill_null(False), None)


def _matches(text: pl.Series, pattern: str) -> pl.Series:
    return text.str.contains(f"^(?:{pattern})$").fill_null(False)


def _number_pattern(mark: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:(?:[{OTHER_MARK[mark]}]|{GROUPING_SPACES})[0-9]{{3}})+"
    digits = f"(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    return f"[-+\u2212]?(?:(?:{digits})(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))"


def _shown_mark(text: pl.Series) -> str | None:
    """The mark that most cells need in order to be numbers, in a column that is mostly numbers."""
    point, comma = (_matches(text, _number_pattern(mark)) for mark in ".,")
    if (point | comma).sum() <= text.count() / 2:
        return None
    lead = int(point.sum()) - int(comma.sum())
    return "." if lead > 0 else "," if lead < 0 or (point != comma).any() else None


def _parsed(
    name: str, text: pl.Series, mark: str | None, table_mark: str | None, usual_mark: str | None
) -> Column:
    note = None
    readable = pl.repeat(True, len(text), eager=True)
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
            if mark is None:
                readable = ~doubtful
            elif mark != used:
                reading = f"{quote(example)} was read as {example.replace(used, '')}"
                note = Note(
                    "thousands",
                    f"In {quote(name)}, {reading}, because other columns mark decimals with "
                    f"{quote(mark)}.",
                )
    mark = mark or "."
    plain = (
        text.set(~(readable & _matches(text, _number_pattern(mark))), None)
        .str.replace_all(f"[{OTHER_MARK[mark]}]|{GROUPING_SPACES}", "")
        .str.replace_many([mark, "\u2212"], [".", "-"])
    )
    return Column(text, plain.cast(pl.Float64, strict=False), note)


def _is_padded_id(text: pl.Series) -> bool:
    return (
        text.str.starts_with("0").any()
        and text.str.len_bytes().n_unique() == 1
        and len(text[0]) > 1
        and text.n_unique() == len(text)
    )


def _is_long_id(text: pl.Series) -> bool:
    return bool(text.count() and _matches(text.drop_nulls(), "[0-9]{19,}").all())
