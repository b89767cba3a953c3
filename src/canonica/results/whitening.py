"""Hand a data set to the core, or say why it cannot be fitted."""

from collections.abc import Callable

import numpy as np

from canonica.core.blocks import ArrayRows
from canonica.core.products import NonFiniteError
from canonica.core.threads import threads_for
from canonica.core.whitening import whiten
from canonica.data.cells import refuse_extreme
from canonica.data.dataset import Dataset
from canonica.data.variables import MAX_COLUMNS
from canonica.errors import DataError
from canonica.results.fitted import Fitted

# Up to this many columns, ranks are found even when columns outnumber rows.
ALWAYS_RANKED = 200


def whiten_complete(dataset: Dataset, too_few_rows: Callable[..., DataError]) -> Fitted:
    """For rows that are known to have no gaps, so that only overflow can fail."""
    try:
        return whiten_dataset(dataset, too_few_rows)
    except NonFiniteError:
        for name, column in dataset.numeric_columns():
            refuse_extreme(name, column)
        raise


def whiten_dataset(dataset: Dataset, too_few_rows: Callable[..., DataError]) -> Fitted:
    sizes = check_shape(dataset, too_few_rows)
    if stand_in := dataset.stand_in:
        rows = ArrayRows([stand_in.rows], precision=stand_in.precision)
    else:
        rows = ArrayRows(dataset.pieces, dataset.weights, dataset.keep)
    with threads_for(dataset.n * sum(sizes) ** 2):
        whitened = whiten(rows, sizes[0], sizes[1:])
    if not stand_in and whitened.noise[1:].min(initial=1.0) < 1e-112:  # zeros, or squares vanish
        tiny = set(np.flatnonzero(whitened.noise[1:] < 1e-112))
        suspects = {name for column, name in enumerate(dataset.names) if column in tiny}
        for name, column in dataset.numeric_columns(only=suspects):
            refuse_extreme(name, column)
    return Fitted(dataset, rows, whitened)


def check_shape(dataset: Dataset, too_few_rows: Callable[..., DataError]) -> list[int]:
    """The width of each set. `too_few_rows` is given n and those widths."""
    sizes = [variables.width for variables in dataset.sets.values()]
    if sum(sizes) > max(dataset.n, ALWAYS_RANKED):
        raise too_few_rows(dataset.n, *sizes)
    check_size(sum(sizes))
    return sizes


def check_size(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise DataError(
            f"The analysis has {n_columns:,} columns, counting each level of a factor, and the "
            f"limit is {MAX_COLUMNS:,}: each copy of their cross-products would take "
            f"{8e-9 * n_columns**2:.2g} GB. Use fewer variables, or merge levels."
        )
