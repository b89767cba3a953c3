"""The forms of the new variable in a nonlinear search: a sum of columns that have a shape.

Arrays are indexed by problem, then chain, and end with the rows. `weights` multiply the columns,
and `shape` holds the parameters inside them: a denominator's, or those of the caller's function.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from typing import Any, Literal, Self

import numpy as np

from canonica.arrays import BoolArray, FloatArray, IntArray

Kind = Literal["linear", "polynomial", "pade", "free_pade", "function"]
# Logs of a denominator's coefficients. The top one keeps its constant from vanishing.
LOWEST, HIGHEST = -14.0, 4.0
DIFFERENCE, BLANK = 1e-6, 0.02
# A ratio can pass through any four levels, and do anything between them.
LEVELS_FOR_A_RATIO = 5


@dataclass(frozen=True)
class Units:
    """(x - origin) / scale has mean size 1, and is never negative unless x takes both signs."""

    origin: FloatArray
    scale: FloatArray
    signed: BoolArray
    levels: IntArray
    """How many values each has."""

    @classmethod
    def of(cls, values: FloatArray) -> Self:
        low, high = values.min(axis=0), values.max(axis=0)
        # Zero is the natural origin, unless it is so far off that nothing could curve.
        margin = (high - low) / 4
        origin = np.clip(0, low - margin, high + margin)
        # Readings just under zero, as of a blank, do not make a variable signed.
        origin = np.where((low < 0) & (-low < BLANK * high), 2 * low, origin)
        scale = np.abs(values - origin).mean(axis=0)
        signs = np.where(high <= 0, -1, 1)
        levels = 1 + np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0), axis=0)
        signed = (low < origin) & (origin < high)
        return cls(origin, signs * np.where(scale > 0, scale, 1), signed, levels)


@dataclass(frozen=True)
class Form:
    kind: Kind
    order: int = 1
    each_exponent: bool = False
    """Whether `order` bounds each variable's exponent, rather than their sum."""
    function: Callable[[FloatArray, FloatArray], Any] | None = None
    initial: tuple[float, ...] = ()

    @property
    def is_ratio(self) -> bool:
        return self.kind in ("pade", "free_pade")

    def n_coefficients(self, n_variables: int) -> int:
        """Those that can change the fit, if the variables are also there by themselves."""
        terms = math.comb(n_variables + self.order, self.order)
        terms = (self.order + 1) ** n_variables if self.each_exponent else terms
        counts = {
            "linear": 0,
            "polynomial": terms - 1 - n_variables,
            "function": len(self.initial) + 1,
        }
        return counts.get(self.kind, 2 * (terms - 1))

    def powers(self, n_variables: int) -> IntArray:
        """A row of exponents for each term, the constant first."""
        if self.each_exponent:
            return np.array(sorted(product(range(self.order + 1), repeat=n_variables), key=sum))
        chosen = combinations_with_replacement(range(n_variables + 1), self.order)
        return np.array([np.bincount(own, minlength=n_variables + 1)[1:] for own in chosen])

    def denominator_powers(self, signed: BoolArray) -> IntArray:
        """A pole-free one has the square of a signed variable, so that no term is negative."""
        powers = self.powers(signed.shape[-1])[1 : None if self.is_ratio else 1]
        return powers * (1 + signed[..., None, :] * (self.kind == "pade"))

    def on(self, values: FloatArray, units: Units, variables: IntArray) -> "Terms":
        """`variables` has a row of positions among the columns of `values` for each problem."""
        if self.function is not None:
            return Function(self.function, np.array(self.initial), values[:, variables[0]])
        scaled = ((values - units.origin) / units.scale).T[variables]
        above, below = (
            self.powers(variables.shape[1])[None],
            self.denominator_powers(units.signed[variables]),
        )
        pairs = zip((above, below), self.usable(units, variables), strict=True)
        top, bottom = (_monomials(scaled, powers) * used[..., None] for powers, used in pairs)
        return Ratio(top, bottom, self.kind == "pade")

    def usable(self, units: Units, variables: IntArray) -> tuple[BoolArray, BoolArray]:
        """The terms above and below whose shape the variables have enough levels to show."""
        levels, powers = units.levels[variables][..., None, :], self.powers(variables.shape[-1])
        below = powers[1 : None if self.is_ratio else 1]
        is_shown = (below == 0) | (levels >= LEVELS_FOR_A_RATIO)
        return np.all(powers < levels, axis=-1), np.all(is_shown, axis=-1)


