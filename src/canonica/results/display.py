"""What every result can do: show itself, and save itself."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from typing import Any, Self

from canonica.reports.records import FORMAT_VERSION, plain, render_json
from canonica.reports.saving import checked_destination, save
from canonica.reports.text import render_text
from canonica.tables import Heading, Report
from canonica.version import __version__

REPORT_SUFFIXES = (".json", ".txt")


class Summary(str):
    """Text that a notebook shows as formatted tables."""

    content: Report

    def __new__(cls, content: Report, width: int = 100) -> Self:
        summary = super().__new__(cls, render_text(content, width))
        summary.content = content
        return summary

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from canonica.reports.html import render_html

        return render_html(self.content)


class Result(ABC):
    method: str
    """The name of the analysis in JSON."""

    @abstractmethod
    def _layout(self, full: bool) -> Report: ...

    @abstractmethod
    def _content(self) -> dict[str, Any]: ...

    @property
    def _key(self) -> str:
        """Its place in the JSON of another result."""
        return self.method

    def _attributes(self, names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names.split()}

    def summary(self, *, full: bool = False, width: int = 100) -> Summary:
        """The main tables and the notes as text; with `full`, every table."""
        return Summary(self._layout(full), width)

    def to_dict(self) -> dict[str, Any]:
        """What `report` writes as JSON."""
        header = {"format_version": FORMAT_VERSION, "canonica_version": __version__}
        return header | {"method": self.method} | dict(plain(self._content()))

    def report(self, path: str | PathLike[str]) -> None:
        """Save the whole result, as .json or .txt."""
        file = checked_destination(path, REPORT_SUFFIXES)
        is_json = file.suffix.lower() == ".json"
        save(file, (render_json(self.to_dict()) if is_json else self.summary(full=True)) + "\n")

    def including(self, *others: "Result") -> "Result":
        """One report of this result followed by others, such as its diagnostics."""
        return Combined(self, others)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


class Combined(Result):
    def __init__(self, first: Result, others: Sequence[Result]) -> None:
        self.method, self._first, self._others = first.method, first, others

    def _layout(self, full: bool) -> Report:
        first, *others = (result._layout(full) for result in (self._first, *self._others))
        blocks = [
            *first.blocks,
            *(block for own in others for block in (Heading(own.title), *own.blocks)),
        ]
        notes = dict.fromkeys(note for own in (first, *others) for note in own.notes)
        return Report(first.title, blocks, list(notes))

    def _content(self) -> dict[str, Any]:
        return self._first._content() | {other._key: other._content() for other in self._others}
