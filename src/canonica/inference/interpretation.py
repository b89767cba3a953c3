"""Rules of thumb for reading canonical functions."""

import numpy as np

from canonica.arrays import BoolArray, FloatArray

NEAR_ZERO = 0.15
# Rows per variable for stable loadings on one function (Stevens) and two (Barcikowski and Stevens).
ROWS_FOR_ONE, ROWS_FOR_TWO = 20, 42


def count_significant(p_values: FloatArray, alpha: float) -> int:
    """Stopping at the first test that fails holds the error rate over the whole sequence."""
    return int(np.cumprod(p_values <= alpha).sum())


def conflicts(
    coefficients: FloatArray, loadings: FloatArray, threshold: float
) -> dict[str, BoolArray]:
    """Where a standardized coefficient and its loading tell different stories."""
    weight, loading = np.abs(coefficients), np.abs(loadings)
    near_zero = min(NEAR_ZERO, threshold)
    return {
        "masking": (loading >= threshold) & (weight < near_zero),
        "suppression": (weight >= threshold) & (loading < near_zero),
        # The sign of a number near zero says nothing.
        "opposite signs": (coefficients * loadings < 0)
        & (np.minimum(weight, loading) >= near_zero),
    }
