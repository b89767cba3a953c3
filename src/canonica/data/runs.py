"""Take adjacent numeric columns of a wide frame in one piece. Singly, 50,000 take many seconds."""

from collections.abc import Container, Hashable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from canonica.data.variables import Numeric

FEWEST_COLUMNS = 200


def is_wide(table: Any, names: Sequence[Hashable]) -> bool:
    """A piece may be a copy, which a tall table cannot afford."""
    return len(names) > max(len(table), FEWEST_COLUMNS)


def numeric_runs(
    table: Any,
    columns: Sequence[Hashable],
    names: Sequence[Hashable],
    apart: Container[Hashable] = (),
) -> Iterator[Numeric | Hashable]:
    """Each run of plain numbers, and the name of each other column, in the order of `names`.

    `table` is a pandas or a narwhals frame, with these `columns`. Those `apart` join no run.
    """
    places = {name: place for place, name in enumerate(columns)}
    is_pandas = isinstance(table, pd.DataFrame)
    if is_pandas:
        plain = [isinstance(own, np.dtype) and own.char in "fdbBhHiIlLqQ" for own in table.dtypes]
    else:
        plain = [own.is_float() or own.is_integer() for own in table.schema.values()]
    for is_plain, run in groupby(names, lambda name: plain[places[name]] and name not in apart):
        own = list(run)
        if not is_plain:
            yield from own
        elif is_pandas:
            yield Numeric(own, table.take([places[name] for name in own], axis=1).to_numpy())
        else:
            yield Numeric(own, table.select(own).to_numpy())
