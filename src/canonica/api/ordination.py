"""`rda`, `correspondence` and `dbrda`."""

from functools import partial
from typing import Any, Literal

import numpy as np

from canonica.api import responses
from canonica.data.community import Request
from canonica.errors import DataError, OptionError, check_choice, check_count
from canonica.methods.detrending import detrend_by_polynomials, detrend_by_segments
from canonica.notes import quote
from canonica.results.ordinations.constrained import Constrained
from canonica.results.ordinations.detrended import DetrendedOrdination
from canonica.results.ordinations.ordination import Ordination
from canonica.results.writing.calls import recorded

Missing = Literal["drop", "raise"]
DETRENDING_OPTIONS = {
    "segments": {"n_axes": (1, 20), "n_segments": (10, 46), "n_rescalings": (0, 20)},
    "polynomial": {"n_axes": (1, 20), "order": (1, 4)},
}


@recorded
def rda(
    species: Any,
    x: Any = None,
    *,
    data: Any = None,
    covariates: Any = None,
    transform: str | None = None,
    scale: bool = False,
    missing: Missing = "drop",
    empty_rows: Missing = "raise",
) -> Ordination:
    """Redundancy analysis or, without `x`, principal component analysis.

    Parameters
    ----------
    species
        The responses, with a row for each site: an array, a data frame, a SciPy sparse table, or
        column names in `data`.
    x, covariates
        The predictors, and variables to partial out first: tables, or column names in `data`. `x`
        may be a formula, such as "~ pH + use | block". pandas tables are paired by row label.
    transform
        "hellinger", "chord", "total", "sqrt", "log" (of 1 + y), "presence", "clr" (centred
        log-ratio) or "clr1p" (that of 1 + y).
    scale
        Give every response variance 1, as is needed when their units differ.
    missing
        "drop" leaves out incomplete rows and counts them; "raise" refuses them.
    empty_rows
        "drop" leaves out rows of zeros; "raise" refuses them wherever they have no meaning.
    """
    request = _request(species, x, covariates, data, missing, empty_rows)
    if request.is_streamed:
        fit = _streamed(request, transform, is_weighted=False, scale=bool(scale))
    else:
        fit = Constrained.of(*responses.redundancy_responses(request, transform, bool(scale)))
    _refuse_copies(fit)
    return Ordination(fit)


@recorded
def correspondence(
    species: Any,
    x: Any = None,
    *,
    data: Any = None,
    covariates: Any = None,
    transform: str | None = None,
    downweight_rare: bool = False,
    detrend: Literal["segments", "polynomial"] | None = None,
    n_axes: int | None = None,
    n_segments: int | None = None,
    n_rescalings: int | None = None,
    order: int | None = None,
    missing: Missing = "drop",
    empty_rows: Missing = "raise",
) -> Ordination | DetrendedOrdination:
    """Canonical correspondence analysis or, without `x`, plain correspondence analysis.

    Parameters
    ----------
    species, x, data, covariates, transform, missing, empty_rows
        As for `rda`. `species` may be any contingency table.
    downweight_rare
        Give less weight to species under a fifth as frequent as the commonest.
    detrend
        Remove the arch, by "segments" (which also rescales the axes) or by a "polynomial".
    n_axes, n_segments, n_rescalings, order
        Of the detrending: by default 4 axes, 26 segments, 4 rescalings, and order 2.
    """
    if detrend is not None:
        check_choice("detrend", detrend, tuple(DETRENDING_OPTIONS))
    options = {
        "n_axes": n_axes,
        "n_segments": n_segments,
        "n_rescalings": n_rescalings,
        "order": order,
    }
    given: dict[str, Any] = {
        option: value for option, value in options.items() if value is not None
    }
    for option, value in given.items():
        if (limits := DETRENDING_OPTIONS.get(detrend or "", {}).get(option)) is None:
            raise OptionError(f"{option} does nothing with {detrend or 'no'} detrending.")
        check_count(option, value, *limits)
    request = _request(species, x, covariates, data, missing, empty_rows)
    if request.is_streamed:
        if detrend or downweight_rare:
            raise OptionError(
                "detrend and downweight_rare need the rows in memory. Leave them out, or pass a "
                "table from cn.read or from Dask's .compute()."
            )
        return Ordination(_streamed(request, transform, is_weighted=True))
    own, dataset, counts = responses.correspondence_responses(
        request, transform, bool(downweight_rare)
    )
    fit = Constrained.of(own, dataset)
    if detrend is None:
        return Ordination(fit)
    method = detrend_by_segments if detrend == "segments" else detrend_by_polynomials
    model = DetrendedOrdination(
        fit, _detrend=partial(method, counts.astype(float), **given), detrending=detrend
    )
    model.axis_table()  # so that any refusal comes now
    return model


@recorded
def dbrda(
    species: Any,
    x: Any = None,
    *,
    data: Any = None,
    covariates: Any = None,
    distance: str | None = None,
    sqrt_distances: bool = False,
    transform: str | None = None,
    missing: Missing = "drop",
    empty_rows: Missing = "raise",
) -> Ordination:
    """Distance-based redundancy analysis or, without `x`, principal coordinate analysis.

    Parameters
    ----------
    species
        As for `rda`, or a square matrix of distances, such as UniFrac.
    x, data, covariates, transform, missing, empty_rows
        As for `rda`.
    distance
        One of SciPy's: "braycurtis" by default, or "euclidean" for log-ratios. "precomputed"
        insists that `species` is a matrix of distances.
    sqrt_distances
        Use their square roots, which for most distances leaves no negative eigenvalues.
    """
    request = _request(species, x, covariates, data, missing, empty_rows)
    prepared = responses.distance_responses(request, transform, distance, bool(sqrt_distances))
    return Ordination(Constrained.of(*prepared))


def _request(species: Any, x: Any, covariates: Any, *rest: Any) -> Request:
    request = Request(species, {"x": x, "covariates": covariates}, *rest)
    return request if request.is_streamed else request.with_formulas()


def _streamed(request: Request, transform: str | None, **options: bool) -> Constrained:
    from canonica.api.streamed_ordination import streamed_ordination

    return streamed_ordination(request, transform, **options)


def _refuse_copies(fit: Constrained) -> None:
    """A response may be a predictor under another name, or in other units."""
    standardized, model, x = fit.responses.standardized, fit.model, fit.fitted.basis("x")
    assert standardized is not None
    assert model.axes.species is not None
    inertias = standardized.table.column_inertias
    exact = model.axes.species**2 @ model.axes.eigenvalues > (1 - 1e-12) * inertias
    for species in np.flatnonzero(exact & (inertias > 1e-20 * model.total)).tolist():
        coordinates = model.predictors.T @ model.axes.sites
        direction = coordinates @ (np.sqrt(model.axes.eigenvalues) * model.axes.species[species])
        is_same = (direction @ x.coordinates) ** 2 > (1 - 1e-12) * inertias[
            species
        ] * x.centred_norms**2
        names = fit.fitted.variables("x")[is_same & (x.centred_norms > 0)]
        for name, column in fit.fitted.dataset.numeric_columns(only=names):
            if len(np.unique(column)) > 2:  # a species can coincide with an indicator
                raise DataError(
                    f"The response {quote(fit.responses.names[species])} is the predictor "
                    f"{quote(name)}, so it would explain itself. Remove one of them."
                )
