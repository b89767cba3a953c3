"""Smoothed responses along a gradient."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.plots.points import sample_rows
from canonica.plots.style import GREY, look, markers
from canonica.plots.text import axis_titles, display_names, legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BANDWIDTH = 0.08
"""The standard deviation of the kernel, as a share of the gradient's range."""
STEPS = 201


def local_means(x: FloatArray, values: pd.DataFrame, weights: FloatArray) -> pd.DataFrame:
    """Gaussian-kernel means of each column, indexed by an even grid over x."""
    grid = np.linspace(0, 1, STEPS)
    bins = np.rint((x - x.min()) / np.ptp(x) * (STEPS - 1)).astype(np.intp)
    kernel = np.exp(-0.5 * ((grid[:, None] - grid) / BANDWIDTH) ** 2)
    sums = np.column_stack([np.bincount(bins, weights * own, STEPS) for own in values.to_numpy().T])
    means = kernel @ sums / (kernel @ np.bincount(bins, weights, STEPS))[:, None]
    return pd.DataFrame(means, x.min() + np.ptp(x) * grid, values.columns)


def draw_curves(ax: Axes, curves: pd.DataFrame, rug: FloatArray, titles: tuple[str, str]) -> None:
    """A line for each column, over the index, and a tick for each place that was observed."""
    lines = [
        ax.plot(curves.index, values, **look(k).line())[0]
        for k, values in enumerate(curves.to_numpy().T)
    ]
    rug = rug[sample_rows(len(rug))]
    ticks = markers("|", GREY, 5, transform=ax.get_xaxis_transform())
    ax.plot(rug, np.full(len(rug), 0.012), **ticks)
    ax.margins(0.02, 0.06)
    axis_titles(ax, *titles)
    legend(ax, list(zip(lines, display_names(curves.columns), strict=True)), beside=True)
