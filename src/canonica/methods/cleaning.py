"""Centre a set, regress the covariates out of it and scale it, so that new rows can follow."""

from dataclasses import dataclass

import numpy as np

from canonica.arrays import BoolArray, FloatArray

EPSILON = float(np.finfo(float).eps)
EXPLAINED = 1e-9
"""A residual this small, beside what it is the residual of, is rounding error."""


@dataclass(frozen=True)
class Conditions:
    """The constant and the covariates of some rows, as an orthonormal basis."""

    basis: FloatArray
    means: FloatArray
    rotation: FloatArray

    def extended(self, covariates: FloatArray) -> FloatArray:
        """What the basis would be in other rows."""
        constant = np.full((len(covariates), 1), self.basis[0, 0])
        return np.hstack([constant, (covariates - self.means) @ self.rotation])


@dataclass(frozen=True)
class Cleaning:
    origin: FloatArray
    slopes: FloatArray
    deviations: FloatArray
    """Of the residuals; 0 where nothing is left."""
    multipliers: FloatArray

    @property
    def varying(self) -> BoolArray:
        return self.deviations > 0

    def __call__(self, values: FloatArray, conditions: FloatArray) -> FloatArray:
        return (values - self.origin - conditions @ self.slopes) * self.multipliers


def conditions_of(covariates: FloatArray) -> Conditions:
    n = len(covariates)
    means = covariates[0] + (covariates - covariates[0]).mean(axis=0)
    centred = covariates - means
    norms = column_norms(centred)
    units = reciprocal(norms * (norms > 4 * EPSILON * np.sqrt(n) * np.abs(means)))
    left, sizes, right = np.linalg.svd(centred * units, full_matrices=False)
    kept = sizes > EXPLAINED
    basis = np.hstack([np.full((n, 1), n**-0.5), left[:, kept]])
    return Conditions(basis, means, units[:, None] * right[kept].T / sizes[kept])


def clean(values: FloatArray, basis: FloatArray, standardize: bool) -> tuple[FloatArray, Cleaning]:
    origin = values[0].copy()  # unlike the mean, it leaves a constant column exactly zero
    residuals = values - origin
    slopes = basis.T @ residuals
    residuals -= basis @ slopes
    norms = column_norms(residuals)
    rounding = EXPLAINED * column_norms(slopes) + 4 * EPSILON * len(values) ** 0.5 * np.abs(origin)
    deviations = np.where(norms > rounding, norms, 0.0) / np.sqrt(len(values) - 1)
    multipliers = reciprocal(deviations) if standardize else np.sign(deviations)
    residuals *= multipliers
    return residuals, Cleaning(origin, slopes, deviations, multipliers)


def column_norms(values: FloatArray) -> FloatArray:
    return np.sqrt(np.einsum("ij,ij->j", values, values))


def reciprocal(values: FloatArray) -> FloatArray:
    """0 stays 0, so that whatever does not vary gets no weight."""
    return np.divide(1.0, values, out=np.zeros(values.shape), where=values > 0)
