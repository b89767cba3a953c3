"""Remember the Python call that made a result, with its names and options but none of its data."""

import inspect
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import fields
from functools import wraps
from itertools import islice
from numbers import Real
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from canonica.results.display import Result
from canonica.results.resamples.design import PermutationDesign

Options = ParamSpec("Options")
Made = TypeVar("Made", bound=Result)

# Beside a table, these take column names. Any other list may hold a value for each row.
NAMES_IN_A_TABLE = ("x", "y", "covariates", "species", "sets")
NEVER_DATA = ("names", "variables", "priors", "grid_shape", "targets", "bounds", "fixed", "initial")
LONGEST_LIST = 200
TABLES = {np.ndarray, pd.DataFrame}
COLUMN_OPTIONS = ("weights", "groups", "blocks")


def recorded(function: Callable[Options, Made]) -> Callable[Options, Made]:
    """For a public function, or a method that makes one result from another."""
    parameters = inspect.signature(function).parameters

    @wraps(function)
    def recording(*args: Options.args, **kwargs: Options.kwargs) -> Made:
        result = function(*args, **kwargs)
        if not kwargs and "seed" not in parameters and set(map(type, args)) <= TABLES:
            names = islice(parameters, len(args))  # the commonest call, in a few microseconds
            return derived(result, None, f"{function.__name__}({', '.join(names)})")
        given: dict[str, Any] = dict(zip(parameters, args, strict=False)) | kwargs
        parent = given.pop("self", None)
        if "seed" in parameters:  # it may have been drawn
            given["seed"] = getattr(result, "seed", given.get("seed"))
        has_table = given.get("data", given.get("matrix")) is not None
        listed = NEVER_DATA + NAMES_IN_A_TABLE * has_table
        arguments = ", ".join(
            f"{name}={_spelled(value, name, name in listed)}"
            for name, value in given.items()
            if not _is_default(value, parameters.get(name))
        )
        derived(result, parent, f"{function.__name__}({arguments})")
        if named := _named_columns(given, parameters):
            object.__setattr__(result, "_named_columns", {**result._named_columns, **named})
        return result

    return recording


def derived(result: Made, parent: Result | None, step: str) -> Made:
    """Record that `result` is `parent.step` or, with no parent, `cn.step`."""
    before = ("cn",) if parent is None else parent._call
    object.__setattr__(result, "_call", (*before, step) if before else ())
    if parent is not None and parent._named_columns:
        object.__setattr__(result, "_named_columns", parent._named_columns)
    return result


def copied(result: Made, **changes: Any) -> Made:
    """`dataclasses.replace`, but keeping the call and whatever has been worked out so far."""
    other = copy(result)
    vars(other).update(changes)
    return other


def _named_columns(
    given: dict[str, Any], parameters: Mapping[str, inspect.Parameter]
) -> dict[str, str]:
    # Where `groups` can be given by position, they are the groups to compare, not related rows.
    options = {
        name: value
        for name, value in given.items()
        if name not in parameters or parameters[name].kind is inspect.Parameter.KEYWORD_ONLY
    }
    if isinstance(design := given.get("design"), PermutationDesign):
        options |= vars(design)
    names = {key: getattr(options.get(key), "name", options.get(key)) for key in COLUMN_OPTIONS}
    return {key: name for key, name in names.items() if isinstance(name, str) and name}


def _is_default(value: Any, parameter: inspect.Parameter | None) -> bool:
    default = parameter.default if parameter else None
    return value is default or (isinstance(value, str | float) and value == default)


def _spelled(value: Any, name: str, may_be_listed: bool) -> str:
    """Data are left as a variable called `name`."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (str, int, float, bool):
        return repr(value)
    if isinstance(value, PermutationDesign):
        options = ", ".join(
            f"{field.name}={_spelled(own, field.name, field.name in NEVER_DATA)}"
            for field in fields(value)
            if (own := getattr(value, field.name)) is not field.default
        )
        return f"cn.PermutationDesign({options})"
    if isinstance(value, Mapping) and (name == "sets" or name in NEVER_DATA):
        pairs = (
            f"{_spelled(key, name, False)}: {_spelled(own, f'{name}[{key!r}]', may_be_listed)}"
            for key, own in value.items()
        )
        return f"{{{', '.join(pairs)}}}"
    is_short = isinstance(value, list | tuple | range | pd.Index) and len(value) <= LONGEST_LIST
    if may_be_listed and is_short and all(isinstance(own, str | Real) for own in value):
        return f"[{', '.join(_spelled(own, name, False) for own in value)}]"
    return name
