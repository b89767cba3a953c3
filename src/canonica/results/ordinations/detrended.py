"""The result of `correspondence(..., detrend=...)`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, get_args

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.errors import OptionError, check_choice, check_count
from canonica.methods.detrending import Detrended
from canonica.notes import Note, counted, preview
from canonica.results.labels import axis_index, chosen_table
from canonica.results.ordinations import ordination_output as output
from canonica.results.ordinations.f_test import FTest
from canonica.results.ordinations.model import AxisChoice, Model, Scaling, Scores
from canonica.results.ordinations.ordination import DISJOINT, SITE_POWERS, TIE, Ordination
from canonica.results.writing.calls import derived
from canonica.tables import Report

IMPLAUSIBLE_LENGTH = 20
AXIS_COLUMNS: output.Shown = {
    "eigenvalue": ("Eigenvalue", "general"),
    "rescaled_eigenvalue": ("Rescaled", "general"),
    "additive_eigenvalue": ("Additive", "general"),
    "proportion": ("Share", "percent"),
    "axis_length": ("Length (SD)", "fixed"),
    "species_environment_correlation": ("Species-environment r", "fixed"),
}
EIGENVALUES = (
    "Eigenvalue: before any rescaling. Rescaled: of the final scores. Additive: the inertia that "
    "an axis adds to the earlier ones. Share: the additive eigenvalue over the total inertia."
)


@dataclass(frozen=True, repr=False, eq=False)
class DetrendedOrdination(Model):
    """Axes DCA1, ... or, with predictors, DCCA1, ...

    Inertia, R², tests and selection are those of the model before detrending.
    """

    _detrend: Callable[[FloatArray, FloatArray | None], Detrended] = field(kw_only=True)
    detrending: str = field(kw_only=True)

    @property
    def undetrended(self) -> Ordination:
        return derived(Ordination(self._fit, self._remarks, self._selection), self, "undetrended")

    @property
    def eigenvalues(self) -> FloatArray:
        """The shrinkage of each axis before rescaling; vegan calls these the decorana values."""
        return self._found.eigenvalues.copy()

    @property
    def axis_lengths(self) -> FloatArray:
        """The gradient lengths, in standard deviations of species turnover."""
        if self._found.axis_lengths is None:
            raise OptionError("Only detrend='segments' rescales the axes, and gives their lengths.")
        return np.where(np.isinf(self._found.axis_lengths), np.nan, self._found.axis_lengths)

    def axis_table(self) -> pd.DataFrame:
        """vegan prints `rescaled_eigenvalue` as the eigenvalue. Only the additive ones add up."""
        found = self._found
        columns = {
            "eigenvalue": found.eigenvalues,
            "rescaled_eigenvalue": found.rescaled_eigenvalues,
            "additive_eigenvalue": found.additive_eigenvalues,
            "proportion": found.additive_eigenvalues / self.total_inertia,
        }
        if found.axis_lengths is not None:
            columns["axis_length"] = self.axis_lengths
        if found.fitted_sites is not None:
            weights = self._fit.model.root_weights**2
            ratios = (weights @ found.fitted_sites**2) / (weights @ found.sites**2)
            columns["species_environment_correlation"] = np.sqrt(ratios)
        return pd.DataFrame(columns, self._names)

    def scores(
        self, kind: Scores = "sites", scaling: Scaling | None = None, axes: AxisChoice = None
    ) -> pd.DataFrame:
        """As `Ordination.scores`. Axes detrended by segments have one scaling: turnover units."""
        check_choice("kind", kind, get_args(Scores)[:-1])
        found = self._found
        fitted = found.sites if found.fitted_sites is None else found.fitted_sites
        if kind == "biplot":
            table = self._arrows(fitted * self._fit.model.root_weights[:, None])
        elif kind == "centroids":
            table = self._centroids(fitted)
        elif kind == "species":
            table = pd.DataFrame(found.species, self.species)
        else:
            table = pd.DataFrame(found.sites if kind == "sites" else fitted, self.sites)
        table = table.set_axis(self._names, axis=1) * self._factors(kind, scaling)
        if axes is None or isinstance(axes, int | np.integer):
            check_count("axes", 1 if axes is None else axes, 1, 10**9)
            return table.iloc[:, :axes]
        names = [axes] if isinstance(axes, str) else list(axes)
        for name in names:
            check_choice("Each axis", name, self._names.tolist())
        return table[names]

    def permutation_test(self, by: Any = None, *others: Any, **options: Any) -> FTest:
        """As `Ordination.permutation_test`, but not by axis."""
        if by == "axis":
            raise OptionError("Detrended axes have no test. Test the axes without detrending.")
        return super().permutation_test(by, *others, **options)

    def _factors(self, kind: Scores, scaling: Scaling | None) -> FloatArray | float:
        if self._found.axis_lengths is not None:
            if scaling not in (None, "sites"):
                raise OptionError("Axes detrended by segments have only the scaling 'sites'.")
            return 1.0
        check_choice("scaling", scaling or "species", get_args(Scaling))
        power = None if scaling == "none" else SITE_POWERS[scaling or "species"]
        if kind == "species":
            return self.eigenvalues ** (0 if power is None else (1 - power) / 2)
        # Weighted averages have shrunk by the root of the eigenvalue.
        return self.eigenvalues ** ((power or 0) / 2 - (0 if kind == "biplot" else 0.5))

    @cached_property
    def _found(self) -> Detrended:
        model = self._fit.model
        return self._detrend(model.conditions, model.predictors if model.rank else None)

    @property
    def _how(self) -> str:
        """With the settings, whether given or left at their defaults."""
        used = {
            key: own.default for key, own in inspect.signature(self._detrend).parameters.items()
        }
        if self.detrending != "segments":
            return f"polynomials of order {used['order']}"
        rescalings = counted(used["n_rescalings"], "rescaling cycle")
        return f"segments ({counted(used['n_segments'], 'segment')}, {rescalings})"

    @property
    def _names(self) -> pd.Index:
        return axis_index(
            ("DCCA" if self.is_constrained else "DCA", 1, len(self._found.eigenvalues))
        )

    def _axis_notes(self) -> tuple[Note, ...]:
        notes = []
        if len(unsettled := self._names[~self._found.converged]):
            notes.append(Note("not_converged", f"{preview(unsettled)} did not converge."))
        lengths = self._found.axis_lengths
        if (self.eigenvalues > 1 - TIE).any():
            notes.append(DISJOINT)
        elif lengths is not None and len(long := self._names[lengths > IMPLAUSIBLE_LENGTH]):
            message = f"{preview(long)} is too long to trust: some sites share almost no species."
            notes.append(Note("disjoint", f"{message} Look for outliers among the site scores."))
        return tuple(notes)

    def _layout(self, full: bool) -> Report:
        axes = self.axis_table()
        shown = {key: own for key, own in AXIS_COLUMNS.items() if key in axes}
        units = "Turnover units." if "axis_length" in axes else "Species scaling (vegan's 2)."
        blocks = [
            *output.opening(self),
            chosen_table("Axes", axes, shown, [f"Detrended by {self._how}. {EIGENVALUES}"]),
            *output.score_tables(self, full, units, len(axes)),
        ]
        return Report(output.title(self, "detrended "), blocks, self.notes)

    def _content(self) -> dict[str, Any]:
        axes = self.axis_table()
        own = {"detrending": self.detrending, "axis_table": axes}
        return output.shared_content(self) | own | {"scores": output.all_scores(self, len(axes))}
