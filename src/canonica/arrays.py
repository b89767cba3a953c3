"""Names for the kinds of array that the layers hand to each other."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.intp]
BoolArray = NDArray[np.bool_]


class Columns(Protocol):
    """Adjacent columns that give any of their rows as a matrix; a 2-D array is one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, rows: slice | IntArray, /) -> NDArray[Any]: ...
