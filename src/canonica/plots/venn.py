"""Venn diagrams of two to four sets. Areas mean nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from canonica.arrays import FloatArray
from canonica.plots import style
from canonica.plots.style import TITLE_FONT, look
from canonica.plots.text import display_names, write

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Oval(NamedTuple):
    centre: tuple[float, float]
    radii: tuple[float, float]
    degrees: float
    name_at: tuple[float, float]
    name_alignment: str

    def outline(self) -> FloatArray:
        angles = np.linspace(0, 2 * np.pi, 121)
        ring = np.column_stack([np.cos(angles), np.sin(angles)])
        return self.centre + (ring * self.radii) @ self._rotation

    def depth(self, points: FloatArray) -> FloatArray:
        """About how far inside each point is; negative outside."""
        scaled = (points - self.centre) @ self._rotation.T / self.radii
        radius = np.linalg.norm(scaled, axis=1)
        return (1 - radius) * radius / (np.linalg.norm(scaled / self.radii, axis=1) + 1e-12)

    @property
    def _rotation(self) -> FloatArray:
        cos, sin = np.cos(np.radians(self.degrees)), np.sin(np.radians(self.degrees))
        return np.array([[cos, sin], [-sin, cos]])


_PAIR = (
    Oval((-0.55, 0), (1, 1), 0, (-0.5, 1.12), "right"),
    Oval((0.55, 0), (1, 1), 0, (0.5, 1.12), "left"),
)
LAYOUTS = {
    2: _PAIR,
    3: (*_PAIR, Oval((0, -0.95), (1, 1), 0, (0, -2.1), "center")),
    4: (
        Oval((-0.6, -0.4), (1.44, 0.9), 140, (-1.0, -1.5), "right"),
        Oval((-0.2, 0), (1.44, 0.9), 140, (-0.5, 1.3), "right"),
        Oval((0.2, 0), (1.44, 0.9), 40, (0.5, 1.3), "left"),
        Oval((0.6, -0.4), (1.44, 0.9), 40, (1.0, -1.5), "left"),
    ),
}


def draw_venn(
    ax: Axes, names: Sequence[object], regions: Mapping[tuple[int, ...], str], outside: str
) -> None:
    """`regions` has the text of each, under the positions of the sets that it lies in."""
    ovals = LAYOUTS[len(names)]
    for k, (oval, name) in enumerate(zip(ovals, display_names(names), strict=True)):
        ax.fill(*oval.outline().T, color=look(k).colour, alpha=0.1, linewidth=0)
        ax.plot(*oval.outline().T, **look(k).line(1.1))
        side = oval.name_alignment
        write(ax, *oval.name_at, name, TITLE_FONT, ha=side, fontweight="bold", in_layout=True)

    everything = np.vstack([[oval.name_at, *oval.outline()] for oval in ovals])
    (left, bottom), (right, top) = everything.min(axis=0), everything.max(axis=0)
    steps = np.linspace(left, right, 161), np.linspace(bottom, top, 161)
    grid = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 2)
    depths = np.array([oval.depth(grid) for oval in ovals])
    size = TITLE_FONT if len(ovals) < 4 else min(style.FONT, min(style.extent(ax)) / 36)
    for members, text in regions.items():
        signs = np.where(np.isin(range(len(ovals)), members), 1, -1)
        from_edges = (signs[:, None] * depths).min(axis=0)
        x, y = grid[from_edges > 0.85 * from_edges.max()].mean(axis=0)
        write(ax, x, y, text, size)
    write(ax, 0, bottom - 0.28, outside, in_layout=True)
    ax.set(xlim=(left - 0.1, right + 0.1), ylim=(bottom - 0.42, top + 0.12), aspect="equal")
    style.hide_axes(ax)
