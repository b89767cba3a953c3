"""The first canonical function of two sets, one of which has gained a new variable."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.core.blocks import ArrayRows
from canonica.core.whitening import whiten
from canonica.inference.procedure import Procedure
from canonica.methods.correlation import canonical_pairs
from canonica.results.labels import by_set, variable_index
from canonica.results.searches.new_variable import NewVariable


class Augmented:
    def __init__(
        self,
        procedure: Procedure,
        new: NewVariable | None,
        partner: FloatArray,
        names: dict[str, list[Hashable]],
        guide: FloatArray,
    ) -> None:
        """`names` has the searched set first. The partner's variate is signed like `guide`."""
        self._procedure, self._new, self._names = procedure, new, dict(names)
        self._side, self._other = names
        self.name = "f"
        while any(self.name in own for own in names.values()):
            self.name += "'"
        if new is not None:
            kept = [name for j, name in enumerate(names[self._side]) if j != procedure.replaced]
            self._names[self._side] = [*kept, self.name]

        sets = self._sets(procedure.values, partner)
        rows = ArrayRows(list(sets.values()))
        whitened = whiten(rows, 0, [own.shape[1] for own in sets.values()])
        pairs = canonical_pairs(rows, whitened)
        self.correlation, scale = float(pairs.correlations[0]), np.sqrt(len(partner) - 1)
        other = list(sets).index(self._other)
        own = rows.project(
            whitened.sets[other].combinations @ pairs.variates[other].rotation[:, :1]
        )
        sign = np.copysign(1, guide @ own[:, 0])
        self._tables = {}
        for role, basis, variates in zip(sets, whitened.sets, pairs.variates, strict=True):
            raw = basis.combinations[basis.columns] @ variates.rotation[:, 0] * scale
            columns = {
                "coefficient": raw,
                "standardized_coefficient": raw * basis.residual_norms / scale,
                "loading": variates.loadings[:, 0],
            }
            self._tables[role] = pd.DataFrame(columns, variable_index(self._names[role])) * sign
        self._means = {role: own.mean(axis=0) for role, own in sets.items()}

    def expanded(self, values: FloatArray) -> FloatArray:
        """Rows of the searched set, with the new variable."""
        if self._new is None:
            return values
        return np.column_stack([self._procedure.kept(values), self._new(values)])

    def weights(self) -> pd.DataFrame:
        return by_set(self._tables)

    def variates(self, values: FloatArray, partner: FloatArray) -> dict[str, FloatArray]:
        return {
            role: self.variate(role, values if role == self._side else partner) for role in "xy"
        }

    def variate(self, role: str, rows: FloatArray) -> FloatArray:
        centred = (self.expanded(rows) if role == self._side else rows) - self._means[role]
        return centred @ self._tables[role]["coefficient"].to_numpy()

    def standardized_like(
        self, whole: "Augmented", values: FloatArray, partner: FloatArray
    ) -> FloatArray:
        """The standardized coefficients, with the function and f signed as in another fit."""
        table = self.weights()["standardized_coefficient"]
        table *= np.sign(
            self.variates(values, partner)[self._other]
            @ whole.variates(values, partner)[self._other]
        )
        if self._new and whole._new:
            theirs = whole._new(values)
            table[self._side, self.name] *= np.sign(self._new(values) @ (theirs - theirs.mean()))
        return table.to_numpy()

    def _sets(self, values: FloatArray, partner: FloatArray) -> dict[str, FloatArray]:
        sets = {self._side: self.expanded(values), self._other: partner}
        return {role: sets[role] for role in "xy"}
