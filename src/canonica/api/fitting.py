"""Choose the rows of two sets and whiten them."""

from canonica.api.incomplete import with_em_estimate
from canonica.core.products import NonFiniteError
from canonica.data.dataset import select_rows
from canonica.data.inputs import Inputs
from canonica.errors import DataError
from canonica.results.fitted import Fitted
from canonica.results.whitening import whiten_complete, whiten_dataset


def whiten_inputs(inputs: Inputs) -> Fitted:
    """Most data are complete, so gaps are looked for only when the first pass meets one."""
    if inputs.missing == "em":
        return whiten_complete(with_em_estimate(select_rows(inputs)), too_few_rows)
    try:
        dataset = select_rows(inputs, assume_complete=inputs.max_missing is None)
        return whiten_dataset(dataset, too_few_rows)
    except NonFiniteError:
        return whiten_complete(select_rows(inputs), too_few_rows)


def too_few_rows(n: int, n_covariates: int, p: int, q: int) -> DataError:
    covariates = f", and {n_covariates:,} for covariates" if n_covariates else ""
    return DataError(
        f"Too few rows: n = {n:,} with p = {p:,} columns in x and q = {q:,} in y"
        f"{covariates}. Any numbers would give a correlation of 1, so at least "
        f"{max(n_covariates + p + q + 1, 3):,} rows are needed. Use fewer variables or more rows, "
        "or a regularized analysis: ridge_cancor, or sparse_cancor to select variables."
    )
