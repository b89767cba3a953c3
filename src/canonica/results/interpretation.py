"""The table that papers print, with the functions worth reading and the traps in reading them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from canonica.errors import OptionError
from canonica.inference.interpretation import (
    ROWS_FOR_ONE,
    ROWS_FOR_TWO,
    conflicts,
    count_significant,
)
from canonica.notes import Note, preview
from canonica.reports.apa import bounded, level, p_phrase
from canonica.reports.cells import MARK
from canonica.results.display import Result
from canonica.results.labels import by_set
from canonica.results.levels import contrasts, reference_tables
from canonica.results.variable_set import PairedSet
from canonica.tables import Column, Report, Table

Names = str | Sequence[str] | Mapping[str, str] | None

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
    reference_loadings: pd.DataFrame
    """Of each factor's first level, which has no row in `table`."""
    marked: pd.DataFrame
    """Which loadings reach the threshold."""
    flags: pd.DataFrame
    """One row for each case of masking, suppression or opposite signs."""
    threshold: float
    alpha: float
    names: dict[str, str]
    """What the user calls the functions, by CV1, CV2 and so on."""
    notes: tuple[Note, ...]

    def _named(self, function: Any) -> str:
        return f"{function} ({self.names[function]})" if function in self.names else function

    def _layout(self, full: bool) -> Report:
        return Report("Interpretation", self._blocks(), self.notes)

    def _content(self) -> dict[str, Any]:
        return vars(self)

    def _blocks(self) -> list[str | Table]:
        # Once the tests stop, every later function has the same reason.
        reasons = self.reasons.iloc[: len(self.retained) + 1]
        sentences = " ".join(
            f"{self._named(function)} is {reason}." for function, reason in reasons.items()
        )
        if len(reasons) < len(self.reasons):
            sentences += " Nor is any later function."
        if not self.retained:
            return [sentences]
        references = reference_tables("Loadings", self.reference_loadings)
        return [sentences, self._display_table(), *references]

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
            group = self._named(name)
            columns += [
                Column("Coef", coefficients, group=group),
                Column("Loading", loadings, group=group, marked=marked[name].tolist()),
                Column("Squared", table[name, "squared_loading"], "percent", group),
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
        strength = table[COMMUNALITY].fillna(0).mask(is_summary, np.inf)
        ranks = strength.groupby(level="set").rank(method="first", ascending=False).tolist()
        return Table("Interpretation of the retained functions", labels, columns, footnotes, ranks)


def interpret(
    sets: dict[str, PairedSet],
    tests: pd.DataFrame,
    n: int,
    notes: tuple[Note, ...],
    *,
    functions: int | None,
    threshold: float,
    alpha: float,
    names: Names,
    permuted: pd.Series | None,
) -> Interpretation:
    """`permuted` has the p-values of a permutation test, which then decide instead of Rao's."""
    tests = tests.assign(p=tests["rao_p"] if permuted is None else permuted)
    significant = count_significant(tests["p"].to_numpy(), alpha)
    count = significant if functions is None else functions
    retained = tests.index[:count].tolist()
    coefficients = by_set(
        {role: own.standardized_coefficients[retained] for role, own in sets.items()}
    )
    loadings = by_set({role: own.loadings[retained] for role, own in sets.items()})
    flags = _flags(coefficients, loadings, threshold)
    incomparable = [
        name for role, own in sets.items() for name in contrasts(own._fitted.dataset.sets[role])
    ]
    return Interpretation(
        retained,
        _reasons(tests, count, significant, alpha, "" if permuted is None else "permutation "),
        by_set({role: _set_table(own, retained) for role, own in sets.items()}),
        pd.concat([own.reference_loadings[retained] for own in sets.values()]),
        loadings.abs() >= threshold,
        flags[~flags["variable"].isin(incomparable)].reset_index(drop=True),
        threshold,
        alpha,
        _checked_names(names, tests.index.tolist()),
        notes + _sample_size_notes(n, sum(own.rank for own in sets.values()), count),
    )


def _checked_names(names: Names, functions: list[str]) -> dict[str, str]:
    given: Any = [] if names is None else [names] if isinstance(names, str) else names
    if not isinstance(given, Mapping) and np.iterable(given):
        given = {f"CV{number}": name for number, name in enumerate(given, 1)}
    if not isinstance(given, Mapping) or not all(isinstance(own, str) for own in given.values()):
        raise OptionError("names takes text for each function, as in ['size', 'shape'].")
    if unknown := [function for function in given if function not in functions]:
        raise OptionError(
            f"There is no function {preview(unknown)} to name. The fit has {preview(functions)}."
        )
    return {function: name.strip() for function, name in given.items() if name.strip()}


def _reasons(
    tests: pd.DataFrame, count: int, significant: int, alpha: float, kind: str
) -> pd.Series:
    reasons = []
    for k, (r, p) in enumerate(zip(tests["correlation"], tests["p"], strict=True)):
        figures = f"(r² = {bounded(r**2, 3)}, {kind}{p_phrase(p)})"
        if k < significant:
            test = f"it is significant at {level(alpha)} {figures}"
        elif k == significant:
            test = f"it is not significant at {level(alpha)} {figures}"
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
