"""From the command's files and options to one table."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

import canonica as cn
from canonica.api.reading import APPLIES_TO, matching_files
from canonica.cli.columns import Scope
from canonica.cli.filters import filtered
from canonica.cli.joining import id_column, join, with_row_names
from canonica.cli.options import Reading, split_words
from canonica.data.annotations import add_notes, reading_notes
from canonica.data.factors import as_categorical
from canonica.data.files.opening import kind_of
from canonica.data.names import check_names
from canonica.data.streams.scans import Scan
from canonica.data.terms import Design, designs
from canonica.errors import DataError, OptionError


@dataclass(frozen=True)
class Loaded:
    data: pd.DataFrame
    by_file: list[dict[str, str]]
    """For each file, its columns other than the id, and what they are called in `data`."""
    scan: Scan | None = None
    """If the file is streamed. `data` is then only its first rows."""

    @property
    def source(self) -> pd.DataFrame | Scan:
        return self.scan or self.data

    def scope(self, role: str) -> Scope:
        """With two files, x looks first in the first and y in the second."""
        own = {"x": self.by_file[0], "y": self.by_file[-1]}.get(role)
        everything = {name: name for names in self.by_file for name in names.values()}
        return Scope(f"--{role}", self.data.columns.tolist(), own or everything)

    def designs(self, asked: dict[str, list[str] | None]) -> dict[str, Design]:
        return designs({role: self.scope(role).terms(words or []) for role, words in asked.items()})

    def one_column(self, role: str, word: str | None) -> str | None:
        if word is None:
            return None
        name, *others = self.scope(role).names([word])
        if others:
            raise DataError(f"--{role} takes one column, not {1 + len(others)}. Name just one.")
        return name


def read(file: Path, reading: Reading, sheet: str | None = None) -> pd.DataFrame:
    """The rows of the files that match a pattern follow one another."""
    options: dict[str, Any] = {
        "sheet": sheet or reading.sheet,
        "numeric": split_words(reading.numeric),
    }
    files = matching_files(file.expanduser())
    first, *others = tables = [cn.read(own, **reading.of_any_table | options) for own in files]
    if not others:
        return first
    whole = pd.concat(tables, ignore_index=isinstance(first.index, pd.RangeIndex))
    return add_notes(whole, reading_notes(tables))


def load(files: list[Path], reading: Reading) -> Loaded:
    if len(files) == 1:
        if reading.second_sheet:
            raise OptionError("--second-sheet needs a second file. It may be the same file again.")
        data = read(files[0], reading)
        own_id = id_column(data, reading.id)
        loaded = Loaded(
            with_row_names(data, own_id),
            [{name: name for name in map(str, data) if name != own_id}],
        )
    elif re.fullmatch(r"-?[\d.]+", str(files[1])):
        raise OptionError(f"{files[1]} is not a file. Separate codes with commas, as in -99,-98.")
    else:
        loaded = Loaded(*join(read_both(files, reading), files, reading.id))
    return narrowed(loaded, reading)


def narrowed(loaded: Loaded, reading: Reading) -> Loaded:
    """With --where and --factors applied."""
    data = filtered(loaded.data, reading.where or [], loaded.scope("where"))
    factors = loaded.scope("factors").names(reading.factors or [])
    return replace(loaded, data=with_factors(data, factors))


def with_factors(data: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    for name in names:
        check_names([name], data.columns, "--factors")
        data = data.copy(deep=False)
        data[name] = as_categorical(data[name])
    return data


def read_both(files: list[Path], reading: Reading) -> list[pd.DataFrame]:
    """An option for one format applies to whichever file has that format."""
    kinds = [kind_of(file) for file in files]
    tables = []
    for file, kind, sheet in zip(files, kinds, (None, reading.second_sheet), strict=True):
        foreign: dict[str, Any] = {
            option: None
            for option, formats in APPLIES_TO.items()
            if kind not in formats and set(kinds) & set(formats)
        }
        tables.append(read(file, replace(reading, **foreign), sheet))
    return tables