def _monomials(scaled: FloatArray, powers: IntArray) -> FloatArray:
    terms = np.ones((len(scaled), powers.shape[1], scaled.shape[2]))
    for variable in range(scaled.shape[1]):
        for exponent in range(powers[..., variable].max(initial=0)):
            needed = powers[..., variable, None] > exponent
            np.multiply(terms, scaled[:, None, variable], out=terms, where=needed)
    return terms


@dataclass(frozen=True)
class Ratio:
    """Monomials over 1 plus a sum of monomials. A polynomial has no such sum."""

    above: FloatArray
    below: FloatArray
    is_pole_free: bool

    @property
    def ridge(self) -> float:
        """Nearly constant denominators could otherwise be used through huge, cancelling weights."""
        return 1e-5 if self.below.shape[1] else 1e-11

    def starts(self, rng: np.random.Generator, count: int) -> FloatArray:
        drawn = rng.standard_normal((count, self.below.shape[1]))
        drawn[0] = 0.0
        return self.bounded(2 * drawn) if self.is_pole_free else drawn

    def bounded(self, shape: FloatArray) -> FloatArray:
        return np.minimum(np.maximum(shape, LOWEST), HIGHEST) if self.is_pole_free else shape

    def coefficients(self, shape: FloatArray) -> FloatArray:
        return np.exp(shape) if self.is_pole_free else shape

    def columns(self, shape: FloatArray) -> FloatArray:
        return self.above[:, None] / self._denominator(shape)[:, :, None]

    def values(self, weights: FloatArray, shape: FloatArray) -> FloatArray:
        values = weights @ self.above
        return np.divide(values, self._denominator(shape), out=values) if shape.size else values

    def slopes(self, weights: FloatArray, shape: FloatArray) -> FloatArray:
        slopes = (
            -(self.values(weights, shape) / self._denominator(shape))[:, :, None]
            * self.below[:, None]
        )
        return slopes * np.exp(shape)[..., None] if self.is_pole_free else slopes

    def _denominator(self, shape: FloatArray) -> FloatArray:
        return 1 + self.coefficients(shape) @ self.below


@dataclass(frozen=True)
class Function:
    """The caller's. Where it is undefined in any row, it counts as adding nothing."""

    function: Callable[[FloatArray, FloatArray], Any]
    initial: FloatArray
    inputs: FloatArray
    ridge = 1e-11

    def starts(self, rng: np.random.Generator, count: int) -> FloatArray:
        drawn = rng.standard_normal((count, len(self.initial)))
        drawn[0] = 0.0
        return drawn

    def bounded(self, shape: FloatArray) -> FloatArray:
        return shape

    def coefficients(self, shape: FloatArray) -> FloatArray:
        return self.initial + shape * np.where(self.initial == 0, 1, np.abs(self.initial))

    def columns(self, shape: FloatArray) -> FloatArray:
        parameters = self.coefficients(shape).reshape(-1, shape.shape[-1])
        with np.errstate(all="ignore"):
            found = np.array([self.function(self.inputs.copy(), own) for own in parameters], float)
        found[~(np.abs(found) < 1e100).all(axis=1)] = 0.0
        return found.reshape(*shape.shape[:2], 1, -1)

    def values(self, weights: FloatArray, shape: FloatArray) -> FloatArray:
        return weights * self.columns(shape)[:, :, 0]

    def slopes(self, weights: FloatArray, shape: FloatArray) -> FloatArray:
        here = self.values(weights, shape)
        moved = [
            self.values(weights, shape + step) for step in DIFFERENCE * np.eye(shape.shape[-1])
        ]
        return (np.stack(moved, axis=2) - here[:, :, None]) / DIFFERENCE


Terms = Ratio | Function
