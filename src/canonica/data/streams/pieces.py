"""What a fit asks of a table that it never holds whole."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from typing import Any, Protocol, Self, TypeVar

import pandas as pd

Summary = TypeVar("Summary")

PIECE_CELLS = 2_000_000
HEAD_ROWS = 1_000


class Pieces(Protocol):
    """Runs of rows, each a pandas frame that is not empty, in the order of the table."""

    @property
    def columns(self) -> list[Hashable]: ...

    def only(self, columns: Sequence[Hashable]) -> Self: ...

    def each(self, work: Callable[[pd.DataFrame], Summary], title: str) -> Iterator[Summary]: ...

    def fold(
        self,
        work: Callable[[pd.DataFrame], Summary],
        merge: Callable[[Summary, Summary], Summary],
        title: str,
    ) -> Summary:
        """Merge what `work` makes of each piece, in an order that no scheduler changes."""

    def head(self) -> pd.DataFrame:
        """Up to `HEAD_ROWS` of the first rows."""


def is_dask(value: Any) -> bool:
    """Without importing Dask."""
    return type(value).__module__.startswith("dask.")


def is_streamed(*values: Any) -> bool:
    """Whether any of them is a scan or a Dask collection. Every small fit asks, so it is quick."""
    return any(map(_is_streamed_kind, map(type, values)))


@cache
def _is_streamed_kind(kind: type) -> bool:
    return kind.__module__.startswith(("dask.", "canonica.data.streams."))
