"""Find the header among the first rows of a table."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, pairwise, zip_longest

from canonica.data.spellings import MISSING_AMONG_NUMBERS, NOT_MEASURED, NUMBER_LIKE
from canonica.errors import FileError
from canonica.notes import Note, preview

HEAD_ROWS, TITLE_ROWS = 200, 20
is_number = re.compile(NUMBER_LIKE).fullmatch

Row = tuple[int, list[str]]
"""A row's place in its file, and its cells."""


@dataclass(frozen=True)
class Header:
    names: list[str]
    place: int
    body_start: int
    """The position, among the rows given, of the first row of data."""
    notes: list[Note]


def find_header(head: list[Row], header_row: int | None, unit: str) -> Header:
    """`head` is the first rows that are not empty."""
    if not head:
        raise FileError("It is empty. Export the data again.")
    table = _Head(head)
    rows, places, notes = table.rows, table.places, []
    if header_row is None:
        position = table.likeliest_header()
        if table.is_data(position):
            raise FileError(
                f"It seems to have no header: {unit} {places[position]} looks like data. Add a "
                f"{unit} of column names or, if those are the names, give --header-row "
                f"{places[position]} (header_row= in Python)."
            )
    elif header_row in places:
        position = places.index(header_row)
    else:
        raise FileError(
            f"The header cannot be {unit} {header_row}: it must be one of the first {HEAD_ROWS} "
            f"{unit}s that are not empty, counted from 1."
        )

    names, start = rows[position], position + 1
    for upper in (position, position - 1):
        if joined := table.two_row_names(upper, chosen=position):
            message = (
                f"The names come from {unit}s {places[upper]} and {places[upper + 1]} together."
            )
            notes.append(Note("two_row_header", message))
            names, position, start = joined, upper, upper + 2
            break
    if position and header_row is None:
        message = f"The header is {unit} {places[position]}; what stands above it was skipped."
        notes.append(Note("skipped_rows", message))
    while table.is_caption(start):
        words = preview([cell for cell in rows[start] if cell], 4)
        message = f"Skipped {unit} {places[start]}, under the header, as units or labels: {words}."
        notes.append(Note("skipped_rows", message))
        start += 1
    if start == len(rows):
        raise FileError(f"It has no data below the header in {unit} {places[position]}.")
    return Header(
        [unicodedata.normalize("NFC", name) for name in names], places[position], start, notes
    )


