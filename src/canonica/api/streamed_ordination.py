"""Ordination of a table that is read in pieces.

Whitening the predictors and then the species gives every column's coordinates in one orthonormal
basis. Those coordinates have the cross-products of the sites, and stand in for them.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from canonica.api import responses
from canonica.api.streaming import Stream, open_stream, sum_stream
from canonica.arrays import FloatArray
from canonica.core.whitening import Whitened, split_covariates, whiten
from canonica.data.community import Request, columns_with_gaps, empty_row_notes
from canonica.data.dataset import SPECIES, Dataset
from canonica.data.species import SpeciesTable
from canonica.data.strays import stray_species
from canonica.data.streams.coding import species_table
from canonica.data.streams.roles import as_pieces, outline
from canonica.data.variables import Numeric, Variables
from canonica.errors import DataError
from canonica.methods.correlation import completed
from canonica.methods.ordination import Decomposition
from canonica.methods.standardizing import from_deviations
from canonica.methods.transforms import row_totals, scaled_rows
from canonica.notes import Note, preview
from canonica.results.fitted import Fitted
from canonica.results.ordinations.constrained import Constrained, Responses, check_predictors

NO_PREDICTORS = Variables([Numeric([], np.empty((0, 0)))], 0)
CHANCE = Note(
    "streamed_chance",
    "Adjusted R² takes chance to explain rank / (n - 1), as the sites are not there to permute.",
)


def streamed_ordination(
    request: Request, transform: str | None, is_weighted: bool, scale: bool = False
) -> Constrained:
    """Correspondence analysis if `is_weighted`, and otherwise redundancy analysis."""
    step, needs_totals = responses.checked_transform(transform, responses.OF_COUNTS * is_weighted)
    stream = _opened(request)
    coding = replace(
        stream.coding,
        profiles=partial(_profiles, transform, step, is_weighted),
        drops_empty_rows=bool(needs_totals) or request.empty_rows == "drop",
    )
    notes = _strays(stream, are_counts=bool(step))
    on_empty = partial(empty_row_notes, request, needs_totals)
    dataset, rows, gram = sum_stream(replace(stream, coding=coding), empty_row_notes=on_empty)

    species, covariates = dataset.sets[SPECIES], dataset.sets["covariates"]
    x = dataset.sets.get("x", NO_PREDICTORS)
    notes += [CHANCE] * (is_weighted and bool(x.width))
    dataset = replace(dataset, sets={"covariates": covariates, "x": x}, notes=dataset.notes + notes)
    joint = whiten(rows, covariates.width + x.width, [species.width], gram)
    predictors = split_covariates(joint, covariates.width)
    check_predictors(Fitted(dataset, rows, predictors))

    # Turned so that the constant is spread evenly, as over sites of equal weight.
    combinations = np.hstack(
        [joint.residuals[:, :1], joint.covariates.combinations, joint.sets[0].combinations]
    )
    size = combinations.shape[1]
    sites = completed(np.full((size, 1), size**-0.5))
    own, dataset = _responses(dataset, species, joint, sites, transform, is_weighted, scale)
    edges = [1 + predictors.covariates.rank, 1 + joint.covariates.rank]
    conditions, basis, _ = np.hsplit(sites, edges)
    return Constrained.checked(
        own,
        Fitted(dataset, rows, predictors),
        Decomposition(own.response, conditions, basis, n_real_sites=dataset.n),
        combinations[: len(predictors.means), : edges[1]],
        combinations @ sites.T,
    )


def _opened(request: Request) -> Stream:
    if (pieces := as_pieces(request.data)) is not None:
        request = replace(request, data=outline(pieces))
    request = request.with_formulas()
    given = {role: own for role, own in request.sets.items() if own is not None}
    stream = open_stream(given | {SPECIES: request.species}, pieces, "analytic", request.missing)
    *others, species = stream.coding.tables.values()
    names = set(species.sources if pieces else ())
    if shared := [name for own in others for name in own.sources if name in names]:
        raise DataError(
            f"{preview(shared[:1])} is both a response and a predictor or covariate, so it would "
            "explain itself. Remove it from one of them."
        )
    return stream


def _strays(stream: Stream, are_counts: bool) -> list[Note]:
    """Site numbers, totals and blanks that mean 0 show in the first rows."""
    table = species_table(stream.coding.roles[SPECIES], stream.head)
    with np.errstate(invalid="ignore", over="ignore"):
        totals = row_totals(table.values)
    columns_with_gaps(table, totals)
    return stray_species(table, totals, are_counts)


def _profiles(
    transform: str | None, step: str, is_weighted: bool, table: SpeciesTable
) -> tuple[FloatArray, FloatArray | None]:
    values = responses.transformed_values(table, transform, step)
    if not is_weighted:
        return values, None
    totals = row_totals(values)
    return scaled_rows(values, 1 / totals), totals


def _responses(
    dataset: Dataset,
    species: Variables,
    joint: Whitened,
    sites: FloatArray,
    transform: str | None,
    is_weighted: bool,
    scale: bool,
) -> tuple[Responses, Dataset]:
    y = joint.sets[0]
    deviations = sites[:, 1:] @ np.vstack([y.conditioned[1:], y.coordinates]) / np.sqrt(dataset.n)
    means = joint.means[y.columns]
    largest = np.array([[np.abs(part.values).max() for part in species.numerics]])
    table = SpeciesTable(largest, pd.Index(species.names), None, species.named)
    if not is_weighted:
        found = from_deviations(deviations, means, dataset.n, scale)
        return responses.of_redundancy(found, table, dataset, transform, scale)
    present = largest[0] > 0
    found = from_deviations(deviations[:, present], means[present], None)
    return responses.of_correspondence(found, table, dataset, transform, present.astype(float))
