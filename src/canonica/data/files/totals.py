"""Find the rows that are not cases: totals, which would pass for extreme ones, and footnotes."""

import re

import numpy as np
import polars as pl

from canonica.data.files.header import is_number
from canonica.data.files.numbers import Column, run_together

TOTAL = r"(?:grand |sub-?|column )?(?:totals?|totale|totaal|sums?|summe|gesamt|somme|suma)"
STATISTIC = r"means?|average|avg|median|sd|s\.d\.|std\.? ?dev\.?|stdev|min(?:imum)?|max(?:imum)?"
MAX_SUBTOTALS = 1_000


def is_footnote(cells: list[str]) -> bool:
    """Whether a row is a sentence or a mark, with no number in a cell of its own."""
    first = cells[0].strip()
    is_prose = len(first.split()) > 2 or first.endswith(":") or re.match(r"[*#†`]|\w+: ", first)
    return bool(is_prose) and not any(is_number(cell.strip()) for cell in cells)


def footnote_rows(columns: list[Column]) -> list[int]:
    """The last rows, if they hold nothing but a remark in the first column."""
    first, rows = columns[0].text, []
    if first is not None and len(columns) > 1:
        for row in range(len(first) - 1, 0, -1):
            if any(column.cells[row] is not None for column in columns[1:]):
                break
            if not is_footnote([first[row] or ""]):
                break
            rows.append(row)
    return rows[::-1]


def summary_rows(
    columns: list[Column], names: list[str], n_rows: int
) -> tuple[list[int], list[int]]:
    """Of the first `n_rows`, those that are summaries, and those only labelled like one."""
    labels = columns[0].text
    if labels is not None and n_rows <= len(names) + 3 and labels[0] in names:
        # A correlation matrix: its variables may be called "total", and means may stand below it.
        return [
            row
            for row in range(n_rows)
            if labels[row] not in names and _is_labelled_summary(columns, row)
        ], []
    end = n_rows
    while end > 2 and _is_labelled_summary(columns, end - 1):
        end -= 1
    if end == n_rows and end > 3 and _adds_up(columns, end - 1, slice(end - 1)):
        end -= 1

    found, doubtful = list(range(end, n_rows)), []
    first = next((column.text for column in columns[:2] if column.text is not None), None)
    if (
        first is not None
        and pl.Series([run_together(first)]).str.contains("(?i)tota|sum|gesamt|somme").item()
    ):
        labelled = first[:end].str.contains(rf"(?i)^{TOTAL}\b| {TOTAL}:?$").arg_true().to_list()
        cases = np.delete(np.arange(end), labelled)
        for before, row in zip([-1, *labelled], labelled[:MAX_SUBTOTALS], strict=False):
            groups = [cases[(before < cases) & (cases < row)], cases]
            if any(_adds_up(columns, row, rows) for rows in groups):
                found.append(row)
            elif len(labelled) == 1:
                doubtful.append(row)
    return sorted(found), doubtful


def _is_labelled_summary(columns: list[Column], row: int) -> bool:
    """Whether the row's first cell is a word such as Total that the column has nowhere else."""
    for column in columns:
        if column.text is not None and (cell := column.text[row]) is not None:
            pattern = rf"(?i)^(?:{TOTAL}|{STATISTIC})(?: ?\(.*\))?:?$"
            is_word = column.text[row : row + 1].str.contains(pattern).item()
            return bool(is_word and (column.text == cell).sum() == 1)
        if column.numbers[row] is not None:
            break
    return False


def _adds_up(columns: list[Column], row: int, others: slice | np.ndarray) -> bool:
    """Whether nearly all of the row's numbers, and at least two, are sums of the other rows."""
    filled = [column.numbers for column in columns if column.numbers[row] is not None]
    matches = misses = 0
    for numbers in filled:
        values = numbers.to_numpy()[others]
        with np.errstate(invalid="ignore", over="ignore"):
            total = np.nansum(values)
        if not np.isclose(numbers[row], total, rtol=1e-4, atol=0):
            misses += 1
            if misses > len(filled) / 4:
                return False
        elif np.count_nonzero(np.nan_to_num(values)) > 1:
            matches += 1
    return matches >= 2
