"""Hand a data set to the core, or say why it cannot be fitted."""

import numpy as np

from canonica.api.incomplete import with_em_estimate
from canonica.core.blocks import ArrayRows
from canonica.core.products import NonFiniteError
from canonica.core.whitening import whiten
from canonica.data.cells import refuse_extreme
from canonica.data.dataset import Dataset, select_rows
from canonica.data.inputs import Inputs
from canonica.data.variables import MAX_COLUMNS
from canonica.errors import DataError
from canonica.results.fitted import Fitted

# Up to this many columns, ranks are found even when columns outnumber rows.
ALWAYS_RANKED = 200


def whiten_inputs(inputs: Inputs) -> Fitted:
    """Most data are complete, so gaps are looked for only when the first pass meets one."""
    if inputs.missing == "em":
        dataset = with_em_estimate(select_rows(inputs))
    else:
        try:
            return whiten_dataset(select_rows(inputs, assume_complete=inputs.max_missing is None))
        except NonFiniteError:
            dataset = select_rows(inputs)
    try:
        return whiten_dataset(dataset)
    except NonFiniteError:
        for name, column in dataset.numeric_columns():
            refuse_extreme(name, column)
        raise


def whiten_dataset(dataset: Dataset) -> Fitted:
    sizes = [variables.width for variables in dataset.sets.values()]
    if sum(sizes) > max(dataset.n, ALWAYS_RANKED):
        raise too_few_rows(dataset.n, *sizes)
    check_size(sum(sizes))
    if stand_in := dataset.stand_in:
        rows = ArrayRows([stand_in.rows], precision=stand_in.precision)
    else:
        rows = ArrayRows(dataset.pieces, dataset.weights, dataset.keep)
    whitened = whiten(rows, sizes[0], sizes[1:])
    if not stand_in and whitened.noise[1:].min(initial=1.0) < 1e-112:  # zeros, or squares vanish
        tiny = set(np.flatnonzero(whitened.noise[1:] < 1e-112))
        suspects = {name for column, name in enumerate(dataset.names) if column in tiny}
        for name, column in dataset.numeric_columns(only=suspects):
            refuse_extreme(name, column)
    return Fitted(dataset, rows, whitened)


def check_size(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise DataError(
            f"The analysis has {n_columns:,} columns, counting each level of a factor, and the "
            f"limit is {MAX_COLUMNS:,}. Use fewer variables, or merge levels."
        )


def too_few_rows(n: int, n_covariates: int, p: int, q: int) -> DataError:
    covariates = f", and {n_covariates:,} for covariates" if n_covariates else ""
    return DataError(
        f"Too few rows: n = {n:,} with p = {p:,} columns in x and q = {q:,} in y"
        f"{covariates}. Any numbers would give a correlation of 1, so at least "
        f"{max(n_covariates + p + q + 1, 3):,} rows are needed. Use fewer variables or more rows, "
        "or a regularized (ridge) analysis."
    )
