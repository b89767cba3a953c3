"""The complete rows of a data set as one matrix, for checks that look at rows one by one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray, FloatArray, IntArray
from canonica.core.blocks import ArrayRows
from canonica.core.whitening import whiten
from canonica.data.cells import complete_rows
from canonica.data.dataset import Dataset
from canonica.errors import DataError


@dataclass(frozen=True)
class Sample:
    values: FloatArray
    labels: pd.Index
    weights: FloatArray
    cases: FloatArray
    """How many cases each row stands for."""

    @classmethod
    def of(cls, dataset: Dataset, values: FloatArray) -> Self:
        labels, (weights, cases) = dataset.kept_labels, dataset.kept_weights()
        if dataset.stand_in is not None:
            complete = complete_rows(values)
            values, labels = values[complete], labels[complete]
            weights, cases = weights[complete], cases[complete]
        if cases.sum() < 5:
            raise DataError(
                f"The checks need at least 5 complete rows, and there are {len(labels)}."
            )
        return cls(values, labels, weights, cases)

    @property
    def n(self) -> int:
        return round(self.cases.sum())

    def continuous(self) -> BoolArray:
        """Which columns take more than two values."""
        head = self.values[:100]
        found = ((head != head.min(axis=0)) & (head != head.max(axis=0))).any(axis=0)
        for j in np.flatnonzero(~found):
            column = self.values[:, j]
            found[j] = ((column != column.min()) & (column != column.max())).any()
        return found

    def bases(self, given: IntArray, columns: IntArray) -> tuple[FloatArray, FloatArray]:
        """Weighted orthonormal bases: of the constant and `given`, and of what `columns` add."""
        order: Sequence[int] = [*given, *columns]
        rows = ArrayRows([self.values[:, j : j + 1] for j in order], self.weights)
        whitened = whiten(rows, len(given), [len(columns)])
        first = np.column_stack([whitened.residuals[:, 0], whitened.covariates.combinations])
        both = rows.project(np.column_stack([first, whitened.sets[0].combinations]))
        both *= np.sqrt(self.weights)[:, None]
        return both[:, : first.shape[1]], both[:, first.shape[1] :]

    def leverages(self, basis: FloatArray) -> FloatArray:
        """Of one case in each row."""
        return np.einsum("ij,ij->i", basis, basis) / self.cases
