"""Errors in the canonical correlations of hard data, against 80-digit arithmetic."""

import mpmath
import numpy as np

import canonica as cn

CASES = {  # condition number of each set, offset of every column, the error allowed
    "condition number 1e6": (1e6, 0.0, 1e-10),
    "condition number 1e8": (1e8, 0.0, 1e-8),
    "offsets of 1e9": (3.0, 1e9, 1e-12),
}


def hard_sets(condition: float, offset: float, seed: int) -> list[np.ndarray]:
    """Related sets whose ill condition comes from near dependence, which no rescaling removes."""
    rng = np.random.default_rng(seed)
    shared = rng.standard_normal((150, 5))
    sets = []
    for width in (5, 4):
        plain = shared @ rng.standard_normal((5, width)) / 2 + rng.standard_normal((150, width))
        basis = np.linalg.qr(plain - plain.mean(axis=0)).Q * 150**0.5
        turn = np.linalg.qr(rng.standard_normal((width, width))).Q
        sets.append(basis * np.geomspace(1, 1 / condition, width) @ turn + offset)
    return sets


def exact_correlations(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    with mpmath.workdps(80):
        bases = []
        for values in (x, y):
            matrix = mpmath.matrix(values.tolist())
            ones = mpmath.ones(len(values), 1)
            centred = matrix - ones * (ones.T * matrix) / len(values)
            bases.append(centred * mpmath.inverse(mpmath.cholesky(centred.T * centred)).T)
        cosines = mpmath.svd_r(bases[0].T * bases[1], compute_uv=False)
        return np.array([float(value) for value in cosines])


def worst_error(condition: float, offset: float, seeds: int) -> float:
    sets = (hard_sets(condition, offset, seed) for seed in range(seeds))
    return max(
        np.abs(cn.cancor(x, y).correlations - exact_correlations(x, y)).max() for x, y in sets
    )


if __name__ == "__main__":
    for name, (condition, offset, allowed) in CASES.items():
        error = worst_error(condition, offset, seeds=50)
        print(f"{name:22} worst of 50: {error:.1e}   allowed: {allowed:.0e}")
