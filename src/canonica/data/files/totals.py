"""Find the rows that are not cases: totals and means, which would pass for cases, and footnotes."""

import re
from itertools import pairwise

import numpy as np
import polars as pl

from canonica.arrays import FloatArray, IntArray
from canonica.data.files.head import are_in_series, is_number
from canonica.data.files.numbers import Column, run_together

CLEAR_WORDS = (
    "totals?|totale|totaal|sums?|summe|gesamt|somme|suma|means?|averages?|avg|medians?|mittelwert|"
    r"moyenne|media|std\.? ?dev\.?|stdev|standard (?:deviation|error)|minimum|maximum"
)
CLEAR_LABEL = rf"(?i)^(?:grand |sub-?|column |overall )?(?:{CLEAR_WORDS})(?: ?\(.*\))?:?$"
# These are also names, states and levels.
SHORT_LABEL = (
    r"(?i)^(?:m|n|s\.?d\.?|std|sem?|cv|iqr|min|max|count|range|var|variance|all|overall):?$"
)
# At the end of a label, "media" is a species: Briza media.
SUBTOTAL_LABEL = (
    rf"(?i)^(?:sub-?)?(?:{CLEAR_WORDS})\b| (?:{CLEAR_WORDS.replace('|media|', '|')}):?$"
)
LAST_ROWS, MAX_SUBTOTALS = 10, 1_000
COINCIDENCE = 1e-5


def is_footnote(cells: list[str], label_words: int = 2) -> bool:
    """Whether a row is a sentence or a mark, which a comma may have split before a year."""
    first = cells[0].strip()
    is_prose = len(first.split()) > label_words or re.match(r"[*#†`]|\w+: |.*:$", first)
    numbers = [cell for cell in cells if is_number(cell.strip())]
    return bool(is_prose) and all(re.fullmatch(r" ?(?:19|20)\d\d\.?", cell) for cell in numbers)


def footnote_rows(columns: list[Column]) -> list[int]:
    """The last rows, if they hold nothing but a remark in the first column."""
    first, rows = columns[0].text, []
    if first is not None and len(columns) > 1:
        for row in range(len(first) - 1, 0, -1):
            if any(column.cells[row] is not None for column in columns[1:]):
                break
            if not is_footnote([first[row] or ""], _longest_label(columns)):
                break
            rows.append(row)
    return rows[::-1]


def _longest_label(columns: list[Column]) -> int:
    """In words. A species with no records is no remark, though its name may be long."""
    labels, *others = (column.cells.head(1_000) for column in columns)
    has_data = np.any([cells.is_not_null().to_numpy() for cells in others], axis=0)
    return max([2, *(len(label.split()) for label in labels.filter(has_data).drop_nulls())])


def summary_rows(
    columns: list[Column], names: list[str], n_rows: int
) -> tuple[list[int], list[int]]:
    """Of the first `n_rows`, those that are summaries, and those that only may be."""
    labels = columns[0].text
    if labels is not None and n_rows <= len(names) + 3 and labels[0] in names:
        # A correlation matrix: its variables may be called "total", and means may stand below it.
        extra = [row for row in range(n_rows) if labels[row] not in names]
        return [row for row in extra if _has_label(columns, row, CLEAR_LABEL, SHORT_LABEL)], []

    last = range(max(2, n_rows - LAST_ROWS), n_rows)
    numbers = _Numbers(columns, last.start)
    end = next(
        (
            row
            for row in last
            if _has_label(columns, row, CLEAR_LABEL) or numbers.ends_with_summary(row)
        ),
        n_rows,
    )
    if end < n_rows and labels is not None and _is_next_case(labels, end):
        return [], [end]
    found, doubtful = [], []
    for row in range(end, n_rows):
        if (
            row == end
            or _has_label(columns, row, CLEAR_LABEL, SHORT_LABEL)
            or numbers.summarize(row, np.arange(end))
        ):
            found.append(row)
        elif any(column.numbers[row] is not None for column in columns):
            doubtful.append(row)
    if doubtful and not numbers.summarize(end, np.arange(end)):  # so the data go on below it
        end, found, doubtful = n_rows, [], []
    elif doubtful and not _has_label(columns, end, CLEAR_LABEL, SUBTOTAL_LABEL):
        end, found, doubtful = n_rows, [], found
    inner, unclear = _subtotals(columns, numbers, end)
    return inner + found, unclear + doubtful


def subtotal_rows(columns: list[Column], n_rows: int) -> tuple[list[int], list[int]]:
    """As `summary_rows`, for rows that more of the table follows."""
    return _subtotals(columns, _Numbers(columns, n_rows), n_rows)


def _is_next_case(labels: pl.Series, row: int) -> bool:
    """Whether a row is labelled like the one before. Not by a bare number: R gives a total one."""
    label = labels[row] or ""
    return not label.isdecimal() and are_in_series(label, labels[row - 1] or "")


