"""Read new rows the way the fitted ones were read: the same columns, the same levels."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray, Columns
from canonica.data.cells import missing_cells
from canonica.data.frames import as_frame, as_numbers
from canonica.data.pairing import pair_rows
from canonica.data.variables import Factor, Numeric, Part, Variables, row_labels
from canonica.errors import DataError
from canonica.notes import counted, preview, quote


@dataclass(frozen=True)
class NewRows:
    pieces: list[Columns]
    """The covariates, then the set."""
    labels: pd.Index
    complete: BoolArray


def read_new_rows(sets: dict[str, Variables], role: str, given: Any, covariates: Any) -> NewRows:
    tables = {role: _read_like(sets[role], given, role)}
    if wanted := sets["covariates"].sources:
        if covariates is None and not set(wanted) <= set(as_frame(given, role).names):
            raise DataError(
                f"The fit took out covariates ({preview(wanted)}), so new rows need them too. "
                "Include those columns, or pass covariates=."
            )
        source = given if covariates is None else covariates
        tables["covariates"] = _read_like(sets["covariates"], source, "covariates")
    elif covariates is not None:
        raise DataError("The fit has no covariates, so new rows can have none. Leave them out.")
    n_rows = tables[role].n_rows
    tables, found, _ = pair_rows(tables)
    if tables[role].n_rows < n_rows:
        raise DataError(f"The covariates lack some rows of the new {role}. Give them every row.")
    labels = row_labels(found, n_rows)
    ordered = list(reversed(tables.values()))
    incomplete, _ = missing_cells([part for table in ordered for part in table.parts], labels)
    return NewRows([piece for table in ordered for piece in table.pieces], labels, ~incomplete)


def _read_like(fitted: Variables, given: Any, role: str) -> Variables:
    """Columns are matched by name, or by position where either table has no names."""
    levels: dict[Hashable, list[Hashable] | None] = {}
    for part in fitted.parts:
        levels |= (
            {part.name: part.levels} if isinstance(part, Factor) else dict.fromkeys(part.names)
        )
    names = list(levels)
    if isinstance(given, pd.Series) and len(names) > 1:
        given = given.to_frame().T.infer_objects()  # one row of a table
    elif isinstance(given, np.ndarray | list | tuple) and len(names) > 1 and _is_flat(given):
        given = [list(given)]
    frame = as_frame(given, role)

    by_name = frame.named and (fitted.named or set(names) <= set(frame.names))
    if not by_name and len(frame.names) != len(names):
        raise DataError(
            f"The new {role} has {counted(len(frame.names), 'column')}, but the fit used "
            f"{len(names):,}: {preview(names)}. Give the same columns in the same order."
        )
    columns = frame.select(names if by_name else frame.names, role).values()
    parts = [_like(name, levels[name], column) for name, column in zip(names, columns, strict=True)]
    return Variables(parts, len(next(iter(columns))), frame.labels)


def _is_flat(values: Any) -> bool:
    return len(values) > 0 and np.ndim(values[0]) == 0


def _like(name: Hashable, levels: list[Hashable] | None, column: pd.Series) -> Part:
    if levels is None:
        numbers = as_numbers(column)
        if numbers is None:
            raise DataError(
                f"Column {quote(name)} was numeric in the fit, but is not in the new rows. "
                "Convert it to numbers."
            )
        return Numeric([name], numbers[:, None])
    codes, seen = pd.factorize(column)
    known = {level: code for code, level in enumerate(levels)} | {"": -1}
    new_codes = [known.get(level, known.get(str(level))) for level in seen]
    if unknown := [level for level, code in zip(seen, new_codes, strict=True) if code is None]:
        raise DataError(
            f"Column {quote(name)} has levels that the fit did not see: {preview(unknown)}. "
            f"Recode them as one of {preview(levels)}, or leave those rows out."
        )
    return Factor(name, levels, np.array([*new_codes, -1], dtype=np.intp)[codes])
