"""The leading singular pair of diag(a) C diag(b), for many a and b at once.

Lanczos iteration runs on all of them together, so that each step is two products with C.
"""

import numpy as np

from canonica.arrays import FloatArray
from canonica.methods.cleaning import column_norms, reciprocal

TOLERANCE = 1e-9
FIRST_CHECK, GROWTH = 20, 1.4


def leading_pairs(
    cross: FloatArray, left: FloatArray, right: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The singular values, then both vectors. Arguments and results have a row for each scaling."""
    if cross.shape[0] < cross.shape[1]:
        values, second, first = leading_pairs(cross.T, right, left)
        return values, first, second
    second = _right_vectors(cross, left**2, right)
    first = (second * right) @ cross.T * left
    values = column_norms(first.T)
    return values, first * reciprocal(values)[:, None], second


def _right_vectors(cross: FloatArray, squares: FloatArray, right: FloatArray) -> FloatArray:
    count, size = right.shape
    found, active = np.empty((count, size)), np.arange(count)
    start = np.random.default_rng(0).standard_normal(size)
    following = np.tile(start / np.linalg.norm(start), (count, 1))
    basis, diagonal, beside = np.empty((count, 0, size)), np.empty((count, 0)), np.empty((count, 0))
    while len(active):
        done = basis.shape[1]
        more = min(size, max(FIRST_CHECK, int(GROWTH * done))) - done
        basis = np.concatenate([basis, np.empty((len(active), more, size))], axis=1)
        diagonal, beside = (
            np.hstack([own, np.empty((len(active), more))]) for own in (diagonal, beside)
        )
        for step in range(done, done + more):
            basis[:, step], known = following, basis[:, : step + 1]
            following = ((following * right) @ cross.T * squares) @ cross * right
            diagonal[:, step] = np.vecdot(following, basis[:, step])
            for _ in range(2):  # one pass leaves the rounding error of what it removed
                following -= ((known @ following[:, :, None]).mT @ known)[:, 0]
            norms = column_norms(following.T)
            beside[:, step] = norms * (norms > 1e-13 * diagonal[:, 0])
            following *= reciprocal(beside[:, step])[:, None]
        values, rotations = _leading_of_tridiagonals(diagonal, beside)
        found[active] = (rotations[:, None] @ basis)[:, 0]
        going = (beside[:, -1] * np.abs(rotations[:, -1]) > TOLERANCE * values) & (
            done + more < size
        )
        active, basis, diagonal, beside, following, squares, right = (
            own[going] for own in (active, basis, diagonal, beside, following, squares, right)
        )
    return found


def _leading_of_tridiagonals(
    diagonal: FloatArray, beside: FloatArray
) -> tuple[FloatArray, FloatArray]:
    from scipy.linalg.lapack import dstemr

    size = diagonal.shape[1]
    values, vectors = np.empty(len(diagonal)), np.empty(diagonal.shape)
    for k, (main, off) in enumerate(zip(diagonal, beside.copy(), strict=True)):
        _, value, vector, _ = dstemr(main, off, 2, 0.0, 0.0, size, size)  # 2 selects by position
        values[k], vectors[k] = value[0], vector[:, 0]
    return values, vectors
