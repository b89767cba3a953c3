"""Find the header among the first rows of a table."""

import re
import unicodedata
from dataclasses import dataclass

from canonica.data.spellings import MISSING_AMONG_NUMBERS, NUMBER_LIKE
from canonica.errors import FileError
from canonica.notes import Note, preview

HEAD_ROWS = 200
NAME_IT = "Give its number as header_row (--header-row on the command line)."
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
    places = [place for place, _ in head]
    rows = [[cell.strip() for cell in cells] for _, cells in head]
    numeric = _numeric_columns(rows[len(rows) // 2 :])
    if header_row is None:
        position = _likeliest_header(rows, places, numeric)
        if all(is_number(cell) for cell in rows[position] if cell):
            raise FileError(
                f"It seems to have no header: {unit} {places[position]} holds only numbers. Add a "
                f"{unit} of column names, or if those numbers are the names, {NAME_IT.lower()}"
            )
    elif header_row in places:
        position = places.index(header_row)
    else:
        raise FileError(
            f"The header cannot be {unit} {header_row}: it must be one of the first {HEAD_ROWS} "
            f"{unit}s that are not empty, counted from 1."
        )

    notes = []
    if position and header_row is None:
        message = f"The header is {unit} {places[position]}; what stands above it was skipped."
        notes.append(Note("skipped_rows", message))
    start = position + 1
    while start < len(rows) - 1 and _is_caption(rows[start], numeric):
        words = preview([cell for cell in rows[start] if cell], 4)
        message = f"Skipped {unit} {places[start]}, under the header, as units or labels: {words}."
        notes.append(Note("skipped_rows", message))
        start += 1
    if start == len(rows):
        raise FileError(f"It has no data below the header in {unit} {places[position]}.")
    names = [unicodedata.normalize("NFC", name) for name in rows[position]]
    return Header(names, places[position], start, notes)


def _is_gap(cell: str) -> bool:
    return cell.lower() in MISSING_AMONG_NUMBERS


def _numeric_columns(rows: list[list[str]]) -> set[int]:
    votes: dict[int, int] = {}
    for cells in rows[-10:]:
        for column, cell in enumerate(cells):
            if not _is_gap(cell):
                votes[column] = votes.get(column, 0) + (1 if is_number(cell) else -1)
    return {column for column, vote in votes.items() if vote > 0}


def _numbers_and_words(cells: list[str], numeric: set[int]) -> tuple[int, int]:
    filled = [cells[column] for column in numeric if column < len(cells)]
    kinds = [bool(is_number(cell)) for cell in filled if not _is_gap(cell)]
    return sum(kinds), len(kinds) - sum(kinds)


def _is_caption(cells: list[str], numeric: set[int]) -> bool:
    numbers, words = _numbers_and_words(cells, numeric)
    return numbers == 0 and words > 1


def _likeliest_header(rows: list[list[str]], places: list[int], numeric: set[int]) -> int:
    """Of the rows above the data, the one that names most columns."""
    filled = [sum(map(bool, cells)) for cells in rows]
    lower = sorted(filled[len(rows) // 2 :])
    width = lower[len(lower) // 2]
    wide = [position for position, count in enumerate(filled) if count > width / 2]
    if not numeric:
        return next(position for position in wide if filled[position] >= width - 1)

    above: list[int] = []
    for position in wide:
        numbers, words = _numbers_and_words(rows[position], numeric)
        # A short row with a number, such as "Year, 2024", is a detail about the file.
        if numbers > words and len(rows[position]) >= width and filled[position] >= width - 1:
            if not above or (filled[position] > 1.5 * max(filled[other] for other in above)):
                above.append(position)  # names can be numbers, such as years or wavelengths
            break
        if words >= numbers:
            above.append(position)

    def merit(position: int) -> tuple[int, bool, int]:
        ends_a_title = position + 1 < len(rows) and places[position + 1] > places[position] + 1
        return len(set(rows[position]) - {""}), not ends_a_title, -position

    return max(above or wide, key=merit)
