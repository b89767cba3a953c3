"""`read`: a data file as a pandas data frame."""

from collections.abc import Iterable
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from canonica.data.files.table import tidy
from canonica.errors import FileError, OptionError, check_choice
from canonica.reports.saving import protect_input

KINDS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "spreadsheet"),
    **dict.fromkeys([".sav", ".zsav", ".dta", ".sas7bdat", ".xpt"], "SPSS, Stata or SAS"),
    **dict.fromkeys([".parquet", ".pq"], "Parquet"),
}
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
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    if not isinstance(path, str | PathLike):
        raise OptionError(f"read needs the path of a file, not a {type(path).__name__}.")
    file = Path(path).expanduser()
    kind = kind_of(file)
    given = {"sheet": sheet, "encoding": encoding, "header_row": header_row, "numeric": numeric}
    for option, value in given.items():
        if value is not None and kind not in APPLIES_TO[option]:
            raise OptionError(f"{option} does not apply to a {kind} file. Leave it out.")

    codes = _listed(missing_values)
    try:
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
    except OSError as error:
        raise FileError(
            f"Cannot open '{file}': {error.strerror or error}. Check the path."
        ) from error
    except FileError as error:
        raise FileError(f"Cannot read '{file}'. {error}") from error
    protect_input(file)
    return frame


def kind_of(file: Path) -> str:
    return KINDS.get(file.suffix.lower(), "text")


def _listed(given: Any) -> list[Any]:
    return [] if given is None else [given] if isinstance(given, str | Real) else list(given)
