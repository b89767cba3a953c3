"""Checks of what a canonical correlation analysis assumes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from canonica.core.blocks import ChangedDataError
from canonica.errors import DataError
from canonica.inference.curvature import added_variable_tests
from canonica.inference.interpretation import ROWS_FOR_ONE, ROWS_FOR_TWO
from canonica.inference.tails import SMALLEST_P
from canonica.notes import Note, quote
from canonica.reports.apa import p_phrase
from canonica.results.checks.normality import LEVEL, MardiaResult, check_normality
from canonica.results.checks.sample import Sample
from canonica.results.display import Result
from canonica.results.fitted import Fitted
from canonica.results.labels import by_set, chosen_table, set_index
from canonica.tables import Report, Style, Table

if TYPE_CHECKING:
    from canonica.results.figures.diagnostics import DiagnosticPlots

HIGH_INFLATION = 10
CURVATURE_COLUMNS: dict[str, tuple[str, Style]] = {
    "term": ("Best term", "text"),
    "partial_r_squared": ("Partial r²", "fixed"),
    "adjusted_p": ("Adjusted p", "p"),
}


@dataclass(frozen=True, repr=False, eq=False)
class Diagnostics(Result):
    method = "diagnostics"

    rows_per_variable: float
    variance_inflation: pd.Series
    """Within each set; infinite for a variable that depends on others."""
    mardia: MardiaResult | None
    """None if it does not apply; a note says why."""
    curvature: pd.DataFrame
    """For each continuous variable, the transform that would add most, and whether to add it."""
    notes: tuple[Note, ...]
    _fitted: Fitted

    @property
    def distances(self) -> pd.DataFrame | None:
        return self.mardia.distances if self.mardia else None

    @property
    def outliers(self) -> pd.DataFrame | None:
        return self.mardia.outliers if self.mardia else None

    @property
    def plot(self) -> "DiagnosticPlots":
        """Figures, as in `.plot.NAME(ax=None)`."""
        from canonica.results.figures.diagnostics import DiagnosticPlots

        return DiagnosticPlots(self)

    def _layout(self, full: bool) -> Report:
        return Report("Assumption checks", self._blocks(full), self.notes)

    def _content(self) -> dict[str, Any]:
        content = self._attributes("notes rows_per_variable variance_inflation curvature")
        return content | {"mardia": self.mardia and self.mardia._content()}

    def _blocks(self, full: bool) -> list[str | Table]:
        blocks: list[str | Table] = [
            f"There are {self.rows_per_variable:,.1f} rows per variable. Stable loadings need "
            f"about {ROWS_FOR_ONE} for one function, and {ROWS_FOR_TWO} for two.",
            *(self.mardia._blocks(full) if self.mardia else []),
            chosen_table(
                "Collinearity within each set",
                self.variance_inflation.to_frame(),
                {"variance_inflation": ("Variance inflation", "fixed")},
                [f"Above {HIGH_INFLATION}, coefficients are unstable; read the loadings."],
            ),
        ]
        if self.curvature.empty:
            return blocks
        suggested = self.curvature[self.curvature["suggested"]].sort_values("adjusted_p")
        if suggested.empty:
            blocks.append(
                "No square or logarithm of a variable adds significantly to the relation."
            )
        else:
            role, variable = suggested.index[0]
            term, p = suggested.iloc[0][["term", "adjusted_p"]]
            blocks.append(
                f"The relation with {quote(variable)} seems curved ({p_phrase(p)}). Try adding "
                f"{term} to {role}, then check again."
            )
        if full or len(suggested):
            shown = self.curvature if full else suggested
            blocks.append(chosen_table("Screen for curved relations", shown, CURVATURE_COLUMNS))
        return blocks


def diagnose(fitted: Fitted, notes: tuple[Note, ...]) -> Diagnostics:
    fitted.dataset.require_rows("rows to check")
    x, y = fitted.whitened.sets
    inflation = by_set({role: _inflation(fitted, role) for role in "xy"})["variance_inflation"]
    mardia, curvature = None, pd.DataFrame(columns=[*CURVATURE_COLUMNS, "suggested"])
    try:
        sample = fitted.sample()
        if sample.n < fitted.dataset.n:
            message = f"Normality and curvature were checked on the {sample.n:,} complete cases."
            notes += (Note("complete_cases", message),)
        curvature = _curvature(fitted, sample)
        mardia = check_normality(sample, fitted.dataset.names, fitted.positions("covariates"))
        notes += mardia.notes
    except ChangedDataError:
        raise
    except DataError as error:
        notes += (Note("not_checked", str(error)),)
    return Diagnostics(
        fitted.dataset.n / (x.rank + y.rank), inflation, mardia, curvature, notes, fitted
    )


def _inflation(fitted: Fitted, role: str) -> pd.DataFrame:
    basis = fitted.basis(role)
    values = np.where(basis.variance_inflation > 0, basis.variance_inflation, np.inf)
    values[~fitted.whitened.varying(basis)] = np.nan
    return pd.DataFrame({"variance_inflation": values}, fitted.variables(role))


def _curvature(fitted: Fitted, sample: Sample) -> pd.DataFrame:
    continuous, roots = sample.continuous(), np.sqrt(sample.weights)[:, None]
    names, rows, n_tests = fitted.dataset.names, [], 0
    for role, other in ("xy", "yx"):
        own = fitted.positions(role)
        bases = sample.bases(
            np.append(fitted.positions("covariates"), own), fitted.positions(other)
        )
        columns = own[continuous[own]]
        values = sample.values[:, columns]
        centred = values - values.mean(axis=0)
        positive = np.flatnonzero(values.min(axis=0) > 0)
        logs = np.log(values[:, positive] / values[:, positive].mean(axis=0))
        candidates = np.column_stack([(centred / np.abs(centred).max(axis=0)) ** 2, logs]) * roots
        shares, p_values = added_variable_tests(candidates, *bases, sample.n)
        terms = [("square", j) for j in columns] + [("log", j) for j in columns[positive]]
        for (function, j), share, p in zip(terms, shares, p_values, strict=True):
            if not np.isnan(p):
                rows.append((role, j, f"{function}({names[j]})", share, p))
                n_tests += 1
    table = pd.DataFrame(rows, columns=["set", "position", "term", "partial_r_squared", "p"])
    table = table.sort_values("partial_r_squared").drop_duplicates("position", keep="last")
    table = table.sort_values("position")
    table.index = set_index(table.pop("set").tolist(), [names[j] for j in table.pop("position")])
    table["adjusted_p"] = (table["p"] * n_tests).clip(SMALLEST_P, 1).astype(float)
    return table.assign(suggested=table["adjusted_p"] <= LEVEL)
