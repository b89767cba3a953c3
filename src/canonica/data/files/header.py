"""Find the header among the first rows of a table."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

from canonica.data.files import numbered
from canonica.data.files.head import Head, Row, is_number
from canonica.data.spellings import NOT_MEASURED
from canonica.errors import FileError
from canonica.notes import Note, preview

HEAD_ROWS, TITLE_ROWS = 200, 20
_UNIT = re.compile(r"[(\[].*[)\]]|[kcmµ]?[mg]|m?[lLs]|%|°.?|\w{1,4}/\w{1,3}|years|days")


@dataclass(frozen=True)
class Header:
    names: list[str]
    place: int
    body_start: int
    """The position, among the rows given, of the first row of data."""
    notes: list[Note]


def find_header(rows: list[Row], header_row: int | None, unit: str) -> Header:
    """`rows` are the first that are not empty."""
    if not rows:
        raise FileError("It is empty. Export the data again.")
    head = Head(rows)
    places, notes = head.places, []
    if header_row is None:
        position = _likeliest(head)
    elif header_row in places:
        position = places.index(header_row)
    else:
        raise FileError(
            f"The header cannot be {unit} {header_row}: it must be one of the first {HEAD_ROWS} "
            f"{unit}s that are not empty, counted from 1."
        )

    names, start = head.rows[position][: head.lengths[position]], position + 1
    for upper in (position, position - 1):
        if joined := _two_row_names(head, upper, chosen=position):
            message = (
                f"The names come from {unit}s {places[upper]} and {places[upper + 1]} together."
            )
            notes.append(Note("two_row_header", message))
            names, position, start = joined, upper, upper + 2
            break
    else:
        if header_row is None:
            notes += _check_numbers(head, position, unit)
    if position and header_row is None:
        message = f"The header is {unit} {places[position]}; what stands above it was skipped."
        notes.append(Note("skipped_rows", message))
    while head.holds_words(start):
        words = preview([cell for cell in head.rows[start] if cell], 4)
        message = f"Skipped {unit} {places[start]}, under the header, as units or labels: {words}."
        notes.append(Note("skipped_rows", message))
        start += 1
    if start == len(rows):
        raise FileError(f"It has no data below the header in {unit} {places[position]}.")
    return Header(
        [unicodedata.normalize("NFC", name) for name in names], places[position], start, notes
    )


def _check_numbers(head: Head, position: int, unit: str) -> list[Note]:
    """A header of numbers may be the first case of a file that has none."""
    numbers, words = head.numbers_and_words(position)
    if not numbers or len(numbers) < sum(word.lower() not in NOT_MEASURED for word in words):
        return []
    place = head.places[position]
    if not numbered.are_names(head, position):
        raise FileError(
            f"It seems to have no header: {unit} {place} looks like data. Add a {unit} of column "
            f"names or, if those are the names, give --header-row {place} (header_row= in Python)."
        )
    if numbered.has_corner(head, position):
        return []
    message = f"The numbers in {unit} {place} were taken as the names of the columns, not as data."
    return [Note("numbers_as_names", message)]


def _likeliest(head: Head) -> int:
    """Of the rows above the data, the one that names most columns."""
    filled, width = head.filled, head.width
    if len(head.used) == 2 and (found := _under_details(head)):
        return found
    wide = [position for position, count in enumerate(filled) if count > width / 2]
    if not head.numeric:
        return next(
            at
            for at in wide
            if filled[at] + (not head.rows[at][0]) >= min(width, head.lengths[at]) >= width - 1
        )

    above: list[int] = []
    for position in wide:
        numbers, words = head.numbers_and_words(position)
        if len(words) >= len(numbers):
            above.append(position)
        elif numbered.counts_items(head, position):
            return position
        # A short row with a number, such as "Year, 2024", is a detail about the file.
        elif filled[position] >= width - 1:
            fullest = max((filled[at] for at in above), default=0)
            if filled[position] >= fullest and numbered.are_surely_names(head, position):
                return position
            if fuller := _fuller_names(head, position):
                return fuller
            if filled[position] > 1.5 * fullest:
                above.append(position)
            break

    def merit(position: int) -> tuple[int, bool, int]:
        return len(set(head.rows[position]) - {""}), not head.follows_gap(position + 1), -position

    return max(above or wide, key=merit)


def _under_details(head: Head) -> int | None:
    """Over two columns, details such as "Observer, JK" are as wide as the header.

    The header is then the last row of words before the data, or the first after an empty row.
    """
    found, in_data = None, False
    for position, cells in enumerate(head.rows[:-1][:TITLE_ROWS]):
        key, value = (cells[column] for column in head.used)
        is_detail = key.endswith(":") > value.endswith(":") or (
            key.lower() == "year" and is_number(value)
        )
        if is_detail or head.filled[position] < 2:
            continue
        if head.numeric:
            are_words = head.holds_words(position, at_least=len(head.numeric))
        else:
            are_words = head.holds_no_levels(position, at_least=1)
        if not are_words or [row[head.used[0]] for row in head.rows].count(key) > 2:
            in_data = True
        elif cells not in head.rows[:position]:
            starts_table = head.follows_gap(position) and not head.follows_gap(position + 1)
            are_units = _UNIT.fullmatch(key) or _UNIT.fullmatch(value)
            # In a table of text, a first case with rare levels would pass for names.
            is_later = found is not None and (are_units or not head.numeric)
            if starts_table or not (in_data or is_later):
                found, in_data = position, False
    return found


def _fuller_names(head: Head, position: int) -> int | None:
    """Over a sparse table, a title can be as full as a row of data; the header is fuller."""
    for later in range(position + 1, min(TITLE_ROWS, len(head.rows))):
        gain = head.filled[later] / max(head.filled[:later])
        if (gain > 1 and head.holds_words(later)) or (
            gain > (1.5 if position else 1) and numbered.are_names(head, later)
        ):
            return later
    return None


def _two_row_names(head: Head, upper: int, chosen: int) -> list[str] | None:
    """Names such as "Pre score", where the upper row's headings span several of the lower's."""
    lower = upper + 1
    if upper < 0 or lower >= len(head.rows) or head.follows_gap(lower):
        return None
    pairs = list(zip(head.rows[upper], head.rows[lower], strict=True))
    if not numbered.counts_items(head, lower):
        are_names = head.holds_words(lower) if head.numeric else head.holds_no_levels(lower)
        own = [pair[chosen - upper] for pair in pairs if any(pair)]
        is_complete = len(set(own) - {""}) == len(own) - (not own[0])
        if not are_names or is_complete or head.filled[upper] < 2:
            return None
    groups = accumulate(head.rows[upper], _latest)
    uses = Counter(name for _, name in pairs)
    names = [
        top if not name else name if uses[name] == 1 else f"{group} {name}".strip()
        for group, (top, name) in zip(groups, pairs, strict=True)
    ]
    return names if len(set(names) - {""}) == len(names) - names.count("") else None


def _latest(last: str, cell: str) -> str:
    return cell or last
