"""The verbs `power` and `sample-size`."""

from typing import Annotated

from cyclopts import Parameter

import canonica as cn
from canonica.cli.options import Output

Correlations = Annotated[
    list[float],
    Parameter(consume_multiple=True, help="The true canonical correlation, or several."),
]
P = Annotated[int, Parameter(help="The number of columns in x.")]
Q = Annotated[int, Parameter(help="The number of columns in y.")]
Alpha = Annotated[float, Parameter(help="The level of the test.")]
Covariates = Annotated[int, Parameter(help="The number of columns of covariates.")]


def power(
    *, r: Correlations, n: int, p: P, q: Q, alpha: Alpha = 0.05, n_covariates: Covariates = 0
) -> None:
    """The chance that the overall test is significant.

    Parameters
    ----------
    n
        The number of rows.
    """
    print(f"Power: {cn.power(r, n, p, q, alpha=alpha, n_covariates=n_covariates):.2f}")


def sample_size(
    *,
    r: Correlations,
    p: P,
    q: Q,
    power: float = 0.8,
    alpha: Alpha = 0.05,
    n_covariates: Covariates = 0,
    margin: float = 0.1,
    stability: float = 0.95,
    output: Output | None = None,
) -> None:
    """The rows needed to detect a canonical correlation, and to estimate it stably.

    Parameters
    ----------
    power
        The chance wanted of a significant test.
    margin
        How far the sample r may be from the true one in 95% of studies.
    stability
        The correlation wanted between each estimated variate and the true one.
    """
    from canonica.cli.showing import show

    aims = {"power": power, "alpha": alpha, "margin": margin, "stability": stability}
    show(cn.sample_size(r, p, q, n_covariates=n_covariates, **aims), output)
