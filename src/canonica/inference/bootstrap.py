"""Refit resamples of the rows, or of whole groups, and align each to the fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.inference.batches import Run
from canonica.inference.cases import Cases, Refits, refit

TABLE_CELLS = 8_000_000
TASK_CELLS = 250_000
LOST = 1e3


@dataclass(frozen=True)
class Variables:
    """How a set's variables relate to its variates in `Cases`: one row for each variable."""

    coefficients: FloatArray
    coordinates: FloatArray


@dataclass(frozen=True)
class Draws:
    """The last axis runs over resamples. Variables are those of x, then those of y."""

    correlations: FloatArray
    """In order of size."""
    disturbances: FloatArray
    """For each k, the squared change in the correlations between the variates from k on."""
    coefficients: FloatArray
    loadings: FloatArray
    deviations: FloatArray
    """NaN where a variable did not vary in the resample."""
    reordered: FloatArray
    """1 where a function was matched with one of another rank."""


class _Grams:
    """The cross-products of the rows, for any numbers of copies of each."""

    def __init__(self, values: FloatArray) -> None:
        self._values, self._table = values, None
        rows, columns = np.triu_indices(values.shape[1])
        if len(values) * len(rows) <= TABLE_CELLS:  # then a whole batch is one matrix product
            by_column = np.ascontiguousarray(values.T)
            self._table = np.concatenate([own * by_column[j:] for j, own in enumerate(by_column)]).T
            self._places = np.empty((values.shape[1],) * 2, dtype=np.intp)
            self._places[rows, columns] = self._places[columns, rows] = np.arange(len(rows))

    def __call__(self, copies: FloatArray) -> FloatArray:
        if self._table is not None:
            return (copies @ self._table).take(self._places, axis=1)
        grams = np.zeros((len(copies), *self._values.shape[1:] * 2))
        step = max(2_000, TASK_CELLS // self._values.shape[1])
        for gram, own in zip(grams, copies, strict=True):
            present = np.flatnonzero(own)
            for rows in np.split(present, range(step, len(present), step)):
                block = self._values.take(rows, axis=0)
                block *= np.sqrt(own[rows])[:, None]
                gram += block.T @ block
        return grams


def bootstrap_draws(
    cases: Cases,
    sets: Sequence[Variables],
    groups: IntArray | None,
    count: int,
    functions: int,
    run: Run,
) -> Draws:
    grams, (n, width) = _Grams(cases.weighted), cases.values.shape
    fitted = refit(grams(np.ones((1, n))), cases).between
    units = n if groups is None else int(groups.max()) + 1
    n_variables, s = sum(len(own.coefficients) for own in sets), min(cases.p, cases.q)
    shapes = [
        (s,),
        (s,),
        (n_variables, functions),
        (n_variables, functions),
        (n_variables,),
        (functions,),
    ]
    kept = [np.empty((*shape, count)) for shape in shapes]

    def work(rng: np.random.Generator, span: slice) -> None:
        size = span.stop - span.start
        picks = rng.integers(units, size=(size, units)) + units * np.arange(size)[:, None]
        copies = (
            np.bincount(picks.ravel(), minlength=size * units).reshape(size, units).astype(float)
        )
        copies = copies if groups is None else copies[:, groups]
        products = grams(copies)
        refits = refit(products / products[:, :1, :1], cases)
        changes = ((refits.between - fitted) ** 2)[:, ::-1, ::-1].cumsum(axis=1).cumsum(axis=2)
        found = (
            refits.correlations,
            changes[:, ::-1, ::-1].diagonal(axis1=1, axis2=2),
            *_aligned(refits, sets, functions),
        )
        for store, values in zip(kept, found, strict=True):
            store[..., span] = np.moveaxis(values, 0, -1)

    size = min(TASK_CELLS // width**2, 4 * TASK_CELLS // n, 250)
    run.batches(count, max(size, 1), work, lambda span, nothing: None)
    return Draws(*kept)


def _aligned(refits: Refits, sets: Sequence[Variables], functions: int) -> list[FloatArray]:
    """Each function of the fit in turn takes the unclaimed new one that is most like it."""
    batch, s = np.arange(len(refits.correlations)), refits.correlations.shape[1]
    likeness = sum(
        own[:, :s] / np.sqrt((own**2).sum(axis=1, keepdims=True)) for own in refits.rotations
    )
    assert isinstance(likeness, np.ndarray)
    unclaimed = np.abs(likeness[:, :functions])
    choice = np.zeros((len(batch), s, functions))
    reordered = np.empty((len(batch), functions))
    for k in range(functions):
        best = unclaimed[:, k].argmax(axis=1)
        choice[batch, best, k] = np.copysign(1.0, likeness[batch, k, best])
        unclaimed[batch, :, best] = -1.0
        reordered[:, k] = best != k

    coefficients, loadings, deviations = [], [], []
    each = zip(sets, refits.rotations, refits.within, refits.whitening, strict=True)
    for own, rotation, within, whitening in each:
        rotation = rotation @ choice
        covariances = own.coordinates @ within
        variances = np.einsum("bvk,vk->bv", covariances, own.coordinates)
        varies = variances > 1e-9 * (own.coordinates**2).sum(axis=1)
        deviations.append(np.sqrt(np.where(varies, variances, np.nan)))
        known = varies
        if whitening.max() > LOST:  # as when a factor has lost its first level
            inflation = ((own.coefficients @ whitening.mT) ** 2).sum(axis=2)
            known = varies & (inflation <= LOST**2 * (own.coefficients**2).sum(axis=1))
        coefficients.append(np.where(known[:, :, None], own.coefficients @ rotation, np.nan))
        loadings.append(covariances @ rotation / deviations[-1][:, :, None])
    return [
        *(np.concatenate(parts, axis=1) for parts in (coefficients, loadings, deviations)),
        reordered,
    ]
