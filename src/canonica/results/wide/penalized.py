"""The results of `ridge_cancor`, `sparse_cancor` and `kernel_cancor`."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.data.dataset import Dataset
from canonica.data.new_rows import both_tables
from canonica.methods.kernels import KernelRidge, Similarities
from canonica.methods.sparse import Sparse
from canonica.notes import Note
from canonica.results.analysis import Analysis
from canonica.results.display import Result
from canonica.results.resamples.cross_validation import CrossValidation
from canonica.results.resamples.design import PermutationDesign
from canonica.results.resamples.rearranging import chosen_design
from canonica.results.wide import penalized_output as output
from canonica.results.wide.penalized_fit import ROLES, PenalizedFit, PenalizedSet
from canonica.results.wide.penalized_notes import penalized_notes
from canonica.results.wide.penalized_resampling import PenalizedTest, permute, validate
from canonica.results.wide.stability import Stability, subsample
from canonica.results.writing.calls import recorded
from canonica.tables import Report

if TYPE_CHECKING:
    from canonica.results.figures.penalized import PenalizedPlots
    from canonica.results.writing.penalized import PenalizedArticle


@dataclass(frozen=True, repr=False, eq=False)
class PenalizedResult(Analysis):
    """Canonical functions CV1, CV2 and so on, in the order of the penalized criterion.

    Signs: on each function the largest x loading is positive, and so is the pair's correlation.
    """

    _adjective: ClassVar[str]

    _fit: PenalizedFit
    seed: int
    """It drew the folds of the tuning, and later resampling uses it unless given another."""

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """Whatever was dropped, recoded or is doubtful."""
        return penalized_notes(self._fit)

    @property
    def _dataset(self) -> Dataset:
        return self._fit.dataset

    @property
    def correlations(self) -> FloatArray:
        """Of the scores in the rows fitted. They are inflated, and need not fall."""
        return self._fit.model.correlations

    @cached_property
    def x(self) -> PenalizedSet:
        return PenalizedSet(self._fit, 0)

    @cached_property
    def y(self) -> PenalizedSet:
        return PenalizedSet(self._fit, 1)

    @property
    def penalties(self) -> pd.Series:
        """Those of x and y, whether given or chosen. The series is named after their option."""
        return pd.Series(self._as_given(self._fit.model.penalties), ROLES, name=self._option)

    @property
    def tuning(self) -> pd.DataFrame | None:
        """The first function's cross-validated r at each penalty of x (rows) and y (columns).

        The best of these is optimistic; `cross_validate` is not. None if there was no choice.
        """
        model = self._fit.model
        if model.tuning is None:
            return None
        x, y = (
            pd.Index(self._as_given(grid), name=role)
            for role, grid in zip(ROLES, model.grids, strict=True)
        )
        return pd.DataFrame(model.tuning, x, y, copy=True)

    def transform(
        self, x: Any = None, y: Any = None, *, covariates: Any = None, data: Any = None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The scores of new rows on both sets. Columns are matched by name.

        Give `x` and `y`, or one table with all the columns as `data`. A row with a missing value
        gets missing scores.
        """
        x, y = both_tables(self._fit.dataset, x, y, data)
        return self.x.transform(x, covariates), self.y.transform(y, covariates)

    @recorded
    def cross_validate(
        self,
        n_folds: int | None = None,
        *,
        n_repeats: int = 1,
        groups: Any = None,
        seed: int | None = None,
    ) -> CrossValidation:
        """Each function's correlation in rows that took no part in scaling, tuning or fitting.

        `n_folds` is 5 by default, or the number of groups if that is fewer. `groups` and `seed`
        are the fit's by default. A fold's r is partial, given its own mean and covariates.
        """
        return validate(self._fit, self.notes, n_folds, n_repeats, groups, self._seed(seed))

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
    ) -> PenalizedTest:
        """Test whether the sets are related, allowing for the choice of penalties.

        Later functions are held against the null of the first, which is conservative.

        Parameters
        ----------
        n_permutations
            999 by default. If the design allows no more than that, all are tried.
        blocks, groups, permutations
            Short for a `design` with these `blocks`, these `groups` or this `matrix`. The groups
            are the fit's by default, but a `design` is taken as it stands.
        seed
            The fit's by default.
        """
        if groups is None and design is None and permutations is None:
            groups = self._fit.group_labels
        design = chosen_design(design, blocks=blocks, groups=groups, matrix=permutations)
        return permute(self._fit, self.notes, design, n_permutations, self._seed(seed))

    @property
    def plot(self) -> "PenalizedPlots":
        """Figures, as in `.plot.NAME(ax=None)`."""
        from canonica.results.figures.penalized import PenalizedPlots

        return PenalizedPlots(self)

    @property
    def _option(self) -> str:
        return "shrinkage"

    @abstractmethod
    def _described(self) -> str:
        """The method, as a sentence for a paper."""

    def _particulars(self) -> dict[str, Any]:
        """What only this method has, for JSON."""
        return {}

    def _as_given(self, penalties: FloatArray) -> np.ndarray:
        return penalties.astype(int if self._option == "n_selected" else float)

    def _made(self, other: object) -> bool:
        """Whether a test, a cross-validation or a stability is of this fit."""
        own, theirs = self.correlations, np.empty(0)
        if isinstance(other, Stability):
            theirs = other._correlations
        elif isinstance(other, PenalizedTest | CrossValidation):
            theirs = other.table["correlation"].to_numpy()
        return theirs.shape == own.shape and np.allclose(theirs, own, rtol=1e-9, atol=0)

    def _seed(self, seed: int | None) -> int:
        return self.seed if seed is None else seed

    def _article(self, included: Sequence[Result]) -> "PenalizedArticle":
        from canonica.results.writing.penalized import PenalizedArticle

        return PenalizedArticle(self, included)

    def _layout(self, full: bool) -> Report:
        return output.layout(self, full)

    def _content(self) -> dict[str, Any]:
        return output.content(self) | self._particulars()


