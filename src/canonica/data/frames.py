"""Take named columns out of an array or any data frame, without copying the numbers."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, cast

import numpy as np
import pandas as pd

from canonica.data.factors import as_factor
from canonica.data.names import check_names
from canonica.data.runs import is_wide, numeric_runs
from canonica.data.streams.pieces import is_streamed
from canonica.data.variables import Numeric, Part, Variables
from canonica.errors import DataError
from canonica.notes import preview

PREFIXES = {"x": "x", "y": "y", "covariates": "z", "weights": "weight", "species": "y"}
SMALL_CELLS = 100_000
NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}


@dataclass(frozen=True)
class Frame:
    """A table of any library, seen as pandas columns."""

    native: Any
    names: list[Hashable]
    labels: pd.Index | None
    named: bool = True

    def column(self, name: Hashable) -> pd.Series:
        if isinstance(self.native, pd.DataFrame):
            return self.native[name]
        return _from_narwhals(self.native.get_column(name))

    def select(self, names: Sequence[Hashable], role: str) -> dict[Hashable, pd.Series]:
        check_names(names, self._counts, role)
        return {name: self.column(name) for name in names}

    @cached_property
    def _counts(self) -> Counter[Hashable]:
        return Counter(self.names)


def read_variables(given: Any, data: Frame | None, role: str) -> Variables:
    """`given` is a table of values or, with `data`, the names of some of its columns."""
    if isinstance(given, Variables):
        return given
    if is_plain_numbers(given):
        return _from_matrix(given, role)
    names = column_names(given, data)
    if names == [] and role == "covariates":
        return Variables([], 0)
    if names is None:
        frame = as_frame(given, role)
        names = frame.names
    elif data is None:
        raise DataError(f"{role} names columns ({preview(names)}), so pass their table as data=.")
    else:
        frame = data
    if not names and role == "covariates":
        return Variables([], 0)
    if (matrix := _small_matrix(frame, names, role)) is not None:
        return Variables([Numeric(names, matrix)], len(matrix), frame.labels, frame.named)
    if is_wide(frame.native, names):
        check_names(names, frame.names, role)
        pieces = [
            own if isinstance(own, Numeric) else read_column(own, frame.column(own))
            for own in numeric_runs(frame.native, frame.names, names)
        ]
        return Variables(pieces, len(frame.native), frame.labels, frame.named)
    columns = frame.select(names, role)
    parts = [read_column(name, column) for name, column in columns.items()]
    return Variables(parts, len(columns[names[0]]), frame.labels, frame.named)


def _small_matrix(frame: Frame, names: list[Hashable], role: str) -> np.ndarray | None:
    """A small table of one type is quicker to take whole than column by column, even as a copy."""
    table = frame.native
    if len(table) * len(names) > SMALL_CELLS:
        return None
    if isinstance(table, pd.DataFrame):
        uniform = {np.dtype(float)}, {np.dtype(int)}
        if names != frame.names or set(table.dtypes.tolist()) not in uniform:
            return None
        check_names(names, names, role)
        return table.to_numpy()
    if not hasattr(table, "to_native"):
        return None
    check_names(names, frame.names, role)
    chosen = table.select(names)
    return chosen.to_numpy() if set(map(str, chosen.schema.dtypes())) == {"Float64"} else None


def is_plain_numbers(given: Any) -> bool:
    return type(given) is np.ndarray and given.dtype.kind in "fiu" and given.dtype.itemsize <= 8


def column_names(given: Any, data: Frame | None) -> list[Hashable] | None:
    """The names that `given` lists, or None if it holds values."""
    if isinstance(given, str) or (data is not None and isinstance(given, Integral)):
        return [cast(Hashable, given)]
    is_text_array = isinstance(given, np.ndarray) and given.ndim == 1 and given.dtype.kind in "OU"
    if not (is_text_array or isinstance(given, list | tuple | range | pd.Index)):
        return None
    if not all(isinstance(item, Hashable) for item in given):
        return None
    distinct = len(set(given)) == len(given)
    if data is None:  # text with repeats is a factor's values
        return (
            list(map(str, given))
            if distinct and all(isinstance(item, str) for item in given)
            else None
        )
    are_values = len(given) == len(data.native) and not (distinct and set(given) <= set(data.names))
    return None if are_values else list(given)


def as_frame(given: Any, role: str) -> Frame:
    unnamed = f"{PREFIXES.get(role, 'column')}1"
    if isinstance(given, pd.Series):
        name = unnamed if given.name is None else given.name
        return Frame(given.to_frame(name), [name], given.index, given.name is not None)
    if isinstance(given, pd.DataFrame):
        names: list[Any] = given.columns.tolist()
        return Frame(given, names, given.index)

    if is_streamed(given):
        raise DataError(
            f"{role} is read in pieces, and this needs its rows in memory: only cancor, cva, rda "
            "and correspondence stream. Pass a table from cn.read, or from Dask's .compute()."
        )

    import narwhals as nw

    table = nw.from_native(given, pass_through=True, allow_series=True)
    if isinstance(table, nw.LazyFrame):
        raise DataError(f"{role} is a lazy frame. Collect it first.")
    if isinstance(table, nw.Series):
        table = table.alias(table.name or unnamed).to_frame()
    if isinstance(table, nw.DataFrame):
        return Frame(table, list(table.columns), None)
    if hasattr(given, "toarray"):
        raise DataError(f"{role} is a sparse matrix. Make it dense first, with .toarray().")
    try:
        frame = pd.DataFrame(_as_rows(given), copy=False)
    except (ValueError, TypeError) as error:
        raise DataError(
            f"{role} must be a data frame or an array with one row for each case, "
            f"but this {type(given).__name__} is neither: {error}"
        ) from error
    named = not isinstance(frame.columns, pd.RangeIndex)
    if not named:
        frame.columns = pd.Index(_numbered(role, frame.shape[1]))
    labelled = isinstance(given, dict) and any(isinstance(v, pd.Series) for v in given.values())
    return Frame(frame, list(frame.columns), frame.index if labelled else None, named)


def _as_rows(given: Any) -> Any:
    if isinstance(given, list | tuple):
        if any(isinstance(item, pd.Series) for item in given):
            raise TypeError("join the columns first, with pd.concat(columns, axis=1).")
        if len({len(row) for row in given if isinstance(row, list | tuple | np.ndarray)}) > 1:
            raise ValueError("its rows differ in length.")
    return given


def read_column(name: Hashable, column: pd.Series) -> Part:
    numbers = as_numbers(column)
    return as_factor(name, column) if numbers is None else Numeric([name], numbers[:, None])


def as_numbers(column: pd.Series) -> np.ndarray | None:
    """The column with NaN for missing, or None if it is not numeric."""
    dtype = column.dtype
    if dtype.kind in "fiu" and not isinstance(dtype, pd.CategoricalDtype):
        if isinstance(dtype, np.dtype) and dtype.itemsize <= 8:
            return column.to_numpy()
        single = dtype.kind == "f" and getattr(dtype, "itemsize", 8) == 4
        return column.to_numpy(np.float32 if single else float, na_value=np.nan)
    if dtype.kind == "O" and pd.api.types.infer_dtype(column) in NUMBER_KINDS:
        return column.astype(object).to_numpy(na_value=np.nan).astype(float)
    return None


def _from_matrix(values: np.ndarray, role: str) -> Variables:
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim != 2 or (values.shape[1] == 0 and role != "covariates"):
        raise DataError(
            f"{role} has shape {values.shape}. It needs one row for each case and one column for "
            "each variable."
        )
    names = _numbered(role, values.shape[1])
    return Variables([Numeric(names, values)] if names else [], len(values))


def _numbered(role: str, count: int) -> list[Hashable]:
    prefix = PREFIXES.get(role, "column")
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def _from_narwhals(series: Any) -> pd.Series:
    import narwhals as nw

    if series.dtype.is_numeric():
        exact = series.cast(nw.Float64) if series.dtype == nw.Decimal else series
        return pd.Series(exact.to_numpy(), copy=False)
    if series.dtype == nw.Enum:
        return pd.Series(pd.Categorical(series.to_list(), series.dtype.categories))
    if series.dtype == nw.Categorical:
        return pd.Series(pd.Categorical(series.to_list()))
    return pd.Series(series.to_list())
