"""Code categorical columns, and refuse those that only look categorical."""

import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray, IntArray
from canonica.data.spellings import EITHER_WAY, NOT_MEASURED, NUMBER_LIKE
from canonica.data.variables import Factor
from canonica.errors import DataError
from canonica.notes import Note, preview, quote

DECLARE = "give it the category dtype (--factors on the command line)"
# Numbers stored as text are taken for codes only if they are few and whole.
MAX_NUMERIC_CODES = 12
BAND = "[<>≤≥]=? ?[0-9.]+|[0-9.]+ ?(?:[-\u2013] ?[0-9.]+|[+])"


def as_factor(name: Hashable, column: pd.Series, repeats: IntArray | None = None) -> Factor:
    """Levels are in a categorical's own order, and otherwise sorted.

    `repeats` is how many rows each cell stands for, if not one.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Factor(name, column.cat.categories.tolist(), np.asarray(column.cat.codes, np.intp))
    kind = pd.api.types.infer_dtype(column)
    if kind == "boolean":
        return with_levels(name, column, [False, True])
    if kind not in {"string", "bytes", "mixed", "mixed-integer", "empty"}:
        raise DataError(
            f"Column {quote(name)} holds {kind} values, which are neither numbers nor categories. "
            f"Convert it to numbers or, if its values are categories, {DECLARE}."
        )
    codes, seen = pd.factorize(column.astype("string"))
    factor = _recoded(name, codes, seen, sorted(level for level in seen if level.strip()))
    levels = pd.Series(factor.levels, dtype="string")
    _refuse_numbers(factor, levels, column.index, repeats)
    refuse_two_spellings(name, levels)
    return factor


def as_categorical(column: pd.Series) -> pd.Series:
    """The column as a factor, whatever it holds. Gaps do not turn the level 2 into 2.0."""
    is_whole = column.dtype.kind == "f" and (column.dropna() % 1 == 0).all()
    return (column.astype("Int64") if is_whole else column).astype("category")


def with_levels(name: Hashable, column: pd.Series, levels: list[Hashable]) -> Factor:
    """Code a column by the levels that an earlier one had."""
    return _recoded(name, *pd.factorize(column), levels)


def _recoded(
    name: Hashable, codes: IntArray, seen: Iterable[Any], levels: list[Hashable]
) -> Factor:
    """`codes` are positions in `seen`. Blank text is missing."""
    known = {level: code for code, level in enumerate(levels)}
    new_codes = {
        level: known.get(level, known.get(str(level), None if str(level).strip() else -1))
        for level in seen
    }
    if unknown := [level for level, code in new_codes.items() if code is None]:
        raise DataError(
            f"Column {quote(name)} has levels that the fit did not see: {preview(unknown)}. "
            f"Recode them as one of {preview(levels)}, or leave those rows out."
        )
    return Factor(name, levels, np.array([*new_codes.values(), -1], dtype=np.intp)[codes])


def _refuse_numbers(
    factor: Factor, levels: pd.Series, labels: pd.Index, repeats: IntArray | None
) -> None:
    if all(str(level).lstrip()[:1].isalpha() for level in factor.levels):
        return
    few = len(levels) <= MAX_NUMERIC_CODES
    # A few values such as "5 mg" are doses; many are measurements typed with their unit.
    numeric = levels.str.fullmatch(NUMBER_LIKE + ("" if few else r"\D{0,8}")).to_numpy(bool)
    if not numeric.any() or (few and levels.str.fullmatch(r"\d+").all()):
        return
    if few and levels.str.fullmatch(BAND).all():
        return
    are_marks = levels[~numeric].str.lower().isin(NOT_MEASURED).all()
    counts = np.bincount(factor.codes + 1, repeats)[1:]
    if not are_marks and np.average(numeric, weights=counts) < 0.5 and numeric.mean() <= 0.5:
        return
    column = f"Column {quote(factor.name)}"
    doubtful = levels.str.fullmatch(EITHER_WAY)
    if doubtful.any() and (doubtful | levels.str.fullmatch(r"-?\d{1,3}")).all():
        raise DataError(
            f"{column} holds text such as {quote(levels[doubtful].iloc[0])}, where the mark may "
            "set off decimals or thousands. Read the file with decimal='.' or ',' (--decimal)."
        )
    # The odd cells are the ones that the more successful decimal mark cannot read.
    unreadable = min(
        (pd.to_numeric(text, errors="coerce").isna() for text in (levels, _swap_marks(levels))),
        key=lambda failed: int(failed.sum()),
    )
    rows = np.flatnonzero(np.isin(factor.codes, np.flatnonzero(unreadable)))
    if not len(rows):
        raise DataError(
            f"{column} holds numbers stored as text, such as {quote(levels[0])}. "
            f"Convert it to numbers or, if they are codes, {DECLARE}."
        )
    count = int(counts[unreadable.to_numpy(bool)].sum())
    more = f" ({count:,} such cells in all)" if count > 1 else ""
    raise DataError(
        f"{column} is mostly numbers, but row {quote(labels[rows[0]])} holds "
        f"{quote(levels[factor.codes[rows[0]]])}{more}. Correct the cell, declare it missing "
        f"(--missing-values) or, if the values are categories, {DECLARE}."
    )


def _swap_marks(text: pd.Series) -> pd.Series:
    return text.str.translate(str.maketrans(".,", ",."))


def refuse_two_spellings(name: Hashable, levels: pd.Series) -> None:
    spellings: dict[str, list[str]] = {}
    for level in levels.tolist():
        plain = " ".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip(".")
        spellings.setdefault(plain, []).append(level)
    if repeated := next((own for own in spellings.values() if len(own) > 1), None):
        raise DataError(
            f"Column {quote(name)} spells one level in several ways: {preview(repeated)}. "
            f"Use one spelling or, if they are different levels, {DECLARE}."
        )


def with_observed_levels(factor: Factor, cases: FloatArray | None) -> tuple[Factor, list[Note]]:
    """Keep the levels that occur. `cases` is how many cases each row stands for, if not one."""
    counts = np.bincount(factor.codes + 1, cases, minlength=len(factor.levels) + 1)[1:]
    seen = np.flatnonzero(counts)
    if len(seen) > max(0.9 * counts.sum(), 2):
        raise DataError(
            f"Column {quote(factor.name)} has {len(seen):,} different values in "
            f"{int(counts.sum()):,} rows, so it is an identifier, not a factor. Leave it out."
        )
    notes = []
    if len(seen) == 1:
        message = f"{quote(factor.name)} was dropped as constant: it has only one level."
        notes.append(Note("constant", message))
    if single := [factor.levels[level] for level in np.flatnonzero(counts == 1)]:
        notes.append(single_row_note(factor.name, single))
    if len(seen) < len(counts):
        new_codes = np.full(len(counts) + 1, -1)
        new_codes[seen] = np.arange(len(seen))
        levels = [factor.levels[level] for level in seen]
        factor = replace(factor, levels=levels, codes=new_codes[factor.codes])
    return factor, notes


def single_row_note(name: Hashable, levels: list[Hashable]) -> Note:
    subject = "Level {} of {} has" if len(levels) == 1 else "Levels {} of {} each have"
    return Note(
        "single_row_level",
        f"{subject.format(preview(levels), quote(name))} only one row, which alone decides its "
        "coefficient. Consider merging rare levels.",
    )
