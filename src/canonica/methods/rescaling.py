"""Hill's rescaling: stretch an axis until species scores have variance 1 within sites all along."""

import numpy as np

from canonica.arrays import FloatArray
from canonica.methods.averaging import Averaging
from canonica.methods.segments import cut, segment_numbers

# The constants of Hill (1979).
SEGMENTS_FOR_UNIT = 20
SEGMENTS_PER_UNIT = 5
FEWEST_SEGMENTS, MOST_SEGMENTS = 10, 45
VARIANCE_FLOOR = 0.2
MAX_DOMINANCE = 0.9999
SMOOTHING_PASSES = 3

# Within-site variance below this share of the whole is rounding error.
DISJOINT_BELOW = 1e-11


def site_moments(averaging: Averaging, species: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The weighted mean and variance of the species scores in each site."""
    means = averaging.profiles @ species
    return means, np.maximum(averaging.profiles @ species**2 - means**2, 0.0)


def in_turnover_units(
    averaging: Averaging, standard_species: FloatArray, n_rescalings: int
) -> FloatArray | None:
    """Centred species scores in standard deviations of turnover.

    There is no such unit, and None is returned, if the axis only parts groups of sites that share
    no species.
    """
    species = standard_species
    # A variance among few species is too small by this factor.
    freedom = 1 - np.minimum(averaging.dominance[0], MAX_DOMINANCE)
    for remaining in reversed(range(n_rescalings + 1)):
        sites, variances = site_moments(averaging, species)
        pooled = averaging.site_weights @ variances
        # Checked each time, since rescaling widens a gap between such groups without limit.
        if pooled <= DISJOINT_BELOW * (averaging.species_weights @ species**2):
            return None
        unit = turnover_unit(sites, variances, freedom) if n_rescalings else np.sqrt(pooled)
        species = species / unit
        if remaining:
            species = evened(species, sites / unit, variances / unit**2, freedom)
            species -= averaging.species_weights @ species
    return species


def turnover_unit(sites: FloatArray, variances: FloatArray, freedom: FloatArray) -> float:
    return np.sqrt(local_variances(sites, variances, freedom, SEGMENTS_FOR_UNIT).mean())


def evened(
    species: FloatArray, sites: FloatArray, variances: FloatArray, freedom: FloatArray
) -> FloatArray:
    """Move the species so that segments widen where the variance within sites is small."""
    length = np.ptp(sites)
    n_segments = min(max(int(SEGMENTS_PER_UNIT * length) + 1, FEWEST_SEGMENTS), MOST_SEGMENTS)
    local = local_variances(sites, variances, freedom, n_segments)
    widths = 1 / np.sqrt(VARIANCE_FLOOR / length + local)
    widths *= length / widths.sum()
    starts = np.cumsum(widths) - widths
    positions = (species - sites.min()) / length * n_segments
    numbers = segment_numbers(positions, n_segments)
    return starts[numbers] + widths[numbers] * (positions - numbers)


def local_variances(
    sites: FloatArray, variances: FloatArray, freedom: FloatArray, n_segments: int
) -> FloatArray:
    """The variance within sites in each segment, smoothed until no segment is empty."""
    numbers = cut(sites, n_segments)
    sums, divisors = (np.bincount(numbers, part).astype(float) for part in (variances, freedom))
    full_passes = 0
    while full_passes < SMOOTHING_PASSES:
        # Hill does not look at the first two segments. Both parts get the same passes, even if
        # sites of one species leave a sum at 0, or their ratio would not be a variance.
        full_passes = full_passes + 1 if divisors[2:].all() else 0
        sums, divisors = smoothed(sums), smoothed(divisors)
    return sums / divisors


def smoothed(values: FloatArray) -> FloatArray:
    padded = np.concatenate([values[:1], values, values[-1:]])
    return np.convolve(padded, [0.25, 0.5, 0.25], mode="valid")
