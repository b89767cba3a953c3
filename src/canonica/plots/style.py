"""The one style of every figure. It is set on each artist, and never through rcParams."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from canonica.errors import OptionError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Size = tuple[float, float]
"""Width and height, in inches."""

INK, GREY, PALE = "#1a1a1a", "#767676", "#d9d9d9"
# Okabe and Ito's colours, ordered so that neighbours differ in lightness too.
BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7"
)  # fmt: skip
COLOURS = (BLUE, ORANGE, INK, SKY, VERMILION, GREEN, PURPLE)
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")
DASHES = ("solid", (0, (5, 2)), (0, (1, 1.4)), (0, (6, 1.5, 1, 1.5)), (0, (2.5, 1.2)), (0, (10, 2)))
BROWN = "#8a3b00"
"""For text that belongs to orange marks."""
TITLE_FONT, FONT, SMALL_FONT = 9.0, 8.0, 7.0
THIN, THICK = 0.6, 1.4
POINTS_PER_INCH = 72


@dataclass(frozen=True)
class Look:
    """How one series differs from the others, in colour and without it."""

    colour: str
    marker: str
    dashes: Any

    def points(self, **options: Any) -> dict[str, Any]:
        return markers(self.marker, self.colour, **options)

    def line(self, width: float = THICK) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": self.dashes, "linewidth": width, "marker": ""}


def look(number: int) -> Look:
    return Look(
        COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)], DASHES[number % len(DASHES)]
    )


def markers(
    marker: str, colour: str, size: float = 4.5, hollow: bool = False, **options: Any
) -> dict[str, Any]:
    """Options of `Axes.plot` for points that no line joins."""
    return {
        "linestyle": "",
        "marker": marker,
        "markersize": size,
        "color": colour,
        "markerfacecolor": "none" if hollow else colour,
        "markeredgewidth": 0.7,
        **options,
    }


def canvas(ax: Axes | None, size: Size) -> Axes:
    """The given axes, or those of a new pyplot figure, in our style."""
    from matplotlib.axes import Axes

    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    elif not isinstance(ax, Axes):
        raise OptionError(
            f"ax must be matplotlib Axes, not {type(ax).__name__}. Give other options by name."
        )
    ax.set_facecolor("white")
    ax.grid(False)
    ax.spines[:].set(linewidth=THIN, edgecolor=INK)
    ax.spines[["top", "right"]].set_visible(False)
    style_ticks(ax)
    return ax


def style_ticks(ax: Axes) -> None:
    ax.tick_params(labelsize=FONT, length=3, width=THIN, colors=INK)
    ax.locator_params(nbins=9, steps=[1, 2, 5, 10])


def hide_frame(ax: Axes) -> None:
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)


def hide_axes(ax: Axes) -> None:
    """Unlike `set_axis_off`, this keeps the place that a footnote hangs from."""
    hide_frame(ax)
    ax.set(xticks=[], yticks=[])


def equal_scales(ax: Axes) -> None:
    """Widen the limits, so that the axes keep their place in the layout."""
    is_shared = ax.get_shared_x_axes().get_siblings(ax) != [ax]
    is_shared |= ax.get_shared_y_axes().get_siblings(ax) != [ax]
    ax.set_aspect("equal", adjustable="box" if is_shared else "datalim")


def zero_line(ax: Axes, vertical: bool) -> None:
    (ax.axvline if vertical else ax.axhline)(0, color=PALE, linewidth=THIN, zorder=0.5)


def extent(ax: Axes) -> Size:
    """The width and height of the axes, in points."""
    scale = POINTS_PER_INCH / ax.figure.dpi
    return ax.bbox.width * scale, ax.bbox.height * scale
