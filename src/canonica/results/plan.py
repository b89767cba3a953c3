"""The result of `fit.plan(...)`: settings of the inputs that should give wanted outputs."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.data.names import check_names
from canonica.data.variables import Factor, Variables
from canonica.errors import DataError, OptionError, check_share
from canonica.inference.prediction import Expand, Predictor, Refit
from canonica.notes import Note, preview, quote
from canonica.results.display import Result
from canonica.results.fitted import Fitted
from canonica.results.labels import chosen_table, variable_index
from canonica.tables import Column, Report, Style, Table

if TYPE_CHECKING:
    from canonica.results.figures.nonlinear import PlanPlots

REACHED = 0.01
COLUMNS: dict[str, tuple[str, Style]] = {
    key: (key.capitalize(), "general") for key in ("target", "predicted", "lower", "upper")
}


@dataclass(frozen=True, repr=False, eq=False)
class Plan(Result):
    method = "plan"

    settings: pd.Series
    """A value for each input and covariate."""
    outputs: pd.DataFrame
    """Any `target`, the `predicted` value, and `lower` and `upper` limits for one new case."""
    reached: bool
    extrapolated: bool
    """Whether the settings lie beyond the data, singly or together."""
    confidence: float
    notes: tuple[Note, ...]
    _predictor: Predictor
    _point: FloatArray
    _limits: tuple[FloatArray, FloatArray]
    _columns: dict[Hashable, int]
    """The place of each numeric input in `_point`."""

    @property
    def plot(self) -> "PlanPlots":
        from canonica.results.figures.nonlinear import PlanPlots

        return PlanPlots(self)

    def _layout(self, full: bool) -> Report:
        shown = [f"{own:.5g}" if isinstance(own, float) else own for own in self.settings]
        inputs = Table(
            "Settings", [Column("", self.settings.index, "text")], [Column("Value", shown, "text")]
        )
        footnote = f"{100 * self.confidence:g}% prediction intervals for one new case."
        blocks = inputs, chosen_table("Expected outputs", self.outputs, COLUMNS, [footnote])
        return Report("Plan", blocks, self.notes)

    def _content(self) -> dict[str, Any]:
        return self._attributes("notes settings outputs reached extrapolated confidence")


def make_plan(
    fitted: Fitted,
    targets: Mapping[Hashable, float],
    bounds: Mapping[Hashable, tuple[float, float]] | None,
    fixed: Mapping[Hashable, Any] | None,
    confidence: float,
    notes: tuple[Note, ...],
    expand: Expand = np.asarray,
    refits: Sequence[Refit] = (),
    domain: FloatArray | None = None,
) -> Plan:
    check_share("confidence", confidence)
    dataset = fitted.dataset
    if dataset.stand_in is not None:
        raise DataError("A plan needs complete rows of cases, and this fit was made without them.")
    inputs = Variables([*dataset.sets["covariates"].parts, *dataset.sets["x"].parts], dataset.n)
    for role in ("covariates", "x"):
        if role in dataset.designs and (derived := dataset.designs[role].derived):
            raise DataError(
                f"A plan sets plain columns, and {preview(derived)} is made from others. Fit the "
                "plain ones, with nonlinear_cancor if the relation is curved."
            )
    x, y = np.hsplit(fitted.rows.matrix(), [inputs.width])
    outputs = fitted.variables("y")
    wanted = _by_name(
        targets, [name for own in dataset.sets["y"].numerics for name in own.names], "targets"
    )
    if not wanted:
        raise OptionError("Give at least one target, as in {'strength': 40}.")
    places = outputs.get_indexer(variable_index(list(wanted)))
    values = np.array([_number(own, name) for name, own in wanted.items()])
    if len(flat := outputs[places][np.ptp(y[:, places], axis=0) == 0]):
        raise DataError(f"{preview(flat)} never varies, so it cannot be a target.")

    n_held = dataset.sets["covariates"].width
    low, high, held = _limits(inputs, x, n_held, bounds or {}, fixed or {})
    if domain is not None and (beyond := (low < domain[0]) | (high > domain[1])).any():
        j = int(beyond.argmax())
        side, limit = ("least", domain[0, j]) if low[j] < domain[0, j] else ("most", domain[1, j])
        raise OptionError(
            f"The fitted ratio holds only where {quote(inputs.names[j])} is at {side} {limit:g}. "
            "Keep it within that."
        )
    predictor = Predictor(x, y, dataset.kept_weights()[0], dataset.n, expand, refits)
    point = predictor.settings(places, values, low, high)
    found = (own[0] for own in predictor.interval(point[None], confidence))
    table = pd.DataFrame(dict(zip(COLUMNS, (np.nan, *found), strict=True)), outputs)
    table.iloc[places, 0] = values

    if table["predicted"].isna().any():
        raise DataError("The fitted function is undefined at these settings. Change the limits.")

    missed = outputs[np.abs(table["predicted"] - table["target"]) > REACHED * y.std(axis=0)]
    cause = _extrapolation(predictor, point, variable_index(inputs.names))
    if held:
        notes += (Note("held", f"Held at their mean or commonest level: {preview(held)}."),)
    if len(missed):
        message = f"No settings within the bounds reach the target for {preview(missed)}."
        notes += (Note("not_reached", f"{message} These come nearest."),)
    if cause:
        message = f"The plan extrapolates: {cause}. The interval may not hold."
        notes += (Note("extrapolated", message),)
    return Plan(
        _settings(inputs, point),
        table,
        not len(missed),
        bool(cause),
        confidence,
        notes,
        predictor,
        point,
        (low, high),
        {name: inputs.places[name].start for own in inputs.numerics for name in own.names},
    )


def _extrapolation(predictor: Predictor, point: FloatArray, names: pd.Index) -> str:
    x, leverage = predictor.x, predictor.model.leverage
    margin = 1e-9 * np.ptp(x, axis=0)
    if len(outside := names[(point < x.min(axis=0) - margin) | (point > x.max(axis=0) + margin)]):
        return f"{preview(outside)} is beyond its range"
    if len(tied := names[predictor.broken_relation(point)]):
        return f"it breaks a relation, such as a fixed sum, that every row keeps in {preview(tied)}"
    return "no row is as unusual" * bool(leverage(point[None])[0] > leverage(x).max())


def _limits(
    inputs: Variables, x: FloatArray, n_held: int, bounds: Any, fixed: Any
) -> tuple[FloatArray, FloatArray, list[Hashable]]:
    """Of each column, and the names of those held for want of a value: factors and covariates."""
    factors = {own.name: own for own in inputs.factors}
    fixed = _by_name(fixed, inputs.sources, "fixed")
    bounds = _by_name(bounds, [name for name in inputs.sources if name not in factors], "bounds")
    if both := [name for name in bounds if name in fixed]:
        raise OptionError(f"{preview(both)} is both fixed and bounded. Choose one.")
    low, high, held = x.min(axis=0), x.max(axis=0), []
    for name, own in inputs.places.items():
        if name in factors:
            shares = np.append(1 - x[:, own].sum(axis=1).mean(), x[:, own].mean(axis=0))
            level = _level(factors[name], fixed[name]) if name in fixed else shares.argmax()
            low[own] = high[own] = np.arange(1, len(own) + 1) == level
        elif name in bounds:
            limits = bounds[name]
            if np.shape(limits) != (2,) or _number(limits[0], name) > _number(limits[1], name):
                raise OptionError(
                    f"The bounds of {quote(name)} must be its lowest and highest value."
                )
            low[own], high[own] = limits
        elif name in fixed or own.start < n_held:
            low[own] = high[own] = _number(fixed[name], name) if name in fixed else x[:, own].mean()
        if (name in factors or own.start < n_held) and name not in fixed | bounds:
            held.append(name)
    return low, high, held


def _settings(inputs: Variables, point: FloatArray) -> pd.Series:
    levels = {own.name: own.levels for own in inputs.factors}
    values = [
        levels[name][int(point[own] @ np.arange(1, len(own) + 1))]
        if name in levels
        else float(point[own.start])
        for name, own in inputs.places.items()
    ]
    return pd.Series(values, variable_index(list(inputs.places)), name="setting")


def _by_name(given: Any, known: list[Hashable], option: str) -> dict[Hashable, Any]:
    if not hasattr(given, "items"):
        raise OptionError(f"{option} must map names to values, as a dict does.")
    if found := dict(given.items()):
        check_names(list(found), known, option)
    return found


def _number(value: Any, name: Hashable) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise OptionError(f"The value for {quote(name)} must be a finite number, not {value!r}.")
    return float(value)


def _level(factor: Factor, given: Any) -> int:
    for code, level in enumerate(factor.levels):
        if level == given or str(level) == str(given):
            return code
    raise OptionError(
        f"{quote(factor.name)} has no level {quote(given)}. Give one of {preview(factor.levels)}."
    )
