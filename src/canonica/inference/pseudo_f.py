"""Permutation tests of an ordination (ter Braak and te Beest 2022).

The response and its weights stay. The residualized predictors are permuted, take the weights of
their new rows and are residualized again. One product with the response then serves every test.
"""

from collections.abc import Sequence

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.core.stacks import inverse_roots
from canonica.methods.correlation import completed
from canonica.methods.ordination import Decomposition

BATCH_CELLS, MAX_BATCH = 400_000, 125


class Moved:
    """The small matrices that describe permuted predictors X, once residualized."""

    def __init__(self, model: Decomposition, fixed: FloatArray | None = None) -> None:
        self._response = model.response.without(model.conditions[:, 1:]).compact()
        roots = model.root_weights
        self._roots = None if np.ptp(roots) < 1e-14 * roots[0] else roots
        raw = model.predictors if self._roots is None else model.predictors / roots[:, None]
        self._raw, self._c = np.ascontiguousarray(raw), model.conditions.shape[1]
        self._fixed = model.conditions if fixed is None else np.hstack([model.conditions, fixed])
        self.batch = min(BATCH_CELLS // (model.rank * max(self._response.shape)), MAX_BATCH)
        self.stays_orthonormal = self._roots is None and self._c == 1

    def __call__(self, permutations: IntArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """X'X, X'SS'X and X' times the fixed columns."""
        gathered = self._raw.take(permutations.T, axis=0, mode="clip")
        moved, own = gathered.transpose(1, 2, 0), np.eye(gathered.shape[2])
        if self._roots is not None:
            gathered *= self._roots[:, None, None]
            own = moved @ moved.mT
        products = (moved.reshape(-1, len(gathered)) @ self._fixed).reshape(*moved.shape[:2], -1)
        given = products[:, :, : self._c]
        return own - given @ given.mT, self._response.products(moved), products[:, :, self._c :]


class TermF:
    """The F of each term, over the residual of the whole model.

    A term is a subspace. With `marginal`, it is what the term adds to all others; otherwise the
    terms are successive runs of the basis vectors.
    """

    def __init__(self, model: Decomposition, terms: Sequence[FloatArray], marginal: bool) -> None:
        self._model, self._terms, self._marginal = model, terms, marginal
        self._moved = Moved(model)
        self._available = model.total - model.conditioned
        self.batch = self._moved.batch

    def __call__(self, permutations: IntArray) -> FloatArray:
        own, inertias, _ = self._moved(permutations)
        whitening = None if self._moved.stays_orthonormal else inverse_roots(own)
        if whitening is not None:
            inertias = whitening @ inertias @ whitening.mT
        shares = []
        for term in self._terms:
            if self._marginal and whitening is not None:
                term = np.linalg.qr(whitening @ term).Q
            shares.append((term * (inertias @ term)).sum(axis=(1, 2)) / term.shape[-1])
        fitted = np.trace(inertias, axis1=1, axis2=2)
        return np.column_stack(shares) / _mean_square(self._available, fitted, self._model)[:, None]


class AxisF:
    """The F of each axis: the first eigenvalue once the earlier axes are covariates.

    All that is left of the predictors is permuted, not only the later axes, which were chosen from
    the same data.
    """

    def __init__(self, model: Decomposition) -> None:
        sites = model.axes.sites
        self._model, self._values = model, model.axes.eigenvalues[: sites.shape[1]]
        turned = model.predictors @ completed(model.predictors.T @ sites)
        fixed = np.hstack([sites, model.averages(model.axes) * self._values])
        self._moved = Moved(Decomposition(model.response, model.conditions, turned), fixed)
        self._available = model.total - model.conditioned
        self.batch = self._moved.batch

    def __call__(self, permutations: IntArray) -> FloatArray:
        own, inertias, products = self._moved(permutations)
        on_axes, on_response = np.split(products, 2, axis=2)
        found, available = [], self._available
        for k, value in enumerate(self._values):
            whitening = inverse_roots(own)
            roots = np.linalg.eigvalsh(whitening @ inertias @ whitening.mT)
            found.append(roots[:, -1] / _mean_square(available, roots.sum(axis=1), self._model))
            a, b = on_axes[:, k + 1 :, k, None], on_response[:, k + 1 :, k, None]
            half = a * (b - value / 2 * a).mT
            own, inertias = own[:, 1:, 1:] - a * a.mT, inertias[:, 1:, 1:] - half - half.mT
            available -= value
        return np.column_stack(found)


def _mean_square(available: float, fitted: FloatArray, model: Decomposition) -> FloatArray:
    return np.maximum(available - fitted, 1e-13 * model.total) / model.residual_df
