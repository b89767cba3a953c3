"""Pair the rows of several tables: by label where they have labels, and otherwise by position."""

from dataclasses import replace

import pandas as pd

from canonica.data.variables import Variables
from canonica.errors import DataError
from canonica.notes import Note, counted, preview

BY_POSITION = "To pair rows by position instead, pass arrays (.to_numpy())."


def pair_rows(
    tables: dict[str, Variables],
) -> tuple[dict[str, Variables], pd.Index | None, list[Note]]:
    """Give the tables in one row order, that of the first, with the labels of those rows."""
    labelled = {role: table.labels for role, table in tables.items() if table.labels is not None}
    first = next(iter(labelled.values()), None)
    if (
        first is None
        or all(_is_same(labels, first) for labels in labelled.values())
        or all(map(_is_numbering, labelled.values()))
    ):
        if len({table.n_rows for table in tables.values()}) > 1:
            sizes = ", ".join(f"{role} has {table.n_rows:,}" for role, table in tables.items())
            raise DataError(
                f"The tables differ in their number of rows: {sizes}. Give each one row for every "
                "case, or index them by an id, by which rows are then paired."
            )
        return tables, first, []

    labelled = {role: _with_levels_like(labels, first, role) for role, labels in labelled.items()}
    _refuse_ambiguous(tables, labelled)
    shared = first
    for labels in labelled.values():
        shared = shared[shared.isin(labels)]
    if shared.empty:
        starts = "; ".join(f"{role} has {preview(rows, 3)}" for role, rows in labelled.items())
        raise DataError(f"The tables have no row label in common: {starts}. {BY_POSITION}")
    notes = [Note("paired_by_label", "Rows were paired by label, not by position.")]
    if numbered := [role for role, labels in labelled.items() if _is_numbering(labels)]:
        message = (
            f"The rows of {' and '.join(numbered)} are only numbered from 0. If they were "
            f"renumbered after sorting or filtering, this pairing is wrong. {BY_POSITION}"
        )
        notes.append(Note("paired_by_number", message))
    paired = {}
    for role, labels in labelled.items():
        if len(alone := labels[~labels.isin(shared)]):
            message = f"Left out {counted(len(alone), 'row')} of {role} that another table lacks"
            notes.append(Note("unpaired_rows", f"{message}: {preview(alone)}."))
        parts = tables[role].parts
        if not labels.equals(shared):
            rows = labels.get_indexer(shared)
            parts = [part.take(rows) for part in parts]
        paired[role] = replace(tables[role], parts=parts, n_rows=len(shared), labels=shared)
    return paired, shared, notes


def _is_same(labels: pd.Index, other: pd.Index) -> bool:
    return labels.equals(other) and (labels.nlevels == 1 or labels.names == other.names)


def _is_numbering(labels: pd.Index) -> bool:
    return labels.name is None and labels.equals(pd.RangeIndex(len(labels)))


def _with_levels_like(labels: pd.Index, first: pd.Index, role: str) -> pd.Index:
    if labels.nlevels != first.nlevels:
        raise DataError(
            f"The index of {role} has {counted(labels.nlevels, 'level')}, and another table's has "
            f"{first.nlevels}. Give both the same index. {BY_POSITION}"
        )
    if (
        isinstance(labels, pd.MultiIndex)
        and len(set(labels.names) & set(first.names)) == first.nlevels
    ):
        return labels.reorder_levels(first.names)
    return labels


def _refuse_ambiguous(tables: dict[str, Variables], labelled: dict[str, pd.Index]) -> None:
    for role in tables:
        if role not in labelled:
            raise DataError(
                f"The rows of {' and '.join(labelled)} are labelled differently, and {role} has no "
                f"labels, so its order is unclear. Give {role} the labels too. {BY_POSITION}"
            )
    for role, labels in labelled.items():
        if not labels.is_unique:
            raise DataError(
                f"Rows cannot be paired by label, because {role} repeats "
                f"{preview(labels[labels.duplicated()].unique())}. Make the labels unique. "
                f"{BY_POSITION}"
            )
    # Resetting one index after filtering both tables leaves labels that match the wrong rows.
    for role, labels in labelled.items():
        if _is_numbering(labels):
            for other, others in labelled.items():
                if len(others) == len(labels) and not others.isin(labels).all():
                    raise DataError(
                        f"The rows of {role} are only numbered, while {other} has as many rows "
                        f"with other labels ({preview(others[~others.isin(labels)], 3)}). "
                        f"Give both the same index. {BY_POSITION}"
                    )
