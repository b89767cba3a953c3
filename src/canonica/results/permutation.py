"""The result of `fit.permutation_test()`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray, IntArray
from canonica.errors import DataError, OptionError, check_count
from canonica.inference.arrangements import MANY
from canonica.inference.permutation import p_values, permuted_statistics
from canonica.notes import Note, counted, preview
from canonica.results.design import PermutationDesign
from canonica.results.display import Result
from canonica.results.fitted import Fitted
from canonica.results.labels import chosen_table, function_index
from canonica.results.resampling import MAX_RESAMPLES, Resampled, running
from canonica.tables import Report, Style

DEFAULT_PERMUTATIONS = 999
COLUMNS: dict[str, tuple[str, Style]] = {
    "correlation": ("r", "fixed"),
    "wilks_lambda": ("Wilks' lambda", "general"),
    "p": ("p", "p"),
}


@dataclass(frozen=True, repr=False, eq=False)
class PermutationTest(Result):
    method = "permutation_test"

    table: pd.DataFrame
    """`p` tests that this correlation and all later ones are zero; it never falls."""
    n_permutations: int
    n_arrangements: int | None
    """How many the design allows, the observed one included; None if over 1e18."""
    exact: bool
    """Whether every arrangement was tried."""
    design: str
    seed: int
    notes: tuple[Note, ...]
    _null: FloatArray

    @property
    def smallest_p(self) -> float:
        return 1 / (self.n_permutations + 1)

    @property
    def null_distribution(self) -> pd.DataFrame:
        """Wilks' lambda of each step, with one row for each permutation."""
        return pd.DataFrame(np.exp(-self._null), columns=self.table.index)

    def _layout(self, full: bool) -> Report:
        tried = f"{counted(self.n_permutations, 'permutation')} (seed {self.seed})"
        if self.exact:
            tried = f"All {self.n_arrangements:,} arrangements"
        sentence = f"{tried}; {self.design}. The smallest possible p is {self.smallest_p:.3g}."
        title = "Tests that this correlation and all later ones are zero"
        return Report(
            "Permutation test", [sentence, chosen_table(title, self.table, COLUMNS)], self.notes
        )

    def _content(self) -> dict[str, Any]:
        return self._attributes(
            "notes table n_permutations n_arrangements exact smallest_p design seed"
        )


def chosen_design(design: PermutationDesign | None, **shortcuts: Any) -> PermutationDesign:
    given = {name: value for name, value in shortcuts.items() if value is not None}
    if design is None:
        return PermutationDesign(**given)
    if given or not isinstance(design, PermutationDesign):
        raise OptionError(
            "design must be a PermutationDesign, and holds any blocks or groups itself."
        )
    return design


def permute(
    source: Resampled,
    design: PermutationDesign,
    n_permutations: int | None,
    seed: int | None,
    notes: tuple[Note, ...],
) -> PermutationTest:
    arrangements = design._arrangements(source.fitted.dataset, source.rows)
    others = arrangements.count - 1
    if design.matrix is not None and n_permutations not in (None, others):
        raise OptionError(f"The matrix holds {others:,} permutations. Leave n_permutations out.")
    if n_permutations is None:
        n_permutations = DEFAULT_PERMUTATIONS if design.matrix is None else others
    check_count("n_permutations", n_permutations, 1, MAX_RESAMPLES)
    if (
        design.matrix is not None
        or design.blocks is not None
        or design.groups is not None
        or not others
    ):
        notes += _untested(source, arrangements.orbits(), design)

    count = min(int(n_permutations), others)
    with running("Permutations", count, seed) as run:
        observed, null = permuted_statistics(source.cases, arrangements, count, run)
    each = p_values(observed, null)
    if np.isnan(each).any():
        message = "A p is missing where no rearrangement changed the statistic, and from there on."
        notes += (Note("untestable", message),)
    if count < 19:
        remedy = "The design allows no more" if count == others else "Use more permutations"
        notes += (Note("few_permutations", f"p cannot reach 0.05. {remedy}."),)
    columns = {
        "correlation": source.pairs.correlations,
        "wilks_lambda": np.cumprod(source.pairs.unexplained[::-1])[::-1],
        "p": np.maximum.accumulate(each),
        "unadjusted_p": each,
    }
    return PermutationTest(
        pd.DataFrame(columns, function_index(len(each))),
        count,
        arrangements.count if arrangements.count < MANY and design.matrix is None else None,
        count == others and design.matrix is None,
        str(design),
        run.seed,
        notes,
        null,
    )


def _untested(source: Resampled, orbits: IntArray, design: PermutationDesign) -> tuple[Note, ...]:
    """A variable is beyond the test if it is the same in all the rows that can change places."""
    if (orbits == np.arange(len(orbits))).all():
        raise DataError(f"This design ({design}) lets no row move. Check the blocks and groups.")
    fitted: Fitted = source.fitted
    own, leading = source.rows, source.rows[orbits]
    fixed = np.array([(column[own] == column[leading]).all() for column in fitted.columns()])
    notes = []
    for role in "xy":
        varying = fitted.whitened.varying(fitted.basis(role))
        still = fixed[fitted.positions(role)] & varying
        problem = (
            f"This design ({design}) cannot test {preview(fitted.variables(role)[still])}: the "
            "rows that change places all have the same value"
        )
        if (still == varying).all():
            raise DataError(f"{problem}. Exchange whole groups instead, with groups= (--groups).")
        if still.any():
            notes.append(
                Note("untestable", f"{problem}. The p-values speak of the rest of {role}.")
            )
    return tuple(notes)
