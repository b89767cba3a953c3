"""Name the rows of the command's files, and join two files on those names."""

import re
from pathlib import Path

import pandas as pd

from canonica.data.annotations import annotate_joined
from canonica.data.names import check_names, match_name
from canonica.errors import DataError
from canonica.notes import Note, counted, preview, quote


def id_column(data: pd.DataFrame, typed: str | None) -> str | None:
    """The column that names the rows: the one asked for, or a first column that looks the part."""
    if typed is not None:
        name = match_name(typed, data.columns) or typed
        check_names([name], data.columns, "--id")
        return name
    first = data.iloc[:, 0]
    if has_names(data) or first.dtype.kind == "f" or first.hasnans or not first.is_unique:
        return None
    is_named_so = re.search(
        r"(?:^|[\W_])id$|^id[\W_]|^(?:subject|case|patient)$", str(first.name).lower()
    )
    is_counter = first.dtype.kind == "i" and (first.diff().iloc[1:] == 1).all()
    return str(first.name) if first.dtype.kind != "i" or is_counter or is_named_so else None


def has_names(data: pd.DataFrame) -> bool:
    """Whether the file had a first column with no heading that holds more than row numbers."""
    return data.index.dtype.kind not in "iu"


def with_row_names(data: pd.DataFrame, column: str | None) -> pd.DataFrame:
    if column is not None:
        return data.set_axis(pd.Index(data[column]))
    if not isinstance(data.index, pd.RangeIndex):
        return data.rename_axis("id")
    return data.set_axis((data.index + 1).rename("row"))


def join(
    tables: list[pd.DataFrame], files: list[Path], typed_id: str | None
) -> tuple[pd.DataFrame, list[dict[str, str]]]:
    """The rows that both files have, and for each file what its columns are now called."""
    holds_id = [typed_id is not None and match_name(typed_id, table.columns) for table in tables]
    ids = [
        None if any(holds_id) and not holds and has_names(table) else id_column(table, typed_id)
        for table, holds in zip(tables, holds_id, strict=True)
    ]
    titles = (
        [file.name for file in files] if files[0].name != files[1].name else ["first", "second"]
    )
    keyed = all(name or has_names(table) for name, table in zip(ids, tables, strict=True))
    if not keyed or len({name.casefold() for name in ids if name}) > 1:
        raise DataError("Two files are joined on a column that names the rows. Give it with --id.")
    keys = matching_keys(
        [with_row_names(table, name).index for table, name in zip(tables, ids, strict=True)], titles
    )
    shared = keys[0][keys[0].isin(keys[1])]
    key_name = next((quote(name) for name in ids if name), "their row labels")
    notes = [Note("joined", f"The files were joined on {key_name}.")]
    for key, title in zip(keys, titles, strict=True):
        if len(alone := key[~key.isin(shared)]):
            message = (
                f"Left out {counted(len(alone), 'id')} that only '{title}' has: {preview(alone)}."
            )
            notes.append(Note("unpaired_rows", message))
    left, right = (table.set_axis(key).loc[shared] for table, key in zip(tables, keys, strict=True))
    both = [name for name in left.columns.unique() if name in right.columns and name not in ids]
    same = [name for name in both if left[name].equals(right[name])]
    names = [
        {
            name: f"{name} ({title})" if name in both and name not in same else name
            for name in map(str, table)
            if name != own_id
        }
        for table, title, own_id in zip(tables, titles, ids, strict=True)
    ]
    right = right.drop(columns=same + ([ids[1]] if ids[1] in left.columns else []))
    joined = pd.concat([left.rename(columns=names[0]), right.rename(columns=names[1])], axis=1)
    annotate_joined(joined, tables, names, titles, notes)
    return joined, names


def matching_keys(keys: list[pd.Index], titles: list[str]) -> list[pd.Index]:
    """The ids of two files in one form, if the files can be joined on them."""
    keys = comparable(keys)
    for key, title in zip(keys, titles, strict=True):
        if key.hasnans or not key.is_unique:
            problem = (
                "an empty id" if key.hasnans else f"the id {quote(key[key.duplicated()][0])} twice"
            )
            raise DataError(f"'{title}' has {problem}. Give each row an id of its own.")
    if not keys[0].isin(keys[1]).any():
        raise DataError(
            f"The files have no id in common: one has {preview(keys[0], 3)}, and the other "
            f"{preview(keys[1], 3)}. Check --id."
        )
    return keys


def comparable(keys: list[pd.Index]) -> list[pd.Index]:
    """One file may hold as the text "007" what the other holds as the number 7."""
    if keys[0].dtype.kind in "fiu" and keys[1].dtype.kind in "fiu":
        return keys
    if not any(key.dtype.kind in "fiu" for key in keys):
        return [key.astype("string") for key in keys]
    return [
        key.astype("string").str.replace(r"^0*(\d+)(?:\.0)?$", r"\1", regex=True) for key in keys
    ]
