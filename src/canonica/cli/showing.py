"""Print a result, and save what was asked for."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from canonica.cli.options import Output, typed_words
from canonica.cli.resampling import Extras
from canonica.reports.cells import printable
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
    extras: Extras | None = None,
) -> None:
    """`rows` gives the table for `csv`. Whatever can fail is done before a file is written."""
    output, extras = output or Output(), extras or Extras()
    report, csv = check_outputs(output, csv)
    width = min(max(shutil.get_terminal_size((100, 24)).columns, 40), 120)
    summary = result.including(*extras.printed).summary(full=output.full, width=width)
    table = render_csv(rows()) if csv and rows else None
    if report:
        whole = result.including(*extras.printed, *extras.reported)
        command = _command_line([whole._first, *whole._others])
        replace(whole, _command=command, _left_out=extras.left_out).report(report)
    if csv and table:
        save(csv, table)
    print(introduction + summary, flush=True)
    for message in [*extras.left_out, *(f"Saved {file}" for file in (report, csv) if file)]:
        print(printable(message), file=sys.stderr)


def _command_line(results: Sequence[Result]) -> str:
    """As typed, but without the folders of absolute paths, and with the seed if it was drawn."""
    words = [_without_folder(word) for word in typed_words.get()]
    seeds = [seed for own in results if (seed := getattr(own, "seed", None)) is not None]
    if seeds and "demo" not in words[:1] and all(own.split("=")[0] != "--seed" for own in words):
        words += ["--seed", str(seeds[0])]
    return shlex.join(["canonica", *words])


def _without_folder(word: str) -> str:
    option, equals, value = word.partition("=") if word.startswith("--") else ("", "", word)
    path = Path(os.path.expanduser(value))  # noqa: PTH111 - pathlib raises for an unknown user
    # A column may be called "/min".
    is_file = path.is_absolute() and (bool(path.suffix) or os.path.lexists(path))
    return f"{option}{equals}{path.name}" if is_file else word
