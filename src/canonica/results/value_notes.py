"""Notes that need a look at the values themselves."""

import numpy as np

from canonica.data.codes import USUAL_CODES, undeclared_code_note
from canonica.inference.normality import null_variance_ratio
from canonica.notes import Note
from canonica.results.fitted import Fitted, HasColumns

# At this ratio, a test at the 5% level rejects a true null about 6.5% of the time.
WIDENED = 1.2


def undeclared_codes(fitted: HasColumns) -> list[Note]:
    notes = []
    if fitted.dataset.has_cases:
        for name, column in zip(fitted.dataset.names, fitted.columns(), strict=True):
            extremes = (np.fmin.reduce(column), np.fmax.reduce(column))
            if any(round(float(value), 4) in USUAL_CODES for value in extremes):
                notes.append(undeclared_code_note(name, column.astype(float)))
    return [note for note in notes if note]


def heavy_tails(fitted: Fitted) -> list[Note]:
    """The effect fades as n grows, so tables too large to have been copied are not examined."""
    dataset = fitted.dataset
    if dataset.stand_in is not None or fitted.rows.borrowed or dataset.n < 10:
        return []
    weights, cases = dataset.kept_weights()
    x, y = (
        (fitted.rows.project(basis.combinations) ** 2).sum(axis=1) * weights / cases
        for basis in fitted.whitened.sets
    )
    if null_variance_ratio(x, y, cases, dataset.n) < WIDENED:
        return []
    message = (
        "Both sets have heavy tails or outliers, so the parametric p-values are likely too small. "
        "Use the permutation test, or transform the skewed variables."
    )
    return [Note("heavy_tails", message)]
