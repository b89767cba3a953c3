"""Blocks that come from the pieces of a file or a Dask collection, where they are summed."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import NoReturn, Self

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.core.blocks import ArrayRows
from canonica.core.threads import threads_for
from canonica.data.streams.coding import Coded, Coding
from canonica.data.streams.pieces import PIECE_CELLS, Pieces, Summary
from canonica.errors import DataError, NeedsRowsError


@dataclass(frozen=True)
class Link:
    """The way back to the rows, which a saved fit must not carry."""

    pieces: Pieces | None = None

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()

    def followed(self) -> Pieces:
        if self.pieces is None:
            raise DataError("A saved fit no longer knows its files. Use transform, or fit again.")
        return self.pieces


@dataclass(frozen=True)
class StreamRows:
    link: Link
    coding: Coding
    shift: FloatArray
    precision: FloatArray
    borrowed = True

    def total(self, summarise: Callable[[FloatArray], FloatArray]) -> FloatArray:
        def summed(coded: Coded) -> FloatArray:
            return block_total(coded, shift, summarise)

        shift = self.shift
        return self.fold(summed, operator.add, "Refining")

    def fold(
        self,
        work: Callable[[Coded], Summary],
        merge: Callable[[Summary, Summary], Summary],
        title: str,
    ) -> Summary:
        with threads_for(PIECE_CELLS * len(self.shift)):
            return self.link.followed().fold(
                partial(_folded, self.coding, work, merge), merge, title
            )

    def scores(
        self, combinations: FloatArray, label: Callable[[FloatArray, Coded], pd.DataFrame]
    ) -> Iterator[pd.DataFrame]:
        """As `ArrayRows.project`, a piece at a time. `label` makes a table of each."""
        work = partial(_scored, self.coding, self.shift, combinations, label)
        for tables in self.link.followed().each(work, "Writing the scores"):
            yield from tables

    def project(self, combinations: FloatArray) -> NoReturn:
        raise NeedsRowsError("scores")

    def matrix(self) -> NoReturn:
        raise NeedsRowsError("rows")


def block_rows(coded: Coded, shift: FloatArray) -> ArrayRows:
    return ArrayRows(coded.columns, coded.weights, shift=shift, fleeting=True)


def block_total(
    coded: Coded, shift: FloatArray, summarise: Callable[[FloatArray], FloatArray]
) -> FloatArray:
    if not len(coded.labels):  # as a row of weight 0
        return summarise(np.zeros((1, 1 + len(shift))))
    return block_rows(coded, shift).total(summarise)


def _folded(
    coding: Coding,
    work: Callable[[Coded], Summary],
    merge: Callable[[Summary, Summary], Summary],
    piece: pd.DataFrame,
) -> Summary:
    return reduce(merge, map(work, coding.code(piece)))


def _scored(
    coding: Coding,
    shift: FloatArray,
    combinations: FloatArray,
    label: Callable[[FloatArray, Coded], pd.DataFrame],
    piece: pd.DataFrame,
) -> list[pd.DataFrame]:
    return [
        label(block_rows(coded, shift).project(combinations), coded)
        for coded in coding.code(piece)
        if len(coded.labels)
    ]
