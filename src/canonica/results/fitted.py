"""What a fit keeps of its data, and the scores and descriptives that come from it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.core.blocks import ArrayRows
from canonica.core.whitening import Basis, Whitened
from canonica.data.dataset import Dataset
from canonica.data.new_rows import read_new_rows
from canonica.errors import DataError
from canonica.notes import Note
from canonica.results.column_notes import column_notes
from canonica.results.labels import variable_index


@dataclass(frozen=True)
class Fitted:
    dataset: Dataset
    rows: ArrayRows
    whitened: Whitened

    @property
    def scale(self) -> float:
        """A basis vector times this has variance 1."""
        return math.sqrt(self.dataset.n - 1)

    @property
    def notes(self) -> list[Note]:
        return self.dataset.notes + column_notes(self.dataset, self.whitened)

    def basis(self, role: str) -> Basis:
        bases = (self.whitened.covariates, *self.whitened.sets)
        return bases[list(self.dataset.sets).index(role)]

    def variables(self, role: str) -> pd.Index:
        return variable_index(self.dataset.sets[role].names)

    def descriptives(self, role: str) -> pd.DataFrame:
        basis = self.basis(role)
        varies = basis.centred_norms > self.whitened.noise[basis.columns]
        columns = {
            "mean": self.whitened.means[basis.columns] if self.dataset.has_cases else np.nan,
            "sd": np.where(varies, basis.centred_norms / self.scale, 0.0),
        }
        return pd.DataFrame(columns, self.variables(role))

    def scores(self, combinations: FloatArray, columns: pd.Index) -> pd.DataFrame:
        """One row for each row that the fit used."""
        self.require_cases("scores")
        values = self.rows.project(combinations)
        return pd.DataFrame(values, self.dataset.kept_labels, columns, copy=False)

    def new_scores(
        self, role: str, combinations: FloatArray, columns: pd.Index, given: Any, covariates: Any
    ) -> pd.DataFrame:
        """One row for each new row; missing where that row is incomplete."""
        self.require_cases("means to centre new rows on")
        new = read_new_rows(self.dataset.sets, role, given, covariates)
        used = np.r_[self.whitened.covariates.columns, self.basis(role).columns]
        values = np.full((len(new.labels), len(columns)), np.nan)
        if new.complete.any():
            rows = ArrayRows(new.pieces, keep=new.complete, shift=self.rows.shift[used - 1])
            values[new.complete] = rows.project(combinations[np.append(0, used)])
        return pd.DataFrame(values, new.labels, columns, copy=False)

    def require_cases(self, wanted: str) -> None:
        if not self.dataset.has_cases:
            raise DataError(
                f"This fit was made from a matrix, so it has no {wanted}. Fit the rows of cases "
                "with cancor."
            )
