"""The cross-validation and the permutation test of a penalized fit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import IntArray
from canonica.core.threads import single_threaded_blas
from canonica.data.row_groups import group_codes
from canonica.errors import DataError, check_count
from canonica.inference.nulls import p_values
from canonica.inference.penalized_test import spare_rows, standardized_strengths
from canonica.inference.refitting import nested_correlations
from canonica.inference.tuning import can_partial
from canonica.notes import Note, counted
from canonica.results.labels import chosen_table
from canonica.results.resamples.cross_validation import CrossValidation
from canonica.results.resamples.design import PermutationDesign
from canonica.results.resamples.rearranging import Permuted, Rearranging, unchanged_notes
from canonica.results.resamples.resampling import running
from canonica.results.wide.penalized_fit import ROLES, PenalizedFit
from canonica.tables import Report, Style

DEFAULT_FOLDS = 5
FEWEST_SPARE_ROWS = 2
"""Beyond those that the mean and the covariates use up."""
COLUMNS: dict[str, tuple[str, Style]] = {
    "correlation": ("r", "fixed"),
    "z": ("z", "fixed"),
    "p": ("p", "p"),
}
SMALL_FOLDS = Note(
    "small_folds",
    "The folds are too small to be adjusted for their own covariates. With related rows, the "
    "held-out r can then be too high. Use fewer folds, or fewer covariates.",
)
CONSERVATIVE = Note(
    "conservative",
    "With covariates this test is conservative, most of all with few rows or groups for each.",
)
GROUPS_IGNORED = Note(
    "related_rows",
    "The fit has groups, but this design does not, so p may be too small. Give it groups= too.",
)


@dataclass(frozen=True, repr=False, eq=False)
class PenalizedTest(Permuted):
    """In `table`, the first `p` tests that the sets are unrelated. Later ones are conservative."""

    def _layout(self, full: bool) -> Report:
        footnotes = [
            "z is the penalized covariance in standard deviations of its null, at whichever of a "
            "range of penalties makes it largest. Every permutation has the same choice."
        ]
        if len(self.table) > 1:
            footnotes.append(
                "Later functions are held against the null of the first, so their p is too large "
                "if anything."
            )
        table = chosen_table("Tests against chance", self.table, COLUMNS, footnotes)
        return Report("Permutation test", (self._tried, table), self.notes)


def fold_count(purpose: str, n_folds: int | None, groups: IntArray) -> int:
    n_groups = int(groups.max()) + 1
    if n_groups < 2:
        raise DataError(f"{purpose} needs at least two groups, and there is one.")
    n_folds = min(DEFAULT_FOLDS, n_groups) if n_folds is None else n_folds
    check_count("n_folds", n_folds, 2, n_groups)
    return int(n_folds)


def check_training(purpose: str, groups: IntArray, splits: list[int], n_conditions: int) -> None:
    """`splits` has the number of folds at each level of nesting."""
    sizes = np.sort(np.bincount(groups))[::-1]
    for n_folds in splits:
        sizes = np.delete(sizes, np.s_[::n_folds])
    if sizes.sum() < (needed := n_conditions + FEWEST_SPARE_ROWS):
        raise DataError(
            f"{purpose} would leave a fit only {counted(int(sizes.sum()), 'row')}, and it needs "
            f"{needed:,}. Use more rows or groups, or fewer covariates."
        )


@single_threaded_blas()
def validate(
    fit: PenalizedFit,
    notes: tuple[Note, ...],
    n_folds: int | None,
    n_repeats: int,
    groups: Any,
    seed: int,
) -> CrossValidation:
    rows, model = fit.rows, fit.model
    if groups is not None:
        rows = replace(rows, groups=group_codes(groups, fit.dataset, "groups"))
    n_folds = fold_count("Cross-validation", n_folds, rows.groups)
    check_count("n_repeats", n_repeats, 1, 10_000)
    splits = [n_folds, *[fit.procedure.n_folds] * (model.tuning is not None)]
    n_conditions = model.prepared.conditions.basis.shape[1]
    check_training("Cross-validation", rows.groups, splits, n_conditions)
    if rows.n_groups < fit.dataset.n and not can_partial(fit.dataset.n // n_folds, n_conditions):
        notes += (SMALL_FOLDS,)
    n_repeats = 1 if n_folds == rows.n_groups else int(n_repeats)  # there is only one such split
    with running("Cross-validation", n_repeats * n_folds, seed) as run:
        found = nested_correlations(
            fit.procedure, rows, len(fit.functions), n_folds, n_repeats, run
        )
    columns = {
        "correlation": model.correlations,
        "training": found.training.mean(axis=0),
        "held_out": found.held_out.mean(axis=0),
    }
    return CrossValidation(
        pd.DataFrame(columns, fit.functions),
        pd.DataFrame(found.held_out, columns=fit.functions),
        n_folds,
        rows.n_groups if fit.has_groups or groups is not None else None,
        run.seed,
        notes,
    )


@single_threaded_blas()
def permute(
    fit: PenalizedFit,
    notes: tuple[Note, ...],
    design: PermutationDesign,
    n_permutations: int | None,
    seed: int,
) -> PenalizedTest:
    plan = Rearranging(design, fit, np.arange(fit.dataset.n), n_permutations)
    basis = fit.model.prepared.conditions.basis
    if spare_rows(basis, plan.arrangements) < FEWEST_SPARE_ROWS:
        raise DataError(
            f"The test removes the {basis.shape[1] - 1:,} covariates in both their own and their "
            f"permuted order, which uses up the {len(basis):,} rows. Use fewer covariates."
        )
    stills = np.split(
        plan.still, np.cumsum([fit.rows.covariates.shape[1], len(fit.variables("x"))])
    )
    for role, still, cleaning in zip(ROLES, stills[1:], fit.model.prepared.cleanings, strict=True):
        notes += plan.untested(role, fit.variables(role), still, cleaning.varying)
    is_linear = all(note.code != "linear_covariates" for note in notes)
    notes += plan.notes(basis) + (CONSERVATIVE,) * (basis.shape[1] > 1 and is_linear)
    if fit.has_groups and all(own is None for own in (design.groups, design.matrix)):
        notes += (GROUPS_IGNORED,)
    with running("Permutations", plan.count, seed) as run:
        observed, null = standardized_strengths(
            fit.procedure, fit.rows, fit.model, plan.arrangements, plan.count, run
        )
    each = p_values(observed, null)
    columns = {
        "correlation": fit.model.correlations,
        "z": observed,
        "p": np.maximum.accumulate(each),
    }
    table = pd.DataFrame(columns, fit.functions)
    return PenalizedTest(table, notes + unchanged_notes(each), **plan.described(run.seed))
