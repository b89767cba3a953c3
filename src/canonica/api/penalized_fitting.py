"""From the caller's tables to a penalized fit, with the refusals that all three methods share."""

from typing import Any

import numpy as np

from canonica.api.penalties import Penalties
from canonica.core.threads import threads_for
from canonica.data.cells import LARGEST, SMALLEST, refuse_extreme
from canonica.data.dataset import Dataset, select_rows
from canonica.data.inputs import gather
from canonica.data.row_groups import group_codes
from canonica.errors import DataError, OptionError, check_choice, check_count
from canonica.inference.tuning import Prepared, Procedure, Rows
from canonica.methods.penalized import Method
from canonica.notes import counted, preview
from canonica.reports.progress import progress
from canonica.results.wide.penalized_fit import ROLES, PenalizedFit, as_matrix
from canonica.results.wide.penalized_resampling import (
    DEFAULT_FOLDS,
    FEWEST_SPARE_ROWS,
    check_training,
    fold_count,
)

MAX_WIDE_COLUMNS = 1_000_000
MAX_CELLS = 200_000_000
MAX_DECOMPOSED = 5_000
"""The side of the largest matrix whose eigenvectors are found."""
# Unstandardized, the fourth powers of spreads outside this range overflow or vanish.
RAW_SPREADS = 1e-30, 1e30


def wide_dataset(
    x: Any, y: Any, covariates: Any, data: Any, missing: str, max_missing: float | None
) -> Dataset:
    check_choice("missing", missing, ("drop", "raise"))
    given = {"x": x, "y": y, "covariates": covariates}
    inputs = gather(given, data, missing=missing, max_missing=max_missing)
    _check_size(len(inputs.labels), sum(len(own.sources) for own in inputs.tables.values()))
    dataset = select_rows(inputs)
    _check_size(dataset.n, sum(own.width for own in dataset.sets.values()))
    if dataset.n < (needed := (c := dataset.sets["covariates"].width) + 1 + FEWEST_SPARE_ROWS):
        raise DataError(
            f"Too few rows: n = {dataset.n:,}, and with {counted(c, 'covariate')} at least "
            f"{needed:,} are needed. Use more rows{', or fewer covariates' * bool(c)}."
        )
    return dataset


