"""The fitted ratio or polynomial, in the variables' own units and with no needless terms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from canonica.arrays import FloatArray, IntArray

# How much r may fall, in all, for the sake of fewer terms.
NEGLIGIBLE = 2e-4


@dataclass(frozen=True)
class Rational:
    """Sums of coefficients times powers of x - origin."""

    origin: FloatArray
    powers: tuple[IntArray, IntArray]
    coefficients: tuple[FloatArray, FloatArray]
    """Of the numerator and the denominator."""

    def __call__(self, values: FloatArray) -> FloatArray:
        above, below = (terms.sum(axis=1) for terms in self.terms(values))
        with np.errstate(divide="ignore", invalid="ignore"):
            return above / below

    def terms(self, values: FloatArray) -> list[FloatArray]:
        shifted = (values - self.origin)[:, None]
        pairs = zip(self.powers, self.coefficients, strict=True)
        return [(shifted**powers).prod(axis=2) * own for powers, own in pairs]

    def changed(self, side: int, coefficients: FloatArray) -> Self:
        above, below = self.coefficients
        return replace(self, coefficients=(above, coefficients) if side else (coefficients, below))

    def unshifted(self) -> Self:
        """If both sums are linear, the origin can go into their constants, which come first."""
        pairs = list(zip(self.powers, self.coefficients, strict=True))
        if any(powers[own != 0].sum(axis=1).max(initial=0) > 1 for powers, own in pairs):
            return self
        above, below = (
            np.append(own[0] - own @ powers @ self.origin, own[1:]) for powers, own in pairs
        )
        return replace(self, origin=0 * self.origin, coefficients=(above, below))

    def rounded(self, digits: int) -> Self:
        origin, above, below = (
            np.array([float(f"{value:.{digits}g}") for value in own])
            for own in (self.origin, *self.coefficients)
        )
        return replace(self, origin=origin, coefficients=(above, below))


def tidied(
    fitted: Rational, values: FloatArray, correlation: Callable[[FloatArray], float]
) -> Rational:
    """Drop the terms that do next to nothing, and make the largest of each sum 1."""
    fitted, floor = _without_offset(fitted, values), correlation(fitted(values)) - NEGLIGIBLE
    for side in (1, 0):
        sizes = np.abs(fitted.terms(values)[side]).mean(axis=0)
        for term in np.argsort(sizes)[:-1]:
            if side and not term:  # the constant keeps the denominator from 0
                continue
            fewer = fitted.changed(
                side, fitted.coefficients[side] * (np.arange(len(sizes)) != term)
            )
            if correlation(fewer(values)) >= floor:
                fitted = fewer
        fitted = fitted.changed(
            side, fitted.coefficients[side] / (fitted.coefficients[side][sizes.argmax()] or 1)
        )
    return fitted


def _without_offset(fitted: Rational, values: FloatArray) -> Rational:
    """Adding a constant changes no fit, so take the one that leaves the numerator smallest."""
    above, below = fitted.coefficients
    is_same = (fitted.powers[0][:, None] == fitted.powers[1]).all(axis=2)
    if below[~is_same.any(axis=0)].any():
        return fitted
    step = is_same @ below
    options = [
        fitted.changed(0, above - above[term] / step[term] * step) for term in np.flatnonzero(step)
    ]
    return min(options, key=lambda own: float(np.abs(own.terms(values)[0]).sum()))


def digits_needed(
    fitted: Rational, values: FloatArray, correlation: Callable[[FloatArray], float]
) -> int:
    exact = fitted(values)
    for digits in range(3, 17):
        near = fitted.rounded(digits)(values)
        if (
            np.abs(near - exact).max() < 0.01 * exact.std()
            and correlation(near) >= correlation(exact) - NEGLIGIBLE
        ):
            break
    return digits
