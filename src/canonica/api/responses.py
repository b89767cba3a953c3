"""From the caller's tables to the response of each kind of ordination."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray, Matrix, is_sparse
from canonica.data.cells import refuse_extreme
from canonica.data.community import Community, Request, pair_sites, read_community
from canonica.data.dataset import Dataset
from canonica.data.distance_matrices import as_square, checked_distances, looks_like_distances
from canonica.data.species import SpeciesTable
from canonica.errors import DataError, OptionError, check_choice
from canonica.methods.detrending import rare_species_weights
from canonica.methods.distances import (
    DISTANCES,
    FROM_ALL_ROWS,
    OF_ABUNDANCES,
    distances,
    gower,
    new_products,
)
from canonica.methods.standardizing import Standardized, centred, chi_square
from canonica.methods.transforms import LOG_RATIOS, NEED_A_TOTAL, TRANSFORMS, row_totals
from canonica.notes import Note, preview, quote
from canonica.results.ordinations.constrained import Responses

MAX_DISTANCE_ROWS = 15_000
OF_COUNTS = "Correspondence analysis"
OTHER_NAMES = {"bray": "braycurtis", "manhattan": "cityblock"}


def redundancy_responses(
    request: Request, transform: str | None, scale: bool
) -> tuple[Responses, Dataset]:
    community = _transformed(request, request.table(), transform)
    table, dataset = community.species, community.dataset
    with np.errstate(over="ignore", invalid="ignore"):
        return of_redundancy(centred(table.values, scale), table, dataset, transform, scale)


def of_redundancy(
    found: Standardized, table: SpeciesTable, dataset: Dataset, transform: str | None, scale: bool
) -> tuple[Responses, Dataset]:
    _check_varying(found, table, dataset.n)
    if len(constant := table.names[np.isinf(found.spread)]):
        message = f"Constant, so not scaled and given no weight: {preview(constant)}."
        dataset = _noted(dataset, Note("constant", message))
    words = "inertia is variance" + " of standardized species" * scale + _in_words(transform)
    ones = np.ones(len(table.names))
    return Responses(
        "rda", found.table, found, table.names, _offered(table), ones, transform, words
    ), dataset


def correspondence_responses(
    request: Request, transform: str | None, downweight_rare: bool = False
) -> tuple[Responses, Dataset, Matrix]:
    """With the counts as analysed."""
    community = _transformed(request, request.table(), transform, OF_COUNTS)
    table, dataset, totals = community.species, community.dataset, community.totals
    multipliers = np.sign(table.values.sum(axis=0, dtype=float))
    counts = table.values if multipliers.all() else table.values[:, multipliers > 0]
    if downweight_rare:
        weights = multipliers[multipliers > 0] = rare_species_weights(counts.astype(float))
        counts = (counts * weights).tocsr() if is_sparse(counts) else counts * weights
        totals = row_totals(counts)
    found = chi_square(counts, totals)
    site_weights = np.zeros(len(dataset.labels))
    site_weights[dataset.kept] = found.weights * dataset.n
    dataset = replace(dataset, weights=site_weights)
    described = of_correspondence(found, table, dataset, transform, multipliers, downweight_rare)
    return *described, counts


def of_correspondence(
    found: Standardized,
    table: SpeciesTable,
    dataset: Dataset,
    transform: str | None,
    multipliers: FloatArray,
    downweight_rare: bool = False,
) -> tuple[Responses, Dataset]:
    """`found` lacks the species whose multiplier is 0."""
    if len(empty := table.names[multipliers == 0]):
        message = (
            f"Dropped {len(empty):,} species found in none of the rows used: {preview(empty)}."
        )
        dataset = _noted(dataset, Note("empty_species", message))
    _check_varying(found, table, dataset.n)
    words = "inertia is mean-square contingency" + _in_words(transform)
    words += ", with rare species down-weighted" * downweight_rare
    names, offered = table.names[multipliers > 0], _offered(table)
    return Responses(
        "correspondence", found.table, found, names, offered, multipliers, transform, words
    ), dataset


def distance_responses(
    request: Request, transform: str | None, distance: str | None, sqrt_distances: bool
) -> tuple[Responses, Dataset]:
    if distance is not None:
        distance = OTHER_NAMES.get(distance, distance) if isinstance(distance, str) else distance
        check_choice("distance", distance, (*DISTANCES, "precomputed"))
    if distance in (None, "precomputed"):
        request = replace(request, species=as_square(request.species))
    table = request.table()
    if (n := table.values.shape[0]) > MAX_DISTANCE_ROWS:
        raise DataError(
            f"Distances between {n:,} sites would take {8e-9 * n**2:.1f} GB, and the limit is "
            f"{MAX_DISTANCE_ROWS:,} sites. Use rda with transform='hellinger' or 'chord'."
        )
    species, names = None, pd.Index([])
    if distance == "precomputed" or looks_like_distances(table):
        if transform or distance not in (None, "precomputed"):
            raise OptionError("This is a matrix of distances. Leave out distance and transform.")
        table, distance = checked_distances(table), "given"
        dataset, rows = pair_sites(request, table)
        between = table.values[np.ix_(rows, rows)]
    else:
        distance = distance or ("euclidean" if transform in LOG_RATIOS else "braycurtis")
        if transform in LOG_RATIOS and distance in OF_ABUNDANCES:
            raise OptionError(f"Log-ratios are negative, so {distance} fails. Use 'euclidean'.")
        community = _transformed(
            request, table, transform, f"The {distance} distance" * (distance in OF_ABUNDANCES)
        )
        table, dataset = community.species, community.dataset
        between = _distances(table, distance)
        species, names = centred(table.values, scale=False), table.names
    kernel = gower(between if sqrt_distances else np.square(between, out=between))
    if not kernel.total > 0:
        raise DataError("All the distances are 0, so there is nothing to ordinate.")
    words = f"{'square roots of ' * sqrt_distances}{distance} distances{_in_words(transform)}"
    products = None
    if species and distance not in FROM_ALL_ROWS:
        products = partial(new_products, table.values.copy(), distance, 2 - sqrt_distances, kernel)
    about = names, _offered(table), np.ones(len(names)), transform, words, products
    return Responses("dbrda", kernel, species, *about), dataset


def _distances(table: SpeciesTable, name: str) -> Matrix:
    if name in FROM_ALL_ROWS and is_sparse(table.values):
        raise OptionError(f"The {name} distance needs a dense table. Use .toarray(), or another.")
    try:
        between = distances(table.values, name)
    except ValueError as error:
        raise DataError(f"The {name} distance cannot be computed: {error}") from error
    if (undefined := ~np.isfinite(between)).any():
        raise DataError(
            f"The {name} distance is undefined for row "
            f"{quote(table.sites.tolist()[undefined.sum(axis=1).argmax()])}. Leave out empty or "
            "constant rows and columns, or use another distance."
        )
    return between


def _transformed(
    request: Request, table: SpeciesTable, transform: str | None, of_counts: str = ""
) -> Community:
    step, needs_totals = checked_transform(transform, of_counts)
    community = read_community(request, table, needs_totals, are_counts=bool(step))
    values = transformed_values(community.species, transform, step)
    if transform is None:
        return community
    table = replace(community.species, values=values)
    return Community(community.dataset, table, row_totals(values))


def checked_transform(transform: str | None, of_counts: str) -> tuple[str, str]:
    """The step that takes only abundances, and the one that needs a total in every row, if any.

    `of_counts` names a method that does both.
    """
    if transform is not None:
        check_choice("transform", transform, tuple(TRANSFORMS))
    if transform in LOG_RATIOS and of_counts == OF_COUNTS:
        raise OptionError("Log-ratios are negative, so use them with rda.")
    step = f"The {transform} transform" if transform else of_counts
    return step, of_counts or step * (transform in NEED_A_TOTAL)


def transformed_values(table: SpeciesTable, transform: str | None, step: str) -> Matrix:
    if step:
        table.refuse_negative(step)
    if transform in LOG_RATIOS and is_sparse(table.values):
        raise OptionError(f"{step} fills in every zero of a sparse table. Use .toarray() first.")
    if transform == "clr" and not table.values.all():
        raise DataError(
            f"{step} cannot take zeros, but {table.cell(table.values == 0)}. Use 'clr1p', which "
            "adds 1 to every count, or replace the zeros."
        )
    return table.values if transform is None else TRANSFORMS[transform](table.values)


def _check_varying(found: Standardized, table: SpeciesTable, n: int) -> None:
    if not 1e-200 < found.table.total < 1e200:
        for position, name in enumerate(table.names):
            refuse_extreme(name, table.column(position))
    if found.is_constant:
        raise DataError(
            f"The species ({preview(table.names)}) do not differ among the {n:,} rows used, so "
            "there is nothing to ordinate."
        )


def _offered(table: SpeciesTable) -> pd.Index | None:
    return table.names if table.named else None


def _in_words(transform: str | None) -> str:
    return f", after the {transform} transform" if transform else ""


def _noted(dataset: Dataset, note: Note) -> Dataset:
    return replace(dataset, notes=[*dataset.notes, note])
