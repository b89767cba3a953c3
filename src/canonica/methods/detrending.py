"""Detrended correspondence analysis, with or without predictors and covariates.

A table is non-negative, with no empty row or column. `conditions` and `predictors` are orthonormal
bases, orthogonal to each other, for site scores multiplied by the square roots of the site weights.
The first column of `conditions` is those roots, and the others are the covariates.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from canonica.arrays import BoolArray, FloatArray
from canonica.errors import DataError
from canonica.methods.averaging import Abundances, Averaging, averaging_of, rare_species_weights
from canonica.methods.correlation import TIE_TOLERANCE, largest_loading_signs
from canonica.methods.lanczos import Eigenpair, LinearMap, leading_eigenpair
from canonica.methods.polynomials import with_polynomials
from canonica.methods.rescaling import in_turnover_units
from canonica.methods.segments import Segments, segments_of, without_trends
from canonica.methods.subspaces import basis_beyond

__all__ = ["Detrended", "detrend_by_polynomials", "detrend_by_segments", "rare_species_weights"]

# An eigenvalue is rounding error below these shares of the trivial one, 1, and of the first.
NEGLIGIBLE_OF_TRIVIAL = 1e-14
NEGLIGIBLE_OF_FIRST = 1e-10
START_DISTURBANCE = 1e-6
# Disjoint groups of sites give eigenvalues of 1, to within rounding.
DISJOINT_ABOVE = 1 - 1e-12


@dataclass(frozen=True)
class Detrended:
    """Scores have a column for each axis, and weighted mean 0."""

    eigenvalues: FloatArray
    """The shrinkage in one cycle of the iteration, at its limit: Hill's "decorana values"."""
    rescaled_eigenvalues: FloatArray
    """The weighted variance of the sites (fitted, if there are any) over that of the species."""
    additive_eigenvalues: FloatArray
    """The inertia along each axis once its species scores are uncorrelated with earlier ones."""
    species: FloatArray
    """By segments in standard deviations of turnover; by polynomials with weighted variance 1."""
    sites: FloatArray
    """Weighted averages of the species scores, less their regression on the covariates."""
    fitted_sites: FloatArray | None
    """The regression of `sites` on the predictors, in the same units."""
    axis_lengths: FloatArray | None
    """The range of `sites`, by segments only.

    It is infinite for an axis that parts groups of sites with no species in common. The species
    scores on such an axis have weighted variance 1.
    """
    converged: BoolArray


@dataclass(frozen=True)
class SiteSpace:
    """The weighted site scores that a model allows."""

    conditions: FloatArray
    predictors: FloatArray | None

    def conditioned(self, sites: FloatArray) -> FloatArray:
        return sites - self.conditions @ (self.conditions.T @ sites)

    def fitted(self, sites: FloatArray) -> FloatArray:
        if self.predictors is None:
            return self.conditioned(sites)
        return self.predictors @ (self.predictors.T @ sites)


@dataclass(frozen=True)
class Axis:
    pair: Eigenpair
    species: FloatArray
    fitted_sites: FloatArray
    """The scores that later axes are detrended against."""


def detrend_by_segments(
    table: Abundances,
    conditions: FloatArray,
    predictors: FloatArray | None,
    *,
    n_axes: int = 4,
    n_segments: int = 26,
    n_rescalings: int = 4,
) -> Detrended:
    """Hill's method. There are fewer than `n_axes` axes if the table or the predictors run out."""
    averaging, space = averaging_of(table), SiteSpace(conditions, predictors)
    axes: list[Axis] = []
    trends: list[Segments] = []
    lengths = []
    while len(axes) < n_axes and (pair := next_eigenpair(averaging, space, axes, trends)):
        standard = standard_species(averaging, pair)
        rescaled = in_turnover_units(averaging, standard, n_rescalings)
        species = standard if rescaled is None else rescaled
        sites = averaging.to_sites(averaging.species_roots * species)
        length = np.ptp(space.conditioned(sites) / averaging.site_roots)
        lengths.append(np.inf if rescaled is None else length)
        axes.append(Axis(pair, species, space.fitted(sites) / averaging.site_roots))
        trends.append(segments_of(axes[-1].fitted_sites, averaging.site_roots, n_segments))
    return collected(averaging, space, axes, np.array(lengths))


def detrend_by_polynomials(
    table: Abundances,
    conditions: FloatArray,
    predictors: FloatArray | None,
    *,
    n_axes: int = 4,
    order: int = 2,
) -> Detrended:
    """Each axis is the first of an analysis with polynomials of the earlier ones as covariates."""
    averaging, space = averaging_of(table), SiteSpace(conditions, predictors)
    axes: list[Axis] = []
    remaining = space
    while len(axes) < n_axes:
        if axes:
            earlier = np.column_stack([axis.fitted_sites for axis in axes])
            conditions = with_polynomials(conditions, earlier, averaging.site_roots, order)
            free = None if predictors is None else basis_beyond(conditions, predictors)
            remaining = SiteSpace(conditions, free)
        pair = next_eigenpair(averaging, remaining, axes)
        if pair is None:
            break
        species = standard_species(averaging, pair)
        fitted = remaining.fitted(averaging.to_sites(averaging.species_roots * species))
        axes.append(Axis(pair, species, fitted / averaging.site_roots))
    return collected(averaging, space, axes, None)


