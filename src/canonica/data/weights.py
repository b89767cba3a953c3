"""Check case weights, and say how many cases they stand for."""

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.data.variables import Numeric, Variables
from canonica.errors import DataError
from canonica.notes import Note, quote

WEIGHT_KINDS = ("analytic", "frequency")
MAX_CASES = 1e12


def checked_weights(table: Variables, kind: str, labels: pd.Index) -> FloatArray:
    """A copy of the weights, with NaN where one is missing."""
    part = table.parts[0]
    if len(table.parts) > 1 or not isinstance(part, Numeric) or len(part.names) > 1:
        raise DataError("weights must be one column of numbers, with one for each row.")
    weights = part.values[:, 0].astype(float)
    rules = [
        (weights < 0, "Weights cannot be negative: correct it, or use 0 to leave the row out.")
    ]
    if kind == "frequency":
        remedy = "Frequency weights are counts of cases: for other weights use the kind 'analytic'."
        rules.append((np.abs(weights - np.round(weights)) > 1e-9, remedy))
        rules.append((weights > MAX_CASES, f"A frequency weight can be at most {MAX_CASES:g}."))
    for broken, remedy in rules:
        if broken.any():
            row = int(broken.argmax())
            raise DataError(
                f"The weight {quote(part.names[0])} is {weights[row]:g} in row "
                f"{quote(labels[row])}. {remedy}"
            )
    return np.round(weights) if kind == "frequency" else weights


def scaled_weights(weights: FloatArray, kind: str) -> tuple[FloatArray, Note]:
    """Weights that add up to the number of cases, given zero for every row that is left out."""
    if kind != "frequency":
        relative = weights / weights.max()
        weights = relative * (np.count_nonzero(weights) / relative.sum())
    return weights, weights_note(kind, int(weights.sum()))


def weights_note(kind: str, n_cases: int) -> Note:
    if kind == "frequency":
        return Note("weights", f"Frequency weights: the rows stand for {n_cases:,} cases.")
    return Note(
        "weights",
        "Analytic weights, scaled to mean 1. The F tests assume that a row's variance is inversely "
        "proportional to its weight; if not, use the permutation test. If the weights count "
        "cases, use the kind 'frequency'.",
    )
