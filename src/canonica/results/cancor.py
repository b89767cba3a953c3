"""The result of a canonical correlation analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.data.dataset import Dataset
from canonica.data.new_rows import both_tables
from canonica.errors import check_count, check_share
from canonica.inference.parametric import Roots
from canonica.methods.correlation import Pairs, unit_coordinates
from canonica.notes import Note
from canonica.results import cancor_output, score_files, significance
from canonica.results.analysis import Analysis
from canonica.results.approximation import Approximation, approximate
from canonica.results.checks.diagnostics import Diagnostics, diagnose
from canonica.results.checks.missingness import Missingness, tabulate_gaps
from canonica.results.display import Combined, Result
from canonica.results.fitted import Fitted
from canonica.results.interpretation import Interpretation, Names, interpret
from canonica.results.labels import by_set, labelled
from canonica.results.pair_notes import pair_notes
from canonica.results.plan import Plan, make_plan
from canonica.results.resamples.bootstrap import Bootstrap, resample
from canonica.results.resamples.cross_validation import CrossValidation, validate
from canonica.results.resamples.design import PermutationDesign
from canonica.results.resamples.permutation import PermutationTest, permute
from canonica.results.resamples.rearranging import chosen_design
from canonica.results.resamples.resampling import Resampled
from canonica.results.value_notes import heavy_tails, undeclared_codes
from canonica.results.variable_set import PairedSet
from canonica.results.writing.calls import copied, recorded
from canonica.tables import Report

if TYPE_CHECKING:
    from canonica.results.figures.cancor import CancorPlots
    from canonica.results.writing.cancor import CancorArticle


@dataclass(frozen=True, repr=False, eq=False)
class CancorResult(Analysis):
    """Canonical functions CV1, CV2 and so on, from the strongest to the weakest.

    Signs: on each function the largest x loading is positive, and so is the pair's correlation.
    """

    method = "cancor"

    _fitted: Fitted
    _pairs: Pairs
    _reading: dict[str, Any] = field(default_factory=dict)
    """The options of `interpretation` that summaries and reports use."""
    _permuted: pd.Series | None = None
    """The p-values of an included permutation test, which decide what is retained."""

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """Whatever was dropped, recoded or is doubtful."""
        fitted = self._fitted
        found = [
            fitted.notes,
            undeclared_codes(fitted),
            pair_notes(fitted, self._pairs),
            heavy_tails(fitted),
        ]
        return tuple(note for notes in found for note in notes)

    @property
    def _dataset(self) -> Dataset:
        return self._fitted.dataset

    @property
    def effective_n(self) -> float:
        """The n of the overall tests: under EM, what the cases are worth in complete ones."""
        return float(self._sizes[0])

    @property
    def missingness(self) -> Missingness:
        """What is missing where in the variables given, before anything was dropped."""
        self._fitted.require_cases("missing values")
        dataset = self._fitted.dataset
        used = dataset.sources
        return tabulate_gaps(
            list(dict.fromkeys([*used, *dataset.gaps])), dataset.gaps, dataset.labels, ()
        )

    @property
    def correlations(self) -> FloatArray:
        return self._pairs.correlations.copy()

    @cached_property
    def x(self) -> PairedSet:
        return PairedSet(self._fitted, "x", self._pairs.variates[0], 1, self._pairs.correlations)

    @cached_property
    def y(self) -> PairedSet:
        return PairedSet(self._fitted, "y", self._pairs.variates[1], 1, self._pairs.correlations)

    @property
    def descriptives(self) -> pd.DataFrame:
        """The mean and standard deviation of every variable, in the rows used."""
        roles = ["x", "y", "covariates"] if len(self.covariates) else ["x", "y"]
        return by_set({role: self._fitted.descriptives(role) for role in roles})

    @property
    def cross_correlations(self) -> pd.DataFrame:
        """The correlations between the x variables (rows) and the y variables (columns)."""
        whitened = self._fitted.whitened
        x, y = whitened.sets
        between = (
            unit_coordinates(whitened, x).T @ whitened.cross(x, y) @ unit_coordinates(whitened, y)
        )
        return labelled(np.clip(between, -1, 1), self.x.variables, self.y.variables)

    @property
    def sequential_tests(self) -> pd.DataFrame:
        """Each row tests that its function's correlation, and every later one, is zero."""
        return significance.sequential_table(self._roots)

    @property
    def multivariate_tests(self) -> pd.DataFrame:
        """Wilks', Pillai's, the Hotelling-Lawley and Roy's tests that all correlations are zero."""
        return significance.multivariate_table(self._roots)

    @property
    def effect_sizes(self) -> pd.DataFrame:
        return significance.effect_size_table(self._roots)

    def interpretation(
        self,
        functions: int | None = None,
        *,
        threshold: float = 0.45,
        alpha: float = 0.05,
        names: Names = None,
    ) -> Interpretation:
        """The table that papers print, for the retained functions.

        Parameters
        ----------
        functions
            How many to retain. By default, those before the first sequential test that fails.
        threshold
            Loadings of this size or more are marked.
        alpha
            The level of the sequential tests.
        names
            What to call the functions: a list in order, or a mapping such as {"CV2": "shape"}.
        """
        if functions is not None:
            check_count("functions", functions, 1, len(self._pairs.correlations))
        check_share("threshold", threshold)
        check_share("alpha", alpha)
        return interpret(
            {"x": self.x, "y": self.y},
            self.sequential_tests,
            self.n,
            self.notes,
            functions=functions,
            threshold=threshold,
            alpha=alpha,
            names=names,
            permuted=self._permuted,
        )

    @recorded
    def with_interpretation(
        self,
        functions: int | None = None,
        *,
        threshold: float = 0.45,
        alpha: float = 0.05,
        names: Names = None,
    ) -> Self:
        """The same fit, whose summaries and reports interpret it with these options."""
        checked = self.interpretation(functions, threshold=threshold, alpha=alpha, names=names)
        reading = {
            "functions": functions,
            "threshold": threshold,
            "alpha": alpha,
            "names": checked.names,
        }
        return replace(self, _reading=reading)

    def including(self, *others: Result) -> Combined:
        """This fit together with others. A permutation test then decides what is retained."""
        p = [own.table["p"] for own in others if isinstance(own, PermutationTest)]
        if not p or np.isnan(p[-1].iloc[0]):
            return Combined(self, others)
        return Combined(copied(self, _permuted=p[-1]), others)

    @recorded
    def approximation(self, functions: int | None = None) -> Approximation:
        """The correlation matrices as the first few functions reproduce them.

        Past the last pair, the larger set's extra variates are counted. The default is all of
        them, which reproduces the matrices exactly.
        """
        most = max(self.x.rank, self.y.rank)
        functions = most if functions is None else functions
        check_count("functions", functions, 1, most)
        return approximate(self.x, self.y, self.cross_correlations, functions, self.notes)

    @recorded
    def diagnostics(self) -> Diagnostics:
        """Normality, outliers, collinearity, curvature and rows per variable."""
        return diagnose(self._fitted, self.notes)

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
        """Test every function without assuming normal data.

        Parameters
        ----------
        n_permutations
            999 by default. If the design allows no more than that, all are tried.
        blocks, groups, permutations
            Short for a `design` with these `blocks`, these `groups` or this `matrix`.
        seed
            Fixes the result. Without it, one is drawn and recorded.
        """
        design = chosen_design(design, blocks=blocks, groups=groups, matrix=permutations)
        return permute(self._resampled, design, n_permutations, seed, self._resampling_notes)

    @recorded
    def bootstrap(
        self,
        n_resamples: int = 2000,
        *,
        confidence: float = 0.95,
        groups: Any = None,
        seed: int | None = None,
    ) -> Bootstrap:
        """Standard errors and intervals for the correlations, coefficients and loadings.

        `groups` (labels, or a column name) marks clusters of related rows, to be resampled whole.
        """
        keys = ("loadings", "coefficients", "standardized_coefficients")
        return resample(
            self._resampled,
            {key: by_set({"x": getattr(self.x, key), "y": getattr(self.y, key)}) for key in keys},
            self.sequential_tests["rao_p"].to_numpy(),
            self._resampling_notes,
            n_resamples=n_resamples,
            confidence=confidence,
            groups=groups,
            seed=seed,
        )

    @recorded
    def cross_validate(
        self,
        n_folds: int | None = None,
        *,
        n_repeats: int = 10,
        groups: Any = None,
        seed: int | None = None,
    ) -> CrossValidation:
        """Each function's correlation in rows that took no part in fitting it.

        `n_folds` is 10 by default, or the number of groups if that is fewer. `groups` (labels, or
        a column name) marks related rows, which stay in one fold.
        """
        options = {"n_folds": n_folds, "n_repeats": n_repeats, "groups": groups, "seed": seed}
        return validate(self._resampled, self._resampling_notes, **options)

    def plan(
        self,
        targets: Any,
        *,
        bounds: Any = None,
        fixed: Any = None,
        confidence: float = 0.95,
    ) -> Plan:
        """The most ordinary settings of x that should give the `targets`, a dict of values of y.

        `bounds` gives inputs a lowest and a highest value; by default, their range in the data.
        `fixed` holds inputs at a value or level.
        """
        return make_plan(self._fitted, targets, bounds, fixed, confidence, self.notes)

    @property
    def _resampled(self) -> Resampled:
        return Resampled(self._fitted, self._pairs)

    @property
    def _resampling_notes(self) -> tuple[Note, ...]:
        return tuple(note for note in self.notes if note.code != "heavy_tails")

    def transform(
        self, x: Any = None, y: Any = None, *, covariates: Any = None, data: Any = None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The scores of new rows on both sets. Columns are matched by name.

        Give `x` and `y`, or one table with all the columns as `data`. A row with a missing value
        gets missing scores.
        """
        x, y = both_tables(self._fitted.dataset, x, y, data)
        return self.x.transform(x, covariates), self.y.transform(y, covariates)

    def save_scores(self, path: str | PathLike[str]) -> None:
        """Save the scores of each row used, as .csv. A streamed fit reads its rows again."""
        score_files.save_scores(path, score_files.cancor_scores(self))

    @property
    def _roots(self) -> Roots:
        pairs, sizes = self._pairs, self._sizes - self._fitted.whitened.covariates.rank
        return Roots(pairs.correlations, pairs.unexplained, self.x.rank, self.y.rank, sizes)

    @property
    def _sizes(self) -> FloatArray:
        stand_in = self._fitted.dataset.stand_in
        if stand_in is None or stand_in.effective_n is None:
            return np.full(len(self._pairs.correlations), float(self.n))
        return stand_in.effective_n

    @property
    def plot(self) -> "CancorPlots":
        """Figures, as in `.plot.NAME(ax=None)`."""
        from canonica.results.figures.cancor import CancorPlots

        return CancorPlots(self)

    def _article(self, included: Sequence[Result]) -> "CancorArticle":
        from canonica.results.writing.cancor import CancorArticle

        return CancorArticle(self, included)

    def _layout(self, full: bool) -> Report:
        return cancor_output.layout(self, self.interpretation(**self._reading), full)

    def _content(self) -> dict[str, Any]:
        return cancor_output.content(self, self.interpretation(**self._reading))
