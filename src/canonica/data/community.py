"""Pair a species table with its predictors, and choose the rows that an ordination uses."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from canonica.arrays import FloatArray, IntArray, is_sparse
from canonica.data.annotations import reading_notes
from canonica.data.dataset import SPECIES, Dataset, select_rows
from canonica.data.distance_matrices import refuse_distances
from canonica.data.frames import as_frame
from canonica.data.inputs import gather
from canonica.data.species import SpeciesTable, read_species
from canonica.data.strays import stray_predictors, stray_species
from canonica.data.streams.pieces import is_streamed
from canonica.data.terms import Design
from canonica.data.variables import Numeric, Part, Variables
from canonica.errors import DataError, OptionError, check_choice
from canonica.notes import Note, counted, preview, quote


@dataclass(frozen=True)
class Request:
    """What the caller gave. `sets` has the covariates, and x or the sets of a partitioning."""

    species: Any
    sets: dict[str, Any]
    data: Any
    missing: str
    empty_rows: str

    def __post_init__(self) -> None:
        check_choice("missing", self.missing, ("drop", "raise"))
        check_choice("empty_rows", self.empty_rows, ("raise", "drop"))

    @property
    def is_streamed(self) -> bool:
        return is_streamed(self.data, self.species, *self.sets.values())

    def with_formulas(self) -> "Request":
        """A formula stands in the place of a set, or with two sides in that of the species."""
        given = {"y": self.species} | self.sets
        frame = None if self.data is None else as_frame(self.data, "data")
        for role, formula in list(given.items()):
            if not isinstance(formula, str) or "~" not in formula:
                continue
            if frame is None:
                raise DataError("A formula names columns, so pass their table as data=.")
            if formula in frame.names:
                continue

            from canonica.data.formulas import formula_designs

            found: dict[str, Design] = formula_designs(formula, frame)
            if ("y" in found) != (role == "y"):
                raise OptionError(
                    "Give the species table and then a formula such as '~ pH + use | block', or "
                    "only a formula with the responses on its left."
                )
            given[role] = None
            for side, design in found.items():
                target = role if side == "x" and role != "y" else side
                if given.get(target) is not None:
                    raise OptionError(f"Give {target} in the formula or beside it, not both.")
                given[target] = design
        return replace(self, species=given.pop("y"), sets=given)

    def table(self) -> SpeciesTable:
        return read_species(
            self.species, None if self.data is None else as_frame(self.data, "data")
        )


@dataclass(frozen=True)
class Community:
    dataset: Dataset
    species: SpeciesTable
    """Only the rows used."""
    totals: FloatArray
    """Of those rows."""


def read_community(
    request: Request, table: SpeciesTable, needs_totals: str | None, are_counts: bool
) -> Community:
    """`needs_totals` names the step that cannot take an empty row, if any."""
    with np.errstate(invalid="ignore", over="ignore"):
        totals = np.asarray(table.values.sum(axis=1, dtype=float))
    refuse_distances(table)
    notes = stray_species(table, totals, are_counts)
    dataset, rows = pair_sites(request, table, totals, needs_totals)
    dataset = replace(dataset, notes=dataset.notes + notes)
    used = table.rows(rows, dataset.kept_labels)
    _refuse_shared(used, dataset)
    return Community(dataset, used, totals[rows])


def pair_sites(
    request: Request,
    table: SpeciesTable,
    totals: FloatArray | None = None,
    needs_totals: str | None = None,
) -> tuple[Dataset, IntArray]:
    """The predictors, and the place in the table of each row that is used."""
    n = table.values.shape[0]
    parts: list[Part] = [Numeric(["row"], np.arange(n)[:, None])]
    if totals is not None and not np.isfinite(totals).all():
        parts += columns_with_gaps(table, totals)
    sets = {role: given for role, given in request.sets.items() if given is not None}
    stand_in = Variables(parts, n, table.labels)
    inputs = gather({SPECIES: stand_in} | sets, request.data, missing=request.missing)
    rows = inputs.tables[SPECIES].numerics[0].values[:, 0]

    notes, empty = reading_notes([request.species]), np.zeros(len(rows), dtype=bool)
    if totals is not None and (needs_totals or request.empty_rows == "drop"):
        empty = totals[rows] == 0
        empty[empty] = abs(table.values[rows[empty]]).sum(axis=1) == 0
    if len(sites := inputs.labels[empty]):
        notes += empty_row_notes(request, needs_totals, sites, bool(empty.all()))
    dataset = select_rows(inputs, excluded=empty)
    if dataset.n < 2:
        raise DataError(f"An ordination needs at least 2 rows, and {dataset.n} can be used.")

    nothing = Variables([Numeric([], np.empty((len(rows), 0)))], len(rows))
    roles = {role: own for role, own in dataset.sets.items() if role != "covariates"}
    roles = roles or {"x": nothing}
    if table.labels is not None:  # so that blocks are paired by label too
        roles = {role: replace(own, labels=inputs.labels) for role, own in roles.items()}
    dataset = replace(
        dataset,
        sets={"covariates": dataset.sets["covariates"]} | roles,
        notes=list(dict.fromkeys(notes + dataset.notes + stray_predictors(dataset))),
    )
    return dataset, rows[dataset.kept]


def empty_row_notes(
    request: Request, needs_totals: str | None, sites: Collection[object], are_all: bool
) -> list[Note]:
    found = f"{counted(len(sites), 'row')} of all zeros: {preview(sites)}"
    if request.empty_rows == "raise" or are_all:
        raise DataError(
            f"{needs_totals or 'The analysis'} needs a positive total in every row, but there "
            f"{'is' if len(sites) == 1 else 'are'} {found}. Remove them, or pass "
            "empty_rows='drop' (--empty-rows drop)."
        )
    return [Note("empty_rows", f"Dropped {found}.")]


def columns_with_gaps(table: SpeciesTable, totals: FloatArray) -> list[Numeric]:
    values = table.values
    if not is_sparse(values) and np.isnan(totals).mean() > 0.25:
        present = values[~np.isnan(values)]
        if (present > 0).all() and present.size < 0.9 * values.size:
            raise DataError(
                f"The species table has no zeros but {values.size - present.size:,} blank cells, "
                "which would be read as missing. If they are absences, fill them in with "
                ".fillna(0) (--blank-is-zero). If they are missing, drop those rows first."
            )
    with np.errstate(invalid="ignore", over="ignore"):
        positions = np.flatnonzero(~np.isfinite(values.sum(axis=0))).tolist()
    return [Numeric([table.names[j]], table.column(j)[:, None]) for j in positions]


def _refuse_shared(table: SpeciesTable, dataset: Dataset) -> None:
    for name, column in dataset.numeric_columns(only=table.names):
        if np.ptp(column) and np.array_equal(
            column, table.column(table.names.tolist().index(name))
        ):
            raise DataError(
                f"{quote(name)} is both a response and a predictor or covariate, so it would "
                "explain itself. Remove it from one of them."
            )
