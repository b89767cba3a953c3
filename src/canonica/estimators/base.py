"""What the estimators share: scikit-learn's checks of input, and the names of their outputs."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted, validate_data

from canonica.arrays import FloatArray, is_sparse
from canonica.errors import check_count


class Estimator(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Rows are paired by position. Text and categorical columns of a pandas frame are factors."""

    n_components: int | None = None
    _outputs: list[str]
    _fewest_features = 1

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        _check_feature_names_in(self, input_features, generate_names=False)
        return np.array(self._outputs, dtype=object)

    def _keep(self, names: pd.Index) -> None:
        if self.n_components is not None:
            check_count("n_components", self.n_components, 1, 10**9)
        self._outputs = names[: self.n_components].tolist()

    def _kept(self, scores: pd.DataFrame) -> FloatArray:
        return scores[self._outputs].to_numpy(copy=True)

    def _first(self, X: Any, fitting: bool = False) -> Any:
        if not fitting:
            check_is_fitted(self)
        if _has_factors(X):
            return validate_data(self, X, reset=fitting, skip_check_array=True).reset_index(
                drop=True
            )
        options = {
            "ensure_min_samples": 1 + fitting,
            "ensure_min_features": self._fewest_features if fitting else 1,
            "accept_sparse": self.__sklearn_tags__().input_tags.sparse and "csr",
        }
        values = validate_data(self, X, reset=fitting, **options)
        return _named(values, getattr(self, "feature_names_in_", None))

    def _second(self, y: Any, first: Any) -> Any:
        if y is None:
            if self.__sklearn_tags__().target_tags.required:
                raise ValueError(
                    f"{type(self).__name__} requires y to be passed, but the target y is None."
                )
            return None
        if _has_factors(y):
            values = y.reset_index(drop=True)
        else:
            values = check_array(y, ensure_2d=False, dtype=float, input_name="y")
            names = pd.DataFrame(y).columns if isinstance(y, pd.Series | pd.DataFrame) else None
            values = _named(values.reshape(len(values), -1), names)
        check_consistent_length(first, values)
        return values


def seed_from(random_state: Any) -> int:
    """A whole number is the same seed as in canonica's functions."""
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(check_random_state(random_state).randint(10**9))


def _has_factors(table: Any) -> bool:
    if not isinstance(table, pd.Series | pd.DataFrame):
        return False
    kinds = set(table.dtypes.tolist()) if isinstance(table, pd.DataFrame) else {table.dtype}
    return any(kind.kind in "Ob" for kind in kinds)


def _named(values: Any, names: Any) -> Any:
    return (
        values
        if names is None or is_sparse(values)
        else pd.DataFrame(values, columns=names, copy=False)
    )
