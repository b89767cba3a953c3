"""Held-out correlations and permutation tests of a nonlinear search."""

from dataclasses import dataclass

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.inference.arrangements import free
from canonica.inference.batches import Run
from canonica.inference.nulls import TIE, permuted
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
    basis = orthonormal(procedure.values, rows)[0]
    kept = basis @ (basis.T @ other[0]) * beyond_linear
    moved = other[0] - kept

    def statistic(permutations: IntArray) -> FloatArray:
        others = kept + moved[permutations]
        found = np.empty(len(others))
        for chose, fit in procedure.run(rows, others)[1]:
            found[chose] = -np.log1p(-fit.square)
        if beyond_linear:
            found += np.log1p(-Training(procedure, rows, others).linear.square)
        return found

    if beyond_linear and len(procedure.forms) > 1 and procedure.choose(rows, other).chosen[0] == 0:
        return 1.0  # the linear fit was kept, so there is no gain
    observed, null = permuted(
        statistic, len(rows), free(len(rows)), count, BATCH_ROWS // len(rows), run
    )
    return float((1 + np.sum(null >= observed - TIE)) / (1 + count))
