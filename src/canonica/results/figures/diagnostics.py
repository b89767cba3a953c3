"""The figures of `fit.diagnostics().plot`."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from canonica.errors import DataError, OptionError
from canonica.notes import preview
from canonica.plots.matrices import draw_scatter_matrix
from canonica.plots.points import MERGED, MOST_POINTS
from canonica.plots.quantiles import NAMED_OUTLIERS, draw_qq
from canonica.plots.style import canvas
from canonica.plots.text import footnote
from canonica.results.figures.choices import caption, left_out
from canonica.results.labels import variable_index
from canonica.tables import Figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from canonica.results.checks.diagnostics import Diagnostics
    from canonica.results.fitted import Fitted

QQ_SIZE, MATRIX_SIZE = (4.8, 4.0), (6.5, 6.5)
MOST_PANELS = 10


@dataclass(frozen=True, repr=False)
class DiagnosticPlots:
    """Each method draws on `ax`, or on a new figure, and returns the Axes."""

    _checks: Diagnostics

    def qq(self, ax: Axes | None = None) -> Axes:
        """Squared Mahalanobis distances against chi-square quantiles, with outliers named."""
        if (mardia := self._checks.mardia) is None:
            reasons = [note for note in self._checks.notes if note.code == "not_checked"]
            raise DataError(caption("There are no distances to draw.", *reasons))
        ax = canvas(ax, QQ_SIZE)
        draw_qq(ax, mardia.distances, mardia.rank)
        return ax

    def scatter_matrix(
        self, ax: Axes | None = None, *, variables: Sequence[Hashable] | None = None
    ) -> Axes:
        """Every pair of `variables`; by default, up to ten from both sets."""
        return scatter_matrix(self._checks._fitted, ax, variables)

    def figures(self) -> list[Figure]:
        """What a report shows."""
        if (mardia := self._checks.mardia) is None:
            return []
        count = len(mardia.outliers)
        text = caption(
            f"Squared Mahalanobis distances of the {mardia.n:,} cases, against the quantiles of "
            f"the chi-square distribution with {mardia.rank} degrees of freedom.",
            "Multivariate normal data lie along the dashed line.",
            *(note for note in mardia.notes if note.code == "conditional_normality"),
            "Triangles are outliers (p < .05 / n)." if count else "No case is an outlier.",
            "The furthest are named." if count > NAMED_OUTLIERS else "",
        )
        return [Figure("Multivariate normality", text, self.qq, QQ_SIZE)]


def scatter_matrix(fitted: Fitted, ax: Axes | None, variables: Sequence[Hashable] | None) -> Axes:
    sample, names = fitted.sample(), fitted.dataset.names
    varies = np.ptp(sample.values, axis=0) > 0
    if variables is None:
        x, y = (own[varies[own]] for own in map(fitted.positions, "xy"))
        from_x = max(MOST_PANELS // 2, MOST_PANELS - len(y))
        columns = [*x[:from_x], *y][:MOST_PANELS]
        remark = left_out(len(columns), len(x) + len(y), "variables")
    else:
        known = [name for name, is_varying in zip(names, varies, strict=True) if is_varying]
        wanted = [variables] if isinstance(variables, str) else list(variables)
        if unknown := [name for name in wanted if name not in known]:
            raise OptionError(f"variables must be among {preview(known)}, not {preview(unknown)}.")
        columns, remark = [names.index(name) for name in wanted], ""
    if len(columns) < 2:
        raise OptionError("A scatterplot matrix needs at least two variables that vary.")
    labels = variable_index([names[j] for j in columns])
    ax = canvas(ax, MATRIX_SIZE)
    draw_scatter_matrix(ax, pd.DataFrame(sample.values[:, columns], columns=labels), sample.weights)
    is_merged = len(sample.values) > MOST_POINTS
    footnote(ax, ["Each panel spans the range of its variables.", remark, MERGED * is_merged])
    return ax
