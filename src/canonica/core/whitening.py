"""Condition on the covariates and whiten each set, in as few passes as accuracy allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from canonica.arrays import BoolArray, FloatArray, IntArray
from canonica.core.blocks import Rows
from canonica.core.products import cross_products, replacing
from canonica.core.sweep import Sweep
from canonica.errors import DataError

# A residual under this share of the spread of the columns that make it counts as zero.
RANK_TOLERANCE = 1e-12
MAX_PASSES = 8


@dataclass(frozen=True)
class Basis:
    """An orthonormal basis for what a set of columns adds to the constant and the covariates."""

    columns: slice
    """The set's place in a block."""
    kept: IntArray
    """The places in a block of the columns that do not depend on earlier ones."""
    combinations: FloatArray
    """A block times this matrix is the basis."""
    coordinates: FloatArray
    """The basis times this matrix is the set's columns, less the part that is conditioned out."""
    conditioned: FloatArray
    """The coordinates of that part, on the constant (first row) and the covariates' basis."""

    @property
    def rank(self) -> int:
        return len(self.kept)

    @cached_property
    def residual_norms(self) -> FloatArray:
        norms: FloatArray = np.sqrt((self.coordinates**2).sum(axis=0))
        return norms

    @cached_property
    def centred_norms(self) -> FloatArray:
        norms: FloatArray = np.sqrt(
            self.residual_norms**2 + (self.conditioned[1:] ** 2).sum(axis=0)
        )
        return norms

    @property
    def variance_inflation(self) -> FloatArray:
        scaled = self.combinations[self.columns] * self.residual_norms[:, None]
        inflation: FloatArray = (scaled**2).sum(axis=1)
        return inflation


@dataclass(frozen=True)
class Whitened:
    """Bases for the covariates and each set. Vectors have one entry per column of a block."""

    covariates: Basis
    sets: tuple[Basis, ...]
    products: FloatArray
    """Inner products of all basis vectors, placed by `Basis.kept`."""
    residuals: FloatArray
    """Column j combines the columns of a block into j's residual on the earlier ones."""
    noise: FloatArray
    """The length that rounding in the data alone could give each column."""
    means: FloatArray

    def cross(self, left: Basis, right: Basis) -> FloatArray:
        return self.products[left.kept[:, None], right.kept]

    @cached_property
    def centred_norms(self) -> FloatArray:
        bases = (self.covariates, *self.sets)
        return np.concatenate([[0.0], *(basis.centred_norms for basis in bases)])

    def varying(self, basis: Basis) -> BoolArray:
        """Which columns of a set vary once the constant and the covariates are taken out."""
        varies = np.ones(len(basis.residual_norms), dtype=bool)
        if basis.rank < len(varies):
            varies = basis.residual_norms > self.noise @ np.abs(self.residuals[:, basis.columns])
            varies[basis.kept - basis.columns.start] = True
        return varies

    def involved(self, combination: FloatArray) -> IntArray:
        """The columns that play a real part in a combination that comes to nothing."""
        parts = np.abs(combination) * self.centred_norms
        return np.flatnonzero(parts > max(1e-6 * parts.max(), self.noise @ np.abs(combination)))


def whiten(
    rows: Rows, n_covariates: int, set_sizes: Sequence[int], gram: FloatArray | None = None
) -> Whitened:
    """The columns of `rows` are the covariates, then each set. `gram` saves the first pass."""
    edges = accumulate([1, n_covariates, *set_sizes])
    groups = [slice(start, stop) for start, stop in pairwise(edges)]
    gram = cross_products(rows) if gram is None else gram
    total_weight = gram[0, 0]
    shift = np.concatenate([[0.0], rows.shift])
    means = shift + gram[0] / total_weight
    norms = np.sqrt(gram.diagonal()[1:])
    noise = np.zeros(len(gram))
    noise[1:] = RANK_TOLERANCE * norms + rows.precision * (
        norms + np.abs(rows.shift) * total_weight**0.5
    )

    # `gram` always belongs to the columns of block @ working.
    working = np.eye(len(gram))
    passes = 1
    while True:
        sweep = Sweep(gram, noise @ np.abs(working))
        constant = np.arange(1)
        kept = [sweep.whiten(groups[0], constant)]
        conditions = np.concatenate([constant, kept[0]])
        kept += [sweep.whiten(group, conditions) for group in groups[1:]]
        if not sweep.unsettled:
            break
        if passes == MAX_PASSES:
            raise DataError(
                f"The rank of the variables was still unclear after {passes} passes. "
                "Remove variables that are almost exact combinations of others."
            )
        passes += 1
        working[:, sweep.unsettled] = working @ sweep.step[:, sweep.unsettled]
        gram = cross_products(rows, replacing(working))

    residuals, coordinates = sweep.step, sweep.step.T @ gram
    products = coordinates @ sweep.step
    if passes > 1:
        residuals, coordinates = working @ residuals, coordinates @ np.linalg.inv(working)
    covariates, *sets = (
        Basis(group, own, residuals[:, own], coordinates[own, group], coordinates[given, group])
        for group, own, given in zip(
            groups, kept, [constant] + [conditions] * len(set_sizes), strict=True
        )
    )
    return Whitened(covariates, tuple(sets), products, residuals, noise, means)


def split_covariates(whitened: Whitened, count: int) -> Whitened:
    """The covariates alone, as if all but the first `count` of them had been the only set.

    Columns are made orthonormal in order, so this only cuts the matrices.
    """
    joint, own = whitened.covariates, slice(whitened.covariates.columns.stop)
    rank = int(np.count_nonzero(joint.kept <= count))
    coordinates = np.vstack([joint.conditioned, joint.coordinates])
    first, rest = (
        Basis(
            slice(1 + columns.start, 1 + columns.stop),
            joint.kept[vectors],
            joint.combinations[own, vectors],
            joint.coordinates[vectors, columns],
            coordinates[: 1 + vectors.start, columns],
        )
        for columns, vectors in [
            (slice(0, count), slice(0, rank)),
            (slice(count, own.stop - 1), slice(rank, joint.rank)),
        ]
    )
    square = whitened.products[own, own], whitened.residuals[own, own]
    return Whitened(first, (rest,), *square, whitened.noise[own], whitened.means[own])
