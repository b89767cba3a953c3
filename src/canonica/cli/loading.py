"""From the command's FILE and column names to a data frame. Names are only ever looked up."""

import unicodedata
from pathlib import Path

import pandas as pd

import canonica as cn
from canonica.cli.options import Reading
from canonica.data.frames import check_names
from canonica.errors import DataError
from canonica.notes import preview, quote


def load(
    file: Path, reading: Reading, asked: dict[str, list[str]]
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The table, and for each option the columns that it names."""
    data = cn.read(
        file,
        encoding=reading.encoding,
        header_row=reading.header_row,
        decimal=reading.decimal,
        missing_values=[
            code for codes in reading.missing_values or [] for code in codes.split(",")
        ],
    )
    columns = data.columns.tolist()
    names = {role: find_columns(words, columns, f"--{role}") for role, words in asked.items()}
    for name in find_columns(reading.factors or [], columns, "--factors"):
        data[name] = data[name].astype("category")
    used = {name for chosen in names.values() for name in chosen}
    return _with_row_labels(data, reading.id, used), names


def find_columns(words: list[str], columns: list[str], option: str) -> list[str]:
    """Commas separate names, except in a name that the file really has."""
    found = []
    for word in words:
        pieces = word.split(",")
        while pieces:
            for count in range(len(pieces), 0, -1):
                name = _match(",".join(pieces[:count]), columns)
                if name is not None:
                    break
            found.append(name or pieces[0].strip())
            pieces = pieces[count:]
    found = [name for name in found if name]
    if words:
        check_names(found, columns, option)
    return found


def _match(word: str, columns: list[str]) -> str | None:
    name = unicodedata.normalize("NFC", word.strip())
    if name in columns:
        return name
    alike = list(dict.fromkeys(other for other in columns if other.casefold() == name.casefold()))
    if len(alike) > 1:
        raise DataError(
            f"{quote(name)} could mean any of {preview(alike)}. Type it as the file does."
        )
    return alike[0] if alike else None


def _with_row_labels(data: pd.DataFrame, chosen: str | None, used: set[str]) -> pd.DataFrame:
    if chosen is not None:
        name, *others = find_columns([chosen], data.columns.tolist(), "--id")
        if others:
            raise DataError("--id takes one column. Name just one.")
        return data.set_index(name, drop=False)
    if not isinstance(data.index, pd.RangeIndex):
        return data.rename_axis("id")
    first = data.iloc[:, 0]
    if first.name not in used and _is_identifier(first):
        return data.set_axis(pd.Index(first))
    return data.set_axis(pd.RangeIndex(1, len(data) + 1, name="row"))


def _is_identifier(column: pd.Series) -> bool:
    if column.dtype.kind == "f" or column.hasnans or not column.is_unique:
        return False
    return (
        column.dtype.kind != "i"
        or column.is_monotonic_increasing
        or "id" in str(column.name).lower()
    )
