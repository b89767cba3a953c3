"""From a species file, in any of its layouts, and an environment file to two labelled tables."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from canonica.cli.columns import Scope, numbers
from canonica.cli.filters import compared, filtered
from canonica.cli.joining import matching_keys
from canonica.cli.loading import Loaded, narrowed, read, read_both
from canonica.cli.options import Reading, SpeciesLayout
from canonica.cli.sites import (
    ROW_NAMES,
    joining_columns,
    labels,
    share_found,
    site_column,
    typed_columns,
)
from canonica.data.annotations import add_notes
from canonica.data.factors import refuse_two_spellings
from canonica.data.strays import SITE_NAME
from canonica.errors import DataError, OptionError
from canonica.notes import Note, counted, preview, quote

DENSE_CELLS = 5_000_000


def load_community(
    file: Path, layout: SpeciesLayout, reading: Reading
) -> tuple[pd.DataFrame, Loaded]:
    """The species table and the environment. With one file, they may be the same table."""
    if layout.long and layout.species_in_rows:
        raise OptionError("A table is either long or has species in rows. Leave one option out.")
    if layout.blank_is_zero and reading.missing_values:
        raise OptionError("--blank-is-zero would make zeros of the --missing-values. Choose one.")
    if layout.env is None and reading.second_sheet:
        raise OptionError("--second-sheet needs --env. It may be the same file again.")
    tables = read_both([file, layout.env], reading) if layout.env else [read(file, reading)]
    table, typed, about_sites = tables[0], typed_columns(tables, reading.id), None
    if layout.long:
        scope = _loaded(table).scope("where")
        own = [condition for condition in reading.where or [] if compared(condition, scope)]
        reading = replace(reading, where=[word for word in reading.where or [] if word not in own])
        table, about_sites = _from_long(filtered(table, own, scope), layout.long)
    elif layout.species_in_rows or (layout.env and _has_sites_across(table, tables[1], typed[1])):
        table = _transposed(table, file)
    elif not layout.species:
        _refuse_long(table)
    if table is not tables[0]:
        typed[0] = None

    if layout.env is None:
        table = _by_site(table, typed[0] or site_column(table))
        loaded = narrowed(_loaded(table if about_sites is None else about_sites), reading)
        return loaded.data if about_sites is None else table, loaded
    table, env = _joined([table, tables[1]], typed, [file.name, layout.env.name])
    loaded = narrowed(_loaded(env), reading)
    if len(table) != table.shape[1]:  # a matrix of distances must stay square
        table = table[table.index.isin(loaded.data.index) | ~table.index.isin(env.index)]
    return table, loaded


def chosen_species(table: pd.DataFrame, layout: SpeciesLayout, used: set[Any]) -> pd.DataFrame:
    """The columns asked for or, by default, all that have no other part to play."""
    if layout.species:
        table = table[_loaded(table).scope("species").names(layout.species)]
    elif not layout.long:
        table = table.loc[:, ~table.columns.isin(used)]
    if layout.blank_is_zero and (blanks := int(table.isna().sum().sum())):
        note = Note("blanks", f"Read {counted(blanks, 'blank or NA cell')} of the species as 0.")
        return add_notes(table.fillna(0), [note])
    return table


def _loaded(table: pd.DataFrame) -> Loaded:
    return Loaded(table, [{name: name for name in map(str, table)}])


def _by_site(table: pd.DataFrame, name: str | None) -> pd.DataFrame:
    return table.set_axis(labels(table, name)).drop(columns=name or [])


def _joined(
    tables: list[pd.DataFrame], typed: list[str | None], titles: list[str]
) -> list[pd.DataFrame]:
    names = joining_columns(tables[0], tables[1], typed)
    if None in names and (set(names) - {None, ROW_NAMES} or len(tables[0]) != len(tables[1])):
        raise DataError(
            f"'{titles[0]}' and '{titles[1]}' are joined on a column that names the sites. Give "
            "both files one, and name it with --id, or name both as in --id plot,site."
        )
    keys = [
        labels(table, None if None in names else name)
        for table, name in zip(tables, names, strict=True)
    ]
    species, env = (
        _by_site(table, name).set_axis(key)
        for table, name, key in zip(tables, names, matching_keys(keys, titles), strict=True)
    )
    message = "The files do not both name their sites, so rows were paired in order."
    if None not in names:
        words = dict.fromkeys(quote(name) if name else "the names of the sites" for name in names)
        message = f"The files were joined on {' and '.join(words)}."
    copies = [
        name
        for name in species.columns.intersection(env.columns)
        if _is_copy(species[name], env[name])
    ]
    if copies:
        message += f" Not species, as '{titles[1]}' has them too: {preview(copies)}."
    return [species.drop(columns=copies), add_notes(env, [Note("joined", message)])]


def _is_copy(own: Any, other: Any) -> bool:
    shared = own.index.intersection(other.index)
    return own[shared].values.tolist() == other[shared].values.tolist()


def _has_sites_across(table: pd.DataFrame, env: pd.DataFrame, typed: str | None) -> bool:
    if (name := typed or site_column(env)) is None:
        return False
    sites, down = labels(env, name), labels(table, site_column(table))
    return share_found(sites, table.columns) > 0.5 > share_found(sites, down)


def _transposed(table: pd.DataFrame, file: Path) -> pd.DataFrame:
    table = _by_site(table, site_column(table))
    purpose = "With species in rows, every column after the first is a site, which"
    values = np.array([numbers(site, column, purpose) for site, column in table.items()])
    turned = pd.DataFrame(values, pd.Index(table.columns, name="site"), table.index.astype(str))
    note = Note("transposed", f"The columns of '{file.name}' were read as sites.")
    return add_notes(turned, [*table.attrs.get("notes", []), note])


def _refuse_long(table: pd.DataFrame) -> None:
    if table.shape[1] != 3 or (site := table.iloc[:, 0]).is_unique:
        return
    if SITE_NAME.fullmatch(str(site.name)) or table.iloc[:, 1].dtype.kind == "O":
        raise DataError(
            "The species file looks like a list of sites, species and counts. Say so with --long "
            f"{','.join(map(str, table.columns))}."
        )


def _from_long(records: pd.DataFrame, words: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table of species, and the other columns that have one value for each site."""
    from scipy import sparse

    names = Scope("--long", records.columns.tolist(), {}).names(words)
    if len(names) not in (2, 3):
        raise OptionError("--long takes the columns of the site, the species and any count.")
    coded = []
    for name in names[:2]:
        codes, levels = pd.factorize(records[name])
        if (codes < 0).any():
            raise DataError(f"{quote(name)} is empty in record {codes.argmin() + 1:,}. Fill it in.")
        refuse_two_spellings(name, pd.Series(levels.astype(str)))
        coded.append((codes, pd.Index(levels)))
    (rows, sites), (columns, species) = coded
    numbered = records.set_axis(pd.RangeIndex(1, len(records) + 1))
    counts = numbers(names[2], numbered[names[2]], "--long") if names[2:] else np.ones(len(records))
    matrix = sparse.csc_array((counts, (rows, columns)), (len(sites), len(species)))
    if len(sites) * len(species) <= DENSE_CELLS:
        table = pd.DataFrame(matrix.toarray())
    else:
        table = pd.DataFrame.sparse.from_spmatrix(matrix)  # type: ignore[attr-defined]
    notes = list(records.attrs.get("notes", []))
    if names[2:] and (repeated := records[names[:2]].duplicated()).any():
        message = f"Added up {counted(repeated.sum(), 'record')} that repeat a species, in sites"
        notes.append(
            Note("repeated_records", f"{message} {preview(records[names[0]][repeated].unique())}.")
        )
    sites = pd.Index(sites.tolist(), name="site")
    by_site = records.drop(columns=names[1:]).groupby(rows)
    about = by_site.first().loc[:, by_site.nunique().max() <= 1].set_axis(sites)
    return add_notes(table.set_axis(sites).set_axis(species.astype(str), axis=1), notes), about
