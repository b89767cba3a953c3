"""The rows of a fit in its own canonical coordinates, where refitting is well conditioned."""

from dataclasses import dataclass, replace

import numpy as np

from canonica.arrays import FloatArray
from canonica.core.stacks import JITTER, inverse_roots


@dataclass(frozen=True)
class Cases:
    values: FloatArray
    """The constant and covariates, the x and the y variates; orthonormal under the weights."""
    weights: FloatArray | None
    n_conditions: int
    p: int
    q: int

    @property
    def x(self) -> slice:
        return slice(self.n_conditions, self.n_conditions + self.p)

    @property
    def y(self) -> slice:
        return slice(self.n_conditions + self.p, None)

    @property
    def weighted(self) -> FloatArray:
        return self.values if self.weights is None else self.values * np.sqrt(self.weights)[:, None]


@dataclass(frozen=True)
class Refits:
    """Canonical correlation of each of a batch of cross-product matrices of `Cases.values`."""

    correlations: FloatArray
    rotations: tuple[FloatArray, FloatArray]
    """From the fit's x and y variates to the new ones, of unit sum of squares."""
    within: tuple[FloatArray, FloatArray]
    """Each set's cross-products, given the constant and covariates."""
    whitening: tuple[FloatArray, FloatArray]
    """Their inverse Cholesky factors."""
    between: FloatArray
    """The products of the two sets once each is orthonormal again."""
    slopes: FloatArray
    """Of both sets on the constant and covariates."""


def refit(grams: FloatArray, cases: Cases) -> Refits:
    c, p = cases.n_conditions, cases.p
    slopes = np.linalg.inv(grams[:, :c, :c] + JITTER * np.eye(c)) @ grams[:, :c, c:]
    partial = grams[:, c:, c:] - grams[:, c:, :c] @ slopes
    within = partial[:, :p, :p], partial[:, p:, p:]
    x, y = (inverse_roots(own) for own in within)
    between = x @ partial[:, :p, p:] @ y.mT
    # An eigenproblem of the smaller side takes under half the time of an SVD.
    tall = between if p >= cases.q else between.mT
    squares, narrow = np.linalg.eigh(tall.mT @ tall)
    narrow, correlations = (
        np.ascontiguousarray(narrow[:, :, ::-1]),
        np.sqrt(squares[:, ::-1].clip(1e-16, 1)),
    )
    wide = tall @ narrow / correlations[:, None]
    left, right = (wide, narrow) if p >= cases.q else (narrow, wide)
    return Refits(correlations, (x.mT @ left, y.mT @ right), within, (x, y), between, slopes)


def orthonormalized(cases: Cases) -> Cases:
    """Remove the rounding error that ill-conditioned variables leave in the variates."""
    gram = cases.weighted.T @ cases.weighted
    step = np.zeros_like(gram)
    for own in (cases.x, cases.y):
        places = np.r_[: cases.n_conditions, np.arange(len(gram))[own]]
        block = np.ix_(places, places)
        step[block] = np.linalg.inv(np.linalg.cholesky(gram[block])).T
    if np.abs(step - np.eye(len(gram))).max() < JITTER / 1e3:
        return cases
    return replace(cases, values=cases.values @ step)
