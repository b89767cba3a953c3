"""`cancor` and `cancor_from_matrix`."""

from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any, Literal

from canonica.api.fitting import too_few_rows, whiten_inputs
from canonica.data.inputs import gather
from canonica.data.matrices import matrix_dataset
from canonica.data.streams.pieces import is_streamed
from canonica.errors import DataError, OptionError
from canonica.methods.correlation import canonical_pairs, exact_relation
from canonica.notes import preview
from canonica.results.cancor import CancorResult
from canonica.results.fitted import Fitted
from canonica.results.whitening import whiten_dataset
from canonica.results.writing.calls import recorded


@recorded
def cancor(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    covariates: Any = None,
    weights: Any = None,
    weight_kind: Literal["analytic", "frequency"] = "analytic",
    missing: Literal["drop", "raise", "em"] = "drop",
    max_missing: float | None = None,
) -> CancorResult:
    """Canonical correlation analysis of two sets of variables.

    Parameters
    ----------
    x, y
        The two sets: arrays or data frames with one row for each case, or column names in `data`.
        Text, categorical and boolean columns are factors. pandas tables are paired by row label.
        Or leave out `y`, and give a formula as `x`: "y1 + log(y2) ~ a * group | age".
    data
        The data frame that column names refer to. A `scan` or a Dask DataFrame is streamed.
    covariates
        Variables to partial out of both sets, given as `x` is.
    weights
        A column name, or one weight for each row. Rows of weight 0 are left out.
    weight_kind
        "analytic" weights are inverse variances, and n stays the number of rows. "frequency"
        weights count identical cases, and n is their sum.
    missing
        "drop" leaves out incomplete rows and counts them; "raise" refuses them; "em" analyses
        the maximum-likelihood covariance matrix of all the observed values.
    max_missing
        First drop the variables that are missing in more than this share of rows, such as 0.5.

    Raises
    ------
    CanonicaError
        If the data cannot be analysed, or the result would mean nothing.
    """
    given = {"x": x, "y": y, "covariates": covariates, "weights": weights}
    if is_streamed(data, x, y, covariates, weights):
        from canonica.api.streaming import open_sets, whiten_stream

        stream = open_sets(given, data, weight_kind, missing, max_missing)
        return _fit(whiten_stream(stream, too_few_rows, max_missing))
    return _fit(whiten_inputs(gather(given, data, weight_kind, missing, max_missing)))


@recorded
def cancor_from_matrix(
    matrix: Any,
    x: Hashable | Iterable[Hashable],
    y: Hashable | Iterable[Hashable],
    n: int,
    *,
    covariates: Hashable | Iterable[Hashable] = (),
) -> CancorResult:
    """Canonical correlation analysis of a covariance or correlation matrix.

    The result has everything that `cancor` gives, except means and scores.

    Parameters
    ----------
    matrix
        A square data frame or array. One triangle may be left empty (NaN).
    x, y, covariates
        Column names or, for an array, positions counted from 0.
    n
        The number of cases that the matrix was computed from.
    """
    if not isinstance(n, Real) or not 2 <= n < 1e15 or n != int(n):
        raise OptionError(f"n must be the number of cases, a whole number of 2 or more, not {n!r}.")
    chosen = {"covariates": covariates, "x": x, "y": y}
    return _fit(whiten_dataset(matrix_dataset(matrix, chosen, int(n)), too_few_rows))


def _fit(fitted: Fitted) -> CancorResult:
    dataset, whitened = fitted.dataset, fitted.whitened
    x, y = whitened.sets
    if dataset.n - 1 - whitened.covariates.rank < max(x.rank + y.rank, 2):
        raise too_few_rows(dataset.n, *(variables.width for variables in dataset.sets.values()))
    for role, basis in zip("xy", whitened.sets, strict=True):
        if basis.rank == 0:
            beyond = " beyond what the covariates explain" if whitened.covariates.rank else ""
            raise DataError(
                f"Nothing in {role} ({preview(dataset.sets[role].sources)}) varies{beyond} in the "
                f"{dataset.n:,} rows used. Give {role} a variable that does."
            )
    pairs = canonical_pairs(fitted.rows, whitened)
    if (involved := exact_relation(whitened, pairs)) is not None:
        in_x, in_y = (
            preview([dataset.names[j - 1] for j in involved if span.start <= j < span.stop])
            for span in (x.columns, y.columns)
        )
        raise DataError(
            f"The sets share a variable: {in_x} in x and {in_y} in y are exactly related, which "
            "forces a correlation of 1. Remove one of them."
        )
    return CancorResult(fitted, pairs)
