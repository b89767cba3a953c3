"""Labels that find their places whenever the figure is drawn, and so survive any resizing.

This module imports matplotlib, so import it only when drawing.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from canonica.arrays import FloatArray
from canonica.plots.placement import LEADER_GAP, PADDING, nearest_points, place_labels
from canonica.plots.style import FONT, GREY, INK
from canonica.plots.text import write

MOST_MARKS = 2_000
# Tried in turn, until every required label has room.
FONT_FACTORS = (1.0, 0.85, 0.7, 0.55, 0.4)
SHAFT = np.linspace(0.03, 0.97, 32)


class Labels(Artist):
    """All the point labels of one Axes. Those added first get the best places."""

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self._ax = ax
        self._texts: list[Text] = []
        self._required: list[bool] = []
        self._font_sizes: list[float] = []
        self._anchors = self._marks = self._symbols = np.empty((0, 2))
        self._placed_for: object = None
        self._leaders = LineCollection([], colors=GREY, linewidths=0.4, zorder=2.5)
        ax.add_collection(self._leaders, autolim=False)
        self.set(zorder=0, in_layout=False)  # drawn before the texts that it moves
        ax.add_artist(self)

    def add(
        self,
        points: FloatArray,
        names: Iterable[str],
        required: bool = False,
        size: float = FONT,
        colour: str = INK,
        **options: Any,
    ) -> None:
        """A label that is not `required` is hidden if there is no room near its point."""
        for (x, y), name in zip(points, names, strict=True):
            self._texts.append(write(self._ax, x, y, name, size, colour, zorder=6, **options))
        self._required += [required] * len(points)
        self._font_sizes += [size] * len(points)
        self._anchors = np.vstack([self._anchors, points])

    def avoid(self, points: FloatArray, firmly: bool = False) -> None:
        points = points[:: len(points) // MOST_MARKS + 1]
        if firmly:
            self._symbols = np.vstack([self._symbols, points])
        else:
            self._marks = np.vstack([self._marks, points])

    def avoid_spokes(self, tips: FloatArray) -> None:
        """Keep clear of lines from the origin to these points."""
        self.avoid((SHAFT[:, None, None] * tips).reshape(-1, 2))

    def draw(self, renderer: RendererBase) -> None:
        ax = self._ax
        state = ax.bbox.bounds, ax.viewLim.bounds, type(renderer), len(self._texts)
        if self._texts and state != self._placed_for:
            self._place(renderer)
            self._placed_for = state

    def _place(self, renderer: RendererBase) -> None:
        ax, pixels = self._ax, float(np.asarray(renderer.points_to_pixels(1.0)))
        to_points = ax.transData + Affine2D().translate(*-ax.bbox.p0).scale(1 / pixels)
        anchors, required = to_points.transform(self._anchors), np.array(self._required)
        marks, symbols = to_points.transform(self._marks), to_points.transform(self._symbols)
        origin = to_points.transform((0, 0))
        frame = np.array(ax.bbox.size) / pixels
        wanted = required & ((anchors >= 0) & (anchors <= frame)).all(axis=1)
        for factor in FONT_FACTORS:
            sizes = self._measure(renderer, factor) / pixels
            centres = place_labels(anchors, sizes, required, marks, symbols, frame, origin)
            shown = ~np.isnan(centres[:, 0])
            if shown[wanted].all():
                break

        to_data = to_points.inverted().transform
        places = to_data(np.where(shown[:, None], centres, anchors))
        for text, place, is_shown in zip(self._texts, places, shown, strict=True):
            text.set(position=place, visible=bool(is_shown))
        ends = nearest_points(anchors, centres, sizes / 2 + PADDING)
        far = np.linalg.norm(ends - anchors, axis=1) > LEADER_GAP
        self._leaders.set_segments(list(np.stack([self._anchors[far], to_data(ends[far])], axis=1)))

    def _measure(self, renderer: RendererBase, factor: float) -> FloatArray:
        for text, size in zip(self._texts, self._font_sizes, strict=True):
            text.set(visible=True, fontsize=size * factor)
        return np.array([text.get_window_extent(renderer).size for text in self._texts])
