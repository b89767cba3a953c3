"""The result of an ordination's `permutation_test()`."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray, IntArray
from canonica.core.threads import single_threaded_blas
from canonica.errors import DataError
from canonica.inference.arrangements import Arrangements, Explicit
from canonica.inference.batches import Run
from canonica.inference.nulls import p_values, permuted
from canonica.inference.pseudo_f import AxisF, TermF
from canonica.methods.correlation import completed
from canonica.methods.ordination import Decomposition
from canonica.methods.subspaces import span
from canonica.notes import Note, preview
from canonica.results.labels import chosen_table, variable_index
from canonica.results.ordinations.constrained import Constrained, Term
from canonica.results.resamples.design import PermutationDesign
from canonica.results.resamples.rearranging import (
    EXCHANGE_GROUPS,
    Permuted,
    Rearranging,
    unchanged_notes,
)
from canonica.results.resamples.resampling import running
from canonica.tables import Report, Style

COLUMNS: dict[str, tuple[str, Style]] = {
    "df": ("df", "count"),
    "inertia": ("Inertia", "general"),
    "f": ("F", "fixed"),
    "p": ("p", "p"),
}
TITLES = {
    None: "Test of all the predictors together",
    "term": "Tests of each term, after the terms above it",
    "margin": "Tests of each term, after all the others",
    "axis": "Tests of each axis, after the axes above it",
}


@dataclass(frozen=True, repr=False, eq=False)
class FTest(Permuted):
    """`table` has df, inertia, f and p. Each F is over the residual of the whole model."""

    by: str | None
    residual_df: int
    residual_inertia: float
    _null: FloatArray

    @property
    def null_distribution(self) -> pd.DataFrame:
        """F, with one row for each permutation."""
        return pd.DataFrame(self._null, columns=self.table.index, copy=True)

    @property
    def _key(self) -> str:
        return self.method if self.by is None else f"{self.method}_by_{self.by}"

    def _layout(self, full: bool) -> Report:
        residual = f"Residual inertia {self.residual_inertia:.4g} on {self.residual_df:,} df."
        heading, footnotes = TITLES[self.by], [residual]
        if any(note.code == "selected" for note in self.notes):
            heading = f"{heading.replace('all the predictors', 'the terms')}, in the selected model"
            footnotes.append("The selection makes p too small.")
        table = chosen_table(heading, self.table, COLUMNS, footnotes)
        title = "Permutation test" + (f" by {self.by}" if self.by else "")
        return Report(title, [self._tried, table], self.notes)

    def _content(self) -> dict[str, Any]:
        return super()._content() | self._attributes("by residual_df residual_inertia")


class Tester(Rearranging):
    """A design, as it applies to an ordination's predictors."""

    def __init__(
        self, fit: Constrained, design: PermutationDesign, n_permutations: int | None
    ) -> None:
        fit.fitted.dataset.require_rows("rows to permute")
        if not fit.model.rank:
            raise DataError("This ordination has no predictors to test. Give it x.")
        super().__init__(design, fit.fitted, np.arange(fit.fitted.dataset.n), n_permutations)
        self._still, self._varying = (
            self.still[fit.fitted.positions("x")],
            np.abs(fit.columns).sum(axis=0) > 0,
        )
        if self.misses(slice(None)):
            names = preview(fit.fitted.dataset.sets["x"].sources)
            raise DataError(f"{self.cannot_test(names)} {EXCHANGE_GROUPS}")

    @property
    def for_predictors(self) -> Arrangements:
        return inverted(self.arrangements)

    def misses(self, columns: IntArray | slice) -> bool:
        still = self._still[columns][self._varying[columns]]
        return len(still) > 0 and bool(still.all())

    def run(self, statistic: TermF | AxisF, run: Run) -> tuple[FloatArray, FloatArray]:
        """The p-values and the permuted statistics."""
        n = len(self._rows)
        observed, null = permuted(
            statistic, n, self.for_predictors, self.count, statistic.batch, run
        )
        return p_values(observed, null), null

    def overall_p(self, model: Decomposition, run: Run) -> float:
        return float(self.run(TermF(model, [np.eye(model.rank)], marginal=False), run)[0][0])


def inverted(arrangements: Arrangements) -> Arrangements:
    """A matrix is meant for the response. Any other design holds its own inverses."""
    if isinstance(arrangements, Explicit):
        return Explicit(np.argsort(arrangements.matrix))
    return arrangements


@single_threaded_blas()
def f_test(
    fit: Constrained, tester: Tester, by: str | None, axis_names: pd.Index, seed: int | None
) -> FTest:
    model, notes = fit.model, fit.notes + tester.notes(fit.model.conditions)
    beyond = [term.name for term in fit.terms if tester.misses(term.columns)]
    statistic: TermF | AxisF
    if by == "axis":
        statistic, names = AxisF(model), axis_names[: model.axes.count]
        df, inertia = np.ones(len(names), dtype=int), model.axes.eigenvalues[: len(names)]
    else:
        spaces = _subspaces(fit, by)
        names, df = (
            variable_index(list(spaces)),
            np.array([own.shape[1] for own in spaces.values()]),
        )
        products = model.inertias(model.predictors)
        inertia = np.array([(own * (products @ own)).sum() for own in spaces.values()])
        statistic = TermF(model, [own for own in spaces.values() if own.size], by == "margin")
    if not df.any():
        raise DataError(f"No {by} adds anything of its own to test. Leave out repeated predictors.")

    p, null = np.full(len(names), np.nan), np.full((tester.count, len(names)), np.nan)
    with running("Permutations", tester.count, seed) as run:
        p[df > 0], null[:, df > 0] = tester.run(statistic, run)
    notes += unchanged_notes(p[df > 0])
    if not df.all():
        message = f"Not tested, as adding nothing to the other terms: {preview(names[df == 0])}."
        notes += (Note("untestable", message),)
    if beyond := [name for name in beyond if name not in names[df == 0]]:
        notes += (Note("untestable", tester.cannot_test(preview(beyond))),)
        p[names.isin(beyond) & (by in ("term", "margin"))] = np.nan
    columns = {
        "df": df,
        "inertia": inertia,
        "f": f_ratio(model, inertia, df),
        "p": np.maximum.accumulate(p) if by == "axis" else p,
    }
    return FTest(
        pd.DataFrame(columns, names),
        notes,
        **tester.described(run.seed),
        by=by,
        residual_df=model.residual_df,
        residual_inertia=model.residual,
        _null=null,
    )


def f_ratio(model: Decomposition, inertia: Any, df: Any) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(inertia, df) * model.residual_df / model.residual


def _subspaces(fit: Constrained, by: str | None) -> dict[Hashable, FloatArray]:
    whole, x = np.eye(fit.model.rank), fit.fitted.basis("x")
    if by is None:
        return {"model": whole}
    if by == "term":
        kept = x.kept - x.columns.start
        return {term.name: whole[:, np.isin(kept, term.columns)] for term in fit.terms}

    def unique(term: Term) -> FloatArray:
        others = span(np.delete(fit.columns, term.columns, axis=1))
        return completed(others)[:, others.shape[1] :]

    return {
        term.name: unique(term)
        for term in fit.terms
        if not any(term.variables < other.variables for other in fit.terms)
    }
