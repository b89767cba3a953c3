"""Scatters that stay quick to draw, and small to store, however many points there are."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.plots.style import BLUE, markers

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

MOST_POINTS = 3_000
"""More than these are merged into a density."""
CELLS = 140
MERGED = "Points that coincide are merged, and darker where there are more."


def occupied_cells(points: FloatArray, cells: int = CELLS) -> tuple[IntArray, IntArray]:
    """One point from each occupied cell of a grid, and how many the cell holds."""
    codes = np.zeros(len(points), dtype=np.intp)
    for values in points.T:
        low, span = values.min(), np.ptp(values) or 1.0
        codes = codes * cells + ((values - low) * ((cells - 0.5) / span)).astype(np.intp)
    counts, chosen = np.bincount(codes), np.zeros(cells**2, dtype=np.intp)
    chosen[codes] = np.arange(len(points))
    occupied = np.flatnonzero(counts)
    return chosen[occupied], counts[occupied]


def merged(points: FloatArray, cells: int = CELLS) -> tuple[FloatArray, FloatArray]:
    """Points that stand for all, outliers included, and the density at each from 0 to 1."""
    chosen, counts = occupied_cells(points, cells)
    order = counts.argsort()
    kept, counts = points[chosen[order]], counts[order]
    low, high = np.transpose([(values.min(), values.max()) for values in points.T])
    step = (high - low) / (cells - 0.5)
    # Crowded cells are drawn at their middles, so that they leave no gaps.
    middles = low + step * (np.floor((kept - low) / np.where(step > 0, step, 1)) + 0.5)
    return np.where(counts[:, None] > 2, middles, kept), np.sqrt(counts / counts.max())


def draw_density(
    ax: Axes, points: FloatArray, density: FloatArray, size: float = 3, colour: str = BLUE
) -> Artist:
    from matplotlib.colors import LinearSegmentedColormap

    shades = LinearSegmentedColormap.from_list("density", ["white", colour, "#101820"])
    (x, y), tones = points.T, shades(0.17 + 0.83 * density)
    return ax.scatter(x, y, size**2, tones, marker="o", linewidths=0, rasterized=True)


def draw_cloud(ax: Axes, points: FloatArray, colour: str = BLUE, hollow: bool = False) -> Artist:
    """A scatter of rows of (x, y). A `hollow` one stays light, as a background."""
    if len(points) > MOST_POINTS:
        kept, density = merged(points)
        return draw_density(ax, kept, density * (0.3 if hollow else 1), colour=colour)
    size, alpha = marker_weight(len(points))
    options = markers("o", colour, size, hollow, markeredgewidth=0.6 * hollow)
    return ax.plot(*points.T, alpha=alpha, **options)[0]


def marker_weight(count: int) -> tuple[float, float]:
    """The size and opacity that suit so many points."""
    crowding = np.log10(max(count, 1))
    size, alpha = (np.interp(crowding, [1.5, 3.5], ends) for ends in ([4.5, 2.4], [0.85, 0.4]))
    return float(size), float(alpha)


def sample_rows(count: int) -> IntArray:
    """All rows or, if there are too many to draw, always the same random sample."""
    if count <= MOST_POINTS:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, MOST_POINTS, replace=False))
