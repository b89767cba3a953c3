"""A few rows that have every level, from which the columns of the whole analysis are learned."""

from collections.abc import Hashable
from copy import deepcopy

import numpy as np
import pandas as pd

from canonica.data.frames import as_frame, as_numbers, read_column
from canonica.data.streams.levels import find_levels
from canonica.data.streams.pieces import Pieces
from canonica.data.streams.roles import Role, needed
from canonica.data.terms import Lookup, Variable
from canonica.data.variables import Variables
from canonica.errors import DataError
from canonica.notes import quote


def column_levels(
    pieces: Pieces, roles: dict[str, Role], head: pd.DataFrame
) -> dict[Hashable, pd.Series]:
    """The pass is spared if the first rows show that every column is a measurement."""
    coded = {
        own.name
        for role in roles.values()
        for own in (role.design.variables if role.design else [])
        if isinstance(own, Lookup) and own.as_factor
    }
    names = [
        name
        for name in needed(roles)
        if name in coded or as_numbers(head[name]) is None or head[name].isna().all()
    ]
    return find_levels(pieces.only(names), lambda piece: piece[names], coded) if names else {}


def specimen(head: pd.DataFrame, levels: dict[Hashable, pd.Series]) -> pd.DataFrame:
    """Each level has two rows at least, so that no factor looks like an identifier."""
    rows = np.arange(max([len(head), *(2 * len(own) for own in levels.values())]))
    table = head.iloc[rows % len(head)]
    for name, own in levels.items():
        table[name] = own.array[rows % len(own)]
    return table


def learn_columns(name: str, role: Role, table: pd.DataFrame) -> Variables:
    """The role's columns and levels, with no rows."""
    for variable in role.design.variables if role.design else []:
        _refuse_whole_columns(variable, table)
    parts = [read_column(*own).take(np.arange(0)) for own in role.read(table).items()]
    if not parts:
        raise DataError(f"{name} has no columns. Give it at least one.")
    return Variables(parts, 0, named=role.named)


def _refuse_whole_columns(variable: Variable, table: pd.DataFrame) -> None:
    """A term must give a row the same value whichever rows come with it."""
    if isinstance(variable, Lookup):
        return
    own, half = deepcopy(variable), len(table) // 2
    together, apart = (
        pd.DataFrame(own.columns(as_frame(rows, "data"))).to_numpy(float)
        for rows in (table, table.iloc[half:])
    )
    if getattr(own, "has_learned", False) or not np.allclose(
        together[half:], apart, rtol=1e-12, atol=0, equal_nan=True
    ):
        raise DataError(
            f"{quote(variable.name)} depends on the whole column, which a streamed fit never "
            "holds. Use terms that need one row at a time, such as I(a - 50) or I(a**2)."
        )
