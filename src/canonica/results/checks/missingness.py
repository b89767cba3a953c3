"""What is missing where."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from canonica.data.cells import Gaps
from canonica.notes import Note, preview
from canonica.results.display import Result
from canonica.results.labels import label_columns, variable_index
from canonica.tables import Column, Report, Table

SHOWN_PATTERNS = 10


@dataclass(frozen=True, repr=False, eq=False)
class Missingness(Result):
    method = "missingness"

    n_rows: int
    n_complete: int
    table: pd.DataFrame
    """For each variable: how many values are missing, their share, and the labels of those rows."""
    patterns: pd.DataFrame
    """Each combination of missing variables and its number of rows, commonest first."""
    notes: tuple[Note, ...]

    def _layout(self, full: bool) -> Report:
        return Report("Missing values", self._blocks(full), self.notes)

    def _content(self) -> dict[str, Any]:
        return vars(self)

    def _blocks(self, full: bool) -> list[str | Table]:
        sentence = f"{self.n_complete:,} of {self.n_rows:,} rows are complete."
        table = self.table[self.table["n_missing"] > 0]
        if table.empty:
            return [sentence]
        columns = [
            Column("Missing", table["n_missing"], "count"),
            Column("Share", table["share"], "percent"),
            Column("Rows", [preview(rows, 4) for rows in table["rows"]], "text"),
        ]
        patterns = self.patterns if full else self.patterns.head(SHOWN_PATTERNS)
        more = len(self.patterns) - len(patterns)
        together = Table(
            "Variables missing together",
            [Column("Variables", [preview(names, 5) for names in patterns["variables"]], "text")],
            [Column("Rows", patterns["n_rows"], "count")],
            [f"There are {more:,} rarer patterns."] if more else [],
        )
        return [
            sentence,
            Table("Missing by variable", label_columns(table.index), columns),
            together,
        ]


def tabulate_gaps(
    names: Sequence[Hashable], gaps: Gaps, labels: pd.Index, notes: tuple[Note, ...]
) -> Missingness:
    by_row = defaultdict(list)
    for name, rows in gaps.items():
        for row in rows.tolist():
            by_row[row].append(name)
    where = [labels[gaps[name]].tolist() if name in gaps else [] for name in names]
    table = pd.DataFrame({"n_missing": list(map(len, where))}, variable_index(names))
    table = table.assign(
        share=table["n_missing"] / len(labels), rows=pd.Series(where, table.index, object)
    )
    counts = Counter(map(tuple, by_row.values())).most_common()
    patterns = pd.DataFrame(counts, columns=["variables", "n_rows"])
    return Missingness(len(labels), len(labels) - len(by_row), table, patterns, notes)