class RidgeResult(PenalizedResult):
    method = "ridge_cancor"
    _adjective = "Ridge"

    @property
    def shrinkage(self) -> pd.Series:
        return self.penalties

    def _described(self) -> str:
        return "The covariance matrix of each set was shrunk towards the identity (Vinod, 1976)."


class KernelResult(RidgeResult):
    method = "kernel_cancor"
    _adjective = "Kernel"

    @property
    def kernels(self) -> pd.DataFrame:
        """Each set's kernel, with the gamma, degree and number of landmarks that apply to it."""
        rows = []
        for side in self._fit.model.prepared.sides:
            own = side.features
            if not isinstance(own, Similarities):
                rows.append(("linear", np.nan, np.nan, np.nan))
                continue
            degree = own.degree if own.kind == "polynomial" else np.nan
            rows.append((own.kind, own.gamma, degree, len(own.landmarks)))
        return pd.DataFrame(rows, list(ROLES), ["kernel", "gamma", "degree", "n_landmarks"])

    def _described(self) -> str:
        degree = cast(KernelRidge, self._fit.procedure.method).degree
        names = {
            "linear": "linear",
            "rbf": "Gaussian",
            "polynomial": f"polynomial of degree {degree}",
        }
        x, y = (
            names[kind] + f" (gamma = {gamma:.3g})" * (kind != "linear")
            for kind, gamma in zip(self.kernels["kernel"], self.kernels["gamma"], strict=True)
        )
        return f"The kernel was {x} for x and {y} for y, with shrinkage towards the identity."

    def _particulars(self) -> dict[str, Any]:
        return {"kernels": self.kernels}


class SparseResult(PenalizedResult):
    method = "sparse_cancor"
    _adjective = "Sparse"

    @property
    def selected(self) -> dict[str, pd.Index]:
        """The variables of "x" and of "y" that have a weight on any function."""
        sets = zip(ROLES, (self.x, self.y), strict=True)
        return {role: own.variables[np.flatnonzero(own._weights.any(axis=1))] for role, own in sets}

    @recorded
    def stability(self, n_resamples: int = 100, *, seed: int | None = None) -> Stability:
        """How often each variable is selected in half of the rows or groups, at these penalties."""
        return subsample(self._fit, self.notes, n_resamples, self._seed(seed))

    @property
    def _option(self) -> str:
        return "n_selected" if cast(Sparse, self._fit.procedure.method).by_count else "l1_bound"

    def _described(self) -> str:
        relaxed = ", and their weights were then left unshrunk" * (self._option == "n_selected")
        return f"Variables were selected by an L1 penalty (Witten et al., 2009){relaxed}."

    def _particulars(self) -> dict[str, Any]:
        return {"selected": self.selected}
