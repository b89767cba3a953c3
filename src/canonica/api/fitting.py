"""Hand a data set to the core, and put what the core finds into words."""

from collections.abc import Hashable

import numpy as np

from canonica.core.blocks import ArrayRows
from canonica.core.products import NonFiniteError
from canonica.core.whitening import Basis, Whitened, whiten
from canonica.data.cells import refuse_extreme
from canonica.data.dataset import Dataset, Inputs, select_rows
from canonica.errors import DataError
from canonica.notes import Note, preview, quote

MAX_COLUMNS = 5_000
# Up to this many columns, ranks are found even when columns outnumber rows.
ALWAYS_RANKED = 200
UNSTABLE_INFLATION = 100.0


def whiten_inputs(inputs: Inputs) -> tuple[Dataset, ArrayRows, Whitened]:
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


def whiten_dataset(dataset: Dataset) -> tuple[Dataset, ArrayRows, Whitened]:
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
    return dataset, rows, whitened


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


def column_notes(dataset: Dataset, whitened: Whitened) -> list[Note]:
    """Name the columns that add nothing, and those that add almost nothing."""
    notes = []
    bases = (whitened.covariates, *whitened.sets)
    for (role, variables), basis in zip(dataset.sets.items(), bases, strict=True):
        if basis.rank < variables.width:
            notes += _dropped_notes(role, basis, whitened, [None, *dataset.names])
        if (
            role != "covariates"
            and (inflation := basis.variance_inflation).max() > UNSTABLE_INFLATION
        ):
            names = [variables.names[j] for j in np.flatnonzero(inflation > UNSTABLE_INFLATION)]
            notes.append(
                Note(
                    "nearly_collinear",
                    f"In {role}, variables are nearly collinear: {preview(names)} (variance "
                    f"inflation up to {inflation.max():.3g}). Their coefficients are unstable; "
                    "interpret the loadings.",
                )
            )
    return notes


def _dropped_notes(
    role: str, basis: Basis, whitened: Whitened, names: list[Hashable]
) -> list[Note]:
    notes = []
    varying = whitened.varying(basis)
    for column in np.setdiff1d(np.arange(basis.columns.start, basis.columns.stop), basis.kept):
        name = quote(names[column])
        others = [names[j] for j in whitened.involved(whitened.residuals[:, column]) if j != column]
        if not others:
            notes.append(Note("constant", f"In {role}, {name} was dropped as constant."))
        elif not varying[column - basis.columns.start]:
            message = f"In {role}, {name} was dropped: the covariates ({preview(others)}) explain"
            notes.append(Note("explained_by_covariates", f"{message} all of it."))
        else:
            message = (
                f"In {role}, {name} is a linear function of {preview(others)}, so it adds nothing: "
                f"its coefficients are 0, and degrees of freedom use the rank, {basis.rank}."
            )
            notes.append(Note("dependent", message))
    return notes
