"""Place new sites in an ordination, from their predictors or from their species."""

from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray, is_sparse
from canonica.data.names import check_names
from canonica.data.species import SpeciesTable, read_species
from canonica.errors import DataError
from canonica.methods.responses import Axes
from canonica.methods.transforms import TRANSFORMS, profiles
from canonica.results.ordinations.constrained import Constrained, Responses


def basis_rows(fit: Constrained, x: Any, covariates: Any) -> pd.DataFrame:
    """The new sites' values of the basis for the covariates and predictors, of variance 1."""
    if not fit.model.rank:
        raise DataError("This ordination has no predictors, so it cannot place sites by them.")
    if x is None:
        raise DataError("Give the new sites' predictors and any covariates as x.")
    combinations = fit.combinations[:, 1:] * np.sqrt(fit.fitted.dataset.n)
    columns = pd.RangeIndex(combinations.shape[1])
    return fit.fitted.new_scores("x", combinations, columns, x, covariates)


def averages(fit: Constrained, axes: Axes, species: Any, x: Any, covariates: Any) -> pd.DataFrame:
    responses, model = fit.responses, fit.model
    standardized = responses.standardized
    if standardized is None or (axes.species is None and responses.new_products is None):
        raise DataError("These distances do not extend to new sites. Place them by x instead.")
    table = _like(responses, read_species(species, None))
    rows = new_profiles(responses, table)
    if responses.new_products:
        scores = (
            responses.new_products(rows) @ axes.sites * len(axes.sites) ** 0.5 / axes.eigenvalues
        )
    else:
        assert axes.species is not None
        loadings = axes.species / standardized.spread[:, None] / np.sqrt(axes.eigenvalues)
        offset = standardized.centre * (not is_sparse(rows))  # a sparse table stays so
        scores = (rows - offset if offset.any() else rows) @ loadings
        scores -= (standardized.centre - offset) @ loadings
    if model.n_covariates:
        given = basis_rows(fit, x, covariates)
        if (
            table.labels is not None
            and given.index.is_unique
            and table.labels.isin(given.index).all()
        ):
            given = given.loc[table.labels]
        elif len(given) != len(scores) or not (table.labels is None or isinstance(x, np.ndarray)):
            raise DataError(
                "x must have a row for each new site, labelled as in the species table."
            )
        explained = model.conditions[:, 1:].T @ model.response.averages(axes)
        scores = scores - given.to_numpy()[:, : model.n_covariates] @ explained
    elif x is not None or covariates is not None:
        raise DataError("Give species for weighted-average scores, or x for fitted ones, not both.")
    return pd.DataFrame(scores, table.sites)


def new_profiles(responses: Responses, table: SpeciesTable) -> FloatArray:
    """The rows as the fit saw its own. One with a gap, or with no profile, has NaN."""
    values, is_weighted = table.values, responses.kind == "correspondence"
    if responses.transform or is_weighted:
        table.refuse_negative("The ordination")
    with np.errstate(divide="ignore", invalid="ignore"):
        values = TRANSFORMS[responses.transform](values) if responses.transform else values
        if not is_weighted:
            return values
        kept = responses.multipliers > 0
        return profiles(values[:, kept] * responses.multipliers[kept])


def _like(responses: Responses, table: SpeciesTable) -> SpeciesTable:
    if responses.offered is not None and table.named:
        check_names(responses.offered.tolist(), table.names, "the new sites")
        return table.columns(table.names.get_indexer(responses.offered))
    if len(table.names) != len(responses.multipliers):
        raise DataError(
            f"The new sites have {len(table.names):,} columns, but the fit had "
            f"{len(responses.multipliers):,}. Give the same species in the same order."
        )
    return table
