"""Draw figures without pyplot, and measure what is on them."""

from itertools import combinations

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

AWKWARD = ["<script>x</script>", "=1+1", "$a_b$ & 5%", "_x", "Température (°C)"]


def blank(size=(6.5, 6.0)):
    figure = Figure(figsize=size, layout="constrained")
    FigureCanvasAgg(figure)
    return figure.add_subplot()


def drawn(draw, size=(6.5, 6.0), **options):
    ax = blank(size)
    assert draw(ax, **options) is ax
    ax.figure.canvas.draw()
    return ax


def labels(ax):
    return [text for text in ax.texts if text.get_visible()]


def texts(ax):
    """Labels, ticks, titles and legend entries."""
    legend = ax.get_legend().get_texts() if ax.get_legend() else []
    ticks = [*ax.get_xticklabels(), *ax.get_yticklabels()]
    return [*labels(ax), *legend, *ticks, ax.xaxis.label, ax.yaxis.label]


def words(ax):
    return [text.get_text() for text in texts(ax)]


def overlaps(some):
    boxes = [(text.get_text(), text.get_window_extent()) for text in some]
    return [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]


def outside(some, frame):
    frame = frame.padded(0.5)
    corners = {text.get_text(): text.get_window_extent().corners() for text in some}
    return [name for name, own in corners.items() if frame.count_contains(own) < 4]


def points(ax, marker):
    return np.vstack([line.get_xydata() for line in ax.lines if line.get_marker() == marker])


def number(text):
    return float(text.replace("\N{MINUS SIGN}", "-").rstrip("%"))
