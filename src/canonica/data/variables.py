"""The records that hold a set of variables, whatever it came from."""

from collections.abc import Container, Hashable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from canonica.arrays import BoolArray, IntArray

MAX_COLUMNS = 5_000


@dataclass(frozen=True)
class Numeric:
    """One or more adjacent numeric columns, as a view of the caller's data."""

    names: list[Hashable]
    values: NDArray[Any]

    def take(self, rows: IntArray) -> Self:
        return replace(self, values=self.values[rows])

    def with_gaps(self) -> NDArray[Any]:
        return self.values


@dataclass(frozen=True)
class Factor:
    """A categorical column. As `Columns`, it is the indicators of every level but the first."""

    name: Hashable
    levels: list[Hashable]
    codes: IntArray
    """Positions in `levels`, or -1 for missing."""

    @property
    def names(self) -> list[Hashable]:
        return [f"{self.name}[{level}]" for level in self.levels[1:]]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.codes), len(self.levels[1:])

    @property
    def dtype(self) -> np.dtype[np.bool_]:
        return np.dtype(np.bool_)

    def __getitem__(self, rows: slice | IntArray, /) -> BoolArray:
        indicators: BoolArray = np.arange(1, len(self.levels))[:, None] == self.codes[rows]
        return indicators.T

    def take(self, rows: IntArray) -> Self:
        return replace(self, codes=self.codes[rows])

    def with_gaps(self) -> NDArray[Any]:
        """The indicators, with NaN where the level is missing."""
        return np.where(self.codes[:, None] < 0, np.nan, self[:])


Part = Numeric | Factor


@dataclass(frozen=True)
class Variables:
    """What the caller gave as x, y, covariates or weights."""

    parts: list[Part]
    n_rows: int
    labels: pd.Index | None = None
    named: bool = False
    """Whether the names are the caller's own, rather than x1, x2 and so on."""
    offered: list[Hashable] | None = None
    """All of the caller's columns, if some were dropped."""

    @property
    def names(self) -> list[Hashable]:
        """One for each numeric column and each indicator."""
        return [name for part in self.parts for name in part.names]

    @property
    def sources(self) -> list[Hashable]:
        """The caller's columns: one name for a factor, however many levels it has."""
        named = ([part.name] if isinstance(part, Factor) else part.names for part in self.parts)
        return [name for names in named for name in names]

    @property
    def places(self) -> dict[Hashable, range]:
        """Where each source's columns are."""
        widths = [
            width
            for part in self.parts
            for width in ([part.shape[1]] if isinstance(part, Factor) else [1] * len(part.names))
        ]
        ends = zip(self.sources, widths, accumulate(widths), strict=True)
        return {name: range(end - width, end) for name, width, end in ends}

    @property
    def width(self) -> int:
        return sum(piece.shape[1] for piece in self.pieces)

    @property
    def pieces(self) -> list[NDArray[Any] | Factor]:
        return [part.values if isinstance(part, Numeric) else part for part in self.parts]

    @property
    def factors(self) -> list[Factor]:
        return [part for part in self.parts if isinstance(part, Factor)]

    @property
    def numerics(self) -> list[Numeric]:
        return [part for part in self.parts if isinstance(part, Numeric)]

    def only(self, sources: Container[Hashable]) -> Self:
        parts: list[Part] = []
        for part in self.parts:
            if isinstance(part, Numeric):
                columns = enumerate(part.names)
                parts += [
                    Numeric([name], part.values[:, j : j + 1])
                    for j, name in columns
                    if name in sources
                ]
            elif part.name in sources:
                parts.append(part)
        return replace(self, parts=parts, offered=self.offered or self.sources)


def row_labels(labels: pd.Index | None, n_rows: int) -> pd.Index:
    return pd.RangeIndex.from_range(range(n_rows)) if labels is None else labels
