"""The result of `model.forward_selection()`."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from canonica.core.threads import single_threaded_blas
from canonica.errors import check_share
from canonica.inference.selection import Step, forward_steps
from canonica.notes import Note, preview, quote
from canonica.reports.cells import p_phrase
from canonica.results.constrained import Constrained
from canonica.results.f_test import COLUMNS, Tester
from canonica.results.labels import chosen_table, variable_index
from canonica.results.rearranging import Permuted
from canonica.results.resampling import running
from canonica.tables import Report, Table

if TYPE_CHECKING:
    from canonica.results.model import Model

STEP_COLUMNS = ("df", "inertia", "adjusted_r_squared", "f", "p")


@dataclass(frozen=True, repr=False, eq=False)
class Selection(Permuted):
    """`table` has a row for each term selected, with the adjusted R² reached so far."""

    method = "forward_selection"

    reason: str
    """Why the search stopped."""
    global_p: float | None
    full_adjusted_r_squared: float
    _refit: Callable[[], "Model"]

    @property
    def selected(self) -> list[Hashable]:
        return self.table.index.tolist()

    @cached_property
    def model(self) -> "Model":
        """The ordination of the selected terms, on the same rows."""
        return self._refit()

    def _layout(self, full: bool) -> Report:
        first = "" if self.global_p is None else f", {p_phrase(self.global_p)}"
        blocks: list[str | Table] = [
            self._tried,
            f"All candidates together: adjusted R² = {self.full_adjusted_r_squared:.3f}{first}.",
        ]
        if self.selected:
            shown = COLUMNS.copy()
            shown["adjusted_r_squared"] = "Adjusted R² so far", "fixed"
            caution = "Each term was the best of several, so its own p is too small."
            blocks.append(chosen_table("Terms selected", self.table, shown, [caution]))
        return Report("Forward selection", [*blocks, self.reason], self.notes)

    def _content(self) -> dict[str, Any]:
        names = "selected reason global_p full_adjusted_r_squared"
        return super()._content() | self._attributes(names)


@single_threaded_blas()
def select(
    fit: Constrained,
    tester: Tester,
    refit: Callable[[list[Hashable]], "Model"],
    *,
    alpha: float,
    ceiling: bool,
    global_test: bool,
    seed: int | None,
) -> Selection:
    check_share("alpha", alpha)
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
                        f"would lift adjusted R² to {last.adjusted_r_squared:.3f}, above that of "
                        "all candidates together"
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
        _refit=partial(refit, names),
    )
