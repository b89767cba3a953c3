"""Words and numbers on a figure. Users' names are drawn as they are, and never as mathematics."""

from __future__ import annotations

import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from canonica.plots.style import FONT, GREY, INK, SMALL_FONT, TITLE_FONT, extent

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.text import Text

LONGEST_NAME = 32
MINUS = "\N{MINUS SIGN}"
# Of ordinary text, in font sizes.
CHARACTER_WIDTH, LINE_HEIGHT = 0.62, 1.3


def display_names(names: Iterable[object], limit: int = LONGEST_NAME) -> list[str]:
    """Long names lose their middle, and are numbered if that makes them alike."""
    whole = [_drawable(str(name)) for name in names]
    tail = limit // 3
    cut = [
        name if len(name) <= limit else f"{name[: limit - tail - 1]}…{name[-tail:]}"
        for name in whole
    ]
    counts, seen = Counter(cut), Counter[str]()
    for place, name in enumerate(cut):
        if counts[name] > 1 and name != whole[place]:
            seen[name] += 1
            cut[place] = f"{name} ({seen[name]})"
    return cut


def _drawable(text: str) -> str:
    """Write the code of a control character, or of one that no font has."""
    from canonica.plots.fonts import undrawable

    coded = undrawable(text) | {c for c in text if unicodedata.category(c) in ("Cc", "Cs")}
    return "".join(ascii(c)[1:-1] if c in coded else c for c in text)


def plain(text: str, size: float = FONT, colour: str = INK) -> dict[str, Any]:
    """The properties of a `Text` that shows exactly this."""
    from canonica.plots.fonts import families_for

    font = {"fontfamily": families_for(text.replace("\n", "")), "fontsize": size, "color": colour}
    return font | {"parse_math": False, "usetex": False}


def decimal(value: float, places: int = 2) -> str:
    """For numbers that cannot exceed 1, which APA style prints with no leading zero."""
    if np.isnan(value):
        return "n/a"
    return f"{value:z.{places}f}".replace("0.", ".", 1).replace("-", MINUS)


def percent(share: float) -> str:
    return f"{share:z.1%}".replace("-", MINUS)


def write(
    ax: Axes, x: float, y: float, text: str, size: float = FONT, colour: str = INK, **options: Any
) -> Text:
    """Centred text inside the axes, which the layout need not measure."""
    options = {"ha": "center", "va": "center", "in_layout": False, **options}
    return ax.text(x, y, text, **plain(text, size, colour), **options)


def axis_titles(ax: Axes, x: str = "", y: str = "") -> None:
    ax.set_xlabel(x, **plain(x, TITLE_FONT))
    ax.set_ylabel(y, **plain(y, TITLE_FONT))


def fitting_font(room: float, lines: float) -> float:
    """The usual size, or less if so many lines would overlap in `room` points."""
    return min(FONT, room / (lines * LINE_HEIGHT))


def text_width(names: Iterable[str]) -> float:
    """About that of the longest line, in points."""
    return CHARACTER_WIDTH * FONT * max(len(line) for name in names for line in name.split("\n"))


def name_rows(ax: Axes, places: Sequence[float], names: Sequence[str], height: float) -> None:
    """Names as ticks on the left, small enough to share `height` points."""
    ax.set_yticks(places, names, **plain("".join(names), fitting_font(height, len(names))))
    ax.tick_params(axis="y", length=0)


def name_columns(ax: Axes, places: Sequence[float], names: Sequence[str], width: float) -> None:
    """Names as ticks below, turned if they cannot stand side by side in `width` points."""
    options = plain("".join(names))
    if text_width(names) * len(names) > width:
        names = [name.replace("\n", ", ") for name in names]
        slanted = {"rotation": 45, "ha": "right", "va": "top", "rotation_mode": "anchor"}
        has_room = fitting_font(0.6 * width, len(names)) == FONT
        options |= slanted if has_room else {"rotation": 90}
        options["fontsize"] = fitting_font(width, len(names))
    ax.set_xticks(places, names, **options)
    ax.tick_params(axis="x", length=0)


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]], beside: bool = False) -> None:
    """Above the axes or beside them, where it covers nothing."""
    handles, names = zip(*entries, strict=True)
    widest = text_width(names) + 3 * FONT
    fitting = max(1, int(1.15 * extent(ax)[0] / widest))
    columns = -(-len(names) // -(-len(names) // fitting))  # rows of equal length
    place: dict[str, Any] = (
        {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
        if beside
        else {"loc": "lower left", "bbox_to_anchor": (0, 1.01), "ncols": columns}
    )
    place |= {"handletextpad": 0.5, "columnspacing": 1.4, "borderaxespad": 0, "borderpad": 0.2}
    # The names go in afterwards, as matplotlib hides those that start with an underscore.
    box = ax.legend(handles, [""] * len(names), frameon=False, fontsize=FONT, **place)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=name, **plain(name))


def footnote(ax: Axes, sentences: Iterable[str]) -> None:
    """Small print under the axes, for what a figure must say even without its caption."""
    if not (text := " ".join(filter(None, sentences))):
        return
    text = textwrap.fill(text, max(20, int(extent(ax)[0] / (0.53 * SMALL_FONT))))
    options: dict[str, Any] = {"ha": "center", "va": "top", **plain(text, SMALL_FONT, GREY)}
    below = ("axes fraction", ax.xaxis.label)
    ax.annotate(text, (0.5, 0), (0, -4), xycoords=below, textcoords="offset points", **options)
