"""Weighted averaging between the sites and the species of a table, dense or sparse."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, TypeAlias, cast

import numpy as np

from canonica.arrays import FloatArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Abundances: TypeAlias = "FloatArray | csr_array[np.float64]"

# Sparse products repay the conversion in a table that is larger and emptier than this.
SPARSE_FROM_CELLS = 100_000
SPARSE_BELOW_DENSITY = 0.3
# Hill counts a species as rare below this share of the commonest one's frequency.
RARE_SHARE = 1 / 5


class Matrix(Protocol):
    """What dense and sparse tables both do."""

    @property
    def T(self) -> "Matrix": ...

    def __matmul__(self, other: FloatArray, /) -> FloatArray: ...

    def __pow__(self, exponent: int, /) -> "Matrix": ...

    def sum(self, axis: int) -> FloatArray: ...


@dataclass(frozen=True)
class Averaging:
    """Scores called weighted are multiplied by the square roots of their weights."""

    profiles: Matrix
    """Each row of the table over its total."""
    site_weights: FloatArray
    species_weights: FloatArray

    @cached_property
    def site_roots(self) -> FloatArray:
        return np.sqrt(self.site_weights)

    @cached_property
    def species_roots(self) -> FloatArray:
        return np.sqrt(self.species_weights)

    @cached_property
    def transposed(self) -> Matrix:
        return self.profiles.T

    @cached_property
    def dominance(self) -> tuple[FloatArray, FloatArray]:
        """The squared profiles, summed over each site and averaged over the sites."""
        squares = self.profiles**2
        return squares.sum(axis=1), squares.T @ self.site_weights

    def to_sites(self, weighted_species: FloatArray) -> FloatArray:
        return self.site_roots * (self.profiles @ (weighted_species / self.species_roots))

    def to_species(self, weighted_sites: FloatArray) -> FloatArray:
        return self.transposed @ (self.site_roots * weighted_sites) / self.species_roots

    def centred(self, weighted_species: FloatArray) -> FloatArray:
        return weighted_species - self.species_roots * (self.species_roots @ weighted_species)


def averaging_of(table: Abundances) -> Averaging:
    table = compacted(table)
    totals: FloatArray = table.sum(axis=1)
    if isinstance(table, np.ndarray):
        table = table / totals[:, None]
    else:
        table.data /= np.repeat(totals, np.diff(table.indptr))
    profiles, site_weights = cast(Matrix, table), totals / totals.sum()
    return Averaging(profiles, site_weights, profiles.T @ site_weights)


def compacted(table: Abundances) -> Abundances:
    """The table in the form that multiplies fastest. A sparse result is always a copy."""
    if not isinstance(table, np.ndarray):
        copy = table.astype(np.float64, copy=True)
        copy.sum_duplicates()
        return copy
    table = np.asarray(table, dtype=np.float64)
    present = table != 0
    if table.size < SPARSE_FROM_CELLS or present.mean() >= SPARSE_BELOW_DENSITY:
        return table
    from scipy.sparse import csr_array

    # Several times faster than csr_array(table), which goes through coordinates.
    cells = np.flatnonzero(present)
    n_sites, n_species = table.shape
    starts = np.searchsorted(cells, np.arange(n_sites + 1) * n_species)
    return csr_array((table.ravel()[cells], cells % n_species, starts), shape=table.shape)


def rare_species_weights(table: Abundances) -> FloatArray:
    """Hill's multiplier for each column, from the effective number of sites that hold it."""
    table = compacted(table)
    totals: FloatArray = table.sum(axis=0)
    if isinstance(table, np.ndarray):
        table = table / totals
    else:
        table.data /= totals[table.indices]
    frequencies = 1 / (table**2).sum(axis=0)
    return np.minimum(1.0, frequencies / (RARE_SHARE * frequencies.max()))
