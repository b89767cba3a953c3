"""Results as data for other programs: JSON, and CSV for scores."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from canonica.notes import Note

FORMAT_VERSION = 1
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def plain(value: Any) -> Any:
    """The same content in JSON's types, with None for whatever is missing."""
    if isinstance(value, Note):
        return {"code": value.code, "message": str(value)}
    if isinstance(value, pd.DataFrame):
        rows = value.to_numpy(dtype=object).tolist()
        return plain({"rows": value.index, "columns": value.columns, "values": rows})
    if isinstance(value, pd.Series):
        return plain({"rows": value.index, "values": value.tolist()})
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


def render_json(content: Mapping[str, Any]) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False)


def render_csv(table: pd.DataFrame, header: bool = True) -> str:
    """With the row labels in the first column."""
    import polars as pl

    headings = [_as_text(name) for name in (table.index.name, *table.columns)]
    if headings[0] in headings[1:]:
        headings[0] += "_id"
    given: list[Any] = [table.index, *(column for _, column in table.items())]
    columns = [
        pl.Series(own.to_numpy() if own.dtype.kind in "if" else list(map(_as_text, own)))
        for own in given
    ]
    whole = pl.DataFrame(dict(zip(headings, columns, strict=True)))
    return whole.fill_nan(None).write_csv(include_header=header)


def _as_text(label: object) -> str:
    """An apostrophe stops a spreadsheet from running the label as a formula."""
    if label is None or label != label:
        return ""
    return f"'{label}" if _FORMULA.match(str(label)) else str(label)
