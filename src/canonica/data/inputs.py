"""Gather the caller's tables, names or formula into sets of variables that share their rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import pandas as pd

from canonica.data.annotations import reading_notes, variable_labels
from canonica.data.frames import Frame, as_frame, read_variables
from canonica.data.pairing import pair_rows
from canonica.data.terms import Design
from canonica.data.variables import Variables, row_labels
from canonica.data.weights import WEIGHT_KINDS
from canonica.errors import DataError, OptionError, check_choice
from canonica.notes import Note

MISSING_POLICIES = ("drop", "raise", "em")


@dataclass(frozen=True)
class Source:
    """The caller's `data`, in which blocks and groups can be named later."""

    frame: Frame | None = None

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        """A saved fit must not carry the columns that it never used, such as patients' names."""
        return type(self), ()


@dataclass(frozen=True)
class Inputs:
    """The tables by role, paired row by row, before any row is left out."""

    tables: dict[str, Variables]
    labels: pd.Index
    weight_kind: str
    missing: str
    max_missing: float | None
    notes: list[Note]
    descriptions: dict[Hashable, str]
    designs: dict[str, Design]
    source: Source


def gather(
    given: dict[str, Any],
    data: Any = None,
    weight_kind: str = "analytic",
    missing: str = "drop",
    max_missing: float | None = None,
) -> Inputs:
    """`given` has the sets, and may have covariates and weights, which may be None."""
    check_options(given, weight_kind, missing, max_missing)
    frame = None if data is None else as_frame(data, "data")
    given = with_formula(given, frame)
    designs = {role: own for role, own in given.items() if isinstance(own, Design)}

    tables = {}
    for role, values in given.items():
        if is_given(role, values):
            table = read_variables(values.table(frame) if role in designs else values, frame, role)
            if table.parts:
                tables[role] = table
    tables, labels, notes = pair_rows(tables)
    sources = [data, *given.values()]
    return Inputs(
        tables,
        row_labels(labels, next(iter(tables.values())).n_rows),
        weight_kind,
        missing,
        max_missing,
        reading_notes(sources, tables.values()) + notes,
        variable_labels(sources),
        designs,
        Source(frame),
    )


def check_options(
    given: dict[str, Any], weight_kind: str, missing: str, max_missing: float | None
) -> None:
    check_choice("weight_kind", weight_kind, WEIGHT_KINDS)
    check_choice("missing", missing, MISSING_POLICIES)
    if max_missing is not None and not (isinstance(max_missing, Real) and 0 <= max_missing < 1):
        raise OptionError(f"max_missing must be a share from 0 to below 1, not {max_missing!r}.")
    if weight_kind == "frequency" and given.get("weights") is None:
        raise DataError("The weight kind is 'frequency', but no weights were given. Name them too.")


def is_given(role: str, values: Any) -> bool:
    """Only covariates and weights may be left out."""
    if values is None and role not in ("covariates", "weights"):
        raise DataError(f"{role} is missing. Give it one or more variables.")
    return values is not None


def with_formula(given: dict[str, Any], frame: Frame | None) -> dict[str, Any]:
    """A formula stands in the place of x, with no y. A column's name is never one."""
    formula = given.get("x")
    if not isinstance(formula, str) or "~" not in formula or given.get("y", "") is not None:
        return given
    if frame is None:
        raise DataError("A formula names columns, so pass their table as data=.")
    if formula in frame.names:
        return given

    from canonica.data.formulas import SHAPE, formula_designs

    designs = formula_designs(formula, frame)
    if "y" not in designs:
        raise OptionError(f"The formula needs variables on both sides of '~'. {SHAPE}")
    if "covariates" in designs and given.get("covariates") is not None:
        raise OptionError(
            "Give the covariates after '|' in the formula or as covariates=, not both."
        )
    return given | {"x": None} | designs
