"""`--where`: keep the rows in which a column compares with a value. Nothing is evaluated."""

import operator
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray
from canonica.cli.columns import Scope, numbers
from canonica.data.annotations import add_notes
from canonica.data.names import check_names
from canonica.errors import DataError, OptionError
from canonica.notes import Note, preview, quote

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SHOWN_LEVELS = 20
_COMPARISON = re.compile("[<>=!]=|[<>=]")


def filtered(data: pd.DataFrame, conditions: list[str], scope: Scope) -> pd.DataFrame:
    """A row whose value is missing meets no condition."""
    if not conditions:
        return data
    keep = np.all([_meets(data, condition, scope) for condition in conditions], axis=0)
    return add_notes(data[keep], [_kept_note(conditions, int(keep.sum()), len(data))])


def filtered_pieces(
    conditions: list[str], scope: Scope, pieces: Iterator[pd.DataFrame]
) -> Iterator[pd.DataFrame]:
    """As `filtered`. A level may be absent from any piece, so that is judged after the last."""
    seen: dict[str, set[str]] = {condition: set() for condition in conditions}
    latest, n_kept, n_rows = None, 0, 0
    for piece in pieces:
        keep = np.all([_meets(piece, own, scope, seen[own]) for own in conditions], axis=0)
        n_kept, n_rows = n_kept + int(keep.sum()), n_rows + len(piece)
        if keep.any():
            yield from [] if latest is None else [latest]
            latest = piece[keep]
    for condition, levels in seen.items():
        if levels:
            _meets(pd.DataFrame({compared(condition, scope): sorted(levels)}), condition, scope)
    note = _kept_note(conditions, n_kept, n_rows)
    assert latest is not None
    yield add_notes(latest, [note])


def _kept_note(conditions: list[str], n_kept: int, n_rows: int) -> Note:
    wording = " and ".join(conditions)
    if not n_kept:
        raise DataError(f"No row has {wording}. Check --where.")
    return Note("filtered", f"Kept the {n_kept:,} of {n_rows:,} rows where {wording}.")


def compared(condition: str, scope: Scope) -> str | None:
    """The column that a condition is about, if this scope has it."""
    signs = reversed(list(_COMPARISON.finditer(condition)))
    return next(filter(None, (scope.find(condition[: sign.start()]) for sign in signs)), None)


def _meets(
    data: pd.DataFrame, condition: str, scope: Scope, seen: set[str] | None = None
) -> BoolArray:
    signs = list(_COMPARISON.finditer(condition))
    for sign in reversed(signs):
        if (name := scope.find(condition[: sign.start()])) is not None:
            check_names([name], scope.columns, "--where")
            column, value = data[name], condition[sign.end() :].strip()
            if sign[0] in ORDERINGS:
                own = numbers(name, column, quote(condition))
                return ORDERINGS[sign[0]](own, _number(value, condition, column))
            found = _is_among(column, value, condition, seen)
            return (~found if sign[0] == "!=" else found) & column.notna().to_numpy()
    if signs:
        check_names([condition[: signs[0].start()].strip()], scope.columns, "--where")
    raise OptionError(
        f'--where {quote(condition)} compares nothing. Write it in quotes, as in "age>=18" or '
        '"group=a,b".'
    )


def _is_among(column: pd.Series, value: str, condition: str, seen: set[str] | None) -> BoolArray:
    """Given `seen`, an absent level is no fault; those chosen, and a few more, are added to it."""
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
        if not alike(piece) and seen is None:
            raise DataError(
                f"Column {quote(column.name)} has no value {quote(piece)}. "
                f"It has {preview(levels)}."
            )
        chosen += alike(piece)
    if seen is not None:
        seen.update(chosen, levels[: max(SHOWN_LEVELS - len(seen), 0)])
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
