"""What a canonical variate analysis shows in its summary, and saves as JSON."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from canonica.notes import counted, preview, quote
from canonica.results.cancor_output import (
    CHI_SQUARE_COLUMNS,
    Shown,
    label_tables,
    overall_table,
    rao_table,
    wilks_phrase,
)
from canonica.results.labels import chosen_table, matrix_table
from canonica.tables import Report, Table

if TYPE_CHECKING:
    from canonica.results.cva import CvaResult

ALPHA = 0.05
NULL = "that the groups differ on neither this variate nor a later one"
ROOT_COLUMNS: Shown = {
    "eigenvalue": ("Eigenvalue", "general"),
    "share": ("Share", "percent"),
    "cumulative": ("Cumulative", "percent"),
    "correlation": ("r", "fixed"),
}
ACCURACY_COLUMNS: Shown = {
    "accuracy": ("Correct", "percent"),
    "chance": ("By chance", "percent"),
    "largest_group": ("Largest group", "percent"),
}
ACCURACY_NAMES = {"resubstitution": "Fitted cases", "leave_one_out": "Leave-one-out"}


def layout(fit: "CvaResult", full: bool) -> Report:
    tests = fit.sequential_tests
    blocks: list[str | Table] = [
        _data_used(fit),
        _finding(tests),
        roots_table(fit),
        rao_table(tests, NULL),
    ]
    if full:
        blocks.append(chosen_table(f"Chi-square tests {NULL}", tests, CHI_SQUARE_COLUMNS))
    blocks += [
        overall_table(fit.multivariate_tests, "Tests that all group means are equal"),
        *reading_tables(fit),
    ]
    if full:
        raw = [fit.coefficients, fit.covariate_coefficients, fit.constants.to_frame("(constant)").T]
        blocks += [
            matrix_table("Structure: total correlations", fit.total_structure),
            matrix_table("Raw coefficients", pd.concat(raw), "general"),
        ]
    if full and not fit._is_streamed:
        blocks.append(_confusion_table("Fitted cases", fit.confusion))
    blocks += label_tables(fit.variable_labels)
    return Report("Canonical variate analysis", blocks, fit.notes)


def content(fit: "CvaResult") -> dict[str, Any]:
    return {"group_variable": fit._factor.name} | fit._attributes(
        "notes n n_dropped dropped_rows variables covariates variable_labels group_sizes priors "
        "correlations eigenvalues eigenvalue_shares sequential_tests multivariate_tests "
        "coefficients covariate_coefficients constants standardized_coefficients total_structure "
        "within_structure centroids confusion leave_one_out_confusion accuracy"
    )


def _data_used(fit: "CvaResult") -> str:
    dropped = f" ({counted(fit.n_dropped, 'row')} dropped)" if fit.n_dropped else ""
    adjusted = f" Adjusted for: {preview(fit.covariates, 12)}." if len(fit.covariates) else ""
    return (
        f"n = {fit.n:,}{dropped}, in {len(fit.group_sizes):,} groups of "
        f"{quote(fit._factor.name)}. x: {preview(fit.variables, 12)}.{adjusted}"
    )


def _finding(tests: pd.DataFrame) -> str:
    if tests["rao_p"].iloc[0] > ALPHA:
        return f"The groups do not differ significantly at {ALPHA:g}: {wilks_phrase(tests)}."
    return f"The groups differ: {wilks_phrase(tests)}."


def reading_tables(fit: "CvaResult") -> list[Table]:
    tables = [
        matrix_table("Standardized coefficients", fit.standardized_coefficients),
        matrix_table("Structure: pooled within-group correlations", fit.within_structure),
        _groups_table(fit),
    ]
    if fit._is_streamed:
        return tables
    left_out = _confusion_table("Leave-one-out", fit.leave_one_out_confusion)
    return [*tables, _accuracy_table(fit), left_out]


def roots_table(fit: "CvaResult") -> Table:
    shares = fit.eigenvalue_shares
    frame = fit.eigenvalues.to_frame().assign(
        share=shares, cumulative=shares.cumsum(), correlation=fit.correlations
    )
    footnote = "Eigenvalue: the sum of squares between groups over that within them."
    return chosen_table("Canonical variates", frame, ROOT_COLUMNS, [footnote])


def _groups_table(fit: "CvaResult") -> Table:
    shown: Shown = {"n": ("n", "count"), "prior": ("Prior", "fixed")}
    shown |= {name: (name, "fixed") for name in fit.centroids.columns}
    frame = fit.centroids.assign(n=fit.group_sizes, prior=fit.priors)
    footnote = "Centroids are in pooled within-group standard deviations."
    return chosen_table("Groups and their centroids", frame, shown, [footnote])


def _accuracy_table(fit: "CvaResult") -> Table:
    footnote = (
        "Leave-one-out estimates the accuracy in new cases only if the cases are independent. By "
        "chance: the same predictions, dealt out at random. Largest group: always predicting that "
        "one."
    )
    frame = fit.accuracy.rename(ACCURACY_NAMES)
    return chosen_table("Classification", frame, ACCURACY_COLUMNS, [footnote])


def _confusion_table(kind: str, counts: pd.DataFrame) -> Table:
    return matrix_table(f"{kind}: actual group (rows) by predicted group", counts, "count")
