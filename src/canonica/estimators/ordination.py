"""Ordinations as transformers. X is the species table, and y has any predictors."""

from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_non_negative

import canonica as cn
from canonica.arrays import FloatArray
from canonica.estimators.base import Estimator
from canonica.methods.distances import OF_ABUNDANCES


class Ordinator(Estimator):
    """`transformation` is the function's `transform`, and `scaling` that of its site scores."""

    scaling: str
    transformation: str | None

    def transform(self, X: Any) -> FloatArray:
        """The weighted-average site scores."""
        species = self._first(X)
        return self._kept(self.result_.transform(species, scaling=self.scaling))

    def _fitted(self, function: Any, X: Any, y: Any, **options: Any) -> Self:
        species = self._first(X, fitting=True)
        if self.__sklearn_tags__().input_tags.positive_only:
            check_non_negative(getattr(species, "values", species), type(self).__name__)
        predictors = self._second(y, species)
        self.result_ = function(species, predictors, transform=self.transformation, **options)
        self._keep(pd.Index(self.result_._chosen(None)[1]))
        return self

    def _needs_counts(self) -> bool:
        return False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = bool(self.transformation) or self._needs_counts()
        return tags


class RedundancyAnalysis(Ordinator):
    """`rda`; without y, principal components."""

    def __init__(
        self,
        n_components: int | None = None,
        *,
        transformation: str | None = None,
        scale: bool = False,
        scaling: str = "sites",
    ) -> None:
        self.n_components = n_components
        self.transformation = transformation
        self.scale = scale
        self.scaling = scaling

    def fit(self, X: Any, y: Any = None) -> Self:
        return self._fitted(cn.rda, X, y, scale=self.scale)


class CorrespondenceAnalysis(Ordinator):
    """`correspondence`; with y, the canonical kind. Empty rows are dropped, and have no scores."""

    _fewest_features = 2

    def __init__(
        self,
        n_components: int | None = None,
        *,
        transformation: str | None = None,
        downweight_rare: bool = False,
        scaling: str = "sites",
    ) -> None:
        self.n_components = n_components
        self.transformation = transformation
        self.downweight_rare = downweight_rare
        self.scaling = scaling

    def fit(self, X: Any, y: Any = None) -> Self:
        options = {"downweight_rare": self.downweight_rare, "empty_rows": "drop"}
        return self._fitted(cn.correspondence, X, y, **options)

    def _needs_counts(self) -> bool:
        return True


class DistanceBasedRedundancyAnalysis(Ordinator):
    """`dbrda`; without y, principal coordinates."""

    def __init__(
        self,
        n_components: int | None = None,
        *,
        distance: str = "braycurtis",
        sqrt_distances: bool = False,
        transformation: str | None = None,
        scaling: str = "sites",
    ) -> None:
        self.n_components = n_components
        self.distance = distance
        self.sqrt_distances = sqrt_distances
        self.transformation = transformation
        self.scaling = scaling

    def fit(self, X: Any, y: Any = None) -> Self:
        options: dict[str, Any] = {"distance": self.distance, "sqrt_distances": self.sqrt_distances}
        return self._fitted(
            cn.dbrda, X, y, empty_rows="drop" if self._needs_counts() else "raise", **options
        )

    def _needs_counts(self) -> bool:
        return self.distance in OF_ABUNDANCES
