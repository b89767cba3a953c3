"""Turn any piece into the same columns, and choose its rows as a whole table's are chosen."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from canonica.arrays import BoolArray, Columns, FloatArray
from canonica.data.annotations import reading_notes
from canonica.data.cells import Gaps, find_gaps, refuse_gaps, rows_with_gaps
from canonica.data.dataset import SPECIES
from canonica.data.factors import with_levels
from canonica.data.frames import read_column
from canonica.data.species import SpeciesTable, read_species
from canonica.data.streams.levels import refuse_mixture
from canonica.data.streams.pieces import HEAD_ROWS, PIECE_CELLS
from canonica.data.streams.roles import Role
from canonica.data.variables import Factor, Numeric, Part, Variables
from canonica.data.weights import checked_weights
from canonica.notes import Note

Profiles = Callable[[SpeciesTable], tuple[FloatArray, FloatArray | None]]
"""From complete rows of species to the values that are analysed, and any weights of the rows."""


@dataclass(frozen=True)
class Coded:
    """The rows of a piece that are used."""

    parts: list[Part]
    labels: pd.Index
    weights: FloatArray | None
    n_read: int
    gaps: Gaps
    left_out: dict[str, pd.Index]
    """The labels of other rows, by the code of the note that they get."""
    notes: list[Note]
    """Those of the reader."""

    @property
    def columns(self) -> list[Columns]:
        return list(Variables(self.parts, len(self.labels)).pieces)


@dataclass(frozen=True)
class Coding:
    roles: dict[str, Role]
    tables: dict[str, Variables]
    """The columns of each role, with no rows: the covariates, then each set, then any weights."""
    categories: dict[Hashable, list[Hashable]]
    """Of the table's own columns, as designs must see them."""
    missing: str
    weight_kind: str
    profiles: Profiles | None = None
    drops_empty_rows: bool = False
    weight_scale: float = 1.0
    observed: dict[int, Factor] = field(default_factory=dict)
    """By position, the factors that lose levels. Their codes are those of the earlier levels."""

    @property
    def sets(self) -> dict[str, Variables]:
        return {role: own for role, own in self.tables.items() if role != "weights"}

    def code(self, piece: pd.DataFrame) -> Iterator[Coded]:
        """In runs that are short enough for interactions to fit in memory."""
        width = sum(len(part.names) for own in self.tables.values() for part in own.numerics)
        step = max(3 * PIECE_CELLS // max(width, 1), HEAD_ROWS)
        piece = piece.copy(deep=False)
        for name, levels in self.categories.items():
            codes = with_levels(name, piece[name], levels).codes
            piece[name] = pd.Categorical.from_codes(codes, pd.Index(levels, tupleize_cols=False))
        for start in range(0, len(piece), step):
            yield self._coded(piece.iloc[start : start + step])

    def _coded(self, piece: pd.DataFrame) -> Coded:
        labels = piece.index
        tables = {role: self._read(role, piece) for role in self.tables}
        gaps = find_gaps([part for own in tables.values() for part in own], labels)
        if self.missing == "raise":
            refuse_gaps(gaps, labels)
        keep = ~rows_with_gaps(gaps, len(labels))
        left_out, weights = {"incomplete_rows": labels[~keep]}, None
        if given := tables.pop("weights", None):
            weights = checked_weights(Variables(given, len(labels)), self.weight_kind, labels)
            left_out["zero_weights"] = labels[keep & (weights == 0)]
            keep &= weights > 0
            weights = weights[keep]
        if self.drops_empty_rows:
            empty = _are_zeros(tables[SPECIES][0])
            left_out["empty_rows"] = labels[empty]
            keep &= ~empty

        parts = [part for own in tables.values() for part in own]
        if not keep.all():
            parts, labels = [part.take(np.flatnonzero(keep)) for part in parts], labels[keep]
        for position, fewer in self.observed.items():
            factor = parts[position]
            assert isinstance(factor, Factor)
            parts[position] = replace(fewer, codes=fewer.codes[factor.codes])
        if self.profiles and len(labels):
            names = parts[-1].names
            species = SpeciesTable(parts[-1].with_gaps(), pd.Index(names), labels, named=True)
            values, weights = self.profiles(species)
            parts[-1] = Numeric(names, values)
        weights = None if weights is None else weights * self.weight_scale
        notes = reading_notes([piece], self.tables.values())
        return Coded(parts, labels, weights, len(piece), gaps, left_out, notes)

    def _read(self, role: str, piece: pd.DataFrame) -> list[Part]:
        if role not in self.roles:
            return []
        if role == SPECIES:
            return [species_part(self.roles[role], piece)]
        columns = self.roles[role].read(piece)
        return [_like(part, columns) for part in self.tables[role].parts]


def species_table(role: Role, piece: pd.DataFrame) -> SpeciesTable:
    if role.design is not None:
        return read_species(role.design.table(piece), None)
    table = read_species(piece[list(role.columns)], None)
    return replace(table, names=pd.Index(role.columns.values()), named=role.named)


def species_part(role: Role, piece: pd.DataFrame) -> Numeric:
    table = species_table(role, piece)
    return Numeric(table.names.tolist(), table.values.astype(float, copy=False))


def _are_zeros(part: Part) -> BoolArray:
    return np.asarray(~part.with_gaps().any(axis=1))


def _like(known: Part, columns: dict[Hashable, pd.Series]) -> Part:
    if isinstance(known, Factor):
        return with_levels(known.name, columns[known.name], known.levels)
    name = known.names[0]
    part = read_column(name, columns[name])
    if isinstance(part, Numeric):
        return part
    if (filled := part.codes >= 0).any():
        row = int(filled.argmax())
        refuse_mixture(name, part.levels[part.codes[row]], columns[name].index[row])
    return Numeric([name], np.full((len(filled), 1), np.nan))
