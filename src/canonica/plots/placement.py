"""Choose places for labels, so that none overlaps another. All lengths are in points."""

import numpy as np

from canonica.arrays import BoolArray, FloatArray

ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
DIRECTIONS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
NEAR_GAPS = np.array([3.5, 9, 15, 23, 33, 45])
# From this gap on, a line joins the label to its point.
LEADER_GAP = 6.0
FAR_STEP, PADDING = 6.0, 1.0
# Costs, in points of distance from the anchor.
COVERED_MARK, COVERED_SYMBOL, CROSSING, INWARD = 11.0, 60.0, 80.0, 2.5
WORTH_SHOWING = 40.0
ALONG = np.linspace(0.1, 0.95, 9)


def place_labels(
    anchors: FloatArray,
    sizes: FloatArray,
    required: BoolArray,
    marks: FloatArray,
    symbols: FloatArray,
    frame: FloatArray,
    origin: FloatArray,
) -> FloatArray:
    """The centre of each label, served in order, or NaN if there is no room near its anchor.

    A `required` label may go anywhere in `frame`, a width and height. Labels would rather not
    cover `marks`, hardly ever cover `symbols` or anchors, and lean away from `origin`.
    """
    halves = sizes / 2 + PADDING
    centres = np.full(anchors.shape, np.nan)
    leaders, symbols = np.empty((0, 2)), np.unique(np.vstack([symbols, anchors]), axis=0)
    in_view = ((anchors >= 0) & (anchors <= frame)).all(axis=1)
    for k in np.flatnonzero(in_view):
        anchor, half, placed = anchors[k], halves[k], ~np.isnan(centres[:, 0])
        taken = centres[placed], halves[placed]
        options = _free(_around(anchor, half), half, frame, *taken)
        if not len(options) and required[k]:
            options = _free(_everywhere(anchor, frame), half, frame, *taken)[:200]
        if not len(options):
            continue
        ends = nearest_points(anchor, options, half)
        gaps = np.linalg.norm(ends - anchor, axis=1)
        paths = anchor + ALONG[:, None, None] * (ends - anchor)
        crossed = _inside(paths, *taken).any(axis=(0, 2)) & (gaps > LEADER_GAP)
        crossed |= _covered(options, half, leaders) > 0
        cost = (
            gaps
            + COVERED_MARK * _covered(options, half + 1.5, marks)
            + COVERED_SYMBOL * _covered(options, half + 1.5, symbols)
            + CROSSING * crossed
            - INWARD * _unit(options - anchor) @ _unit(anchor - origin)
        )
        best = cost.argmin()
        if required[k] or cost[best] < WORTH_SHOWING:
            centres[k] = options[best]
            if gaps[best] > LEADER_GAP:
                leaders = np.vstack([leaders, paths[:, best]])
    return centres


def nearest_points(anchors: FloatArray, centres: FloatArray, halves: FloatArray) -> FloatArray:
    """The point of each box that is nearest to its anchor."""
    return np.clip(anchors, centres - halves, centres + halves)


def _around(anchor: FloatArray, half: FloatArray) -> FloatArray:
    to_edge = np.clip(1.5 * DIRECTIONS, -1, 1) * half
    return (anchor + to_edge + NEAR_GAPS[:, None, None] * DIRECTIONS).reshape(-1, 2)


def _everywhere(anchor: FloatArray, frame: FloatArray) -> FloatArray:
    """A grid over the frame, the nearest places first."""
    steps = (np.arange(0, length, FAR_STEP) for length in frame)
    grid = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 2)
    return grid[np.linalg.norm(grid - anchor, axis=1).argsort()]


def _free(
    options: FloatArray,
    half: FloatArray,
    frame: FloatArray,
    centres: FloatArray,
    halves: FloatArray,
) -> FloatArray:
    options = options[((options >= half) & (options <= frame - half)).all(axis=1)]
    return options[~_inside(options, centres, halves + half).any(axis=1)]


def _inside(points: FloatArray, centres: FloatArray, halves: FloatArray) -> BoolArray:
    """With a last axis for the boxes."""
    across = np.abs(points[..., :1] - centres[:, 0]) < halves[..., 0]
    return across & (np.abs(points[..., 1:] - centres[:, 1]) < halves[..., 1])


def _covered(options: FloatArray, half: FloatArray, points: FloatArray) -> FloatArray:
    """How many points each option would hide. Past a few, more make little difference."""
    low, high = options.min(axis=0) - half, options.max(axis=0) + half
    near = points[((points > low) & (points < high)).all(axis=1)]
    return np.minimum(_inside(near, options, half).sum(axis=0), 6.0)


def _unit(vectors: FloatArray) -> FloatArray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
