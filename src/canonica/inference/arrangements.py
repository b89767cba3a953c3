"""The rearrangements of rows that a sampling design allows: counted, listed or drawn."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from canonica.arrays import IntArray

# Past this, only the fact that there are very many matters.
MANY = 10**18
SORTED_SHUFFLE = 2**13


class Arrangements(Protocol):
    @property
    def count(self) -> int:
        """How many there are, the observed one included; at most MANY."""

    def listed(self, span: slice) -> IntArray:
        """Some of the others, in a fixed order. Row i of a rearranged table is its row [., i]."""

    def drawn(self, rng: np.random.Generator, count: int) -> IntArray: ...

    def orbits(self) -> IntArray:
        """A label for each row, shared by the rows that can take each other's places."""


@dataclass(frozen=True)
class Moves:
    """How `size` units may move: "free", "none", or on a torus of this `shape`."""

    kind: str
    size: int
    shape: tuple[int, ...] = ()
    mirror: bool = False

    @property
    def count(self) -> int:
        if self.kind == "free":
            return min(math.factorial(min(self.size, 21)), MANY)
        return math.prod(self._steps)

    def numbered(self, numbers: IntArray) -> IntArray:
        """The moves with these numbers, along a new last axis. Number 0 moves nothing."""
        if self.kind == "free":
            return self._all_orders[numbers]
        places = np.zeros((*numbers.shape, self.size), dtype=np.intp)
        if not self.shape:
            return places + np.arange(self.size)
        coordinates = np.unravel_index(np.arange(self.size), self.shape)
        steps = np.unravel_index(numbers[..., None], self._steps)
        for length, coordinate, step in zip(self.shape, coordinates, steps, strict=True):
            places = (
                places * length
                + np.where(step < length, step + coordinate, step - coordinate) % length
            )
        return places

    def drawn(self, rng: np.random.Generator, shape: tuple[int, ...]) -> IntArray:
        if self.kind != "free":
            return self.numbered(rng.integers(self.count, size=shape))
        places = np.arange(self.size)
        if self.size > SORTED_SHUFFLE:
            return rng.permuted(np.tile(places, (*shape, 1)), axis=-1)
        # Sorting random keys, with the places in their lowest bits, is quicker than shuffling.
        keys = rng.bit_generator.random_raw((*shape, self.size)).view(np.int64)
        keys &= -SORTED_SHUFFLE
        keys |= places
        keys.sort()
        keys &= SORTED_SHUFFLE - 1
        return keys

    @property
    def _steps(self) -> tuple[int, ...]:
        return tuple(length * (2 if self.mirror and length > 2 else 1) for length in self.shape)

    @cached_property
    def _all_orders(self) -> IntArray:
        return np.array(list(itertools.permutations(range(self.size))))


@dataclass(frozen=True)
class Stack:
    """Blocks of the same layout. `rows` is indexed by block, group and place in the group."""

    rows: IntArray
    between: Moves
    within: Moves

    def moved(self, between: IntArray, within: IntArray) -> IntArray:
        blocks, groups, size = self.rows.shape
        starts = (np.arange(blocks)[:, None] * groups + between) * size
        return self.rows.take(starts[..., None] + within)


@dataclass(frozen=True)
class Restricted:
    n_rows: int
    stacks: list[Stack]

    @cached_property
    def count(self) -> int:
        total = 1
        for stack in self.stacks:
            blocks, groups, _ = stack.rows.shape
            total *= stack.between.count ** min(blocks, 64) * stack.within.count ** min(
                blocks * groups, 64
            )
        return min(total, MANY)

    def listed(self, span: slice) -> IntArray:
        numbers = np.arange(span.start, span.stop) + 1

        def next_digits(moves: Moves, shape: tuple[int, ...]) -> IntArray:
            digits = np.zeros((len(numbers), math.prod(shape)), dtype=np.intp)
            for place in range(digits.shape[1] if moves.count > 1 else 0):
                numbers[:], digits[:, place] = np.divmod(numbers, moves.count)
            return moves.numbered(digits.reshape(-1, *shape))

        result = np.empty((len(numbers), self.n_rows), dtype=np.intp)
        for stack in self.stacks:
            between = next_digits(stack.between, stack.rows.shape[:1])
            result[:, stack.rows] = stack.moved(
                between, next_digits(stack.within, stack.rows.shape[:2])
            )
        return result

    def drawn(self, rng: np.random.Generator, count: int) -> IntArray:
        if self.stacks[0].within.size == self.n_rows:
            return self.stacks[0].within.drawn(rng, (count,))
        result = np.empty((count, self.n_rows), dtype=np.intp)
        for stack in self.stacks:
            between = stack.between.drawn(rng, (count, len(stack.rows)))
            result[:, stack.rows] = stack.moved(between, stack.within.drawn(rng, between.shape))
        return result

    def orbits(self) -> IntArray:
        labels = np.empty(self.n_rows, dtype=np.intp)
        for stack in self.stacks:
            groups, places = (
                slice(1 if own.count > 1 else None) for own in (stack.between, stack.within)
            )
            labels[stack.rows] = stack.rows[:, groups, places]
        return labels


@dataclass(frozen=True)
class Explicit:
    matrix: IntArray

    @property
    def count(self) -> int:
        return len(self.matrix) + 1

    def listed(self, span: slice) -> IntArray:
        return self.matrix[span]

    def drawn(self, rng: np.random.Generator, count: int) -> IntArray:
        return rng.choice(self.matrix, count)

    def orbits(self) -> IntArray:
        labels = np.arange(self.matrix.shape[1])
        while (labels != (lowest := np.minimum(labels, labels[self.matrix].min(axis=0)))).any():
            labels = lowest[lowest]
        return labels


def layouts(blocks: IntArray, groups: IntArray) -> list[IntArray]:
    """The `rows` of each Stack. Groups of one size in one block can change places."""
    order = np.lexsort((groups, blocks))
    is_new = np.diff(blocks[order], prepend=-1) | np.diff(groups[order], prepend=-1)
    starts = np.flatnonzero(is_new)
    sizes = np.diff(starts, append=len(order))
    found = []
    for size in np.unique(sizes):
        rows = order[starts[sizes == size, None] + np.arange(size)]
        _, block, counts = np.unique(blocks[rows[:, 0]], return_inverse=True, return_counts=True)
        found += [
            rows[counts[block] == count].reshape(-1, count, size) for count in np.unique(counts)
        ]
    return found


def whole_groups(groups: IntArray) -> Restricted:
    """Those of equal size change places freely. Each row may be a group."""
    stacks = [
        Stack(own, Moves("free", own.shape[1]), Moves("none", own.shape[2]))
        for own in layouts(np.zeros_like(groups), groups)
    ]
    return Restricted(len(groups), stacks)
