"""The result of `rda`, `correspondence` and `dbrda`."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray, is_sparse
from canonica.errors import DataError, OptionError, check_choice, check_count
from canonica.methods.responses import Axes, Table
from canonica.methods.standardizing import Standardized
from canonica.notes import Note, preview, quote
from canonica.results.labels import axis_index
from canonica.results.ordinations import new_sites, ordination_output
from canonica.results.ordinations.model import PREFIXES, AxisChoice, Model, Scaling, Scores
from canonica.tables import Report

# A large sparse table gives only the first few of its residual eigenvalues unasked.
LEADING, LARGE_SPARSE = 10, 1_000
SITE_POWERS = {"sites": 1.0, "species": 0.0, "symmetric": 0.5}
TIE = 1e-7
DISJOINT = Note(
    "disjoint",
    "An eigenvalue of 1 means that groups of sites share no species. Analyse each alone.",
)


@dataclass(frozen=True, repr=False, eq=False)
class Ordination(Model):
    """Constrained axes (RDA1, CCA1, dbRDA1, ...), then residual ones (PC1, CA1, PCo1, ...).

    Signs: on each axis the species that contributes most is positive; in dbrda, the site.
    """

    _found: dict[int, Axes] = field(default_factory=dict, init=False)

    @property
    def eigenvalues(self) -> FloatArray:
        """Of the constrained axes or, without predictors, of the unconstrained ones."""
        if not self.is_constrained:
            return self.residual_eigenvalues
        return self._fit.model.axes.eigenvalues.copy()

    @property
    def residual_eigenvalues(self) -> FloatArray:
        """All of them; of a sparse table over 1,000 on both sides, the first 10."""
        return self._spectrum.copy()

    @property
    def singular_values(self) -> FloatArray:
        """In correspondence analysis, the canonical correlations of sites and species."""
        return np.sqrt(self.eigenvalues[self.eigenvalues > 0])

    @property
    def species_environment_correlations(self) -> pd.Series:
        """The weighted correlation of the fitted and the weighted-average site scores."""
        correlations = 1 / np.linalg.norm(self._averages, axis=0)
        return pd.Series(correlations, self._names(len(correlations)), name="correlation")

    @property
    def inter_set_correlations(self) -> pd.DataFrame:
        """Of each predictor, less its covariates, with the weighted-average site scores."""
        return self._named(self._arrows(self._averages, conditioned=True))

    @property
    def coefficients(self) -> pd.DataFrame:
        """Applied to the centred covariates and predictors, they give the unscaled fitted sites."""
        values = self._combinations[1:] * self._unit * np.sqrt(self.n)
        return self._named(pd.DataFrame(values, self._variables))

    def axis_table(self, n_residual: int = 4) -> pd.DataFrame:
        """Canoco's summary, for the constrained axes and the first residual ones.

        `cumulative` is of the whole inertia, and `cumulative_relation` of the constrained part.
        """
        check_count("n_residual", n_residual, 0, 10**9)
        model = self._fit.model
        values = self._axes(model.axes.count + n_residual).eigenvalues
        table = pd.DataFrame({"eigenvalue": values}, self._names(len(values)))
        table["proportion"] = values / model.total
        table["cumulative"] = table["proportion"].cumsum()
        constrained = table["eigenvalue"].iloc[: model.axes.count]
        table["cumulative_relation"] = constrained.cumsum() / model.constrained
        table["species_environment_correlation"] = self.species_environment_correlations
        return table

    def scores(
        self,
        kind: Scores = "sites",
        scaling: Scaling | None = None,
        axes: AxisChoice = None,
        *,
        hill: bool = False,
        correlation: bool = False,
    ) -> pd.DataFrame:
        """Scores, with a column for each axis.

        Parameters
        ----------
        kind
            "sites" are weighted averages of the species (WA), and "fitted_sites" are linear
            combinations of the predictors (LC).
        scaling
            Whose distances are kept: "species" (the default; vegan's 2), "sites" (1), "symmetric"
            (3), or "none" for unscaled scores.
        axes
            Their names, or how many, counting on into the residual ones. By default the
            constrained axes or, without predictors, the first 10.
        hill
            Hill's scaling of a correspondence analysis, in units of species turnover.
        correlation
            Divide the species of a redundancy analysis by their standard deviations.
        """
        check_choice("kind", kind, get_args(Scores))
        found, chosen = self._chosen(axes)
        unscaled = self._unscaled(kind, found)
        scaled = unscaled.to_numpy() * self._factors(kind, scaling, found, hill)
        table = pd.DataFrame(scaled, unscaled.index, self._names(found.count), copy=False)
        if correlation:
            if self.method != "rda":
                raise OptionError("correlation=True applies only to rda.")
            if kind == "species":
                inertias = self._table().table.column_inertias
                shares = np.where(inertias > 0, inertias, np.nan) / self.total_inertia
                table = table.div(np.sqrt(shares * (self.n - 1)), axis=0)
        return table if table.columns.tolist() == chosen else table[chosen]

    def goodness_of_fit(
        self, kind: Literal["species", "sites"] = "species", axes: AxisChoice = None
    ) -> pd.DataFrame:
        """The share of each one's inertia that the axes so far explain."""
        check_choice("kind", kind, ("species", "sites"))
        table, (found, chosen) = self._table(exact=True).table, self._chosen(axes)
        if kind == "species":
            parts, inertias = table.coordinates(found.sites.T).T ** 2, table.column_inertias
        else:
            parts, inertias = found.sites**2 * found.eigenvalues, table.transposed.column_inertias
        floor = 1e-28 * inertias.max()
        shares = parts.cumsum(axis=1) / np.where(inertias > floor, inertias, np.nan)[:, None]
        return self._named(pd.DataFrame(shares, getattr(self, kind)))[chosen]

    def predict(self, x: Any = None, covariates: Any = None) -> pd.DataFrame:
        """The responses expected at new sites or, with no `x`, at the fitted ones.

        They are on the transformed scale; in correspondence analysis, shares of the site's total.
        """
        standardized, model = self._table(exact=True), self._fit.model
        if x is None and covariates is None:
            rows = pd.DataFrame(model.basis / model.root_weights[:, None], self.sites)
        else:
            rows = new_sites.basis_rows(self._fit, x, covariates)
        spread = np.nan_to_num(standardized.spread, posinf=0)
        fitted = rows.to_numpy() @ standardized.table.coordinates(model.basis.T)
        return pd.DataFrame(standardized.centre + spread * fitted, rows.index, self.species)

    def transform(
        self,
        species: Any = None,
        x: Any = None,
        *,
        covariates: Any = None,
        scaling: Scaling | None = None,
        hill: bool = False,
    ) -> pd.DataFrame:
        """Scores for new sites: "sites" from their `species`, or "fitted_sites" from `x` alone.

        With covariates in the model, `species` needs `x` too, to supply them.
        """
        model, (found, _) = self._fit.model, self._chosen(None)
        if species is None:
            rows = new_sites.basis_rows(self._fit, x, covariates)
            scores = pd.DataFrame(rows.to_numpy() @ (model.basis.T @ found.sites), rows.index)
        else:
            scores = new_sites.averages(self._fit, found, species, x, covariates)
        return self._named(scores * self._unit * self._factors("sites", scaling, found, hill))

    def _unscaled(self, kind: Scores, found: Axes) -> pd.DataFrame:
        model = self._fit.model
        per_site = self._unit / model.root_weights[:, None]
        if kind == "species":
            return pd.DataFrame(self._species_vectors(found), self.species)
        if kind == "biplot":
            return self._arrows(found.sites)
        if kind == "centroids":
            return self._centroids(found.sites * per_site)
        if kind == "regression":
            weights = self._fit.combinations[1:, 1:] @ (model.basis.T @ found.sites)
            norms = self._fit.fitted.whitened.centred_norms[1:, None]
            return pd.DataFrame(weights * norms, self._variables)
        return pd.DataFrame(self._site_vectors(kind, found) * per_site, self.sites)

    def _site_vectors(self, kind: Scores, found: Axes) -> FloatArray:
        vectors = found.sites.copy()
        if kind == "sites":
            vectors[:, : self._fit.model.axes.count] = self._averages[:, : found.count]
        return vectors

    def _stand_in_scores(
        self, kind: Scores, scaling: Scaling | None, axes: AxisChoice
    ) -> pd.DataFrame:
        """Site scores times the roots of the weights, which a streamed fit has for its own rows."""
        found, chosen = self._chosen(axes)
        factors = self._unit * self._factors(kind, scaling, found, hill=False)
        return self._named(pd.DataFrame(self._site_vectors(kind, found) * factors))[chosen]

    def _species_vectors(self, found: Axes) -> FloatArray:
        standardized = self._table()
        if found.species is None:  # species placed on the axes of a distance
            products = standardized.table.coordinates(found.sites.T).T
            return products / np.linalg.norm(products, axis=0)
        return (
            found.species / standardized.spread[:, None] if self._fit.is_weighted else found.species
        )

    def _factors(
        self, kind: Scores, scaling: Scaling | None, found: Axes, hill: bool
    ) -> FloatArray:
        scaling = "species" if scaling is None else scaling
        check_choice("scaling", scaling, get_args(Scaling))
        values, is_arrow = found.eigenvalues, kind in ("biplot", "regression")
        if hill and (scaling == "none" or not self._fit.is_weighted or (values > 1 - TIE).any()):
            raise OptionError(
                "hill=True needs a correspondence analysis with eigenvalues under 1, and a scaling."
            )
        if scaling == "none":
            return np.ones(len(values))
        power = 1 - SITE_POWERS[scaling] if kind == "species" else SITE_POWERS[scaling]
        if self._fit.is_weighted:
            return values ** (power / 2) / np.sqrt(1 - values * (hill and not is_arrow))
        constant = 1.0 if is_arrow else ((self.n - 1) * self.total_inertia) ** 0.25
        return constant * (values / self.total_inertia) ** (power / 2)

    def _chosen(self, axes: AxisChoice) -> tuple[Axes, list[str]]:
        """All axes up to the last one asked for, and the names of those asked for."""
        n_constrained = self._fit.model.axes.count
        if axes is None or isinstance(axes, int | np.integer):
            count = n_constrained or LEADING if axes is None else axes
            check_count("axes", count, 1, 10**9)
            found = self._axes(count)
            return found, self._names(found.count).tolist()
        names = [axes] if isinstance(axes, str) else list(axes)
        residual = [re.fullmatch(rf"{PREFIXES[self.method][1]}(\d+)", str(name)) for name in names]
        found = self._axes(n_constrained + max((int(own[1]) for own in residual if own), default=0))
        if unknown := [name for name in names if name not in self._names(found.count)]:
            known = preview(self._names(self._axes(n_constrained + 2).count), 12)
            raise OptionError(f"There is no axis {quote(unknown[0])}. Give a name such as {known}.")
        return found, names

    def _axes(self, count: int) -> Axes:
        model = self._fit.model
        parts = [model.axes]
        if (wanted := min(count - model.axes.count, model.residual_df)) > 0:
            if max(self._found, default=0) < wanted:
                self._found[wanted] = model.residuals().principal_axes(wanted, model.total)
            parts.append(self._found[max(self._found)])
        species = [own.species for own in parts if own.species is not None]
        return Axes(
            np.concatenate([own.eigenvalues[: own.count] for own in parts])[:count],
            np.hstack([own.sites for own in parts])[:, :count],
            np.hstack(species)[:, :count] if species else None,
        )

    def _names(self, count: int) -> pd.Index:
        constrained = min(count, self._fit.model.axes.count)
        first, second = PREFIXES[self.method]
        return axis_index((first, 1, constrained), (second, 1, count - constrained))

    def _named(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.set_axis(self._names(table.shape[1]), axis=1)

    def _table(self, exact: bool = False) -> Standardized:
        """With `exact`, it must be the table that was decomposed."""
        standardized = self._fit.responses.standardized
        if standardized is None or (exact and self.method == "dbrda"):
            raise DataError(
                "This needs the species themselves, and dbrda works on distances between sites. "
                "Use rda, perhaps with transform='hellinger'."
            )
        return standardized

    @cached_property
    def _spectrum(self) -> FloatArray:
        model, response = self._fit.model, self._fit.model.response
        if (
            isinstance(response, Table)
            and is_sparse(response.values)
            and min(response.shape) > LARGE_SPARSE
        ):
            return self._axes(model.axes.count + LEADING).eigenvalues[model.axes.count :]
        return model.residuals().spectrum(model.total)

    @cached_property
    def _averages(self) -> FloatArray:
        return self._fit.model.averages(self._fit.model.axes)

    @property
    def _unit(self) -> float:
        """Site scores have weighted variance 1 in correspondence analysis; elsewhere, length 1."""
        return 1.0 if self._fit.is_weighted else self.n**-0.5

    @property
    def _combinations(self) -> FloatArray:
        model = self._fit.model
        return self._fit.combinations[:, 1:] @ (model.basis.T @ model.axes.sites)

    def _axis_notes(self) -> tuple[Note, ...]:
        values = self._axes(self._fit.model.axes.count or 4).eigenvalues
        notes, first = [], np.flatnonzero(values[1:] > values[:-1] * (1 - TIE))
        if len(first):
            tied = preview(self._names(len(values))[np.union1d(first, first + 1)])
            message = (
                f"Axes {tied} have equal eigenvalues, so they are not unique: any rotation fits."
            )
            notes.append(Note("tied", message))
        if self._fit.is_weighted and (values > 1 - TIE).any():
            notes.append(DISJOINT)
        if self.method == "dbrda" and (negative := self._spectrum[self._spectrum < 0]).size:
            message = (
                f"The distance is not Euclidean: negative residual eigenvalues ({len(negative):,}) "
                f"add up to {negative.sum():.3g}. They stay in the inertia and have no scores. "
                "sqrt_distances=True (--sqrt-distances) usually removes them."
            )
            notes.append(Note("negative_eigenvalues", message))
        return tuple(notes)

    def _layout(self, full: bool) -> Report:
        return ordination_output.layout(self, full)

    def _content(self) -> dict[str, Any]:
        return ordination_output.content(self)
