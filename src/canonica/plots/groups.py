"""Scores of cases in known groups."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from canonica.arrays import FloatArray, IntArray
from canonica.plots import style
from canonica.plots.points import marker_weight, sample_rows
from canonica.plots.style import INK, look
from canonica.plots.text import axis_titles, display_names, legend, name_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_IN_LEGEND, MOST_NAMED = 12, 60


@dataclass(frozen=True)
class Groups:
    scores: FloatArray
    """With one or two columns."""
    codes: IntArray
    """Each row's position in `centroids`."""
    weights: FloatArray
    centroids: pd.DataFrame
    sizes: FloatArray

    def covariance(self, group: int) -> FloatArray | None:
        """None if the group has too few cases to show its spread."""
        size, rows = self.sizes[group], self.codes == group
        if size <= self.scores.shape[1]:
            return None
        centred, weights = self.scores[rows] - self.centroids.to_numpy()[group], self.weights[rows]
        return (centred.T * weights) @ centred / weights.sum() * size / (size - 1)

    def drawn(self) -> Iterator[tuple[FloatArray, dict[str, Any]]]:
        """Each group's share of the points to draw, and their style."""
        rows = sample_rows(len(self.scores))
        size, alpha = marker_weight(len(rows))
        for k in range(len(self.centroids)):
            options = look(k).points(size=size, alpha=0.8 * alpha, markeredgewidth=0)
            yield self.scores[rows[self.codes[rows] == k]], options


def draw_ellipses(ax: Axes, groups: Groups, level: float, titles: tuple[str, str]) -> None:
    """Each ellipse would hold `level` of a normal group with that group's covariance."""
    from canonica.plots.labels import Labels

    centres, names = groups.centroids.to_numpy(), display_names(groups.centroids.index)
    angles = np.linspace(0, 2 * np.pi, 91)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(-2 * np.log1p(-level))
    entries, is_few = [], len(names) <= MOST_IN_LEGEND
    for k, (points, options) in enumerate(groups.drawn()):
        ax.plot(*points.T, **options)
        if (covariance := groups.covariance(k)) is not None:
            variances, directions = np.linalg.eigh(covariance)
            outline = centres[k] + ring * np.sqrt(np.maximum(variances, 0)) @ directions.T
            ax.plot(*outline.T, zorder=3, **look(k).line(1.1 if is_few else 0.6))
        entries.append((ax.plot(*centres[k], **_centroid(k))[0], names[k]))

    labels, largest = Labels(ax), np.argsort(-groups.sizes, kind="stable")[:MOST_NAMED]
    backing = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.8}
    labels.add(centres[largest], [names[k] for k in largest], is_few, bbox=backing)
    style.equal_scales(ax)
    axis_titles(ax, *titles)
    if is_few:
        legend(ax, entries)


def draw_strips(ax: Axes, groups: Groups, level: float, title: str) -> None:
    """For a single variate: a row for each group, with the interval that its ellipse becomes."""
    centres, rng = groups.centroids.to_numpy()[:, 0], np.random.default_rng(0)
    for k, (points, options) in enumerate(groups.drawn()):
        ax.plot(points[:, 0], k + rng.uniform(-0.28, 0.28, len(points)), **options)
        if (covariance := groups.covariance(k)) is not None:
            half = special.ndtri((1 + level) / 2) * np.sqrt(covariance.item())
            ends = centres[k] - half, centres[k] + half
            ax.plot(ends, [k, k], "|-", color=INK, linewidth=1, markersize=7, zorder=3)
        ax.plot(centres[k], k, **_centroid(k))
    ax.set_ylim(len(centres) - 0.5, -0.5)
    name_rows(ax, range(len(centres)), display_names(groups.centroids.index), style.extent(ax)[1])
    axis_titles(ax, title, *display_names(groups.centroids.index.names))


def _centroid(number: int) -> dict[str, Any]:
    edge = "white" if look(number).colour == INK else INK
    return look(number).points(size=7, markeredgecolor=edge, zorder=5)
