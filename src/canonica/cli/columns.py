"""Column names, ranges, wildcards and recodings as typed on the command line.

Text is only ever compared with the file's column names and a few fixed words; none is evaluated.
A real column name always wins over any other reading.
"""

import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from canonica.data.frames import Frame, read_column
from canonica.data.names import check_names, match_name
from canonica.data.terms import Lookup, Term, Variable
from canonica.data.variables import Numeric, row_labels
from canonica.errors import DataError
from canonica.notes import quote

FUNCTIONS = {
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "square": np.square,
}
MAX_OPERATORS = 12
_CALL = re.compile(rf"({'|'.join(FUNCTIONS)})\((.+)\)", re.IGNORECASE)
_CUT = re.compile(r"cut\((.+),\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*\)", re.IGNORECASE)


@dataclass(frozen=True)
class Recoding:
    name: str
    function: Callable[..., Any]
    arguments: tuple[Variable, ...]

    @property
    def needs(self) -> list[Hashable]:
        return [name for own in self.arguments for name in own.needs]

    def columns(self, frame: Frame) -> dict[Hashable, pd.Series]:
        values = [
            numbers(*own.columns(frame).popitem(), quote(self.name)) for own in self.arguments
        ]
        with np.errstate(all="ignore"):
            result = self.function(*values)
        present = ~np.isnan(values).any(axis=0)
        if (undefined := present & ~np.isfinite(result)).any():
            row = undefined.argmax()
            held = " and ".join(
                f"{quote(own.name)} is {column[row]:g}"
                for own, column in zip(self.arguments, values, strict=True)
            )
            raise DataError(
                f"{quote(self.name)} is undefined in row "
                f"{quote(row_labels(frame.labels, len(result))[row])}, where {held}. Use another "
                "recoding, such as log1p for counts, or leave the row out with --where."
            )
        return {self.name: pd.Series(np.where(present, result, np.nan))}


def numbers(name: Hashable, column: pd.Series, purpose: str) -> np.ndarray:
    part = read_column(name, column)
    if not isinstance(part, Numeric):
        raise DataError(f"{purpose} needs numbers, but {quote(name)} holds categories.")
    return part.values[:, 0].astype(float)


@dataclass(frozen=True)
class Scope:
    """The columns that an option can name."""

    option: str
    columns: list[str]
    own: Mapping[str, str]
    """Those that ranges and wildcards cover, by the names that their file gives them."""

    def terms(self, words: list[str]) -> list[Term]:
        """Commas separate terms, except inside a column's name or a recoding."""
        found: list[Term] = []
        most = 2 * max((name.count(",") for name in self.columns), default=0) + 3
        for word in words:
            pieces = word.split(",")
            while pieces:
                for count in range(min(most, len(pieces)), 0, -1):
                    if terms := self._read(",".join(pieces[:count])):
                        found += terms
                        break
                else:
                    self._refuse(pieces[0].strip())
                pieces = pieces[count:]
        if words and not found:
            raise DataError(f"{self.option} names no column. Give it at least one.")
        return list({frozenset(own.name for own in term): term for term in found}.values())

    def names(self, words: list[str]) -> list[str]:
        """For options that take columns as they are."""
        terms = self.terms(words)
        for term in terms:
            if len(term) > 1 or not isinstance(term[0], Lookup):
                raise DataError(f"{self.option} takes column names, not recodings or interactions.")
        return [str(term[0].name) for term in terms]

    def find(self, text: str) -> str | None:
        if text.strip().casefold() not in self._folded and text.isascii():
            return None
        name = match_name(text, self.own)
        return match_name(text, self.columns) if name is None else self.own[name]

    @cached_property
    def _folded(self) -> set[str]:
        return {name.casefold() for name in [*self.columns, *self.own]}

    def _read(self, text: str) -> list[Term]:
        if (name := self.find(text)) is not None:
            return [(Lookup(name),)]
        if sum(map(text.count, ":/(")) <= MAX_OPERATORS and (term := self._product(text)):
            return [term]
        if names := self._range(text) or self._wildcard(text.strip()):
            return [(Lookup(name),) for name in names]
        if call := _CALL.fullmatch(text.strip()):
            names = self._range(call[2]) or self._wildcard(call[2].strip())
            return [(_applied(call[1], Lookup(name)),) for name in names]
        return []

    def _range(self, text: str) -> list[str]:
        for first, last in _splits(text, ".."):
            ends = [self.find(first), self.find(last)]
            for order in (list(self.own.values()), self.columns):
                if all(end in order for end in ends):
                    start, stop = sorted(order.index(str(end)) for end in ends)
                    return order[start : stop + 1]
        return []

    def _wildcard(self, text: str) -> list[str]:
        if "*" not in text and "?" not in text:
            return []
        pattern = text.replace("[", "[[]").casefold()
        return [name for typed, name in self.own.items() if fnmatchcase(typed.casefold(), pattern)]

    def _product(self, text: str) -> Term:
        if variable := self._variable(text):
            return (variable,)
        for first, rest in _splits(text, ":"):
            if (variable := self._variable(first)) and (others := self._product(rest)):
                if any(other.name == variable.name for other in others):
                    raise DataError(f"{quote(text)} repeats a column. Use square({variable.name}).")
                return (variable, *others)
        return ()

    def _variable(self, text: str) -> Variable | None:
        text = text.strip()
        if (name := self.find(text)) is not None:
            return Lookup(name)
        if (call := _CALL.fullmatch(text)) and (inner := self._variable(call[2])):
            return _applied(call[1], inner)
        if (cut := _CUT.fullmatch(text)) and (inner := self._variable(cut[1])):
            return Recoding(f"{inner.name}>{cut[2]}", partial(np.less, float(cut[2])), (inner,))
        for top, bottom in _splits(text, "/")[::-1]:
            if (below := self._variable(bottom)) and (above := self._variable(top)):
                return Recoding(f"{above.name}/{below.name}", np.divide, (above, below))
        return None

    def _refuse(self, text: str) -> None:
        """Name the first part of the text that is not a column."""
        if text.lower().startswith("cut(") and self.find(text[4:]):
            raise DataError("cut takes a column and a number, as in cut(age,50).")
        parts = re.split(rf"(?i)\.\.|[:/)]|(?:cut|{'|'.join(FUNCTIONS)})\(", text)
        known = [part for part in parts if self.find(part) is not None]
        unknown = [part.strip() for part in parts if part.strip() and part not in known]
        is_built = known or _CALL.match(text) or text.lower().startswith("cut(")
        if text:
            check_names(unknown[:1] if unknown and is_built else [text], self.columns, self.option)


def _applied(function: str, variable: Variable) -> Recoding:
    name = function.lower()
    return Recoding(f"{name}({variable.name})", FUNCTIONS[name], (variable,))


def _splits(text: str, mark: str) -> list[tuple[str, str]]:
    places = [at for at in range(len(text)) if text.startswith(mark, at)]
    return [(text[:at], text[at + len(mark) :]) for at in places]
