"""The result of `nonlinear_cancor`."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.core.threads import single_threaded_blas
from canonica.data.dataset import Dataset
from canonica.data.new_rows import read_new_rows
from canonica.errors import DataError, check_count
from canonica.inference import searched
from canonica.inference.prediction import Refit
from canonica.inference.procedure import Choice, Found, Procedure
from canonica.methods.forms import Form
from canonica.notes import Note
from canonica.results.analysis import Analysis
from canonica.results.cancor import CancorResult
from canonica.results.display import Result
from canonica.results.labels import variable_index
from canonica.results.plan import Plan, make_plan
from canonica.results.resamples.resampling import running
from canonica.results.searches import nonlinear_output
from canonica.results.searches.augmented import Augmented
from canonica.results.searches.new_variable import NewVariable, new_variable
from canonica.results.writing.calls import recorded
from canonica.tables import Report

if TYPE_CHECKING:
    from canonica.results.figures.nonlinear import NonlinearPlots
    from canonica.results.writing.nonlinear import NonlinearArticle


@dataclass(frozen=True, repr=False, eq=False)
class NonlinearResult(Analysis):
    """The first canonical function, once one set has a new variable, f.

    The held-out correlation and the p-values are computed when first asked for.
    """

    method = "nonlinear_cancor"

    linear: CancorResult
    """The ordinary fit, with no new variable."""
    side: str
    n_permutations: int
    _procedure: Procedure
    _partner: FloatArray
    """The other set."""
    _choice: Choice | None
    _found: Found

    @classmethod
    def of(
        cls, linear: CancorResult, side: str, count: int, procedure: Procedure, partner: FloatArray
    ) -> "NonlinearResult":
        with single_threaded_blas():
            choice, fits = procedure.run(np.arange(len(partner)), searched.as_other(partner))
        return cls(linear, side, count, procedure, partner, choice, fits[0][1])

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        own = tuple(note for note in self.linear.notes if note.code != "heavy_tails")
        return own + nonlinear_output.search_notes(self)

    @property
    def _dataset(self) -> Dataset:
        return self.linear._dataset

    @property
    def seed(self) -> int:
        return self._procedure.seed

    @property
    def form(self) -> str:
        """It is "linear" if cross-validation supported nothing more."""
        return self._found.form.kind

    @property
    def order(self) -> int | None:
        return None if self.form in ("linear", "function") else self._found.form.order

    @property
    def search(self) -> str:
        return self._procedure.how.kind

    @property
    def variables(self) -> list[Hashable]:
        """Those that f was made from or, if the fit stayed linear, that were tried."""
        return self._names[self._found.variables[0]].tolist()

    @property
    def expression(self) -> str | None:
        """f in the variables' own units, rounded for reading; None for a linear fit."""
        return self._new.expression if self._new else None

    @property
    def form_coefficients(self) -> pd.Series:
        """Those of `expression`, at full precision."""
        return self._new.coefficients.copy() if self._new else pd.Series(dtype=float)

    @property
    def correlation(self) -> float:
        """In the sample, where the search has inflated it."""
        return self._augmented.correlation

    @property
    def linear_correlation(self) -> float:
        return float(self.linear.correlations[0])

    @property
    def cross_validated_correlation(self) -> float:
        """In held-out rows, with the variables, the form and the search redone in each fold."""
        return searched.held_out(self._folds)

    @property
    def linear_cross_validated_correlation(self) -> float:
        return searched.held_out(self._folds, linear=True)

    @cached_property
    def p_value(self) -> float:
        """Of no association at all."""
        return self._p(beyond_linear=False)

    @cached_property
    def p_value_beyond_linear(self) -> float:
        """Of a relation that is only linear."""
        return self._p(beyond_linear=True)

    @property
    def candidates(self) -> pd.DataFrame:
        """The forms that were considered, simplest first, and their held-out correlations."""
        forms, choice = self._procedure.forms, self._choice
        columns = {
            "n_coefficients": [own.n_coefficients(self._procedure.n_variables) for own in forms],
            "held_out": choice.held_out[0] if choice else np.nan,
            "chosen": [own == self._found.form for own in forms],
        }
        return pd.DataFrame(columns, [form_name(own) for own in forms])

    @property
    def weights(self) -> pd.DataFrame:
        """Each variable's raw and standardized coefficient, and its loading."""
        return self._augmented.weights()

    @property
    def scores(self) -> pd.DataFrame:
        """The variates of x and of y, of variance 1."""
        variates = self._augmented.variates(self._procedure.values, self._partner)
        return pd.DataFrame(variates, self.linear._fitted.dataset.kept_labels)

    @property
    def traces(self) -> pd.DataFrame:
        """The correlation of each chain (columns) as the search went on."""
        trace = self._found.chains.trace if self._found.chains else {0: self._found.square[None]}
        steps = pd.Index(list(trace), name="step")
        table = pd.DataFrame(np.sqrt([own[0] for own in trace.values()]), steps)
        return table.set_axis(range(1, table.shape[1] + 1), axis=1)

    @property
    def acceptance(self) -> float:
        """The share of random steps that were accepted; missing for the gradient search."""
        return self._found.chains.acceptance if self._found.chains else np.nan

    def transform(
        self, x: Any = None, y: Any = None, *, data: Any = None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The variates of new rows. Each has `attrs["outside_range"]`, as from `outside_range`."""
        if (x is None, y is None) != (data is not None,) * 2:
            raise DataError("transform needs both x and y, or else one table as data=.")
        given = {
            role: self._read(role, own if data is None else data)
            for role, own in (("x", x), ("y", y))
        }
        u, v = (self._variate(role, given[role]) for role in "xy")
        u.attrs["outside_range"] = v.attrs["outside_range"] = self._outside(
            given[self.side]
        ).to_numpy()
        return u, v

    def new_variable(self, rows: Any = None) -> pd.Series:
        """f, in the fitted rows or in new rows of its set."""
        if self._new is None:
            raise DataError("The fit stayed linear, so it has no new variable.")
        table = self._read(self.side, rows)
        return pd.Series(self._new(table.to_numpy()), table.index, name=self._augmented.name)

    def outside_range(self, rows: Any) -> pd.Series:
        """Which new rows have one of `variables` beyond its fitted range, where f is a guess."""
        return self._outside(self._read(self.side, rows))

    def robustness(self) -> pd.DataFrame:
        """The whole procedure again, without each input of f's set in turn."""
        fitted, rows = self.linear._fitted, {}
        places = fitted.dataset.sets[self.side].places
        with running("Dropping inputs", len(places), self.seed) as run:
            for name, columns in places.items():
                if len(columns) < len(self._names):
                    rows[name] = self._without(columns)._outline()
                run.advance(1)
        return pd.DataFrame(list(rows.values()), variable_index(list(rows)))

    def growth(self, n_sizes: int = 8) -> pd.DataFrame:
        """r and the standardized weights of this form, searched anew in ever more of the rows."""
        check_count("n_sizes", n_sizes, 2, 100)
        own = replace(self._procedure, eligible=self._found.variables[0], forms=(self._found.form,))
        needed = (
            own.values.shape[1]
            + self._partner.shape[1]
            + own.forms[0].n_coefficients(own.n_variables)
        )
        sizes = np.unique(
            np.linspace(min(max(2 * needed, self.n // 4), self.n), self.n, n_sizes, dtype=int)
        )
        order, whole, rows = (
            np.random.default_rng(self.seed).permutation(self.n),
            self._augmented,
            [],
        )
        for size in sizes:
            some = np.sort(order[:size])
            part = self._again(
                replace(own, values=own.values[some]), self._partner[some]
            )._augmented
            rows.append(
                [part.correlation, *part.standardized_like(whole, own.values, self._partner)]
            )
        names = ["correlation", *whole.weights().index.get_level_values("variable")]
        return pd.DataFrame(rows, pd.Index(sizes, name="n"), variable_index(names))

    @recorded
    def plan(
        self,
        targets: Mapping[Hashable, float],
        *,
        bounds: Mapping[Hashable, tuple[float, float]] | None = None,
        fixed: Mapping[Hashable, Any] | None = None,
        confidence: float = 0.95,
    ) -> Plan:
        """Settings of x that should give these values of y. See `CancorResult.plan`."""
        if self.side == "y":
            message = "The plan is linear: a function of the outputs cannot predict them."
            notes = (*self.notes, Note("linear_plan", f"{message} Search with side='x' instead."))
            return make_plan(self.linear._fitted, targets, bounds, fixed, confidence, notes)
        expand = self._procedure.with_new_variable
        refits = [
            Refit(fold.training, fold.test, partial(expand, fold.found)) for fold in self._folds
        ]
        domain = self._domain() if self.form == "pade" else None
        return make_plan(
            self.linear._fitted,
            targets,
            bounds,
            fixed,
            confidence,
            self.notes,
            self._augmented.expanded,
            refits,
            domain,
        )

    @property
    def plot(self) -> "NonlinearPlots":
        """Figures, as in `.plot.NAME(ax=None)`."""
        from canonica.results.figures.nonlinear import NonlinearPlots

        return NonlinearPlots(self)

    def _domain(self) -> FloatArray:
        """The lowest and highest value of each input for which the denominator cannot be 0."""
        units, limits = self._procedure.units, np.tile([[-np.inf], [np.inf]], len(self._names))
        for j in self._found.variables[0][~units.signed[self._found.variables[0]]]:
            limits[int(units.scale[j] < 0), j] = units.origin[j]
        return limits

    @property
    def _roles(self) -> tuple[str, str]:
        return ("x", "y") if self.side == "x" else ("y", "x")

    @property
    def _names(self) -> pd.Index:
        return self.linear._fitted.variables(self.side)

    @cached_property
    def _new(self) -> NewVariable | None:
        other = searched.as_other(self._partner)
        return new_variable(self._procedure, self._found, other, self._names.tolist())

    @cached_property
    def _augmented(self) -> Augmented:
        names = {role: self.linear._fitted.variables(role).tolist() for role in self._roles}
        weights = getattr(self.linear, self._roles[1]).coefficients["CV1"].to_numpy()
        guide = (self._partner - self._partner.mean(axis=0)) @ weights
        return Augmented(self._procedure, self._new, self._partner, names, guide)

    @cached_property
    def _folds(self) -> list[searched.Fold]:
        with (
            running("Cross-validation", searched.OUTER_FOLDS, self.seed) as run,
            single_threaded_blas(),
        ):
            return searched.refit_folds(self._procedure, searched.as_other(self._partner), run)

    def _p(self, beyond_linear: bool) -> float:
        if not self.n_permutations:
            return np.nan
        other, count = searched.as_other(self._partner), self.n_permutations
        with (
            running("Permutations", count * (1 + beyond_linear), self.seed) as run,
            single_threaded_blas(),
        ):
            return searched.searched_p(self._procedure, other, count, beyond_linear, run)

    def _again(self, procedure: Procedure, partner: FloatArray) -> "NonlinearResult":
        return self.of(self.linear, self.side, 0, procedure, partner)

    def _without(self, columns: range) -> "NonlinearResult":
        """A column of zeros plays no part, and leaves the others in their places."""
        own = self._procedure
        values, eligible = own.values.copy(), own.eligible[~np.isin(own.eligible, columns)]
        values[:, columns] = 0.0
        is_possible = len(eligible) and (
            len(eligible) == len(own.eligible) or self.form != "function"
        )
        forms = own.forms if is_possible else (Form("linear"),)
        count = min(own.n_variables, len(eligible))
        return self._again(
            replace(own, values=values, eligible=eligible, n_variables=count, forms=forms),
            self._partner,
        )

    def _outline(self) -> dict[str, Any]:
        return {
            "correlation": float(np.sqrt(self._found.square[0])),
            "cross_validated_correlation": self.cross_validated_correlation,
            "form": form_name(self._found.form),
        }

    def _read(self, role: str, given: Any) -> pd.DataFrame:
        dataset = self.linear._fitted.dataset
        if given is None:
            return pd.DataFrame(self._procedure.values, dataset.kept_labels)
        new = read_new_rows(dataset, role, given, None)
        values = np.concatenate([piece[:] for piece in new.pieces], axis=1, dtype=float)
        return pd.DataFrame(np.where(new.complete[:, None], values, np.nan), new.labels)

    def _variate(self, role: str, rows: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"CV1": self._augmented.variate(role, rows.to_numpy())}, rows.index)

    def _outside(self, table: pd.DataFrame) -> pd.Series:
        columns = self._found.variables[0]
        seen, new = self._procedure.values[:, columns], table.iloc[:, columns]
        return (
            ((new < seen.min(axis=0)) | (new > seen.max(axis=0)))
            .any(axis=1)
            .rename("outside_range")
        )

    def _article(self, included: Sequence[Result]) -> "NonlinearArticle":
        from canonica.results.writing.nonlinear import NonlinearArticle

        return NonlinearArticle(self, included)

    def _layout(self, full: bool) -> Report:
        return nonlinear_output.layout(self, full)

    def _content(self) -> dict[str, Any]:
        return self._attributes(
            "notes n seed side search form order variables expression form_coefficients "
            "correlation linear_correlation cross_validated_correlation "
            "linear_cross_validated_correlation p_value p_value_beyond_linear n_permutations "
            "candidates weights"
        )


def form_name(form: Form) -> str:
    return form.kind if form.kind in ("linear", "function") else f"{form.kind}, order {form.order}"
