"""What every permutation test shares: how many arrangements to try, and what they can test."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray, FloatArray, IntArray
from canonica.errors import DataError, OptionError, check_count
from canonica.inference.arrangements import MANY, Arrangements
from canonica.notes import Note, counted, preview
from canonica.results.display import Result
from canonica.results.fitted import HasColumns
from canonica.results.resamples.design import PermutationDesign
from canonica.results.resamples.resampling import MAX_RESAMPLES

DEFAULT_PERMUTATIONS = 999
EXCHANGE_GROUPS = "Exchange whole groups instead, with groups= (--groups)."


def chosen_design(design: PermutationDesign | None, **shortcuts: Any) -> PermutationDesign:
    given = {name: value for name, value in shortcuts.items() if value is not None}
    if isinstance(given.get("matrix"), Integral):
        raise OptionError("permutations= takes a matrix. Give their number as n_permutations=.")
    if design is None:
        return PermutationDesign(**given)
    if given or not isinstance(design, PermutationDesign):
        raise OptionError(
            "design must be a PermutationDesign, and holds any blocks or groups itself."
        )
    return design


class Rearranging:
    def __init__(
        self,
        design: PermutationDesign,
        fitted: HasColumns,
        rows: IntArray,
        n_permutations: int | None,
    ) -> None:
        """`rows` gives each case's place among the kept rows."""
        self.design, self._fitted, self._rows = design, fitted, rows
        self.arrangements: Arrangements = design._arrangements(fitted.dataset, rows)
        others = self.arrangements.count - 1
        if design.matrix is not None and n_permutations not in (None, others):
            raise OptionError(f"The matrix holds {others:,} permutations. Leave their number out.")
        if n_permutations is None:
            n_permutations = DEFAULT_PERMUTATIONS if design.matrix is None else others
        check_count("n_permutations", n_permutations, 1, MAX_RESAMPLES)
        if not others:
            raise DataError(
                f"This design ({design}) lets no row move. Check the blocks and groups; only "
                "groups of equal size change places."
            )
        self.count = min(int(n_permutations), others)
        self._is_all = self.count == others

    @cached_property
    def still(self) -> BoolArray:
        """The columns beyond the test: those that are equal in all rows that can change places."""
        if not self._orbits.any():
            return np.zeros(len(self._fitted.dataset.names), dtype=bool)
        own, leading = self._rows, self._rows[self._orbits]
        return np.array(
            [(column[own] == column[leading]).all() for column in self._fitted.columns()]
        )

    def cannot_test(self, names: str) -> str:
        return (
            f"This design ({self.design}) cannot test {names}: the rows that change places all "
            "have the same value."
        )

    def untested(
        self, role: str, names: pd.Index, still: BoolArray, varying: BoolArray
    ) -> tuple[Note, ...]:
        """Name a set's variables that are beyond the test, and refuse a set with no others."""
        still = still & varying
        problem = self.cannot_test(preview(names[still]))
        if (still == varying).all():
            raise DataError(f"{problem} {EXCHANGE_GROUPS}")
        note = Note("untestable", f"{problem} The p-values speak of the rest of {role}.")
        return (note,) if still.any() else ()

    def notes(self, conditions: FloatArray) -> tuple[Note, ...]:
        """`conditions` is an orthonormal basis for the weighted constant and covariates."""
        notes, design, n = [], self.design, len(self._rows)
        if self.count < 19:
            remedy = "The design allows no more" if self._is_all else "Use more permutations"
            notes.append(Note("few_permutations", f"p cannot reach 0.05. {remedy}."))
        if frozen := int((np.bincount(self._orbits) == 1).sum()):
            message = f"{frozen:,} of {n:,} rows never move, which costs the test power."
            cause = " A group can only change places with another of its size."
            notes.append(Note("frozen_rows", message + cause * (design.groups is not None)))
        if "series" in design._kinds and len(self._fitted.dataset.labels) > n:
            notes.append(Note("series_gaps", "The series was closed up where rows were dropped."))
        if design.blocks is not None:
            blocks = design._codes("blocks", self._fitted.dataset, self._rows)
            probe = np.random.default_rng(0).standard_normal(n)[blocks] * conditions[:, 0]
            if np.sum((conditions.T @ probe) ** 2) < (1 - 1e-9) * probe @ probe:
                message = (
                    "The test stays within blocks, but the fit includes the differences between "
                    "them, which can hide an effect or inflate r. Make the blocks a covariate too."
                )
                notes.append(Note("blocks_not_covariates", message))
        return tuple(notes)

    def described(self, seed: int) -> dict[str, Any]:
        """The fields of a `Permuted` that say what was tried."""
        is_counted = self.design.matrix is None and self.arrangements.count < MANY
        groups = self.design._codes("groups", self._fitted.dataset, self._rows)
        return {
            "n_permutations": self.count,
            "n_arrangements": self.arrangements.count if is_counted else None,
            "exact": self._is_all and is_counted,
            "design": str(self.design),
            "n_groups": None if self.design.groups is None else int(groups.max()) + 1,
            "seed": seed,
        }

    @cached_property
    def _orbits(self) -> IntArray:
        return self.arrangements.orbits()


@dataclass(frozen=True, repr=False, eq=False)
class Permuted(Result):
    method = "permutation_test"

    table: pd.DataFrame
    notes: tuple[Note, ...]
    n_permutations: int
    n_arrangements: int | None
    """How many the design allows, the observed one included; None if over 1e18."""
    exact: bool
    """Whether every arrangement was tried."""
    design: str
    n_groups: int | None
    seed: int

    @property
    def is_restricted(self) -> bool:
        """Whether the design keeps some rows from changing places."""
        return self.design != str(PermutationDesign())

    @property
    def smallest_p(self) -> float:
        return 1 / (self.n_permutations + 1)

    @property
    def _tried(self) -> str:
        tried = f"{counted(self.n_permutations, 'permutation')} (seed {self.seed})"
        if self.exact:
            tried = f"All {self.n_arrangements:,} arrangements"
        smallest = np.format_float_positional(self.smallest_p, 3, fractional=False)[1:].rstrip("0")
        return f"{tried}; {self.design}. The smallest possible p is {smallest}."

    def _content(self) -> dict[str, Any]:
        return self._attributes(
            "notes table n_permutations n_arrangements exact smallest_p design n_groups seed"
        )


def unchanged_notes(p: FloatArray) -> tuple[Note, ...]:
    message = "A p is missing where no rearrangement changed the statistic."
    return (Note("untestable", message),) if np.isnan(p).any() else ()
