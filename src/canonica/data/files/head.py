"""What each of a table's first rows could be: data, names, or units."""

import re

from canonica.data.spellings import MISSING_AMONG_NUMBERS, NOT_MEASURED, NUMBER_LIKE

VOTING_ROWS = 20
is_number = re.compile(NUMBER_LIKE).fullmatch

Row = tuple[int, list[str]]
"""A row's place in its file, and its cells."""


class Head:
    """The first rows that are not empty. The later ones show which columns are numeric."""

    def __init__(self, head: list[Row]) -> None:
        self.places = [place for place, _ in head]
        self.lengths = [len(cells) for _, cells in head]
        longest = max(self.lengths)
        self.rows = [
            [cell.strip() for cell in cells] + [""] * (longest - len(cells)) for _, cells in head
        ]
        self.filled = [longest - cells.count("") for cells in self.rows]
        middle = len(head) // 2
        self.width = sorted(self.filled[middle:])[(len(head) - middle) // 2]
        """How many cells a row of data usually fills."""
        self.numeric = [
            column
            for column, cells in enumerate(zip(*self.rows[middle:][-VOTING_ROWS:], strict=True))
            if sum(1 if is_number(cell) else -1 for cell in cells if not is_gap(cell)) > 0
        ]
        self.used = [at for at in range(longest) if any(row[at] for row in self.rows[middle:])]
        """The columns that hold data."""

    def numbers_and_words(self, position: int) -> tuple[list[str], list[str]]:
        """What a row holds in the numeric columns."""
        cells = [self.rows[position][column] for column in self.numeric]
        words = [cell for cell in cells if not is_gap(cell) and not is_number(cell)]
        return list(filter(is_number, cells)), words

    def follows_gap(self, position: int) -> bool:
        """Whether there is an empty row between it and the row before."""
        return 0 < position < len(self.rows) and (
            self.places[position] > self.places[position - 1] + 1
        )

    def holds_words(self, position: int, at_least: int = 2) -> bool:
        """Whether a row holds names or units, rather than a case that was not measured."""
        if position >= len(self.rows) - 1:
            return False
        numbers, words = self.numbers_and_words(position)
        is_case = are_in_series(self.rows[position][0], self.rows[position + 1][0])
        are_marks = {word.lower() for word in words} <= NOT_MEASURED
        return not numbers and len(words) >= at_least and not is_case and not are_marks

    def holds_no_levels(self, position: int, at_least: int = 2) -> bool:
        """In a table of text: whether a row has none of the levels that recur in its columns."""
        factors = [
            (own, set(cells))
            for own, *cells in zip(*self.rows[position:], strict=True)
            if own and len(set(cells)) <= len(cells) / 2
        ]
        return len(factors) >= at_least and not any(own in levels for own, levels in factors)


def is_gap(cell: str) -> bool:
    return cell.lower() in MISSING_AMONG_NUMBERS


def are_in_series(label: str, other: str) -> bool:
    """Whether two labels differ only in a number, as S9 and S10 do."""
    pattern = re.sub(r"\d+", "0", label)
    return "0" in pattern and pattern == re.sub(r"\d+", "0", other)
