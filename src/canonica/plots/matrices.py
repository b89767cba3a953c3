"""Figures with a cell for each pair of variables."""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.plots import style
from canonica.plots.points import MOST_POINTS, draw_density, marker_weight, merged
from canonica.plots.style import BLUE, GREY, INK, PALE, THIN
from canonica.plots.text import (
    MINUS,
    decimal,
    display_names,
    name_columns,
    name_rows,
    plain,
    text_width,
    write,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DIVERGING = "#9c3d00", "#f0a860", "#ffffff", "#7db8dd", "#004c7a"
MOST_NUMBERED = 14
DARK = 0.7
PANEL_MARGIN, BINS, PANEL_CELLS = 0.07, 14, 36


def draw_heatmap(ax: Axes, correlations: pd.DataFrame, split: int | None = None) -> None:
    """Missing cells stay empty. `split` is the number of columns before the second set."""
    from matplotlib.colors import LinearSegmentedColormap

    values = correlations.to_numpy()
    height, width = values.shape
    shades = LinearSegmentedColormap.from_list("correlation", DIVERGING)
    mesh = ax.pcolormesh(values, cmap=shades, vmin=-1, vmax=1, edgecolors="white", linewidth=0.4)
    across, down = _name_cells(ax, correlations.index, correlations.columns)
    is_numbered = max(height, width) <= MOST_NUMBERED
    size = min(style.FONT, across / width / 3.4, down / height / 1.6) if is_numbered else 0
    for (i, j), value in np.ndenumerate(values):
        colour = "white" if abs(value) > DARK else INK
        if is_numbered and not np.isnan(value):
            write(ax, j + 0.5, i + 0.5, decimal(value), size, colour)
    if not is_numbered:  # greyscale loses the sign
        rows, columns = np.nonzero(values <= -0.1)
        ax.plot(columns + 0.5, rows + 0.5, **style.markers("_", INK, 3.5))
    if split is not None:
        x, y = [0, split, split, 0, 0], [split - 1, split - 1, height, height, split - 1]
        ax.plot(x, y, color=INK, linewidth=1, clip_on=False)

    bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1.03, 0.2, 0.03, 0.6)))
    names = [f"{MINUS}1", f"{MINUS}.5", "0", ".5", "1"]
    bar.set_ticks([-1, -0.5, 0, 0.5, 1], labels=names, **plain(MINUS))
    bar.set_label("Correlation", **plain(""))
    bar.ax.spines[:].set_linewidth(THIN)
    bar.ax.tick_params(length=2, width=THIN)


def draw_scatter_matrix(ax: Axes, table: pd.DataFrame, weights: FloatArray) -> None:
    """Scatters below the diagonal, histograms on it and correlations above.

    All panels share one Axes, which is many times faster than a grid of them.
    """
    values, count = np.asfortranarray(table.to_numpy()), table.shape[1]
    shares = (values - values.min(axis=0)) / np.ptp(values, axis=0)
    inner = PANEL_MARGIN + (1 - 2 * PANEL_MARGIN) * shares
    correlations = np.cov(shares.T, aweights=weights)
    correlations /= np.sqrt(np.outer(*[correlations.diagonal()] * 2))
    side = min(_name_cells(ax, table.columns, table.columns)) / count
    size = min(style.TITLE_FONT, side / 3)
    panels = []
    for j, i in combinations(range(count), 2):
        points = np.array([j + inner[:, j], i + 1 - inner[:, i]]).T
        panels.append(merged(points, PANEL_CELLS) if len(table) > MOST_POINTS else (points, None))
        write(ax, i + 0.5, j + 0.5, decimal(correlations[i, j]), size)
    points = np.vstack([own for own, _ in panels])
    if densities := [own for _, own in panels if own is not None]:
        draw_density(ax, points, np.concatenate(densities), side / 24)
    else:
        marker, alpha = marker_weight(len(table))
        options = style.markers("o", BLUE, marker * min(1, 1.3 / np.sqrt(count)))
        options |= {"markeredgewidth": 0, "rasterized": len(points) > MOST_POINTS}
        ax.plot(*points.T, alpha=alpha, **options)

    for j in range(count):
        heights, edges = np.histogram(shares[:, j], BINS, (0, 1), weights=weights)
        tops = j + 1 - 0.85 * heights / heights.max()
        edges = j + PANEL_MARGIN + (1 - 2 * PANEL_MARGIN) * edges
        ax.stairs(tops, edges, baseline=j + 1, fill=True, color=PALE, linewidth=0)
    for draw_lines in (ax.hlines, ax.vlines):
        draw_lines(range(count + 1), 0, count, color=GREY, linewidth=0.4, clip_on=False)


def _name_cells(ax: Axes, rows: pd.Index, columns: pd.Index) -> style.Size:
    """Returns about what the names leave of the axes, in points."""
    left, below = display_names(rows), display_names(columns)
    width, height = (
        max(0.4 * room, min(room, 1.1 * room - text_width(names)))
        for room, names in zip(style.extent(ax), (left, below), strict=True)
    )
    ax.set(xlim=(0, len(columns)), ylim=(len(rows), 0))
    name_rows(ax, [i + 0.5 for i in range(len(rows))], left, height)
    name_columns(ax, [j + 0.5 for j in range(len(columns))], below, width)
    style.hide_frame(ax)
    return width, height
