"""Find the columns that name the sites in a species file and an environment file."""

import pandas as pd

from canonica.cli.joining import comparable, id_column
from canonica.data.names import match_name
from canonica.data.strays import SITE_NAME, numbers_rows

ROW_NAMES = ""
"""Stands for a first column that has no heading."""


def key_columns(table: pd.DataFrame) -> list[str]:
    """Those that could name the rows."""
    unique = table.loc[:, ~table.columns.duplicated(keep=False)]
    has_row_names = not isinstance(table.index, pd.RangeIndex) or table.index.name is not None
    return [ROW_NAMES] * has_row_names + [
        str(name)
        for name, column in unique.items()
        if column.dtype.kind != "f"
        and column[:50].is_unique
        and column.is_unique
        and not column.hasnans
    ]


def labels(table: pd.DataFrame, name: str | None) -> pd.Index:
    if name is None:
        return pd.RangeIndex(1, len(table) + 1, name="site")
    return pd.Index(table[name] if name else table.index).rename("site")


def site_column(table: pd.DataFrame) -> str | None:
    """R's row names may only count the rows, so a column that says "site" comes before them."""
    keys, first = key_columns(table), table.iloc[:, 0]
    named = [name for name in keys if SITE_NAME.fullmatch(name)]
    if ROW_NAMES in keys and (not named or table.index.dtype.kind not in "iu"):
        return ROW_NAMES
    if first.dtype.kind == "i" and numbers_rows(first.name, first.to_numpy()):
        named.append(str(first.name))
    if first.dtype.kind == "O" and (SITE_NAME.fullmatch(str(first.name)) or first.name in keys):
        return str(first.name)  # even with a repeat or a gap, which then gets its message
    return next(iter(named), None)


def typed_columns(tables: list[pd.DataFrame], typed: str | None) -> list[str | None]:
    """What --id names in each file: one column for both, or two separated by a comma."""
    words = [typed] * len(tables)
    if (
        typed
        and typed.count(",") == len(tables) - 1
        and not any(match_name(typed, own.columns) for own in tables)
    ):
        return [id_column(own, word) for own, word in zip(tables, typed.split(","), strict=True)]
    found = [
        word and match_name(word, own.columns) for own, word in zip(tables, words, strict=True)
    ]
    if typed and not any(found):
        id_column(tables[-1], typed)  # says that there is no such column
    return found


def joining_columns(
    species: pd.DataFrame, env: pd.DataFrame, typed: list[str | None]
) -> list[str | None]:
    """A key that both files have, or else each one's own, or whichever matches the other's."""
    tables, keys = [species, env], [key_columns(species), key_columns(env)]
    own = [name or site_column(table) for name, table in zip(typed, tables, strict=True)]
    likely_first = sorted(filter(None, keys[0]), key=lambda name: not SITE_NAME.fullmatch(name))
    options = [*([name, match_name(name, keys[1])] for name in likely_first), own]
    options += [[name, own[1]] for name in keys[0][:1]] + [[own[0], name] for name in keys[1][:1]]
    for pair in options:
        agrees = all(given in (None, name) for given, name in zip(typed, pair, strict=True))
        if agrees and None not in pair and share_found(*map(labels, tables, pair)) > 0.5:
            return pair
    return own


def share_found(one: pd.Index, other: pd.Index) -> float:
    """Of the shorter list of names, in the longer."""
    shorter, longer = sorted(comparable([one, other]), key=len)
    return float(shorter.isin(longer).mean())
