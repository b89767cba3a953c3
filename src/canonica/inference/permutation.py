"""The step-down permutation test of every canonical function (Winkler et al. 2020).

Step k leaves out the first k pairs of variates and permutes the rest of y. The permuted residuals
are weighted by their new rows and residualized on the covariates again, so that they lie in the
same space as the observed ones. Rows keep their identity, which any design needs.
"""

from itertools import product

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.core.stacks import JITTER
from canonica.inference.arrangements import Arrangements
from canonica.inference.batches import Run
from canonica.inference.cases import Cases
from canonica.inference.nulls import permuted

GATHERED_CELLS, BLOCK_ROWS = 100_000, 2_000
TASK_CELLS = 4_000_000
REWEIGHTINGS, TAIL_DF = 3, 4


class StepDown:
    """-ln(Wilks' lambda) of every step, for any rearrangement of y."""

    def __init__(self, cases: Cases) -> None:
        # With the weakest variates first, each step's matrix is a leading block of the next one's.
        self._c, self._p, self._q = cases.n_conditions, cases.p, cases.q
        self._y = np.ascontiguousarray(_resistant_residuals(cases)[:, ::-1])
        self._own = self._y.T @ self._y
        fixed = np.hstack([cases.values[:, : self._c], cases.values[:, cases.x][:, ::-1]])
        self._weights = None if cases.weights is None else cases.weights[:, None]
        self._fixed = np.ascontiguousarray(
            (fixed if self._weights is None else fixed * self._weights).T
        )
        is_constant = self._c == 1 and np.ptp(fixed[:, 0]) < 1e-13 * abs(fixed[0, 0])
        self._stays_orthonormal = is_constant and self._weights is None
        s = min(self._p, self._q)
        x, y = np.arange(self._p), self._p + np.arange(self._q)
        self._order = np.concatenate([x[:-s], y[:-s], np.column_stack([x[-s:], y[-s:]]).ravel()])

    def __call__(self, permutations: IntArray) -> FloatArray:
        p, q, s = self._p, self._q, min(self._p, self._q)
        products, own = self._products(permutations)
        given, between = products[:, : self._c], products[:, self._c :]
        joint = np.zeros((len(products), p + q, p + q))
        joint[:, :p, :p] = np.eye(p)
        joint[:, :p, p:], joint[:, p:, :p] = between, between.mT
        joint[:, p:, p:] = own
        is_free = self._stays_orthonormal
        if not is_free:
            joint[:, p:, p:] -= given.mT @ given
        joint += JITTER * np.eye(p + q)
        statistics = -_log_minors(joint[:, self._order[:, None], self._order])[:, ::-2][:, :s]
        return statistics if is_free else statistics + _log_minors(joint[:, p:, p:])[:, ::-1][:, :s]

    def _products(self, permutations: IntArray) -> tuple[FloatArray, FloatArray]:
        """Of the permuted y with the fixed columns, and with itself."""
        (count, n), q = permutations.shape, self._q
        products = np.zeros((count, len(self._fixed), q))
        own = self._own if self._weights is None else np.zeros((count, q, q))
        step = max(1, GATHERED_CELLS // (min(n, BLOCK_ROWS) * q))
        buffer = np.empty(min(step, count) * min(n, BLOCK_ROWS) * q)
        # A block of the fixed columns serves every permutation while it is in the cache.
        for first, start in product(range(0, n, BLOCK_ROWS), range(0, count, step)):
            rows, some = slice(first, first + BLOCK_ROWS), slice(start, start + step)
            chosen = permutations[some, rows]
            moved = buffer[: chosen.size * q].reshape(*chosen.shape, q)
            self._y.take(chosen, axis=0, out=moved, mode="clip")
            products[some] += self._fixed[:, rows] @ moved
            if self._weights is not None:
                own[some] += moved.mT @ (moved * self._weights[rows])
        return products, own


def _resistant_residuals(cases: Cases) -> FloatArray:
    """The y variates, less a fit on the covariates that gives outlying rows little weight.

    Least squares smears an outlier over the other rows, and permutations of such residuals have
    tails that are too light. The observed statistic is the same for either kind.
    """
    y, conditions = cases.values[:, cases.y], cases.values[:, : cases.n_conditions]
    if cases.n_conditions == 1:
        return y
    given = np.ones(len(y)) if cases.weights is None else cases.weights
    residuals, trust = y, np.ones(len(y))
    for _ in range(REWEIGHTINGS):  # towards the fit of a multivariate t
        scatter = (residuals.T * (given * trust)) @ residuals / trust.sum()
        distances = given * (residuals @ np.linalg.inv(scatter) * residuals).sum(axis=1)
        trust = 1 / (TAIL_DF + distances)
        weighted = conditions.T * (given * trust)
        residuals = y - conditions @ np.linalg.solve(weighted @ conditions, weighted @ y)
    return residuals


def _log_minors(matrices: FloatArray) -> FloatArray:
    return 2 * np.log(np.linalg.cholesky(matrices).diagonal(axis1=1, axis2=2)).cumsum(axis=1)


def permuted_statistics(
    cases: Cases, arrangements: Arrangements, count: int, run: Run
) -> tuple[FloatArray, FloatArray]:
    n = len(cases.values)
    size = TASK_CELLS // (16 * n + 16 * (cases.p + cases.q) ** 2)
    size = max(size, min(8, TASK_CELLS // n))
    return permuted(StepDown(cases), n, arrangements, count, size, run)
