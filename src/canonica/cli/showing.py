"""Print a result, and save what was asked for."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pandas as pd

from canonica.cli.options import Output, typed_words
from canonica.cli.resampling import Extras
from canonica.errors import OptionError
from canonica.reports.cells import printable
from canonica.reports.saving import checked_destination, checked_folder, drafting
from canonica.results.display import REPORT_SUFFIXES, Result
from canonica.results.score_files import write_tables


def check_outputs(output: Output | None, csv: Path | None) -> tuple[Path | None, Path | None]:
    report = output.out if output else None
    if output and output.figures:
        checked_folder(output.figures)
    elif output and output.figure_format:
        raise OptionError("--figure-format does nothing without --figures.")
    return (
        report and checked_destination(report, REPORT_SUFFIXES),
        csv and checked_destination(csv, [".csv"]),
    )


def show(
    result: Result,
    output: Output | None,
    csv: Path | None = None,
    rows: Callable[[], pd.DataFrame | Iterable[pd.DataFrame]] | None = None,
    introduction: str = "",
    extras: Extras | None = None,
) -> None:
    """`rows` gives the table for `csv`, or its pieces. That file appears only if all goes well."""
    output, extras = output or Output(), extras or Extras()
    report, csv = check_outputs(output, csv)
    width = min(max(shutil.get_terminal_size((100, 24)).columns, 40), 120)
    summary = result.including(*extras.printed).summary(full=output.full, width=width)
    whole, figures = result.including(*extras.printed, *extras.reported), []
    with drafting(csv) if csv and rows else nullcontext() as draft:
        if draft and rows:
            tables = rows()
            write_tables(draft, [tables] if isinstance(tables, pd.DataFrame) else tables)
        if output.figures:
            figures = whole.save_figures(output.figures, output.figure_format or "pdf")
        if report:
            command = _command_line([whole._first, *whole._others])
            replace(whole, _command=command, _left_out=extras.left_out).report(report)
    print(introduction + summary, flush=True)
    for message in [
        *extras.left_out,
        *(f"Saved {file}" for file in (report, *figures, csv) if file),
    ]:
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
