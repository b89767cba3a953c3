"""The result of `model.forward_selection()`."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from canonica.core.threads import single_threaded_blas
from canonica.errors import check_share
from canonica.inference.selection import Step, forward_steps
from canonica.notes import Note, preview, quote
from canonica.reports.apa import bounded, level, p_phrase
from canonica.results.display import Combined, Result
from canonica.results.labels import chosen_table, variable_index
from canonica.results.ordinations.f_test import COLUMNS, Tester
from canonica.results.resamples.rearranging import Permuted
from canonica.results.resamples.resampling import running
from canonica.results.writing.calls import derived
from canonica.tables import Report, Table

if TYPE_CHECKING:
    from canonica.results.ordinations.model import Model

STEP_COLUMNS = ("df", "inertia", "adjusted_r_squared", "f", "p")
MOST_NAMED = 200


@dataclass(frozen=True, repr=False, eq=False)
class Selection(Permuted):
    """`table` has a row for each term selected, with the adjusted R² reached so far."""

    method = "forward_selection"

    reason: str
    """Why the search stopped."""
    global_p: float | None
    full_adjusted_r_squared: float
    candidates: list[Hashable]
    alpha: float
    ceiling: bool
    _full: "Model"

    @property
    def selected(self) -> list[Hashable]:
        return self.table.index.tolist()

    @cached_property
    def model(self) -> "Model":
        """The ordination of the selected terms, on the same rows."""
        return derived(self._full._selected_by(self), self, "model")

    def including(self, *others: Result) -> Combined:
        """The selected model or, if nothing was selected, the whole one, with this and others."""
        return (self.model if self.selected else self._full).including(self, *others)

    @property
    def _rules(self) -> str:
        alpha = level(self.alpha)
        gate = f"The candidates first had to be significant together, at the {alpha} level. "
        ceiling = " or, after the first, would have lifted adjusted R² above that of all candidates"
        return (
            f"{gate * (self.global_p is not None)}Each step added the term that raised adjusted R² "
            f"most, until that term was not significant at {alpha}{ceiling * self.ceiling}."
        )

    def _layout(self, full: bool) -> Report:
        first = "" if self.global_p is None else f", {p_phrase(self.global_p)}"
        blocks: list[str | Table] = [
            self._tried,
            f"Candidates: {preview(self.candidates, MOST_NAMED)}. {self._rules}",
            "All candidates together: adjusted R² = "
            f"{bounded(self.full_adjusted_r_squared, 3)}{first}.",
        ]
        if self.selected:
            shown = COLUMNS.copy()
            shown["adjusted_r_squared"] = "Adjusted R² so far", "fixed"
            caution = "Each term was the best of several, so its own p is too small."
            blocks.append(chosen_table("Terms selected", self.table, shown, [caution]))
        return Report("Forward selection", [*blocks, self.reason], self.notes)

    def _content(self) -> dict[str, Any]:
        names = "candidates alpha ceiling selected reason global_p full_adjusted_r_squared"
        return super()._content() | self._attributes(names)


@single_threaded_blas()
def select(
    whole: "Model",
    tester: Tester,
    *,
    alpha: float,
    ceiling: bool,
    global_test: bool,
    seed: int | None,
) -> Selection:
    check_share("alpha", alpha)
    fit = whole._fit
    model, notes = fit.model, fit.notes + tester.notes(fit.model.conditions)
    if beyond := [term.name for term in fit.terms if tester.misses(term.columns)]:
        notes += (Note("untestable", f"{tester.cannot_test(preview(beyond))} Not a candidate."),)
    terms = [term for term in fit.terms if term.name not in beyond]
    full = fit.adjustment.adjusted(np.eye(model.rank))
    steps: list[Step] = []
    with running("Permutations", None, seed) as run:
        global_p = tester.overall_p(model, run) if global_test else None
        if global_p is not None and not global_p <= alpha:
            reason = "Nothing was selected, as the candidates together are not significant."
        else:
            steps, stop = forward_steps(
                model,
                fit.adjustment,
                [fit.columns[:, term.columns] for term in terms],
                [{j for j, own in enumerate(terms) if own.variables < t.variables} for t in terms],
                partial(tester.overall_p, run=run),
                alpha,
                full if ceiling else np.inf,
            )
            reason = "Stopped, as no candidate is left that adds anything."
            if stop != "exhausted":
                *steps, last = steps
                why = f"is not significant ({p_phrase(last.p)})"
                if stop == "ceiling":
                    why = (
                        f"would lift adjusted R² to {bounded(last.adjusted_r_squared, 3)}, above "
                        "that of all candidates together"
                    )
                reason = f"Stopped, as the best term left, {quote(terms[last.term].name)}, {why}."
    names = [terms[step.term].name for step in steps]
    columns = {key: [getattr(step, key) for step in steps] for key in STEP_COLUMNS}
    return Selection(
        pd.DataFrame(columns, variable_index(names)),
        notes,
        **tester.described(run.seed),
        reason=reason,
        global_p=global_p,
        full_adjusted_r_squared=full,
        candidates=[term.name for term in terms],
        alpha=alpha,
        ceiling=bool(ceiling),
        _full=whole,
    )
