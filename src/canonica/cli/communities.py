"""From a species file, in any of its layouts, and an environment file to two labelled tables."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from canonica.cli.columns import Scope, numbers
from canonica.cli.joining import comparable, has_names, id_column, matching_keys, with_row_names
from canonica.cli.loading import Loaded, narrowed, read, read_both
from canonica.cli.options import Reading, SpeciesLayout
from canonica.data.annotations import add_notes
from canonica.data.factors import refuse_two_spellings
from canonica.data.names import match_name
from canonica.data.species import SITE_NAME
from canonica.errors import DataError, OptionError
from canonica.notes import Note, counted, preview, quote

DENSE_CELLS = 5_000_000


def load_community(
    file: Path, layout: SpeciesLayout, reading: Reading
) -> tuple[pd.DataFrame, Loaded]:
    """The species table and the environment. With one file, they are the same table."""
    if layout.long and layout.species_in_rows:
        raise OptionError("A table is either long or has species in rows. Leave one option out.")
    if layout.env is None:
        if reading.second_sheet:
            raise OptionError("--second-sheet needs --env. It may be the same file again.")
        table = _by_site(read(file, reading), layout, reading.id)[0]
        loaded = narrowed(_loaded(table), reading)
        return loaded.data, loaded

    env_file = layout.env
    table, env = read_both([file, env_file], reading)
    if reading.id and not any(match_name(reading.id, own.columns) for own in (table, env)):
        id_column(env, reading.id)  # says that there is no such column
    first, own_first = str(env.columns[0]), str(table.columns[0])
    shared = reading.id or (
        first if first.casefold() == own_first.casefold() and _is_key(env, first) else None
    )
    env_id = _site_column(env, shared) or _site_column(env, _site_column(table, None), guess=False)
    env, env_has_ids = with_row_names(env, env_id), bool(env_id or has_names(env))
    if (
        env_has_ids
        and not (layout.long or layout.species_in_rows)
        and _has_sites_across(table, env.index)
    ):
        layout = replace(layout, species_in_rows=True)
        add_notes(table, [Note("transposed", f"The columns of '{file.name}' were read as sites.")])
    table, has_ids = _by_site(
        table,
        layout,
        (env_id and match_name(env_id, table.columns)) or match_name(shared or "", table.columns),
    )
    if has_ids and env_has_ids:
        keys = matching_keys([table.index, env.index], [file.name, env_file.name])
        table, env = (
            own.set_axis(key.rename("site")) for own, key in zip((table, env), keys, strict=True)
        )
    elif has_ids or env_has_ids or len(table) != len(env):
        raise DataError(
            f"'{file.name}' and '{env_file.name}' are joined on a column that names the sites. "
            "Give both files one, and name it with --id."
        )
    else:
        add_notes(
            env,
            [Note("paired_by_position", "The files name no sites, so rows were paired in order.")],
        )
    return table, narrowed(_loaded(env, env_id), reading)


def chosen_species(table: pd.DataFrame, layout: SpeciesLayout, used: set[Any]) -> pd.DataFrame:
    """The columns asked for or, by default, all that have no other part to play."""
    if layout.species:
        table = table[_loaded(table).scope("species").names(layout.species)]
    elif layout.env is None:
        table = table.loc[:, ~table.columns.isin(used)]
    return table.fillna(0) if layout.blank_is_zero else table


def _loaded(table: pd.DataFrame, own_id: str | None = None) -> Loaded:
    return Loaded(table, [{name: name for name in map(str, table) if name != own_id}])


def _is_key(table: pd.DataFrame, name: str) -> bool:
    column = table.iloc[:, table.columns.tolist().index(name)]
    return column.dtype.kind != "f" and column.is_unique and not column.hasnans


def _site_column(table: pd.DataFrame, typed: str | None, guess: bool = True) -> str | None:
    if name := typed and match_name(typed, table.columns):
        return id_column(table, name)
    if not guess or has_names(table):
        return None
    named = [name for name in map(str, table) if SITE_NAME.fullmatch(name) and _is_key(table, name)]
    return id_column(table, None) or next(iter(named), None)


def _has_sites_across(table: pd.DataFrame, sites: pd.Index) -> bool:
    down = with_row_names(table, _site_column(table, None)).index
    across, below = (_share_found(sites, own) for own in (table.columns, down))
    return bool(across > 0.5 > below)


def _share_found(sites: pd.Index, labels: pd.Index) -> float:
    sites, labels = comparable([sites, labels])
    return float(sites.isin(labels).mean())


def _by_site(
    table: pd.DataFrame, layout: SpeciesLayout, typed: str | None
) -> tuple[pd.DataFrame, bool]:
    """With a row for each site, and whether the file named them."""
    if layout.long:
        return _from_long(table, layout.long), True
    name = (
        id_column(table, typed)
        if typed and not layout.species_in_rows
        else _site_column(table, None)
    )
    is_named = bool(name or has_names(table))
    if (
        not is_named
        and table.shape[1] == 3
        and table.iloc[:, 1].dtype.kind == "O"
        and not layout.species
    ):
        raise DataError(
            "The species file looks like a list of sites, species and counts. Say so with --long "
            f"{','.join(map(str, table.columns))}."
        )
    table = with_row_names(table, name).drop(columns=name or [])
    if not layout.species_in_rows:
        return table, is_named
    values = np.array([numbers(site, column, "A site") for site, column in table.items()])
    turned = pd.DataFrame(values, table.columns.rename("site"), table.index.astype(str))
    return add_notes(turned, table.attrs.get("notes", [])), True


def _from_long(records: pd.DataFrame, words: list[str]) -> pd.DataFrame:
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
    return add_notes(
        table.set_axis(sites.rename("site")).set_axis(species.astype(str), axis=1), notes
    )
