"""What the first pass counts, in place of the rows themselves."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from canonica.arrays import FloatArray
from canonica.data.codes import USUAL_CODES, are_usual_codes
from canonica.data.streams.coding import Coded
from canonica.data.variables import Factor, Numeric, Part
from canonica.notes import Note

NAMED_ROWS, KEPT_NOTES = 8, 100


@dataclass(frozen=True)
class FirstFew:
    """As many rows as a note names. Its length is that of them all."""

    labels: tuple[Hashable, ...] = ()
    count: int = 0

    def __add__(self, later: "FirstFew") -> "FirstFew":
        return FirstFew((self.labels + later.labels)[:NAMED_ROWS], self.count + later.count)

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.labels)

    def __contains__(self, label: object) -> bool:
        return label in self.labels


@dataclass(frozen=True)
class Tally:
    n_read: int
    n_kept: int
    weight: float
    gaps: Counter[Hashable]
    left_out: dict[str, FirstFew]
    cases: dict[int, FloatArray]
    """For each factor, by its position among the parts, the cases of each level."""
    lows: FloatArray
    highs: FloatArray
    """Of each numeric column, apart from `codes`."""
    codes: frozenset[tuple[int, float]]
    """Numbers such as -99 that may mean "missing", with the position of their column."""
    notes: tuple[Note, ...] = ()

    @classmethod
    def of(cls, coded: Coded, are_frequencies: bool) -> Self:
        repeats = coded.weights if are_frequencies else None
        return cls(
            coded.n_read,
            len(coded.labels),
            len(coded.labels) if coded.weights is None else float(coded.weights.sum()),
            Counter({name: len(rows) for name, rows in coded.gaps.items()}),
            {
                code: FirstFew(tuple(labels[:NAMED_ROWS].tolist()), len(labels))
                for code, labels in coded.left_out.items()
            },
            {
                position: np.bincount(part.codes, repeats, len(part.levels)).astype(float)
                for position, part in enumerate(coded.parts)
                if isinstance(part, Factor)
            },
            *_extremes(coded.parts),
        )

    def noting(self, notes: list[Note]) -> Self:
        return replace(self, notes=tuple(dict.fromkeys(chain(self.notes, notes)))[:KEPT_NOTES])

    def __add__(self, later: "Tally") -> "Tally":
        return Tally(
            self.n_read + later.n_read,
            self.n_kept + later.n_kept,
            self.weight + later.weight,
            self.gaps + later.gaps,
            {code: rows + later.left_out[code] for code, rows in self.left_out.items()},
            {position: own + later.cases[position] for position, own in self.cases.items()},
            np.minimum(self.lows, later.lows),
            np.maximum(self.highs, later.highs),
            self.codes | later.codes,
            self.notes,
        ).noting(list(later.notes))

    def landmarks(self) -> list[list[float]]:
        """For each numeric column, its extremes and any codes."""
        found = [
            [low, high] if low <= high else []
            for low, high in zip(self.lows.tolist(), self.highs.tolist(), strict=True)
        ]
        for position, code in sorted(self.codes):
            found[position].append(code)
        return found


def _extremes(parts: list[Part]) -> tuple[FloatArray, FloatArray, frozenset[tuple[int, float]]]:
    columns = [own for part in parts if isinstance(part, Numeric) for own in part.values.T]
    lows, highs = np.full(len(columns), np.inf), np.full(len(columns), -np.inf)
    codes: set[tuple[int, float]] = set()
    for position, column in enumerate(columns):
        ends = [column.min(), column.max()] if len(column) else []
        if any(round(float(end), 4) in USUAL_CODES for end in ends):
            values = np.unique(column).astype(float)
            is_code = are_usual_codes(values)
            codes.update((position, code) for code in values[is_code].tolist())
            ends = list(values[~is_code])
        if ends:
            lows[position], highs[position] = ends[0], ends[-1]
    return lows, highs, frozenset(codes)
