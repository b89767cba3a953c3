"""Correlations for every level of a factor, although a fit has no column for the first."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.data.variables import Variables
from canonica.results.labels import matrix_table, variable_index
from canonica.tables import Table

# Below this share of its factor's spread, a level's is only rounding error.
NEGLIGIBLE = 1e-7


def reference_correlations(
    variables: Variables, correlations: pd.DataFrame, coordinates: FloatArray
) -> pd.DataFrame:
    """A row for each factor's first level, whose indicator is 1 less all the others.

    `coordinates` has the variables as columns, with the lengths that `correlations` divides by.
    """
    lengths, places, rows = np.linalg.norm(coordinates, axis=0), variables.places, {}
    products = np.nan_to_num(correlations.to_numpy()) * lengths[:, None]
    for factor in variables.factors:
        own = list(places[factor.name])
        length = np.linalg.norm(coordinates[:, own].sum(axis=1))
        if correlations.iloc[own].notna().any(axis=None) and (
            length > NEGLIGIBLE * lengths[own].max()
        ):
            rows[f"{factor.name}[{factor.levels[0]}]"] = -products[own].sum(axis=0) / length
    values = np.reshape(list(rows.values()), (len(rows), correlations.shape[1]))
    return pd.DataFrame(values, variable_index(list(rows)), correlations.columns)


def reference_tables(kind: str, references: pd.DataFrame) -> list[Table]:
    footnote = "Each is the level that the other levels of its factor are compared with."
    title = f"{kind} of the reference levels"
    return [matrix_table(title, references, "fixed", [footnote])] if references.size else []


def contrasts(variables: Variables) -> set[Hashable]:
    """Indicators whose coefficient compares a level with the first, but its loading with all."""
    return {name for own in variables.factors if len(own.levels) > 2 for name in own.names}
