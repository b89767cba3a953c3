"""The figures of an ordination, detrended or not: `model.plot`."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray, IntArray
from canonica.errors import DataError, OptionError, check_choice, check_count
from canonica.methods.standardizing import Standardized
from canonica.notes import preview
from canonica.plots.curves import draw_curves, local_means
from canonica.plots.functions import draw_shares
from canonica.plots.ordination import Map, draw_map
from canonica.plots.points import MERGED, MOST_POINTS
from canonica.plots.style import canvas
from canonica.plots.text import footnote, percent
from canonica.results.figures.choices import Choice, caption, chosen_name, chosen_pair, left_out
from canonica.results.ordinations.detrended import DetrendedOrdination
from canonica.results.ordinations.ordination import Ordination
from canonica.results.ordinations.ordination_output import title
from canonica.tables import Figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from canonica.results.ordinations.model import Model, Scaling

SiteScores = Literal["sites", "fitted_sites"]

MAP_SIZE, SCREE_SIZE, CURVES_SIZE = (6.5, 6.0), (6.0, 3.4), (6.5, 3.8)
MOST_LABELS, MOST_ARROWS, MOST_LEVELS, FEW_SITES = 20, 20, 20, 30
MOST_CONSTRAINED, MOST_BARS, CURVES = 8, 12, 6
SCALINGS = {
    "species": ("Species scaling (type 2)", "the relations among species and predictors"),
    "sites": ("Site scaling (type 1)", "the distances between sites"),
    "symmetric": ("Symmetric scaling (type 3)", "a compromise between sites and species"),
    "none": ("Unscaled scores", "every axis with equal weight"),
    "turnover": ("Scaling in SD of species turnover", "the distances between sites"),
}
SITE_KINDS = {"sites": "weighted averages (WA)", "fitted_sites": "fitted from the predictors (LC)"}


@dataclass(frozen=True, repr=False)
class OrdinationPlots:
    """Each method draws on `ax`, or on a new figure, and returns the Axes.

    Axes of the ordination are given by name or by number, counted from 1 and on into the residual
    ones.
    """

    _model: Model

    def triplot(
        self,
        ax: Axes | None = None,
        *,
        axes: Sequence[Choice] = (1, 2),
        scaling: Scaling | None = None,
        sites: SiteScores = "sites",
        species_labels: int = MOST_LABELS,
        site_labels: bool | None = None,
        max_arrows: int = MOST_ARROWS,
    ) -> Axes:
        """Sites, species, arrows for numeric predictors and centroids for factor levels.

        Parameters
        ----------
        sites
            Which site scores: weighted averages, or "fitted_sites".
        species_labels
            How many species to name, the best-fitted first, as far as there is room.
        site_labels
            Whether to name the sites. By default they are named if there are at most 30.
        max_arrows
            If there are more, the longest are drawn.
        """
        self._require_predictors()
        show = ["sites", "species", "predictors"]
        scores = self._map(show, axes, scaling, sites, species_labels, site_labels, max_arrows)
        return self._draw(ax, scores, scaling)

    def biplot(
        self,
        ax: Axes | None = None,
        *,
        show: Sequence[Literal["sites", "species", "predictors"]] | None = None,
        axes: Sequence[Choice] = (1, 2),
        scaling: Scaling | None = None,
        sites: SiteScores = "sites",
        species_labels: int = MOST_LABELS,
        site_labels: bool | None = None,
        max_arrows: int = MOST_ARROWS,
    ) -> Axes:
        """Species with the predictors or, if either is lacking, the other with the sites.

        `show` chooses otherwise. The other options are those of `triplot`.
        """
        has = {
            "sites": self._has_sites,
            "species": self._has_species,
            "predictors": self._model.is_constrained,
        }
        available = [layer for layer, is_there in has.items() if is_there]
        layers = available[-2:] if show is None else list(np.atleast_1d(show).tolist())
        for layer in layers or [""]:
            check_choice("Each of show", layer, available)
        scores = self._map(layers, axes, scaling, sites, species_labels, site_labels, max_arrows)
        return self._draw(ax, scores, scaling)

    def scree(self, ax: Axes | None = None) -> Axes:
        """The share of the whole inertia on each of the first axes."""
        constrained, others = self._scree
        series = {"Constrained": constrained, "Unconstrained": others}
        ax = canvas(ax, SCREE_SIZE)
        draw_shares(ax, {k: own for k, own in series.items() if len(own)}, "Share of inertia (%)")
        footnote(ax, [left_out(len(constrained), self._n_constrained, "constrained axes")])
        return ax

    def response_curves(
        self,
        ax: Axes | None = None,
        *,
        axis: Choice = 1,
        species: int | Sequence[Hashable] = CURVES,
    ) -> Axes:
        """Smoothed abundances along an axis: of the named species, or so many best-fitted."""
        model, standardized = self._model, self._standardized()
        name = chosen_name("axis", axis, self._axis_names)
        columns = self._chosen_species(species, name)
        chosen = np.zeros((len(columns), len(model.species)))
        chosen[np.arange(len(columns)), columns] = 1
        deviations = standardized.table.transposed.coordinates(chosen).T
        values = deviations / np.sqrt(standardized.weights)[:, None]
        spread = np.nan_to_num(standardized.spread[columns], posinf=0)
        values = standardized.centre[columns] + spread * values
        transform = model._fit.responses.transform
        unit = "Share of the site's total" if model._fit.is_weighted else "Response"
        unit += f" (after {transform})" if transform else ""

        x = model.scores("sites", None, [name]).to_numpy()[:, 0]
        table = pd.DataFrame(values, columns=model.species[columns])
        ax = canvas(ax, CURVES_SIZE)
        curves = local_means(x, table, standardized.weights)
        draw_curves(ax, curves, x, (self._titles([name])[0], unit))
        footnote(ax, ["Kernel-smoothed means; ticks mark the sites.", self._scaling(None)[0] + "."])
        return ax

    def figures(self) -> list[Figure]:
        """What a report shows."""
        figures = [self._map_figure()] if len(self._shares) > 1 else []
        text = caption(
            "The share of the total inertia on each of the first axes.",
            "Dark bars are axes constrained by the predictors, and light bars are residual ones."
            * all(len(own) for own in self._scree),
            self._additive,
            self._partialled,
        )
        return [*figures, Figure("Inertia by axis", text, self.scree, SCREE_SIZE)]

    def _map_figure(self) -> Figure:
        model, show = self._model, ["sites"] * self._has_sites + ["species", "predictors"]
        scores = self._map(show, (1, 2), None, "sites", MOST_LABELS, None, MOST_ARROWS)
        scaling, shows = self._scaling(None)
        first, second = self._shares.index[:2]
        averaged = f", as {SITE_KINDS['sites']}" * model.is_constrained
        text = caption(
            f"{title(model, 'detrended ' * isinstance(model, DetrendedOrdination))}: axes {first} "
            f"and {second}, with their shares of the total inertia.",
            self._additive,
            f"{second} is a residual axis, as only one is constrained."
            * (self._n_constrained == 1),
            f"{scaling}, which shows {shows}.",
            f"Circles are the {model.n:,} sites{averaged}."
            if self._has_sites
            else "The sites were streamed, so they are not drawn.",
            "Crosses are species; the best-fitted are named, as far as there is room."
            * self._has_species,
            "Arrows point the way that each numeric predictor increases; their scores are "
            f"multiplied by {scores.arrow_scale:g}." * (scores.arrows is not None),
            "The other symbols are the centroids of factor levels." * bool(scores.centroids),
            *self._liberties(scores),
            self._partialled,
        )
        kinds = max(self._has_sites + self._has_species + model.is_constrained, 2 - self._has_sites)
        name = ("Ordination of the sites", "Ordination biplot", "Ordination triplot")[kinds - 1]
        return Figure(name, text, lambda ax: self._draw(ax, scores, None), MAP_SIZE)

    def _draw(self, ax: Axes | None, scores: Map, scaling: Scaling | None) -> Axes:
        ax = canvas(ax, MAP_SIZE)
        draw_map(ax, scores)
        arrows = f"Arrows \N{MULTIPLICATION SIGN} {scores.arrow_scale:g}."
        remarks = [f"{self._scaling(scaling)[0]}.", arrows * (scores.arrows is not None)]
        footnote(ax, remarks + self._liberties(scores))
        return ax

    def _map(
        self,
        show: Sequence[str],
        axes: Sequence[Choice],
        scaling: Scaling | None,
        site_kind: SiteScores,
        species_labels: int,
        site_labels: bool | None,
        max_arrows: int,
    ) -> Map:
        model = self._model
        if len(self._shares) < 2:
            raise DataError("This ordination has only one axis. Use plot.response_curves or scree.")
        check_choice("sites", site_kind, list(SITE_KINDS))
        check_count("species_labels", species_labels, 0, 10**6)
        check_count("max_arrows", max_arrows, 1, 10**6)
        names = chosen_pair("axes", axes, self._axis_names)
        sites = species = arrows = None
        centroids = {}
        if "sites" in show:
            sites = model.scores(site_kind, scaling, names)
        if "species" in show and self._has_species:
            species = model.scores("species", scaling, names).iloc[self._by_fit(names)].dropna()
        if "predictors" in show and model.is_constrained:
            arrows = _longest(model.scores("biplot", scaling, names)[self._is_arrow], max_arrows)
            centroids = self._centroids(model.scores("centroids", scaling, names))
        are_named = model.n <= FEW_SITES if site_labels is None else site_labels
        n_site_labels = min(model.n, MOST_POINTS // 10) * are_named
        first, second = self._titles(names)
        return Map(
            (first, second),
            sites,
            species,
            arrows,
            centroids,
            n_site_labels,
            species_labels,
            is_linear=not model._fit.is_weighted,
        )

    def _centroids(self, table: pd.DataFrame) -> dict[object, pd.DataFrame]:
        """By factor. Of too many levels, those furthest from the origin are kept."""
        lengths = pd.Series(np.linalg.norm(table, axis=1))
        kept = (lengths.rank(method="first", ascending=False) <= MOST_LEVELS).to_numpy()
        found, start = dict[object, pd.DataFrame](), 0
        for factor in self._model._fit.fitted.dataset.sets["x"].factors:
            rows = slice(start, start := start + len(factor.levels))
            if kept[rows].any():
                found[factor.name] = table.iloc[rows].set_axis(list(map(str, factor.levels)))[
                    kept[rows]
                ]
        return found

    def _liberties(self, scores: Map) -> list[str]:
        factors = self._model._fit.fitted.dataset.sets["x"].factors
        remarks = [MERGED * (scores.sites is not None and len(scores.sites) > MOST_POINTS)]
        if scores.arrows is not None:
            remarks.append(
                left_out(len(scores.arrows), self._is_arrow.sum(), "arrows: the longest")
            )
        if scores.species_scale != 1:
            remarks.append(f"Species scores are multiplied by {scores.species_scale:g}.")
        if scores.centroids:
            shown = sum(map(len, scores.centroids.values()))
            total = sum(len(factor.levels) for factor in factors)
            remarks.append(left_out(shown, total, "centroids: the outermost"))
        if scores.species is not None and len(scores.species) > MOST_POINTS + MOST_LABELS:
            remarks.append(f"Of the unnamed species, a random {MOST_POINTS:,} are shown.")
        return remarks

    def _by_fit(self, names: list[str]) -> IntArray:
        """The species, by the share of their inertia that these axes explain."""
        table, roots = self._standardized().table, self._model._fit.model.root_weights
        if isinstance(self._model, Ordination):
            sites = self._model._stand_in_scores("fitted_sites", None, names).to_numpy()
        else:
            sites = self._model.scores("fitted_sites", None, names).to_numpy() * roots[:, None]
        explained = (table.coordinates(np.linalg.qr(sites).Q.T) ** 2).sum(axis=0)
        inertias = table.column_inertias
        shares = explained / np.where(inertias > 1e-28 * inertias.max(), inertias, np.inf)
        return np.argsort(-shares, kind="stable")

    def _chosen_species(self, species: int | Sequence[Hashable], axis: str) -> IntArray:
        if isinstance(species, int | np.integer):
            check_count("species", species, 1, MOST_LABELS)
            return self._by_fit([axis])[:species]
        known, wanted = (
            list(self._model.species),
            [species] if isinstance(species, str) else species,
        )
        if not len(wanted) or any(name not in known for name in wanted):
            raise OptionError(f"species must be among {preview(known)}, not {species!r}.")
        return np.array([known.index(name) for name in wanted])

    @property
    def _axis_names(self) -> list[str]:
        return self._shares.index.tolist()

    def _titles(self, names: list[str]) -> list[str]:
        return [f"{name} ({percent(self._shares[name])})" for name in names]

    def _scaling(self, scaling: Scaling | None) -> tuple[str, str]:
        model = self._model
        is_rescaled = isinstance(model, DetrendedOrdination) and "axis_length" in model.axis_table()
        return SCALINGS["turnover" if is_rescaled else scaling or "species"]

    def _standardized(self) -> Standardized:
        if (standardized := self._model._fit.responses.standardized) is None:
            raise DataError("This model was given only distances, so it has no species to draw.")
        return standardized

    def _require_predictors(self) -> None:
        if not self._model.is_constrained:
            raise DataError("A triplot needs predictors, and this model has none. Use plot.biplot.")

    @cached_property
    def _shares(self) -> pd.Series:
        """Of the whole inertia, on every axis that can be drawn."""
        model = self._model
        table = model.axis_table(MOST_BARS) if isinstance(model, Ordination) else model.axis_table()
        return table["proportion"]

    @property
    def _scree(self) -> tuple[pd.Series, pd.Series]:
        count = self._n_constrained
        constrained = self._shares.iloc[: min(count, MOST_CONSTRAINED)]
        return constrained, self._shares.iloc[count:].head(MOST_BARS - len(constrained))

    @property
    def _n_constrained(self) -> int:
        if isinstance(self._model, Ordination):
            return self._model._fit.model.axes.count
        return len(self._shares) * self._model.is_constrained

    @property
    def _is_arrow(self) -> BoolArray:
        """Which columns of x are numeric and vary."""
        fitted = self._model._fit.fitted
        x = fitted.dataset.sets["x"]
        numeric = {name for part in x.numerics for name in part.names}
        return np.array([name in numeric for name in x.names]) & fitted.whitened.varying(
            fitted.basis("x")
        )

    @property
    def _has_sites(self) -> bool:
        return not self._model._fit.fitted.dataset.streamed

    @property
    def _has_species(self) -> bool:
        return self._model._fit.responses.standardized is not None

    @property
    def _additive(self) -> str:
        is_detrended = isinstance(self._model, DetrendedOrdination)
        return "Shares are those of the additive eigenvalues." * is_detrended

    @property
    def _partialled(self) -> str:
        return "Covariates are partialled out." * bool(len(self._model.covariates))


def _longest(arrows: pd.DataFrame, count: int) -> pd.DataFrame | None:
    order = np.argsort(-np.linalg.norm(arrows, axis=1), kind="stable")
    return arrows.iloc[order[:count]] if len(arrows) else None
