"""Canonical variates: canonical correlation with group indicators, rescaled within groups.

With covariates the model is that of a multivariate analysis of covariance: every group has its own
mean and all share one set of slopes.
"""

from dataclasses import dataclass

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.methods.correlation import Pairs, completed, unit_coordinates

CHUNK_CELLS = 30_000
# A row that holds all but this share of some direction's variance cannot be left out.
INDISPENSABLE = 1e-9


@dataclass(frozen=True)
class GroupVariates:
    """Variates of pooled within-group variance 1. "From a block" matrices multiply a block."""

    scores: FloatArray
    """From a block to the variates, with no use of the indicators."""
    centroids: FloatArray
    residuals: FloatArray
    """From a block to uncorrelated within-group residuals of variance 1, the variates' first."""
    within_sd: FloatArray
    within_structure: FloatArray
    df: int
    """Of the pooled within-group covariance."""


def group_variates(pairs: Pairs, shift: FloatArray, n: int) -> GroupVariates:
    whitened = pairs.whitened
    x, y = whitened.sets
    measured, coded = pairs.variates
    df = n - 1 - whitened.covariates.rank - y.rank
    stretch = np.sqrt(df / pairs.unexplained)
    fitted = y.combinations @ coded.rotation * pairs.correlations * stretch
    residuals = x.combinations @ measured.rotation * stretch - fitted

    # A residual is a score less its group's centroid, which is all that the indicators add.
    effects = _by_group(fitted[y.columns])
    centroids = effects - whitened.means[y.columns] @ effects[1:]
    scores = residuals.copy()
    scores[y.columns] = 0.0
    scores[0] += centroids[0] + shift[y.columns.start - 1 :] @ effects[1:]

    others = completed(measured.rotation)[:, len(stretch) :]
    # A sum of squares, where 1 - R² would lose the digits of a variable that separates well.
    within_shares = measured.loadings**2 @ pairs.unexplained
    within_shares += ((others.T @ unit_coordinates(whitened, x)) ** 2).sum(axis=0)
    return GroupVariates(
        scores=scores,
        centroids=centroids,
        residuals=np.hstack([residuals, x.combinations @ others * np.sqrt(df)]),
        within_sd=x.residual_norms * np.sqrt(np.nan_to_num(within_shares) / df),
        within_structure=measured.loadings * np.sqrt(pairs.unexplained / within_shares[:, None]),
        df=df,
    )


def _by_group(by_indicator: FloatArray) -> FloatArray:
    """The first group has no indicator, and so no effect."""
    return np.vstack([np.zeros(by_indicator.shape[1]), by_indicator])


def log_odds(scores: FloatArray, centroids: FloatArray, priors: FloatArray) -> FloatArray:
    """Each row's log posterior of each group, up to a constant of the row."""
    odds = scores @ centroids.T
    odds += np.log(priors) - (centroids**2).sum(axis=1) / 2
    return odds


def probabilities(odds: FloatArray) -> FloatArray:
    relative = np.exp(odds - odds.max(axis=1, keepdims=True))
    return relative / relative.sum(axis=1, keepdims=True)


def most_likely(odds: FloatArray) -> IntArray:
    """The code of each row's best group, or -1 where the odds are missing."""
    return np.where(np.isnan(odds[:, 0]), -1, odds.argmax(axis=1))


@dataclass(frozen=True)
class Members:
    """The fitted rows, and the groups that they belong to."""

    codes: IntArray
    weights: FloatArray
    cases: FloatArray
    """How many cases each row stands for."""

    @property
    def sizes(self) -> FloatArray:
        return np.bincount(self.codes, self.cases).astype(float)


def design_combinations(pairs: Pairs) -> FloatArray:
    """From a block to an orthonormal basis of the constant, the covariates and then the groups."""
    whitened = pairs.whitened
    bases = (whitened.covariates, whitened.sets[1])
    return np.column_stack([whitened.residuals[:, 0], *(basis.combinations for basis in bases)])


def left_out_log_odds(
    pairs: Pairs,
    variates: GroupVariates,
    members: Members,
    residuals: FloatArray,
    design: FloatArray,
    priors: FloatArray,
) -> FloatArray:
    """`log_odds` of each case under the fit to all the others; NaN where that fit is singular.

    Deleting a case of weight w, leverage h and residual e moves every fitted mean along e, and
    takes w e e' / (1 - h) from the within-group products, which Sherman and Morrison invert.
    """
    y, centroids, df = pairs.whitened.sets[1], variates.centroids, variates.df
    places = _by_group(y.combinations[y.columns])
    gaps = np.array([((centroids - own) ** 2).sum(axis=1) for own in centroids])
    sizes = members.sizes
    n = sizes.sum()

    def from_own(by_group: FloatArray, codes: IntArray) -> FloatArray:
        return by_group - by_group[codes, np.arange(len(codes))]

    def chunk_odds(rows: slice) -> FloatArray:
        """Groups run down and rows across, so that NumPy's inner loops are long."""
        e, d, codes = residuals[rows], design[rows], members.codes[rows]
        w = members.weights[rows] / members.cases[rows]
        length = np.einsum("ij,ij->i", e, e)
        # A group's only case has no residual: its group goes with it, and nothing else changes.
        alone = sizes[codes] == 1
        spare = np.where(alone, 1.0, 1 - w * np.einsum("ij,ij->i", d, d))
        spare[spare < INDISPENSABLE] = np.nan
        loss = w / (spare * df)
        remaining = 1 - loss * length
        remaining[remaining < INDISPENSABLE] = np.nan

        # The residual from group k is multiple * e + (own centroid - centroid k).
        multiple = (1 + w * from_own(places @ d[:, -y.rank :].T, codes)) / spare
        toward = -from_own(centroids @ e[:, : centroids.shape[1]].T, codes)
        along = multiple * length + toward
        distances = multiple * (along + toward) + gaps[:, codes] + along**2 * (loss / remaining)
        # The variance gets one degree of freedom less, and the other weights mean 1 again.
        distances *= np.where(alone, df, df - 1) / df * (n - w) / (n - 1)
        distances[codes[alone], np.flatnonzero(alone)] = np.inf
        return (np.log(priors)[:, None] - distances / 2).T

    odds = np.empty((len(residuals), len(centroids)))
    step = max(CHUNK_CELLS // len(centroids), 100)
    for start in range(0, len(odds), step):
        odds[start : start + step] = chunk_odds(slice(start, start + step))
    return odds


@dataclass(frozen=True)
class SpreadDifference:
    """How far the groups' covariance matrices lie from the pooled one, where that is I."""

    chi2: float
    """Wald's statistic, which unlike Box's M allows a group's matrix to be singular."""
    df: float
    size: float
    """The mean squared distance, less what sampling alone gives."""
    furthest: int
    """The group that adds most to the statistic."""


def spread_difference(members: Members, residuals: FloatArray) -> SpreadDifference:
    own_df, p = members.sizes - 1, residuals.shape[1]
    parts = np.zeros(len(own_df))
    for group in np.flatnonzero(own_df):
        rows = np.flatnonzero(members.codes == group)
        own = residuals[rows]
        own *= np.sqrt(members.weights[rows])[:, None]
        parts[group] = own_df[group] / 2 * ((own.T @ own / own_df[group] - np.eye(p)) ** 2).sum()
    chi2, df = float(parts.sum()), (int(np.count_nonzero(own_df)) - 1) * p * (p + 1) / 2
    return SpreadDifference(chi2, df, 2 * (chi2 - df) / own_df.sum(), int(parts.argmax()))
