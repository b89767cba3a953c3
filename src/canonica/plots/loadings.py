"""Loadings as intervals, as a path diagram and in a circle.

Every table has a row for each set and variable.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray
from canonica.plots import style
from canonica.plots.style import BLUE, BROWN, GREY, INK, PALE, THIN, VERMILION, look
from canonica.plots.text import (
    axis_titles,
    decimal,
    display_names,
    fitting_font,
    legend,
    name_rows,
    text_width,
    write,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Across a path diagram, from its middle.
VARIATE, BEND, NAME = 0.3, 0.72, 1.0


def sets_of(index: pd.Index) -> Iterator[tuple[str, BoolArray, list[str]]]:
    """Each set's name, its rows, and its variables as they are drawn."""
    roles, names = index.get_level_values(0), np.array(display_names(index.get_level_values(1)))
    for role in roles.unique():
        rows = np.asarray(roles == role)
        yield role, rows, names[rows].tolist()


def draw_loadings(
    ax: Axes,
    loadings: pd.DataFrame,
    bounds: tuple[pd.DataFrame, pd.DataFrame] | None,
    title: str,
    functions: list[str],
) -> None:
    """A row for each variable, with a marker for each function."""
    places, ticks, names, headings = np.empty(len(loadings)), list[float](), [], []
    for role, rows, own in sets_of(loadings.index):
        headings.append(len(ticks))
        places[rows] = len(ticks) + 1 + np.arange(len(own))
        ticks += [len(ticks), *places[rows]]
        names += [f"Set {role}", *own]
    ax.hlines(places, -1.03, 1.03, color="#efefef", linewidth=THIN, zorder=0)
    ax.axvline(0, color=GREY, linewidth=THIN, zorder=1)

    entries, count = [], loadings.shape[1]
    for k, function in enumerate(loadings.columns):
        y = places + (k - (count - 1) / 2) * min(0.26, 0.75 / count)
        if bounds is not None:
            lower, upper = (own[function] for own in bounds)
            ax.hlines(y, lower, upper, color=look(k).colour, linewidth=1.1)
        entries.append((ax.plot(loadings[function], y, **look(k).points())[0], functions[k]))
    ax.set(xlim=(-1.03, 1.03), ylim=(len(ticks) - 0.4, -0.5), xticks=np.linspace(-1, 1, 5))
    name_rows(ax, ticks, names, style.extent(ax)[1])
    for place in headings:
        ax.yaxis.get_major_ticks()[place].label1.set_fontweight("bold")
    ax.spines["left"].set_visible(False)
    axis_titles(ax, title)
    legend(ax, entries)


def draw_path(ax: Axes, loadings: pd.Series, r: float, threshold: float) -> None:
    """Variables, their loadings and the two variates of the function that names the series."""
    from matplotlib.transforms import ScaledTranslation

    sets = list(sets_of(loadings.index))
    height = max(3, *(len(names) for _, _, names in sets))
    across, down = style.extent(ax)
    wanted = sum(text_width(names) for _, _, names in sets)
    size = min(fitting_font(down, 1.7 * height), style.FONT * max(0.75, 0.6 * across / wanted))
    outline: dict[str, Any] = {"facecolor": "white", "edgecolor": INK, "linewidth": THIN}
    for side, (role, rows, names) in zip((-1, 1), sets, strict=True):
        places = (len(names) - 1) / 2 - np.arange(len(names))
        # A fixed distance from the names, however narrow long ones make the axes.
        em = size / style.POINTS_PER_INCH
        shift = ScaledTranslation(-side * 2.1 * em, 0.8 * em, ax.figure.dpi_scale_trans)
        for y, name, value in zip(places, names, loadings[rows], strict=True):
            weight = "bold" if abs(value) >= threshold else "normal"
            ax.plot(side * np.array([NAME, BEND, VARIATE]), [y, y, 0], **_path_line(value))
            number = write(ax, side * NAME, y, decimal(value), size, transform=ax.transData + shift)
            number.set(fontweight=weight, bbox={"color": "white", "pad": 0})
            box = write(ax, side * NAME, y, name, size, ha="left" if side > 0 else "right")
            box.set(bbox=outline | {"boxstyle": "square,pad=0.3"}, in_layout=True)
        circle = outline | {"boxstyle": "circle,pad=0.5", "facecolor": "#f0f0f0"}
        write(ax, side * VARIATE, 0, f"{loadings.name}\nof {role}", bbox=circle)
    ax.plot([-VARIATE, VARIATE], [0, 0], **_path_line(r, INK))
    write(ax, 0, 0, f"r = {decimal(r)}\n", va="baseline", linespacing=0.9)
    ax.set(xlim=(-1.05 * NAME, 1.05 * NAME), ylim=(-height / 2, height / 2))
    style.hide_axes(ax)


def _path_line(value: float, colour: str = BLUE) -> dict[str, Any]:
    sign = {"color": VERMILION, "dashes": (3, 1.5)} if value < 0 else {"color": colour}
    return {"linewidth": 0.4 + 2.2 * abs(value), "solid_capstyle": "butt"} | sign


def draw_circle(ax: Axes, correlations: pd.DataFrame) -> None:
    """The columns name the two axes."""
    from canonica.plots.labels import Labels

    labels, entries = Labels(ax), []
    angles = np.linspace(0, 2 * np.pi, 181)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    ax.plot(*ring.T, color=GREY, linewidth=THIN)
    ax.plot(*(ring * np.sqrt(0.5)).T, color=PALE, linewidth=THIN, linestyle="dashed")
    labels.avoid(ring[::6])
    for k, (role, rows, names) in enumerate(sets_of(correlations.index)):
        tips, own = correlations.to_numpy()[rows], look(k)
        spokes = np.stack([0 * tips, tips, np.nan * tips], axis=1).reshape(-1, 2)
        ax.plot(*spokes.T, **own.line(0.7))
        entries.append((ax.plot(*tips.T, **own.points())[0], f"Set {role}"))
        labels.add(tips, names, required=True, colour=(BLUE, BROWN)[k])
        labels.avoid_spokes(tips)
    style.zero_line(ax, vertical=True)
    style.zero_line(ax, vertical=False)
    ticks = np.linspace(-1, 1, 5)
    ax.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), xticks=ticks, yticks=ticks, aspect="equal")
    axis_titles(ax, *correlations.columns)
    legend(ax, entries)
