"""One pass over the rows: the matrix of cross-products."""

from collections.abc import Callable
from functools import partial

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.core.blocks import Rows
from canonica.errors import DataError

Mixer = Callable[[FloatArray], FloatArray]


class NonFiniteError(DataError):
    """A value was missing, infinite or too large to square. Callers find out which, and where."""

    def __init__(self) -> None:
        super().__init__("The data hold missing, infinite or extremely large values.")


def cross_products(rows: Rows, mix: Mixer | None = None) -> FloatArray:
    """Sum B'B over the blocks, where B is the block or, given `mix`, `mix(block)`."""
    return _finite(rows.total(partial(gram_of, mix=mix)))


def combining(combinations: FloatArray) -> Mixer:
    """The mixer that multiplies a block by a matrix."""
    return partial(_combine, combinations)


def replacing(square: FloatArray) -> Mixer:
    """As `combining`, but with no work for the columns that a square matrix leaves alone."""
    changed = np.flatnonzero((square != np.eye(len(square))).any(axis=0))
    return partial(_replace, changed, square[:, changed])


def _combine(combinations: FloatArray, block: FloatArray) -> FloatArray:
    return (combinations.T @ block.T).T  # keeps the block's column-major layout


def _replace(changed: IntArray, combinations: FloatArray, block: FloatArray) -> FloatArray:
    block[:, changed] = _combine(combinations, block)
    return block


def gram_of(block: FloatArray, mix: Mixer | None = None) -> FloatArray:
    if mix is not None:
        block = mix(block)
    with np.errstate(invalid="ignore", over="ignore"):
        return _finite(block.T @ block)


def _finite(gram: FloatArray) -> FloatArray:
    if not gram.diagonal().max() < 1e300:
        raise NonFiniteError
    return gram
