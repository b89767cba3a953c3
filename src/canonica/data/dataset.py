"""Choose the rows and columns that an analysis uses."""

from collections.abc import Callable, Collection, Container, Hashable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray, Columns, FloatArray
from canonica.data.cells import Gaps, find_gaps, lone_value_notes, refuse_gaps, rows_with_gaps
from canonica.data.factors import with_observed_levels
from canonica.data.inputs import Inputs, Source
from canonica.data.stand_ins import StandIn
from canonica.data.terms import Design
from canonica.data.variables import Factor, Part, Variables
from canonica.data.weights import checked_weights, scaled_weights
from canonica.errors import DataError, NeedsRowsError
from canonica.notes import Note, counted, preview, quote

NO_VARIABLES = Variables([], 0)
SPECIES = "the species table"
"""A role that has a say in which rows are used, but is kept elsewhere."""


@dataclass(frozen=True)
class Streamed:
    """What was counted of rows that were not kept.

    The sets of such a data set hold no rows. A numeric column has only a few of its values, its
    extremes among them, and a factor has one code for each level that was read.
    """

    n_dropped: int
    is_weighted: bool
    cases: list[FloatArray]
    """For each factor, how many cases each of those levels has."""


@dataclass(frozen=True)
class Dataset:
    sets: dict[str, Variables]
    """The covariates, then each set."""
    labels: pd.Index
    n: int
    """The number of cases: rows kept, or their frequencies added up."""
    notes: list[Note]
    keep: BoolArray | None = None
    weights: FloatArray | None = None
    are_frequencies: bool = False
    gaps: Gaps = field(default_factory=dict)
    descriptions: dict[Hashable, str] = field(default_factory=dict)
    designs: dict[str, Design] = field(default_factory=dict)
    source: Source = field(default_factory=Source)
    stand_in: StandIn | None = None
    streamed: Streamed | None = None

    @property
    def is_labelled(self) -> bool:
        return any(variables.labels is not None for variables in self.sets.values())

    @property
    def has_cases(self) -> bool:
        return self.stand_in is None or self.stand_in.cases is not None

    @property
    def names(self) -> list[Hashable]:
        return [name for variables in self.sets.values() for name in variables.names]

    @property
    def sources(self) -> list[Hashable]:
        return [name for variables in self.sets.values() for name in variables.sources]

    @property
    def pieces(self) -> list[Columns]:
        return [piece for variables in self.sets.values() for piece in variables.pieces]

    @property
    def kept(self) -> BoolArray | slice:
        self.require_rows("rows")
        return slice(None) if self.keep is None else self.keep

    @property
    def n_dropped(self) -> int:
        if self.streamed:
            return self.streamed.n_dropped
        return 0 if self.keep is None else int(np.count_nonzero(~self.keep))

    @property
    def dropped_labels(self) -> pd.Index:
        self.require_rows("labels of the rows")
        return self.labels[:0] if self.keep is None else self.labels[~self.keep]

    @property
    def is_weighted(self) -> bool:
        return self.streamed.is_weighted if self.streamed else self.weights is not None

    def require_rows(self, wanted: str) -> None:
        if self.streamed:
            raise NeedsRowsError(wanted)

    @property
    def kept_labels(self) -> pd.Index:
        return self.labels[self.kept]

    def kept_weights(self) -> tuple[FloatArray, FloatArray]:
        """Each kept row's weight, and the number of cases that it stands for."""
        self.require_rows("rows")
        weights = np.ones(self.n) if self.weights is None else self.weights[self.kept]
        return weights, weights if self.are_frequencies else np.ones(len(weights))

    def matrix(self) -> FloatArray:
        """A copy of the kept rows, with NaN in the gaps."""
        parts = [part for variables in self.sets.values() for part in variables.parts]
        return np.concatenate([part.with_gaps()[self.kept] for part in parts], axis=1, dtype=float)

    def numeric_columns(
        self, only: Container[Hashable] | None = None
    ) -> Iterator[tuple[Hashable, np.ndarray]]:
        for variables in self.sets.values():
            for part in variables.numerics:
                for name, column in zip(part.names, part.values.T, strict=True):
                    if only is None or name in only:
                        yield name, column if self.keep is None else column[self.keep]


def select_rows(
    inputs: Inputs, assume_complete: bool = False, excluded: BoolArray | None = None
) -> Dataset:
    """Leave out incomplete rows and those of weight zero, and code the factors on the rest.

    Looking for gaps costs a pass over the data. With `assume_complete` it is skipped unless rows
    will be left out anyway, and the caller must notice non-finite results and ask again.
    """
    labels, notes, tables = inputs.labels, list(inputs.notes), dict(inputs.tables)
    if not len(labels):
        raise DataError("The data have no rows. Check the table, and any filter applied to it.")
    keep = weights = cases = None
    gaps: Gaps = {}
    if not assume_complete or _has_gaps(tables):
        gaps = find_gaps(_parts(tables), labels)
        if inputs.max_missing is not None:
            shares = partial(_missing_shares, labels)
            tables = without_emptiest(tables, shares, inputs.max_missing, notes)
        keep = _usable_rows(tables, gaps, inputs, notes)
        keep = keep if excluded is None else keep & ~excluded

    are_frequencies = inputs.weight_kind == "frequency"
    if "weights" in tables:
        weights = checked_weights(tables.pop("weights"), inputs.weight_kind, labels)
        if keep is not None:
            keep = _with_weight(keep, weights, labels, notes)
            weights = np.where(keep, weights, 0.0)
        weights, note = scaled_weights(weights, inputs.weight_kind)
        notes.append(note)
    if are_frequencies:
        cases = weights
    elif keep is not None:
        cases = keep.astype(float)

    tables.pop(SPECIES, None)
    tables = {"covariates": NO_VARIABLES} | tables
    sets = {role: _coded(table, cases, notes) for role, table in tables.items()}
    n = len(labels) if cases is None else int(cases.sum())
    about = inputs.descriptions, inputs.designs, inputs.source
    return Dataset(sets, labels, n, notes, keep, weights, are_frequencies, gaps, *about)


