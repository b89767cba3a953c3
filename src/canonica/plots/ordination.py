"""Biplots and triplots."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.plots import style
from canonica.plots.points import draw_cloud, sample_rows
from canonica.plots.style import BLUE, GREY, INK, ORANGE, SMALL_FONT, markers
from canonica.plots.text import axis_titles, display_names, legend

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

    from canonica.plots.labels import Labels

ARROW_REACH = 0.9
FACTOR_MARKERS = "s", "^", "D", "v", "P", "X", "*"
FACTOR_COLOURS = ORANGE, INK, "white"
FACTOR_INK = "#8a3b00"


@dataclass(frozen=True)
class Map:
    """Scores on two axes. The rows that most deserve a label come first."""

    titles: tuple[str, str]
    sites: pd.DataFrame | None = None
    species: pd.DataFrame | None = None
    arrows: pd.DataFrame | None = None
    centroids: dict[object, pd.DataFrame] = field(default_factory=dict)
    """The levels of each factor."""
    n_site_labels: int = 0
    n_species_labels: int = 0

    @property
    def arrow_scale(self) -> float:
        """The round multiplier that spreads the arrows about as widely as the points."""
        tables = [self.sites, self.species, *self.centroids.values()]
        reaches = [np.abs(own.to_numpy()).max(axis=0) for own in tables if own is not None]
        if self.arrows is None or not reaches:
            return 1.0
        reach = np.max(reaches, axis=0)
        room = np.maximum(reach, 0.6 * reach.max())  # equal scales leave room on the short axis
        needed = (np.abs(self.arrows.to_numpy()) / room).max()
        return float(f"{ARROW_REACH / needed:.2g}") if needed > 1e-9 else 1.0


def draw_map(ax: Axes, scores: Map) -> None:
    from canonica.plots.labels import Labels

    labels = Labels(ax)
    entries: list[tuple[Artist, str]] = []
    if scores.arrows is not None:
        _draw_arrows(ax, labels, scores.arrows * scores.arrow_scale)
    factors = zip(display_names(scores.centroids), scores.centroids.values(), strict=True)
    for k, (factor, levels) in enumerate(factors):
        options = markers(FACTOR_MARKERS[k % len(FACTOR_MARKERS)], FACTOR_INK, 5.5)
        options["markerfacecolor"] = FACTOR_COLOURS[k % len(FACTOR_COLOURS)]
        entries.append((ax.plot(*levels.to_numpy().T, zorder=4, **options)[0], factor))
        labels.add(levels.to_numpy(), display_names(levels.index), True, colour=FACTOR_INK)
    if scores.species is not None:
        points = _named_points(labels, scores.species, scores.n_species_labels, BLUE, "italic")
        (drawn,) = ax.plot(*points.T, zorder=3, **markers("+", BLUE) | {"markeredgewidth": 0.9})
        entries.insert(0, (drawn, "Species"))
    if scores.sites is not None:
        _named_points(labels, scores.sites, scores.n_site_labels, GREY, "normal")
        entries.insert(0, (draw_cloud(ax, scores.sites.to_numpy(), GREY, hollow=True), "Sites"))

    style.zero_line(ax, vertical=True)
    style.zero_line(ax, vertical=False)
    ax.spines[:].set_visible(True)
    ax.margins(0.08)
    style.equal_scales(ax)
    axis_titles(ax, *scores.titles)
    if entries:
        legend(ax, entries)


def _named_points(
    labels: Labels, table: pd.DataFrame, count: int, colour: str, slant: str
) -> FloatArray:
    """Label the first rows, and return those with as many others as can be drawn."""
    points, names = table.to_numpy(), display_names(table.index[:count])
    labels.add(points[:count], names, size=SMALL_FONT, colour=colour, fontstyle=slant)
    labels.avoid(points)
    return np.vstack([points[:count], points[count:][sample_rows(len(points[count:]))]])


def _draw_arrows(ax: Axes, labels: Labels, arrows: pd.DataFrame) -> None:
    from matplotlib.patches import FancyArrowPatch

    tips = arrows.to_numpy()
    for x, y in tips:
        arrow = FancyArrowPatch(
            (0, 0), (x, y), arrowstyle="-|>", mutation_scale=8, shrinkA=0, shrinkB=0
        )
        arrow.set(color=INK, linewidth=0.9, zorder=3.5, in_layout=False)
        ax.add_artist(arrow)
    ax.update_datalim(np.vstack([tips, [0, 0]]))
    labels.add(tips, display_names(arrows.index), required=True, fontweight="bold")
    labels.avoid_spokes(tips)
