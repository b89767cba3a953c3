"""Split a response into what the covariates explain, what the predictors add, and the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from canonica.arrays import FloatArray
from canonica.methods.responses import Axes, Response

# A smaller residual has lost too many digits to be found by subtraction.
NEARLY_PERFECT = 1e-5


@dataclass(frozen=True)
class Decomposition:
    response: Response
    conditions: FloatArray
    """An orthonormal basis for the covariates, after a first column of the roots of the weights."""
    predictors: FloatArray
    """One for what the predictors add. A subspace is given by orthonormal coordinates in it."""
    n_real_sites: int | None = None
    """If the rows only stand in for the sites."""

    @property
    def n_sites(self) -> int:
        return self.n_real_sites or len(self.conditions)

    @property
    def root_weights(self) -> FloatArray:
        return self.conditions[:, 0]

    @property
    def basis(self) -> FloatArray:
        """Of the covariates and the predictors."""
        return np.hstack([self.conditions[:, 1:], self.predictors])

    @property
    def rank(self) -> int:
        return self.predictors.shape[1]

    @property
    def n_covariates(self) -> int:
        return self.conditions.shape[1] - 1

    @property
    def residual_df(self) -> int:
        return self.n_sites - 1 - self.n_covariates - self.rank

    @cached_property
    def total(self) -> float:
        return self.response.total

    @cached_property
    def conditioned(self) -> float:
        return float(self.inertias(self.conditions[:, 1:]).trace())

    @cached_property
    def axes(self) -> Axes:
        return self.response.axes_within(self.predictors, self.total)

    @property
    def constrained(self) -> float:
        return float(self.axes.eigenvalues.sum())

    @cached_property
    def residual(self) -> float:
        rest = self.total - self.conditioned - self.constrained
        return rest if rest > NEARLY_PERFECT * self.total else self.residuals().total

    def residuals(self) -> Response:
        return self.response.without(self.basis)

    def inertias(self, basis: FloatArray) -> FloatArray:
        """B'SS'B."""
        return self.response.products(basis.T[None])[0] if basis.size else np.empty((0, 0))

    def averages(self, axes: Axes) -> FloatArray:
        """The weighted-average site vectors of the constrained axes."""
        found = self.response.averages(axes)
        return found - self.conditions @ (self.conditions.T @ found)

    def part(self, tested: FloatArray, given: FloatArray) -> "Decomposition":
        """The model of one subspace, with another, orthogonal to it, among the covariates."""
        conditions = np.hstack([self.conditions, self.predictors @ given])
        return Decomposition(self.response, conditions, self.predictors @ tested)
