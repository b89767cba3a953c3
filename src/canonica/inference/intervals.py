"""Confidence intervals from bootstrap draws, whose last axis runs over the resamples."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from canonica.arrays import FloatArray

DISTINCT = 1 - 1 / np.e
FURTHEST = 1.5


@dataclass(frozen=True)
class CorrelationIntervals:
    corrected: FloatArray
    lower: FloatArray
    upper: FloatArray


def tail_share(confidence: float, units: int) -> float:
    """The share to leave in each tail: under nominal, as a bootstrap of few units is narrow."""
    t = special.stdtrit(units - 1, (1 - confidence) / 2)
    return float(special.ndtr(t * np.sqrt(units / (units - 1))))


def correlation_intervals(
    observed: FloatArray, draws: FloatArray, tail: float, crowding: float
) -> CorrelationIntervals:
    """Invert a scaled noncentral chi-square for the square of Fisher's z.

    Chance raises r most where it is small, which a shifted interval cannot follow. It raises z² by
    about the same amount everywhere, as degrees of freedom raise a noncentral chi-square. The draws
    give that amount and the scale. `crowding` is the number of columns for each row.
    """
    z, drawn = (np.arctanh(np.minimum(r, 1 - 1e-15)) for r in (observed[:, None], draws))
    # A resample can reach r = 1 by losing a few rows, and must not swamp the moments.
    lower, upper = np.quantile(drawn, [0.25, 0.75], axis=1, keepdims=True)
    drawn = np.minimum(drawn, np.minimum(upper + 3 * (upper - lower), z + FURTHEST))
    # It has fewer distinct rows than the data, so crowding raises its r more.
    excess = 1 - (1 - crowding / DISTINCT) / (1 - crowding)
    drawn -= excess * (drawn.mean(axis=1, keepdims=True) - z)
    square, squares = z[:, 0] ** 2, drawn**2
    bias = squares.mean(axis=1) - square
    variance = squares.var(axis=1, ddof=1) / (1 - crowding)  # the fitted weights cost df
    scale = np.maximum(variance / (4 * square + 2 * np.maximum(bias, 0)), 1e-30)
    df = np.maximum(bias / scale, 1.0)
    statistic = np.maximum(square - bias, -df * scale) / scale + df

    def limit(share: float) -> FloatArray:
        normal = (np.sqrt(np.maximum(statistic - df + 1, 0)) - special.ndtri(share)) ** 2
        exact = special.chndtrinc(np.minimum(statistic, 1e5), df, share)
        centrality = np.where(statistic > 1e5, normal, exact)
        return np.where(special.chdtr(df, statistic) > share, centrality, 0.0)

    # An r below what chance gives says little, and does not show that the true one is 0.
    highest = np.maximum(limit(tail), special.ndtri(tail) ** 2)
    squared = np.maximum(square - bias, 0), scale * limit(1 - tail), scale * highest
    return CorrelationIntervals(*(np.tanh(np.sqrt(own)) for own in squared))


def percentile_intervals(
    draws: FloatArray, tail: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Standard errors and limits. Draws that are NaN are left out."""
    ordered = np.sort(draws, axis=-1)
    if not np.isnan(ordered[..., -1]).any():
        counts = np.full(draws.shape[:-1], draws.shape[-1])
        errors = draws.std(axis=-1, ddof=1)
    else:
        counts = (~np.isnan(ordered)).sum(axis=-1)
        errors = np.ma.masked_invalid(draws).std(axis=-1, ddof=1).filled(np.nan)
    outside = np.maximum(np.floor(tail * (counts + 1)).astype(np.intp) - 1, 0)
    lower, upper = (
        np.take_along_axis(ordered, rank[..., None], axis=-1)[..., 0]
        for rank in (outside, counts - 1 - outside)
    )
    return errors, lower, upper


def null_p_values(observed: FloatArray, disturbances: FloatArray) -> FloatArray:
    """How often resampling alone moves the correlations from k on as far as they are from zero."""
    distances = np.cumsum(observed[::-1] ** 2)[::-1]
    return (1 + (disturbances >= distances[:, None]).sum(axis=1)) / (1 + disturbances.shape[1])
