"""Forward selection with two stopping rules (Blanchet, Legendre and Borcard 2008)."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Literal

import numpy as np

from canonica.arrays import FloatArray
from canonica.inference.adjustment import Adjustment
from canonica.methods.ordination import Decomposition
from canonica.methods.subspaces import span

Stop = Literal["not_significant", "ceiling", "exhausted"]
TIE = 1e-12


@dataclass(frozen=True)
class Step:
    term: int
    df: int
    inertia: float
    adjusted_r_squared: float
    f: float
    p: float


def forward_steps(
    model: Decomposition,
    adjustment: Adjustment,
    terms: Sequence[FloatArray],
    needs: Sequence[Set[int]],
    test: Callable[[Decomposition], float],
    alpha: float,
    ceiling: float,
) -> tuple[list[Step], Stop]:
    """Unless the terms were exhausted, the last step is the one that was refused.

    A term waits for those that it `needs`, as an interaction does for its main effects. The ceiling
    applies from the second term on, since one good term often beats the model of all.
    """
    steps: list[Step] = []
    chosen = np.empty((model.rank, 0))
    while True:
        entered = {step.term for step in steps}
        left = model.total - model.conditioned - adjustment.inertia(chosen)
        df = model.residual_df + model.rank - chosen.shape[1]
        adding = {
            term: added
            for term, columns in enumerate(terms)
            if term not in entered
            and needs[term] <= entered
            and (added := span(columns, chosen)).size
        }
        if not adding:
            return steps, "exhausted"
        # The least residual mean square is the greatest adjusted R².
        squares = {
            term: max(left - adjustment.inertia(added), TIE * model.total) / (df - added.shape[1])
            for term, added in adding.items()
        }
        best = min(squares, key=squares.__getitem__)
        added = adding[best]
        p = test(model.part(added, chosen))
        chosen = np.hstack([chosen, added])
        inertia, rank, adjusted = (
            adjustment.inertia(added),
            added.shape[1],
            adjustment.adjusted(chosen),
        )
        steps.append(Step(best, rank, inertia, adjusted, inertia / rank / squares[best], p))
        if not p <= alpha:
            return steps, "not_significant"
        if len(steps) > 1 and adjusted > ceiling + TIE:
            return steps, "ceiling"
