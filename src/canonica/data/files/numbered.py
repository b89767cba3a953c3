"""Tell numbers that name columns (sites, items, years, wavelengths) from a row of data."""

import re
from collections.abc import Callable
from itertools import pairwise

from canonica.data.files.head import Head, is_gap, is_number
from canonica.data.spellings import NOT_MEASURED

COMPARED_ROWS, COMPARED_COLUMNS = 50, 20
_CORNER = re.compile(
    r"(?i)(?:species|tax(?:on|a)|otu|site|plot|sample|station|subject|id|name|code)s?"
    r"(?:[ _./\\].*[a-z.])?"
)


def has_corner(head: Head, position: int) -> bool:
    """Whether a row starts with a word, such as "Species", for the labels under it."""
    corner, *labels = (cells[head.used[0]] for cells in head.rows[position : position + 4])
    return bool(_CORNER.fullmatch(corner)) and not any(map(_CORNER.fullmatch, labels))


def are_surely_names(head: Head, position: int) -> bool:
    """Whether a row's numbers are names even if a row of words above could be the header."""
    own = _values(head.rows[position])
    is_series = _are_years(own) or _are_evenly_spaced(own)
    return are_names(head, position) and (
        has_corner(head, position) or (is_series and _lies_outside_data(head, position))
    )


def are_names(head: Head, position: int) -> bool:
    """Whether a row's numbers are distinct, and set apart from the data in some way."""
    cells, own = head.rows[position], _values(head.rows[position])
    below = head.rows[position + 1 :][:COMPARED_ROWS]
    if not below or len(set(own)) < len(own):
        return False
    if _has_empty_corner(head, position):
        return _are_whole(own) or _are_ordered(own)
    if any(_is_unmeasured(cells[column]) for column in head.numeric):
        return False
    if has_corner(head, position) or _lies_outside_data(head, position):
        return True
    if not is_number(cells[head.numeric[0]]):  # "age, 1, 2, 3"
        return _are_whole(own) or _are_ordered(own)

    def alone(has_shape: Callable[[list[float]], bool]) -> bool:
        return has_shape(own) and not any(has_shape(_values(other)) for other in below)

    # A short run can be chance, and columns of different sizes rise in every row.
    return (
        (len(own) >= 3 and _are_ordered(own) and alone(_are_years))
        or (_are_evenly_spaced(own) and alone(_are_whole))
        or (len(own) >= 5 and alone(_are_evenly_spaced))
        or (len(own) >= 8 and alone(_are_ordered))
    )


def _lies_outside_data(head: Head, position: int) -> bool:
    """Whether a row's numbers are in order, and all well outside the values under them."""
    below = head.rows[position + 1 :]
    if len(below) < 3 or not _are_ordered(_values(head.rows[position])):
        return False
    for column in head.numeric[:COMPARED_COLUMNS]:
        own = _values([head.rows[position][column]])
        values = _values([cells[column] for cells in below])
        if own and values:
            low, high = min(values), max(values)
            if 2 * low - high <= own[0] <= 2 * high - low:
                return False
    return True


def counts_items(head: Head, position: int) -> bool:
    """Whether a row counts 1, 2, 3 under each heading of the row above."""
    if not 0 < position < len(head.rows) - 1 or head.follows_gap(position):
        return False
    groups: list[list[str]] = []
    heading = ""
    for top, cell in zip(*head.rows[position - 1 : position + 1], strict=True):
        if top and top != heading:
            heading = top
            groups.append([])
        if is_number(top) or (is_number(cell) and not (groups and cell.isdecimal())):
            return False
        if cell.isdecimal():
            groups[-1].append(cell)
    last = 0
    for items in filter(None, groups):
        first = 1 if int(items[0]) == 1 else last + 1
        last = first + len(items) - 1
        if len(items) < 2 or list(map(int, items)) != list(range(first, last + 1)):
            return False
    return sum(map(len, groups)) >= 3


def _has_empty_corner(head: Head, position: int) -> bool:
    """Whether all but the column of row labels has a name, as R and pandas write a table."""
    first, cells = head.used[0], head.rows[position]
    if head.lengths[position] == head.lengths[position + 1] - 1:
        cells = ["", *cells]
    if cells[first] or any(is_gap(cells[column]) for column in head.used[1:]):
        return False
    labels = [row[first] for row in head.rows[position + 1 :][:COMPARED_ROWS]]
    if first in head.numeric:
        numbers = _values(labels)
        return _are_whole(numbers) and _are_ordered(numbers)
    labels = [label for label in labels if label]
    return len(set(labels)) > len(labels) / 2


def _is_unmeasured(cell: str) -> bool:
    """A lone letter is also a cover class, but is likelier to be a name."""
    return is_gap(cell) or (cell.lower() in NOT_MEASURED and cell.lower() not in "rx")


def _values(cells: list[str]) -> list[float]:
    """Roughly: they only place a cell among others."""
    found = (re.search(r"-?\d+(?:[.,]\d+)?", cell) for cell in cells if is_number(cell))
    return [float(match[0].replace(",", ".")) for match in found if match]


def _steps(values: list[float]) -> set[float]:
    return {round(later - earlier, 6) for earlier, later in pairwise(values)}


def _are_ordered(values: list[float]) -> bool:
    steps = _steps(values)
    return bool(steps) and (min(steps) > 0 or max(steps) < 0)


def _are_evenly_spaced(values: list[float]) -> bool:
    return len(values) >= 3 and len(_steps(values)) == 1 and _are_ordered(values)


def _are_whole(values: list[float]) -> bool:
    return bool(values) and all(value.is_integer() for value in values)


def _are_years(values: list[float]) -> bool:
    return _are_whole(values) and all(1800 <= value < 2100 for value in values)
