"""How much of the correlation matrices the first few pairs of variates reproduce."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from canonica.notes import Note, counted
from canonica.results.display import Result
from canonica.results.labels import matrix_table
from canonica.results.variable_set import PairedSet
from canonica.tables import Report

BLOCKS = {"xx": "within x", "yy": "within y", "xy": "between x and y"}


@dataclass(frozen=True, repr=False, eq=False)
class Approximation(Result):
    """Each fitted matrix and its residual add up to the observed correlations."""

    method = "cancor_approximation"

    functions: int
    fitted_xx: pd.DataFrame
    fitted_yy: pd.DataFrame
    fitted_xy: pd.DataFrame
    residual_xx: pd.DataFrame
    residual_yy: pd.DataFrame
    residual_xy: pd.DataFrame
    variance_explained: pd.DataFrame
    """The share of each set's variance that its own variates explain: standardized and raw."""
    notes: tuple[Note, ...]

    def _layout(self, full: bool) -> Report:
        tables = [matrix_table("Variance explained", self.variance_explained, "percent")]
        tables += [
            matrix_table(f"{kind.title()} correlations {where}", getattr(self, f"{kind}_{block}"))
            for kind in (("fitted", "residual") if full else ("residual",))
            for block, where in BLOCKS.items()
        ]
        return Report(f"Approximation by {counted(self.functions, 'function')}", tables, self.notes)

    def _content(self) -> dict[str, Any]:
        return vars(self)


def approximate(
    x: PairedSet, y: PairedSet, between: pd.DataFrame, functions: int, notes: tuple[Note, ...]
) -> Approximation:
    fitted, shares = {}, {}
    for role, own in {"x": x, "y": y}.items():
        loadings = pd.concat([own.loadings, own.extra.loadings], axis=1).iloc[:, :functions]
        fitted[role] = loadings @ loadings.T
        shares[role] = {
            "standardized": sum([*own.adequacy, *own.extra.adequacy][:functions]),
            "raw": sum([*own.raw_adequacy, *own.extra.raw_adequacy][:functions]),
        }
    fitted_xy = x.cross_loadings.iloc[:, :functions] @ y.loadings.iloc[:, :functions].T
    return Approximation(
        functions,
        fitted["x"],
        fitted["y"],
        fitted_xy,
        x.correlation_matrix - fitted["x"],
        y.correlation_matrix - fitted["y"],
        between - fitted_xy,
        pd.DataFrame(shares).T,
        notes,
    )
