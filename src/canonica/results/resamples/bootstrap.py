"""The result of `fit.bootstrap()`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray, FloatArray
from canonica.core.threads import single_threaded_blas
from canonica.errors import DataError, OptionError, check_count, check_share
from canonica.inference import intervals
from canonica.inference.bootstrap import Draws, Variables, bootstrap_draws
from canonica.inference.interpretation import count_significant
from canonica.notes import Note, counted, preview
from canonica.reports.cells import MARK
from canonica.results.display import Result
from canonica.results.labels import chosen_table, function_index, label_columns, with_functions
from canonica.results.resamples.resampling import MAX_RESAMPLES, Resampled, running
from canonica.tables import Column, Report, Style, Table

MAX_KEPT_VALUES = 60_000_000
MIN_UNITS, FEW_UNITS, FEW_ROWS_PER_VARIABLE = 8, 30, 10
OFTEN_REORDERED = 0.2
COLUMNS: dict[str, tuple[str, Style]] = {
    "estimate": ("r", "fixed"),
    "corrected": ("Corrected r", "fixed"),
    "standard_error": ("SE", "fixed"),
    "lower": ("Lower", "fixed"),
    "upper": ("Upper", "fixed"),
}


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Result):
    """The tables of variables have a row for each set, variable and function."""

    method = "bootstrap"

    correlations: pd.DataFrame
    """With `corrected` for the upward bias, and whether each is `distinguishable` from zero."""
    n_resamples: int
    confidence: float
    n_groups: int | None
    seed: int
    notes: tuple[Note, ...]
    _draws: Draws
    _estimates: dict[str, pd.DataFrame]
    _tail: float

    @cached_property
    def loadings(self) -> pd.DataFrame:
        return self._table("loadings", self._draws.loadings)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        return self._table("coefficients", self._draws.coefficients)

    @cached_property
    def standardized_coefficients(self) -> pd.DataFrame:
        draws = self._draws.coefficients * self._draws.deviations[:, None]
        return self._table("standardized_coefficients", draws)

    def _table(self, key: str, draws: FloatArray) -> pd.DataFrame:
        estimates = self._estimates[key].iloc[:, : draws.shape[1]]
        values = estimates.to_numpy()
        errors, lower, upper = intervals.percentile_intervals(draws, self._tail)
        # An axis that may be noise has no sign, whatever the alignment made of it.
        real = self.correlations["distinguishable"].to_numpy()[: draws.shape[1]]
        reach = np.abs([lower, upper, values]).max(axis=0)
        lower, upper = np.where(real, lower, -reach), np.where(real, upper, reach)
        columns = {"estimate": values, "standard_error": errors, "lower": lower, "upper": upper}
        index = with_functions(estimates.index, estimates.columns)
        return pd.DataFrame({name: own.ravel() for name, own in columns.items()}, index)

    def _layout(self, full: bool) -> Report:
        units = "rows" if self.n_groups is None else f"{self.n_groups:,} whole groups"
        level = f"{100 * self.confidence:g}%"
        blocks: list[str | Table] = [
            f"{self.n_resamples:,} resamples of {units} (seed {self.seed}); {level} intervals.",
            chosen_table(
                "Canonical correlations",
                self.correlations,
                COLUMNS,
                ["The intervals allow for the upward bias of r, so r may lie above its interval."],
            ),
        ]
        shown = min(self.correlations["distinguishable"].sum(), self._draws.loadings.shape[1])
        if shown:
            blocks.append(self._display("Loadings", self.loadings, shown, "fixed"))
        if shown and full:
            blocks.append(
                self._display(
                    "Standardized coefficients", self.standardized_coefficients, shown, "fixed"
                )
            )
            blocks.append(self._display("Raw coefficients", self.coefficients, shown, "general"))
        return Report("Bootstrap", blocks, self.notes)

    def _display(self, title: str, table: pd.DataFrame, shown: int, style: Style) -> Table:
        columns = []
        for k, name in enumerate(function_index(shown)):
            own = table.iloc[k :: self._draws.loadings.shape[1]]
            clear = ((own["lower"] > 0) | (own["upper"] < 0)).tolist()
            columns += [
                Column("Estimate", own["estimate"], style, name, clear),
                Column("Lower", own["lower"], style, name),
                Column("Upper", own["upper"], style, name),
            ]
        labels = label_columns(self._estimates["loadings"].index)
        return Table(title, labels, columns, [f"{MARK} The interval excludes zero."])

    def _content(self) -> dict[str, Any]:
        return self._attributes(
            "notes n_resamples confidence n_groups seed correlations loadings coefficients "
            "standardized_coefficients"
        )


@single_threaded_blas()
def resample(
    source: Resampled,
    estimates: dict[str, pd.DataFrame],
    rao_p: FloatArray,
    notes: tuple[Note, ...],
    *,
    n_resamples: int,
    confidence: float,
    groups: Any,
    seed: int | None,
) -> Bootstrap:
    check_share("confidence", confidence)
    check_count("n_resamples", n_resamples, 2, MAX_RESAMPLES)
    if n_resamples + 1 < (needed := round(2 / (1 - confidence))):
        raise OptionError(f"Intervals at {confidence:g} need at least {needed:,} resamples.")
    codes, r = source.groups(groups), source.pairs.correlations
    units = len(source.rows) if codes is None else int(codes.max()) + 1
    notes += _size_notes(source, units, grouped=codes is not None)
    functions = min(len(r), MAX_KEPT_VALUES // (2 * n_resamples * len(estimates["loadings"])))
    if functions == 0:
        raise OptionError(f"{n_resamples:,} resamples of this many variables are too many to keep.")
    if functions < len(r):
        message = f"To limit memory, only the first {counted(functions, 'function')} have loadings."
        notes += (Note("too_large", message),)

    fitted = source.fitted
    sets = [
        Variables(
            basis.combinations[basis.columns] @ own * fitted.scale,
            basis.coordinates.T @ own / fitted.scale,
        )
        for basis, own in zip(fitted.whitened.sets, source.rotations, strict=True)
    ]
    with running("Bootstrap", n_resamples, seed) as run:
        draws = bootstrap_draws(source.cases, sets, codes, int(n_resamples), functions, run)

    tail = intervals.tail_share(confidence, units)
    crowding = (source.cases.values.shape[1] - 1) / len(source.rows)
    found = intervals.correlation_intervals(r, draws.correlations, tail, crowding)
    # Rao's test is the sharper, but only the resamples know about groups and unequal variances.
    p = np.maximum(rao_p, intervals.null_p_values(r, draws.disturbances))
    real = np.arange(len(r)) < count_significant(np.where(found.lower > 0, p, 1.0), 1 - confidence)
    columns = {
        "estimate": r,
        "corrected": np.minimum.accumulate(found.corrected),
        "standard_error": draws.correlations.std(axis=1, ddof=1),
        "lower": np.where(real, found.lower, 0.0),
        "upper": found.upper,
        "distinguishable": real,
    }
    table = pd.DataFrame(columns, function_index(len(r)))
    notes += _draw_notes(draws, real, estimates["loadings"])
    n_groups = None if codes is None else units
    return Bootstrap(
        table, int(n_resamples), confidence, n_groups, run.seed, notes, draws, estimates, tail
    )


def _size_notes(source: Resampled, units: int, grouped: bool) -> tuple[Note, ...]:
    n, width = source.cases.values.shape
    kind = "groups" if grouped else "rows"
    if units < MIN_UNITS:
        raise DataError(f"The bootstrap needs at least {MIN_UNITS} {kind}, and there are {units}.")
    if n < 2 * width:
        raise DataError(
            f"A resample holds only about 63% of the rows, so {n:,} are too few for "
            f"{width - 1:,} variables; {2 * width:,} are needed. Use the permutation test."
        )
    if units < FEW_UNITS or units < FEW_ROWS_PER_VARIABLE * (width - 1):
        message = f"With {units:,} {kind} for {width - 1:,} variables, the intervals are rough."
        return (Note("rough_intervals", message),)
    return ()


def _draw_notes(draws: Draws, real: BoolArray, loadings: pd.DataFrame) -> tuple[Note, ...]:
    notes, names = [], function_index(len(real))
    if not real.all():
        message = (
            f"From {names[real.sum()]} on, functions cannot be told from zero, so each of their "
            "intervals includes it."
        )
        notes.append(Note("not_distinguishable", message))
    shown = len(draws.reordered)
    if len(mixed := names[:shown][(draws.reordered.mean(axis=1) > OFTEN_REORDERED) & real[:shown]]):
        message = (
            f"{', '.join(mixed)} often changed rank in the resamples, so the loadings are unstable."
        )
        notes.append(Note("reordered", message))
    lost = np.isnan(draws.coefficients[:, 0]).any(axis=1) & loadings.iloc[:, 0].notna().to_numpy()
    if lost.any():
        variables = preview(loadings.index.get_level_values("variable")[lost])
        message = f"Some resamples could not estimate {variables}; their intervals use the others."
        notes.append(Note("rare_levels", message))
    return tuple(notes)
