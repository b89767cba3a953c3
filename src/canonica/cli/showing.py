"""Print a result, and save what was asked for."""

import shutil
import sys

import pandas as pd

from canonica.cli.options import Output
from canonica.reports.records import render_csv
from canonica.reports.saving import checked_destination, save
from canonica.results.cancor import CancorResult
from canonica.results.display import REPORT_SUFFIXES


def show(fit: CancorResult, output: Output, introduction: str = "") -> None:
    # Both names are checked before either file is written.
    report = output.out and checked_destination(output.out, REPORT_SUFFIXES)
    scores = output.scores and checked_destination(output.scores, [".csv"])
    if scores:
        both = [fit.x.scores.add_prefix("x_"), fit.y.scores.add_prefix("y_")]
        save(scores, render_csv(pd.concat(both, axis=1)))
    if report:
        fit.report(report)
    if introduction:
        print(introduction)
    width = min(max(shutil.get_terminal_size((100, 24)).columns, 40), 120)
    print(fit.summary(full=output.full, width=width), flush=True)
    for file in (report, scores):
        if file:
            print(f"Saved {file}", file=sys.stderr)
