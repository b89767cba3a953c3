"""The result of `fit.stability()`, for a sparse fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.core.threads import single_threaded_blas
from canonica.errors import check_count
from canonica.inference.refitting import selection_shares
from canonica.notes import Note, counted
from canonica.results.display import Result
from canonica.results.figures.choices import left_out, strongest_of_each_set
from canonica.results.labels import by_set, matrix_table
from canonica.results.resamples.resampling import MAX_RESAMPLES, running
from canonica.results.wide.penalized_fit import PenalizedFit
from canonica.results.wide.penalized_resampling import check_training, fold_count
from canonica.tables import Report

SHOWN, SHOWN_IN_FULL = 10, 100


@dataclass(frozen=True, repr=False, eq=False)
class Stability(Result):
    """The share of half-samples in which each variable (rows) had a weight on each function."""

    method = "stability"

    x: pd.DataFrame
    y: pd.DataFrame
    n_resamples: int
    seed: int
    notes: tuple[Note, ...]
    _correlations: FloatArray

    @property
    def table(self) -> pd.DataFrame:
        return by_set({"x": self.x, "y": self.y})

    def _layout(self, full: bool) -> Report:
        whole = self.table
        shown = strongest_of_each_set(whole, SHOWN_IN_FULL if full else SHOWN)
        footnotes = [
            "These are not probabilities that a variable matters: the halves share the accidents "
            "of this sample.",
            left_out(len(shown), len(whole), "variables: those of each set selected most often"),
        ]
        table = matrix_table("How often selected", shown, "percent", list(filter(None, footnotes)))
        halves = counted(self.n_resamples, "random half-sample")
        sentence = f"{halves}, at the fit's penalties (seed {self.seed})."
        return Report("Stability of selection", [sentence, table], self.notes)

    def _content(self) -> dict[str, Any]:
        return self._attributes("x y n_resamples seed notes")


@single_threaded_blas()
def subsample(fit: PenalizedFit, notes: tuple[Note, ...], n_resamples: int, seed: int) -> Stability:
    check_count("n_resamples", n_resamples, 1, MAX_RESAMPLES)
    groups, n_conditions = fit.rows.groups, fit.model.prepared.conditions.basis.shape[1]
    check_training("Halving", groups, [fold_count("Halving", 2, groups)], n_conditions)
    with running("Stability", n_resamples, seed) as run:
        shares = selection_shares(fit.procedure, fit.rows, fit.model, int(n_resamples), run)
    x, y = (
        pd.DataFrame(own, fit.variables(role), fit.functions)
        for role, own in zip("xy", np.split(shares, [fit.rows.sets[0].shape[1]]), strict=True)
    )
    return Stability(x, y, int(n_resamples), run.seed, notes, fit.model.correlations)
