"""What kind a file is, and its name in every refusal."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from canonica.errors import FileError

KINDS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "spreadsheet"),
    **dict.fromkeys([".sav", ".zsav", ".dta", ".sas7bdat", ".xpt"], "SPSS, Stata or SAS"),
    **dict.fromkeys([".parquet", ".pq"], "Parquet"),
}


def kind_of(file: Path) -> str:
    return KINDS.get(file.suffix.lower(), "text")


@contextmanager
def naming(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(
            f"Cannot open '{file}': {error.strerror or error}. Check the path."
        ) from error
    except FileError as error:
        raise FileError(f"Cannot read '{file}'. {error}") from error
