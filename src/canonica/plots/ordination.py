"""Biplots and triplots."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.plots import style
from canonica.plots.points import draw_cloud, sample_rows
from canonica.plots.style import BLUE, BROWN, GREY, INK, ORANGE, SMALL_FONT, markers
from canonica.plots.text import axis_titles, display_names, legend

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

    from canonica.plots.labels import Labels

ARROW_REACH, LOPSIDED = 0.9, 4
ALWAYS_NAMED, FEW_SPECIES = 8, 100
FACTOR_MARKERS = "s", "^", "D", "v", "P", "X", "*"
FACTOR_COLOURS = ORANGE, BROWN, "white"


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
    is_linear: bool = False
    """Whether species are directions, whose length may be changed, and not places."""

    @property
    def species_scale(self) -> float:
        """A round multiplier, if species or sites would otherwise shrink to a blot."""
        if not self.is_linear or self.species is None or self.sites is None:
            return 1.0
        ratio = _reach(self.sites).max() / _reach(self.species).max()
        return 1.0 if 1 / LOPSIDED < ratio < LOPSIDED else float(f"{ratio:.1g}")

    @property
    def arrow_scale(self) -> float:
        """The round multiplier that spreads the arrows about as widely as the points."""
        species = None if self.species is None else self.species * self.species_scale
        tables = [self.sites, species, *self.centroids.values()]
        reaches = [_reach(own) for own in tables if own is not None]
        if self.arrows is None or not reaches:
            return 1.0
        reach = np.max(reaches, axis=0)
        room = np.maximum(reach, 0.6 * reach.max())  # equal scales leave room on the short axis
        needed = (np.abs(self.arrows.to_numpy()) / room).max()
        return float(f"{ARROW_REACH / needed:.2g}") if needed > 1e-9 else 1.0


def _reach(table: pd.DataFrame) -> FloatArray:
    return np.abs(table.to_numpy()).max(axis=0)


def draw_map(ax: Axes, scores: Map) -> None:
    from canonica.plots.labels import Labels

    labels = Labels(ax)
    entries: list[tuple[Artist, str]] = []
    if scores.arrows is not None:
        _draw_arrows(ax, labels, scores.arrows * scores.arrow_scale)
    factors = zip(display_names(scores.centroids), scores.centroids.values(), strict=True)
    for k, (factor, levels) in enumerate(factors):
        options = markers(FACTOR_MARKERS[k % len(FACTOR_MARKERS)], BROWN, 5.5)
        options["markerfacecolor"] = FACTOR_COLOURS[k % len(FACTOR_COLOURS)]
        entries.append((ax.plot(*levels.to_numpy().T, zorder=4, **options)[0], factor))
        labels.add(levels.to_numpy(), display_names(levels.index), True, colour=BROWN)
    if scores.species is not None:
        species = scores.species * scores.species_scale
        entries.insert(0, (_draw_species(ax, labels, species, scores.n_species_labels), "Species"))
    if scores.sites is not None:
        points, named = scores.sites.to_numpy(), scores.sites.iloc[: scores.n_site_labels]
        labels.add(named.to_numpy(), display_names(named.index), size=SMALL_FONT, colour=GREY)
        labels.avoid(points)
        entries.insert(0, (draw_cloud(ax, points, GREY, hollow=True), "Sites"))

    style.zero_line(ax, vertical=True)
    style.zero_line(ax, vertical=False)
    ax.spines[:].set_visible(True)
    ax.margins(0.08)
    style.equal_scales(ax)
    axis_titles(ax, *scores.titles)
    if entries:
        legend(ax, entries)


def _draw_species(ax: Axes, labels: Labels, species: pd.DataFrame, n_labels: int) -> Artist:
    named, others = np.split(species.to_numpy(), [n_labels])
    names = display_names(species.index[:n_labels])
    for rows, required in ((slice(ALWAYS_NAMED), True), (slice(ALWAYS_NAMED, None), False)):
        labels.add(named[rows], names[rows], required, SMALL_FONT, BLUE, fontstyle="italic")
    points = np.vstack([named, others[sample_rows(len(others))]])
    labels.avoid(points, firmly=len(points) <= FEW_SPECIES)
    return ax.plot(*points.T, zorder=3, **markers("+", BLUE, markeredgewidth=0.9))[0]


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
