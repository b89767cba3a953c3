"""`power` and `sample_size`."""

import math
from collections.abc import Iterable
from numbers import Real

import numpy as np

from canonica.arrays import FloatArray
from canonica.data.variables import MAX_COLUMNS
from canonica.errors import OptionError, check_count, check_share
from canonica.inference.power import (
    MAX_ROWS,
    expected_correlation,
    expected_recovery,
    fewest_rows,
    wilks_power,
)
from canonica.results.sample_size import SampleSize

MAX_CORRELATIONS = 20


def power(
    r: float | Iterable[float],
    n: int,
    p: int,
    q: int,
    *,
    alpha: float = 0.05,
    n_covariates: int = 0,
) -> float:
    """The chance that the overall test (Rao's F) is significant, for normal data.

    Parameters
    ----------
    r
        The true canonical correlation, or several. One from a pilot study is too high.
    n
        The number of rows.
    p, q
        The number of columns in x and in y, counting a factor's levels less one.
    """
    correlations = _checked(r, p, q, alpha, n_covariates)
    check_count("n", n, p + q + n_covariates + 1, MAX_ROWS)
    return wilks_power(correlations, n - n_covariates, p, q, alpha)


def sample_size(
    r: float | Iterable[float],
    p: int,
    q: int,
    *,
    power: float = 0.8,
    alpha: float = 0.05,
    n_covariates: int = 0,
    margin: float = 0.1,
    stability: float = 0.95,
) -> SampleSize:
    """The rows needed to detect a canonical correlation, and to estimate it stably.

    Parameters
    ----------
    r, p, q
        As for `power`. Stability is judged as if the largest r were the only one.
    power, alpha
        The chance wanted of a significant overall test, and that test's level.
    margin
        How far the sample r, with its bias, may be from the true one in 95% of studies.
    stability
        The correlation wanted between each estimated variate and the true one.
    """
    correlations = _checked(r, p, q, alpha, n_covariates)
    for option, value in {"power": power, "margin": margin, "stability": stability}.items():
        check_share(option, value)
    first = float(correlations.max())

    def is_stable(n: int) -> bool:
        error = expected_correlation(first, n, p, q) - first + 1.96 * (1 - first**2) / math.sqrt(n)
        return error <= margin and expected_recovery(first, n, p, q) >= stability

    to_detect = to_estimate = None
    if first > 0:
        to_detect = fewest_rows(
            lambda n: wilks_power(correlations, n, p, q, alpha) >= power, p + q + 1
        )
        to_estimate = to_detect and fewest_rows(is_stable, to_detect)
    if not (to_detect and to_estimate):
        raise OptionError(f"r = {first:g} would need over {MAX_ROWS:,} rows. Give a larger one.")
    rows = to_detect + n_covariates, to_estimate + n_covariates
    return SampleSize(
        *rows, tuple(correlations.tolist()), p, q, n_covariates, power, alpha, margin, stability
    )


def _checked(
    r: float | Iterable[float], p: int, q: int, alpha: float, n_covariates: int
) -> FloatArray:
    check_count("p", p, 1, MAX_COLUMNS)
    check_count("q", q, 1, MAX_COLUMNS)
    check_count("n_covariates", n_covariates, 0, MAX_COLUMNS)
    check_share("alpha", alpha)
    given = r.tolist() if isinstance(r, np.ndarray) else r
    values = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(value, Real) and 0 <= float(value) < 1 for value in values):
        raise OptionError(f"r must be from 0 to below 1, not {r!r}.")
    check_count("The number of correlations", len(values), 1, min(p, q, MAX_CORRELATIONS))
    return np.array(values, dtype=float)
