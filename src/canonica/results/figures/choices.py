"""What to draw, when there is a choice or too much."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from canonica.errors import OptionError, check_count
from canonica.notes import preview, quote

Choice = int | str
"""A function or axis: its name, or its number counted from 1."""


def chosen_name(option: str, choice: Choice, names: Sequence[str]) -> str:
    if isinstance(choice, str):
        if choice not in names:
            raise OptionError(f"{option} must be among {preview(names)}, not {quote(choice)}.")
        return choice
    check_count(option, choice, 1, len(names))
    return names[choice - 1]


def chosen_names(
    option: str, choices: Choice | Sequence[Choice], names: Sequence[str]
) -> list[str]:
    listed = np.atleast_1d(np.array(choices, dtype=object))
    found = [chosen_name(option, choice, names) for choice in listed]
    if not found or len(set(found)) < len(found):
        raise OptionError(f"{option} must name at least one, and none twice, not {choices!r}.")
    return found


def chosen_pair(option: str, choices: Sequence[Choice], names: Sequence[str]) -> list[str]:
    if np.ndim(choices) != 1 or len(choices) != 2:
        raise OptionError(f"{option} must be a pair such as (1, 2), not {choices!r}.")
    return chosen_names(option, choices, names)


def strongest_of_each_set(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """The rows with the largest sums of squares, in their own order. Constants are left out."""
    check_count("max_variables", count, 1, 10**6)
    strength = (table**2).sum(axis=1, min_count=1).reset_index(drop=True)
    roles = table.index.get_level_values(0).to_numpy()
    ranks = strength.groupby(roles).rank(method="first", ascending=False)
    return table[(ranks <= count).to_numpy()]


def left_out(shown: int, total: int, which: str) -> str:
    """A sentence, if not everything is shown."""
    return f"Shown are {shown:,} of {total:,} {which}." if shown < total else ""


def caption(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
