"""Put labels on arrays, and turn labelled arrays into tables for display."""

from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.tables import Column, Style, Table


def variable_index(names: Sequence[Hashable]) -> pd.Index:
    return pd.Index(names, tupleize_cols=False)


def function_index(count: int, first: int = 1) -> pd.Index:
    return axis_index(("CV", first, count))


def axis_index(*runs: tuple[str, int, int]) -> pd.Index:
    """Numbered names; each run is a prefix, the first number and how many."""
    return _axis_index(runs).copy()


@lru_cache(maxsize=64)
def _axis_index(runs: tuple[tuple[str, int, int], ...]) -> pd.Index:
    names = [f"{prefix}{first + k}" for prefix, first, count in runs for k in range(count)]
    return pd.Index(names, dtype=str)


def labelled(values: FloatArray, rows: pd.Index, columns: pd.Index) -> pd.DataFrame:
    """A copy, so that editing a table cannot change the result that it came from."""
    return pd.DataFrame(values, rows, columns, copy=True)


def by_set(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Stack tables that have one row for each variable."""
    stacked = pd.concat(frames.values(), ignore_index=True)
    roles = [role for role, frame in frames.items() for _ in frame.index]
    names = [name for frame in frames.values() for name in frame.index]
    return stacked.set_axis(set_index(roles, names))


def set_index(roles: Sequence[str], names: Sequence[Hashable]) -> pd.MultiIndex:
    """Built from codes, because names of mixed types cannot be sorted, and may be tuples."""
    levels = [list(dict.fromkeys(values)) for values in (roles, names)]
    places = [{value: code for code, value in enumerate(level)} for level in levels]
    codes = [
        [own[value] for value in values] for own, values in zip(places, (roles, names), strict=True)
    ]
    indexes: list[Any] = [variable_index(level) for level in levels]
    return pd.MultiIndex(indexes, codes, names=["set", "variable"])


def with_functions(variables: Any, functions: pd.Index) -> pd.MultiIndex:
    """Each row of a `set_index`, once for each function."""
    codes: list[Any] = [np.repeat(own, len(functions)) for own in variables.codes]
    codes.append(np.tile(np.arange(len(functions)), len(variables)))
    levels: list[Any] = [*variables.levels, functions]
    return pd.MultiIndex(levels, codes, names=[*variables.names, "function"])


def label_columns(index: pd.Index) -> list[Column]:
    return [
        Column(str(name or "").capitalize(), index.get_level_values(level), "text")
        for level, name in enumerate(index.names)
    ]


def matrix_table(
    title: str, frame: pd.DataFrame, style: Style = "fixed", footnotes: Sequence[str] = ()
) -> Table:
    columns = [Column(str(name), values, style) for name, values in frame.items()]
    return Table(title, label_columns(frame.index), columns, footnotes)


def chosen_table(
    title: str,
    frame: pd.DataFrame,
    shown: Mapping[str, tuple[str, Style]],
    footnotes: Sequence[str] = (),
) -> Table:
    """`shown` gives the heading and style of each column to show."""
    columns = [Column(heading, frame[key], style) for key, (heading, style) in shown.items()]
    return Table(title, label_columns(frame.index), columns, footnotes)
