"""The figures of a canonical variate analysis: `fit.plot`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from canonica.errors import OptionError, check_share
from canonica.plots.groups import Groups, draw_ellipses, draw_strips
from canonica.plots.points import MOST_POINTS
from canonica.plots.style import Size, canvas
from canonica.plots.text import footnote, percent
from canonica.results.figures.choices import Choice, caption, chosen_names, left_out
from canonica.tables import Figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from canonica.results.cva import CvaResult

WIDTH = 6.0


@dataclass(frozen=True, repr=False)
class CvaPlots:
    """Each method draws on `ax`, or on a new figure, and returns the Axes."""

    _fit: CvaResult

    def variates(
        self,
        ax: Axes | None = None,
        *,
        functions: Choice | Sequence[Choice] | None = None,
        level: float = 0.95,
    ) -> Axes:
        """The cases and centroids on two variates, or on one, by name or counted from 1.

        Each group's ellipse or interval would hold `level` of its cases if they were normal.
        """
        fit, shares = self._fit, self._fit.eigenvalue_shares
        known = shares.index.tolist()
        names = chosen_names("functions", known[:2] if functions is None else functions, known)
        if len(names) > 2:
            raise OptionError(f"functions must name one or two variates, not {len(names)}.")
        check_share("level", level)
        weights = fit._fitted.dataset.kept_weights()[0]
        scores, members = fit._scores[names].to_numpy(), fit._members
        centroids = fit.centroids[names].rename_axis(index=str(fit._factor.name))
        groups = Groups(scores, members.codes, weights, centroids, members.sizes)
        titles = [f"{name} ({percent(shares[name])} of the separation)" for name in names]
        ax = canvas(ax, self._size(names))
        if len(names) == 2:
            draw_ellipses(ax, groups, level, (titles[0], titles[1]))
        else:
            draw_strips(ax, groups, level, titles[0])
        footnote(ax, [_regions(len(names), level), self._sampled])
        return ax

    def figures(self) -> list[Figure]:
        """What a report shows."""
        if self._fit._is_streamed:
            return []
        fit, names = self._fit, self._fit.centroids.columns[:2].tolist()
        count = len(names)
        which = "first two canonical variates" if count == 2 else "canonical variate"
        text = caption(
            f"Scores of the {fit.n:,} cases on the {which}, in pooled within-group standard "
            "deviations. Large symbols are the group centroids.",
            _regions(count, 0.95),
            "Percentages are shares of the sum of the eigenvalues."
            if count == 2
            else "Points are spread vertically only to keep them apart.",
            "Scores are adjusted for the covariates." * bool(len(fit.covariates)),
            self._sampled,
        )
        return [Figure("Groups on the canonical variates", text, self.variates, self._size(names))]

    def _size(self, names: list[str]) -> Size:
        centroids = self._fit.centroids[names]
        if len(names) == 1:
            return WIDTH, min(8.5, 1.2 + 0.7 * len(centroids))
        across, down = centroids.max() - centroids.min() + 6  # three deviations on either side
        return WIDTH, min(WIDTH, max(3.4, 1 + (WIDTH - 0.7) * down / across))

    @property
    def _sampled(self) -> str:
        return left_out(MOST_POINTS, len(self._fit._members.codes), "rows, chosen at random")


def _regions(n_variates: int, level: float) -> str:
    shape = "Ellipses" if n_variates == 2 else "Intervals"
    return f"{shape} would hold {100 * level:g}% of each group's cases if these were normal."