def _parts(tables: dict[str, Variables]) -> list[Part]:
    return [part for table in tables.values() for part in table.parts]


def _has_gaps(tables: dict[str, Variables]) -> bool:
    if any(part.codes.min() < 0 for part in _parts(tables) if isinstance(part, Factor)):
        return True
    return "weights" in tables and not all(
        part.values.min() > 0 and part.values.max() < np.inf for part in tables["weights"].numerics
    )


def _missing_shares(labels: pd.Index, table: Variables) -> dict[Hashable, float]:
    return {name: len(rows) / len(labels) for name, rows in find_gaps(table.parts, labels).items()}


def without_emptiest(
    tables: dict[str, Variables],
    shares_of: Callable[[Variables], dict[Hashable, float]],
    limit: float,
    notes: list[Note],
) -> dict[str, Variables]:
    kept = dict(tables)
    for role, table in tables.items():
        empty = {name: share for name, share in shares_of(table).items() if share > limit}
        if not empty or role == "weights":
            continue
        listed = ", ".join(f"{quote(name)} ({share:.0%})" for name, share in empty.items())
        if role != "covariates" and len(empty) == len(table.sources):
            raise DataError(f"All of {role} is missing too often: {listed}. Raise max_missing.")
        message = (
            f"Dropped from {role}, as missing in more than {100 * limit:g}% of rows: {listed}."
        )
        notes.append(Note("mostly_missing", message))
        kept[role] = table.only(set(table.sources) - set(empty))
    return kept


def _usable_rows(
    tables: dict[str, Variables], gaps: Gaps, inputs: Inputs, notes: list[Note]
) -> BoolArray:
    labels = inputs.labels
    used = {name for table in tables.values() for name in table.sources}
    gaps = {name: rows for name, rows in gaps.items() if name in used}
    if inputs.missing == "raise":
        refuse_gaps(gaps, labels)
    if inputs.missing == "em":
        unusable = _empty_or_unweighted(tables, labels)
    else:
        unusable = rows_with_gaps(gaps, len(labels))
    counts = {name: len(rows) for name, rows in gaps.items()}
    notes += incomplete_notes(labels[unusable], len(labels), counts)
    return ~unusable


def incomplete_notes(
    dropped: Collection[object], n_rows: int, gaps: dict[Hashable, int]
) -> list[Note]:
    if not len(dropped):
        return []
    worst = sorted(filter(gaps.get, gaps), key=lambda name: -gaps[name])
    listed = ", ".join(f"{quote(name)} ({gaps[name]:,})" for name in worst[:5])
    where = f"Gaps by column: {listed}{' and others' if len(worst) > 5 else ''}."
    if len(dropped) == n_rows:
        raise DataError(f"No row is complete. {where} Leave out the emptiest columns.")
    message = f"Dropped {len(dropped):,} of {n_rows:,} rows for missing values: {preview(dropped)}."
    return [Note("incomplete_rows", f"{message} {where}")]


def _empty_or_unweighted(tables: dict[str, Variables], labels: pd.Index) -> BoolArray:
    """EM can use any row that has a weight and at least one value of a set."""
    parts = _parts(
        {role: own for role, own in tables.items() if role not in ("weights", "covariates")}
    )
    empty = np.all([np.isnan(part.with_gaps()).all(axis=1) for part in parts], axis=0)
    unweighted = find_gaps(tables.get("weights", NO_VARIABLES).parts, labels)
    return empty | rows_with_gaps(unweighted, len(labels))


def _with_weight(
    keep: BoolArray, weights: FloatArray, labels: pd.Index, notes: list[Note]
) -> BoolArray:
    weighted = keep & (weights > 0)
    notes += zero_weight_notes(labels[keep & (weights == 0)], int(weighted.sum()))
    return weighted


def zero_weight_notes(zero: Collection[object], n_others: int) -> list[Note]:
    if not n_others:
        raise DataError("Every complete row has weight 0. Check the weights.")
    message = f"Left out {counted(len(zero), 'row')} of weight 0: {preview(zero)}."
    return [Note("zero_weights", message)] if len(zero) else []


def _coded(table: Variables, cases: FloatArray | None, notes: list[Note]) -> Variables:
    parts: list[Part] = []
    for part in table.parts:
        if isinstance(part, Factor):
            part, found = with_observed_levels(part, cases)
        else:
            found = lone_value_notes(part, cases)
        parts.append(part)
        notes.extend(found)
    return Variables(parts, table.n_rows, table.labels, table.named, table.offered)
