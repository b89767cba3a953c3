"""Estimators for wide data. The options are those of the functions."""

from typing import Any, Self

import numpy as np

import canonica as cn
from canonica.estimators.base import seed_from
from canonica.estimators.correlation import Correlation


class Penalized(Correlation):
    _function: str

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` marks related rows, which tuning keeps together."""
        options = self.get_params()
        options["n_functions"] = options.pop("n_components")
        options["seed"] = seed_from(options.pop("random_state"))
        by_position = None if groups is None else np.asarray(groups)
        return self._fitted(getattr(cn, self._function), X, y, groups=by_position, **options)


class RidgeCanonicalCorrelation(Penalized):
    """`ridge_cancor`."""

    _function = "ridge_cancor"

    def __init__(
        self,
        n_components: int | None = None,
        *,
        shrinkage: Any = "cv",
        standardize: bool = True,
        n_folds: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.standardize = standardize
        self.n_folds = n_folds
        self.random_state = random_state


class SparseCanonicalCorrelation(Penalized):
    """`sparse_cancor`."""

    _function = "sparse_cancor"

    def __init__(
        self,
        n_components: int | None = None,
        *,
        n_selected: Any = None,
        l1_bound: Any = None,
        standardize: bool = True,
        n_folds: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.n_selected = n_selected
        self.l1_bound = l1_bound
        self.standardize = standardize
        self.n_folds = n_folds
        self.random_state = random_state


class KernelCanonicalCorrelation(Penalized):
    """`kernel_cancor`."""

    _function = "kernel_cancor"

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: Any = "rbf",
        shrinkage: Any = "cv",
        gamma: Any = None,
        degree: int | None = None,
        n_landmarks: int | None = None,
        standardize: bool = True,
        n_folds: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.shrinkage = shrinkage
        self.gamma = gamma
        self.degree = degree
        self.n_landmarks = n_landmarks
        self.standardize = standardize
        self.n_folds = n_folds
        self.random_state = random_state
