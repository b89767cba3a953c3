"""Notes on a result, and the wording that notes and errors share."""

from collections.abc import Collection
from itertools import islice
from typing import Self


class Note(str):
    """A sentence about something dropped, recoded or doubtful; `code` names its kind."""

    code: str

    def __new__(cls, code: str, message: str) -> Self:
        note = super().__new__(cls, message)
        note.code = code
        return note

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (self.code, str(self))


def quote(item: object) -> str:
    """Put text in quotes, so that names with spaces or commas stay readable in a sentence."""
    return f"'{item}'" if isinstance(item, str) else str(item)


def preview(items: Collection[object], limit: int = 8) -> str:
    """List the first few items, and count the rest."""
    shown = ", ".join(quote(item) for item in islice(items, limit))
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
