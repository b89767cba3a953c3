"""The variable that a nonlinear search made, as a function and in words."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray, IntArray
from canonica.inference.procedure import Found, Procedure, orthonormal
from canonica.methods.expressions import Rational, digits_needed, tidied
from canonica.methods.searches import Objective


@dataclass(frozen=True)
class NewVariable:
    columns: IntArray
    """Those of its set that it is made from."""
    function: Callable[[FloatArray], FloatArray]
    expression: str
    coefficients: pd.Series

    def __call__(self, values: FloatArray) -> FloatArray:
        return self.function(values[:, self.columns])


def new_variable(
    procedure: Procedure, found: Found, other: FloatArray, all_names: Sequence[Hashable]
) -> NewVariable | None:
    if found.chains is None:
        return None
    form, columns, units = found.form, found.variables[0], procedure.units
    values, names = procedure.values[:, columns], [_symbol(all_names[j]) for j in columns]
    weights, shape = (own[0, 0] for own in found.chains.best())
    inner = form.on(procedure.values[:1], units, found.variables).coefficients(shape)
    if form.function is not None:
        title = getattr(form.function, "__name__", "function").replace("<lambda>", "function")
        text = f"{title}({', '.join(names)}; {', '.join(f'{own:.5g}' for own in inner)})"
        return NewVariable(columns, partial(_called, form.function, inner), text, pd.Series(inner))

    base = orthonormal(procedure.kept(procedure.values), np.arange(len(values)))[0]
    objective = Objective(base, other)

    def correlation(new: FloatArray) -> float:
        if not np.isfinite(new).all():
            return 0.0
        return float(np.sqrt(objective.best(new[None, None, None], 1e-13).square.item()))

    above = form.powers(len(columns))
    below = np.vstack([above[:1], form.denominator_powers(units.signed[columns])])
    used_above, used_below = form.usable(units, columns)
    weights, inner = weights * used_above, inner * used_below
    sizes = [(units.scale[columns] ** powers).prod(axis=1) for powers in (above, below)]
    fitted = Rational(
        units.origin[columns], (above, below), (weights / sizes[0], np.append(1, inner) / sizes[1])
    )
    fitted = tidied(fitted, values, correlation).unshifted()
    text = _written(fitted.rounded(digits_needed(fitted, values, correlation)), names)
    exact = {
        (part, _monomial(powers, names, fitted.origin) or "1"): value
        for side, part in enumerate(("numerator", "denominator"))
        for powers, value in zip(fitted.powers[side], fitted.coefficients[side], strict=True)
        if value
    }
    return NewVariable(columns, fitted, text, pd.Series(exact, name="coefficient", dtype=float))


def _called(
    function: Callable[..., object], parameters: FloatArray, values: FloatArray
) -> FloatArray:
    with np.errstate(all="ignore"):
        return np.asarray(function(values, parameters.copy()), dtype=float)


def _symbol(name: Hashable) -> str:
    return str(name) if str(name).isidentifier() else f"`{name}`"


def _written(fitted: Rational, names: list[str]) -> str:
    sums = []
    for powers, coefficients in zip(fitted.powers, fitted.coefficients, strict=True):
        text = ""
        for own, value in zip(
            powers[coefficients != 0], coefficients[coefficients != 0], strict=True
        ):
            factors = [f"{abs(value):.15g}"] * bool(abs(value) != 1) + [
                _monomial(own, names, fitted.origin)
            ]
            sign = (" - " if value < 0 else " + ") if text else "-" * bool(value < 0)
            text += sign + ("*".join(filter(None, factors)) or "1")
        sums.append(text or "0")
    above, below = (f"({own})" if " " in own else own for own in sums)
    return sums[0] if below == "1" else f"{above} / {below}"


def _monomial(powers: IntArray, names: list[str], origin: FloatArray) -> str:
    bases = [
        f"({name} {'-' if shift > 0 else '+'} {abs(shift):.15g})" if shift else name
        for name, shift in zip(names, origin, strict=True)
    ]
    return "*".join(
        base + f"**{power}" * (power > 1)
        for base, power in zip(bases, powers.tolist(), strict=True)
        if power
    )
