"""Files of statistics packages (SPSS, Stata, SAS), with their labels and missing codes."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyreadstat

from canonica.data.files.grid import Grid
from canonica.data.files.numbers import Column, whole_if_possible
from canonica.data.names import check_names, match_name
from canonica.errors import FileError
from canonica.notes import Note, preview, quote

FORMATS: dict[str, tuple[str, Any]] = {
    ".sav": ("SPSS", pyreadstat.read_sav),
    ".zsav": ("SPSS", pyreadstat.read_sav),
    ".dta": ("Stata", pyreadstat.read_dta),
    ".sas7bdat": ("SAS", pyreadstat.read_sas7bdat),
    ".xpt": ("SAS transport", pyreadstat.read_xport),
}


def read_package(
    path: Path, encoding: str | None, missing_values: Sequence[float | str], numeric: list[str]
) -> Grid:
    package, reader = FORMATS[path.suffix.lower()]
    try:
        with path.open("rb") as file:
            table, meta = reader(file, encoding=encoding, output_format="polars")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise FileError(
            f"It is not a readable {package} file ({error}). Save it again or, if its text is in "
            "another encoding, give --encoding (encoding= in Python)."
        ) from error

    numeric = [match_name(name, table.columns) or name for name in numeric]
    if numeric:
        check_names(numeric, table.columns, "numeric")
    columns, notes = [], {}
    for name, values in table.to_dict().items():
        labels = meta.variable_value_labels.get(name, {})
        measure = meta.variable_measure.get(name)
        if values.dtype == pl.Null:
            values = values.cast(pl.Float64)
        if values.dtype.is_numeric():
            values = values.cast(pl.Float64).fill_nan(None)
            if missing_values:  # while they are still codes
                values = Column(values, values).without(missing_values).cells
            values, note = whole_if_possible(values), None
            if name not in numeric:
                values, note = _numbers_or_factor(values, labels, measure)
            if note:
                notes[name] = note
        elif values.dtype == pl.String and labels:
            values = values.replace(_levels(labels, list(labels)))
        columns.append(values)
    described = {name: label for name, label in meta.column_names_to_labels.items() if label}
    places = np.arange(1, table.height + 1)
    return Grid(table.columns, columns, places, column_notes=notes, labels=described)


def _numbers_or_factor(
    values: pl.Series, labels: dict[Any, str], measure: str | None
) -> tuple[pl.Series, Note | None]:
    name = quote(values.name)
    if not labels and not (measure == "nominal" and values.dtype.is_integer()):
        return values, None
    codes = values.drop_nulls().unique().sort().to_list()
    labelled = [f"{code:g} = {labels[code]}" for code in codes if code in labels]
    if measure == "nominal":
        is_factor = len(labelled) == len(codes) or len(codes) <= values.count() / 2
    else:
        is_factor = measure not in ("ordinal", "scale") and len(labelled) == len(codes)

    if is_factor and codes:
        levels = _levels(labels, codes)
        factor = values.replace_strict(levels, return_dtype=pl.Enum(levels.values()))
        message = (
            f"{name} is a factor of {len(codes)} levels because the file calls it nominal. If it "
            "is a measurement, use --numeric (numeric= in cn.read)."
        )
        return factor, Note("nominal", message) if len(labelled) < len(codes) > 2 else None
    if not labelled or len(codes) <= 2:
        return values, None
    return values, Note(
        "labelled_numbers",
        f"{name} is used as numbers, including its labelled codes ({preview(labelled, 3)}). If "
        "they are categories use --factors; if one means missing, --missing-values.",
    )


def _levels(labels: dict[Any, str], codes: list[Any]) -> dict[Any, str]:
    """A name for each code. Codes that share a label stay apart."""
    names = {code: labels.get(code) or str(code) for code in codes}
    uses = Counter(names.values())
    return {code: name if uses[name] == 1 else f"{name} ({code})" for code, name in names.items()}
