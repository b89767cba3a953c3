"""What a penalized fit shows in its summary, and saves as JSON."""

import math
from typing import TYPE_CHECKING, Any

import pandas as pd

from canonica.notes import counted, preview
from canonica.results.figures.choices import left_out, strongest_of_each_set
from canonica.results.labels import by_set, chosen_table, matrix_table
from canonica.results.wide.penalized_fit import ROLES
from canonica.tables import Block, Column, Report, Table

if TYPE_CHECKING:
    from canonica.results.wide.penalized import PenalizedResult

SHOWN, SHOWN_IN_FULL = 10, 1_000_000
PENALTIES = {"shrinkage": "Shrinkage", "n_selected": "Variables kept", "l1_bound": "L1 bound"}
SET_TABLES = "coefficients", "standardized_coefficients", "loadings", "cross_loadings"


def layout(fit: "PenalizedResult", full: bool) -> Report:
    x, y = (counted(len(own.variables), "variable") for own in (fit.x, fit.y))
    given = f" Covariates: {preview(fit.covariates)}." * bool(len(fit.covariates))
    dropped = f" ({counted(fit.n_dropped, 'row')} dropped)" * bool(fit.n_dropped)
    blocks: list[Block] = [
        f"n = {fit.n:,}{dropped}, with {x} in x and {y} in y.{given} {fit._described()}",
        penalties_table(fit),
        correlations_table(fit),
        *variable_tables(fit, SHOWN_IN_FULL if full else SHOWN),
    ]
    if full and (tuning := fit.tuning) is not None:
        blocks.append(_tuning_table(tuning))
    return Report(f"{fit._adjective} canonical correlation", blocks, fit.notes)


def content(fit: "PenalizedResult") -> dict[str, Any]:
    sets = {
        role: {name: getattr(getattr(fit, role), name) for name in SET_TABLES} for role in ROLES
    }
    names = "n n_dropped dropped_rows covariates notes seed correlations penalties tuning"
    settings = {"penalty": fit._option, "standardize": fit._fit.procedure.standardize}
    return fit._attributes(names) | settings | sets


def sources(fit: "PenalizedResult") -> list[str]:
    """How each set's penalty came about."""
    procedure = fit._fit.procedure
    folds = f"chosen by {procedure.n_folds}-fold cross-validation"
    rules = {"cv": "set by default", "ledoit_wolf": "estimated by Ledoit and Wolf's formula"}
    return [
        folds if len(grid) > 1 else rules.get(str(penalty), "fixed in advance")
        for penalty, grid in zip(procedure.penalties, fit._fit.model.grids, strict=True)
    ]


def penalties_table(fit: "PenalizedResult") -> Table:
    columns = [
        Column(PENALTIES[fit._option], list(map(penalty_text, fit.penalties)), "text"),
        Column("Source", sources(fit), "text"),
    ]
    seed = [f"The folds were drawn with seed {fit.seed}."] * (fit._fit.model.tuning is not None)
    return Table("Penalties", [Column("Set", ROLES, "text")], columns, seed)


def penalty_text(value: float) -> str:
    """A shrinkage near 1 keeps the digits that tell it from 1."""
    if 0.99 < value < 1:
        return f"{value:.{1 - math.floor(math.log10(1 - value))}f}"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def correlations_table(fit: "PenalizedResult") -> Table:
    table = pd.DataFrame({"r": fit.correlations}, fit._fit.functions)
    footnote = (
        "These are the correlations of the scores in the rows fitted, and can be near 1 for pure "
        "noise: judge the fit by cross-validation and the permutation test. They need not fall "
        "from one function to the next."
    )
    return chosen_table("Correlations in the sample", table, {"r": ("r", "fixed")}, [footnote])


def variable_tables(fit: "PenalizedResult", count: int) -> list[Table]:
    tables = []
    for name in ("standardized_coefficients", "loadings"):
        whole = both_sets(fit, name).dropna(how="all")
        shown = strongest_of_each_set(whole[whole.fillna(0).any(axis=1)], count)
        omitted = left_out(len(shown), len(whole), "variables: the largest of each set")
        if len(shown):
            title = name.replace("_", " ").capitalize()
            tables.append(matrix_table(title, shown, "fixed", [omitted] * bool(omitted)))
    return tables


def both_sets(fit: "PenalizedResult", name: str) -> pd.DataFrame:
    return by_set({role: getattr(getattr(fit, role), name) for role in ROLES})


def _tuning_table(tuning: pd.DataFrame) -> Table:
    columns = [
        Column(penalty_text(penalty), values, "fixed", "Penalty of y")
        for penalty, values in zip(tuning.columns.to_numpy(), tuning.to_numpy().T, strict=True)
    ]
    labels = [Column("Penalty of x", list(map(penalty_text, tuning.index)), "text")]
    footnote = "The choice was made on these, so they overstate what new rows will give."
    return Table("Correlations in the tuning folds", labels, columns, [footnote])
