"""The outline that the report of every method follows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from canonica.errors import OptionError
from canonica.results.display import Result
from canonica.results.writing.phrases import design_columns, sentences
from canonica.tables import Block, Bullets, Figure, Finding, Heading, Report, Subheading, Table
from canonica.version import __version__

Main = TypeVar("Main", bound=Result)
Other = TypeVar("Other", bound=Result)

# A note goes with the data, unless its code is one of these.
PLACES = {
    "Assumptions": "heavy_tails small_sample small_groups unequal_covariances nearly_collinear "
    "negative_eigenvalues disjoint not_converged",
    "Tests": "selected",
    "Interpretation": "tied tied_correlations negative_fractions almost_exact indispensable_rows",
}
_PLACE_OF = {code: place for place, codes in PLACES.items() for code in codes.split()}


class Article(ABC, Generic[Main]):
    """What one method has to say. Subclass it, and return it from `Result._article`.

    The rest is done here: the result's notes are shared out among the sections, each included
    result is shown under Tests, and the tables of the full layout that no section shows come last.
    """

    left_out: Sequence[str] = ()
    """What the command did not include, and why."""

    def __init__(self, result: Main, included: Sequence[Result] = ()) -> None:
        self.result, self.included = result, list(included)

    @abstractmethod
    def finding(self) -> str:
        """In plain words."""

    @abstractmethod
    def methods(self) -> list[str]:
        """Sentences in APA style."""

    @abstractmethod
    def results(self) -> list[str]:
        """Sentences in APA style."""

    def data(self) -> Sequence[Block]:
        return []

    def assumptions(self) -> Sequence[Block]:
        return []

    def tests(self) -> Sequence[Block]:
        return []

    def interpretation(self) -> Sequence[Block]:
        return []

    def figures(self) -> Sequence[Figure]:
        return []

    def checks(self) -> Sequence[Result]:
        """Results to show under Assumptions, whether or not they were included."""
        return []

    def find(self, kind: type[Other]) -> Other | None:
        """The last included result of this class."""
        return next((own for own in reversed(self.included) if isinstance(own, kind)), None)

    def paragraphs(self) -> list[str]:
        """The methods, and the results."""
        parts: list[Result] = [self.result, *self.included]
        columns = design_columns(own._named_columns for own in parts)
        software = f"The analysis was run in canonica {__version__}."
        return [sentences(*self.methods(), columns, software), sentences(*self.results())]

    def report(self, repeating: Sequence[Block], figures: bool) -> Report:
        layout, checks = self.result._layout(full=True), self.checks()
        others = [own for own in self.included if own not in checks]
        sections = {
            "Data": [*self.data()],
            "Assumptions": [*self.assumptions()],
            "Tests": [*self.tests()],
            "Interpretation": [*self.interpretation()],
        }
        for title, blocks in sections.items():
            blocks += _listed(note for note in layout.notes if _place(note) == title)
        sections["Tests"] += _listed(self.left_out)
        further = _others(layout.blocks, [block for own in sections.values() for block in own])
        seen = set(layout.notes)
        # An included table says whose it is, if its title is also one of the result's.
        taken = {table.title.partition(":")[0] for table in tables_in(layout.blocks)}
        for title, parts in {"Assumptions": checks, "Tests": others}.items():
            for part in parts:
                brief, full = part._layout(full=False), part._layout(full=True)
                sections[title] += [
                    Subheading(brief.title),
                    *(
                        _owned(own, brief) if isinstance(own, Table) and own.title in taken else own
                        for own in brief.blocks
                    ),
                    *_listed(note for note in brief.notes if note not in seen),
                ]
                seen.update(brief.notes)
                further += [_owned(table, brief) for table in _others(full.blocks, brief.blocks)]
        methods, results = self.paragraphs()
        sections |= {
            "Figures": [*self.figures()] if figures else [],
            "For your paper": [Subheading("Method"), methods, Subheading("Results"), results],
            "To repeat this analysis": [*repeating],
            "Further tables": [*further],
        }
        body = [block for title, own in sections.items() if own for block in (Heading(title), *own)]
        return Report(layout.title, [Finding(self.finding()), *body])


def tables_in(blocks: Iterable[Block]) -> list[Table]:
    return [block for block in blocks if isinstance(block, Table)]


def check_same_fit(other: Result, is_same: bool) -> None:
    """Or the paragraph would report the test of one model as that of another."""
    if not is_same:
        name = other.method.replace("_", " ")
        raise OptionError(f"The included {name} is of another fit. Run it on this one.")


def _place(note: str) -> str:
    return _PLACE_OF.get(getattr(note, "code", ""), "Data")


def _listed(items: Iterable[str]) -> list[Block]:
    return [bullets] if (bullets := Bullets(items)) else []


def _others(blocks: Iterable[Block], shown: Iterable[Block]) -> list[Table]:
    """The tables not yet shown. A full layout may repeat a title with more rows."""
    outlines = {(table.title, table.n_rows) for table in tables_in(shown)}
    return [table for table in tables_in(blocks) if (table.title, table.n_rows) not in outlines]


def _owned(table: Table, owner: Report) -> Table:
    return replace(table, title=f"{owner.title}: {table.title}")
