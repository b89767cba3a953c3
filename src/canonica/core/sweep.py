"""Orthonormalize columns, in order, as far as one matrix of cross-products allows.

Cross-products square the condition number, so they cannot tell a small residual from none. Each
column therefore ends a sweep as trusted (and normalized), as dependent on earlier columns, or as
doubtful. Another pass, over the residuals themselves, settles the doubtful ones.
"""

import numpy as np

from canonica.arrays import FloatArray, IntArray

# One pass is accepted while it multiplies rounding errors by no more than this (about 30 squared).
MAX_AMPLIFICATION = 1e3
# Beyond this, a residual sum of squares has too few correct digits to normalize by.
MAX_TRUSTED_AMPLIFICATION = 1e10
PRODUCT_ROUNDING = 1e-14


class Sweep:
    """`step` is upper triangular: each column of it makes that column's residual."""

    def __init__(self, gram: FloatArray, noise: FloatArray) -> None:
        """`noise` is the length that rounding in the data alone could give each column."""
        self._gram, self._noise = gram, noise
        self._norms = np.sqrt(gram.diagonal())[:, None]
        self.step = np.eye(len(gram))
        self.step[0, 0] = 1 / self._norms[0, 0]
        self.unsettled: list[int] = []

    def whiten(self, group: slice, against: IntArray) -> IntArray:
        """Orthonormalize a group against trusted columns, and give the group's trusted ones."""
        if group.start == group.stop:
            return np.arange(0)
        trusted = self._split_until_trusted(group, against)
        scaled = self._norms * self.step[:, trusted]
        # The sum of squares is a cheap upper bound on the largest eigenvalue.
        if (
            np.vdot(scaled, scaled) > MAX_AMPLIFICATION
            and np.linalg.eigvalsh(scaled.T @ scaled)[-1] > MAX_AMPLIFICATION
        ):
            self.unsettled.extend(trusted)
        return trusted

    def _split_until_trusted(self, group: slice, against: IntArray) -> IntArray:
        basis = self.step[:, against]
        residuals = self.step[:, group] - basis @ (basis.T @ self._gram[:, group])
        products = residuals.T @ self._gram @ residuals
        orthonormal = self._orthonormal(residuals, products)
        if orthonormal is not None:
            self.step[:, group] = orthonormal
            return np.arange(group.start, group.stop)
        if group.stop - group.start == 1:
            self.step[:, group] = residuals
            uncertainty = PRODUCT_ROUNDING * np.sum((self._norms * residuals) ** 2)
            if products[0, 0] + uncertainty > (self._noise @ np.abs(residuals[:, 0])) ** 2:
                self.unsettled.append(group.start)
            return np.arange(0)
        middle = (group.start + group.stop) // 2
        first = self._split_until_trusted(slice(group.start, middle), against)
        second = self._split_until_trusted(slice(middle, group.stop), np.append(against, first))
        return np.append(first, second)

    def _orthonormal(self, residuals: FloatArray, products: FloatArray) -> FloatArray | None:
        """Whiten by Cholesky, if every column of the result can be trusted."""
        try:
            with np.errstate(over="ignore", invalid="ignore"):  # such columns fail the test below
                columns: FloatArray = residuals @ np.linalg.inv(np.linalg.cholesky(products).T)
                amplification = ((self._norms * columns) ** 2).sum(axis=0).max()
                noise = (self._noise @ np.abs(columns)).max()
        except np.linalg.LinAlgError:
            return None
        return columns if amplification < MAX_TRUSTED_AMPLIFICATION and noise < 1 else None
