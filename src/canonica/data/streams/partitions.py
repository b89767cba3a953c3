"""Dask collections as pieces. Only this module knows Dask, and only summaries leave the workers."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import Any, Self

import dask
import dask.array
import numpy as np
import pandas as pd

from canonica.data.dataset import SPECIES
from canonica.data.frames import as_frame, is_plain_numbers
from canonica.data.streams.pieces import HEAD_ROWS, Summary, is_dask
from canonica.errors import DataError

MERGED_AT_ONCE, FETCHED_AT_ONCE = 4, 4
ONE_TABLE = "Put the columns in one Dask DataFrame, and pass it as data=."


@dataclass(frozen=True)
class Member:
    """A Dask DataFrame or Array, which holds some of the columns."""

    role: str
    collection: Any
    columns: dict[Hashable, Hashable]
    """From the name of each column in a piece to its own. Those of an array are in order."""
    named: bool

    @property
    def is_array(self) -> bool:
        return isinstance(self.collection, dask.array.Array)

    def partitions(self) -> list[Any]:
        if not self.is_array:
            table = self.collection[list(self.columns.values())]
            return [_task(_renamed, part, tuple(self.columns)) for part in table.to_delayed()]
        starts = accumulate(self.collection.chunks[0], initial=0)
        return [
            _task(_from_array, part, tuple(self.columns), start)
            for part, start in zip(self.collection.to_delayed()[:, 0], starts, strict=False)
        ]


@dataclass(frozen=True)
class Partitions:
    members: list[Member]
    """With the same rows in each partition. Data frames come first, as they have labels."""

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        members: list[Member] = []
        for role, values in given.items():
            members.append(_member(role, values, {name for own in members for name in own.columns}))
        return cls(_aligned(members))

    @property
    def columns(self) -> list[Hashable]:
        return [name for member in self.members for name in member.columns]

    def only(self, columns: Sequence[Hashable]) -> Self:
        wanted = set(columns)
        members = [
            own
            if own.is_array
            else replace(own, columns={k: name for k, name in own.columns.items() if k in wanted})
            for own in self.members
            if wanted & set(own.columns)
        ]
        return replace(self, members=members)

    def head(self) -> pd.DataFrame:
        for head in self._fetched(self._tasks(_first_rows), first=1):
            return head
        raise DataError("The data have no rows. Check the table, and any filter applied to it.")

    def each(self, work: Callable[[pd.DataFrame], Summary], title: str) -> Iterator[Summary]:
        return self._fetched(self._tasks(work), FETCHED_AT_ONCE)

    def fold(
        self,
        work: Callable[[pd.DataFrame], Summary],
        merge: Callable[[Summary, Summary], Summary],
        title: str,
    ) -> Summary:
        tasks = self._tasks(work)
        while len(tasks) > 1:
            tasks = [
                _task(partial(_merged, merge), *tasks[start : start + MERGED_AT_ONCE])
                for start in range(0, len(tasks), MERGED_AT_ONCE)
            ]
        return tasks[0].compute()

    def _tasks(self, work: Callable[[pd.DataFrame], Any]) -> list[Any]:
        labelled = {own.role: not own.is_array for own in self.members}
        shared = dask.delayed(partial(_worked, work, labelled), pure=False, traverse=False)
        partitions = zip(*(own.partitions() for own in self.members), strict=True)
        return [shared(*parts) for parts in partitions]

    def _fetched(self, tasks: list[Any], first: int) -> Iterator[Any]:
        stops = [0, *range(first, len(tasks), FETCHED_AT_ONCE), len(tasks)]
        for start, stop in pairwise(stops):
            yield from (own for own in dask.compute(*tasks[start:stop]) if own is not None)


def _member(role: str, values: Any, taken: set[Hashable]) -> Member:
    if is_plain_numbers(values):
        values = dask.array.from_array(values)
    if not is_dask(values) or not hasattr(values, "ndim") or values.ndim not in (1, 2):
        raise DataError(
            f"Beside a Dask collection, {role} must be a Dask DataFrame, Series or Array, or a "
            f"NumPy array of numbers, with one row for each case. {ONE_TABLE}"
        )
    if isinstance(values, dask.array.Array):
        if np.isnan(values.shape).any():
            values = values.copy().compute_chunk_sizes()
        values = (values[:, None] if values.ndim == 1 else values).rechunk({1: -1})
        frame = as_frame(np.empty((0, values.shape[1])), "species" if role == SPECIES else role)
    else:
        frame = as_frame(values._meta, role)
        values = values.to_frame(frame.names[0]) if values.ndim == 1 else values
    if len(set(frame.names)) < len(frame.names):
        raise DataError(f"Two columns of {role} have the same name. Rename one.")
    columns = {f"{name} ({role})" if name in taken else name: name for name in frame.names}
    return Member(role, values, columns, frame.named)


def _aligned(members: list[Member]) -> list[Member]:
    frames = [own for own in members if not own.is_array]
    arrays = [own for own in members if own.is_array]
    divisions = {own.collection.divisions for own in frames}
    if len(divisions) > 1:
        if not all(own.collection.known_divisions for own in frames):
            roles = " and ".join(own.role for own in frames)
            raise DataError(f"The partitions of {roles} do not match. {ONE_TABLE}")
        shared = sorted(set().union(*divisions))
        frames = [
            replace(own, collection=own.collection.repartition(divisions=shared, force=True))
            for own in frames
        ]
    if not arrays:
        return frames
    first = (frames or arrays)[0]
    lengths = first.collection.map_partitions(len).compute() if frames else None
    chunks = first.collection.chunks[0] if lengths is None else tuple(map(int, lengths))
    for own in arrays:
        if len(own.collection) != sum(chunks):
            raise DataError(
                f"The tables differ in their number of rows: {first.role} has {sum(chunks):,}, "
                f"{own.role} has {len(own.collection):,}. Give each one row for every case."
            )
    return frames + [replace(own, collection=own.collection.rechunk({0: chunks})) for own in arrays]


def _task(function: Callable[..., Any], *arguments: Any) -> Any:
    return dask.delayed(function, pure=False)(*arguments)


def _renamed(table: pd.DataFrame, names: Sequence[Hashable]) -> pd.DataFrame:
    return table.set_axis(pd.Index(names, tupleize_cols=False), axis=1)


def _from_array(values: np.ndarray, names: Sequence[Hashable], start: int) -> pd.DataFrame:
    if not isinstance(values, np.ndarray):
        raise DataError(f"The blocks of a Dask Array must be NumPy's, not {type(values).__name__}.")
    return pd.DataFrame(values, pd.RangeIndex(start, start + len(values)), list(names), copy=False)


def _worked(
    work: Callable[[pd.DataFrame], Summary], labelled: dict[str, bool], *parts: pd.DataFrame
) -> Summary | None:
    piece = parts[0]
    for (role, has_labels), part in zip(labelled.items(), parts, strict=True):
        if has_labels and not part.index.equals(piece.index):
            raise DataError(
                f"The partitions of {next(iter(labelled))} and {role} hold different rows. "
                f"{ONE_TABLE}"
            )
    if len(parts) > 1:
        unlabelled = [part.reset_index(drop=True) for part in parts]
        piece = pd.concat(unlabelled, axis=1).set_axis(piece.index)
    return work(piece) if len(piece) else None


def _merged(merge: Callable[[Summary, Summary], Summary], *parts: Summary | None) -> Summary | None:
    found = [part for part in parts if part is not None]
    return reduce(merge, found) if found else None


def _first_rows(piece: pd.DataFrame) -> pd.DataFrame:
    return piece.head(HEAD_ROWS).copy()
