"""Print a result, and save what was asked for."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from canonica.cli.options import Output
from canonica.reports.records import render_csv
from canonica.reports.saving import checked_destination, save
from canonica.results.display import REPORT_SUFFIXES, Result


def check_outputs(output: Output | None, csv: Path | None) -> tuple[Path | None, Path | None]:
    report = output.out if output else None
    return (
        report and checked_destination(report, REPORT_SUFFIXES),
        csv and checked_destination(csv, [".csv"]),
    )


def show(
    result: Result,
    output: Output | None,
    csv: Path | None = None,
    rows: Callable[[], pd.DataFrame] | None = None,
    introduction: str = "",
) -> None:
    """`rows` gives the table for `csv`. Whatever can fail is done before a file is written."""
    output = output or Output()
    report, csv = check_outputs(output, csv)
    width = min(max(shutil.get_terminal_size((100, 24)).columns, 40), 120)
    summary = result.summary(full=output.full, width=width)
    if csv and rows:
        save(csv, render_csv(rows()))
    if report:
        result.report(report)
    print(introduction + summary, flush=True)
    for file in (report, csv):
        if file:
            print(f"Saved {file}", file=sys.stderr)
