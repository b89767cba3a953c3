"""Columns that are often left in a table but are not variables: site numbers and totals."""

import re
from collections.abc import Hashable

import numpy as np

from canonica.arrays import FloatArray
from canonica.data.dataset import Dataset
from canonica.data.species import SpeciesTable
from canonica.errors import DataError
from canonica.notes import Note, quote

SITE_NAME = re.compile(
    r"(?:site|plot|sample|station|relev[eé]|quadrat|stand|trap|transect|row)s?"
    r"[\W_]*(?:id|no|nr|num|number|code|name)?\.?|id|nr|unnamed: 0",
    re.IGNORECASE,
)
AS_INDEX = "Make it the index (--id on the command line), or leave it out."
FEW_ROWS = 8


def are_distinct_whole(values: np.ndarray) -> bool:
    return bool((values % 1 == 0).all()) and len(np.unique(values)) == len(values)


def numbers_rows(name: Hashable, values: np.ndarray) -> bool:
    """Counts are never distinct and yet as closely packed as site numbers are."""
    if not (np.isfinite(values).all() and are_distinct_whole(values)):
        return False
    is_packed = len(values) >= FEW_ROWS and np.ptp(values) < 1.5 * len(values)
    return bool(is_packed or SITE_NAME.fullmatch(str(name)))


def stray_species(table: SpeciesTable, totals: FloatArray, are_counts: bool) -> list[Note]:
    """Refuse what is surely no species, and note what may not be."""
    (n, m), names = table.values.shape, table.names.tolist()
    if not table.named or m < 2:
        return []
    first, last = table.column(0), table.column(m - 1)
    is_community = are_counts or (table.values[:100] != 0).sum() < 0.95 * min(n, 100) * m
    for name, values in ((names[0], first), (names[-1], last)):
        if (is_community or SITE_NAME.fullmatch(str(name))) and numbers_rows(name, values):
            raise DataError(
                f"Column {quote(name)} numbers the sites, and is no species. {AS_INDEX}"
            )

    named_total = [j for j, name in enumerate(names) if re.match("(?i)total|sum$", str(name))]
    for j in {*named_total[:5], *[0, m - 1] * are_counts} if m > 2 and n > 3 else ():
        values = table.column(j)
        before = table.values[:, :j].sum(axis=1) if j in named_total and j > 1 else np.inf
        if values.any() and any(
            np.allclose(values, own, 1e-9, 0, equal_nan=True) for own in (totals - values, before)
        ):
            raise DataError(f"Column {quote(names[j])} is the total of others. Leave it out.")
    if is_community and n >= FEW_ROWS and np.isfinite(first).all() and are_distinct_whole(first):
        message = f"{quote(names[0])} was read as a species, but no two sites share a value."
        return [Note("site_numbers", f"{message} If it numbers them: {AS_INDEX.lower()}")]
    return []


def stray_predictors(dataset: Dataset) -> list[Note]:
    suspects = {name for name in dataset.sources if SITE_NAME.fullmatch(str(name))}
    return [
        Note("site_numbers", f"{quote(name)} is a predictor, but seems to number the sites.")
        for name, values in dataset.numeric_columns(only=suspects)
        if are_distinct_whole(values)
    ]
