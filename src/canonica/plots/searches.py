"""Figures of a nonlinear search and of a plan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from canonica.arrays import FloatArray
from canonica.plots.points import draw_cloud
from canonica.plots.style import BLUE, GREY, INK, ORANGE, THICK, THIN, VERMILION, look, markers
from canonica.plots.text import axis_titles, legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_before_and_after(
    ax: Axes, before: FloatArray, after: FloatArray, names: Sequence[str]
) -> None:
    ax.axline((0, 0), slope=1, color=GREY, linewidth=THIN, zorder=0.5)
    clouds = draw_cloud(ax, before, ORANGE, hollow=True), draw_cloud(ax, after, BLUE)
    axis_titles(ax, "x variate", "y variate")
    legend(ax, list(zip(clouds, names, strict=True)))


def draw_curves(
    ax: Axes, x: FloatArray, curves: Sequence[tuple[FloatArray, str]], titles: tuple[str, str]
) -> None:
    lines = [(ax.plot(x, y, **look(k).line())[0], name) for k, (y, name) in enumerate(curves)]
    axis_titles(ax, *titles)
    if len(lines) > 1:
        legend(ax, lines)


def draw_chains(ax: Axes, steps: FloatArray, traces: FloatArray, linear: float) -> None:
    """`traces` has a column for each chain."""
    others = ax.plot(steps, traces, color=BLUE, linewidth=THIN, alpha=0.35)
    best = traces[:, traces[-1].argmax()]
    (line,) = ax.plot(
        steps, best, color=INK, linewidth=THICK, marker="o" * (len(steps) < 25), markersize=3
    )
    level = ax.axhline(linear, **look(1).line())
    ax.locator_params(axis="x", integer=True)
    axis_titles(ax, "Step", "Correlation in the sample")
    rest = [(others[0], "Other chains")] * (len(others) > 1)
    legend(ax, [(line, "Best chain"), *rest, (level, "Linear fit")])


def draw_plan(
    ax: Axes,
    x: FloatArray,
    band: Sequence[FloatArray],
    chosen: tuple[float, float],
    target: float,
    titles: tuple[str, str],
    level: float,
) -> None:
    """`band` has the predictions along `x`, and their lower and upper limits."""
    area = ax.fill_between(x, band[1], band[2], facecolor="#f0f0f0", edgecolor=GREY, linewidth=THIN)
    entries = [
        (ax.plot(x, band[0], color=INK, linewidth=THICK)[0], "Predicted"),
        (area, f"{100 * level:g}% prediction band"),
        (ax.plot(*chosen, **markers("D", VERMILION, 6, zorder=4))[0], "Plan"),
    ]
    if np.isfinite(target):
        entries.append((ax.axhline(target, **look(1).line(THIN * 1.5)), "Target"))
    axis_titles(ax, *titles)
    legend(ax, entries)
