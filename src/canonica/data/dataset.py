"""Assemble the caller's tables into the rows and columns that an analysis uses."""

from collections.abc import Container, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray, FloatArray
from canonica.data.cells import lone_value_notes, missing_cells, refuse_missing
from canonica.data.factors import with_observed_levels
from canonica.data.frames import as_frame, read_variables, reading_notes
from canonica.data.pairing import pair_rows
from canonica.data.variables import Factor, Part, Variables, row_labels
from canonica.data.weights import WEIGHT_KINDS, checked_weights, scaled_weights
from canonica.errors import DataError, check_choice
from canonica.notes import Note, counted, preview, quote

MISSING_POLICIES = ("drop", "raise")
NO_COVARIATES = Variables([], 0)


@dataclass(frozen=True)
class Inputs:
    """The tables by role, paired row by row, before any row is left out."""

    tables: dict[str, Variables]
    labels: pd.Index
    weight_kind: str
    missing: str
    notes: list[Note]


@dataclass(frozen=True)
class Dataset:
    sets: dict[str, Variables]
    """The covariates, x and y, in that order."""
    labels: pd.Index
    keep: BoolArray | None
    weights: FloatArray | None
    n: int
    """The number of cases: rows kept, or their frequencies added up."""
    notes: list[Note]
    has_cases: bool = True
    """False if the rows only stand in for a covariance matrix."""

    @property
    def names(self) -> list[Hashable]:
        return [name for variables in self.sets.values() for name in variables.names]

    @property
    def kept_labels(self) -> pd.Index:
        return self.labels if self.keep is None else self.labels[self.keep]

    def numeric_columns(
        self, only: Container[Hashable] | None = None
    ) -> Iterator[tuple[Hashable, np.ndarray]]:
        for variables in self.sets.values():
            for part in variables.numerics:
                for name, column in zip(part.names, part.values.T, strict=True):
                    if only is None or name in only:
                        yield name, column if self.keep is None else column[self.keep]


def gather(given: dict[str, Any], data: Any, weight_kind: str, missing: str) -> Inputs:
    """`given` has x and y, and covariates and weights that may be None."""
    check_choice("weight_kind", weight_kind, WEIGHT_KINDS)
    check_choice("missing", missing, MISSING_POLICIES)
    for role in ("x", "y"):
        if given[role] is None:
            raise DataError(f"{role} is missing. The analysis needs both sets, x and y.")
    if weight_kind == "frequency" and given["weights"] is None:
        raise DataError("The weight kind is 'frequency', but no weights were given. Name them too.")
    frame = None if data is None else as_frame(data, "data")
    tables = {
        role: table
        for role, values in given.items()
        if values is not None and (table := read_variables(values, frame, role)).parts
    }
    tables, labels, notes = pair_rows(tables)
    notes = reading_notes([data, *given.values()]) + notes
    return Inputs(tables, row_labels(labels, tables["x"].n_rows), weight_kind, missing, notes)


def select_rows(inputs: Inputs, assume_complete: bool = False) -> Dataset:
    """Leave out incomplete rows and those of weight zero, and code the factors on the rest.

    Looking for gaps costs a pass over the data. With `assume_complete` it is skipped unless rows
    will be left out anyway, and the caller must notice non-finite results and ask again.
    """
    labels, notes = inputs.labels, list(inputs.notes)
    parts = [part for table in inputs.tables.values() for part in table.parts]
    keep = weights = None
    if not len(labels):
        raise DataError("The data have no rows. Check the table, and any filter applied to it.")
    weight_table = inputs.tables.get("weights")
    if not assume_complete or _has_gaps(parts, weight_table):
        keep = _complete_rows(parts, inputs, notes)
    cases = None if keep is None else keep.astype(float)

    if weight_table is not None:
        weights = checked_weights(weight_table, inputs.weight_kind, labels)
        if keep is not None:
            if len(zero := labels[keep & (weights == 0)]):
                message = f"Left out {counted(len(zero), 'row')} of weight 0: {preview(zero)}."
                notes.append(Note("zero_weights", message))
            keep = keep & (weights > 0)
            weights, cases = np.where(keep, weights, 0.0), keep.astype(float)
            if not keep.any():
                raise DataError("Every complete row has weight 0. Check the weights.")
        weights, note = scaled_weights(weights, inputs.weight_kind)
        notes.append(note)
        if inputs.weight_kind == "frequency":
            cases = weights

    sets = {
        role: _coded(inputs.tables.get(role, NO_COVARIATES), cases, notes)
        for role in ("covariates", "x", "y")
    }
    n = len(labels) if cases is None else int(cases.sum())
    return Dataset(sets, labels, keep, weights, n, notes)


def _has_gaps(parts: list[Part], weights: Variables | None) -> bool:
    if any(part.codes.min() < 0 for part in parts if isinstance(part, Factor)):
        return True
    return weights is not None and not all(
        part.values.min() > 0 and part.values.max() < np.inf for part in weights.numerics
    )


def _complete_rows(parts: list[Part], inputs: Inputs, notes: list[Note]) -> BoolArray:
    labels = inputs.labels
    if inputs.missing == "raise":
        refuse_missing(parts, labels)
    incomplete, gaps = missing_cells(parts, labels)
    worst = ", ".join(f"{quote(name)} ({count:,})" for name, count in gaps.most_common(5))
    where = f"Gaps by column: {worst}{' and others' if len(gaps) > 5 else ''}."
    if incomplete.all():
        raise DataError(f"No row is complete. {where} Leave out the emptiest columns.")
    if gaps:
        notes.append(
            Note(
                "incomplete_rows",
                f"Dropped {incomplete.sum():,} of {len(labels):,} rows for missing values: "
                f"{preview(labels[incomplete])}. {where}",
            )
        )
    return ~incomplete


def _coded(table: Variables, cases: FloatArray | None, notes: list[Note]) -> Variables:
    parts: list[Part] = []
    for part in table.parts:
        if isinstance(part, Factor):
            part, found = with_observed_levels(part, cases)
        else:
            found = lone_value_notes(part, cases)
        parts.append(part)
        notes.extend(found)
    return Variables(parts, table.n_rows, table.labels, table.named)
