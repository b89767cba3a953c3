"""What a canonical correlation analysis shows in its summary, and saves as JSON."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from canonica.notes import counted, preview
from canonica.reports.cells import format_value, p_phrase
from canonica.results.interpretation import Interpretation
from canonica.results.labels import by_set, chosen_table, matrix_table
from canonica.tables import Report, Style, Table

if TYPE_CHECKING:
    from canonica.results.cancor import CancorResult

Shown = dict[str, tuple[str, Style]]

EFFECT_COLUMNS: Shown = {
    "correlation": ("r", "fixed"),
    "adjusted_correlation": ("Adjusted r", "fixed"),
    "standard_error": ("SE", "fixed"),
    "r_squared": ("r²", "fixed"),
    "shrunken_r_squared": ("Shrunken r²", "fixed"),
    "share_of_total": ("Share", "percent"),
    "size": ("Size", "text"),
}
RAO_COLUMNS: Shown = {
    "wilks_lambda": ("Wilks's lambda", "general"),
    "rao_f": ("Rao's F", "fixed"),
    "rao_df1": ("df1", "count"),
    "rao_df2": ("df2", "count"),
    "rao_p": ("p", "p"),
}
CHI_SQUARE_COLUMNS: Shown = {
    "bartlett_df": ("df", "count"),
    "bartlett_chi2": ("Bartlett", "fixed"),
    "bartlett_p": ("p", "p"),
    "bartlett_lawley_chi2": ("Bartlett-Lawley", "fixed"),
    "bartlett_lawley_p": ("p", "p"),
}
OVERALL_COLUMNS: Shown = {
    "value": ("Value", "general"),
    "f": ("F", "fixed"),
    "df1": ("df1", "count"),
    "df2": ("df2", "count"),
    "p": ("p", "p"),
}
OVERALL_NAMES = {
    "wilks": "Wilks's lambda",
    "pillai": "Pillai's trace",
    "hotelling_lawley": "Hotelling-Lawley trace",
    "roy": "Roy's largest root",
}
SET_TABLES: Shown = {
    "coefficients": ("Raw coefficients", "general"),
    "standardized_coefficients": ("Standardized coefficients", "fixed"),
    "loadings": ("Loadings: correlations with the set's own variates", "fixed"),
    "cross_loadings": ("Cross-loadings: correlations with the other set's variates", "fixed"),
}
NULL = "that this correlation and all later ones are zero"
SHARES = ("adequacy", "redundancy", "raw_adequacy", "raw_redundancy")


def layout(fit: "CancorResult", reading: Interpretation, full: bool) -> Report:
    tests, effects = fit.sequential_tests, fit.effect_sizes
    blocks: list[str | Table] = [
        _data_used(fit),
        _finding(tests, effects, reading.alpha, fit._permuted),
        effects_table(effects),
        rao_table(tests),
    ]
    if full:
        blocks.append(chosen_table(f"Chi-square tests {NULL}", tests, CHI_SQUARE_COLUMNS))
    blocks += [overall_table(fit.multivariate_tests), *reading._blocks()]
    if full:
        blocks += _detail_tables(fit)
        if fit._fitted.dataset.gaps:
            blocks += fit.missingness._blocks(full=False)
    blocks += label_tables(fit.variable_labels)
    return Report("Canonical correlation analysis", blocks, reading.notes)


def content(fit: "CancorResult", reading: Interpretation) -> dict[str, Any]:
    whole = fit._attributes(
        "n effective_n n_dropped dropped_rows covariates variable_labels correlations "
        "sequential_tests multivariate_tests effect_sizes descriptives cross_correlations"
    )
    per_set = [
        *["variables", "rank", "correlation_matrix", "squared_loadings", "communalities"],
        *SET_TABLES,
        *SHARES,
    ]
    interpretation = dict(reading._content())
    return {
        "notes": interpretation.pop("notes"),
        **whole,
        "x": {key: getattr(fit.x, key) for key in per_set},
        "y": {key: getattr(fit.y, key) for key in per_set},
        "interpretation": interpretation,
    }


def _data_used(fit: "CancorResult") -> str:
    dropped = f" ({counted(fit.n_dropped, 'row')} dropped)" if fit.n_dropped else ""
    return f"n = {fit.n:,}{dropped}. {sets_used(fit)}"


def sets_used(fit: "CancorResult") -> str:
    sets = {"x": fit.x.variables, "y": fit.y.variables, "Partialled out of both": fit.covariates}
    return " ".join(f"{role}: {preview(names, 12)}." for role, names in sets.items() if len(names))


def wilks_phrase(tests: pd.DataFrame) -> str:
    first = tests.iloc[0]
    df1, df2 = (
        format_value(first[key], "count").replace(",", "") for key in ("rao_df1", "rao_df2")
    )
    return (
        f"Wilks's lambda = {first['wilks_lambda']:.3g}, F({df1}, {df2}) = {first['rao_f']:.2f}, "
        f"{p_phrase(first['rao_p'])}"
    )


def _finding(
    tests: pd.DataFrame, effects: pd.DataFrame, alpha: float, permuted: pd.Series | None
) -> str:
    figures, size, p = wilks_phrase(tests), effects.iloc[0], tests["rao_p"].iloc[0]
    if permuted is not None:
        p = permuted.iloc[0]
        figures = f"permutation {p_phrase(p)}"
    if p > alpha:
        return f"The relation between the sets is not significant at {alpha:g}: {figures}."
    return (
        f"The sets are related: {figures}. Together the functions give 1 - lambda = "
        f"{size['one_minus_lambda']:.3f} ({size['shrunken_one_minus_lambda']:.3f} after shrinkage)."
    )


def rao_table(tests: pd.DataFrame, null: str = NULL, footnotes: Sequence[str] = ()) -> Table:
    return chosen_table(f"Tests {null}", tests, RAO_COLUMNS, footnotes)


def label_tables(labels: pd.Series) -> list[Table]:
    return (
        [matrix_table("Variable labels", labels.to_frame("Label"), "text")] if len(labels) else []
    )


def effects_table(effects: pd.DataFrame) -> Table:
    footnotes = [
        "Adjusted r (Lawley) and shrunken r² (Cohen) allow for chance. Share: the function's part "
        "of 1 - lambda. Size: shrunken r² against Cohen's marks."
    ]
    footnotes += [
        f"{', '.join(rows.index)}: {note!s}."
        for note, rows in effects.groupby("note", sort=False)
        if note
    ]
    return chosen_table("Canonical correlations", effects, EFFECT_COLUMNS, footnotes)


def overall_table(
    tests: pd.DataFrame, title: str = "Tests that all correlations are zero"
) -> Table:
    shown = tests.loc[list(OVERALL_NAMES)].rename(OVERALL_NAMES)
    footnotes = [f"{name}: {note}." for name, note in shown["note"][shown["f"].isna()].items()]
    return chosen_table(title, shown, OVERALL_COLUMNS, footnotes)


def _detail_tables(fit: "CancorResult") -> list[Table]:
    sets = {"x": fit.x, "y": fit.y}
    tables = [
        matrix_table(title, by_set({role: getattr(own, key) for role, own in sets.items()}), style)
        for key, (title, style) in SET_TABLES.items()
    ]
    shares = {
        role: pd.DataFrame({key.replace("_", " "): getattr(own, key) for key in SHARES}).T
        for role, own in sets.items()
    }
    kind = "Partial correlations" if len(fit.covariates) else "Correlations"
    return [
        *tables,
        matrix_table("Variance explained", by_set(shares).rename_axis(["set", ""]), "percent"),
        chosen_table(
            "Descriptives", fit.descriptives, {"mean": ("Mean", "general"), "sd": ("SD", "general")}
        ),
        matrix_table(f"{kind} within x", fit.x.correlation_matrix),
        matrix_table(f"{kind} within y", fit.y.correlation_matrix),
        matrix_table(f"{kind} between x and y", fit.cross_correlations),
    ]
