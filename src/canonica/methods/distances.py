"""Distances between sites, and their inner products."""

import numpy as np

from canonica.arrays import FloatArray, Matrix, is_sparse
from canonica.core.threads import run_in_order
from canonica.methods.responses import Kernel

BLOCK_CELLS, MAX_BLOCK_ROWS = 1_000_000, 200
BINARY = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
OF_ABUNDANCES = ("braycurtis", "jensenshannon")
FROM_ALL_ROWS = ("mahalanobis", "seuclidean")
DISTANCES = (
    *("braycurtis", "canberra", "chebyshev", "cityblock", "correlation", "cosine", "euclidean"),
    *("hamming", "jensenshannon", "minkowski", "sqeuclidean", *BINARY, *FROM_ALL_ROWS),
)


def distances(table: Matrix, name: str, others: Matrix | None = None) -> FloatArray:
    """SciPy's, between blocks of rows: on every core, and with no dense copy of a sparse table."""
    from scipy.spatial import distance

    (n, m), columns = table.shape, table if others is None else others
    step = n if name in FROM_ALL_ROWS else min(max(BLOCK_CELLS // m, 1), MAX_BLOCK_ROWS)
    result = np.empty((n, columns.shape[0]))

    def block(source: Matrix, start: int) -> np.ndarray:
        rows = source[start : start + step]
        rows = np.ascontiguousarray(rows.toarray() if is_sparse(rows) else rows, dtype=float)
        return rows != 0 if name in BINARY else rows

    def fill(start: int) -> None:
        own, rows = block(table, start), slice(start, start + step)
        if others is None:
            result[rows, rows] = distance.squareform(distance.pdist(own, name))  # type: ignore[call-overload]
        for other in range(start + step if others is None else 0, result.shape[1], step):
            between = distance.cdist(own, block(columns, other), name)  # type: ignore[call-overload]
            result[rows, other : other + step] = between
            if others is None:
                result[other : other + step, rows] = between.T

    run_in_order(fill, range(0, n, step), lambda _: None)
    return result


def new_products(fitted: Matrix, name: str, power: int, kernel: Kernel, new: Matrix) -> FloatArray:
    """The rows that new sites would add to the kernel, but for a constant in each (Gower 1968)."""
    return (kernel.matrix.diagonal() - distances(new, name, fitted) ** power) / 2


def gower(squares: FloatArray) -> Kernel:
    """Double-centre squared distances, in place."""
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    squares *= -0.5
    return Kernel(squares)
