"""The result of a canonical variate analysis."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray, IntArray
from canonica.data.dataset import Dataset
from canonica.data.variables import Factor
from canonica.errors import DataError
from canonica.methods import variates
from canonica.methods.correlation import Pairs
from canonica.notes import Note
from canonica.results import cva_output, score_files
from canonica.results.analysis import Analysis
from canonica.results.cancor import CancorResult
from canonica.results.cva_notes import group_notes
from canonica.results.display import Result
from canonica.results.fitted import Fitted
from canonica.results.labels import function_index, labelled, variable_index
from canonica.results.resamples.design import PermutationDesign
from canonica.results.resamples.permutation import PermutationTest, permute
from canonica.results.resamples.rearranging import chosen_design
from canonica.results.resamples.resampling import Resampled
from canonica.results.writing.calls import recorded
from canonica.tables import Report

if TYPE_CHECKING:
    from canonica.results.figures.cva import CvaPlots
    from canonica.results.writing.cva import CvaArticle


@dataclass(frozen=True, repr=False, eq=False)
class CvaResult(Analysis):
    """Canonical variates CV1, CV2 and so on, from the best separation of the groups to the least.

    Each has mean 0 and pooled within-group variance 1, and its largest total structure
    coefficient is positive.
    """

    method = "cva"

    _fitted: Fitted
    _pairs: Pairs
    _priors: FloatArray | None
    """None for the groups' shares of the cases."""

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """Whatever was dropped, recoded or is doubtful."""
        if self._is_streamed:
            return tuple(group_notes(self._cancor, self.group_sizes, None, pd.Index([])))
        odds, spread = self._within_groups
        unclassified = self._fitted.dataset.kept_labels[np.isnan(odds[:, 0])]
        return tuple(group_notes(self._cancor, self.group_sizes, spread, unclassified))

    @property
    def _dataset(self) -> Dataset:
        return self._fitted.dataset

    @property
    def variables(self) -> pd.Index:
        """The columns analysed; a factor has one for each level after its first."""
        return self._fitted.variables("x")

    @property
    def groups(self) -> pd.Series:
        """The group of each row used."""
        return self._as_groups(self._members.codes, self._labels, self._factor.name)

    @property
    def group_sizes(self) -> pd.Series:
        return pd.Series(self._sizes.astype(np.int64), self._levels, name="n")

    @property
    def priors(self) -> pd.Series:
        return pd.Series(self._prior_values, self._levels, name="prior", copy=True)

    @property
    def correlations(self) -> FloatArray:
        """Of each variate with the groups; the square is its share of variance between groups."""
        return self._cancor.correlations

    @property
    def eigenvalues(self) -> pd.Series:
        """Each variate's sum of squares between groups over that within them."""
        return pd.Series(self._cancor._roots.eigenvalues, self._functions, name="eigenvalue")

    @property
    def eigenvalue_shares(self) -> pd.Series:
        """Each eigenvalue over their sum: the proportion of the trace."""
        return (self.eigenvalues / self.eigenvalues.sum()).rename("share")

    @property
    def sequential_tests(self) -> pd.DataFrame:
        """Each row tests that the groups differ on neither its variate nor any later one."""
        return self._cancor.sequential_tests

    @property
    def multivariate_tests(self) -> pd.DataFrame:
        """Wilks', Pillai's, the Hotelling-Lawley and Roy's tests that the group means are equal."""
        return self._cancor.multivariate_tests

    @property
    def coefficients(self) -> pd.DataFrame:
        """Raw weights: the scores are x @ coefficients + constants."""
        return self._weights_of("x")

    @property
    def covariate_coefficients(self) -> pd.DataFrame:
        """The raw weights of the covariates, which adjust the scores by within-group slopes."""
        return self._weights_of("covariates")

    @property
    def constants(self) -> pd.Series:
        values = -self._fitted.whitened.means[1:] @ self._variates.scores[1:]
        return pd.Series(values, self._functions, name="constant")

    @property
    def standardized_coefficients(self) -> pd.DataFrame:
        """Weights for variables of pooled within-group standard deviation 1."""
        return self.coefficients.mul(self._variates.within_sd, axis=0)

    @property
    def total_structure(self) -> pd.DataFrame:
        """Correlations of variables and variates over all cases; partial, given covariates."""
        return self._cancor.x.loadings

    @property
    def within_structure(self) -> pd.DataFrame:
        """Pooled within-group correlations of the variables with the variates."""
        return labelled(self._variates.within_structure, self.variables, self._functions)

    @property
    def centroids(self) -> pd.DataFrame:
        """Each group's mean score."""
        return labelled(self._variates.centroids, self._levels, self._functions)

    @property
    def scores(self) -> pd.DataFrame:
        """The variates of each row used."""
        return self._scores.copy()

    def transform(self, new: Any, covariates: Any = None) -> pd.DataFrame:
        """Scores for new rows. Columns are matched by name, and may include the covariates.

        A row with a missing value gets missing scores.
        """
        combinations = self._variates.scores
        return self._fitted.new_scores("x", combinations, self._functions, new, covariates)

    def posterior(self, new: Any = None, covariates: Any = None) -> pd.DataFrame:
        """The probability of each group, for new rows or else for the fitted ones.

        It assumes that each group is normal, and that all have the same covariance matrix.
        """
        odds, labels = self._odds(new, covariates)
        return pd.DataFrame(variates.probabilities(odds), labels, self._levels, copy=False)

    def predict(self, new: Any = None, covariates: Any = None) -> pd.Series:
        """The most probable group, for new rows or else for the fitted ones."""
        odds, labels = self._odds(new, covariates)
        return self._as_groups(variates.most_likely(odds), labels, "predicted")

    @property
    def leave_one_out_posterior(self) -> pd.DataFrame:
        """`posterior` of each row from a fit to all the other cases, with the priors unchanged."""
        values = variates.probabilities(self._within_groups[0])
        return pd.DataFrame(values, self._labels, self._levels, copy=False)

    @property
    def leave_one_out_predictions(self) -> pd.Series:
        codes = variates.most_likely(self._within_groups[0])
        return self._as_groups(codes, self._labels, "leave_one_out")

    @property
    def confusion(self) -> pd.DataFrame:
        """Cases by actual group (rows) and predicted group (columns). It flatters the fit."""
        return self._confusions["resubstitution"].copy()

    @property
    def leave_one_out_confusion(self) -> pd.DataFrame:
        """As `confusion`, with each case predicted from all the others."""
        return self._confusions["leave_one_out"].copy()

    @property
    def accuracy(self) -> pd.DataFrame:
        """The share of cases classified correctly, beside two shares that need no measurements.

        `chance` deals the same predictions out at random; `largest_group` always names that one.
        """
        rows = {}
        for name, table in self._confusions.items():
            shares = table.to_numpy() / (table.to_numpy().sum() or np.nan)
            actual, predicted = shares.sum(axis=1), shares.sum(axis=0)
            rows[name] = [np.trace(shares), actual @ predicted, actual.max()]
        return pd.DataFrame(rows, pd.Index(["accuracy", "chance", "largest_group"])).T

    @recorded
    def permutation_test(
        self,
        n_permutations: int | None = None,
        *,
        blocks: Any = None,
        groups: Any = None,
        design: PermutationDesign | None = None,
        permutations: Any = None,
        seed: int | None = None,
    ) -> PermutationTest:
        """Test every variate without assuming normal data.

        Parameters
        ----------
        n_permutations
            999 by default. If the design allows no more than that, all are tried.
        blocks, groups, permutations
            Short for a `design` with these `blocks`, these `groups` or this `matrix`. Here
            `groups` are families or plots to move whole, not the groups being compared.
        seed
            Fixes the result. Without it, one is drawn and recorded.
        """
        design = chosen_design(design, blocks=blocks, groups=groups, matrix=permutations)
        notes = tuple(note for note in self.notes if note.code != "heavy_tails")
        return permute(Resampled(self._fitted, self._pairs), design, n_permutations, seed, notes)

    def save_scores(self, path: str | PathLike[str]) -> None:
        """Save each row's group, scores and predictions, as .csv. A stream is read again."""
        score_files.save_scores(path, score_files.cva_scores(self))

    @property
    def _is_streamed(self) -> bool:
        return self._fitted.dataset.streamed is not None

    @property
    def _sizes(self) -> FloatArray:
        streamed = self._fitted.dataset.streamed
        return streamed.cases[-1][self._factor.codes >= 0] if streamed else self._members.sizes

    @cached_property
    def _cancor(self) -> CancorResult:
        """The same fit, seen as the canonical correlation of x with the group indicators."""
        return CancorResult(self._fitted, self._pairs)

    @cached_property
    def _variates(self) -> variates.GroupVariates:
        return variates.group_variates(self._pairs, self._fitted.rows.shift, self.n)

    @cached_property
    def _members(self) -> variates.Members:
        dataset = self._fitted.dataset
        return variates.Members(self._factor.codes[dataset.kept], *dataset.kept_weights())

    @cached_property
    def _scores(self) -> pd.DataFrame:
        return self._fitted.scores("x", self._variates.scores, self._functions)

    @cached_property
    def _within_groups(self) -> tuple[FloatArray, variates.SpreadDifference]:
        """Both need the residuals, which are as large as the data and so are not kept."""
        own, members = self._variates, self._members
        both = np.hstack([own.residuals, variates.design_combinations(self._pairs)])
        residuals, design = np.hsplit(self._fitted.rows.project(both), [own.residuals.shape[1]])
        odds = variates.left_out_log_odds(
            self._pairs, own, members, residuals, design, self._prior_values
        )
        return odds, variates.spread_difference(members, residuals)

    @cached_property
    def _confusions(self) -> dict[str, pd.DataFrame]:
        members, g = self._members, len(self._levels)
        axes = self._levels.rename("actual"), self._levels.rename("predicted")
        odds = {"resubstitution": self._odds()[0], "leave_one_out": self._within_groups[0]}
        tables = {}
        for name, own in odds.items():
            cells = members.codes * (g + 1) + variates.most_likely(own) + 1
            counts = np.bincount(cells, members.cases, g * (g + 1)).reshape(g, g + 1)
            tables[name] = pd.DataFrame(counts[:, 1:].astype(np.int64), *axes)
        return tables

    def _odds(self, new: Any = None, covariates: Any = None) -> tuple[FloatArray, pd.Index]:
        if new is None and covariates is not None:
            raise DataError("covariates belong to new rows. Give the new measurements too.")
        scores = self._scores if new is None else self.transform(new, covariates)
        odds = variates.log_odds(scores.to_numpy(), self._variates.centroids, self._prior_values)
        return odds, scores.index

    @cached_property
    def _prior_values(self) -> FloatArray:
        return self._sizes / self.n if self._priors is None else self._priors

    @property
    def _factor(self) -> Factor:
        return self._fitted.dataset.sets["y"].factors[0]

    @property
    def _levels(self) -> pd.Index:
        return variable_index(self._factor.levels)

    @property
    def _labels(self) -> pd.Index:
        return self._fitted.dataset.kept_labels

    @property
    def _functions(self) -> pd.Index:
        return function_index(len(self._pairs.correlations))

    def _as_groups(self, codes: IntArray, labels: pd.Index, name: Any) -> pd.Series:
        return pd.Series(pd.Categorical.from_codes(codes, self._levels), labels, name=name)

    def _weights_of(self, role: str) -> pd.DataFrame:
        values = self._variates.scores[self._fitted.basis(role).columns]
        return labelled(values, self._fitted.variables(role), self._functions)

    @property
    def plot(self) -> "CvaPlots":
        """Figures, as in `.plot.NAME(ax=None)`."""
        from canonica.results.figures.cva import CvaPlots

        return CvaPlots(self)

    def _article(self, included: Sequence[Result]) -> "CvaArticle":
        from canonica.results.writing.cva import CvaArticle

        return CvaArticle(self, included)

    def _layout(self, full: bool) -> Report:
        return cva_output.layout(self, full)

    def _content(self) -> dict[str, Any]:
        return cva_output.content(self)
