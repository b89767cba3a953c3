"""`read` and `scan`: a data file as a pandas data frame, or as pieces to stream."""

import glob
import os
from collections.abc import Iterable, Iterator
from functools import partial
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from canonica.data.files.opening import kind_of, naming
from canonica.data.files.table import tidy
from canonica.data.streams.scans import Scan
from canonica.errors import FileError, OptionError, check_choice
from canonica.reports.progress import progress
from canonica.reports.saving import protect_input

STREAMED_KINDS = ("text", "Parquet")
APPLIES_TO = {
    "sheet": ["spreadsheet"],
    "encoding": ["text", "SPSS, Stata or SAS"],
    "header_row": ["text", "spreadsheet"],
    "numeric": ["SPSS, Stata or SAS"],
}


def read(
    path: str | PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    missing_values: float | str | Iterable[float | str] | None = None,
    numeric: str | Iterable[str] | None = None,
) -> pd.DataFrame:
    """Read a text table, or an Excel, OpenDocument, SPSS, Stata, SAS or Parquet file.

    The sheet, separator, header and decimal mark are found from the file. A column with a cell
    that is not a number stays text, and an analysis that uses it names the cell. What was skipped
    is in `attrs["notes"]`, and is repeated on any result made from the frame.

    Parameters
    ----------
    path
        The file. Its extension gives the format; any that is not known is read as text.
    sheet
        A sheet's name, or its number counted from 1.
    encoding
        Needed only if the file is not UTF-8 and has no byte-order mark, such as "cp1252".
    header_row
        The line or row that holds the column names, counted from 1.
    decimal
        "." or ",", where cells such as 2,337 leave it open.
    missing_values
        Further codes for a missing value, such as -99. They apply to every column.
    numeric
        Columns of an SPSS, Stata or SAS file to keep as their numeric codes, not as factors.
    """
    file = _as_path(path, "read")
    given = {"sheet": sheet, "encoding": encoding, "header_row": header_row, "numeric": numeric}
    kind, codes = _checked_kind(file, decimal, given), _listed(missing_values)
    with naming(file):
        if kind == "text":
            from canonica.data.files.delimited import read_delimited

            grid = read_delimited(file, encoding, header_row, decimal)
        elif kind == "spreadsheet":
            from canonica.data.files.workbook import read_workbook

            grid = read_workbook(file, sheet, header_row)
        elif kind == "Parquet":
            from canonica.data.files.parquet import read_parquet

            grid = read_parquet(file)
        else:
            from canonica.data.files.packages import read_package

            grid = read_package(file, encoding, codes, _listed(numeric))
        frame = tidy(grid, decimal, codes)
    protect_input(file)
    return frame


def scan(
    path: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    encoding: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    missing_values: float | str | Iterable[float | str] | None = None,
) -> Scan:
    """Text or Parquet files as `data=` for `cancor`, `cva`, `rda` or `correspondence`.

    The fit reads them a piece at a time, so its memory does not grow with their length.

    Parameters
    ----------
    path
        A file, a pattern such as "big/*.parquet", or a list of either. The files' rows follow one
        another, with those that match a pattern in the order of their names.
    encoding, header_row, decimal, missing_values
        As for `read`. They apply to every file.
    """
    listed = path if isinstance(path, list | tuple | Iterator) else [path]
    files = tuple(file for own in listed for file in matching_files(_as_path(own, "scan")))
    if not files:
        raise OptionError("scan was given no files. Give it a path, or a pattern.")
    for file in files:
        kind = _checked_kind(file, decimal, {"encoding": encoding, "header_row": header_row})
        with naming(file):
            file.stat()
            if not file.is_file():
                raise FileError("It is not a file. For those in a folder, give 'folder/*.parquet'.")
            if kind not in STREAMED_KINDS:
                raise FileError("Only text and Parquet files can be streamed. Use cn.read.")
        protect_input(file)
    options = {
        "encoding": encoding,
        "header_row": header_row,
        "decimal": decimal,
        "missing_values": _listed(missing_values),
    }
    return Scan(files, options, partial(progress, unit="B"))


def matching_files(path: Path) -> list[Path]:
    """A file's own name is never a pattern."""
    if os.path.lexists(path) or not glob.has_magic(str(path)):
        return [path]
    if not (found := sorted(glob.glob(str(path), recursive=True))):  # noqa: PTH207 - may be absolute
        raise FileError(f"No file matches '{path}'. Check the pattern.")
    return list(map(Path, found))


def _as_path(path: object, function: str) -> Path:
    if not isinstance(path, str | PathLike):
        raise OptionError(f"{function} needs the path of a file, not a {type(path).__name__}.")
    return Path(path).expanduser()


def _checked_kind(file: Path, decimal: str | None, options: dict[str, Any]) -> str:
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    kind = kind_of(file)
    for option, value in options.items():
        if value is not None and kind not in APPLIES_TO[option]:
            raise OptionError(f"{option} does not apply to a {kind} file. Leave it out.")
    return kind


def _listed(given: Any) -> list[Any]:
    return [] if given is None else [given] if isinstance(given, str | Real) else list(given)
