"""A table of species, or any other responses, kept whole as one dense or sparse matrix."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray, FloatArray, IntArray, Matrix, is_sparse
from canonica.data.factors import DECLARE
from canonica.data.frames import Frame, as_frame, column_names, read_column
from canonica.data.names import check_names
from canonica.data.terms import Design
from canonica.data.variables import Factor, row_labels
from canonica.errors import DataError
from canonica.notes import preview, quote


@dataclass(frozen=True)
class SpeciesTable:
    values: Matrix
    names: pd.Index
    labels: pd.Index | None
    named: bool

    @property
    def sites(self) -> pd.Index:
        return row_labels(self.labels, self.values.shape[0])

    def column(self, position: int) -> FloatArray:
        values = self.values[:, [position]]
        return np.asarray(values.toarray() if is_sparse(values) else values, dtype=float)[:, 0]

    def rows(self, positions: IntArray, labels: pd.Index) -> Self:
        is_all = np.array_equal(positions, np.arange(self.values.shape[0]))
        return replace(
            self, values=self.values if is_all else self.values[positions], labels=labels
        )

    def columns(self, kept: BoolArray | IntArray) -> Self:
        return replace(self, values=self.values[:, kept], names=self.names[kept])

    def cell(self, marked: Matrix) -> str:
        """The first marked cell, in words."""
        row, column = (int(own[0]) for own in marked.nonzero())
        return (
            f"{quote(self.names.tolist()[column])} is {self.values[row, column]:g} in row "
            f"{quote(self.sites.tolist()[row])}"
        )

    def refuse_negative(self, purpose: str) -> None:
        if self.values.min() < 0:
            raise DataError(
                f"{purpose} needs abundances of 0 or more, but {self.cell(self.values < 0)}. "
                "Correct it, declare it missing, or use rda without a transform."
            )


def read_species(given: Any, data: Frame | None) -> SpeciesTable:
    """`given` is a table of any kind or, with `data`, the names of some of its columns."""
    if isinstance(given, Design):
        given = given.table(data)
    if is_sparse(given):
        return _numbered(_compressed(given))
    if type(given) is np.ndarray and given.ndim in (1, 2) and given.dtype.kind in "fiub":
        return _numbered(_as_numbers(given.reshape(len(given), given[:1].size)))
    names = column_names(given, data)
    if names is not None and data is None:
        raise DataError(
            f"The responses are named ({preview(names)}), so pass their table as data=."
        )
    frame = data if names is not None and data is not None else as_frame(given, "species")
    names = frame.names if names is None else names
    is_whole = isinstance(frame.native, pd.DataFrame) and names == frame.names
    if not (is_whole and frame.native.columns.is_unique):
        check_names(names, frame.names, "the species table")
    if isinstance(frame.native, pd.DataFrame):
        table = frame.native if is_whole else frame.native[names]
    else:
        table = pd.DataFrame({name: frame.column(name) for name in names}, copy=False)
    index = table.columns.to_flat_index().rename(None)
    return _checked(SpeciesTable(_matrix(table), index, frame.labels, frame.named))


def _numbered(values: Matrix) -> SpeciesTable:
    names = pd.Index([f"y{number + 1}" for number in range(values.shape[1])])
    return _checked(SpeciesTable(values, names, None, named=False))


def _checked(table: SpeciesTable) -> SpeciesTable:
    if 0 in table.values.shape:
        raise DataError("The species table is empty. Give it a row for each site.")
    return table


def _as_numbers(values: np.ndarray) -> np.ndarray:
    return values if values.dtype.kind in "iu" else values.astype(float, copy=False)


def _compressed(values: Any) -> Matrix:
    from scipy import sparse

    compressed = sparse.csr_array(values).astype(float)
    compressed.sum_duplicates()
    return compressed


def _matrix(table: pd.DataFrame) -> Matrix:
    kinds = set(table.dtypes.tolist())
    if any(isinstance(kind, pd.SparseDtype) for kind in kinds):
        return _from_sparse_columns(table)
    if all(isinstance(kind, np.dtype) and kind.kind in "fiub" for kind in kinds):
        return _as_numbers(table.to_numpy(None if len(kinds) == 1 else float))
    return np.array([_numbers(name, column) for name, column in table.items()], dtype=float).T


def _numbers(name: Any, column: pd.Series) -> np.ndarray:
    if pd.api.types.infer_dtype(column) == "boolean":
        return column.astype("Float64").to_numpy(float, na_value=np.nan)
    try:
        part = read_column(name, column)
    except DataError as error:  # a species cannot be declared a factor
        raise DataError(
            str(error).replace(f" or, if the values are categories, {DECLARE}", "")
        ) from None
    if isinstance(part, Factor):
        raise DataError(
            f"Column {quote(name)} of the species table holds categories, such as "
            f"{preview(part.levels[:2])}, not abundances. If it names the sites, make it the index "
            "(--id on the command line); otherwise leave it out."
        )
    return part.values[:, 0]


def _from_sparse_columns(table: pd.DataFrame) -> Matrix:
    from scipy import sparse

    rows, values = [], []
    for name, column in table.items():
        stored: Any = column.array
        # pandas fills a frame made from a SciPy matrix with NaN, which then stands for 0.
        if isinstance(stored, pd.arrays.SparseArray) and not np.nan_to_num(stored.fill_value):
            rows.append(stored.sp_index.to_int_index().indices)
            values.append(stored.sp_values)
        else:
            dense = _numbers(name, column)
            rows.append(np.flatnonzero(dense))
            values.append(dense[rows[-1]])
    starts = np.cumsum([0, *map(len, rows)])
    stacked = np.concatenate(values, dtype=float), np.concatenate(rows), starts
    return _compressed(sparse.csc_array(stacked, table.shape))
