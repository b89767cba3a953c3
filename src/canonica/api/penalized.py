"""`ridge_cancor`, `sparse_cancor` and `kernel_cancor`."""

from typing import Any, Literal

from canonica.api import penalties
from canonica.api.penalized_fitting import check_spectra, fit_penalized, wide_dataset
from canonica.methods.kernels import KernelRidge
from canonica.methods.ridge import Ridge
from canonica.methods.sparse import Sparse
from canonica.results.resamples.resampling import chosen_seed
from canonica.results.wide.penalized import KernelResult, RidgeResult, SparseResult
from canonica.results.writing.calls import recorded

USUAL_FUNCTIONS = 5


@recorded
def ridge_cancor(
    x: Any,
    y: Any = None,
    *,
    shrinkage: Any = "cv",
    data: Any = None,
    covariates: Any = None,
    groups: Any = None,
    n_functions: int | None = None,
    standardize: bool = True,
    n_folds: int | None = None,
    missing: Literal["drop", "raise"] = "drop",
    max_missing: float | None = None,
    seed: int | None = None,
) -> RidgeResult:
    """Canonical correlation with shrunk covariances, for sets with many variables for their rows.

    Parameters
    ----------
    x, y, data, covariates, missing, max_missing
        As in `cancor`.
    shrinkage
        Each set's covariance matrix C becomes (1 - shrinkage) C + shrinkage I, so 0 is the
        classical fit and 1 is partial least squares. Give a number, "cv" or "ledoit_wolf", or a
        pair of these for x and y. In a pair, a list holds the candidates for cross-validation.
    groups
        Labels, or a column name, for related rows such as families. They stay together in tuning,
        cross-validation and permutations.
    n_functions
        By default 5, or as many as there are. Penalties are tuned for the first.
    standardize
        Whether to give every variable a standard deviation of 1 before it is penalized.
    n_folds
        Of the tuning; 5 by default.
    seed
        Fixes the result. Without it, one is drawn and recorded.

    Raises
    ------
    CanonicaError
        If the data cannot be analysed, or the result would mean nothing.
    """
    seed, chosen = chosen_seed(seed), penalties.shrinkages(shrinkage)
    dataset = wide_dataset(x, y, covariates, data, missing, max_missing)
    check_spectra(dataset, ("linear", "linear"), None)
    method = Ridge(precise=penalties.has_zero(chosen))
    options = groups, n_functions, USUAL_FUNCTIONS, standardize, n_folds, seed
    return RidgeResult(fit_penalized(dataset, method, chosen, *options), seed)


@recorded
def sparse_cancor(
    x: Any,
    y: Any = None,
    *,
    n_selected: Any = None,
    l1_bound: Any = None,
    data: Any = None,
    covariates: Any = None,
    groups: Any = None,
    n_functions: int | None = None,
    standardize: bool = True,
    n_folds: int | None = None,
    missing: Literal["drop", "raise"] = "drop",
    max_missing: float | None = None,
    seed: int | None = None,
) -> SparseResult:
    """Canonical correlation that gives a weight to only a few variables of each set.

    It maximizes the covariance of the scores under an L1 penalty. Other options are those of
    `ridge_cancor`, but `n_functions` is 1 by default.

    Parameters
    ----------
    n_selected
        How many variables the penalty keeps; their weights are then left unshrunk. Give a number
        or "cv" (the default), or a pair of these for x and y. In a pair, a list holds candidates.
    l1_bound
        In place of `n_selected`, and given likewise: a bound on the L1 norm of weights of length
        1, which stay shrunk. It runs from 1, for one variable, to the root of their number.
    """
    seed = chosen_seed(seed)
    dataset = wide_dataset(x, y, covariates, data, missing, max_missing)
    chosen = penalties.sparsities(n_selected, l1_bound, dataset)
    method = Sparse(by_count=l1_bound is None)
    options = groups, n_functions, 1, standardize, n_folds, seed
    return SparseResult(fit_penalized(dataset, method, chosen, *options), seed)


@recorded
def kernel_cancor(
    x: Any,
    y: Any = None,
    *,
    kernel: str | tuple[str, str] = "rbf",
    shrinkage: Any = "cv",
    gamma: Any = None,
    degree: int | None = None,
    n_landmarks: int | None = None,
    data: Any = None,
    covariates: Any = None,
    groups: Any = None,
    n_functions: int | None = None,
    standardize: bool = True,
    n_folds: int | None = None,
    missing: Literal["drop", "raise"] = "drop",
    max_missing: float | None = None,
    seed: int | None = None,
) -> KernelResult:
    """Canonical correlation of nonlinear functions of each set.

    Other options are those of `ridge_cancor`.

    Parameters
    ----------
    kernel
        "rbf", exp(-gamma |a - b|²); "polynomial", (gamma a·b + 1) ** degree; or "linear", which is
        `ridge_cancor`. A pair gives x and y one each.
    gamma
        A number or a pair. By default, one over the mean squared distance between two rows.
    degree
        Of a polynomial kernel; 2 by default.
    n_landmarks
        Approximate the kernel from this many random rows (Nyström's method). By default it is
        exact up to 1,000 rows, and uses 500 beyond that. With n or more, it is exact.
    """
    seed, chosen = chosen_seed(seed), penalties.shrinkages(shrinkage)
    kinds = penalties.kernel_kinds(kernel, chosen)
    gammas, degree = penalties.gammas(gamma, kinds), penalties.polynomial_degree(degree, kinds)
    dataset = wide_dataset(x, y, covariates, data, missing, max_missing)
    n_landmarks = penalties.landmark_count(n_landmarks, kinds, dataset.n)
    check_spectra(dataset, kinds, n_landmarks)
    method = KernelRidge(penalties.has_zero(chosen), kinds, gammas, degree, n_landmarks, seed)
    options = groups, n_functions, USUAL_FUNCTIONS, standardize, n_folds, seed
    return KernelResult(fit_penalized(dataset, method, chosen, *options), seed)
