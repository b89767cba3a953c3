"""The chi-square Q-Q plot of Mahalanobis distances."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from canonica.plots.points import MOST_POINTS, occupied_cells
from canonica.plots.style import BLUE, INK, SMALL_FONT, VERMILION, markers
from canonica.plots.text import axis_titles, display_names, legend

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

NAMED_OUTLIERS, FINE_CELLS = 5, 600


def draw_qq(ax: Axes, distances: pd.DataFrame, df: int) -> None:
    """From the columns `chi_square_quantile`, `squared_distance` and `outlier`."""
    from canonica.plots.labels import Labels

    columns = ["chi_square_quantile", "squared_distance"]
    shown = distances
    if len(shown) > MOST_POINTS:
        shown = shown.iloc[occupied_cells(shown[columns].to_numpy(), FINE_CELLS)[0]]
    points, is_outlier = shown[columns].to_numpy(), shown["outlier"].to_numpy()
    diagonal = np.linspace(0, points[:, 0].max(), 60)
    (line,) = ax.plot(diagonal, diagonal, color=INK, linewidth=0.8, linestyle="dashed")
    ax.plot(*points[~is_outlier].T, **markers("o", BLUE, 3.5, hollow=True))
    entries: list[tuple[Artist, str]] = [(line, "Expected if normal")]
    if is_outlier.any():
        entries.append((ax.plot(*points[is_outlier].T, **markers("^", VERMILION))[0], "Outlier"))
        furthest = distances[distances["outlier"]].nlargest(NAMED_OUTLIERS, "squared_distance")
        labels = Labels(ax)
        labels.add(furthest[columns].to_numpy(), display_names(furthest.index), size=SMALL_FONT)
        labels.avoid(np.vstack([points, np.column_stack([diagonal, diagonal])]))
    axis_titles(ax, f"Chi-square quantile ({df} df)", "Squared Mahalanobis distance")
    legend(ax, entries)
