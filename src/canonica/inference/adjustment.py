"""R² and adjusted R² of any subspace of an ordination's predictors (Peres-Neto et al. 2006)."""

import numpy as np

from canonica.arrays import FloatArray
from canonica.core.stacks import JITTER
from canonica.inference.arrangements import Arrangements, whole_groups
from canonica.inference.batches import Run
from canonica.inference.nulls import permuted
from canonica.inference.pseudo_f import Moved
from canonica.methods.ordination import Decomposition

MOST, FEWEST = 999, 10
# In a large table the permuted R² is tiny and steady, so few permutations do.
PRODUCTS, KEPT_CELLS = 1e9, 5e6


class Adjustment:
    """Chance explains rank/(n - 1). With unequal weights, it is measured by permutation."""

    def __init__(
        self, model: Decomposition, by_permutation: bool, given: Arrangements | None = None
    ) -> None:
        self._model, self._inertias = model, model.inertias(model.predictors)
        self._permuted = None
        basis, n = model.basis, len(model.conditions)
        if by_permutation and basis.size:
            moved = Moved(Decomposition(model.response, model.conditions[:, :1], basis))
            work = basis.size * min(model.response.shape)
            count = int(
                np.clip(min(PRODUCTS / work, KEPT_CELLS / basis.shape[1] ** 2), FEWEST, MOST)
            )
            rows = given or whole_groups(np.arange(n))
            count = rows.count - 1 if given else min(count, rows.count - 1)
            self._permuted = permuted(
                lambda orders: np.stack(moved(orders)[:2], axis=1),
                n,
                rows,
                count,
                moved.batch,
                Run(0),
            )[1]
        self.before = self._with_covariates(np.empty((model.rank, 0)))

    def inertia(self, subspace: FloatArray) -> float:
        return float((subspace * (self._inertias @ subspace)).sum())

    def r_squared(self, subspace: FloatArray) -> float:
        return self.inertia(subspace) / self._model.total

    def adjusted(self, subspace: FloatArray) -> float:
        """What the subspace adds to the adjusted R² of the covariates."""
        return self._with_covariates(subspace) - self.before

    def _with_covariates(self, subspace: FloatArray) -> float:
        model, c = self._model, self._model.n_covariates
        rank = c + subspace.shape[1]
        chance = rank / (model.n_sites - 1)
        if self._permuted is not None and rank:
            both = np.zeros((c + model.rank, rank))
            both[:c, :c], both[c:, c:] = np.eye(c), subspace
            own, inertias = (both.T @ self._permuted @ both).swapaxes(0, 1)
            fitted = np.linalg.solve(own + JITTER * np.eye(rank), inertias)
            chance = np.trace(fitted, axis1=1, axis2=2).mean() / model.total
        return float(
            1 - (1 - model.conditioned / model.total - self.r_squared(subspace)) / (1 - chance)
        )
