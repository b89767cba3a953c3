"""The result of `fit.cross_validate()`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from canonica.core.threads import single_threaded_blas
from canonica.errors import DataError, check_count
from canonica.inference.validation import held_out_correlations
from canonica.notes import Note, counted
from canonica.results.display import Result
from canonica.results.labels import chosen_table, function_index
from canonica.results.resamples.resampling import Resampled, running
from canonica.tables import Report, Style

DEFAULT_FOLDS = 10
COLUMNS: dict[str, tuple[str, Style]] = {
    "correlation": ("r", "fixed"),
    "training": ("Training r", "fixed"),
    "held_out": ("Held-out r", "fixed"),
}


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidation(Result):
    method = "cross_validation"

    table: pd.DataFrame
    """For each function: r in the whole fit, in the training rows, and in the held-out rows."""
    repeats: pd.DataFrame
    """The held-out r of each split into folds. Its spread is not a standard error."""
    n_folds: int
    n_groups: int | None
    seed: int
    notes: tuple[Note, ...]

    def _layout(self, full: bool) -> Report:
        together = (
            "" if self.n_groups is None else f", keeping each of {self.n_groups:,} groups together"
        )
        repeats = counted(len(self.repeats), "repeat")
        sentence = f"{self.n_folds:,} folds, {repeats}{together} (seed {self.seed})."
        footnote = "The held-out r is what to expect from these weights in new rows."
        table = chosen_table("Correlations in new rows", self.table, COLUMNS, [footnote])
        return Report("Cross-validation", [sentence, table], self.notes)

    def _content(self) -> dict[str, Any]:
        return self._attributes("table repeats n_folds n_groups seed notes")


@single_threaded_blas()
def validate(
    source: Resampled,
    notes: tuple[Note, ...],
    *,
    n_folds: int | None,
    n_repeats: int,
    groups: Any,
    seed: int | None,
) -> CrossValidation:
    codes = source.groups(groups)
    units = np.arange(len(source.rows)) if codes is None else codes
    sizes = np.sort(np.bincount(units))[::-1]
    if len(sizes) < 2:
        raise DataError("Cross-validation needs at least two groups, and there is one.")
    n_folds = min(DEFAULT_FOLDS, len(sizes)) if n_folds is None else n_folds
    check_count("n_folds", n_folds, 2, len(sizes))
    check_count("n_repeats", n_repeats, 1, 10_000)
    n, width = source.cases.values.shape
    if (training := n - sizes[::n_folds].sum()) < width:
        raise DataError(
            f"With {n_folds:,} folds, a fit may have only {training:,} rows, and it needs "
            f"{width:,}. Use {'more folds, or ' * (n_folds < len(sizes))}fewer variables."
        )
    n_repeats = 1 if n_folds == len(sizes) else n_repeats  # there is only one such split
    with running("Cross-validation", n_repeats, seed) as run:
        found = held_out_correlations(source.cases, units, int(n_folds), int(n_repeats), run)
    functions = function_index(found.held_out.shape[1])
    columns = {
        "correlation": source.pairs.correlations,
        "training": found.training.mean(axis=0),
        "held_out": found.held_out.mean(axis=0),
    }
    return CrossValidation(
        pd.DataFrame(columns, functions),
        pd.DataFrame(found.held_out, columns=functions),
        int(n_folds),
        None if codes is None else len(sizes),
        run.seed,
        notes,
    )
