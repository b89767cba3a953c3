"""The whole nonlinear procedure (variables, form and search), for a stack of other sets at once.

Held-out correlations and permutation tests are honest only if they redo all of it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from canonica.arrays import BoolArray, FloatArray, IntArray
from canonica.core.stacks import inverse_roots
from canonica.inference.validation import draw_folds
from canonica.methods.forms import Form, Units
from canonica.methods.searches import Chains, Objective, Search, search

INNER_FOLDS = 5


@dataclass(frozen=True)
class Found:
    """One form's fit to some rows. Variates cover all rows, with variance 1 in the fitted ones."""

    form: Form
    square: FloatArray
    u: FloatArray
    v: FloatArray
    variables: IntArray
    chains: Chains | None = None


@dataclass(frozen=True)
class Choice:
    """For each problem, and each form in order of simplicity."""

    held_out: FloatArray
    shortfall_errors: FloatArray
    """The standard error of a form's distance from the best."""

    @property
    def chosen(self) -> IntArray:
        """The simplest within a standard error of the best."""
        shortfall = self.held_out.max(axis=1, keepdims=True) - self.held_out
        return (shortfall <= self.shortfall_errors).argmax(axis=1)


@dataclass(frozen=True)
class Procedure:
    values: FloatArray
    """The set that gets the new variable."""
    eligible: IntArray
    """The columns that it may be made from."""
    n_variables: int
    replaced: int | None
    forms: tuple[Form, ...]
    how: Search
    seed: int
    groups: IntArray
    """A code for each row. Those that share one stay together."""

    @cached_property
    def units(self) -> Units:
        return Units.of(self.values)

    def run(
        self, rows: IntArray, others: FloatArray
    ) -> tuple[Choice | None, list[tuple[BoolArray, Found]]]:
        """The fit of each form that was chosen, and the problems that chose it."""
        choice = self.choose(rows, others) if len(self.forms) > 1 else None
        chosen = np.zeros(len(others), dtype=np.intp) if choice is None else choice.chosen
        fits = [
            (own, Training(self, rows, others[own]).fit(form))
            for place, form in enumerate(self.forms)
            if (own := chosen == place).any()
        ]
        return choice, fits

    def folds(self, rows: IntArray, count: int) -> list[tuple[IntArray, IntArray]]:
        """The training and the test rows of each."""
        groups = np.unique(self.groups[rows], return_inverse=True)[1]
        folds = draw_folds(np.random.default_rng([self.seed, count]), groups, count)
        return [(rows[folds != fold], rows[folds == fold]) for fold in range(count)]

    def choose(self, rows: IntArray, others: FloatArray) -> Choice:
        pairs = np.empty((2, len(others), len(self.forms), len(self.values)))
        for training, test in self.folds(rows, INNER_FOLDS):
            prepared = Training(self, training, others)
            for place, form in enumerate(self.forms):
                found = prepared.fit(form)
                pairs[:, :, place, test] = found.u[:, test], found.v[:, test]
        u, v = unit_variance(pairs[..., rows])
        r = (u * v).mean(axis=2)
        influence = u * v - r[..., None] * (u * u + v * v) / 2
        best = np.take_along_axis(influence, r.argmax(axis=1)[:, None, None], 1)
        return Choice(r, (influence - best).std(axis=2) / np.sqrt(len(rows)))

    def with_new_variable(self, found: Found, values: FloatArray) -> FloatArray:
        """Any rows of the set, as the first problem's fit sees them."""
        if found.chains is None:
            return values
        new = found.form.on(values, self.units, found.variables).values(*found.chains.best())[0, 0]
        return np.column_stack([self.kept(values), new])

    def kept(self, values: FloatArray) -> FloatArray:
        return values if self.replaced is None else np.delete(values, self.replaced, axis=1)


def unit_variance(variates: FloatArray) -> FloatArray:
    """About the training means, which are 0: centring again would bias a held-out correlation."""
    return variates / (np.sqrt((variates**2).mean(axis=-1, keepdims=True)) + 1e-300)


class Training:
    """What every form's fit to the same rows shares."""

    def __init__(self, procedure: Procedure, rows: IntArray, others: FloatArray) -> None:
        self._procedure, self._rows = procedure, rows
        centred = others - others[:, rows].mean(axis=1, keepdims=True)
        own = centred[:, rows]
        self._others = centred @ inverse_roots(own.mT @ own).mT
        self._whole, self._standardized = orthonormal(procedure.values, rows)
        self._base = self._whole
        if procedure.replaced is not None:
            self._base = orthonormal(procedure.kept(procedure.values), rows)[0]

    @cached_property
    def linear(self) -> Found:
        rows = self._rows
        cross = self._whole[rows].T @ self._others[:, rows]
        squares, directions = np.linalg.eigh(cross.mT @ cross)
        weights = (cross @ directions[..., -1:])[..., 0]
        sizes = np.abs(weights[:, 1:] @ self._standardized.T)
        if self._procedure.replaced is not None:
            sizes[:, self._procedure.replaced] = np.inf
        eligible = self._procedure.eligible
        heaviest = np.argsort(-sizes[:, eligible], axis=1)[:, : self._procedure.n_variables]
        variables = eligible[np.sort(heaviest, axis=1)]
        v = (self._others @ directions[..., -1:])[..., 0]
        return self._found(Form("linear"), squares[:, -1], weights @ self._whole.T, v, variables)

    def fit(self, form: Form) -> Found:
        if form.kind == "linear":
            return self.linear
        procedure, rows, variables = self._procedure, self._rows, self.linear.variables
        objective = Objective(self._base[rows], self._others[:, rows])
        terms = form.on(procedure.values[rows], procedure.units, variables)
        chains = search(objective, terms, procedure.how, np.random.default_rng(procedure.seed))
        new = form.on(procedure.values, procedure.units, variables).values(*chains.best())
        best = objective.best(new[:, :, None, rows], 1e-13)
        v = (best.direction @ self._others.mT)[:, 0]
        part = best.weights[:, 0] * new[:, 0]
        u = part + (v - part)[:, rows] @ objective.base @ self._base.T
        return self._found(form, best.square[:, 0], u, v, variables, chains)

    def _found(
        self,
        form: Form,
        square: FloatArray,
        u: FloatArray,
        v: FloatArray,
        variables: IntArray,
        chains: Chains | None = None,
    ) -> Found:
        root_n, square = np.sqrt(len(self._rows)), square.clip(1e-30, 1 - 1e-15)
        return Found(
            form, square, u * root_n / np.sqrt(square)[:, None], v * root_n, variables, chains
        )


def orthonormal(values: FloatArray, rows: IntArray) -> tuple[FloatArray, FloatArray]:
    """A basis for the constant and the columns, orthonormal in these rows but given for all.

    With the weights of the standardized columns in each basis vector after the first.
    """
    centred = values - values[rows].mean(axis=0)
    scaled = centred / np.where(np.ptp(values[rows], axis=0), centred[rows].std(axis=0), np.inf)
    _, lengths, axes = np.linalg.svd(scaled[rows], full_matrices=False)
    real = lengths > 1e-9 * lengths.max(initial=0)
    weights = axes[real].T / lengths[real]
    return np.column_stack([np.full(len(values), len(rows) ** -0.5), scaled @ weights]), weights
