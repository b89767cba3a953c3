"""Put into words the variables, and the groups of a factor, that go with a variate or an axis."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from canonica.data.dataset import Dataset
from canonica.reports import apa
from canonica.results.writing.phrases import labels, series


@dataclass(frozen=True)
class Loading:
    variable: str
    value: float
    level: str | None = None
    other_level: str | None = None
    """Of a factor that has only two."""

    def __str__(self) -> str:
        if self.level is None:
            return self.variable
        against = "" if self.other_level is None else f" against {self.other_level}"
        return f"group {self.level}{against} of {self.variable}"


@dataclass(frozen=True)
class Pattern:
    loadings: list[Loading]
    """The largest first."""
    is_weak: bool
    """Whether even the largest is below the threshold."""

    @classmethod
    def of(
        cls, dataset: Dataset, role: str, values: pd.Series, threshold: float, limit: int = 5
    ) -> Self:
        """Those that reach the threshold or, failing that, the one nearest to it.

        `values` are correlations with the set's columns and with its reference levels.
        """
        called, factors = labels(dataset), dataset.sets[role].factors
        levels: dict[Hashable, Loading] = {}
        mirrored = set()
        for factor in factors:
            variable = called.get(factor.name, str(factor.name))
            first = str(factor.levels[0]) if len(factor.levels) == 2 else None
            for level in factor.levels:
                levels[f"{factor.name}[{level}]"] = Loading(variable, 0, str(level), first)
            if first is not None:
                mirrored.add(f"{factor.name}[{first}]")
        ordered = values[[name not in mirrored for name in values.index]].dropna()
        ordered = ordered.sort_values(key=np.abs, ascending=False, kind="stable")
        count = int((ordered.abs() >= threshold).sum())
        loadings = [
            replace(levels.get(name, Loading(called.get(name, str(name)), 0)), value=value)
            for name, value in ordered.iloc[: np.clip(count, 1, limit)].items()
        ]
        return cls(loadings, not count)

    @property
    def natural_sign(self) -> int:
        """It is easier to read who is in a group than who is outside it."""
        first = self.loadings[0]
        return -1 if first.level is not None and first.value < 0 else 1

    def with_values(self) -> str:
        return series([f"{own} ({apa.bounded(own.value)})" for own in self.loadings])

    def as_subject(self, sign: int = 1) -> str:
        """To follow "cases"."""
        return self._described(sign, "with ", "")

    def as_predicate(self, sign: int = 1) -> str:
        """To follow "tend to"."""
        return self._described(sign, "have ", "be ")

    def _described(self, sign: int, before_values: str, before_groups: str) -> str:
        sides: dict[str, list[str]] = {"higher": [], "lower": []}
        factors: dict[str, tuple[list[str], list[str]]] = {}
        for own in self.loadings:
            is_lower = bool(sign * own.value < 0)
            if own.level is None:
                sides["lower" if is_lower else "higher"].append(own.variable)
                continue
            groups = factors.setdefault(own.variable, ([], []))
            groups[is_lower].append(own.level)
            if own.other_level is not None:
                groups[not is_lower].append(own.other_level)
        values = [f"{side} values of {series(names)}" for side, names in sides.items() if names]
        parts = [before_values + " and ".join(values)] * bool(values)
        parts += [before_groups + _membership(name, *own) for name, own in factors.items()]
        return " and ".join(parts)


def _membership(factor: str, inside: list[str], outside: list[str]) -> str:
    if not inside:
        return f"outside group{'s' * (len(outside) > 1)} {series(outside)} of {factor}"
    rather = f" (rather than {' or '.join(outside)})" if outside else ""
    return f"in group {' or '.join(inside)} of {factor}{rather}"
