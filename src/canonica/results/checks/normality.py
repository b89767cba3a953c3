"""The result of `mardia`: tests of multivariate normality, distances and outliers."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray, IntArray
from canonica.errors import DataError
from canonica.inference import normality
from canonica.notes import Note, counted, preview
from canonica.results.checks.sample import Sample
from canonica.results.display import Result
from canonica.results.labels import chosen_table
from canonica.results.significance import with_p_columns
from canonica.tables import Report, Style, Table

LEVEL = 0.05
SHOWN_OUTLIERS = 10
# The form of each test that holds its level.
JUDGED_BY = {"skewness": "skewness", "kurtosis": "kurtosis_small_sample"}
TEST_NAMES = {"skewness": "Skewness (chi-square)", "kurtosis_small_sample": "Kurtosis (z)"}
OTHER_FORMS = {
    "skewness_small_sample": "Skewness, small-sample",
    "kurtosis": "Kurtosis, large-sample",
}
TEST_COLUMNS: dict[str, tuple[str, Style]] = {
    "measure": ("Measure", "fixed"),
    "statistic": ("Statistic", "fixed"),
    "df": ("df", "count"),
    "p": ("p", "p"),
}


@dataclass(frozen=True, repr=False, eq=False)
class MardiaResult(Result):
    method = "mardia"

    n: int
    rank: int
    """The number of independent variables tested."""
    tests: pd.DataFrame
    """Judge by the rows `skewness` and `kurtosis_small_sample`. The other two, which other
    programs print, reject normal data too often."""
    notes: tuple[Note, ...]
    _squared: pd.Series
    _shares: FloatArray
    _cases: FloatArray
    _residual_df: int

    @property
    def skewness(self) -> float:
        """Mardia's b1p, which is 0 for a normal population."""
        return float(self.tests["measure"]["skewness"])

    @property
    def kurtosis(self) -> float:
        """Mardia's b2p, which is p(p + 2) for a normal population."""
        return float(self.tests["measure"]["kurtosis"])

    @property
    def departures(self) -> tuple[str, ...]:
        """Which of skewness and kurtosis differ from normal. The two tests share the 5% level."""
        level = LEVEL / len(JUDGED_BY)
        return tuple(name for name, row in JUDGED_BY.items() if self.tests["p"][row] <= level)

    @cached_property
    def distances(self) -> pd.DataFrame:
        """Each row's squared Mahalanobis distance, its chi-square quantile, and its p."""
        squared = self._squared.to_numpy()
        return self._rows(slice(None)).assign(
            chi_square_quantile=normality.chi_square_quantiles(squared, self._cases, self.rank)
        )

    @cached_property
    def outliers(self) -> pd.DataFrame:
        """The rows further out than any of n normal cases should be, the furthest first."""
        critical = normality.outlier_share(LEVEL / self.n, self.rank, self._residual_df)
        rows = self._rows(np.flatnonzero(self._shares > critical))
        return rows.drop(columns="outlier").sort_values("p")

    def _rows(self, chosen: IntArray | slice) -> pd.DataFrame:
        p = normality.outlier_p_values(self._shares[chosen], self.rank, self._residual_df)
        return self._squared.iloc[chosen].to_frame().assign(p=p, outlier=p < LEVEL / self.n)

    def _layout(self, full: bool) -> Report:
        return Report("Multivariate normality", self._blocks(full), self.notes)

    def _content(self) -> dict[str, Any]:
        return self._attributes("notes n rank tests departures outliers")

    def _blocks(self, full: bool) -> list[str | Table]:
        verdict = (
            f"depart from normality in {' and '.join(self.departures)}"
            if self.departures
            else "show no significant departure from normality"
        )
        blocks: list[str | Table] = [
            f"The data ({counted(self.rank, 'variable')}, n = {self.n:,}) {verdict}.",
            self._tests_table(
                "Mardia's tests",
                TEST_NAMES,
                f"Each is judged at {LEVEL / len(JUDGED_BY):g}, so that together they hold the "
                f"{LEVEL:g} level.",
            ),
        ]
        if full:
            warning = "These reject normal data too often. Do not judge by them."
            blocks.append(self._tests_table("As other programs print them", OTHER_FORMS, warning))
        if self.outliers.empty:
            return [*blocks, "No row is a multivariate outlier."]
        rows = self.outliers if full else self.outliers.head(SHOWN_OUTLIERS)
        footnote = (
            f"{counted(len(self.outliers), 'row')} with p below {LEVEL:g} / n. Check them for "
            "errors, and see whether the result holds without them."
        )
        columns: dict[str, tuple[str, Style]] = {
            "squared_distance": ("Mahalanobis d²", "fixed"),
            "p": ("p", "p"),
        }
        return [*blocks, chosen_table("Outliers", rows, columns, [footnote])]

    def _tests_table(self, title: str, names: dict[str, str], footnote: str) -> Table:
        rows = self.tests.loc[list(names)].rename(names)
        return chosen_table(title, rows, TEST_COLUMNS, [footnote])


def check_normality(
    sample: Sample,
    names: list[Any],
    given: IntArray,
    notes: tuple[Note, ...] = (),
    divisor: str = "n",
) -> MardiaResult:
    """Test the continuous columns, as residuals on `given` and on those with two values."""
    tested = sample.continuous()
    tested[given] = False
    if not tested.any():
        raise DataError("Normality cannot be tested: no variable takes more than two values.")
    conditions, basis = sample.bases(np.flatnonzero(~tested), np.flatnonzero(tested))
    n, p, residual_df = sample.n, basis.shape[1], sample.n - conditions.shape[1]
    if p == 0 or residual_df < max(p + 2, 4):
        raise DataError(
            f"Normality cannot be tested with {n:,} complete rows and {len(names):,}"
            " variables, or if factors explain them entirely. Use fewer variables or more rows."
        )
    if conditions.shape[1] > 1:
        others = preview([name for name, own in zip(names, tested, strict=True) if not own])
        message = f"Normality and outliers are judged on the residuals, given {others}."
        notes += (Note("conditional_normality", message),)
    if p < tested.sum():
        message = f"Only {p} of the {tested.sum()} continuous variables are independent."
        notes += (Note("dependent", message),)

    leverages = sample.leverages(basis)
    room = 1 - sample.leverages(conditions)
    shares = np.divide(leverages, room, out=np.zeros(len(room)), where=room > 1e-9)
    scale = n if divisor == "n" else n - 1
    basis *= np.sqrt(scale / sample.cases)[:, None]
    squared = scale * leverages
    b1, b2 = normality.skewness(basis, sample.cases), float(sample.cases @ squared**2) / n
    if math.isnan(b1):
        message = "Skewness was not computed: rows times variables cubed is over 2e12."
        notes += (Note("too_large", message),)
    tests = with_p_columns(normality.mardia_tests(b1, b2, n, p))
    distances = pd.Series(squared, sample.labels, name="squared_distance")
    return MardiaResult(n, p, tests, notes, distances, shares, sample.cases, residual_df)
