"""Estimators that correlate X with y."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd

import canonica as cn
from canonica.api.nonlinear import TooFewRowsError
from canonica.estimators.base import Estimator, seed_from
from canonica.results.labels import function_index


class Correlation(Estimator):
    result_: Any

    def transform(self, X: Any, y: Any = None) -> Any:
        """The variates of X or, given y too, the pair of both sets' variates."""
        x = self._first(X)
        if y is None:
            return self._kept(self._variates(x))
        return tuple(map(self._kept, self.result_.transform(x, self._second(y, x))))

    def score(self, X: Any, y: Any) -> float:
        """The correlation of the first pair of variates in these rows; held out if they are new."""
        x = self._first(X)
        u, v = (own.to_numpy()[:, 0] for own in self.result_.transform(x, self._second(y, x)))
        return float(np.corrcoef(u, v)[0, 1]) if np.ptp(u) and np.ptp(v) else 0.0

    def _fitted(self, function: Any, X: Any, y: Any, **options: Any) -> Self:
        x = self._first(X, fitting=True)
        self.result_ = function(x, self._second(y, x), **options)
        self._keep(function_index(len(getattr(self.result_, "correlations", [1]))))
        return self

    def _variates(self, x: Any) -> pd.DataFrame:
        return self.result_.x.transform(x)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags


class CanonicalCorrelation(Correlation):
    """`cancor`. `n_components` is how many variates `transform` gives at most; all by default."""

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def fit(self, X: Any, y: Any) -> Self:
        return self._fitted(cn.cancor, X, y)


class NonlinearCanonicalCorrelation(Correlation):
    """`nonlinear_cancor`, with the new variable in X. The options are that function's."""

    def __init__(
        self,
        form: Any = "auto",
        *,
        variables: Any = None,
        order: int | None = None,
        replace: Any = None,
        initial: Any = None,
        search: str = "gradient",
        n_chains: int | None = None,
        n_steps: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.form = form
        self.variables = variables
        self.order = order
        self.replace = replace
        self.initial = initial
        self.search = search
        self.n_chains = n_chains
        self.n_steps = n_steps
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        options = self.get_params()
        options["seed"] = seed_from(options.pop("random_state"))
        try:
            return self._fitted(cn.nonlinear_cancor, X, y, **options)
        except TooFewRowsError as error:
            if self.form != "auto":
                raise
            # One small fold must not end a whole grid search.
            warnings.warn(f"{error} The fit is linear.", stacklevel=2)
            return self._fitted(cn.nonlinear_cancor, X, y, form="linear", seed=options["seed"])

    def _variates(self, x: Any) -> pd.DataFrame:
        return self.result_._variate("x", self.result_._read("x", x))
