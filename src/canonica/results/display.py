"""What every result can do: show itself, and save itself."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from canonica.errors import NeedsRowsError, OptionError
from canonica.reports.exporting import export_figures
from canonica.reports.formats import SUFFIXES, WITH_FIGURES, save_report
from canonica.reports.records import FORMAT_VERSION, plain, render_json
from canonica.reports.saving import checked_destination, save
from canonica.reports.text import render_text
from canonica.tables import Figure, Heading, Report
from canonica.version import __version__

if TYPE_CHECKING:
    from canonica.results.writing.article import Article

REPORT_SUFFIXES = (*SUFFIXES, ".json")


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
    _call: tuple[str, ...] = ()
    """The steps of the Python call that made it, which `writing.calls.recorded` keeps."""
    _named_columns: Mapping[str, str] = MappingProxyType({})
    """The columns that the call gave as weights, groups or blocks."""

    @abstractmethod
    def _layout(self, full: bool) -> Report: ...

    @abstractmethod
    def _content(self) -> dict[str, Any]: ...

    def _article(self, included: Sequence["Result"]) -> "Article[Any] | None":
        """Override this to give a method the full report. Otherwise its layout is saved."""
        return None

    @property
    def _key(self) -> str:
        """Its place in the JSON of another result."""
        return self.method

    def _attributes(self, names: str) -> dict[str, Any]:
        """Those that need the rows of a streamed fit are None."""
        found = dict.fromkeys(names.split())
        for name in found:
            with suppress(NeedsRowsError):
                found[name] = getattr(self, name)
        return found

    def summary(self, *, full: bool = False, width: int = 100) -> Summary:
        """The main tables and the notes as text; with `full`, every table."""
        return Summary(self._layout(full), width)

    def to_dict(self) -> dict[str, Any]:
        """What `report` writes as JSON."""
        header = {"format_version": FORMAT_VERSION, "canonica_version": __version__}
        return (
            header
            | {"method": self.method}
            | dict(plain(self._content()))
            | self.including()._words()
        )

    def report(self, path: str | PathLike[str]) -> None:
        """Save a report, as .html, .docx, .xlsx, .md, .tex or .txt, or every number as .json."""
        file = checked_destination(path, REPORT_SUFFIXES)
        suffix = file.suffix.lower()
        if suffix == ".json":
            save(file, render_json(self.to_dict()) + "\n")
        else:
            save_report(self.including()._report(figures=suffix in WITH_FIGURES), file)

    def save_figures(self, folder: str | PathLike[str], format: str = "pdf") -> list[Path]:
        """Save the report's figures as pdf, svg, png or tiff, with a text file of their captions.

        Returns the figures' files. The folder is made if need be.
        """
        return export_figures(self.including()._figures(), folder, format)

    def paragraph(self) -> str:
        """The methods and, after a blank line, the results, in APA style."""
        if not (article := self.including()._article(())):
            raise OptionError(
                "This result has no paragraph of its own. Use summary(), or add it to that of a "
                "fit, as in fit.including(result).paragraph()."
            )
        return "\n\n".join(article.paragraphs())

    def including(self, *others: "Result") -> "Combined":
        """This result together with others, such as its permutation test, for one report."""
        return Combined(self, others)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


@dataclass(frozen=True, repr=False, eq=False)
class Combined(Result):
    _first: Result
    _others: Sequence[Result]
    _command: str = ""
    """The command line, if that is what made it."""
    _left_out: Sequence[str] = ()
    """What the command would have included, and why it did not."""

    def __post_init__(self) -> None:
        for other in self._others:
            if not isinstance(other, Result):
                raise OptionError(
                    "including takes results, such as fit.permutation_test(), not a "
                    f"{type(other).__name__}."
                )
        grouped = {own.method: getattr(own, "n_groups", None) for own in self._others}
        for method in grouped.keys() & {"bootstrap", "cross_validation"}:
            if grouped.get("permutation_test") and not grouped[method]:
                raise OptionError(
                    f"The test keeps groups of rows together, but the {method.replace('_', '-')} "
                    "splits them, and would mislead. Give it the same groups=."
                )
        object.__setattr__(self, "method", self._first.method)

    def including(self, *others: Result) -> "Combined":
        joined = self._first.including(*self._others, *others)
        return replace(joined, _command=self._command, _left_out=self._left_out)

    def _article(self, included: Sequence[Result]) -> "Article[Any] | None":
        if article := self._first._article([*self._others, *included]):
            article.left_out = self._left_out
        return article

    def _report(self, figures: bool) -> Report:
        from canonica.results.writing.repeating import repeating

        if not (article := self._article(())):
            return self._layout(full=True)
        return article.report(repeating(self._first, self._others, self._command), figures)

    def _figures(self) -> Sequence[Figure]:
        if article := self._article(()):
            figures = article.figures()
        else:
            plots = [getattr(own, "plot", None) for own in (self._first, *self._others)]
            figures = [figure for own in plots if own for figure in own.figures()]
        if not figures:
            raise OptionError(f"This result ({self.method.replace('_', ' ')}) has no figures.")
        return figures

    def _words(self) -> dict[str, Any]:
        """The text of the report, for JSON."""
        from canonica.results.writing.repeating import python_call

        if not (article := self._article(())):
            return {}
        return {
            "finding": article.finding(),
            "paragraph": "\n\n".join(article.paragraphs()),
            "call": self._command or python_call(self._first, self._others),
            "left_out": list(self._left_out),
        }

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