def _subtotals(columns: list[Column], numbers: "_Numbers", end: int) -> tuple[list[int], list[int]]:
    first = next((column.text for column in columns[:2] if column.text is not None), None)
    hint = "(?i)tota|sum|gesamt|somme|mean|average|avg|mittel|moyenne"
    if first is None or not pl.Series([run_together(first)]).str.contains(hint).item():
        return [], []
    labelled = first[:end].str.contains(SUBTOTAL_LABEL).arg_true().to_list()
    if len(labelled) > MAX_SUBTOTALS:
        return [], []
    cases, found = np.delete(np.arange(end), labelled), []
    for before, row in pairwise([-1, *labelled]):
        group = cases[np.searchsorted(cases, before) : np.searchsorted(cases, row)]
        if numbers.summarize(row, group, 1e-2) or (
            len(labelled) < LAST_ROWS and numbers.summarize(row, cases, 1e-2)
        ):
            found.append(row)
    if len(found) > len(labelled) / 2:
        return found, [row for row in labelled if row not in found]
    # A label that repeats without adding up is a level, such as "average".
    return [], labelled if len(labelled) == 1 else []


def _has_label(columns: list[Column], row: int, *patterns: str) -> bool:
    """Whether the row's first cell is such a word, which its column has nowhere else."""
    for column in columns:
        if column.text is not None and (cell := column.text[row]) is not None:
            return (
                any(re.match(pattern, cell) for pattern in patterns)
                and (column.text == cell).sum() == 1
            )
        if column.numbers[row] is not None:
            break
    return False


class _Numbers:
    """Checks of whether a row's numbers are statistics of other rows."""

    def __init__(self, columns: list[Column], head: int) -> None:
        self._columns = [column for column in columns if column.numbers.count()]
        self._head = head
        self._sums: dict[int, tuple[float, int]] = {}

    def ends_with_summary(self, row: int) -> bool:
        """As `summarize` over all earlier rows, but quick to rule out an ordinary row."""
        misses = 0
        for position, own in enumerate(self._columns):
            column = own.numbers
            if (value := column[row]) is None:
                continue
            if position not in self._sums:
                head = column[: self._head]
                total, count = own.unseen
                self._sums[position] = total + float(head.sum()), count + head.count()
            total, count = self._sums[position]
            total, count = (
                total + float(column[self._head : row].sum()),
                count + column[self._head : row].count(),
            )
            if min(abs(value - total), abs(value - total / max(count, 1))) > _rounding(value):
                misses += 1
            if misses > min(len(self._columns) / 4, 3):
                return False
        return self.summarize(row, np.arange(row), spreads=False)

    def summarize(
        self, row: int, others: IntArray, coincidence: float = COINCIDENCE, spreads: bool = True
    ) -> bool:
        """Whether nearly all its numbers are one statistic, more closely than chance allows."""
        filled = [column for column in self._columns if column.numbers[row] is not None]
        if len(filled) < 2 or len(others) < 2:
            return False
        cells = [
            (own.numbers[row], own.numbers.to_numpy()[others], (0, 0) if others[0] else own.unseen)
            for own in filled
        ]
        # Zero is every statistic of a species that was never seen.
        cells = [own for own in cells if own[0] or np.nansum(np.abs(own[1]))]
        if len(cells) < 2:
            return False
        chances = np.array([_chances(*own) for own in cells])
        chances = chances if spreads else chances[:, :2]
        matches = ~np.isnan(chances)
        # A total may skip a column such as the year, but a design's centre point is no mean.
        needed = np.where(np.arange(chances.shape[1]) == 0, max(0.75 * len(cells), 2), len(cells))
        return bool(
            ((matches.sum(axis=0) >= needed) & (np.nanprod(chances, axis=0) < coincidence)).any()
        )


def _chances(value: float, others: FloatArray, unseen: tuple[float, int]) -> FloatArray:
    """For the sum, mean, SD, SE and count: the chance that a case is it; NaN if `value` isn't."""
    values = others[np.isfinite(others)].astype(float)
    if len(values) < 2:
        return np.array([1.0 if value in values else np.nan] * 2 + [np.nan] * 3)
    with np.errstate(all="ignore"):
        total, count = values.sum() + unseen[0], len(values) + unseen[1]
        mean, spread, rounding = total / count, values.std(ddof=1), _rounding(value)
        statistics = np.array([total, mean, spread, spread / count**0.5, count])
        is_typical = values.min() <= value <= values.max() or abs(value - mean) < 2 * spread
        is_count = float(value).is_integer()
        if is_count and value in values:  # a row of zeros, or of middle answers, is a case
            chance = 1.0
        elif is_typical:
            ties = np.mean(np.abs(values - value) <= rounding)
            chance = min(max(rounding / spread, ties), 1.0) if spread else 1.0
        else:  # a small count easily equals the sum of a few others
            chance = max(max(abs(value), 1.0) ** -2 if is_count else 0, 1e-3)
    return np.where(np.abs(statistics - value) <= rounding, chance, np.nan)


def _rounding(value: float) -> float:
    """Half a unit in the last decimal shown, or what the rounding of the other cells adds up to."""
    if not np.isfinite(value):
        return -1.0
    decimals = len(np.format_float_positional(float(value), trim="-").partition(".")[2])
    return max(0.5 * 10.0**-decimals, 1e-4 * abs(value))
