"""What an ordination shows in its summary, and saves as JSON."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from canonica.notes import counted, preview
from canonica.results.labels import chosen_table, matrix_table
from canonica.tables import Report, Style, Table

if TYPE_CHECKING:
    from canonica.results.ordinations.model import Model, Scaling, Scores
    from canonica.results.ordinations.ordination import Ordination

Shown = dict[str, tuple[str, Style]]

TITLES = {
    "rda": ("Principal component analysis", "Redundancy analysis"),
    "correspondence": ("Correspondence analysis", "Canonical correspondence analysis"),
    "dbrda": ("Principal coordinate analysis", "Distance-based redundancy analysis"),
}
INERTIA_COLUMNS: Shown = {
    "inertia": ("Inertia", "general"),
    "proportion": ("Share", "percent"),
    "df": ("df", "count"),
}
AXIS_COLUMNS: Shown = {
    "eigenvalue": ("Eigenvalue", "general"),
    "proportion": ("Share", "percent"),
    "cumulative": ("Cumulative", "percent"),
}
RELATION_COLUMNS: Shown = {
    "cumulative_relation": ("Of the relation", "percent"),
    "species_environment_correlation": ("Species-environment r", "fixed"),
}
SCORE_TITLES: dict["Scores", str] = {
    "biplot": "Biplot scores of the predictors",
    "centroids": "Centroids of factor levels",
    "species": "Species scores",
    "sites": "Site scores (weighted averages)",
    "fitted_sites": "Fitted site scores (linear combinations)",
}
SHOWN_AXES = 4


def title(model: "Model", adjective: str = "") -> str:
    partial = "partial " * bool(len(model.covariates))
    return f"{partial}{adjective}{TITLES[model.method][model.is_constrained]}".capitalize()


def opening(model: "Model") -> list[str | Table]:
    species = f", {len(model.species):,} species" if len(model.species) else ""
    sentences = [f"{counted(model.n, 'site')}{species}; {model._fit.responses.description}."]
    if model.terms:
        sentences.append(f"Predictors: {preview(model.terms, 20)}.")
    if covariates := model._fit.fitted.dataset.sets["covariates"].sources:
        sentences.append(f"Covariates: {preview(covariates, 20)}.")
    blocks: list[str | Table] = [" ".join(sentences)]
    if model.is_constrained:
        blocks.append(
            f"The predictors explain {model.r_squared:.1%} of the inertia; adjusted for chance, "
            f"{model.adjusted_r_squared:.1%}."
        )
    inertia = model.inertia[model.inertia["df"] > 0]
    inertia = inertia if len(inertia) > 2 else inertia[:1]
    return [*blocks, chosen_table("Inertia", inertia.rename(str.capitalize), INERTIA_COLUMNS)]


def all_scores(
    model: "Model", axes: int, scaling: "Scaling | None" = None
) -> dict["Scores", pd.DataFrame]:
    """Every kind that this ordination has."""
    has = {"species": len(model.species) > 0, "sites": True}
    if model._fit.fitted.dataset.streamed:
        has |= {"sites": False, "fitted_sites": False}
    kinds = [kind for kind in SCORE_TITLES if has.get(kind, model.is_constrained)]
    found = {kind: model.scores(kind, scaling, axes) for kind in kinds}
    return {kind: table for kind, table in found.items() if len(table)}


def score_tables(model: "Model", full: bool, footnote: str, axes: int) -> list[Table]:
    return [
        matrix_table(SCORE_TITLES[kind], table, "fixed", [footnote])
        for kind, table in all_scores(model, axes).items()
        if full or kind in ("biplot", "centroids")
    ]


def layout(model: "Ordination", full: bool) -> Report:
    axes, n_constrained = model.axis_table(), model._fit.model.axes.count
    if not full:
        axes = axes.drop(axes.index[2 * SHOWN_AXES : n_constrained])
    footnotes = ["Of the relation: the cumulative share of the constrained inertia."]
    shown = AXIS_COLUMNS | RELATION_COLUMNS if model.is_constrained else AXIS_COLUMNS
    blocks = [*opening(model), chosen_table("Axes", axes, shown, footnotes * model.is_constrained)]
    count = min(n_constrained or SHOWN_AXES, SHOWN_AXES)
    blocks += score_tables(model, full, "Species scaling (vegan's 2).", count)
    if full and model.is_constrained:
        blocks += [
            matrix_table("Inter-set correlations", model.inter_set_correlations.iloc[:, :count]),
            matrix_table("Coefficients", model.coefficients.iloc[:, :count], "general"),
            matrix_table("Variance inflation", model.variance_inflation.to_frame("VIF")),
        ]
    if full and model.method != "dbrda":
        fit = model.goodness_of_fit(axes=count)
        blocks.append(matrix_table("Cumulative fit of each species", fit, "percent"))
    return Report(title(model), blocks, model.notes)


def shared_content(model: "Model") -> dict[str, Any]:
    return model._attributes(
        "notes n dropped_rows terms covariates inertia r_squared adjusted_r_squared "
        "variance_inflation eigenvalues"
    )


def content(model: "Ordination") -> dict[str, Any]:
    axes = model.axis_table()
    found = shared_content(model) | model._attributes(
        "residual_eigenvalues species_environment_correlations inter_set_correlations coefficients"
    )
    found |= {"axis_table": axes, "scaling": "species", "scores": all_scores(model, len(axes))}
    if model.method != "dbrda":
        found["goodness_of_fit"] = {
            "species": model.goodness_of_fit("species"),
            "sites": None if model._fit.fitted.dataset.streamed else model.goodness_of_fit("sites"),
        }
    return found
