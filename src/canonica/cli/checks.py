"""The verbs that look at one set of columns: `missingness`, `estimate-em` and `mardia`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import canonica as cn
from canonica.cli.options import Output, Reading

Chosen = Annotated[
    list[str] | None,
    Parameter(
        consume_multiple=True, help="The columns, as for cancor. By default, all but the id."
    ),
]
File = Annotated[Path, Parameter(help="A data file with one row for each case.")]


def missingness(
    file: File, /, *, x: Chosen = None, reading: Reading | None = None, output: Output | None = None
) -> None:
    """Show what is missing where."""
    from canonica.cli.loading import load
    from canonica.cli.showing import show

    loaded = load([file], reading or Reading())
    show(cn.missingness(loaded.scope("x").names(x or ["*"]), data=loaded.data), output)


def estimate_em(
    file: File,
    /,
    *,
    x: Chosen = None,
    reading: Reading | None = None,
    output: Output | None = None,
    imputed: Annotated[Path | None, Parameter(group="Output")] = None,
) -> None:
    """Estimate the means and covariances of incomplete data.

    Parameters
    ----------
    imputed
        Save the rows with expected values in the gaps, as .csv.
    """
    from canonica.cli.showing import show

    estimate = cn.estimate_em(**_chosen(file, x, reading))
    show(estimate, output, imputed, estimate.imputed)


def mardia(
    file: File, /, *, x: Chosen = None, reading: Reading | None = None, output: Output | None = None
) -> None:
    """Test multivariate normality, and name the outliers."""
    from canonica.cli.showing import show

    show(cn.mardia(**_chosen(file, x, reading)), output)


def _chosen(file: Path, x: list[str] | None, reading: Reading | None) -> dict[str, Any]:
    from canonica.cli.loading import load

    loaded = load([file], reading or Reading())
    return {"data": loaded.data, **loaded.designs({"x": x or ["*"]})}
