"""Canonical correlation: one SVD of the products of two orthonormal bases."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.core.blocks import Rows
from canonica.core.products import combining, cross_products
from canonica.core.whitening import Basis, Whitened

# Closer to 1 than this, 1 - r² has lost four digits and is measured directly.
NEAR_ONE = 1e-4
TIE_TOLERANCE = 1e-7


@dataclass(frozen=True)
class Variates:
    """Uncorrelated combinations of one set, one column each."""

    rotation: FloatArray
    """From the set's basis to the variates."""
    loadings: FloatArray
    """Correlations with the set's variables; NaN for a variable that does not vary."""


@dataclass(frozen=True)
class Pairs:
    correlations: FloatArray
    unexplained: FloatArray
    """1 - r², with full relative accuracy."""
    whitened: Whitened
    left: FloatArray
    right: FloatArray
    """The two rotations, before their signs are fixed."""

    @cached_property
    def variates(self) -> tuple[Variates, Variates]:
        """Those of x and of y, turned so that each function's largest x loading is positive."""
        x, y = (unit_coordinates(self.whitened, basis).T for basis in self.whitened.sets)
        signs = largest_loading_signs(x @ self.left)
        left, right = self.left * signs, self.right * signs
        return Variates(left, x @ left), Variates(right, y @ right)


def unit_coordinates(whitened: Whitened, basis: Basis) -> FloatArray:
    """The coordinates of a set's standardized variables, whose products are correlations."""
    return basis.coordinates / np.where(whitened.varying(basis), basis.residual_norms, np.nan)


def canonical_pairs(rows: Rows, whitened: Whitened) -> Pairs:
    """Rotate the two bases so that they correlate pairwise (Björck and Golub 1973)."""
    x, y = whitened.sets
    left, cosines, right_t = np.linalg.svd(whitened.cross(x, y), full_matrices=False)
    right = right_t.T
    unexplained = (1 - cosines) * (1 + cosines)
    if cosines[0] > 1 - NEAR_ONE:
        near = cosines > 1 - NEAR_ONE
        fitted = left[:, near] * cosines[near]
        errors = y.combinations @ right[:, near] - x.combinations @ fitted
        squared_sines, turn = np.linalg.eigh(cross_products(rows, combining(errors)))
        # Below this floor an eigenvalue is only the rounding error of the largest one.
        unexplained[near] = np.where(squared_sines > 1e-14 * squared_sines[-1], squared_sines, 0)
        cosines[near] = np.sqrt(1 - unexplained[near])
        left[:, near], right[:, near] = fitted @ turn / cosines[near], right[:, near] @ turn
    return Pairs(cosines, unexplained, whitened, left, right)


def largest_loading_signs(loadings: FloatArray) -> FloatArray:
    """The signs that make each column's largest loading positive; of equal ones, the first."""
    sizes = np.fmax(np.abs(loadings), 0.0)  # NaN becomes 0
    largest = (sizes >= sizes.max(axis=0) * (1 - TIE_TOLERANCE)).argmax(axis=0)
    return np.copysign(1.0, loadings[largest, np.arange(len(largest))])


def exact_relation(whitened: Whitened, pairs: Pairs) -> IntArray | None:
    """The columns of a block that make the first correlation 1, to within rounding in the data."""
    if pairs.correlations[0] <= 1 - NEAR_ONE:
        return None
    x, y = whitened.sets
    difference = y.combinations @ pairs.right[:, 0] - x.combinations @ pairs.left[:, 0]
    if pairs.unexplained[0] > (whitened.noise @ np.abs(difference)) ** 2:
        return None
    return whitened.involved(difference)


def tied_functions(pairs: Pairs) -> IntArray:
    """The functions whose correlation equals a neighbour's, so that their axes are arbitrary."""
    fisher_z = np.arcsinh(pairs.correlations / np.sqrt(pairs.unexplained))
    first = np.flatnonzero(fisher_z[:-1] - fisher_z[1:] < TIE_TOLERANCE)
    return np.union1d(first, first + 1)


def completed(rotation: FloatArray) -> FloatArray:
    """Orthonormal columns, followed by enough others to make the matrix square."""
    return np.hstack([rotation, np.linalg.qr(rotation, mode="complete").Q[:, rotation.shape[1] :]])


def extra_variates(unit: FloatArray, paired: Variates) -> Variates:
    """Complete a set's variates with those that are uncorrelated with the whole other set.

    Any rotation of them would do. These are the principal components of the standardized variance
    that the paired variates leave, which depend on neither the units nor the order of the columns.
    """
    complement = completed(paired.rotation)[:, paired.rotation.shape[1] :]
    axes = np.linalg.svd(complement.T @ np.nan_to_num(unit), full_matrices=False).U
    rotation = complement @ axes
    loadings = unit.T @ rotation
    signs = largest_loading_signs(loadings)
    return Variates(rotation * signs, loadings * signs)


def variance_shares(loadings: FloatArray, variances: FloatArray | float = 1.0) -> FloatArray:
    """The share of a set's variance that each variate explains; standardized by default."""
    weights = np.where(np.isnan(loadings).any(axis=1), 0.0, variances)
    shares: FloatArray = weights @ np.nan_to_num(loadings) ** 2 / weights.sum()
    return shares
