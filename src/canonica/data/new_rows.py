"""Read new rows the way the fitted ones were read: the same columns, the same levels."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray, Columns
from canonica.data.cells import find_gaps, rows_with_gaps
from canonica.data.dataset import Dataset
from canonica.data.factors import with_levels
from canonica.data.frames import Frame, as_frame, as_numbers
from canonica.data.names import check_names
from canonica.data.pairing import pair_rows
from canonica.data.runs import is_wide, numeric_runs
from canonica.data.variables import Numeric, Part, Variables, row_labels
from canonica.errors import DataError
from canonica.notes import counted, preview, quote


@dataclass(frozen=True)
class NewRows:
    pieces: list[Columns]
    """The covariates, then the set."""
    labels: pd.Index
    complete: BoolArray


def read_new_rows(dataset: Dataset, role: str, given: Any, covariates: Any) -> NewRows:
    tables = {role: _read_like(dataset, role, given)}
    if wanted := dataset.sets["covariates"].sources:
        if covariates is None:
            refuse_shared_names(dataset, role, "covariates")
            found = _as_table(given, role, several=True).names
            if "covariates" not in dataset.designs and not set(wanted) <= set(found):
                raise DataError(
                    f"The fit took out covariates ({preview(wanted)}), so new rows need them too. "
                    "Include those columns, or pass covariates=."
                )
        tables["covariates"] = _read_like(
            dataset, "covariates", given if covariates is None else covariates
        )
    elif covariates is not None:
        raise DataError("The fit has no covariates, so new rows can have none. Leave them out.")
    n_rows = tables[role].n_rows
    tables, paired, _ = pair_rows(tables)
    if tables[role].n_rows < n_rows:
        raise DataError(f"The covariates lack some rows of the new {role}. Give them every row.")
    labels = row_labels(paired, n_rows)
    ordered = list(reversed(tables.values()))
    gaps = find_gaps([part for table in ordered for part in table.parts], labels)
    pieces: list[Columns] = [piece for table in ordered for piece in table.pieces]
    return NewRows(pieces, labels, ~rows_with_gaps(gaps, n_rows))


def both_tables(dataset: Dataset, x: Any, y: Any, data: Any) -> tuple[Any, Any]:
    """The new x and y of a `transform`."""
    if (x is None, y is None) != (data is not None,) * 2:
        raise DataError(
            "transform needs both x and y, or else one table as data=. For one set alone, use "
            "fit.x.transform or fit.y.transform."
        )
    if data is None:
        return x, y
    refuse_shared_names(dataset, "x", "y")
    return data, data


def refuse_shared_names(dataset: Dataset, one: str, other: str) -> None:
    """One table can hold two roles only if their names tell them apart."""
    first, second = dataset.sets[one], dataset.sets[other]
    if set(first.sources) & set(second.sources) or not (first.named or second.named):
        raise DataError(
            f"The columns of {one} and {other} do not have distinct names, so one table cannot "
            f"hold both. Pass {other}= separately."
        )


def _read_like(dataset: Dataset, role: str, given: Any) -> Variables:
    """Columns are matched by name, or by position where either table has no names."""
    fitted = dataset.sets[role]
    names, offered = fitted.sources, fitted.offered or fitted.sources
    frame = _as_table(given, role, several=len(offered) > 1)
    if role in dataset.designs:
        frame = as_frame(dataset.designs[role].table(frame), role)

    if frame.named and (fitted.named or set(names) <= set(frame.names)):
        theirs = names
    elif len(frame.names) == len(offered):
        places = {name: position for position, name in enumerate(offered)}
        theirs = [frame.names[places[name]] for name in names]
    else:
        raise DataError(
            f"The new {role} has {counted(len(frame.names), 'column')}, but the fit used "
            f"{len(offered):,}: {preview(offered)}. Give the same columns in the same order."
        )
    levels = {factor.name: factor.levels for factor in fitted.factors}
    if is_wide(frame.native, theirs):
        check_names(theirs, frame.names, role)
        ours = dict(zip(theirs, names, strict=True))
        coded = {name for name in theirs if ours[name] in levels}
        pieces = [
            Numeric([ours[name] for name in own.names], own.values)
            if isinstance(own, Numeric)
            else _like(ours[own], levels.get(ours[own]), frame.column(own))
            for own in numeric_runs(frame.native, frame.names, theirs, coded)
        ]
        return Variables(pieces, len(frame.native), frame.labels)
    columns = frame.select(theirs, role).values()
    parts = [
        _like(name, levels.get(name), column) for name, column in zip(names, columns, strict=True)
    ]
    return Variables(parts, len(next(iter(columns))), frame.labels)


def _as_table(given: Any, role: str, several: bool) -> Frame:
    """A series or a flat list is one row if several columns are needed, and otherwise a column."""
    if isinstance(given, pd.Series) and (
        several or (given.dtype == object and given.index.dtype != int)
    ):
        given = given.to_frame().T.infer_objects()
    elif (
        isinstance(given, np.ndarray | list | tuple)
        and several
        and len(given)
        and np.ndim(given[0]) == 0
    ):
        given = [list(given)]
    return as_frame(given, role)


def _like(name: Hashable, levels: list[Hashable] | None, column: pd.Series) -> Part:
    if levels is not None:
        return with_levels(name, column, levels)
    numbers = as_numbers(column)
    if numbers is None:
        raise DataError(
            f"Column {quote(name)} was numeric in the fit, but is not in the new rows. "
            "Convert it to numbers."
        )
    return Numeric([name], numbers[:, None])
