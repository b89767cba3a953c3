"""How large the relation is, before and after allowing for chance."""

from dataclasses import dataclass

import numpy as np

from canonica.arrays import FloatArray
from canonica.inference.parametric import PeelAway, Roots

COHEN_F_SQUARED = {"small": 0.02, "medium": 0.15, "large": 0.35}


@dataclass(frozen=True)
class AdjustedCorrelations:
    values: FloatArray
    standard_errors: FloatArray
    reasons: list[str]
    """Why a value is missing, or an empty string."""


def shares_of_total(unexplained: FloatArray, correlations: FloatArray) -> FloatArray:
    """Each function's r² times what the earlier ones left; they add up to 1 - lambda."""
    return correlations**2 * np.append(1.0, np.cumprod(unexplained[:-1]))


def shrunken(unexplained: FloatArray, steps: PeelAway) -> FloatArray:
    """Cohen's shrunken share of variance, given the share that is not explained."""
    with np.errstate(over="ignore", divide="ignore"):  # both limits give the right answer
        log_left = np.log(unexplained) + steps.rao_root * np.log1p(steps.df1 / steps.df2)
        return np.maximum(1 - np.exp(log_left), 0.0)


def cohen_marks(rao_root: FloatArray) -> dict[str, FloatArray]:
    """The shares of variance that count as small, medium and large for sets of this size."""
    return {name: 1 - (1 + f2) ** -rao_root for name, f2 in COHEN_F_SQUARED.items()}


def size_labels(shares: FloatArray, marks: dict[str, FloatArray]) -> list[str]:
    reached = np.sum([shares >= mark for mark in marks.values()], axis=0)
    return [("below small", *marks)[count] for count in reached]


def lawley_adjusted(roots: Roots) -> AdjustedCorrelations:
    """Lawley's (1959) first-order correction for bias, where that expansion makes sense."""
    r, unexplained = roots.correlations, roots.unexplained
    others = ~np.eye(len(r), dtype=bool)
    with np.errstate(divide="ignore", invalid="ignore"):  # ties and zeros are caught below
        scale = unexplained / (2 * r * (roots.sizes - 1))
        gaps = unexplained - unexplained[:, None]  # r_k² - r_j², accurate near 1 too
        pulls = np.where(others, (2 * scale * unexplained)[:, None] * r**2 / gaps, 0.0)
        adjusted = r - scale * (roots.p + roots.q - 2 - r**2) - pulls.sum(axis=1)
        crossing = others & ~(np.abs(pulls) < np.abs(gaps) / (r + r[:, None]))

    reasons, ceiling = [], 1.0
    for k, value in enumerate(adjusted):
        if crossing[k].any():
            reasons.append("too close to another correlation")
        elif not (r[k] > 0 and value >= -r[k] and scale[k] < 2 * r[k]):
            reasons.append("too close to zero")
        elif value > ceiling:
            reasons.append("it would exceed an earlier adjusted correlation")
        else:
            reasons.append("")
            ceiling = value
    adjusted[[bool(reason) for reason in reasons]] = np.nan
    return AdjustedCorrelations(adjusted, unexplained / np.sqrt(roots.sizes - 1), reasons)
