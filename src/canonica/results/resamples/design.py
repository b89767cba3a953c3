"""`PermutationDesign`: which rows may change places under the null hypothesis."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from canonica.arrays import IntArray
from canonica.data.dataset import Dataset
from canonica.data.row_groups import group_codes
from canonica.errors import DataError, OptionError, check_choice, check_count
from canonica.inference.arrangements import (
    Arrangements,
    Explicit,
    Moves,
    Restricted,
    Stack,
    layouts,
)

Kind = Literal["free", "series", "grid", "none"]
KINDS = ("free", "series", "grid", "none")
WORDS = {"free": "shuffled", "series": "shifted as a series", "grid": "shifted as a grid"}


@dataclass(frozen=True, kw_only=True, eq=False)
class PermutationDesign:
    """Which rows a permutation test may exchange. By default, any.

    Parameters
    ----------
    blocks
        Labels, or a column name. Nothing ever moves from one block to another.
    groups
        Labels, or a column name, for plots or families. A whole group changes places with another
        of its size, in its block.
    between
        How the groups move: "free" (the default), "series", "grid" or "none".
    within
        How rows move inside their group or, without groups, their block. The default is "none"
        with groups and "free" without. A "series" is shifted around a circle, in row order.
    grid_shape
        The rows and columns of a "grid", whose units are listed row by row.
    mirror
        Whether a series or grid may also be reversed.
    matrix
        In place of all the above: one row for each permutation, of positions counted from 0.
    """

    blocks: Any = None
    groups: Any = None
    between: Kind | None = None
    within: Kind | None = None
    grid_shape: tuple[int, int] | None = None
    mirror: bool = False
    matrix: Any = None

    def __post_init__(self) -> None:
        for option, kind in zip(("between", "within"), self._kinds, strict=True):
            check_choice(option, kind, KINDS)
        if self.grid_shape is not None:
            object.__setattr__(self, "grid_shape", tuple(np.ravel(self.grid_shape).tolist()))
        given = [
            name for name, value in vars(self).items() if value is not None and value is not False
        ]
        if self.matrix is not None and len(given) > 1:
            raise OptionError(
                f"A matrix of permutations is the whole design. Leave out {given[0]}."
            )
        if self.between is not None and self.groups is None:
            raise OptionError("between says how groups move, so it needs groups.")
        if self.mirror and not {"series", "grid"} & set(self._kinds):
            raise OptionError("mirror applies only to a series or a grid.")
        if len(self.grid_shape or ()) != 2 * ("grid" in self._kinds):
            raise OptionError(
                "A grid needs grid_shape, its rows and columns; nothing else takes it."
            )
        for length in self.grid_shape or ():
            check_count("grid_shape", length, 1, 10**9)

    def __str__(self) -> str:
        if self.matrix is not None:
            return "the permutations given"
        between, within = self._kinds
        moves = [f"whole groups of equal size {WORDS[between]}"] if between != "none" else []
        if within != "none":
            moves.append(f"rows {WORDS[within]}{'' if self.groups is None else ' within groups'}")
        blocks = "" if self.blocks is None else " within blocks"
        return (
            f"{' and '.join(moves) or 'nothing moved'}{blocks}{', or reversed' * bool(self.mirror)}"
        )

    @property
    def _kinds(self) -> tuple[str, str]:
        if self.groups is None:
            return self.between or "none", self.within or "free"
        return self.between or "free", self.within or "none"

    def _arrangements(self, dataset: Dataset, rows: IntArray) -> Arrangements:
        """`rows` gives each case's place among the kept rows."""
        if self.matrix is not None:
            return Explicit(_checked_matrix(self.matrix, len(rows)))
        if dataset.are_frequencies and {"series", "grid"} & set(self._kinds):
            raise DataError("Rows with frequency weights form no series or grid. List each case.")
        blocks, groups = (self._codes(option, dataset, rows) for option in ("blocks", "groups"))
        between, within = self._kinds
        found = layouts(blocks, groups)
        n_groups = sum(own.shape[0] * own.shape[1] for own in found)
        if self.groups is not None and n_groups > groups.max() + 1:
            raise DataError(
                "A group lies in several blocks, so it cannot move whole. Leave out the blocks "
                "or, if groups are numbered afresh in each block, give each a label of its own."
            )
        if between in ("series", "grid") and sum(map(len, found)) > blocks.max() + 1:
            raise DataError(
                f"A {between} of groups needs groups of one size. Check whether rows were dropped."
            )
        stacks = [
            Stack(own, self._moves(between, own.shape[1]), self._moves(within, own.shape[2]))
            for own in found
        ]
        return Restricted(len(rows), stacks)

    def _codes(self, option: str, dataset: Dataset, rows: IntArray) -> IntArray:
        given = getattr(self, option)
        return np.zeros_like(rows) if given is None else group_codes(given, dataset, option)[rows]

    def _moves(self, kind: str, size: int) -> Moves:
        shape = {"series": (size,), "grid": tuple(self.grid_shape or ())}.get(kind, ())
        if shape and math.prod(shape) != size:
            raise DataError(
                f"A {shape[0]} by {shape[1]} grid has {math.prod(shape):,} cells, but there are "
                f"{size:,} to put in it. Check grid_shape, and whether rows were dropped."
            )
        return Moves(kind, size, shape, self.mirror)


def _checked_matrix(given: Any, n: int) -> IntArray:
    try:
        matrix = np.asarray(given, dtype=float)
    except (ValueError, TypeError):
        raise OptionError("The permutations must be a matrix of row positions.") from None
    if matrix.ndim != 2 or matrix.shape[1] != n or not len(matrix):
        raise DataError(
            f"The permutations have shape {matrix.shape}. They need one row for each permutation, "
            f"and a column for each of the {n:,} cases used."
        )
    if len(wrong := np.flatnonzero((np.sort(matrix, axis=1) != np.arange(n)).any(axis=1))):
        raise DataError(
            f"Permutation {wrong[0] + 1} does not hold each position from 0 to {n - 1} once. If "
            "they are counted from 1, as in R, subtract 1."
        )
    return matrix.astype(np.intp)