def next_eigenpair(
    averaging: Averaging, space: SiteSpace, earlier: Sequence[Axis], trends: Sequence[Segments] = ()
) -> Eigenpair | None:
    """The limit of reciprocal averaging, as weighted species scores; None if no axis is left."""

    def cycle(species: FloatArray) -> FloatArray:
        sites = space.fitted(averaging.to_sites(averaging.centred(species)))
        if trends:
            # Regressing on both sides of the detrending keeps the cycle symmetric.
            sites = space.fitted(without_trends(sites, trends))
        return averaging.centred(averaging.to_species(sites))

    first = earlier[0].pair.value if earlier else 0.0
    negligible = max(NEGLIGIBLE_OF_TRIVIAL, NEGLIGIBLE_OF_FIRST * first)
    pair = limit_of(cycle, averaging, negligible)
    if pair.value <= negligible:
        return None
    if earlier:
        # Segments leave a little of each axis, which comes back once there is nothing else.
        known = np.linalg.qr(np.column_stack([axis.pair.vector for axis in earlier])).Q
        if not basis_beyond(known, pair.vector[:, None]).size:
            return None
    return pair


def limit_of(cycle: LinearMap, averaging: Averaging, negligible: float) -> Eigenpair:
    """Start from scores made of the table, so that its column order does not choose among ties."""
    weights = averaging.species_weights
    scores = 1 + np.log(weights) ** 2 + np.sqrt(averaging.dominance[1] / weights)
    start = averaging.species_roots * scores / np.sqrt(weights @ scores**2)
    # In a symmetric table such scores can hold nothing of the leading axis.
    noise = np.random.default_rng(0).standard_normal(len(start)) / np.sqrt(len(start))
    pair = leading_eigenpair(cycle, start + START_DISTURBANCE * noise, negligible)
    if pair.value > DISJOINT_ABOVE:
        # Three groups tie, and the noise would stay in the answer.
        undisturbed = leading_eigenpair(cycle, start, negligible)
        if undisturbed.value > DISJOINT_ABOVE:
            return undisturbed
    return pair


def standard_species(averaging: Averaging, pair: Eigenpair) -> FloatArray:
    """Scores of weighted variance 1, turned so that the most extreme is positive."""
    species = averaging.centred(pair.vector) / averaging.species_roots
    ends_tie = abs(species.max() + species.min()) <= TIE_TOLERANCE * species.max()
    skewness = averaging.species_weights @ species**3
    if ends_tie and abs(skewness) > TIE_TOLERANCE:
        # Rescaling depends slightly on the direction, so column order should not settle it.
        return species * np.sign(skewness)
    return species * largest_loading_signs(species[:, None])


def collected(
    averaging: Averaging, space: SiteSpace, axes: Sequence[Axis], lengths: FloatArray | None
) -> Detrended:
    if not axes:
        raise DataError(no_axis_message(space))

    def averages(columns: FloatArray) -> FloatArray:
        return np.column_stack([averaging.to_sites(column) for column in columns.T])

    species = np.column_stack([axis.species for axis in axes])
    weighted_species = averaging.species_roots[:, None] * species
    sites = space.conditioned(averages(weighted_species)) / averaging.site_roots[:, None]
    fitted = None
    if space.predictors is not None:
        fitted = np.column_stack([axis.fitted_sites for axis in axes])
    site_variances = averaging.site_weights @ (sites if fitted is None else fitted) ** 2
    uncorrelated = np.linalg.qr(weighted_species).Q
    return Detrended(
        eigenvalues=np.minimum([axis.pair.value for axis in axes], 1.0),  # rounding can exceed 1
        rescaled_eigenvalues=np.minimum(site_variances / (weighted_species**2).sum(axis=0), 1.0),
        additive_eigenvalues=np.minimum((space.fitted(averages(uncorrelated)) ** 2).sum(axis=0), 1),
        species=species,
        sites=sites,
        fitted_sites=fitted,
        axis_lengths=lengths,
        converged=np.array([axis.pair.converged for axis in axes]),
    )


def no_axis_message(space: SiteSpace) -> str:
    if space.predictors is not None:
        cause = "the predictors explain none of the differences in composition between the sites"
        remedy = "Choose other predictors, or leave them out."
    elif space.conditions.shape[1] > 1:
        cause = "the sites do not differ in composition once the covariates are allowed for"
        remedy = "Use fewer covariates."
    else:
        cause = "every site has the same species in the same proportions"
        remedy = "Check that the table holds the abundances of at least two species at two sites."
    return f"There is no axis to detrend: {cause}. {remedy}"
