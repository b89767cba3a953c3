"""What `read` knows about a table beyond its cells. It travels in the frame's `attrs`."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

import pandas as pd

from canonica.data.variables import Variables
from canonica.notes import Note

NOTES, COLUMN_NOTES, LABELS = "notes", "column_notes", "variable_labels"
ABOUT_FACTORS = {"nominal"}


class ByColumn(dict[str, Any]):
    """pandas deep-copies `attrs` for every column taken, which a wide table cannot afford."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


def annotate(
    frame: pd.DataFrame, notes: list[Note], column_notes: dict[str, Note], labels: dict[str, str]
) -> None:
    found = {NOTES: notes, COLUMN_NOTES: ByColumn(column_notes), LABELS: ByColumn(labels)}
    frame.attrs = {key: value for key, value in found.items() if value}


def add_notes(frame: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    frame.attrs = frame.attrs | {NOTES: [*frame.attrs.get(NOTES, []), *notes]}
    return frame


def annotate_joined(
    joined: pd.DataFrame,
    tables: list[pd.DataFrame],
    names: list[dict[str, str]],
    titles: list[str],
    notes: list[Note],
) -> None:
    """`names` says what each table's columns are called in the joined one."""
    column_notes, labels = (
        {
            renamed[name]: value
            for table, renamed in zip(tables, names, strict=True)
            for name, value in table.attrs.get(key, {}).items()
            if name in renamed
        }
        for key in (COLUMN_NOTES, LABELS)
    )
    earlier = [
        Note(note.code, f"'{title}': {note}")
        for table, title in zip(tables, titles, strict=True)
        for note in reading_notes([table])
    ]
    annotate(joined, earlier + notes, column_notes, labels)


def reading_notes(tables: Iterable[Any], used: Iterable[Variables] = ()) -> list[Note]:
    """The notes on these tables' files, and on those of their columns that the analysis uses."""
    notes: list[Any] = []
    by_column: dict[Hashable, Any] = {}
    for attrs in _attrs(tables):
        notes += attrs[NOTES] if isinstance(attrs.get(NOTES), list) else []
        by_column |= attrs[COLUMN_NOTES] if isinstance(attrs.get(COLUMN_NOTES), dict) else {}
    for variables in used if by_column else ():
        factors = {factor.name for factor in variables.factors}
        for name in variables.sources:
            note = by_column.get(name)
            # The caller may have converted the column since, as the note advised.
            if isinstance(note, Note) and (note.code in ABOUT_FACTORS) == (name in factors):
                notes.append(note)
    return list(dict.fromkeys(note for note in notes if isinstance(note, Note)))


def variable_labels(tables: Iterable[Any]) -> dict[Hashable, str]:
    found = (attrs[LABELS] for attrs in _attrs(tables) if isinstance(attrs.get(LABELS), dict))
    return {name: label for labels in found for name, label in labels.items()}


def _attrs(tables: Iterable[Any]) -> list[dict[Hashable, Any]]:
    return [table.attrs for table in tables if isinstance(table, pd.DataFrame | pd.Series)]
