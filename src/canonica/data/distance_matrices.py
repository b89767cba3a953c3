"""Recognize and check a matrix of distances that the caller computed."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import is_sparse
from canonica.data.species import SpeciesTable
from canonica.errors import DataError
from canonica.notes import preview


def as_square(given: Any) -> Any:
    """scikit-bio's matrices and SciPy's condensed vectors become tables."""
    if hasattr(given, "condensed_form"):
        return given.to_data_frame()
    if isinstance(given, np.ndarray) and given.ndim == 1:
        from scipy.spatial import distance

        if distance.is_valid_y(given):
            return distance.squareform(given)
    return given


def looks_like_distances(table: SpeciesTable) -> bool:
    """Symmetric or triangular, with zeros on the diagonal; or, if it names its sites, one value."""
    values, (n, m) = table.values, table.values.shape
    if n != m or is_sparse(values):
        return False
    if (positions := _positions(table)) is not None:
        values = values[:, positions]
    if not np.triu(values).any() or not np.tril(values).any():
        return True
    is_mirrored = np.isclose(values, values.T) | np.isnan(values) | np.isnan(values.T)
    diagonal = np.nan_to_num(values.diagonal())
    is_named = positions is not None and (diagonal == diagonal[0]).all()
    return bool(is_mirrored.all() and (is_named or not diagonal.any()))


def refuse_distances(table: SpeciesTable) -> None:
    """Where a table of species is wanted. A contingency table can be symmetric, but not hollow."""
    values, (n, m) = table.values, table.values.shape
    if n != m or n < 4 or is_sparse(values):
        return
    if np.array_equal(np.isnan(values), np.tri(n) == 0):
        raise DataError(
            "This looks like a triangle of distances. Give it a row and a column for every site, "
            "the first and the last too, and use dbrda."
        )
    if not np.nan_to_num(values.diagonal()).any() and looks_like_distances(table):
        raise DataError("This is a matrix of distances, not of species. Use dbrda.")


def checked_distances(table: SpeciesTable) -> SpeciesTable:
    """A full symmetric copy. One triangle, and the diagonal, may have been left empty."""
    n, m = table.values.shape
    if n != m or is_sparse(table.values):
        raise DataError(
            f"A distance matrix must be dense and square, and this is {n:,} by {m:,}. Put the "
            "sites' names in the index (--id), not in a column."
        )
    if (positions := _positions(table)) is not None:
        table = table.columns(positions)
    values = np.array(table.values, dtype=float)
    np.copyto(values, values.T, where=np.isnan(values))
    np.fill_diagonal(values, np.nan_to_num(values.diagonal()))
    if not np.triu(values).any() or not np.tril(values).any():
        values += values.T
    table = replace(table, values=values)
    if (bad := ~np.isfinite(values) | (values < 0)).any():
        raise DataError(f"Distances must be 0 or more, but {table.cell(bad)}. Correct it.")
    tolerance = 1e-6 * values.max()
    if (bad := values.diagonal() > tolerance).any():
        raise DataError(
            f"A site's distance to itself is not 0 for {preview(table.sites[bad])}. If "
            "these are similarities, subtract them from 1."
        )
    if (bad := np.abs(values - values.T) > tolerance).any():
        raise DataError(
            f"The distances are not symmetric: {table.cell(bad)}, but not the other way round. "
            "List the sites in the same order in rows and columns."
        )
    return replace(table, values=(values + values.T) / 2)


def _positions(table: SpeciesTable) -> np.ndarray | None:
    """Where each row's site is among the columns, if they name the same sites."""
    columns, rows = (pd.Index([str(name) for name in own]) for own in (table.names, table.sites))
    if not columns.is_unique or set(columns) != set(rows) or isinstance(table.names, pd.RangeIndex):
        return None
    return columns.get_indexer(rows)
