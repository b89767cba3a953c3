"""Find rows that summarize other rows, which would pass for extreme cases."""

import numpy as np

from canonica.data.files.numbers import Column

TOTAL = r"(?:grand |sub-?|column )?(?:totals?|totale|totaal|sums?|summe|gesamt|somme|suma)"
STATISTIC = r"means?|average|avg|median|sd|s\.d\.|std\.? ?dev\.?|stdev|min(?:imum)?|max(?:imum)?"
MAX_SUBTOTALS = 1_000


def summary_rows(columns: list[Column]) -> tuple[list[int], list[int]]:
    """The rows that are summaries, and the rows that are only labelled like one."""
    n_rows = len(columns[0].numbers)
    end = n_rows
    while end > 2 and _is_labelled_summary(columns, end - 1):
        end -= 1
    if end == n_rows and end > 3 and _adds_up(columns, end - 1, slice(end - 1)):
        end -= 1

    found, doubtful = list(range(end, n_rows)), []
    first = next((column.text for column in columns[:2] if column.text is not None), None)
    if first is not None:
        labelled = first[:end].str.contains(rf"(?i)^{TOTAL}\b|\b{TOTAL}:?$").arg_true().to_list()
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
