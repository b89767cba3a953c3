"""Check a covariance or correlation matrix, and stand in a few rows for it."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.data.annotations import reading_notes
from canonica.data.dataset import Dataset
from canonica.data.frames import as_frame, as_numbers
from canonica.data.names import check_names
from canonica.data.stand_ins import StandIn, rows_with_products
from canonica.data.variables import Numeric, Variables
from canonica.errors import DataError
from canonica.notes import Note, preview, quote

ASYMMETRY = 1e-6
COARSEST_ROUNDING = 1e-7


def matrix_dataset(matrix: Any, given: dict[str, Any], n: int) -> Dataset:
    """`given` names the covariates, x and y."""
    chosen = {role: _listed(names) for role, names in given.items()}
    names = [name for wanted in chosen.values() for name in wanted]
    covariance = _select(matrix, chosen)
    rounding = _rounding(covariance)
    _refuse_impossible(covariance, names, rounding)
    rows = rows_with_products(covariance * (n - 1), zero_below=len(names) * rounding)
    sets = {
        role: Variables([Numeric(wanted, rows[:0, : len(wanted)])] if wanted else [], 0, named=True)
        for role, wanted in chosen.items()
    }
    notes = reading_notes([matrix])
    if ((covariance.diagonal() > 0.5) & (covariance.diagonal() < 0.9999)).all():
        message = (
            "The diagonal is not 1, so the matrix was read as covariances. If it holds "
            "correlations with reliabilities on the diagonal, replace those with 1."
        )
        notes.append(Note("covariances", message))
    return Dataset(sets, pd.RangeIndex(0), n, notes, stand_in=StandIn(rows, rounding**0.5))


def _listed(names: Any) -> list[Hashable]:
    if names is None:
        return []
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if any(isinstance(name, slice) or not isinstance(name, Hashable) for name in listed):
        raise DataError(f"Give each set as a flat list of names or positions, not as {names!r}.")
    return listed


def _select(matrix: Any, chosen: dict[str, list[Hashable]]) -> FloatArray:
    """The symmetric matrix of the chosen variables, in order. One triangle is enough."""
    table = _labelled(matrix)
    for role, wanted in chosen.items():
        if wanted or role != "covariates":
            check_names(wanted, table.columns, role)
    names = [name for wanted in chosen.values() for name in wanted]
    columns = []
    for name in names:
        if (numbers := as_numbers(table[name])) is None:
            raise DataError(f"Column {quote(name)} of the matrix is not numeric. Correct it.")
        columns.append(numbers.astype(float))
    values = np.column_stack(columns)[table.index.get_indexer(pd.Index(names, tupleize_cols=False))]
    values = np.where(np.isnan(values), values.T, values)

    if np.isnan(values.diagonal()).all():  # papers leave the ones out
        np.fill_diagonal(values, 1.0)

    def refuse(broken: np.ndarray, problem: str) -> None:
        if broken.any():
            row, column = np.argwhere(broken)[0]
            raise DataError(
                f"The matrix entry for {quote(names[row])} and {quote(names[column])} "
                f"({values[row, column]:g}) {problem}. Correct it."
            )

    refuse(~np.isfinite(values), "is not a finite number")
    refuse(np.diag(values.diagonal() < 0), "is a negative variance")
    bound = np.outer(np.sqrt(values.diagonal()), np.sqrt(values.diagonal()))
    refuse(np.abs(values - values.T) > ASYMMETRY * bound, "differs from its mirror image")
    refuse(np.abs(values) > (1 + ASYMMETRY) * bound, "means a correlation beyond 1")
    return (values + values.T) / 2


def _labelled(matrix: Any) -> pd.DataFrame:
    frame = as_frame(matrix, "the matrix")
    if len(set(frame.names)) < len(frame.names):
        check_names(frame.names, frame.names, "the matrix")
    table = pd.DataFrame({name: frame.column(name) for name in frame.names})
    if table.shape[1] == len(table) + 1 and as_numbers(table.iloc[:, 0]) is None:
        table = table.set_index(table.columns[0])
    if table.shape[0] != table.shape[1]:
        raise DataError(
            f"A covariance or correlation matrix is square, but this one has {table.shape[0]:,} "
            f"rows and {table.shape[1]:,} columns. For rows of cases, use cancor."
        )
    if not frame.named:
        table.columns = pd.RangeIndex(len(table))
    if set(table.index) != set(table.columns):
        if table.index.isin(table.columns).any():
            odd = table.index.symmetric_difference(table.columns, sort=False)
            raise DataError(
                f"The rows and columns of the matrix have different names: {preview(odd)}. "
                "Name them alike."
            )
        table.index = table.columns
    return table


def _rounding(covariance: FloatArray) -> float:
    """How far rounding may have moved a correlation. A coarser matrix is taken at its word."""
    if np.array_equal(covariance, covariance.clip(-1e38, 1e38).astype(np.float32)):
        return COARSEST_ROUNDING
    smallest = covariance.diagonal()[covariance.diagonal() > 0].min(initial=np.inf)
    for decimals in range(6, 15):
        if np.array_equal(covariance, covariance.round(decimals)):
            return float(np.clip(10.0**-decimals / smallest, 1e-15, COARSEST_ROUNDING))
    return 1e-15


def _refuse_impossible(covariance: FloatArray, names: list[Hashable], rounding: float) -> None:
    deviations = np.sqrt(covariance.diagonal())
    scale = np.where(deviations > 0, deviations, 1.0)
    eigenvalues, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    if eigenvalues[0] < -len(names) * max(rounding, 1e-12):
        parts = np.abs(vectors[:, 0])
        worst = [name for name, part in zip(names, parts, strict=True) if part > parts.max() / 3]
        raise DataError(
            f"No data can have this matrix: it has a negative eigenvalue ({eigenvalues[0]:.2g}), "
            f"mostly through {preview(worst)}. Look for a mistyped entry, a total listed with its "
            "parts, or correlations that were computed from different rows."
        )
