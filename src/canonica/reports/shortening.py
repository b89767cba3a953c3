"""Cut tables that are too large for a format, and say where the rest is."""

from dataclasses import dataclass, replace
from itertools import compress

from canonica.reports.cells import column_groups, runs_that_fit
from canonica.tables import Column, Report, Table


@dataclass(frozen=True)
class Limit:
    rows: int
    columns: int
    cells: int

    def shown(self, table: Table) -> tuple[int, int]:
        """How many rows and columns fit. Columns that share a heading stay together."""
        sizes = [len(group) for group in column_groups(table)]
        columns = min(sum(sizes[next(runs_that_fit(sizes, self.columns))]), self.columns)
        return min(self.rows, self.cells // max(columns, 1)), columns


READABLE = Limit(rows=100, columns=24, cells=2_400)
SEARCHABLE = Limit(rows=50_000, columns=2_000, cells=500_000)


def shortened(report: Report, limit: Limit) -> Report:
    blocks = [_cut(own, limit) if isinstance(own, Table) else own for own in report.blocks]
    return replace(report, blocks=blocks)


def _cut(table: Table, limit: Limit) -> Table:
    sizes = table.n_rows, len(table.columns)
    rows, columns = shown = limit.shown(table)
    parts = [
        f"{own:,} of {size:,} {noun}"
        for own, size, noun in zip(shown, sizes, ("rows", "columns"), strict=True)
        if size > own
    ]
    if not parts:
        return table
    fits_sheet = all(size <= own for size, own in zip(sizes, SEARCHABLE.shown(table), strict=True))
    kept, strongest = [True] * rows, ""
    if table.ranks is not None and rows < table.n_rows:
        chosen = set(sorted(range(table.n_rows), key=table.ranks.__getitem__)[:rows])
        kept = [row in chosen for row in range(table.n_rows)]
        strongest = ", with the strongest variables of each set"
    footnote = (
        f"Only {'the first ' * (not strongest)}{' and '.join(parts)} are shown{strongest}. For all "
        "of them, save the report as "
        f"{'.xlsx' if fits_sheet else '.json'}."
    )
    return Table(
        table.title,
        [_only(column, kept) for column in table.labels],
        [_only(column, kept) for column in table.columns[:columns]],
        [*table.footnotes, footnote],
    )


def _only(column: Column, kept: list[bool]) -> Column:
    marked = None if column.marked is None else list(compress(column.marked, kept))
    return replace(column, values=list(compress(column.values, kept)), marked=marked)
