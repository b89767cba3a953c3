"""`read`: a data file as a pandas data frame."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import pandas as pd

from canonica.data.files.delimited import read_delimited
from canonica.data.files.table import tidy
from canonica.data.frames import NOTES_ATTRIBUTE
from canonica.errors import FileError, check_choice
from canonica.reports.saving import protect_input


def read(
    path: str | PathLike[str],
    *,
    encoding: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    missing_values: float | str | Iterable[float | str] = (),
) -> pd.DataFrame:
    """Read a CSV, TSV or space-separated table.

    The separator, the header and the decimal mark are found from the file. A column with a cell
    that is not a number stays text, and an analysis that uses it names the cell. What was skipped
    is in `attrs["notes"]`, and is repeated on any result made from the frame.

    Parameters
    ----------
    path
        The file.
    encoding
        Needed only if the file is not UTF-8 and has no byte-order mark, such as "cp1252".
    header_row
        The line that holds the column names, counted from 1.
    decimal
        "." or ",", where cells such as 2,337 leave it open.
    missing_values
        Further codes for a missing value, such as -99.
    """
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    codes = [missing_values] if isinstance(missing_values, str | float | int) else missing_values
    file = Path(path).expanduser()
    try:
        frame, notes = tidy(read_delimited(file, encoding, header_row), decimal, list(codes))
    except OSError as error:
        raise FileError(f"Cannot open '{file}': {error.strerror}. Check the path.") from error
    except FileError as error:
        raise FileError(f"Cannot read '{file}'. {error}") from error
    protect_input(file)
    if notes:
        frame.attrs[NOTES_ATTRIBUTE] = notes
    return frame
