"""What an ordination explains: a table S, or only the inner products SS' of its rows.

Rows are multiplied by the roots of their weights, so that plain sums of squares are inertias.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from canonica.arrays import FloatArray, Matrix, is_sparse
from canonica.methods.correlation import largest_loading_signs

# Up to this size a full decomposition is quick, and is made without squaring the table.
SMALL = 200


@dataclass(frozen=True)
class Axes:
    """Unit vectors, one column for each positive eigenvalue. Any negative ones come last."""

    eigenvalues: FloatArray
    sites: FloatArray
    species: FloatArray | None

    @property
    def count(self) -> int:
        return self.sites.shape[1]

    def signed(self) -> "Axes":
        """The largest species entry of each axis is positive; without species, the largest site."""
        if not self.count:
            return self
        signs = largest_loading_signs(self.sites if self.species is None else self.species)
        species = None if self.species is None else self.species * signs
        return Axes(self.eigenvalues, self.sites * signs, species)


@dataclass(frozen=True)
class Table:
    """S = values - left @ right', which lets a sparse table be centred without filling it in."""

    values: Matrix
    left: FloatArray
    right: FloatArray

    @classmethod
    def of(cls, values: Matrix) -> Self:
        return cls(values, *(np.empty((size, 0)) for size in values.shape))

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    @property
    def transposed(self) -> "Table":
        return Table(self.values.T, self.right, self.left)

    @cached_property
    def column_inertias(self) -> FloatArray:
        if not is_sparse(self.values):
            return np.einsum("ij,ij->j", self.values, self.values)
        removed = 2 * (self.values.T @ self.left) - self.right @ (self.left.T @ self.left)
        return np.maximum((self.values**2).sum(axis=0) - (removed * self.right).sum(axis=1), 0)

    @property
    def total(self) -> float:
        return float(self.column_inertias.sum())

    def coordinates(self, rows: FloatArray) -> FloatArray:
        """rows @ S."""
        product = rows @ self.values
        return product - (rows @ self.left) @ self.right.T if self.left.size else product

    def apply(self, columns: FloatArray) -> FloatArray:
        """SS' @ columns."""
        return self.transposed.coordinates(self.coordinates(columns.T)).T

    def products(self, rows: FloatArray) -> FloatArray:
        """V SS' V' for each V in a stack."""
        flat = self.coordinates(rows.reshape(-1, rows.shape[2]))
        each = flat.reshape(*rows.shape[:2], -1)
        return each @ each.mT

    def without(self, basis: FloatArray) -> "Table":
        """The residuals from an orthonormal basis."""
        if not basis.size:
            return self
        fitted = self.coordinates(basis.T)
        if is_sparse(self.values):
            return Table(
                self.values, np.hstack([self.left, basis]), np.hstack([self.right, fitted.T])
            )
        residuals = basis @ fitted
        return Table.of(np.subtract(self.values, residuals, out=residuals))

    def compact(self) -> "Response":
        """The quicker form for many `products`."""
        return (
            self if self.values.size <= 1.5 * self.shape[0] ** 2 else Kernel(self._row_products())
        )

    def averages(self, axes: Axes) -> FloatArray:
        """The sites as the species place them, on the scale of `axes.sites`."""
        assert axes.species is not None
        return self.transposed.coordinates(axes.species.T).T / np.sqrt(axes.eigenvalues)

    def axes_within(self, basis: FloatArray, total: float) -> Axes:
        return _singular_axes(self.coordinates(basis.T), total, basis)

    def spectrum(self, total: float) -> FloatArray:
        if self._is_small:
            return self.principal_axes(SMALL, total).eigenvalues
        narrow = self if self.shape[0] <= self.shape[1] else self.transposed
        return Kernel(narrow._row_products()).spectrum(total)

    def principal_axes(self, count: int, total: float) -> Axes:
        if count < min(self.shape) // 2 or not self._is_small:
            axes = self._axes_from_products(count, total)
            is_sharp = axes.count == count and axes.eigenvalues[-1] > _SHARP * total
            if is_sharp or not self._is_small:
                return axes
        axes = _singular_axes(self.values, total)
        assert axes.species is not None
        return Axes(axes.eigenvalues[:count], axes.sites[:, :count], axes.species[:, :count])

    def _axes_from_products(self, count: int, total: float) -> Axes:
        is_wide = self.shape[0] <= self.shape[1]
        narrow = self if is_wide else self.transposed
        few = _are_few(count, min(self.shape))
        found = _eigenaxes(narrow if few else Kernel(narrow._row_products()), count, total)
        other = narrow.coordinates(found.sites.T).T / np.sqrt(found.eigenvalues)
        sides = (found.sites, other) if is_wide else (other, found.sites)
        return Axes(found.eigenvalues, *sides).signed()

    @property
    def _is_small(self) -> bool:
        return min(self.shape) <= SMALL and not is_sparse(self.values)

    def _row_products(self) -> FloatArray:
        products = self.values @ self.values.T
        if not is_sparse(products):
            return products
        half = (
            self.values @ self.right - self.left @ (self.right.T @ self.right) / 2
        ) @ self.left.T
        return products.toarray() - half - half.T


