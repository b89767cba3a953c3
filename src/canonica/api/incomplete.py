"""`missingness` and `estimate_em`, and the EM route into an analysis."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from canonica.arrays import BoolArray, FloatArray
from canonica.data.annotations import reading_notes
from canonica.data.cells import is_missing, refuse_extreme
from canonica.data.dataset import Dataset, select_rows
from canonica.data.frames import as_frame, column_names
from canonica.data.inputs import gather
from canonica.data.stand_ins import StandIn, rows_with_products
from canonica.data.variables import row_labels
from canonica.errors import DataError, check_count, check_share
from canonica.inference.incomplete import effective_sizes
from canonica.methods.em import Estimate, Incomplete, SingularError
from canonica.notes import Note, counted, preview, quote
from canonica.results.checks.em import EMResult
from canonica.results.checks.missingness import Missingness, tabulate_gaps
from canonica.results.labels import variable_index

TOLERANCE, MAX_ITERATIONS = 1e-9, 10_000
MAX_EM_COLUMNS = 500


def missingness(x: Any = None, *, data: Any = None) -> Missingness:
    """What is missing where, in a table or in the columns of `data` that `x` names."""
    frame = as_frame(x if data is None else data, "x")
    names = frame.names if data is None or x is None else column_names(x, frame) or list(x)
    columns = frame.select(names, "x")
    gaps = {name: np.flatnonzero(is_missing(column)) for name, column in columns.items()}
    labels = row_labels(frame.labels, len(columns[names[0]]))
    return tabulate_gaps(names, gaps, labels, tuple(reading_notes([x, data])))


def estimate_em(
    x: Any, *, data: Any = None, tolerance: float = TOLERANCE, max_iterations: int = MAX_ITERATIONS
) -> EMResult:
    """The maximum-likelihood mean and covariance of incomplete normal data.

    Values must be missing at random: a gap may depend on what else is observed in its row, but
    not on the value that is missing.

    Parameters
    ----------
    x
        An array or data frame, or the names of columns in `data`.
    tolerance
        Stop when no standardized mean or covariance changes by more than this.
    max_iterations
        Stop after this many steps in any case, with a note.
    """
    check_share("tolerance", tolerance)
    check_count("max_iterations", max_iterations, 1, 10**9)
    dataset = select_rows(gather({"x": x}, data, missing="em"))
    run = _run(dataset, tolerance, max_iterations)
    return EMResult(
        n=dataset.n,
        iterations=run.estimate.iterations,
        converged=run.estimate.converged,
        notes=(*dataset.notes, *run.notes),
        _variables=variable_index(dataset.names),
        _labels=dataset.kept_labels,
        _mean=run.mean,
        _covariance=run.covariance,
        _impute=run.imputed,
    )


def with_em_estimate(dataset: Dataset) -> Dataset:
    """The same data set, standing on its EM covariance if the rows kept have any gap."""
    if not dataset.gaps or not np.isnan(dataset.matrix()).any():
        return dataset
    run = _run(dataset, TOLERANCE, MAX_ITERATIONS)
    edges = np.cumsum([variables.width for variables in dataset.sets.values()])
    z, p, q = (int(varies.sum()) for varies in np.split(run.varies, edges[:-1]))
    sizes, notes = None, run.notes
    if p and q:
        try:
            sizes = effective_sizes(run.data, run.estimate, p, q, 1e-7, MAX_ITERATIONS)
        except (SingularError, np.linalg.LinAlgError) as error:
            raise DataError(f"Too few values are left for EM to test. {_WAYS_OUT}") from error
        sizes = np.maximum(sizes, z + p + q + 1)
        gaps = np.isnan(run.values)
        message = (
            f"With {counted(int(gaps.sum()), 'cell')} missing ({gaps.mean():.1%}), the "
            "covariances were estimated by EM, which assumes that values are missing at random. "
            f"The overall tests count the {dataset.n:,} cases as {sizes[0]:,.1f} complete ones."
        )
        notes = [Note("em", message), *notes]
    rows = rows_with_products(run.covariance * dataset.n) + run.mean
    return replace(
        dataset, notes=dataset.notes + notes, stand_in=StandIn(rows, 1e-14, run.values, sizes)
    )


_WAYS_OUT = "Leave out the emptiest variables, or drop the incomplete rows."


@dataclass(frozen=True)
class _Run:
    """EM on the columns that vary, seen in the units and columns of the whole table."""

    values: FloatArray
    varies: BoolArray
    data: Incomplete
    estimate: Estimate
    notes: list[Note]

    @property
    def mean(self) -> FloatArray:
        mean = np.nanmax(self.values, axis=0)
        mean[self.varies] = self.data.centre + self.data.scale * self.estimate.mean
        return mean

    @property
    def covariance(self) -> FloatArray:
        covariance = np.zeros((len(self.varies), len(self.varies)))
        scaled = self.estimate.covariance * np.outer(self.data.scale, self.data.scale)
        covariance[np.ix_(self.varies, self.varies)] = (scaled + scaled.T) / 2
        return covariance

    def imputed(self) -> FloatArray:
        expected = np.tile(self.mean, (len(self.values), 1))
        expected[:, self.varies] = self.data.imputed(self.estimate)
        return np.where(np.isnan(self.values), expected, self.values)


def _run(dataset: Dataset, tolerance: float, max_iterations: int) -> _Run:
    names = dataset.names
    if len(names) > min(MAX_EM_COLUMNS, dataset.n - 1):
        raise DataError(
            f"EM takes at most {MAX_EM_COLUMNS} columns, and needs more rows than columns. These "
            f"data have {dataset.n:,} rows and {len(names):,} columns. Use fewer variables."
        )
    values = dataset.matrix()
    _check_overlap(values, names)
    lowest, highest = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    for name, *extremes in zip(names, lowest, highest, strict=True):
        refuse_extreme(name, np.array(extremes))
    varies = highest - lowest > 1e-14 * np.abs(highest)
    if not varies.any():
        raise DataError(f"None of {preview(names)} varies. Give a variable that does.")
    data = Incomplete(values if varies.all() else values[:, varies], *dataset.kept_weights())
    try:
        estimate = data.estimate(tolerance, max_iterations)
    except SingularError as error:
        parts = np.abs(error.direction)
        involved = [names[j] for j in np.flatnonzero(varies)[parts > parts.max() / 100]]
        raise DataError(
            f"EM cannot estimate the covariances, because {preview(involved)} are exactly related "
            f"in the rows that have them all. Remove a duplicate or a total, if there is one. "
            f"{_WAYS_OUT}"
        ) from error
    message = f"EM had not converged after {counted(max_iterations, 'step')}. {_WAYS_OUT}"
    notes = [] if estimate.converged else [Note("not_converged", message)]
    return _Run(values, varies, data, estimate, notes)


def _check_overlap(values: FloatArray, names: list[Any]) -> None:
    seen = (~np.isnan(values)).astype(np.float32)
    together = seen.T @ seen
    if (count := together.diagonal().min()) < 3:
        name = quote(names[together.diagonal().argmin()])
        raise DataError(f"Column {name} has {count:.0f} values, too few for EM. Leave it out.")
    if (count := together.min()) < 3:
        one, other = divmod(int(together.argmin()), len(names))
        raise DataError(
            f"{quote(names[one])} and {quote(names[other])} are observed together in {count:.0f} "
            "rows, too few for EM to relate them. Leave one of them out."
        )
