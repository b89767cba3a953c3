"""What a fit keeps of its data, and the scores and descriptives that come from it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray, IntArray
from canonica.core.blocks import ArrayRows
from canonica.core.whitening import Basis, Whitened
from canonica.data.cells import complete_rows
from canonica.data.dataset import Dataset
from canonica.data.new_rows import NewRows, read_new_rows
from canonica.errors import DataError
from canonica.notes import Note
from canonica.results.checks.sample import Sample
from canonica.results.column_notes import column_notes
from canonica.results.labels import variable_index

if TYPE_CHECKING:
    from canonica.results.streamed import StreamRows


class HasColumns(Protocol):
    """Any fit that can list the values it used: the covariates, then each set."""

    @property
    def dataset(self) -> Dataset: ...

    def columns(self) -> Iterable[np.ndarray]: ...


@dataclass(frozen=True)
class Fitted:
    dataset: Dataset
    rows: "ArrayRows | StreamRows"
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

    def positions(self, role: str) -> IntArray:
        """Where a set's columns are among all the columns."""
        span = self.basis(role).columns
        return np.arange(span.start - 1, span.stop - 1)

    def columns(self) -> Iterable[np.ndarray]:
        """Of a streamed fit, only a few values of each, with its extremes."""
        if not isinstance(self.rows, ArrayRows):
            return (column for piece in self.dataset.pieces for column in piece[:].T)
        return self.rows.columns() if self._incomplete is None else self._incomplete.T

    def sample(self) -> Sample:
        self.require_cases("rows to check")
        values = self.rows.matrix() if self._incomplete is None else self._incomplete
        return Sample.of(self.dataset, values)

    def scores(self, role: str, combinations: FloatArray, columns: pd.Index) -> pd.DataFrame:
        """One row for each row that the fit used."""
        self.require_cases("scores")
        labels = self.dataset.kept_labels
        if self._incomplete is None:
            return pd.DataFrame(self.rows.project(combinations), labels, columns, copy=False)
        values = self._incomplete[:, self._used(role)]
        own = NewRows([values], labels, complete_rows(values))
        return self._project(role, combinations, columns, own)

    def new_scores(
        self, role: str, combinations: FloatArray, columns: pd.Index, given: Any, covariates: Any
    ) -> pd.DataFrame:
        self._refuse_matrix("means to centre new rows on")
        new = read_new_rows(self.dataset, role, given, covariates)
        return self._project(role, combinations, columns, new)

    def _project(
        self, role: str, combinations: FloatArray, columns: pd.Index, new: NewRows
    ) -> pd.DataFrame:
        used = self._used(role)
        values = np.full((len(new.labels), len(columns)), np.nan)
        if new.complete.any():
            rows = ArrayRows(new.pieces, keep=new.complete, shift=self.rows.shift[used])
            values[new.complete] = rows.project(combinations[np.append(0, used + 1)])
        return pd.DataFrame(values, new.labels, columns, copy=False)

    def _used(self, role: str) -> IntArray:
        return np.append(self.positions("covariates"), self.positions(role))

    @property
    def _incomplete(self) -> FloatArray | None:
        """The rows behind an EM estimate."""
        return None if self.dataset.stand_in is None else self.dataset.stand_in.cases

    def require_cases(self, wanted: str) -> None:
        self.dataset.require_rows(wanted)
        self._refuse_matrix(wanted)

    def _refuse_matrix(self, wanted: str) -> None:
        if not self.dataset.has_cases:
            raise DataError(
                f"This fit was made from a matrix, so it has no {wanted}. Fit the rows of cases "
                "with cancor."
            )
