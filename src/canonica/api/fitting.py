"""Hand a data set to the core, or say why it cannot be fitted."""

import numpy as np

from canonica.core.blocks import ArrayRows
from canonica.core.products import NonFiniteError
from canonica.core.whitening import whiten
from canonica.data.cells import refuse_extreme
from canonica.data.dataset import Dataset, Inputs, select_rows
from canonica.errors import DataError
from canonica.results.fitted import Fitted

MAX_COLUMNS = 5_000
# Up to this many columns, ranks are found even when columns outnumber rows.
ALWAYS_RANKED = 200


def whiten_inputs(inputs: Inputs) -> Fitted:
    """Most data are complete, so gaps are looked for only when the first pass meets one."""
    try:
        return whiten_dataset(select_rows(inputs, assume_complete=True))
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
    _check_size(dataset, sizes)
    pieces = [piece for variables in dataset.sets.values() for piece in variables.pieces]
    rows = ArrayRows(pieces, dataset.weights, dataset.keep)
    whitened = whiten(rows, sizes[0], sizes[1:])
    if whitened.noise[1:].min(initial=1.0) < 1e-112:  # zeros, or values whose squares vanish
        tiny = set(np.flatnonzero(whitened.noise[1:] < 1e-112))
        suspects = {name for column, name in enumerate(dataset.names) if column in tiny}
        for name, column in dataset.numeric_columns(only=suspects):
            refuse_extreme(name, column)
    return Fitted(dataset, rows, whitened)


def _check_size(dataset: Dataset, sizes: list[int]) -> None:
    if sum(sizes) > max(dataset.n, ALWAYS_RANKED):
        raise too_few_rows(dataset.n, *sizes)
    if sum(sizes) > MAX_COLUMNS:
        raise DataError(
            f"The analysis has {sum(sizes):,} columns, counting each level of a factor, and the "
            f"limit is {MAX_COLUMNS:,}. Use fewer variables, or merge levels."
        )


def too_few_rows(n: int, n_covariates: int, p: int, q: int) -> DataError:
    covariates = f", and {n_covariates:,} for covariates" if n_covariates else ""
    return DataError(
        f"Too few rows: n = {n:,} with p = {p:,} independent variables in x and q = {q:,} in y"
        f"{covariates}. Any numbers would give a correlation of 1, so at least "
        f"{max(n_covariates + p + q + 1, 3):,} rows are needed. Use fewer variables or more rows, "
        "or a regularized (ridge) analysis."
    )
