"""Notes on a canonical variate analysis: small groups, unequal covariances and the like."""

import math

import pandas as pd

from canonica.data.factors import single_row_note
from canonica.inference.tails import chi2_log_tail
from canonica.methods.variates import SpreadDifference
from canonica.notes import Note, counted, preview, quote
from canonica.results.cancor import CancorResult

FEWEST_CASES = 5
# Tests of equal covariances reject for heavy tails, and for any trifle once n is large. So the
# statistic must also be twice its expectation, and the difference as large as that of two equal
# groups with variances of 3 to 1 in one direction.
SPREAD_ALPHA, SPREAD_EXCESS, SPREAD_SIZE = 0.001, 2.0, 0.25

REWORDED = {
    "almost_exact": "The groups are separated almost perfectly. If a variable in x is a code for "
    "the group, or was used to define it, remove it.",
    "heavy_tails": "Outliers or heavy tails, with groups of unequal size, make the parametric "
    "p-values likely too small. Use the permutation test, or transform the skewed variables.",
}


def group_notes(
    fit: CancorResult, sizes: pd.Series, spread: SpreadDifference | None, unclassified: pd.Index
) -> list[Note]:
    """`fit` is the canonical correlation with the group indicators, which are its y."""
    name = fit._fitted.dataset.sets["y"].sources[0]
    single = single_row_note(name, sizes.index[sizes == 1].tolist())
    notes = [
        Note(note.code, REWORDED.get(note.code, note))
        for note in fit.notes
        if note != single and not note.startswith("In y,")  # the coding is not the caller's affair
    ]
    unequal = _unequal(spread, sizes) if spread else []
    return notes + _small(sizes, fit.x.rank) + unequal + _left_out(unclassified)


def _small(sizes: pd.Series, rank: int) -> list[Note]:
    enough = max(FEWEST_CASES, rank + 1)
    small = sizes[sizes < enough]
    if small.empty:
        return []
    alone = " Leave-one-out always misses a group of one." if small.min() == 1 else ""
    message = (
        f"Small groups, with under {enough:,} cases for {counted(rank, 'variable')}: "
        f"{preview(small.index)}. Their centroids and error rates are unreliable.{alone} "
        "Consider merging them."
    )
    return [Note("small_groups", message)]


def _unequal(spread: SpreadDifference, sizes: pd.Series) -> list[Note]:
    if (
        not spread.df
        or spread.size < SPREAD_SIZE
        or spread.chi2 < SPREAD_EXCESS * spread.df
        or chi2_log_tail(spread.chi2, spread.df) > math.log(SPREAD_ALPHA)
    ):
        return []
    most = f", {quote(sizes.index[spread.furthest])} most of all" if len(sizes) > 2 else ""
    message = (
        f"The groups clearly differ in their variances or correlations{most}. The tests and the "
        "posterior probabilities assume that they do not, which matters most if group sizes are "
        "unequal. Look for outliers, try a transform such as log, and judge the classification "
        "by leave-one-out."
    )
    return [Note("unequal_covariances", message)]


def _left_out(rows: pd.Index) -> list[Note]:
    if rows.empty:
        return []
    message = (
        f"Leave-one-out omits {counted(len(rows), 'row')} ({preview(rows)}): without such a row, "
        "a variable or a combination of variables no longer varies within groups."
    )
    return [Note("indispensable_rows", message)]
