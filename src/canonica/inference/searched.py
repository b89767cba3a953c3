"""Held-out correlations and permutation tests of a nonlinear search."""

from dataclasses import dataclass

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.inference.arrangements import whole_groups
from canonica.inference.batches import Run
from canonica.inference.nulls import TIE, permuted
from canonica.inference.power import true_squares
from canonica.inference.procedure import Found, Procedure, Training, orthonormal, unit_variance

OUTER_FOLDS = 10
BATCH_ROWS = 4_000


@dataclass(frozen=True)
class Fold:
    training: IntArray
    test: IntArray
    found: Found
    linear: Found


def as_other(values: FloatArray) -> FloatArray:
    """The other set as a stack of one, on an orthonormal basis."""
    return orthonormal(values, np.arange(len(values)))[0][None, :, 1:]


def refit_folds(procedure: Procedure, other: FloatArray, run: Run) -> list[Fold]:
    folds = []
    for training, test in procedure.folds(np.arange(other.shape[1]), OUTER_FOLDS):
        found = procedure.run(training, other)[1][0][1]
        folds.append(Fold(training, test, found, Training(procedure, training, other).linear))
        run.advance(1)
    return folds


def held_out(folds: list[Fold], linear: bool = False) -> float:
    fits = [(fold.linear if linear else fold.found, fold.test) for fold in folds]
    u, v = unit_variance(np.hstack([(own.u[0, test], own.v[0, test]) for own, test in fits]))
    return float((u * v).mean())


def searched_p(
    procedure: Procedure, other: FloatArray, count: int, beyond_linear: bool, run: Run
) -> float:
    """Permute the other set or, to test only the gain over the linear fit, its residuals."""
    rows = np.arange(other.shape[1])
    kept, moved = _linear_model(procedure, other[0]) if beyond_linear else (0.0, other[0])

    def statistic(others: FloatArray) -> FloatArray:
        found = np.empty(len(others))
        for chose, fit in procedure.run(rows, others)[1]:
            found[chose] = -np.log1p(-fit.square)
        if beyond_linear:
            found += np.log1p(-Training(procedure, rows, others).linear.square)
        return found

    def flipped(rng: np.random.Generator, span: slice) -> FloatArray:
        signs = rng.choice([-1.0, 1.0], (span.stop - span.start, procedure.groups.max() + 1, 1))
        return statistic(kept + restored * signs[:, procedure.groups])

    observed, n = statistic(other)[0], len(rows)
    if beyond_linear and abs(observed) < TIE:  # the linear fit was kept
        return 1.0
    design, batch = whole_groups(procedure.groups), max(1, BATCH_ROWS // n)
    count = min(count, design.count - 1)
    nulls = [
        permuted(lambda orders: statistic(kept + moved[orders]), n, design, count, batch, run)[1]
    ]
    if beyond_linear:  # permuting assumes equal spread, and flipping signs symmetry: heed both
        leverages = (orthonormal(procedure.values, rows)[0] ** 2).sum(axis=1, keepdims=True)
        restored = moved * np.sqrt((1 - leverages.mean()) / (1 - leverages).clip(0.01))
        nulls.append(np.empty(count))
        run.batches(count, batch, flipped, nulls[-1].__setitem__)
    return max(float(1 + np.sum(null >= observed - TIE)) / (1 + count) for null in nulls)


def _linear_model(procedure: Procedure, other: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The linear part of the other set's variates, and their residuals.

    The fitted part also holds noise. Kept as if it were real, it would leave less for a search to
    gain in the replicates than in the data. So each correlation is first freed of its bias.
    """
    n, basis = len(other), orthonormal(procedure.values, np.arange(len(other)))[0][:, 1:]
    cross = basis.T @ other
    squares, turn = np.linalg.eigh(cross.T @ cross)
    squares, fitted = squares.clip(1e-30, 1 - 1e-15), basis @ cross @ turn
    true = true_squares(squares, n, *cross.shape)
    return fitted * np.sqrt(true / squares), (other @ turn - fitted) * np.sqrt(
        (1 - true) / (1 - squares)
    )
