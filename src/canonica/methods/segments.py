"""Equal segments of an axis, and the removal of a trend along them (Hill and Gauch 1980)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from canonica.arrays import FloatArray, IntArray

# In a regular table sites lie on the boundaries, and rounding must not choose their side.
BOUNDARY_MARGIN = 1e-9
WINDOW = np.ones(3)


def segment_numbers(positions: FloatArray, n_segments: int) -> IntArray:
    """For positions measured in segment widths; the end segments take whatever lies beyond."""
    return np.clip(positions + BOUNDARY_MARGIN, 0, n_segments - 1).astype(np.intp)


def cut(scores: FloatArray, n_segments: int) -> IntArray:
    """The segment of each score, when their range is cut into equal parts."""
    return segment_numbers((scores - scores.min()) / np.ptp(scores) * n_segments, n_segments)


@dataclass(frozen=True)
class Segments:
    numbers: IntArray
    site_roots: FloatArray
    window_weights: FloatArray
    """Of each run of three segments, with two empty segments added at either end."""

    def detrended(self, weighted_sites: FloatArray) -> FloatArray:
        """Take from each site the mean of the three window means that cover it."""
        sums = np.bincount(self.numbers, self.site_roots * weighted_sites)
        window_means = np.convolve(sums, WINDOW) / self.window_weights
        trend = np.convolve(window_means, WINDOW / 3, mode="valid")
        return weighted_sites - self.site_roots * trend[self.numbers]


def segments_of(sites: FloatArray, site_roots: FloatArray, n_segments: int) -> Segments:
    numbers = cut(sites, n_segments)
    weights = np.convolve(np.bincount(numbers, site_roots**2), WINDOW)
    # An empty window covers no site, so any divisor will do.
    return Segments(numbers, site_roots, np.where(weights > 0, weights, 1.0))


def without_trends(weighted_sites: FloatArray, axes: Sequence[Segments]) -> FloatArray:
    """Detrend against the axes in the order 1, 2, 3, 2, 1, which keeps the map symmetric."""
    for axis in [*axes, *reversed(axes[:-1])]:
        weighted_sites = axis.detrended(weighted_sites)
    return weighted_sites
