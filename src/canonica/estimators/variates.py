"""Canonical variates as a classifier and transformer."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

import canonica as cn
from canonica.arrays import FloatArray
from canonica.errors import DataError
from canonica.estimators.base import Estimator


class CanonicalVariates(ClassifierMixin, Estimator):  # type: ignore[misc]
    """`cva`, with the groups as y. Classification uses every variate, whatever `n_components`."""

    def __init__(self, n_components: int | None = None, *, priors: Any = None) -> None:
        self.n_components = n_components
        self.priors = priors

    def fit(self, X: Any, y: Any) -> Self:
        x, labels = self._first(X, fitting=True), column_or_1d(y, warn=True)
        check_consistent_length(x, labels)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise DataError("y has only one class. Give rows from two or more.")
        groups = pd.Categorical.from_codes(codes, pd.Index(self.classes_))
        self.result_ = cn.cva(x, pd.Series(groups, name="group"), priors=self.priors)
        self._keep(self.result_.eigenvalues.index)
        return self

    def transform(self, X: Any) -> FloatArray:
        x = self._first(X)
        return self._kept(self.result_.transform(x))

    def predict_proba(self, X: Any) -> FloatArray:
        x = self._first(X)
        return self.result_.posterior(x).to_numpy(copy=True)

    def predict(self, X: Any) -> np.ndarray:
        chosen = self.predict_proba(X).argmax(axis=1)
        return self.classes_[chosen]
