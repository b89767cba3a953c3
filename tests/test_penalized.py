"""Ridge, sparse and kernel fits against independent answers, and their invariants."""

import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import eigh
from sklearn.covariance import ledoit_wolf
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import KernelCenterer
from threadpoolctl import threadpool_limits

import canonica as cn
from canonica.inference.validation import draw_folds
from canonica.methods.rescaled import leading_pairs
from canonica.methods.sparse import soft_by_bound

from helpers import close, note, related_sets, stored
from wide_rates import Setting, rates

each_method = pytest.mark.parametrize(
    "method", [cn.ridge_cancor, cn.sparse_cancor, cn.kernel_cancor], ids=lambda own: own.__name__
)


def planted(n=40, p=60, q=50, count=5, weight=1.5, seed=0):
    rng = np.random.default_rng(seed)
    factor = rng.standard_normal((n, 1))
    return [rng.standard_normal((n, k)) + weight * factor * (np.arange(k) < count) for k in (p, q)]


def circle(n, seed=0):
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, 2 * np.pi, n)
    x, y = (np.column_stack([own(angles), rng.standard_normal(n)]) for own in (np.cos, np.sin))
    return x + rng.normal(0, 0.05, x.shape), y + rng.normal(0, 0.05, y.shape)


@pytest.mark.parametrize("covariates", [None, np.random.default_rng(1).normal(size=(80, 2))])
@pytest.mark.parametrize(
    ("method", "options"), [(cn.ridge_cancor, {}), (cn.kernel_cancor, {"kernel": "linear"})]
)
def test_no_shrinkage_is_the_classical_fit(method, options, covariates):
    x, y = related_sets()
    x["a4"] = x["a0"] + 1e-5 * np.random.default_rng(2).normal(size=len(x))
    classical = cn.cancor(x, y, covariates=covariates)
    fit = method(x, y, covariates=covariates, shrinkage=0, **options)
    close(fit.correlations, classical.correlations)
    for role in "xy":
        for name in ("coefficients", "standardized_coefficients", "loadings", "scores"):
            close(*(getattr(getattr(own, role), name) for own in (fit, classical)), 1e-6, 1e-8)
    assert fit.tuning is None


def test_ridge_matches_cca_zoo():
    for case in json.loads(stored("reference/expected/ridge_cca_zoo.json").read_text())["cases"]:
        sets = [np.array(own) for own in case["sets"]]
        for theirs in case["fits"]:
            options = {"shrinkage": theirs["shrinkage"], "standardize": False, "n_functions": 3}
            fit = cn.ridge_cancor(*sets, **options)
            for values, weights, own in zip(sets, theirs["weights"], (fit.x, fit.y), strict=True):
                weights = weights / (values @ weights).std(axis=0, ddof=1)
                signs = np.sign((weights * own.coefficients.to_numpy()).sum(axis=0))
                close(own.coefficients, weights * signs, 0, 1e-10)


def test_ledoit_wolf_matches_scikit_learn():
    sets = [own * np.linspace(1, 3, own.shape[1]) for own in planted()]
    fit = cn.ridge_cancor(*sets, shrinkage="ledoit_wolf", standardize=False)
    for values, s in zip(sets, fit.shrinkage, strict=True):
        ours, theirs = (
            (1 - s) * np.cov(values.T) + s * np.eye(values.shape[1]),
            ledoit_wolf(values)[0],
        )
        close(ours / ours.trace(), theirs / theirs.trace())


def test_tuning_table_equals_refits():
    x, y = planted()
    z, grid = np.random.default_rng(3).normal(size=(40, 2)), [0.2, 0.9]
    fit = cn.ridge_cancor(x, y, covariates=z, shrinkage=(grid, grid), seed=4)
    folds = draw_folds(np.random.default_rng(4), np.arange(40), 5)
    scores = []
    for out in (folds == k for k in range(5)):
        own = cn.ridge_cancor(x[~out], y[~out], covariates=z[~out], shrinkage=(0.2, 0.9))
        pair = np.column_stack([u["CV1"] for u in own.transform(x[out], y[out], covariates=z[out])])
        given = np.column_stack([np.ones(8), z[out]])
        scores.append(pair - given @ np.linalg.lstsq(given, pair)[0])
    u, v = np.vstack(scores).T
    close(fit.tuning.loc[0.2, 0.9], u @ v / np.sqrt(u @ u * (v @ v)), 1e-6)
    assert fit.tuning.loc[*fit.shrinkage] == fit.tuning.max(axis=None)


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (150, 120)])
def test_batched_lanczos_matches_the_svd(shape):
    rng = np.random.default_rng(0)
    cross, left, right = rng.normal(size=shape), *(rng.uniform(size=(6, k)) for k in shape)
    for a, b, value, u, v in zip(left, right, *leading_pairs(cross, left, right), strict=True):
        first, values, second = np.linalg.svd(a[:, None] * cross * b)
        close([value, (u @ first[:, 0]) * (v @ second[0])], [values[0], 1], 1e-10)


