"""The figures of a nonlinear search, `fit.plot`, and of a plan, `plan.plot`."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from canonica.arrays import FloatArray
from canonica.data.names import check_names
from canonica.errors import DataError
from canonica.plots.points import sample_rows
from canonica.plots.searches import draw_before_and_after, draw_chains, draw_curves, draw_plan
from canonica.plots.style import canvas
from canonica.plots.text import decimal, display_names, footnote
from canonica.results.figures.choices import caption, left_out
from canonica.tables import Figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from canonica.results.plan import Plan
    from canonica.results.searches.nonlinear import NonlinearResult

SQUARE, CHART = (4.8, 4.4), (5.4, 3.8)
GRID, MOST_CHAINS = 120, 150


@dataclass(frozen=True, repr=False)
class NonlinearPlots:
    """Each method draws on `ax`, or on a new figure, and returns the Axes."""

    _fit: NonlinearResult

    def variates(self, ax: Axes | None = None) -> Axes:
        """The first pair of variates, before and after the search."""
        fit, rows = self._fit, sample_rows(self._fit.n)
        before = np.column_stack([own.scores["CV1"] for own in (fit.linear.x, fit.linear.y)])
        after = fit.scores.to_numpy()
        before *= np.copysign(1, np.sum(before * after))
        names = (
            f"Linear, r = {decimal(fit.linear_correlation)}",
            f"After the search, r = {decimal(fit.correlation)}",
        )
        ax = canvas(ax, SQUARE)
        draw_before_and_after(ax, before[rows], after[rows], names)
        footnote(ax, [left_out(len(rows), fit.n, "rows")])
        return ax

    def function(self, ax: Axes | None = None, *, variable: Hashable | None = None) -> Axes:
        """The variate along one of f's variables, at three values of the next most telling."""
        fit, values = self._fit, self._fit._procedure.values
        ranked = self._by_effect()
        first = ranked[0] if variable is None else variable
        check_names([first], fit.variables, "the figure")
        grid, points = self._along(first)
        curves = [(self._variate(points), "")]
        if others := [name for name in ranked if name != first]:
            place, title = fit._names.get_loc(others[0]), display_names(others[:1], 20)[0]
            curves = []
            for value in np.unique(np.quantile(values[:, place], [0.1, 0.5, 0.9])):
                points[:, place] = value
                curves.append((self._variate(points), f"{title} = {value:.3g}"))
        ax = canvas(ax, CHART)
        draw_curves(ax, grid, curves, (display_names([first])[0], f"{fit.side} variate"))
        footnote(ax, ["Other variables are at their medians."])
        return ax

    def chains(self, ax: Axes | None = None) -> Axes:
        """How each chain of the search rose."""
        traces = self._fit.traces
        if len(traces) < 2:
            raise DataError("This fit has an exact solution, so there were no steps to draw.")
        shown = traces.loc[:, traces.iloc[-1].nlargest(MOST_CHAINS).index]
        ax = canvas(ax, CHART)
        draw_chains(ax, shown.index.to_numpy(), shown.to_numpy(), self._fit.linear_correlation)
        return ax

    def planning(self, plan: Plan, ax: Axes | None = None, **options: Hashable) -> Axes:
        """Short for `plan.plot.chart`."""
        return plan.plot.chart(ax, **options)

    def figures(self) -> list[Figure]:
        """What a report shows."""
        fit = self._fit
        if fit.expression is None:
            return fit.linear.plot.figures()[:1]
        inflated = caption(
            f"The first canonical variates of {fit.n:,} cases, from the linear fit and with the "
            "new variable. Both correlations are those in the sample; held out, they are "
            f"{decimal(fit.linear_cross_validated_correlation)} and "
            f"{decimal(fit.cross_validated_correlation)}."
        )
        shape = (
            f"The {fit.side} variate along the variable that bends it most, with any second one at "
            "its 10th, 50th and 90th percentile, and the others at their medians."
        )
        rising = "The correlation in the sample at each step of the search."
        return [
            Figure("Variates before and after the search", inflated, self.variates, SQUARE),
            Figure("The fitted function", shape, self.function, CHART),
            *[Figure("Progress of the search", rising, self.chains, CHART)] * (len(fit.traces) > 1),
        ]

    def _along(self, name: Hashable) -> tuple[FloatArray, FloatArray]:
        values, place = self._fit._procedure.values, self._fit._names.get_loc(name)
        points = np.tile(np.median(values, axis=0), (GRID, 1))
        points[:, place] = grid = np.linspace(values[:, place].min(), values[:, place].max(), GRID)
        return grid, points

    def _variate(self, points: FloatArray) -> FloatArray:
        return self._fit._augmented.variate(self._fit.side, points)

    def _by_effect(self) -> list[Hashable]:
        """The most bent first. Straight lines come in the order of their rise."""

        def bend(name: Hashable) -> float:
            curve = self._variate(self._along(name)[1])
            return np.ptp(curve - np.linspace(curve[0], curve[-1], GRID)) + 1e-3 * np.ptp(curve)

        return sorted(self._fit.variables, key=bend, reverse=True)


@dataclass(frozen=True, repr=False)
class PlanPlots:
    _plan: Plan

    def chart(
        self,
        ax: Axes | None = None,
        *,
        variable: Hashable | None = None,
        output: Hashable | None = None,
    ) -> Axes:
        """An output along one input, with the others as planned. By default, the most telling."""
        plan, outputs = self._plan, self._plan.outputs
        output = outputs["target"].first_valid_index() if output is None else output
        check_names([output], outputs.index, "the figure")
        k = outputs.index.tolist().index(output)
        if not plan._columns:
            raise DataError("The plan has no numeric input to draw along.")
        if variable is None:
            low, high = plan._limits
            free = [name for name, j in plan._columns.items() if low[j] < high[j]]
            variable = max(
                free or plan._columns, key=lambda name: np.ptp(self._along(name, k)[1][0])
            )
        check_names([variable], list(plan._columns), "the figure")
        chosen = plan._point[plan._columns[variable]], outputs["predicted"].iloc[k]
        titles = display_names([variable])[0], display_names([output])[0]
        ax = canvas(ax, CHART)
        draw_plan(
            ax,
            *self._along(variable, k),
            chosen,
            outputs["target"].iloc[k],
            titles,
            plan.confidence,
        )
        footnote(ax, ["Other inputs are as planned."])
        return ax

    def figures(self) -> list[Figure]:
        """What a report shows."""
        text = (
            "The predicted output along the input that moves it most, with the other inputs as "
            f"planned, and the {100 * self._plan.confidence:g}% band for one new case."
        )
        return [Figure("Planning chart", text, self.chart, CHART)] * bool(self._plan._columns)

    def _along(self, name: Hashable, output: int) -> tuple[FloatArray, list[FloatArray]]:
        plan, j = self._plan, self._plan._columns[name]
        seen, points = (
            np.append(plan._predictor.x[:, j], plan._point[j]),
            np.tile(plan._point, (GRID, 1)),
        )
        points[:, j] = np.linspace(seen.min(), seen.max(), GRID)
        return points[:, j], [
            own[:, output] for own in plan._predictor.interval(points, plan.confidence)
        ]
