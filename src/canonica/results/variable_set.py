"""One set's side of a canonical correlation: `fit.x` and `fit.y`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.methods.correlation import Variates, extra_variates, unit_coordinates, variance_shares
from canonica.results.fitted import Fitted
from canonica.results.labels import function_index, labelled
from canonica.results.levels import reference_correlations


@dataclass(frozen=True, repr=False, eq=False)
class SetVariates:
    """Variates of one set. Rows are variables and columns are functions.

    With covariates, correlations and standard deviations are those of the residuals.
    """

    _fitted: Fitted
    _role: str
    _variates: Variates
    _first: int

    @property
    def variables(self) -> pd.Index:
        """The columns analysed; a factor has one for each level after its first."""
        return self._fitted.variables(self._role)

    @property
    def coefficients(self) -> pd.DataFrame:
        """Raw weights: applied to the centred variables, they give variates of variance 1."""
        return self._table(self._combinations[self._fitted.basis(self._role).columns])

    @property
    def standardized_coefficients(self) -> pd.DataFrame:
        """Weights for variables of standard deviation 1."""
        return self.coefficients.mul(self._deviations, axis=0)

    @property
    def loadings(self) -> pd.DataFrame:
        """Structure coefficients: each variable's correlation with its own set's variates."""
        return self._table(self._variates.loadings)

    @property
    def reference_loadings(self) -> pd.DataFrame:
        """The loadings of each factor's first level, which has no column of its own."""
        variables, basis = self._fitted.dataset.sets[self._role], self._fitted.basis(self._role)
        return reference_correlations(variables, self.loadings, basis.coordinates)

    @property
    def squared_loadings(self) -> pd.DataFrame:
        return self.loadings**2

    @property
    def communalities(self) -> pd.Series:
        """The share of each variable's variance that all these variates explain."""
        return self.squared_loadings.sum(axis=1, skipna=False).rename("communality")

    @property
    def adequacy(self) -> pd.Series:
        """The share of the set's standardized variance that each variate explains."""
        return pd.Series(variance_shares(self._variates.loadings), self._functions, name="adequacy")

    @property
    def raw_adequacy(self) -> pd.Series:
        """As `adequacy`, for the variance in the variables' own units."""
        shares = variance_shares(self._variates.loadings, self._deviations**2)
        return pd.Series(shares, self._functions, name="raw_adequacy")

    @cached_property
    def _scores(self) -> pd.DataFrame:
        return self._fitted.scores(self._role, self._combinations, self._functions)

    @property
    def scores(self) -> pd.DataFrame:
        """The variates of each row used, with mean 0 and variance 1."""
        return self._scores.copy()

    def transform(self, new: Any, covariates: Any = None) -> pd.DataFrame:
        """Scores for new rows. Columns are matched by name, and may include the covariates."""
        return self._fitted.new_scores(
            self._role, self._combinations, self._functions, new, covariates
        )

    @property
    def _functions(self) -> pd.Index:
        return function_index(self._variates.rotation.shape[1], self._first)

    @property
    def _combinations(self) -> FloatArray:
        basis = self._fitted.basis(self._role)
        return basis.combinations @ self._variates.rotation * self._fitted.scale

    @property
    def _deviations(self) -> FloatArray:
        return self._fitted.basis(self._role).residual_norms / self._fitted.scale

    def _table(self, values: FloatArray) -> pd.DataFrame:
        return labelled(values, self.variables, self._functions)

    def __repr__(self) -> str:
        return f"Loadings of {self._role}\n{self.loadings}"


@dataclass(frozen=True, repr=False, eq=False)
class PairedSet(SetVariates):
    """A set's variates, each of which has a partner in the other set."""

    _correlations: FloatArray

    @property
    def rank(self) -> int:
        """The number of independent columns, which the degrees of freedom count."""
        return self._fitted.basis(self._role).rank

    @property
    def descriptives(self) -> pd.DataFrame:
        """Means and standard deviations in the rows used, before covariates are taken out."""
        return self._fitted.descriptives(self._role)

    @property
    def correlation_matrix(self) -> pd.DataFrame:
        matrix = np.clip(self._unit.T @ self._unit, -1, 1)
        np.fill_diagonal(matrix, matrix.diagonal().round())
        return labelled(matrix, self.variables, self.variables)

    @property
    def cross_loadings(self) -> pd.DataFrame:
        """Each variable's correlation with the other set's variates."""
        return self.loadings * self._correlations

    @property
    def redundancy(self) -> pd.Series:
        """The share of this set's standardized variance that each partner variate explains."""
        return (self.adequacy * self._correlations**2).rename("redundancy")

    @property
    def raw_redundancy(self) -> pd.Series:
        """As `redundancy`, for the variance in the variables' own units."""
        return (self.raw_adequacy * self._correlations**2).rename("raw_redundancy")

    @cached_property
    def extra(self) -> SetVariates:
        """The larger set's further variates, which are uncorrelated with all of the other set."""
        variates = extra_variates(self._unit, self._variates)
        return SetVariates(self._fitted, self._role, variates, len(self._correlations) + 1)

    @property
    def _unit(self) -> FloatArray:
        return unit_coordinates(self._fitted.whitened, self._fitted.basis(self._role))
