"""Figures of a penalized fit: its grid of penalties, and what survives in held-out rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from canonica.plots import style
from canonica.plots.style import BLUE, GREY, INK, THIN, VERMILION, markers
from canonica.plots.text import axis_titles, legend, name_columns, name_rows, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_grid(
    ax: Axes, table: pd.DataFrame, chosen: tuple[int, int], titles: tuple[str, str]
) -> None:
    """`chosen` is a row and a column."""
    mesh = ax.pcolormesh(table.to_numpy(), cmap="Blues", edgecolors="white", linewidth=0.4)
    mark = markers("D", VERMILION, 6, markeredgecolor="white")
    (point,) = ax.plot(chosen[1] + 0.5, chosen[0] + 0.5, **mark)
    across, down = style.extent(ax)
    name_rows(ax, [i + 0.5 for i in range(len(table))], table.index.tolist(), down)
    name_columns(ax, [j + 0.5 for j in range(table.shape[1])], list(table.columns), 0.8 * across)
    style.hide_frame(ax)
    bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1.03, 0.2, 0.03, 0.6)))
    bar.set_label("r in the tuning folds", **plain(""))
    bar.ax.spines[:].set_linewidth(THIN)
    bar.ax.tick_params(labelsize=style.FONT, length=2, width=THIN)
    axis_titles(ax, *titles)
    legend(ax, [(point, "Chosen")])


def draw_held_out(ax: Axes, table: pd.DataFrame) -> None:
    """Each function's `correlation` in the sample, and `held_out`."""
    places = np.arange(len(table))
    ax.vlines(places, table["held_out"], table["correlation"], color=GREY, linewidth=THIN)
    (fitted,) = ax.plot(places, table["correlation"], **markers("o", INK, 8, hollow=True))
    (held_out,) = ax.plot(places, table["held_out"], **markers("D", BLUE, 5))
    style.zero_line(ax, vertical=False)
    ax.set(xlim=(-0.6, len(table) - 0.4), ylim=(min(0, table["held_out"].min()) - 0.05, 1.05))
    name_columns(ax, range(len(table)), table.index.tolist(), 0.95 * style.extent(ax)[0])
    axis_titles(ax, y="Correlation of the scores")
    legend(ax, [(fitted, "In the sample"), (held_out, "Held out")])
