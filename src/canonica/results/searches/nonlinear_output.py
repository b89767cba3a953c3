"""What a nonlinear search shows in its summary."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from canonica.notes import Note, counted, preview
from canonica.reports.cells import p_phrase
from canonica.results.labels import chosen_table, matrix_table
from canonica.tables import Report, Style, Table

if TYPE_CHECKING:
    from canonica.results.searches.nonlinear import NonlinearResult

Shown = dict[str, tuple[str, Style]]
WEIGHT_COLUMNS: Shown = {
    "coefficient": ("Raw", "general"),
    "standardized_coefficient": ("Standardized", "fixed"),
    "loading": ("Loading", "fixed"),
}
CANDIDATE_COLUMNS: Shown = {
    "n_coefficients": ("Coefficients", "count"),
    "held_out": ("Held-out r", "fixed"),
}
ROBUSTNESS_COLUMNS: Shown = {
    "correlation": ("r", "fixed"),
    "cross_validated_correlation": ("Held-out r", "fixed"),
    "form": ("Form", "text"),
}


def search_notes(fit: "NonlinearResult") -> tuple[Note, ...]:
    notes = []
    if fit.form == "linear" and len(fit.candidates) > 1:
        message = f"Cross-validation supported no nonlinear form of {preview(fit.variables)}"
        notes.append(Note("stayed_linear", f"{message}, so the fit is linear."))
    if fit.form == "free_pade":
        message = "A free denominator can pass through 0 beside a row, and then fails on new rows."
        notes.append(Note("poles", f"{message} Trust only the held-out correlation."))
    procedure, trace = fit._procedure, fit.traces.max(axis=1)
    repeats = fit.n - len(np.unique(procedure.values, axis=0))
    if procedure.groups.max() + 1 == fit.n and repeats > fit.n / 4:
        message = (
            f"{repeats:,} rows repeat another's {fit.side}. If such replicates share a batch, the "
            "held-out r and the tests are too good; name the batches with groups= (--groups)."
        )
        notes.append(Note("replicates", message))
    if (
        len(trace) > 2
        and trace.index[-1] == procedure.how.n_steps
        and trace.iloc[-1] - trace.iloc[len(trace) * 3 // 4] > 1e-3
    ):
        message = "The search was still rising when it ended. Raise n_steps, or start it nearer."
        notes.append(Note("not_converged", message))
    is_forced = len(procedure.forms) == 1 and fit.form != "linear"
    if is_forced and fit.cross_validated_correlation < fit.linear_cross_validated_correlation:
        notes.append(Note("no_gain", "In held-out rows this form does worse than the linear fit."))
    if 0 < fit.n_permutations < 19:
        notes.append(Note("few_permutations", "p cannot reach 0.05. Use more permutations."))
    return tuple(notes)


def made(fit: "NonlinearResult") -> str:
    if fit.expression is None:
        return "The fit is linear."
    replaced = fit._procedure.replaced
    place = (
        "added to" if replaced is None else f"put in place of {preview([fit._names[replaced]])} in"
    )
    return f"The new variable, {place} {fit.side}: {fit._augmented.name} = {fit.expression}"


def tested(fit: "NonlinearResult", phrase: Callable[[float], str] = p_phrase) -> str:
    if not fit.n_permutations:
        return "No test was asked for."
    return (
        f"Any association: {phrase(fit.p_value)}. A gain over the linear fit: "
        f"{phrase(fit.p_value_beyond_linear)}. Each from "
        f"{counted(fit.n_permutations, 'permutation')} of the whole procedure."
    )


def correlations_table(fit: "NonlinearResult") -> Table:
    rows = {
        "Linear": [fit.linear_correlation, fit.linear_cross_validated_correlation],
        "After the search": [fit.correlation, fit.cross_validated_correlation],
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["In the sample", "Held out"])
    footnote = "The search inflates r in the sample. Report the held-out one."
    return matrix_table("First canonical correlation", table, "fixed", [footnote])


def detail_tables(fit: "NonlinearResult") -> list[Table]:
    tables = [chosen_table("Weights and loadings", fit.weights, WEIGHT_COLUMNS)]
    if len(candidates := fit.candidates) > 1:
        footnote = "The simplest form within a standard error of the best is kept."
        tables.append(chosen_table("Forms compared", candidates, CANDIDATE_COLUMNS, [footnote]))
    return tables


def stability_tables(fit: "NonlinearResult") -> list[Table]:
    tables = [matrix_table("r and standardized weights as the sample grows", fit.growth().T)]
    if len(dropped := fit.robustness()):
        tables.append(chosen_table("Without each input", dropped, ROBUSTNESS_COLUMNS))
    return tables


def layout(fit: "NonlinearResult", full: bool) -> Report:
    opening = f"{counted(fit.n, 'row')}; {fit.search.replace('_', ' ')} search (seed {fit.seed})."
    blocks: list[str | Table] = [
        opening,
        made(fit),
        correlations_table(fit),
        tested(fit),
        *detail_tables(fit),
    ]
    blocks += stability_tables(fit) if full else []
    return Report("Nonlinear canonical correlation", blocks, fit.notes)
