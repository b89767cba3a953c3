"""Names for the kinds of array that the layers hand to each other."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.intp]
BoolArray = NDArray[np.bool_]
Matrix: TypeAlias = Any
"""A 2-D array or a SciPy sparse array, whose stubs have no common type."""


class Columns(Protocol):
    """Adjacent columns that give any of their rows as a matrix; a 2-D array is one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, rows: slice | IntArray, /) -> NDArray[Any]: ...


def is_sparse(values: object) -> bool:
    """Without importing scipy.sparse."""
    return hasattr(values, "tocsr")
