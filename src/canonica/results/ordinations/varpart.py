"""The result of `varpart`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray, IntArray
from canonica.data.dataset import Dataset
from canonica.errors import check_choice
from canonica.methods.subspaces import span
from canonica.notes import Note, counted, preview
from canonica.results.analysis import Analysis
from canonica.results.display import Result
from canonica.results.labels import chosen_table
from canonica.results.ordinations.constrained import Constrained
from canonica.results.ordinations.f_test import COLUMNS, Tester, f_ratio
from canonica.results.resamples.design import PermutationDesign
from canonica.results.resamples.rearranging import Permuted, chosen_design
from canonica.results.resamples.resampling import running
from canonica.results.writing.calls import recorded
from canonica.tables import Report, Style

if TYPE_CHECKING:
    from canonica.results.figures.varpart import PartitionPlots
    from canonica.results.writing.varpart import PartitionArticle

SHARES: dict[str, tuple[str, Style]] = {
    "r_squared": ("R²", "fixed"),
    "adjusted_r_squared": ("Adjusted R²", "fixed"),
}


@dataclass(frozen=True, repr=False, eq=False)
class FractionTests(Permuted):
    """Of all sets together, of each in all, and of what only each explains."""

    def _layout(self, full: bool) -> Report:
        footnote = "A shared fraction is a difference between fits, and has no test."
        table = chosen_table("Tests of the fractions", self.table, COLUMNS, [footnote])
        return Report("Permutation test", [self._tried, table], self.notes)


@dataclass(frozen=True, repr=False, eq=False)
class Partition(Analysis):
    """Every R² is a share of the whole inertia, beyond what any covariates explain."""

    method = "varpart"

    _fit: Constrained
    _columns: dict[str, IntArray]

    @property
    def _dataset(self) -> Dataset:
        return self._fit.fitted.dataset

    @property
    def sets(self) -> list[str]:
        return list(self._columns)

    @property
    def total_inertia(self) -> float:
        return self._fit.model.total

    @property
    def notes(self) -> tuple[Note, ...]:
        fractions = self.fractions["adjusted_r_squared"]
        if not len(negative := fractions.index[fractions < -1e-12]):
            return self._fit.notes
        message = (
            f"Negative: {preview(negative)}. A set's own fraction is negative when it explains "
            "less than chance would; read it as 0. A shared one can also be negative when the sets "
            "explain more together than apart."
        )
        return (*self._fit.notes, Note("negative_fractions", message))

    @property
    def unions(self) -> pd.DataFrame:
        """What each set, and each combination of sets, explains in all."""
        return self._unions.copy()

    @property
    def fractions(self) -> pd.DataFrame:
        """What only each set explains, what each combination shares, and the rest."""
        shares, everything = self._unions[list(SHARES)].to_numpy(), set(self.sets)
        of = {frozenset(own): row for own, row in zip(self._subsets, shares, strict=True)}
        rows = {}
        for own in self._subsets:  # by inclusion and exclusion
            label = f"{own[0]} only" if len(own) == 1 else f"shared by {', '.join(own)}"
            others = everything.difference(own)
            rows[label] = -sum(
                (-1) ** size * of.get(frozenset(others.union(some)), 0)
                for size in range(len(own) + 1)
                for some in combinations(own, size)
            )
        if (model := self._fit.model).n_covariates:
            rows["covariates"] = [model.conditioned / model.total, self._fit.adjustment.before]
        table = pd.DataFrame.from_dict(rows, "index", columns=list(SHARES))
        table.loc["residual"] = 1 - table.sum()
        return table

    def explained(self, sets: Collection[str], given: Collection[str] = ()) -> pd.Series:
        """The df, R² and adjusted R² that some sets add to others."""
        sets, given = ([own] if isinstance(own, str) else list(own) for own in (sets, given))
        for name in (*sets, *given):
            check_choice("Each set", name, self.sets)
        return self._shares([*sets, *given]) - self._shares(given)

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
    ) -> FractionTests:
        """Test the fractions that can be. The options are those of the other permutation tests."""
        design = chosen_design(design, blocks=blocks, groups=groups, matrix=permutations)
        tester, model = Tester(self._fit, design, n_permutations), self._fit.model
        asked: dict[str, tuple[list[str], list[str]]] = {" + ".join(self.sets): (self.sets, [])}
        asked |= {name: ([name], []) for name in self.sets}
        asked |= {
            f"{name} only": ([name], [own for own in self.sets if own != name])
            for name in self.sets
        }
        rows, notes = {}, self._fit.notes + tester.notes(model.conditions)
        with running("Permutations", tester.count * len(asked), seed) as run:
            for label, (sets, others) in asked.items():
                given = self._span(others)
                part = model.part(self._span(sets, given), given)
                is_testable = part.rank > 0 and not tester.misses(self._places(sets))
                p = tester.overall_p(part, run) if is_testable else np.nan
                rows[label] = (
                    part.rank,
                    part.constrained,
                    f_ratio(part, part.constrained, part.rank),
                    p,
                )
        table = pd.DataFrame.from_dict(rows, "index", columns=list(COLUMNS))
        if len(untested := table.index[table["p"].isna()]):
            message = f"Not tested, as empty or unchanged by this design: {preview(untested)}."
            notes += (Note("untestable", message),)
        return FractionTests(table, notes, **tester.described(run.seed))

    @property
    def _subsets(self) -> list[tuple[str, ...]]:
        return [own for size in range(len(self.sets)) for own in combinations(self.sets, size + 1)]

    @cached_property
    def _unions(self) -> pd.DataFrame:
        rows = {" + ".join(own): self._shares(own) for own in self._subsets}
        return pd.DataFrame(rows).T.astype({"df": int})

    def _places(self, sets: Collection[str]) -> IntArray:
        return np.array([j for name in sets for j in self._columns[name]], dtype=np.intp)

    def _span(self, sets: Collection[str], given: FloatArray | None = None) -> FloatArray:
        return span(self._fit.columns[:, self._places(sets)], given)

    def _shares(self, sets: Collection[str]) -> pd.Series:
        own, adjustment = self._span(sets), self._fit.adjustment
        values = own.shape[1], adjustment.r_squared(own), adjustment.adjusted(own)
        return pd.Series(values, ["df", *SHARES])

    @property
    def plot(self) -> "PartitionPlots":
        """Figures, as in `.plot.NAME(ax=None)`."""
        from canonica.results.figures.varpart import PartitionPlots

        return PartitionPlots(self)

    def _article(self, included: Sequence[Result]) -> "PartitionArticle":
        from canonica.results.writing.varpart import PartitionArticle

        return PartitionArticle(self, included)

    def _layout(self, full: bool) -> Report:
        blocks = (
            f"{counted(self.n, 'site')}; {self._fit.responses.description}.",
            chosen_table("Fractions", self.fractions, SHARES, ["Report the adjusted values."]),
            chosen_table("Sets and their unions", self.unions, {"df": ("df", "count"), **SHARES}),
        )
        return Report("Variation partitioning", blocks, self.notes)

    def _content(self) -> dict[str, Any]:
        return self._attributes("notes n sets total_inertia fractions unions")
