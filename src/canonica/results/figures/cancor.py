"""The figures of a canonical correlation analysis: `fit.plot`."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.errors import DataError, check_choice, check_share
from canonica.plots.functions import draw_correlations, draw_shares
from canonica.plots.loadings import draw_circle, draw_loadings, draw_path
from canonica.plots.matrices import draw_heatmap
from canonica.plots.points import MERGED, MOST_POINTS
from canonica.plots.style import Size, canvas
from canonica.plots.text import decimal, display_names, footnote, percent
from canonica.plots.variates import Regression, draw_variates
from canonica.results.figures.choices import (
    Choice,
    caption,
    chosen_name,
    chosen_names,
    chosen_pair,
    left_out,
    strongest_of_each_set,
)
from canonica.results.figures.diagnostics import DiagnosticPlots, scatter_matrix
from canonica.results.figures.resampled import (
    bootstrap_of,
    loading_bounds,
    permutation_of,
    tested_statistics,
)
from canonica.results.labels import by_set, function_index
from canonica.results.resamples.bootstrap import Bootstrap
from canonica.results.resamples.permutation import PermutationTest
from canonica.tables import Figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from canonica.results.cancor import CancorResult
    from canonica.results.interpretation import Interpretation

VARIATES_SIZE, CHART_SIZE, CIRCLE_SIZE, HEATMAP_SIZE = (
    (4.8, 4.2),
    (5.4, 3.6),
    (5.2, 5.4),
    (6.0, 5.2),
)
MOST_VARIABLES, MOST_FUNCTIONS, MOST_LOADED = 15, 6, 3
STRONGEST = "variables: those of each set with the largest loadings"


@dataclass(frozen=True, repr=False)
class CancorPlots:
    """Each method draws on `ax`, or on a new figure, and returns the Axes.

    Functions are given by name or by number, counted from 1. `max_variables` is for each set.
    """

    _fit: CancorResult

    def variates(
        self, ax: Axes | None = None, *, function: Choice = 1, level: float = 0.95
    ) -> Axes:
        """One function's pair of variates, with the regression line and its prediction band."""
        fit, name = self._fit, chosen_name("function", function, self._functions)
        check_share("level", level)
        points, n = self._points(name), fit.effective_n
        line = Regression(self._r(name), n, n - 2 - fit._fitted.whitened.covariates.rank)
        ax, title = canvas(ax, VARIATES_SIZE), self._title(name)
        draw_variates(ax, points, line, (f"Set x on {title}", f"Set y on {title}"), level)
        footnote(ax, [MERGED * (len(points) > MOST_POINTS)])
        return ax

    def loadings(
        self,
        ax: Axes | None = None,
        *,
        bootstrap: Bootstrap | bool | None = None,
        functions: Choice | Sequence[Choice] | None = None,
        max_variables: int = MOST_VARIABLES,
        seed: int | None = None,
    ) -> Axes:
        """Loadings with bootstrap intervals; by default, on up to three retained functions.

        Without a `bootstrap`, one is run with `seed`. `bootstrap=False` draws no intervals.
        """
        names = chosen_names(
            "functions", self._leading if functions is None else functions, self._functions
        )
        table, bounds, title = self._strongest(names, max_variables), None, "Loading"
        if bootstrap is not False:
            bootstrap = bootstrap_of(self._fit, bootstrap, seed)
            bounds = loading_bounds(bootstrap, table)
            title = f"Loading, with {100 * bootstrap.confidence:g}% bootstrap interval"
        ax = canvas(ax, _loadings_size(table))
        draw_loadings(ax, table, bounds, title, [self._title(name) for name in names])
        footnote(ax, [self._omitted(table)])
        return ax

    def path(
        self, ax: Axes | None = None, *, function: Choice = 1, max_variables: int = MOST_VARIABLES
    ) -> Axes:
        """One function as a diagram of its variables, loadings, variates and correlation."""
        name = chosen_name("function", function, self._functions)
        table = self._strongest([name], max_variables)
        ax = canvas(ax, _path_size(table))
        draw_path(ax, table[name], self._r(name), self._reading.threshold)
        footnote(ax, [self._omitted(table)])
        return ax

    def circle(
        self,
        ax: Axes | None = None,
        *,
        functions: Sequence[Choice] = (1, 2),
        variates: Literal["x", "y"] = "x",
        max_variables: int = 10,
    ) -> Axes:
        """The correlations of both sets' variables with two `variates` of one set.

        Outside the dashed circle, these explain over half of a variable's variance.
        """
        if len(self._functions) < 2:
            raise DataError(
                "A correlation circle needs two functions, and this fit has one. Use "
                "plot.loadings or plot.path."
            )
        names = chosen_pair("functions", functions, self._functions)
        check_choice("variates", variates, ("x", "y"))
        sets = {"x": self._fit.x, "y": self._fit.y}
        both = {k: own.loadings if k == variates else own.cross_loadings for k, own in sets.items()}
        table = strongest_of_each_set(by_set(both)[names], max_variables)
        titles = [f"Correlation with set {variates} on {self._title(name)}" for name in names]
        ax = canvas(ax, CIRCLE_SIZE)
        draw_circle(ax, table.set_axis(titles, axis=1))
        footnote(ax, [self._omitted(table)])
        return ax

    def correlations(
        self,
        ax: Axes | None = None,
        *,
        permutation: PermutationTest | bool | None = None,
        seed: int | None = None,
    ) -> Axes:
        """Each function's r, and the statistic of its permutation test against the null.

        Each step tests a function with all later ones, so it is √(1 - Wilks's lambda), not r, that
        is held against the permutations. Without a `permutation` test, one is run with `seed`.
        `permutation=False` draws only r.
        """
        table = pd.DataFrame({"correlation": self._fit.correlations}, self._functions)
        if permutation is not False:
            table = table.join(tested_statistics(permutation_of(self._fit, permutation, seed)))
        ax = canvas(ax, CHART_SIZE)
        draw_correlations(ax, table.head(MOST_FUNCTIONS))
        tested = "Each function is tested with all later ones, by Wilks's Λ." * ("p" in table)
        tested *= len(self._functions) > 1
        footnote(ax, [tested, self._later_functions])
        return ax

    def shared_variance(self, ax: Axes | None = None) -> Axes:
        """How the variance that the sets share, 1 - Wilks's lambda, is split by function."""
        shares = self._fit.effect_sizes["share_of_total"]
        ax = canvas(ax, CHART_SIZE)
        draw_shares(ax, {"": shares.head(MOST_FUNCTIONS)}, "Variance shared by the sets (%)")
        total = (
            "Each bar is r² times the variance that earlier functions left. Together, all "
            f"functions share {percent(shares.sum())}."
        )
        footnote(ax, [total, self._later_functions])
        return ax

    def heatmap(
        self, ax: Axes | None = None, *, within: bool = True, max_variables: int = MOST_VARIABLES
    ) -> Axes:
        """The correlations between the sets and, unless `within` is false, inside each."""
        fit, cross = self._fit, self._fit.cross_correlations
        strength = [(cross**2).max(axis=axis).pow(0.5).to_frame() for axis in (1, 0)]
        whole = by_set(dict(zip("xy", strength, strict=True)))
        kept = whole.index.isin(strongest_of_each_set(whole, max_variables).index)
        values = np.block([[fit.x.correlation_matrix, cross], [cross.T, fit.y.correlation_matrix]])
        names, split = whole.index.get_level_values(1)[kept], int(kept[: len(cross)].sum())
        table = pd.DataFrame(values[np.ix_(kept, kept)], names, names)
        ax = canvas(ax, HEATMAP_SIZE)
        if within:
            draw_heatmap(ax, table.where(np.tri(len(table), k=-1, dtype=bool)).iloc[1:, :-1], split)
        else:
            draw_heatmap(ax, table.iloc[split:, :split])
        remarks = [
            "The frame holds the correlations between the sets." * within,
            "Covariates are partialled out." * bool(len(fit.covariates)),
            left_out(len(table), len(whole), "variables: those most related to the other set"),
        ]
        footnote(ax, remarks)
        return ax

    def qq(self, ax: Axes | None = None) -> Axes:
        """Squared Mahalanobis distances against chi-square quantiles, with outliers named."""
        return DiagnosticPlots(self._fit.diagnostics()).qq(ax)

    def scatter_matrix(
        self, ax: Axes | None = None, *, variables: Sequence[Hashable] | None = None
    ) -> Axes:
        """Every pair of `variables`; by default, up to ten from both sets."""
        return scatter_matrix(self._fit._fitted, ax, variables)

    def figures(
        self, bootstrap: Bootstrap | None = None, permutation: PermutationTest | None = None
    ) -> list[Figure]:
        """What a report shows. Nothing is drawn or resampled here."""
        figures = [self._variates_figure()] if self._has_points else []
        figures.append(self._loadings_figure(bootstrap))
        if self._reading.retained:
            figures.append(self._path_figure())
        if permutation is not None:
            figures.append(self._correlations_figure(permutation))
        return figures

    def _variates_figure(self) -> Figure:
        fit, dataset = self._fit, self._fit._fitted.dataset
        text = caption(
            f"Scores on the first pair of canonical variates (r = {decimal(self._r('CV1'))}, "
            f"n = {fit.n:,}), with the regression line and its 95% prediction band.",
            "The band takes the variates as given; since they were fitted to these cases, it is "
            "somewhat too narrow for new ones.",
            self._partialled,
            "The line and band use the weights, which the points do not show."
            * (dataset.weights is not None),
            "Only complete cases are drawn." * (dataset.stand_in is not None),
            self._unretained,
        )
        return Figure("The first pair of canonical variates", text, self.variates, VARIATES_SIZE)

    def _loadings_figure(self, bootstrap: Bootstrap | None) -> Figure:
        names, intervals = self._leading, ""
        if bootstrap is not None:
            names = names[: bootstrap._draws.loadings.shape[1]]
            intervals = (
                f"Lines are {100 * bootstrap.confidence:g}% bootstrap intervals from "
                f"{bootstrap.n_resamples:,} resamples."
            )
        table = self._strongest(names, MOST_VARIABLES)
        text = caption(
            f"Loadings on {', '.join(names)}: the correlation of each variable with the canonical "
            "variate of its own set.",
            intervals,
            self._partialled,
            self._omitted(table),
            self._references,
            self._unretained,
        )
        draw = partial(self.loadings, bootstrap=bootstrap or False, functions=names)
        return Figure("Canonical loadings", text, draw, _loadings_size(table))

    def _path_figure(self) -> Figure:
        table = self._strongest(["CV1"], MOST_VARIABLES)
        text = caption(
            "The first canonical function. Boxes are variables, circles are the two variates, and "
            "r is their canonical correlation.",
            "The other numbers are loadings, in bold from a size of "
            f"{decimal(self._reading.threshold)}; lines are thicker for larger ones, and dashed "
            "for negative ones.",
            self._partialled,
            self._omitted(table),
            self._references,
        )
        return Figure("Path diagram of the first function", text, self.path, _path_size(table))

    def _correlations_figure(self, test: PermutationTest) -> Figure:
        text = caption(
            "Circles are the canonical correlations. Diamonds show the test statistic, Wilks's "
            "lambda (Λ), on the scale of a correlation.",
            f"Bars reach its 95th percentile in {test.n_permutations:,} permutations, so a diamond "
            "above its bar is unlikely to be chance.",
            "Each function is tested together with all later ones, and no p is allowed to fall "
            "below that of an earlier function." * (len(self._functions) > 1),
            self._later_functions,
        )
        draw = partial(self.correlations, permutation=test)
        return Figure("Canonical correlations against chance", text, draw, CHART_SIZE)

    def _points(self, name: str) -> FloatArray:
        points = np.column_stack([own._scores[name] for own in (self._fit.x, self._fit.y)])
        points = points[~np.isnan(points).any(axis=1)]
        if len(points) < 2:
            raise DataError("Under two rows are complete in both sets, so there is no scatter.")
        return points

    def _title(self, name: str) -> str:
        """With what the user calls the function."""
        called = self._reading.names.get(name)
        return f"{name} ({display_names([called])[0]})" if called else name

    def _r(self, name: str) -> float:
        return float(self._fit.correlations[self._functions.index(name)])

    def _strongest(self, names: list[str], count: int) -> pd.DataFrame:
        return strongest_of_each_set(self._loadings[names], count)

    def _omitted(self, table: pd.DataFrame) -> str:
        return left_out(len(table), len(self._loadings.dropna()), STRONGEST)

    @cached_property
    def _loadings(self) -> pd.DataFrame:
        return by_set({"x": self._fit.x.loadings, "y": self._fit.y.loadings})

    @cached_property
    def _functions(self) -> list[str]:
        return function_index(len(self._fit.correlations)).tolist()

    @cached_property
    def _reading(self) -> Interpretation:
        return self._fit.interpretation(**self._fit._reading)

    @property
    def _leading(self) -> list[str]:
        return self._functions[: np.clip(len(self._reading.retained), 1, MOST_LOADED)]

    @property
    def _has_points(self) -> bool:
        try:
            self._points("CV1")
        except DataError:
            return False
        return True

    @property
    def _later_functions(self) -> str:
        return left_out(MOST_FUNCTIONS, len(self._functions), "functions")

    @property
    def _partialled(self) -> str:
        return "Covariates are partialled out of both sets." * bool(len(self._fit.covariates))

    @property
    def _references(self) -> str:
        both = pd.concat([own.reference_loadings["CV1"] for own in (self._fit.x, self._fit.y)])
        listed = ", ".join(f"{name} {decimal(value)}" for name, value in both.items())
        return f"Reference levels are not drawn. Their loadings on CV1: {listed}." * bool(listed)

    @property
    def _unretained(self) -> str:
        doubt = "This function is not significant, so the pattern may be chance."
        return "" if self._reading.retained else doubt


def _loadings_size(table: pd.DataFrame) -> Size:
    row = 0.14 + 0.06 * table.shape[1]
    return 5.4, min(8.5, 1.1 + row * (len(table) + 2))


def _path_size(table: pd.DataFrame) -> Size:
    return 6.5, 0.7 + 0.34 * max(3, int(table.groupby(level=0).size().max()))
