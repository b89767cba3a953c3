"""The table that papers print, with the functions worth reading and the traps in reading them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from canonica.inference.interpretation import (
    ROWS_FOR_ONE,
    ROWS_FOR_TWO,
    conflicts,
    count_significant,
)
from canonica.notes import Note, preview
from canonica.reports.cells import MARK, p_phrase
from canonica.results.display import Result
from canonica.results.labels import by_set
from canonica.results.variable_set import PairedSet
from canonica.tables import Column, Report, Table

ADEQUACY, REDUNDANCY = "(adequacy)", "(redundancy)"
COMMUNALITY = ("retained", "communality")
FLAG_MEANINGS = {
    "masking": "a high loading with a coefficient near zero; other variables carry the same "
    "information",
    "suppression": "a high coefficient with a loading near zero; it removes irrelevant variance "
    "from other variables",
    "opposite signs": "coefficient and loading disagree; read the direction from the loading",
}


@dataclass(frozen=True, repr=False, eq=False)
class Interpretation(Result):
    method = "cancor_interpretation"

    retained: list[str]
    reasons: pd.Series
    """Why each function is, or is not, retained."""
    table: pd.DataFrame
    """Standardized coefficients, loadings and their squares, with communalities and adequacy."""
    marked: pd.DataFrame
    """Which loadings reach the threshold."""
    flags: pd.DataFrame
    """One row for each case of masking, suppression or opposite signs."""
    threshold: float
    alpha: float
    notes: tuple[Note, ...]

    def _layout(self, full: bool) -> Report:
        return Report("Interpretation", self._blocks(), self.notes)

    def _content(self) -> dict[str, Any]:
        return vars(self)

    def _blocks(self) -> list[str | Table]:
        # Once the tests stop, every later function has the same reason.
        reasons = self.reasons.iloc[: len(self.retained) + 1]
        sentences = " ".join(f"{function} is {reason}." for function, reason in reasons.items())
        if len(reasons) < len(self.reasons):
            sentences += " Nor is any later function."
        return [sentences, self._display_table()] if self.retained else [sentences]

    def _display_table(self) -> Table:
        table = self.table
        is_summary = table.index.get_level_values("variable").isin([ADEQUACY, REDUNDANCY])
        marked = self.marked.reindex(table.index, fill_value=False)
        columns = []
        for name in self.retained:
            coefficients, loadings = (
                np.where(is_summary, np.array(None), table[name, key])
                for key in ("coefficient", "loading")
            )
            columns += [
                Column("Coef", coefficients, group=name),
                Column("Loading", loadings, group=name, marked=marked[name].tolist()),
                Column("Squared", table[name, "squared_loading"], "percent", name),
            ]
        columns.append(Column("Communality", table[COMMUNALITY], "percent"))
        footnotes = [
            f"Coef: standardized coefficient. {MARK} Loading of size {self.threshold:g} or more. "
            "Adequacy and redundancy: the share of the set's variance that its own variate, and "
            "the other set's, explains."
        ]
        for flag, meaning in FLAG_MEANINGS.items():
            found = self.flags[self.flags["flag"] == flag]
            places = [
                f"{preview(rows['variable'].tolist())} on {function}"
                for function, rows in found.groupby("function", sort=False)
            ]
            if places:
                footnotes.append(f"{flag.capitalize()} ({meaning}): {'; '.join(places)}.")
        labels = [
            Column(key.title(), table.index.get_level_values(key), "text")
            for key in ("set", "variable")
        ]
        return Table("Interpretation of the retained functions", labels, columns, footnotes)


def interpret(
    sets: dict[str, PairedSet],
    tests: pd.DataFrame,
    n: int,
    notes: tuple[Note, ...],
    *,
    functions: int | None,
    threshold: float,
    alpha: float,
) -> Interpretation:
    significant = count_significant(tests["rao_p"].to_numpy(), alpha)
    count = significant if functions is None else functions
    retained = tests.index[:count].tolist()
    coefficients = by_set(
        {role: own.standardized_coefficients[retained] for role, own in sets.items()}
    )
    loadings = by_set({role: own.loadings[retained] for role, own in sets.items()})
    return Interpretation(
        retained,
        _reasons(tests, count, significant, alpha),
        by_set({role: _set_table(own, retained) for role, own in sets.items()}),
        loadings.abs() >= threshold,
        _flags(coefficients, loadings, threshold),
        threshold,
        alpha,
        notes + _sample_size_notes(n, sum(own.rank for own in sets.values()), count),
    )


def _reasons(tests: pd.DataFrame, count: int, significant: int, alpha: float) -> pd.Series:
    reasons = []
    for k, (r, p) in enumerate(zip(tests["correlation"], tests["rao_p"], strict=True)):
        figures = f"(r² = {r**2:.3f}, {p_phrase(p)})"
        if k < significant:
            test = f"it is significant at {alpha:g} {figures}"
        elif k == significant:
            test = f"it is not significant at {alpha:g} {figures}"
        else:
            test = f"testing stopped at {tests.index[significant]}, which is not significant"
        verdict = "retained" if k < count else "not retained"
        agrees = (k < count) == (k < significant)
        reasons.append(f"{verdict}: {test}" if agrees else f"{verdict}, as asked, although {test}")
    return pd.Series(reasons, tests.index, name="reason")


def _set_table(own: PairedSet, retained: list[str]) -> pd.DataFrame:
    gap = np.full((2, len(retained)), np.nan)
    squares = np.vstack(
        [own.squared_loadings[retained], own.adequacy[retained], own.redundancy[retained]]
    )
    statistics = {
        "coefficient": np.vstack([own.standardized_coefficients[retained], gap]),
        "loading": np.vstack([own.loadings[retained], gap]),
        "squared_loading": squares,
    }
    columns = {
        (name, key): values[:, k]
        for k, name in enumerate(retained)
        for key, values in statistics.items()
    }
    rows = own.variables.append(pd.Index([ADEQUACY, REDUNDANCY]))
    return pd.DataFrame(columns | {COMMUNALITY: squares.sum(axis=1)}, rows)


def _flags(coefficients: pd.DataFrame, loadings: pd.DataFrame, threshold: float) -> pd.DataFrame:
    weight, loading = coefficients.to_numpy(float), loadings.to_numpy(float)
    names, functions = loadings.index.tolist(), loadings.columns.tolist()
    rows = [
        (*names[row], functions[k], flag, weight[row, k], loading[row, k])
        for flag, found in conflicts(weight, loading, threshold).items()
        for k, row in np.argwhere(found.T)
    ]
    return pd.DataFrame(
        rows, columns=["set", "variable", "function", "flag", "coefficient", "loading"]
    )


def _sample_size_notes(n: int, n_variables: int, functions: int) -> tuple[Note, ...]:
    needed, what = (
        (ROWS_FOR_TWO, "two functions") if functions > 1 else (ROWS_FOR_ONE, "one function")
    )
    if n >= needed * n_variables:
        return ()
    message = (
        f"There are {n * 10 // n_variables / 10:g} rows per variable. Stable loadings on {what} "
        f"need about {needed} ({needed * n_variables:,} rows here), so these may not replicate."
    )
    return (Note("small_sample", message),)