@dataclass(frozen=True)
class Kernel:
    """SS', which for a distance that is not Euclidean has negative eigenvalues too."""

    matrix: FloatArray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.matrix.shape

    @property
    def total(self) -> float:
        return float(self.matrix.trace())

    def apply(self, columns: FloatArray) -> FloatArray:
        return self.matrix @ columns

    def products(self, rows: FloatArray) -> FloatArray:
        applied = (rows.reshape(-1, rows.shape[2]) @ self.matrix).reshape(rows.shape)
        return applied @ rows.mT

    def without(self, basis: FloatArray) -> "Kernel":
        if not basis.size:
            return self
        applied = self.apply(basis)
        half = applied - basis @ (basis.T @ applied) / 2
        removed = np.hstack([half, basis]) @ np.hstack([basis, half]).T
        return Kernel(np.subtract(self.matrix, removed, out=removed))

    def compact(self) -> "Response":
        return self

    def averages(self, axes: Axes) -> FloatArray:
        return self.apply(axes.sites) / axes.eigenvalues[: axes.count]

    def axes_within(self, basis: FloatArray, total: float) -> Axes:
        small = Kernel(basis.T @ self.apply(basis))
        sites = basis @ _eigenaxes(small, basis.shape[1], total).sites
        return Axes(small.spectrum(total), sites, None).signed()

    def spectrum(self, total: float) -> FloatArray:
        values = np.linalg.eigvalsh(self.matrix)[::-1]
        return values[np.abs(values) > _EIGENVALUE_FLOOR * total]

    def principal_axes(self, count: int, total: float) -> Axes:
        return _eigenaxes(self, count, total).signed()


Response = Table | Kernel

# Shares of the total inertia below which an axis is rounding error.
_SINGULAR_FLOOR, _EIGENVALUE_FLOOR = 1e-20, 1e-13
# Above this share, squaring the table leaves an eigenvalue ten digits.
_SHARP = 1e-6


def _singular_axes(matrix: FloatArray, total: float, basis: FloatArray | None = None) -> Axes:
    right, singular, left = np.linalg.svd(matrix.T, full_matrices=False)
    real = singular**2 > _SINGULAR_FLOOR * total
    sites = left[real].T if basis is None else basis @ left[real].T
    return Axes(singular[real] ** 2, sites, right[:, real]).signed()


def _are_few(count: int, size: int) -> bool:
    return size > SMALL and count <= size // 20


def _eigenaxes(response: Response, count: int, total: float) -> Axes:
    """The first positive eigenvalues of SS'; by Lanczos' method if few of many are wanted."""
    size = response.shape[0]
    if isinstance(response, Kernel) and not _are_few(count, size):
        values, vectors = np.linalg.eigh(response.matrix)
    else:
        from scipy.sparse import linalg

        # The shift keeps the iteration going when there are fewer axes than were asked for.
        def shifted(vector: FloatArray) -> FloatArray:
            return response.apply(vector[:, None])[:, 0] * (size / total) + vector

        operator = linalg.LinearOperator((size, size), matvec=shifted, dtype=float)
        start = np.random.default_rng(0).standard_normal(size)
        values, vectors = linalg.eigsh(operator, count, which="LA", v0=start, tol=1e-12)
        values = (values - 1) * (total / size)
    order = np.argsort(-values)[:count]
    order = order[values[order] > _EIGENVALUE_FLOOR * total]
    return Axes(values[order], vectors[:, order], None)
