"""`--where`: keep the rows in which a column compares with a value. Nothing is evaluated."""

import operator
import re

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray
from canonica.cli.columns import Scope, numbers
from canonica.data.annotations import add_notes
from canonica.data.names import check_names
from canonica.errors import DataError, OptionError
from canonica.notes import Note, preview, quote

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISON = re.compile("[<>=!]=|[<>=]")


def filtered(data: pd.DataFrame, conditions: list[str], scope: Scope) -> pd.DataFrame:
    """A row whose value is missing meets no condition."""
    if not conditions:
        return data
    keep = np.all([_meets(data, condition, scope) for condition in conditions], axis=0)
    wording = " and ".join(conditions)
    if not keep.any():
        raise DataError(f"No row has {wording}. Check --where.")
    note = Note("filtered", f"Kept the {keep.sum():,} of {len(data):,} rows where {wording}.")
    return add_notes(data[keep], [note])


def compared(condition: str, scope: Scope) -> str | None:
    """The column that a condition is about, if this scope has it."""
    signs = reversed(list(_COMPARISON.finditer(condition)))
    return next(filter(None, (scope.find(condition[: sign.start()]) for sign in signs)), None)


def _meets(data: pd.DataFrame, condition: str, scope: Scope) -> BoolArray:
    signs = list(_COMPARISON.finditer(condition))
    for sign in reversed(signs):
        if (name := scope.find(condition[: sign.start()])) is not None:
            check_names([name], scope.columns, "--where")
            column, value = data[name], condition[sign.end() :].strip()
            if sign[0] in ORDERINGS:
                own = numbers(name, column, quote(condition))
                return ORDERINGS[sign[0]](own, _number(value, condition, column))
            found = _is_among(column, value, condition)
            return (~found if sign[0] == "!=" else found) & column.notna().to_numpy()
    if signs:
        check_names([condition[: signs[0].start()].strip()], scope.columns, "--where")
    raise OptionError(
        f'--where {quote(condition)} compares nothing. Write it in quotes, as in "age>=18" or '
        '"group=a,b".'
    )


def _is_among(column: pd.Series, value: str, condition: str) -> BoolArray:
    if column.dtype.kind in "fiu":
        return column.isin(
            [_number(piece, condition, column) for piece in value.split(",")]
        ).to_numpy()
    text = column.astype("string")
    levels = text.dropna().unique().tolist()

    def alike(typed: str) -> list[str]:
        return [level for level in levels if level.casefold() == typed.strip(" '\"").casefold()]

    chosen = []
    for piece in [value] if alike(value) else value.split(","):
        if not alike(piece):
            raise DataError(
                f"Column {quote(column.name)} has no value {quote(piece)}. "
                f"It has {preview(levels)}."
            )
        chosen += alike(piece)
    return text.isin(chosen).to_numpy(bool)


def _number(text: str, condition: str, column: pd.Series) -> float:
    try:
        number = float(text)
    except ValueError:
        raise OptionError(
            f"In --where {quote(condition)}, {quote(text)} is not a number. Use a decimal point, "
            "and one --where for each condition."
        ) from None
    return float(np.float32(number)) if column.dtype == np.float32 else number