class _Head:
    def __init__(self, head: list[Row]) -> None:
        self.places = [place for place, _ in head]
        self.rows = [[cell.strip() for cell in cells] for _, cells in head]
        self._filled = [len(cells) - cells.count("") for cells in self.rows]
        self._lower = self.rows[len(head) // 2 :]
        votes: dict[int, int] = {}
        for cells in self._lower[-20:]:
            for column, cell in enumerate(cells):
                if not _is_gap(cell):
                    votes[column] = votes.get(column, 0) + (1 if is_number(cell) else -1)
        self._numeric = sorted(column for column, vote in votes.items() if vote > 0)

    def likeliest_header(self) -> int:
        """Of the rows above the data, the one that names most columns."""
        rows, filled = self.rows, self._filled
        width = sorted(filled[len(rows) // 2 :])[len(self._lower) // 2]
        wide = [position for position, count in enumerate(filled) if count > width / 2]
        if not self._numeric:
            return next(
                at
                for at in wide
                if filled[at] + (not rows[at][0]) >= min(width, len(rows[at])) >= width - 1
            )

        above: list[int] = []
        for position in wide:
            numbers, words = self._numbers_and_words(position)
            # A short row with a number, such as "Year, 2024", is a detail about the file.
            if (
                len(numbers) > len(words)
                and min(len(rows[position]), filled[position]) >= width - 1
            ):
                if self._is_sequence(position) and all(
                    filled[position] >= filled[at] for at in above
                ):
                    return position
                if fuller := self._fuller_words(position):
                    return fuller
                if not above or filled[position] > 1.5 * max(filled[at] for at in above):
                    above.append(position)
                break
            if len(words) >= len(numbers):
                above.append(position)

        def merit(position: int) -> tuple[int, bool, int]:
            following = self.places[position + 1 : position + 2]
            ends_a_title = following > [self.places[position] + 1]
            return len(set(rows[position]) - {""}), not ends_a_title, -position

        return max(above or wide, key=merit)

    def is_data(self, position: int) -> bool:
        numbers, words = self._numbers_and_words(position)
        return (
            bool(numbers)
            and not words
            and not self._is_sequence(position)
            and not self._is_unlike_data(position)
        )

    def is_caption(self, position: int) -> bool:
        """Whether a row holds units or descriptions, rather than a case that was not measured."""
        if position >= len(self.rows) - 1:
            return False
        numbers, words = self._numbers_and_words(position)
        own, next_label = self.rows[position][0], self.rows[position + 1][0]
        is_case = re.search(r"\d", own) and re.sub(r"\d+", "0", own) == re.sub(
            r"\d+", "0", next_label
        )
        are_marks = {word.lower() for word in words} <= NOT_MEASURED
        return not numbers and len(words) > 1 and not is_case and not are_marks

    def two_row_names(self, upper: int, chosen: int) -> list[str] | None:
        """Names such as "Pre score", where the upper row's headings span several of the lower's."""
        if (
            upper < 0
            or not self.is_caption(upper + 1)
            or self.places[upper + 1] > self.places[upper] + 1
        ):
            return None
        pairs = list(zip_longest(self.rows[upper], self.rows[upper + 1], fillvalue=""))
        own = [pair[chosen - upper] for pair in pairs if any(pair)]
        if len(set(own[1:]) - {""}) == len(own[1:]) or self._filled[upper] < 2:
            return None
        groups = accumulate((top for top, _ in pairs), _latest)
        uses = Counter(name for _, name in pairs)
        names = [
            top if not name else name if uses[name] == 1 else f"{group} {name}".strip()
            for group, (top, name) in zip(groups, pairs, strict=True)
        ]
        return names if len(set(names) - {""}) == len(names) - names.count("") else None

    def _numbers_and_words(self, position: int) -> tuple[list[str], list[str]]:
        cells = self.rows[position]
        filled = [cells[at] for at in self._numeric if at < len(cells) and not _is_gap(cells[at])]
        return [cell for cell in filled if is_number(cell)], [
            cell for cell in filled if not is_number(cell)
        ]

    def _fuller_words(self, position: int) -> int | None:
        """Over a sparse table, a title can be as full as a row of data; the header is fuller."""
        for later in range(position + 1, min(TITLE_ROWS, len(self.rows))):
            if self._filled[later] > max(self._filled[:later]) and self.is_caption(later):
                return later
        return None

    def _is_sequence(self, position: int) -> bool:
        """Whether a row's numbers could name columns, as years, items and wavelengths do."""
        values = [_value(cell) for cell in self._numbers_and_words(position)[0]]
        steps = {round(later - earlier, 6) for earlier, later in pairwise(values)}
        if not steps or not (min(steps) > 0 or max(steps) < 0):
            return False
        is_first = position == 0 and len(steps) == 1 and len(values) > 2
        are_years = all(value in range(1800, 2100) for value in values)
        return is_first or (
            (len(steps) == 1 < len(values) - 1 or are_years) and self._is_unlike_data(position)
        )

    def _is_unlike_data(self, position: int) -> bool:
        """Whether all of a row's numbers lie well outside the values under them."""
        for column in self._numeric[:20]:
            cells = [
                own[column] for own in (self.rows[position], *self._lower) if column < len(own)
            ]
            if column < len(self.rows[position]) and is_number(cells[0]):
                own, *values = [_value(cell) for cell in cells if is_number(cell)]
                if 2 * min(values) - max(values) <= own <= 2 * max(values) - min(values):
                    return False
        return True


def _is_gap(cell: str) -> bool:
    return cell.lower() in MISSING_AMONG_NUMBERS


def _value(cell: str) -> float:
    """Roughly: it only places the cell among others."""
    found = re.search(r"-?\d+(?:[.,]\d+)?", cell)
    return float(found[0].replace(",", ".")) if found else 0.0


def _latest(last: str, cell: str) -> str:
    return cell or last
