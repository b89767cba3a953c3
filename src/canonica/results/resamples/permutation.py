"""The result of `fit.permutation_test()`."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.core.threads import single_threaded_blas
from canonica.inference.nulls import p_values
from canonica.inference.permutation import permuted_statistics
from canonica.notes import Note
from canonica.results.fitted import Fitted
from canonica.results.labels import chosen_table, function_index
from canonica.results.resamples.design import PermutationDesign
from canonica.results.resamples.rearranging import Permuted, Rearranging, unchanged_notes
from canonica.results.resamples.resampling import Resampled, running
from canonica.tables import Report, Style

COLUMNS: dict[str, tuple[str, Style]] = {
    "correlation": ("r", "fixed"),
    "wilks_lambda": ("Wilks's lambda", "general"),
    "p": ("p", "p"),
}


@dataclass(frozen=True, repr=False, eq=False)
class PermutationTest(Permuted):
    """In `table`, `p` tests that this correlation and all later ones are zero; it never falls."""

    _null: FloatArray

    @property
    def null_distribution(self) -> pd.DataFrame:
        """Wilks's lambda of each step, with one row for each permutation."""
        return pd.DataFrame(np.exp(-self._null), columns=self.table.index)

    def _layout(self, full: bool) -> Report:
        title = "Tests that this correlation and all later ones are zero"
        blocks = self._tried, chosen_table(title, self.table, COLUMNS)
        return Report("Permutation test", blocks, self.notes)


@single_threaded_blas()
def permute(
    source: Resampled,
    design: PermutationDesign,
    n_permutations: int | None,
    seed: int | None,
    notes: tuple[Note, ...],
) -> PermutationTest:
    plan, cases = Rearranging(design, source.fitted, source.rows, n_permutations), source.cases
    notes += _untested(source.fitted, plan) + plan.notes(cases.weighted[:, : cases.n_conditions])
    # Weighted rows are exchangeable if the weights are inverse variances, and plain ones if the
    # weights say nothing of the variance. The larger p holds its level either way.
    kinds = [cases]
    if cases.weights is not None:
        kinds.append(replace(cases, values=cases.weighted, weights=None))
    with running("Permutations", plan.count * len(kinds), seed) as run:
        found = [permuted_statistics(own, plan.arrangements, plan.count, run) for own in kinds]
    each, null = np.max([p_values(*own) for own in found], axis=0), found[0][1]
    columns = {
        "correlation": source.pairs.correlations,
        "wilks_lambda": np.cumprod(source.pairs.unexplained[::-1])[::-1],
        "p": np.maximum.accumulate(each),
        "unadjusted_p": each,
    }
    table = pd.DataFrame(columns, function_index(len(each)))
    notes += unchanged_notes(each)
    return PermutationTest(table, notes, **plan.described(run.seed), _null=null)


def _untested(fitted: Fitted, plan: Rearranging) -> tuple[Note, ...]:
    notes: tuple[Note, ...] = ()
    for role in list(fitted.dataset.sets)[1:]:
        varying = fitted.whitened.varying(fitted.basis(role))
        still = plan.still[fitted.positions(role)]
        notes += plan.untested(role, fitted.variables(role), still, varying)
    return notes