@pytest.mark.parametrize(("kernel", "options"), [("rbf", {}), ("polynomial", {"degree": 3})])
def test_kernel_solves_the_dual_problem(kernel, options):
    sets, s = circle(30), 0.05
    fit = cn.kernel_cancor(
        *sets, kernel=kernel, gamma=0.4, shrinkage=s, standardize=False, **options
    )
    hats = []
    for values in sets:
        gram = pairwise_kernels(values - values.mean(axis=0), metric=kernel, gamma=0.4, **options)
        gram = KernelCenterer().fit_transform(gram) / 29
        hats.append(gram @ np.linalg.inv((1 - s) * gram + s * np.eye(30)))
    u = hats[0] @ eigh(hats[0] @ hats[1] @ hats[0], hats[0] + 1e-10 * np.eye(30))[1][:, -1]
    close(abs(np.corrcoef(u, fit.x.scores["CV1"])[0, 1]), 1)
    close(fit.correlations[0], np.corrcoef(u, hats[1] @ u)[0, 1], 1e-6)
    assert fit.x.coefficients.isna().all(axis=None)
    assert "no coefficients" in note(fit, "no_coefficients")


def test_rbf_finds_a_circle_that_the_linear_fit_misses():
    x, y = circle(150)
    assert cn.kernel_cancor(x, y, seed=1).cross_validate().table["held_out"].iloc[0] > 0.8
    assert cn.cancor(x, y).cross_validate(seed=1).table["held_out"].iloc[0] < 0.2


def test_nystrom_is_close_to_the_exact_kernel():
    x, y = circle(300)
    exact, rough = (
        cn.kernel_cancor(x, y, shrinkage=0.01, n_landmarks=m, seed=1) for m in (300, 80)
    )
    close(rough.correlations[0], exact.correlations[0], 1e-3)
    close(rough.transform(x, y)[0], rough.x.scores, 0, 1e-6)
    assert "80 of the 300" in note(rough, "nystrom")
    assert (
        cn.kernel_cancor(*circle(1_200), shrinkage=0.01).kernels["n_landmarks"].tolist()
        == [500] * 2
    )


def test_sparse_recovers_a_planted_support():
    x, y = planted(100, 1000, 1000, count=10, weight=1)
    fit = cn.sparse_cancor(x, y, seed=1)
    assert fit.selected["x"].tolist() == [f"x{k}" for k in range(1, 11)]
    assert fit.penalties.tolist() == [10, 10]
    shares = fit.stability(20).y["CV1"]
    assert shares.iloc[:10].mean() > 0.8 > 0.3 > shares.iloc[10:].max()


def test_sparse_functions_find_separate_relations():
    first, second = planted(100, weight=2), planted(100, weight=1.2, seed=1)
    x, y = (np.hstack(own) for own in zip(first, second, strict=True))
    fit = cn.sparse_cancor(x, y, n_selected=5, n_functions=3, seed=1)
    assert np.flatnonzero(fit.x.coefficients["CV2"]).tolist() == list(range(60, 65))
    assert (fit.permutation_test(39).table["p"] <= 0.05).tolist() == [True, True, False]
    assert fit.stability(10).x["CV2"].iloc[60:65].min() > 0.7


def test_l1_bound_is_met_exactly():
    bounds = np.array([1, 1.2, 2, 3.5, 5, 100])
    weights = soft_by_bound(np.tile(np.random.default_rng(0).normal(size=80), (6, 1)), bounds)
    close(np.abs(weights).sum(axis=1)[:5] / np.linalg.norm(weights, axis=1)[:5], bounds[:5])
    assert np.count_nonzero(weights, axis=1)[[0, -1]].tolist() == [1, 80]
    loose, dense = (
        cn.sparse_cancor(*planted(), l1_bound=9),
        cn.ridge_cancor(*planted(), shrinkage=1),
    )
    close(loose.x.coefficients["CV1"], dense.x.coefficients["CV1"], 1e-6)


def test_tied_columns_do_not_empty_the_selection():
    x, y = planted(count=1)
    for option in ("n_selected", "l1_bound"):
        fit = cn.sparse_cancor(np.hstack([x[:, :1], x]), y, **{option: 1})
        assert fit.selected["x"].tolist() == ["x1", "x2"]


@each_method
def test_held_out_r_does_not_keep_a_confound(method):
    found = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        z = rng.standard_normal((100, 1))
        x, y = 2 * z + rng.standard_normal((2, 100, 8))
        fit = method(x, y, covariates=z, n_folds=2, seed=seed)
        found.append(fit.cross_validate(3).table["held_out"].iloc[0])
    assert abs(np.mean(found)) < 0.12
    assert method(x, y, n_folds=2, seed=0).cross_validate(3).table["held_out"].iloc[0] > 0.9


