"""The figures of a ridge, sparse or kernel fit: `fit.plot`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from canonica.errors import DataError, OptionError
from canonica.plots.loadings import draw_loadings
from canonica.plots.points import MERGED, MOST_POINTS, draw_cloud
from canonica.plots.style import canvas
from canonica.plots.text import axis_titles, decimal, footnote
from canonica.plots.tuning import draw_grid, draw_held_out
from canonica.results.figures.cancor import (
    CHART_SIZE,
    MOST_FUNCTIONS,
    MOST_VARIABLES,
    VARIATES_SIZE,
    _loadings_size,
)
from canonica.results.figures.choices import (
    Choice,
    chosen_name,
    chosen_names,
    left_out,
    strongest_of_each_set,
)
from canonica.results.resamples.cross_validation import CrossValidation
from canonica.results.wide.penalized import PenalizedResult, SparseResult
from canonica.results.wide.penalized_output import PENALTIES, both_sets, penalty_text
from canonica.results.wide.stability import Stability
from canonica.tables import Figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GRID_SIZE = 5.4, 4.6
Functions = Choice | Sequence[Choice]


@dataclass(frozen=True, repr=False)
class PenalizedPlots:
    """Each method draws on `ax`, or on a new figure, and returns the Axes.

    Functions are given by name or by number, counted from 1. `max_variables` is for each set.
    """

    _fit: PenalizedResult

    def variates(self, ax: Axes | None = None, *, function: Choice = 1) -> Axes:
        """One function's pair of scores, in the rows fitted."""
        fit, name = self._fit, chosen_name("function", function, self._functions)
        ax = canvas(ax, VARIATES_SIZE)
        draw_cloud(ax, np.column_stack([fit.x.scores[name], fit.y.scores[name]]))
        axis_titles(ax, f"Set x on {name}", f"Set y on {name}")
        r = decimal(fit.correlations[self._functions.index(name)])
        footnote(ax, [f"r = {r} in the rows fitted.", MERGED * (fit.n > MOST_POINTS)])
        return ax

    def loadings(
        self,
        ax: Axes | None = None,
        *,
        functions: Functions = 1,
        max_variables: int = MOST_VARIABLES,
    ) -> Axes:
        """The largest loadings of each set."""
        return self._dots(ax, both_sets(self._fit, "loadings"), "Loading", functions, max_variables)

    def tuning(self, ax: Axes | None = None) -> Axes:
        """The cross-validated r of each pair of penalties, with the chosen one marked."""
        if (table := self._fit.tuning) is None:
            raise DataError(
                "The penalties of this fit were not tuned, so there is no grid to draw."
            )
        x, y = self._fit.penalties
        chosen = table.index.tolist().index(x), table.columns.tolist().index(y)
        name, ax = PENALTIES[self._fit._option], canvas(ax, GRID_SIZE)
        named = table.rename(index=penalty_text, columns=penalty_text)
        draw_grid(ax, named, chosen, (f"{name} in y", f"{name} in x"))
        return ax

    def correlations(
        self, ax: Axes | None = None, *, validation: CrossValidation | None = None
    ) -> Axes:
        """Each function's r in the sample and held out. Without a `validation`, one is run."""
        validation = self._fit.cross_validate() if validation is None else validation
        self._check("validation", validation, CrossValidation, "cross_validate")
        ax = canvas(ax, CHART_SIZE)
        draw_held_out(ax, validation.table.head(MOST_FUNCTIONS))
        footnote(ax, [left_out(MOST_FUNCTIONS, len(self._functions), "functions")])
        return ax

    def stability(
        self,
        ax: Axes | None = None,
        *,
        stability: Stability | None = None,
        functions: Functions = 1,
        max_variables: int = MOST_VARIABLES,
    ) -> Axes:
        """The variables that a sparse fit selects most often. Without a `stability`, one is run."""
        if not isinstance(self._fit, SparseResult):
            raise OptionError("Only sparse_cancor selects variables. Use plot.loadings.")
        stability = self._fit.stability() if stability is None else stability
        self._check("stability", stability, Stability, "stability")
        title = "Share of half-samples that select it"
        ax = self._dots(ax, stability.table, title, functions, max_variables)
        ax.set(xticks=np.linspace(0, 1, 6), xlim=(-0.03, 1.03))
        return ax

    def figures(
        self, validation: CrossValidation | None = None, stability: Stability | None = None
    ) -> list[Figure]:
        """What a report shows. Nothing is drawn or resampled here."""
        figures = []
        if validation is not None:
            text = (
                "The correlation of each pair of scores in the rows fitted, and in held-out rows."
            )
            draw = partial(self.correlations, validation=validation)
            figures.append(Figure("What holds in new rows", text, draw, CHART_SIZE))
        text = (
            f"Scores of {self._fit.n:,} cases on the first function. The weights were fitted to "
            "these cases, so new ones will scatter more."
        )
        figures.append(Figure("The first pair of variates", text, self.variates, VARIATES_SIZE))
        shown = strongest_of_each_set(both_sets(self._fit, "loadings")[["CV1"]], MOST_VARIABLES)
        text = "The largest correlations of variables with the first variate of their own set."
        figures.append(Figure("Canonical loadings", text, self.loadings, _loadings_size(shown)))
        if stability is not None:
            text = "The variables that the first function selects most often in half of the cases."
            draw = partial(self.stability, stability=stability)
            figures.append(Figure("Stability of selection", text, draw, _loadings_size(shown)))
        if self._fit.tuning is not None:
            text = (
                "The first function's correlation in the tuning folds, at each pair of penalties."
            )
            figures.append(Figure("The choice of penalties", text, self.tuning, GRID_SIZE))
        return figures

    def _dots(
        self, ax: Axes | None, whole: pd.DataFrame, title: str, functions: Functions, count: int
    ) -> Axes:
        names = chosen_names("functions", functions, self._functions)
        table = strongest_of_each_set(whole[names], count)
        ax = canvas(ax, _loadings_size(table))
        draw_loadings(ax, table, None, title, names)
        footnote(ax, [left_out(len(table), len(whole), "variables: the largest of each set")])
        return ax

    def _check(self, option: str, given: object, kind: type, source: str) -> None:
        if not isinstance(given, kind) or not self._fit._made(given):
            raise OptionError(f"{option} must be the result of this fit's {source}().")

    @property
    def _functions(self) -> list[str]:
        return self._fit._fit.functions.tolist()