def check_spectra(dataset: Dataset, kinds: tuple[str, str], n_landmarks: int | None) -> None:
    n = dataset.n
    for role, kind in zip(ROLES, kinds, strict=True):
        width, size = dataset.sets[role].width, n_landmarks or n
        if kind == "linear" and min(n, width) > MAX_DECOMPOSED:
            raise DataError(
                f"{role} has {n:,} rows and {width:,} columns, and one of the two must be at most "
                f"{MAX_DECOMPOSED:,}. Use fewer of either, or sparse_cancor."
            )
        if kind != "linear" and (most := min(MAX_DECOMPOSED, MAX_CELLS // n)) < size:
            raise DataError(
                f"A kernel of {n:,} by {size:,} rows takes {8 * n * size / 1e9:.2g} GB, several "
                f"times over. Approximate it, with n_landmarks of at most {most:,}."
            )


def fit_penalized(
    dataset: Dataset,
    method: Method,
    penalties: Penalties,
    groups: Any,
    n_functions: int | None,
    usual_functions: int,
    standardize: bool,
    n_folds: int | None,
    seed: int,
) -> PenalizedFit:
    if not isinstance(standardize, bool | np.bool_):
        raise OptionError(f"standardize must be True or False, not {standardize!r}.")
    rows = _rows(dataset, groups)
    if is_tuned := any(own == "cv" or (isinstance(own, tuple) and own[1:]) for own in penalties):
        n_folds = fold_count("Tuning", n_folds, rows.groups)
    elif n_folds is not None:
        raise OptionError("n_folds is for tuning, and these penalties need none. Leave it out.")
    procedure = Procedure(method, penalties, bool(standardize), n_folds or DEFAULT_FOLDS)
    width = sum(own.shape[1] for own in rows.sets)
    with threads_for(dataset.n * width * min(dataset.n, width)):
        prepared = _prepared(procedure, rows, dataset)
        if is_tuned:
            n_conditions = prepared.conditions.basis.shape[1]
            check_training("Tuning", rows.groups, [procedure.n_folds], n_conditions)
        most = min(_spare(prepared), *(side.rank for side in prepared.sides))
        n_functions = min(usual_functions, most) if n_functions is None else n_functions
        check_count("n_functions", n_functions, 1, most)
        with progress("Tuning", procedure.n_folds) as advance:
            rng = np.random.default_rng(seed)
            model = procedure.fit(rows, prepared, int(n_functions), rng, advance)
        if (found := int(model.weights.x.any(axis=0).sum())) < n_functions:
            raise DataError(
                f"Nothing is left to relate after {counted(found, 'function')}. Ask for fewer."
                if found
                else "Every correlation between the sets is exactly 0, so there is nothing to fit."
            )
        return PenalizedFit(dataset, rows, procedure, model, groups is not None).with_fixed_signs()


def _check_size(n: int, width: int) -> None:
    if width > MAX_WIDE_COLUMNS or n * width > MAX_CELLS:
        raise DataError(
            f"The analysis has {n:,} rows and {width:,} columns, counting each level of a factor "
            f"({8 * n * width / 1e9:.2g} GB). The limits are {MAX_WIDE_COLUMNS:,} columns and "
            f"{MAX_CELLS:,} cells. Keep only the columns that vary most, or use fewer rows."
        )


def _rows(dataset: Dataset, groups: Any) -> Rows:
    kept = np.arange(len(dataset.labels))[dataset.kept]
    matrices = {role: as_matrix(own.pieces, kept) for role, own in dataset.sets.items()}
    for role, values in matrices.items():
        if role in ROLES and not values.size:
            raise _nothing_varies(dataset, role)
        sizes = np.maximum(values.max(axis=0), -values.min(axis=0))
        for j in np.flatnonzero((sizes > LARGEST) | ((sizes > 0) & (sizes < SMALLEST))):
            refuse_extreme(dataset.sets[role].names[j], values[:, j])
    x, y = matrices["x"], matrices["y"]
    places = {name: j for j, name in enumerate(dataset.sets["x"].names)}
    shared = [
        name
        for j, name in enumerate(dataset.sets["y"].names)
        if name in places and (x[:, places[name]] == y[:, j]).all() and np.ptp(y[:, j])
    ]
    if shared:
        raise DataError(
            f"The sets share {preview(shared)}, which forces a relation. Keep each in one set."
        )
    codes = np.arange(dataset.n) if groups is None else group_codes(groups, dataset, "groups")
    return Rows((x, y), matrices["covariates"], codes)


def _prepared(procedure: Procedure, rows: Rows, dataset: Dataset) -> Prepared:
    for role, values in () if procedure.standardize else zip(ROLES, rows.sets, strict=True):
        if (spread := np.ptp(values, axis=0).max()) and not RAW_SPREADS[0] < spread < RAW_SPREADS[
            1
        ]:
            raise DataError(
                f"The values of {role} span {spread:.3g}, too extreme to penalize as they are. "
                "Change their units, or leave standardize on."
            )
    try:
        with np.errstate(over="raise"):
            prepared = procedure.prepare(rows)
    except FloatingPointError:
        raise OptionError("The kernel overflows. Use a smaller gamma or degree.") from None
    for role, side, cleaning in zip(ROLES, prepared.sides, prepared.cleanings, strict=True):
        if not cleaning.varying.any():
            raise _nothing_varies(dataset, role)
        if not side.rank:
            raise OptionError(f"All rows of {role} look alike to the kernel. Use a larger gamma.")
    sides = zip(prepared.sides, procedure.penalties, strict=True)
    unshrunk = [side.rank for side, penalty in sides if penalty == (0.0,)]
    if sum(unshrunk) + (len(unshrunk) == 1) > _spare(prepared):
        raise DataError(
            f"Too few rows for a shrinkage of 0: with n = {dataset.n:,} and "
            f"{' + '.join(map(str, unshrunk))} unshrunk dimensions, any numbers would give a "
            "correlation of 1. Give a shrinkage above 0, or 'cv'."
        )
    return prepared


def _spare(prepared: Prepared) -> int:
    n, n_conditions = prepared.conditions.basis.shape
    return int(n - n_conditions)


def _nothing_varies(dataset: Dataset, role: str) -> DataError:
    beyond = " beyond what the covariates explain" * bool(dataset.sets["covariates"].width)
    return DataError(
        f"Nothing in {role} ({preview(dataset.sets[role].sources)}) varies{beyond} in the "
        f"{dataset.n:,} rows used. Give {role} a variable that does."
    )
