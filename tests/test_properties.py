"""What must change nothing, and what must hold for any data."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import canonica as cn
from canonica.core import blocks

from accuracy import CASES, exact_correlations, worst_error
from helpers import close, related_sets, same_fit

seeds = pytest.mark.parametrize("seed", range(4))


@pytest.fixture
def many_blocks(monkeypatch):
    """Treat small data as large: borrowed, and cut into many blocks."""
    for name, value in {"MIN_BLOCK_ROWS": 7, "BLOCK_CELLS": 1, "COPIED_CELLS": 0}.items():
        monkeypatch.setattr(blocks, name, value)


@pytest.mark.parametrize("case", CASES)
def test_accuracy_against_mpmath(case):
    condition, offset, allowed = CASES[case]
    assert worst_error(condition, offset, seeds=3) < allowed


def test_accuracy_when_sorted_rows_mislead_the_shift():
    x, y = (frame.to_numpy().copy() for frame in related_sets(600))
    x[1::2] += 1e7  # the sample for the shift takes every second row
    close(cn.cancor(x, y).correlations, exact_correlations(x, y), 0, 1e-9)


def test_correlation_near_one_keeps_its_complement():
    x, _ = related_sets(200)
    basis = np.linalg.qr(x - x.mean()).Q
    fit = cn.cancor(basis[:, :2], basis[:, 0] + 1e-9 * basis[:, 3])
    close(fit.sequential_tests["wilks_lambda"], 1e-18, 1e-5)


@seeds
def test_units_and_origins(seed):
    x, y = related_sets(seed=seed)
    units = 10 ** np.random.default_rng(seed).uniform(-30, 30, 7)
    same_fit(cn.cancor((x + 100) * units[:4], (y - 3) * units[4:]), cn.cancor(x, y))


@seeds
def test_order_of_rows_and_columns(seed):
    x, y = related_sets(seed=seed)
    fit = cn.cancor(x, y)
    other = cn.cancor(x.sample(frac=1, random_state=seed).iloc[:, ::-1], y.iloc[:, ::-1])
    close(other.correlations, fit.correlations)
    close(other.x.coefficients.loc[x.columns], fit.x.coefficients)
    close(other.x.extra.loadings.loc[x.columns], fit.x.extra.loadings)
    close(other.y.scores.loc[y.index], fit.y.scores, atol=1e-12)


@seeds
def test_block_size(seed, request):
    x, y = related_sets(300, seed=seed)
    x = x.assign(near=x.a0 + 1e-5 * np.sin(x.a1), same=x.a2, kind=np.resize(list("uvw"), 300))
    y.iloc[20:45, 0] = np.nan
    options = {"weights": np.linspace(1, 2, 300), "covariates": np.cos(np.arange(300))}
    whole = cn.cancor(x, y, **options)
    request.getfixturevalue("many_blocks")
    pieces = cn.cancor(x, y, **options)
    close(pieces.correlations, whole.correlations)
    close(pieces.x.scores, whole.x.scores, 0, 1e-7)


def test_worker_count_changes_no_bit(many_blocks):
    fits = []
    for workers in (1, 2, 5):
        with threadpool_limits(workers):
            fits.append(cn.cancor(*related_sets(500)).x.scores)
    assert fits[0].equals(fits[1])
    assert fits[0].equals(fits[2])


def test_overlapping_fits_restore_the_thread_limit(many_blocks):
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda seed: cn.cancor(*related_sets(400, seed=seed)), range(12)))
    assert threadpool_info() == before


@seeds
def test_frequency_weights_repeat_rows(seed):
    x, y = related_sets(seed=seed)
    counts = np.random.default_rng(seed).integers(0, 4, len(x))
    repeated = cn.cancor(*(frame.to_numpy().repeat(counts, axis=0) for frame in (x, y)))
    fit = cn.cancor(x, y, weights=counts, weight_kind="frequency")
    same_fit(fit, repeated)
    close(fit.descriptives, repeated.descriptives)


def test_analytic_weights_have_no_scale():
    x, y = related_sets()
    weights = np.linspace(1, 9, len(x))
    same_fit(cn.cancor(x, y, weights=weights), cn.cancor(x, y, weights=weights * 1e-200))


@seeds
def test_scores_have_the_stated_correlations(seed):
    x, y = related_sets(seed=seed)
    fit = cn.cancor(x, y)
    u, v, r = fit.x.scores, fit.y.scores, np.diag(fit.correlations)
    close(np.cov(u.T, v.T), np.block([[np.eye(3), r], [r, np.eye(3)]]), 0, 1e-12)
    close(u, (x - x.mean()) @ fit.x.coefficients, 0, 1e-12)
    close(fit.x.loadings, np.corrcoef(x.T, u.T)[:4, 4:])
    close(fit.x.cross_loadings, np.corrcoef(x.T, v.T)[:4, 4:])
    assert (fit.x.loadings.max() == fit.x.loadings.abs().max()).all()


def test_descriptives_and_correlation_matrices():
    x, y = related_sets()
    fit, both = cn.cancor(x, y), x.join(y)
    close(fit.descriptives, both.agg(["mean", "std"]).T)
    close(fit.x.correlation_matrix, x.corr())
    close(fit.cross_correlations, both.corr().loc[x.columns, y.columns])


def test_raw_redundancy_is_the_variance_that_regression_explains():
    x, y = (frame - frame.mean() for frame in related_sets())
    y *= [1, 10, 3]
    explained = x.to_numpy() @ np.linalg.lstsq(x, y)[0]
    close(cn.cancor(x, y).y.raw_redundancy.sum(), explained.var(axis=0).sum() / y.var(ddof=0).sum())


@seeds
def test_all_variates_recover_the_matrices(seed):
    x, y = related_sets(p=6, q=2, seed=seed)
    fit = cn.cancor(x, y)
    whole, paired = fit.approximation(), fit.approximation(2)
    for residual in (whole.residual_xx, whole.residual_yy, paired.residual_xy, paired.residual_yy):
        close(residual, 0, atol=1e-12)
    close(whole.variance_explained, 1)
    close(paired.fitted_xx + paired.residual_xx, x.corr())
    extra = fit.x.extra.scores
    assert list(extra) == ["CV3", "CV4", "CV5", "CV6"]
    close(np.cov(extra.T, fit.x.scores.join(y).T)[:4], np.eye(4, 8), 0, 1e-12)
    assert fit.y.extra.loadings.shape == (2, 0)


def test_small_data_may_change_after_the_fit():
    x, y = (frame.to_numpy().copy() for frame in related_sets())
    expected, fit = cn.cancor(x, y).x.scores, cn.cancor(x, y)
    x[:] = 0
    assert fit.x.scores.equals(expected)


@pytest.mark.parametrize("change", [lambda x: x.__setitem__((9, 1), 0), lambda x: x.sort(axis=0)])
def test_changes_to_large_data_are_noticed(many_blocks, change):
    x, y = (frame.to_numpy().copy() for frame in related_sets())
    fit = cn.cancor(x, y)
    change(x)
    with pytest.raises(cn.DataError, match="changed after the fit"):
        _ = fit.x.scores


def test_editing_a_table_leaves_the_result_alone():
    fit = cn.cancor(*related_sets())
    before = fit.to_dict(), fit.x.scores
    for table in (fit.x.loadings, fit.x.scores, fit.sequential_tests, fit.effect_sizes):
        table.iloc[:, 0] = 0.0
    fit.correlations[:] = 0
    assert fit.to_dict() == before[0]
    assert fit.x.scores.equals(before[1])


def test_a_result_survives_pickling():
    x, y = related_sets()
    fit = cn.cancor(x.assign(constant=1), y)
    again = pickle.loads(pickle.dumps(fit))
    assert again.to_dict() == fit.to_dict()
    assert again.x.scores.equals(fit.x.scores)


@pytest.mark.parametrize("gaps", [False, True])
def test_a_large_frame_is_not_copied(gaps):
    frame = pd.DataFrame(np.random.default_rng(0).standard_normal((200_000, 40))).add_prefix("v")
    if gaps:
        frame.iloc[::100, 3] = np.nan
    tracemalloc.start()
    with threadpool_limits(2):
        cn.cancor(list(frame)[::2], list(frame)[1::2], data=frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < frame.memory_usage().sum() / 2
