"""A pair of variates, with the line and band that predict one from the other."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from canonica.arrays import FloatArray
from canonica.plots.points import draw_cloud
from canonica.plots.style import INK, THICK, THIN
from canonica.plots.text import axis_titles, decimal, legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Regression:
    """Between two variates of mean 0 and variance 1, so that the slope is r."""

    r: float
    n: float
    residual_df: float

    def half_width(self, x: FloatArray, level: float) -> FloatArray:
        """Of the interval that should hold a new case."""
        variance = (1 - self.r**2) * (self.n - 1) / self.residual_df
        t = special.stdtrit(self.residual_df, (1 + level) / 2)
        return t * np.sqrt(variance * (1 + 1 / self.n + x**2 / (self.n - 1)))


def draw_variates(
    ax: Axes, points: FloatArray, line: Regression, titles: tuple[str, str], level: float = 0.95
) -> None:
    x = np.linspace(points[:, 0].min(), points[:, 0].max(), 41)
    y, half = line.r * x, line.half_width(x, level)
    band = ax.fill_between(x, y - half, y + half, facecolor="#ebebeb", linewidth=0, zorder=0.5)
    draw_cloud(ax, points)
    for edge in (y - half, y + half):
        ax.plot(x, edge, color=INK, linewidth=THIN, linestyle="dashed", zorder=3)
    (fitted,) = ax.plot(x, y, color=INK, linewidth=THICK, linestyle="solid", zorder=3)
    axis_titles(ax, *titles)
    names = f"Regression, r = {decimal(line.r)}", f"{100 * level:g}% prediction band"
    legend(ax, list(zip((fitted, band), names, strict=True)))
