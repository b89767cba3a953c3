"""Three searches for the variable that most raises the first canonical correlation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from canonica.arrays import FloatArray
from canonica.core.stacks import inverse_roots
from canonica.methods.forms import Terms

# At zero temperature, half the steps are accepted only as their size goes to nothing.
ACCEPTANCE, ADAPTATION = 0.45, 0.1
HOTTEST, COLDEST = 1e-2, 1e-7
DRAWN_CELLS, TRACE_POINTS = 200_000, 200
STARTS_PER_CLIMB, LONGEST_STEP, SETTLED = 8, 2.0, 1e-7


@dataclass(frozen=True)
class Search:
    kind: Literal["gradient", "monte_carlo", "annealing"]
    n_chains: int
    n_steps: int


@dataclass(frozen=True)
class Optimum:
    """The best weights for some columns, and what they give."""

    square: FloatArray
    weights: FloatArray
    direction: FloatArray
    """Of the other set's variate, in its basis."""
    basis: FloatArray
    """Orthonormal rows for what the columns add."""


@dataclass(frozen=True)
class Objective:
    """The squared first canonical correlation of [base, new columns] with each `other`."""

    base: FloatArray
    """An orthonormal basis, the constant included."""
    other: FloatArray
    """One for each problem."""

    @cached_property
    def linear(self) -> FloatArray:
        cross = self.base.T @ self.other
        return cross.mT @ cross

    def beyond_base(self, rows: FloatArray) -> FloatArray:
        flat = rows.reshape(-1, rows.shape[-1])
        return (flat - (flat @ self.base) @ self.base.T).reshape(rows.shape)

    def best(self, columns: FloatArray, ridge: float) -> Optimum:
        """The ridge gives no weight to a singular direction, as a pseudo-inverse would."""
        norms = np.sqrt(np.einsum("...n,...n", columns, columns))[..., None] + 1e-150
        added = self.beyond_base(columns / norms)
        whitening = inverse_roots(added @ added.mT, ridge)
        basis = whitening @ added
        cross = basis @ self.other[:, None]
        squares, directions = np.linalg.eigh(self.linear[:, None] + cross.mT @ cross)
        direction = directions[..., -1:]
        weights = whitening.mT @ (cross @ direction) / norms
        return Optimum(squares[..., -1], weights[..., 0], direction[..., 0], basis)


@dataclass(frozen=True)
class Chains:
    """Where each chain of each problem ended."""

    weights: FloatArray
    shape: FloatArray
    trace: dict[int, FloatArray]
    """The objective after some of the steps, the last among them."""
    acceptance: float = np.nan

    def best(self) -> tuple[FloatArray, FloatArray]:
        chain = self.trace[max(self.trace)].argmax(axis=1)[:, None, None]
        return np.take_along_axis(self.weights, chain, 1), np.take_along_axis(self.shape, chain, 1)


def search(objective: Objective, terms: Terms, how: Search, rng: np.random.Generator) -> Chains:
    starts = terms.starts(rng, how.n_chains)
    shape = np.tile(starts, (len(objective.other), 1, 1))
    if how.kind == "gradient":
        return _climb(objective, terms, shape if starts.size else shape[:, :1], how.n_steps)
    return _walk(objective, terms, shape, how, rng)


