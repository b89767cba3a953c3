"""The verbs `cancor` and `demo`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import canonica as cn
from canonica.cli.options import Names, Output, Reading


def cancor(
    file: Path,
    /,
    *,
    x: Names,
    y: Names,
    covariates: Names | None = None,
    weights: str | None = None,
    weight_kind: Literal["analytic", "frequency"] = "analytic",
    missing: Literal["drop", "raise"] = "drop",
    functions: Annotated[int | None, Parameter(group="Interpretation")] = None,
    threshold: Annotated[float, Parameter(group="Interpretation")] = 0.45,
    alpha: Annotated[float, Parameter(group="Interpretation")] = 0.05,
    reading: Reading | None = None,
    output: Output | None = None,
) -> None:
    """Canonical correlation analysis of two sets of columns.

    Example: canonica cancor study.csv --x age,bmi --y ldl,hdl,glucose --out result.json

    Parameters
    ----------
    file
        A table with one row for each case.
    x
        The first set: column names, separated by commas or spaces.
    y
        The second set.
    covariates
        Columns to partial out of both sets.
    weights
        The column of weights.
    weight_kind
        Analytic weights are inverse variances; frequency weights count identical cases.
    missing
        Drop incomplete rows and count them, or refuse them.
    functions
        How many functions to interpret. By default, the significant ones.
    threshold
        Mark loadings of this size or more.
    alpha
        The level of the tests.
    """
    from canonica.cli.loading import load
    from canonica.cli.showing import show

    asked = {
        "x": x,
        "y": y,
        "covariates": covariates or [],
        "weights": [weights] if weights else [],
    }
    data, names = load(file, reading or Reading(), asked)
    fit = cn.cancor(
        names["x"],
        names["y"],
        data=data,
        covariates=names["covariates"],
        weights=names["weights"] or None,
        weight_kind=weight_kind,
        missing=missing,
    )
    show(fit.with_interpretation(functions, threshold=threshold, alpha=alpha), output or Output())


def demo(*, output: Output | None = None) -> None:
    """Analyse a real data set: body and blood measurements of 442 diabetes patients."""
    from canonica.cli.showing import show

    data = cn.load_diabetes().set_axis(range(1, 443)).rename_axis("row")
    fit = cn.cancor(data.columns[:4], data.columns[4:], data=data)
    introduction = (
        "How do age, sex, body mass and blood pressure (x) relate to six blood measurements (y)?\n"
        "Data: 442 diabetes patients, from Efron, Hastie, Johnstone and Tibshirani (2004).\n"
        "For your own file: canonica cancor FILE --x a,b --y c,d\n"
    )
    show(fit, output or Output(), introduction)
