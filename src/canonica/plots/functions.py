"""Charts with one value for each function or axis."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from canonica.plots.style import BLUE, GREY, INK, PALE, SMALL_FONT, THIN, extent, markers
from canonica.plots.text import (
    CHARACTER_WIDTH,
    axis_titles,
    decimal,
    legend,
    name_columns,
    percent,
    write,
)

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

BAR_COLOURS = BLUE, PALE


def draw_shares(ax: Axes, series: dict[str, pd.Series], title: str) -> None:
    """Bars of percentages: one or two series, of which the second follows the first."""
    shares = pd.concat(series.values())
    entries: list[tuple[Artist, str]] = []
    start = 0
    for (name, own), colour in zip(series.items(), BAR_COLOURS, strict=False):
        places = start + np.arange(len(own))
        bars = ax.bar(places, 100 * own, 0.7, color=colour, edgecolor=INK, linewidth=THIN)
        entries.append((bars[0], name))
        start += len(own)
    top = 100 * shares.max() or 1.0
    size = min(SMALL_FONT, extent(ax)[0] / len(shares) / (6 * CHARACTER_WIDTH))
    for place, share in enumerate(shares):
        write(ax, place, 100 * max(share, 0) + 0.015 * top, percent(share), size, va="bottom")
    ax.set_ylim(min(0, 100 * shares.min()), 1.1 * top)
    _name_categories(ax, shares.index.tolist())
    axis_titles(ax, y=title)
    if len(entries) > 1:
        legend(ax, entries)


def draw_correlations(ax: Axes, table: pd.DataFrame) -> None:
    """`correlation` and, from a test, the `joint` statistic, its `critical` value and its `p`."""
    places, names = np.arange(len(table)), table.index.tolist()
    ring = markers("o", INK, 8, hollow=True, clip_on=False, zorder=4)
    (own,) = ax.plot(places, table["correlation"], **ring)
    if "joint" in table:
        null = ax.bar(places, table["critical"], 0.5, color=PALE, edgecolor=GREY, linewidth=THIN)
        (joint,) = ax.plot(places, table["joint"], **markers("D", BLUE, 4), clip_on=False, zorder=3)
        entries: list[tuple[Artist, str]] = [
            (own, "r"),
            (joint, "Tested, √(1 \N{MINUS SIGN} Λ)"),
            (null[0], "95% of its null"),
        ]
        legend(ax, entries)
        names = [f"{name}\n{_p_phrase(p)}" for name, p in table["p"].items()]
    ax.set_ylim(0, 1.04)
    _name_categories(ax, names)
    axis_titles(ax, y="Canonical correlation")


def _p_phrase(p: float) -> str:
    if np.isnan(p):
        return "no test"
    return "p < .001" if p < 0.001 else f"p = {decimal(p, 3)}"


def _name_categories(ax: Axes, names: list[str]) -> None:
    margin = 0.6 + max(0, 3 - len(names)) / 2  # so that one bar does not fill the axes
    ax.set_xlim(-margin, len(names) - 1 + margin)
    name_columns(ax, range(len(names)), names, 0.95 * extent(ax)[0])
