"""Model terms: variables, their transforms and their interactions, as a table of columns."""

import math
from collections.abc import Collection, Hashable, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import compress, product
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.data.factors import as_categorical, with_levels, with_observed_levels
from canonica.data.frames import Frame, as_frame, read_column
from canonica.data.variables import MAX_COLUMNS, Factor, row_labels
from canonica.errors import DataError
from canonica.notes import quote


class Variable(Protocol):
    @property
    def name(self) -> Hashable: ...

    @property
    def needs(self) -> list[Hashable]:
        """The table's columns that it is made from."""

    def columns(self, frame: Frame) -> dict[Hashable, pd.Series]: ...


Term = tuple[Variable, ...]
"""The product of its variables."""


@dataclass(frozen=True)
class Lookup:
    name: Hashable
    as_factor: bool = False

    @property
    def needs(self) -> list[Hashable]:
        return [self.name]

    def columns(self, frame: Frame) -> dict[Hashable, pd.Series]:
        column = frame.select([self.name], "the analysis")[self.name]
        return {self.name: as_categorical(column) if self.as_factor else column}


class Design:
    """The terms of one set. It remembers the levels that it met first, for the sake of new rows."""

    def __init__(self, terms: Sequence[Term], covariates: Collection[Term] = ()) -> None:
        self._terms = terms
        self._present = {frozenset(), *map(_key, [*terms, *covariates])}
        self._levels: dict[Hashable, list[Hashable]] = {}
        self.made: dict[tuple[Hashable, ...], list[Hashable]] = {}
        """For each term, by its variables' names, the columns that `table` made of it."""

    def table(self, data: Any) -> pd.DataFrame:
        frame = data if isinstance(data, Frame) else as_frame(data, "data")
        columns: dict[Hashable, Any] = {}
        for term in self._terms:
            own = term[0].columns(frame) if len(term) == 1 else self._products(term, frame)
            self.made[tuple(variable.name for variable in term)] = list(own)
            columns |= own
        table = pd.DataFrame(
            {name: pd.Series(own).array for name, own in columns.items()}, copy=False
        )
        return table.set_axis(row_labels(frame.labels, len(table))) if columns else table

    @property
    def variables(self) -> list[Variable]:
        return [variable for term in self._terms for variable in term]

    @property
    def needs(self) -> list[Hashable]:
        return list(dict.fromkeys(name for own in self.variables for name in own.needs))

    @property
    def derived(self) -> list[str]:
        """The terms that are not plain columns."""
        made = [term for term in self._terms if len(term) > 1 or not isinstance(term[0], Lookup)]
        return [":".join(str(own.name) for own in term) for term in made]

    def only(self, sources: Collection[Hashable]) -> Self:
        """The terms that made these columns."""
        smaller = copy(self)
        kept = [any(name in sources for name in own) for own in self.made.values()]
        smaller._terms = list(compress(self._terms, kept))
        smaller.made = dict(compress(self.made.items(), kept))
        return smaller

    def _products(self, term: Term, frame: Frame) -> dict[Hashable, FloatArray]:
        # As in R, a factor gives up its first level only if the term without it is in the model.
        coded = [
            self._coded(variable, frame, _key(term) - {variable.name} in self._present)
            for variable in term
        ]
        if (count := math.prod(map(len, coded))) > MAX_COLUMNS:
            raise DataError(
                f"The interaction {quote(':'.join(str(own.name) for own in term))} has {count:,} "
                f"columns, and the limit is {MAX_COLUMNS:,}. Merge levels, or leave it out."
            )
        return {
            ":".join(name for name, _ in chosen): np.prod([values for _, values in chosen], axis=0)
            for chosen in product(*(own.items() for own in coded))
        }

    def _coded(self, variable: Variable, frame: Frame, drop_first: bool) -> dict[str, FloatArray]:
        coded = {}
        for name, column in variable.columns(frame).items():
            known = self._levels.get(name)
            part = read_column(name, column) if known is None else with_levels(name, column, known)
            if not isinstance(part, Factor):
                coded[str(name)] = part.values[:, 0].astype(float)
                continue
            if known is None:
                part = with_observed_levels(part, None)[0]
                self._levels[name] = part.levels
            for code, level in list(enumerate(part.levels))[drop_first:]:
                coded[f"{name}[{level}]"] = np.where(part.codes < 0, np.nan, part.codes == code)
        return coded


def _key(term: Term) -> frozenset[Hashable]:
    return frozenset(variable.name for variable in term)


def designs(terms: dict[str, list[Term]]) -> dict[str, Design]:
    """A design for each of x, y and the covariates that has any terms."""
    shared = terms.get("covariates", [])
    return {role: Design(own, shared) for role, own in terms.items() if own}
