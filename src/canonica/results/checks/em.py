"""The result of `estimate_em`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.notes import Note, counted
from canonica.results.display import Result
from canonica.results.labels import labelled, matrix_table
from canonica.tables import Report, Table


@dataclass(frozen=True, repr=False, eq=False)
class EMResult(Result):
    method = "estimate_em"

    n: int
    iterations: int
    converged: bool
    notes: tuple[Note, ...]
    _variables: pd.Index
    _labels: pd.Index
    _mean: FloatArray
    _covariance: FloatArray
    _impute: Callable[[], FloatArray]

    @property
    def mean(self) -> pd.Series:
        return pd.Series(self._mean, self._variables, name="mean", copy=True)

    @property
    def covariance(self) -> pd.DataFrame:
        """The maximum-likelihood estimate, whose divisor is n."""
        return labelled(self._covariance, self._variables, self._variables)

    @property
    def correlation(self) -> pd.DataFrame:
        deviations = np.sqrt(self._covariance.diagonal())
        return self.covariance / np.outer(deviations, deviations)

    def imputed(self) -> pd.DataFrame:
        """The rows with each gap replaced by its expected value, given the rest of its row.

        Do not analyse these as if they were data: they lack the scatter of real values, and so
        inflate correlations. `missing="em"` analyses the covariance matrix instead.
        """
        return pd.DataFrame(self._impute(), self._labels, self._variables)

    def _layout(self, full: bool) -> Report:
        moments = pd.DataFrame({"Mean": self.mean, "SD": np.sqrt(self._covariance.diagonal())})
        blocks: list[str | Table] = [
            f"n = {self.n:,}; {counted(self.iterations, 'step')}.",
            matrix_table("Means and standard deviations", moments, "general"),
            matrix_table("Correlations", self.correlation),
        ]
        if full:
            blocks.append(matrix_table("Covariances", self.covariance, "general"))
        return Report("Maximum-likelihood estimates by EM", blocks, self.notes)

    def _content(self) -> dict[str, Any]:
        return self._attributes("notes n iterations converged mean covariance correlation")