def test_families_stay_together():
    rng, families = np.random.default_rng(0), np.arange(60) // 3
    x, y = rng.normal(size=(2, 20, 80))[:, families] + rng.normal(0, 0.2, (2, 60, 80))
    apart, together = (cn.ridge_cancor(x, y, groups=own, seed=1) for own in (None, families))
    assert apart.tuning.max(axis=None) > 0.9 > 0.5 > together.tuning.max(axis=None)
    assert apart.cross_validate().table["held_out"].iloc[0] > 0.8
    assert together.cross_validate().table["held_out"].iloc[0] < 0.5
    assert apart.cross_validate(groups=families).table["held_out"].iloc[0] < 0.5
    assert apart.permutation_test(39).table["p"].iloc[0] == 0.025
    assert together.permutation_test(39).table["p"].iloc[0] > 0.05
    assert note(together.permutation_test(19, design=cn.PermutationDesign()), "related_rows")


@pytest.mark.parametrize("method", [cn.ridge_cancor, cn.sparse_cancor])
def test_a_noise_column_in_large_units_does_not_take_over(method):
    x, y = planted()
    x[:, -1] *= 100
    weights = method(x, y, seed=1).x.standardized_coefficients["CV1"].abs()
    assert weights.iloc[-1] < weights.iloc[:5].min()


@each_method
def test_correlations_are_those_of_the_scores(method):
    fit = method(*planted(), n_functions=3, seed=1)
    close(fit.correlations, fit.x.scores.corrwith(fit.y.scores))
    close(fit.x.scores.std(), 1)
    close(fit.x.scores.mean(), 0, 0, 1e-10)
    assert "need not fall" in " ".join(fit.summary().split())


@each_method
@pytest.mark.parametrize("seed", range(2))
def test_units_and_column_order_change_nothing(method, seed):
    rng = np.random.default_rng(seed)
    (x, y), z = planted(seed=seed), rng.normal(size=(40, 2))
    order, units = rng.permutation(60), 10.0 ** rng.integers(-8, 9, 60)
    fit = method(x, y, covariates=z, seed=seed)
    other = method(((x + 50) * units)[:, order], y * 100, covariates=z * [1e9, 1e-6], seed=seed)
    close(other.tuning, fit.tuning, 0, 1e-6)
    close(other.x.scores, fit.x.scores, 0, 1e-7)
    close(other.x.standardized_coefficients, fit.x.standardized_coefficients.iloc[order], 0, 1e-8)


@each_method
def test_row_order_changes_nothing_at_given_penalties(method):
    (x, y), order = planted(), np.random.default_rng(0).permutation(40)
    penalty = {"n_selected": 5} if method is cn.sparse_cancor else {"shrinkage": 0.3}
    scores = method(x[order], y[order], **penalty).y.scores
    close(scores, method(x, y, **penalty).y.scores.iloc[order], 0, 1e-8)


@each_method
def test_workers_and_pickling_change_nothing(method):
    def tables(fit):
        return fit.tuning, fit.cross_validate(2).table, fit.permutation_test(25).table

    x, y = planted()
    fit = method(x, y, covariates=np.arange(40.0), n_folds=2)
    with threadpool_limits(1):
        alone = tables(fit)
    with threadpool_limits(3):
        again = method(x, y, covariates=np.arange(40.0), n_folds=2, seed=fit.seed)
        x[:] = 0  # the fit has its own copy
        shared = tables(pickle.loads(pickle.dumps(again)))
    for one, other in zip(alone, shared, strict=True):
        pd.testing.assert_frame_equal(one, other, atol=1e-10)
    assert alone[2]["p"].iloc[0] == 1 / 26


@pytest.mark.parametrize("method", [cn.ridge_cancor, cn.sparse_cancor])
@pytest.mark.parametrize("shape", [(12, 8_000, 8_000), (8_000, 4, 4)])
def test_no_square_matrix_of_the_long_side(method, shape):
    x, y = planted(*shape)
    tracemalloc.start()
    method(x, y, n_folds=2, seed=1).permutation_test(2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 8_000**2 / 10


@pytest.mark.parametrize("method", ["ridge", "sparse", "kernel"])
def test_noise_is_not_significant(method):
    setting = Setting(runs=4, n=30, width=100, n_covariates=2, kinship=1.0)
    rejected, mean, _ = rates(setting, method)
    assert rejected <= 0.25
    assert abs(mean) < 0.3


def test_errors_in_the_slopes_are_no_relation():
    setting = Setting(width=5_000, n_covariates=3, kinship=1.0)
    fits = [setting.fit("ridge", np.random.default_rng(seed), shrinkage=1) for seed in range(3)]
    assert np.mean([fit.cross_validate().table["held_out"] for fit in fits]) < 0.2
    assert note(fits[0].cross_validate(20), "small_folds")
