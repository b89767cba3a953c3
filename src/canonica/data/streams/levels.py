"""A pass that finds the levels of the factors, before anything as wide as they are is made."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from canonica.data.factors import as_factor
from canonica.data.frames import as_numbers
from canonica.data.streams.pieces import Pieces
from canonica.data.variables import MAX_COLUMNS
from canonica.errors import DataError
from canonica.notes import quote

Columns = Mapping[Hashable, pd.Series] | pd.DataFrame


@dataclass(frozen=True)
class Seen:
    """The values of one column."""

    name: Hashable
    counts: dict[Hashable, tuple[int, Hashable]]
    """For each, its number of rows and the label of the first. Empty for measurements."""
    order: list[Hashable] | None
    """That of a categorical column."""
    has_measurements: bool = False

    def merged(self, later: "Seen") -> "Seen":
        counts = dict(self.counts)
        for value, (count, label) in later.counts.items():
            earlier, first = counts.get(value, (0, label))
            counts[value] = earlier + count, first
        orders = [own.order for own in (self, later) if own.counts or own.order]
        order = _joint_order(orders) if orders and None not in orders else None
        has_measurements = self.has_measurements or later.has_measurements
        return Seen(self.name, counts, order, has_measurements).checked()

    def checked(self) -> "Seen":
        """A stray word among numbers gets its own message, before any about its many levels."""
        words = [value for value in self.counts if isinstance(value, str) and value.strip()]
        has_numbers = self.has_measurements or not all(isinstance(v, str) for v in self.counts)
        if words and has_numbers and self._are_numbers_apart():
            text = Seen(self.name, {word: self.counts[word] for word in words}, None)
            text.levels()
            refuse_mixture(self.name, words[0], self.counts[words[0]][1])
        if len(self.counts) > MAX_COLUMNS:
            self.levels()
            raise DataError(
                f"Column {quote(self.name)} has at least {len(self.counts):,} different values, "
                f"and a factor can have {MAX_COLUMNS:,}. If it is an identifier, leave it out; "
                "otherwise merge levels."
            )
        return self

    def levels(self) -> pd.Series:
        """Each level once: numbers as they are, and others as a categorical in their own order."""
        counts, labels = zip(*self.counts.values(), strict=True)
        values = pd.Series(list(self.counts), pd.Index(labels, tupleize_cols=False))
        if self.order is not None:
            levels = [level for level in self.order if level in self.counts]
        elif as_numbers(values) is not None:
            return values
        else:
            levels = as_factor(self.name, values, np.array(counts)).levels
        return pd.Series(pd.Categorical(levels, pd.Index(levels, tupleize_cols=False)))

    def _are_numbers_apart(self) -> bool:
        """A declared order may mix words and numbers."""
        return self.has_measurements or self.order is None


def find_levels(
    pieces: Pieces, take: Callable[[pd.DataFrame], Columns], coded: set[Hashable]
) -> dict[Hashable, pd.Series]:
    """For those columns of `take(piece)` that hold categories, or are `coded` by numbers."""
    found = pieces.fold(partial(_seen_in, take, coded), _merged, "Finding the levels")
    return {own.name: own.levels() for own in found if own.counts}


def refuse_mixture(name: Hashable, word: Hashable, label: Hashable) -> NoReturn:
    raise DataError(
        f"Column {quote(name)} holds only numbers in some parts of the data, but row "
        f"{quote(label)} holds {quote(word)}. Correct the cell, declare it missing "
        "(--missing-values) or, if the values are categories, give them all names."
    )


def _seen_in(
    take: Callable[[pd.DataFrame], Columns], coded: set[Hashable], piece: pd.DataFrame
) -> list[Seen]:
    return [_seen(name, column, name in coded).checked() for name, column in take(piece).items()]


def _seen(name: Hashable, column: pd.Series, is_coded: bool) -> Seen:
    if not is_coded and as_numbers(column) is not None:
        return Seen(name, {}, None, bool(column.notna().any()))
    codes, values = pd.factorize(column)
    present, first, counts = np.unique(codes, return_index=True, return_counts=True)
    real = present >= 0
    found = zip(counts[real].tolist(), column.index[first[real]], strict=True)
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    order = column.cat.categories.tolist() if is_categorical else None
    return Seen(name, dict(zip(values.tolist(), found, strict=True)), order)


def _merged(earlier: list[Seen], later: list[Seen]) -> list[Seen]:
    return [one.merged(other) for one, other in zip(earlier, later, strict=True)]


def _joint_order(orders: list[Any]) -> list[Hashable] | None:
    """Pieces that each sorted their own categories give the sorted whole."""
    joint = list(dict.fromkeys(level for order in orders for level in order))
    if all(order == joint for order in orders):
        return joint
    if len({isinstance(level, str) for level in joint}) > 1:
        return None
    for key in (float, None):
        with suppress(TypeError, ValueError):
            if all(order == sorted(order, key=key) for order in orders):
                return sorted(joint, key=key)
    return joint
