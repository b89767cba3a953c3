"""Text and Parquet files, read from first to last in every pass."""

from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, Self

import pandas as pd

from canonica.data.annotations import NOTES, reading_notes
from canonica.data.files.opening import kind_of, naming
from canonica.data.names import check_names
from canonica.data.streams.pieces import HEAD_ROWS, Summary
from canonica.errors import DataError, FileError
from canonica.notes import Note, counted

Progress = Callable[[str, int], AbstractContextManager[Callable[[int], object]]]
Step = Callable[[Iterator[pd.DataFrame]], Iterator[pd.DataFrame]]
ABOUT_ROWS = ("totals_row", "doubtful_row")


@dataclass(frozen=True, repr=False, eq=False)
class Scan:
    """Files to be streamed, as `cn.scan` gives them. Pass it as `data=`."""

    files: tuple[Path, ...]
    _options: dict[str, Any]
    _progress: Progress
    _steps: tuple[Step, ...] = ()
    _needed: tuple[Hashable, ...] = ()
    """The columns that the steps use."""
    _wanted: tuple[Hashable, ...] | None = None
    _stamps: list[tuple[int, int]] | None = None
    _first: pd.DataFrame | None = None
    """The state of the files, and their first rows, when a fit began."""

    @property
    def columns(self) -> list[Hashable]:
        return list(replace(self, _steps=()).head())

    @property
    def n_bytes(self) -> int:
        return sum(size for size, _ in self._now())

    def head(self) -> pd.DataFrame:
        """Up to 1,000 of the first rows."""
        if self._first is not None and not self._steps:
            return self._first
        for piece in self._pieces(lambda _: None, is_glance=not self._steps):
            return piece.head(HEAD_ROWS).copy()
        raise DataError("The data have no rows. Check the files.")

    def begun(self) -> Self:
        """For one fit, during which the files must not change."""
        return replace(self, _stamps=self._now(), _first=replace(self, _steps=()).head())

    def only(self, columns: Sequence[Hashable]) -> Self:
        first = None if self._first is None else self._first[list(columns)]
        return replace(self, _wanted=tuple(columns), _first=first)

    def through(self, step: Step, columns: Sequence[Hashable]) -> Self:
        """With a step that changes the pieces of each pass, and uses these columns."""
        return replace(self, _steps=(*self._steps, step), _needed=(*self._needed, *columns))

    def each(self, work: Callable[[pd.DataFrame], Summary], title: str) -> Iterator[Summary]:
        self._refuse_changes()
        with (
            self._progress(title, self.n_bytes) as advance,
            closing(self._pieces(advance)) as pieces,
            ThreadPoolExecutor(1) as reader,
        ):
            coming = reader.submit(next, pieces, None)
            while (piece := coming.result()) is not None:
                coming = reader.submit(next, pieces, None)
                yield work(piece)
        self._refuse_changes()

    def fold(
        self,
        work: Callable[[pd.DataFrame], Summary],
        merge: Callable[[Summary, Summary], Summary],
        title: str,
    ) -> Summary:
        return reduce(merge, self.each(work, title))

    def _pieces(
        self, advance: Callable[[int], object], is_glance: bool = False
    ) -> Generator[pd.DataFrame, None, None]:
        pieces = self._numbered(advance, is_glance)
        for step in self._steps:
            pieces = step(pieces)
        yield from (piece for piece in pieces if len(piece))

    def _numbered(
        self, advance: Callable[[int], object], is_glance: bool
    ) -> Iterator[pd.DataFrame]:
        """Rows that have no labels are numbered from 0, through all the files."""
        wanted = None if self._wanted is None else {*self._wanted, *self._needed}
        n_rows = 0
        for file, (size, _) in zip(self.files, self._now(), strict=True):
            done = 0
            with naming(file):
                for piece, share in self._read(file, wanted, is_glance):
                    if isinstance(piece.index, pd.RangeIndex):
                        piece.index = pd.RangeIndex(n_rows, n_rows + len(piece))
                    n_rows += len(piece)
                    advance(int(share * size) - done)
                    done = int(share * size)
                    yield self._checked(piece, file, wanted)

    def _read(
        self, file: Path, wanted: set[Hashable] | None, is_glance: bool
    ) -> Iterator[tuple[pd.DataFrame, float]]:
        from canonica.data.files.excerpts import parquet_excerpts, text_excerpts
        from canonica.data.files.piecewise import tidy_pieces

        own = self._options
        if kind_of(file) == "Parquet":
            excerpts = parquet_excerpts(file, wanted, HEAD_ROWS if is_glance else None)
        else:
            excerpts = text_excerpts(file, own["encoding"], own["header_row"], own["decimal"])
        return tidy_pieces(excerpts, wanted, own["decimal"], own["missing_values"])

    def _checked(
        self, piece: pd.DataFrame, file: Path, wanted: set[Hashable] | None
    ) -> pd.DataFrame:
        if len(self.files) > 1:
            if wanted:
                check_names(sorted(wanted, key=str), piece.columns, f"the analysis in '{file}'")
            piece.attrs[NOTES] = [
                Note(note.code, f"'{file.name}': {note}") if note.code in ABOUT_ROWS else note
                for note in reading_notes([piece])
            ]
        return piece

    def _now(self) -> list[tuple[int, int]]:
        stamps = []
        for file in self.files:
            with naming(file):
                status = file.stat()
            stamps.append((status.st_size, status.st_mtime_ns))
        return stamps

    def _refuse_changes(self) -> None:
        for file, before, now in zip(self.files, self._stamps or [], self._now(), strict=False):
            if before != now:
                raise FileError(f"'{file}' has changed since the fit began. Fit again.")

    def __repr__(self) -> str:
        return f"<Scan of {counted(len(self.files), 'file')}, from '{self.files[0]}'>"