def _climb(objective: Objective, terms: Terms, shape: FloatArray, n_steps: int) -> Chains:
    """Damped Gauss-Newton steps in the shape, from the best starts. Weights are always exact."""
    if shape.shape[1] > 1:
        order = np.argsort(-objective.best(terms.columns(shape), terms.ridge).square, axis=1)
        shape = np.take_along_axis(
            shape, order[:, : -(-shape.shape[1] // STARTS_PER_CLIMB), None], 1
        )
    here = objective.best(terms.columns(shape), terms.ridge)
    trace, damping = {0: here.square}, np.full(here.square.shape, 1e-3)
    moving = np.full(here.square.shape, shape.size > 0)
    for step in range(1, n_steps + 1):
        if not moving.any():
            break
        slopes = objective.beyond_base(terms.slopes(here.weights, shape))
        slopes -= slopes @ here.basis.mT @ here.basis
        curvature, gradient = (
            slopes @ slopes.mT,
            slopes @ (here.direction @ objective.other.mT)[..., None],
        )
        ridge = damping * (np.trace(curvature, axis1=2, axis2=3) + 1e-12)
        move = np.linalg.solve(
            curvature + ridge[..., None, None] * np.eye(shape.shape[2]), gradient
        )
        tried = terms.bounded(shape + move[..., 0].clip(-LONGEST_STEP, LONGEST_STEP))
        there = objective.best(terms.columns(tried), terms.ridge)
        gain = there.square - here.square
        better = moving & (gain > 0)
        shape[better] = tried[better]
        here = Optimum(
            *(
                _merged(*pair, better)
                for pair in zip(vars(here).values(), vars(there).values(), strict=True)
            )
        )
        damping *= np.where(better, 0.3, 10)
        moving &= np.abs(gain) > SETTLED
        trace[step] = here.square
    return Chains(here.weights, shape, trace)


def _merged(old: FloatArray, new: FloatArray, chosen: np.ndarray) -> FloatArray:
    new[~chosen] = old[~chosen]
    return new


def _walk(
    objective: Objective, terms: Terms, shape: FloatArray, how: Search, rng: np.random.Generator
) -> Chains:
    """Steps drawn in a box, on all coefficients. A new variable is a rank-one update of the fit."""
    roots, axes = np.linalg.eigh(objective.linear)
    added = objective.beyond_base((objective.other @ axes).mT)
    base = np.broadcast_to(objective.base.T, (len(added), *objective.base.T.shape))
    probes, q = np.concatenate([added, base], axis=1), added.shape[1]
    roots, ones = roots[:, :, None], np.ones(len(objective.base))
    to_weights = _even_steps(objective, terms, shape[:, :1])
    t = to_weights.shape[1]

    def value(point: FloatArray, floor: FloatArray) -> FloatArray:
        """The objective if it is above `floor`, and otherwise a number that is not."""
        f = terms.values(point[..., :t] @ to_weights, terms.bounded(point[..., t:]))
        squares = np.square(probes @ f.mT)
        spread = np.square(f, out=f) @ ones * (1 + terms.ridge) - squares[:, q:].sum(axis=1)
        g = squares[:, :q] / (spread + 1e-300)[:, None]
        root = np.maximum(floor, roots[:, -1] + g[:, -1] + 1e-14)
        for _ in range(2):  # Newton's method on the secular equation rises to the root
            gaps = root[:, None] - roots
            parts = g / gaps
            total = parts.sum(axis=1)
            root += total * np.maximum(total - 1, 0) / ((parts / gaps).sum(axis=1) + 1e-300)
        return root

    point = np.concatenate([rng.standard_normal((*shape.shape[:2], t)), shape], axis=2)
    current = value(point, value(point, np.zeros(shape.shape[:2])) - 1e-12)
    box, trace, accepted = np.full(current.shape, 0.3), {0: current.copy()}, np.zeros(current.shape)
    shrink, grow = np.exp(ADAPTATION * np.array([-ACCEPTANCE, 1 - ACCEPTANCE]))
    heat = np.geomspace(HOTTEST, COLDEST, how.n_steps)
    chunk = max(1, min(DRAWN_CELLS // point.size, how.n_steps // TRACE_POINTS))
    for start in range(0, how.n_steps, chunk):
        moves = rng.uniform(-1, 1, (min(chunk, how.n_steps - start), *point.shape))
        for step, tried in enumerate(moves, start):
            floor = current
            if how.kind == "annealing":
                floor = current - heat[step] * rng.standard_exponential(current.shape)
            tried *= box[..., None]
            tried += point
            found = value(tried, floor)
            better = found > floor
            np.copyto(point, tried, where=better[..., None])
            np.copyto(current, found, where=better)
            box *= np.where(better, grow, shrink)
            accepted += better
        box.clip(1e-9, LONGEST_STEP, out=box)
        point[..., t:] = terms.bounded(point[..., t:])
        if step + 1 == how.n_steps or step + 1 - max(trace) >= how.n_steps / TRACE_POINTS:
            trace[step + 1] = current.copy()
    return Chains(
        point[..., :t] @ to_weights, point[..., t:], trace, float(accepted.mean()) / how.n_steps
    )


def _even_steps(objective: Objective, terms: Terms, shape: FloatArray) -> FloatArray:
    """Combinations of the weights that each move the new variable about equally far."""
    columns = terms.columns(shape)[:, 0]
    norms = np.linalg.norm(columns, axis=2, keepdims=True) + 1e-150
    columns = columns / norms if shape.size else objective.beyond_base(columns / norms)
    sizes, axes = np.linalg.eigh(columns @ columns.mT)
    return (axes * np.where(sizes > 1e-10, 1 / np.sqrt(sizes.clip(1e-10)), 0)[:, None] / norms).mT
