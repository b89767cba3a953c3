"""What every ordination has, detrended or not: inertia, tests and selection of terms."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.data.dataset import Dataset
from canonica.errors import DataError, check_choice
from canonica.inference.adjustment import Adjustment
from canonica.notes import Note
from canonica.results import score_files
from canonica.results.analysis import Analysis
from canonica.results.display import Combined, Result
from canonica.results.labels import axis_index, variable_index
from canonica.results.ordinations.constrained import Constrained
from canonica.results.ordinations.f_test import FTest, Tester, f_test, inverted
from canonica.results.ordinations.selection import Selection, select
from canonica.results.resamples.design import PermutationDesign
from canonica.results.resamples.rearranging import chosen_design
from canonica.results.writing.calls import recorded

if TYPE_CHECKING:
    from canonica.results.figures.ordination import OrdinationPlots
    from canonica.results.writing.ordination import OrdinationArticle

Scores = Literal["species", "sites", "fitted_sites", "biplot", "centroids", "regression"]
Scaling = Literal["species", "sites", "symmetric", "none"]
AxisChoice = int | Sequence[str] | None
PREFIXES = {"rda": ("RDA", "PC"), "correspondence": ("CCA", "CA"), "dbrda": ("dbRDA", "PCo")}


@dataclass(frozen=True, repr=False, eq=False)
class Model(Analysis):
    _fit: Constrained
    _remarks: tuple[Note, ...] = ()
    _selection: Selection | None = None
    """The search that chose the terms."""

    @property
    def method(self) -> str:  # type: ignore[override]
        return self._fit.responses.kind

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """Whatever was dropped, recoded or is doubtful."""
        return self._fit.notes + self._remarks + self._axis_notes()

    @property
    def _dataset(self) -> Dataset:
        return self._fit.fitted.dataset

    @property
    def sites(self) -> pd.Index:
        return self._fit.fitted.dataset.kept_labels

    @property
    def species(self) -> pd.Index:
        return self._fit.responses.names

    @property
    def terms(self) -> list[Hashable]:
        return [term.name for term in self._fit.terms]

    @property
    def is_constrained(self) -> bool:
        return self._fit.model.rank > 0

    @property
    def total_inertia(self) -> float:
        return self._fit.model.total

    @property
    def inertia(self) -> pd.DataFrame:
        """What the covariates explain (conditioned), what the predictors add, and the rest."""
        model = self._fit.model
        parts = np.array([model.total, model.conditioned, model.constrained, model.residual])
        columns = {
            "inertia": parts,
            "proportion": parts / model.total,
            "df": [self.n - 1, model.n_covariates, model.rank, model.residual_df],
        }
        return pd.DataFrame(columns, ["total", "conditioned", "constrained", "residual"])

    @property
    def r_squared(self) -> float:
        """The constrained share of the whole inertia, also when there are covariates."""
        return self._fit.model.constrained / self.total_inertia

    @property
    def adjusted_r_squared(self) -> float:
        """R² less what chance would give. In correspondence analysis it is an estimate."""
        return self._fit.adjustment.adjusted(np.eye(self._fit.model.rank))

    def adjusted_r_squared_from(self, permutations: Any) -> float:
        """With chance measured on these permutations: rows of positions counted from 0."""
        self._fit.fitted.dataset.require_rows("rows to permute")
        design = PermutationDesign(matrix=permutations)
        given = inverted(design._arrangements(self._fit.fitted.dataset, np.arange(self.n)))
        return Adjustment(self._fit.model, True, given).adjusted(np.eye(self._fit.model.rank))

    @property
    def variance_inflation(self) -> pd.Series:
        """Of the covariates and predictors together; missing for a column that adds nothing."""
        scaled = self._fit.combinations[1:, 1:] * self._fit.fitted.whitened.centred_norms[1:, None]
        inflation = (scaled**2).sum(axis=1)
        return pd.Series(np.where(inflation > 0, inflation, np.nan), self._variables, name="vif")

    @abstractmethod
    def axis_table(self) -> pd.DataFrame: ...

    @abstractmethod
    def scores(
        self, kind: Scores = "sites", scaling: Scaling | None = None, axes: AxisChoice = None
    ) -> pd.DataFrame: ...

    @recorded
    def permutation_test(
        self,
        by: Literal["term", "margin", "axis"] | None = None,
        n_permutations: int | None = None,
        *,
        blocks: Any = None,
        groups: Any = None,
        design: PermutationDesign | None = None,
        permutations: Any = None,
        seed: int | None = None,
    ) -> FTest:
        """Test the predictors: together, each term in order, each after all others, or each axis.

        The other options are those of `CancorResult.permutation_test`.
        """
        if by is not None:
            check_choice("by", by, ("term", "margin", "axis"))
        design = chosen_design(design, blocks=blocks, groups=groups, matrix=permutations)
        names = axis_index((PREFIXES[self.method][0], 1, self._fit.model.rank))
        found = f_test(self._fit, Tester(self._fit, design, n_permutations), by, names, seed)
        return replace(found, notes=found.notes + self._remarks)

    @recorded
    def forward_selection(
        self,
        n_permutations: int | None = None,
        *,
        alpha: float = 0.05,
        global_test: bool = True,
        ceiling: bool = True,
        blocks: Any = None,
        groups: Any = None,
        design: PermutationDesign | None = None,
        permutations: Any = None,
        seed: int | None = None,
    ) -> Selection:
        """Add this model's terms one at a time, each the best by adjusted R², while significant.

        Parameters
        ----------
        global_test
            Select nothing unless all terms together are significant. This holds the error rate.
        ceiling
            Stop before a second or later term lifts adjusted R² above that of all terms together.
        """
        design = chosen_design(design, blocks=blocks, groups=groups, matrix=permutations)
        tester = Tester(self._fit, design, n_permutations)
        rules = {"ceiling": ceiling, "global_test": global_test}
        return select(self, tester, alpha=alpha, seed=seed, **rules)

    def save_scores(self, path: str | PathLike[str], scaling: Scaling | None = None) -> None:
        """Save every kind of score as .csv. A streamed fit reads its rows again."""
        score_files.save_scores(path, score_files.ordination_scores(self, scaling))

    def including(self, *others: Result) -> Combined:
        """This model together with others and, if its terms were selected, with that selection."""
        if self._selection is None or any(isinstance(own, Selection) for own in others):
            return Combined(self, others)
        return Combined(self, (self._selection, *others))

    @property
    def plot(self) -> "OrdinationPlots":
        """Figures, as in `.plot.NAME(ax=None)`."""
        from canonica.results.figures.ordination import OrdinationPlots

        return OrdinationPlots(self)

    def _article(self, included: Sequence[Result]) -> "OrdinationArticle":
        from canonica.results.writing.ordination import OrdinationArticle

        return OrdinationArticle(self, included)

    def _selected_by(self, selection: Selection) -> Self:
        if not (names := selection.selected):
            raise DataError("No term was selected, so there is no model of them.")
        fit = self._fit.with_terms([term for term in self._fit.terms if term.name in names])
        message = "These terms were selected on the same data, so tests of them are optimistic."
        return replace(self, _fit=fit, _remarks=(Note("selected", message),), _selection=selection)

    @abstractmethod
    def _axis_notes(self) -> tuple[Note, ...]: ...

    @property
    def _variables(self) -> pd.Index:
        return variable_index(self._fit.fitted.dataset.names)

    def _arrows(self, vectors: FloatArray, conditioned: bool = False) -> pd.DataFrame:
        """The weighted correlations of site vectors with the predictors, or their residuals."""
        fitted, model = self._fit.fitted, self._fit.model
        x = fitted.basis("x")
        products = x.coordinates.T @ (model.predictors.T @ vectors)
        norms = np.where(fitted.whitened.varying(x), x.residual_norms, np.nan)
        if not conditioned:  # the vectors are orthogonal to the covariates
            norms = np.where(
                x.centred_norms > fitted.whitened.noise[x.columns], x.centred_norms, np.nan
            )
        values = products / norms[:, None] / np.linalg.norm(vectors, axis=0)
        return pd.DataFrame(values, fitted.variables("x"))

    def _centroids(self, scores: FloatArray) -> pd.DataFrame:
        """The weighted mean score of each level of each factor."""
        fitted, model = self._fit.fitted, self._fit.model
        x, table, roots = fitted.basis("x"), fitted.dataset.sets["x"], model.root_weights
        # An indicator's covariance with the scores, over its mean, is its level's deviation.
        coordinates = np.vstack([x.conditioned[1:], x.coordinates]) / np.sqrt(self.n)
        covariances = coordinates.T @ (model.basis.T @ (scores * roots[:, None]))
        shares, overall, places = fitted.whitened.means[x.columns], roots**2 @ scores, table.places
        names, means = [], [np.empty((0, scores.shape[1]))]
        for factor in table.factors:
            own, share = covariances[places[factor.name]], shares[places[factor.name]]
            sums = np.vstack([-own.sum(axis=0), own])
            means.append(overall + sums / np.append(1 - share.sum(), share)[:, None])
            names += [f"{factor.name}[{level}]" for level in factor.levels]
        return pd.DataFrame(np.vstack(means), variable_index(names))
