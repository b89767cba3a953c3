"""What a penalized fit keeps of its data, and one set's side of it: `fit.x` and `fit.y`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import Columns, FloatArray, IntArray
from canonica.data.dataset import Dataset
from canonica.data.new_rows import read_new_rows
from canonica.inference.tuning import Model, Procedure, Rows
from canonica.methods.cleaning import column_norms
from canonica.methods.correlation import largest_loading_signs
from canonica.results.labels import function_index, labelled, variable_index

ROLES = ("x", "y")


@dataclass(frozen=True)
class PenalizedFit:
    dataset: Dataset
    rows: Rows
    procedure: Procedure
    model: Model
    has_groups: bool

    def columns(self) -> Iterable[np.ndarray]:
        return (column for own in (self.rows.covariates, *self.rows.sets) for column in own.T)

    def variables(self, role: str) -> pd.Index:
        return variable_index(self.dataset.sets[role].names)

    def correlations_with(self, which: int, scores: FloatArray) -> FloatArray:
        """Of each variable of a set, given the covariates; NaN if it does not vary."""
        values = self.model.prepared.cleaned(which, self.rows.sets[which], self.rows.covariates)
        norms = np.outer(column_norms(values), column_norms(scores))
        return np.clip(values.T @ scores / np.where(norms > 0, norms, np.nan), -1, 1)

    def with_fixed_signs(self) -> "PenalizedFit":
        weights = self.model.weights
        signs = largest_loading_signs(self.correlations_with(0, self.model.scores[0]))
        turned = replace(weights, x=weights.x * signs, y=weights.y * signs)
        return replace(self, model=replace(self.model, weights=turned))

    @property
    def functions(self) -> pd.Index:
        return function_index(self.model.weights.x.shape[1])

    @property
    def group_labels(self) -> pd.Series | None:
        """In the form that a caller would give them."""
        if not self.has_groups:
            return None
        codes = np.zeros(len(self.dataset.labels), dtype=np.intp)
        codes[self.dataset.kept] = self.rows.groups
        return pd.Series(codes, self.dataset.labels)


@dataclass(frozen=True, repr=False, eq=False)
class PenalizedSet:
    """Rows are variables and columns are functions.

    With covariates, correlations and standard deviations are those of the residuals.
    """

    _fit: PenalizedFit
    _which: int

    @property
    def variables(self) -> pd.Index:
        """The columns analysed; a factor has one for each level after its first."""
        return self._fit.variables(ROLES[self._which])

    @property
    def coefficients(self) -> pd.DataFrame:
        """Raw weights, for the centred variables. A nonlinear kernel has none, so they are NaN."""
        prepared = self._fit.model.prepared
        side, multipliers = prepared.sides[self._which], prepared.cleanings[self._which].multipliers
        if not self._is_linear:
            return self._table(np.full((len(multipliers), self._weights.shape[1]), np.nan))
        return self._table(side.variable_weights(self._weights) * multipliers[:, None] + 0.0)

    @property
    def standardized_coefficients(self) -> pd.DataFrame:
        """Weights for variables of standard deviation 1."""
        return (
            self.coefficients * self._fit.model.prepared.cleanings[self._which].deviations[:, None]
        )

    @property
    def loadings(self) -> pd.DataFrame:
        """Each variable's correlation with its own set's scores."""
        return self._table(self._loadings)

    @property
    def cross_loadings(self) -> pd.DataFrame:
        """Each variable's correlation with the other set's scores."""
        other = self._fit.model.scores[1 - self._which]
        return self._table(self._fit.correlations_with(self._which, other))

    @property
    def scores(self) -> pd.DataFrame:
        """The variates of each row used, with mean 0 and variance 1."""
        fit = self._fit
        return labelled(fit.model.scores[self._which], fit.dataset.kept_labels, fit.functions)

    def transform(self, new: Any, covariates: Any = None) -> pd.DataFrame:
        """Scores for new rows. Columns are matched by name, and may include the covariates."""
        fit, prepared = self._fit, self._fit.model.prepared
        rows = read_new_rows(fit.dataset, ROLES[self._which], new, covariates)
        values = as_matrix(rows.pieces, np.flatnonzero(rows.complete))
        given, own = np.hsplit(values, [fit.rows.covariates.shape[1]])
        scores = np.full((len(rows.labels), len(fit.functions)), np.nan)
        cleaned = prepared.cleaned(self._which, own, given)
        scores[rows.complete] = prepared.sides[self._which].scores(cleaned, self._weights)
        return labelled(scores, rows.labels, fit.functions)

    @property
    def _is_linear(self) -> bool:
        return self._fit.model.prepared.sides[self._which].features is None

    @property
    def _weights(self) -> FloatArray:
        weights = self._fit.model.weights
        return weights.y if self._which else weights.x

    @cached_property
    def _loadings(self) -> FloatArray:
        return self._fit.correlations_with(self._which, self._fit.model.scores[self._which])

    def _table(self, values: FloatArray) -> pd.DataFrame:
        return labelled(values, self.variables, self._fit.functions)

    def __repr__(self) -> str:
        return f"Loadings of {ROLES[self._which]}\n{self.loadings}"


def as_matrix(pieces: Iterable[Columns], rows: IntArray) -> FloatArray:
    """A copy, so that a caller who edits their array changes no result."""
    blocks = [np.empty((len(rows), 0)), *(piece[rows] for piece in pieces)]
    return np.ascontiguousarray(np.concatenate(blocks, axis=1, dtype=float))
