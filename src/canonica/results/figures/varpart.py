"""The figure of a variation partitioning: `parts.plot`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from canonica.plots.style import Size, canvas
from canonica.plots.text import footnote, percent
from canonica.plots.venn import draw_venn
from canonica.results.figures.choices import caption
from canonica.tables import Figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from canonica.results.ordinations.varpart import Partition

SIZES: dict[int, Size] = {2: (5.0, 3.4), 3: (5.0, 4.6), 4: (6.0, 5.2)}


@dataclass(frozen=True, repr=False)
class PartitionPlots:
    """Each method draws on `ax`, or on a new figure, and returns the Axes."""

    _parts: Partition

    def diagram(self, ax: Axes | None = None, *, adjusted: bool = True) -> Axes:
        """A Venn diagram of the fractions, as adjusted R² unless `adjusted` is false."""
        parts = self._parts
        shares = parts.fractions["adjusted_r_squared" if adjusted else "r_squared"]
        members = [tuple(map(parts.sets.index, own)) for own in parts._subsets]
        regions = dict(zip(members, map(percent, shares), strict=False))
        rest = shares.iloc[len(members) :].rename(str.capitalize)
        outside = "; ".join(f"{name}: {percent(share)}" for name, share in rest.items())
        ax = canvas(ax, SIZES[len(parts.sets)])
        draw_venn(ax, parts.sets, regions, outside)
        footnote(ax, [f"{'Adjusted R²' if adjusted else 'R²'}. Areas are not to scale."])
        return ax

    def figures(self) -> list[Figure]:
        """What a report shows."""
        parts = self._parts
        text = caption(
            f"The variation among {parts.n:,} sites, partitioned among {len(parts.sets)} sets of "
            "predictors. Values are adjusted R², as percentages of the total inertia: what only "
            "one set explains and, where sets overlap, what they share. Areas are not to scale.",
            "A negative value means less than chance would explain or, in an overlap, that the "
            "sets explain more together than apart."
            * any(note.code == "negative_fractions" for note in parts.notes),
        )
        return [Figure("Variation partitioning", text, self.diagram, SIZES[len(parts.sets)])]
