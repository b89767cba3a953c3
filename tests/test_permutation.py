"""The permutation test and its designs."""

import itertools
import signal
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import null_space
from threadpoolctl import threadpool_info, threadpool_limits

import canonica as cn
from canonica.inference.batches import Run

from helpers import Y, close, note, prints_as, related_sets, table_a
from resampling_rates import NULLS, rejection_rates


def noise(n, seed=0):
    return cn.cancor(*np.random.default_rng(seed).standard_normal((2, n, 1)))


def shuffles(n, count):
    return np.array([np.random.default_rng(seed).permutation(n) for seed in range(count)])


@pytest.mark.parametrize(("p", "q"), [(3, 3), (5, 2), (2, 5)])
@pytest.mark.parametrize("weighted", [False, True])
def test_every_step_equals_a_refit_of_the_remaining_variates(p, q, weighted):
    x, y = related_sets(40, p, q)
    weights = np.random.default_rng(1).lognormal(size=40) if weighted else None
    fit, matrix = cn.cancor(x, y, weights=weights), shuffles(40, 4)
    u, v = (own.scores.join(own.extra.scores).to_numpy() for own in (fit.x, fit.y))
    refits = [
        [cn.cancor(u[:, k:], v[rows, k:], weights=weights) for k in range(min(p, q))]
        for rows in matrix
    ]
    expected = [[np.prod(1 - own.correlations**2) for own in row] for row in refits]
    close(fit.permutation_test(permutations=matrix).null_distribution, expected)


def test_with_covariates_the_observed_order_gives_the_fit():
    x, y = related_sets(40, 5, 3)
    fit = cn.cancor(x.iloc[:, :3], y, covariates=x.iloc[:, 3:], weights=np.arange(1.0, 41))
    test = fit.permutation_test(permutations=[np.arange(40), *shuffles(40, 3)])
    close(test.null_distribution.iloc[0], fit.sequential_tests["wilks_lambda"])


def test_few_arrangements_are_all_tried():
    x, y = np.random.default_rng(0).standard_normal((2, 6))
    sizes = [abs(np.corrcoef(x, order)[0, 1]) for order in itertools.permutations(y)]
    test = cn.cancor(x, y).permutation_test()
    assert (test.exact, test.n_arrangements, test.smallest_p) == (True, 720, 1 / 720)
    close(test.table["p"], [np.mean(np.array(sizes) >= sizes[0] - 1e-12)])


def test_p_is_never_zero_and_never_falls():
    p = cn.cancor(*related_sets(200, 6, 5)).permutation_test(99, seed=1).table["p"]
    assert p.iloc[0] == 0.01
    assert p.is_monotonic_increasing


PAIRS, HALVES = np.arange(8) // 2, np.arange(8) // 4


@pytest.mark.parametrize(
    ("design", "count"),
    [
        ({"blocks": HALVES}, 24**2),
        ({"groups": PAIRS}, 24),
        ({"groups": PAIRS, "within": "free"}, 24 * 16),
        ({"groups": PAIRS, "blocks": HALVES}, 4),
        ({"groups": PAIRS, "between": "series"}, 4),
        ({"groups": [0, 0, 0, 1, 1, 1, 2, 3]}, 4),
        ({"within": "series"}, 8),
        ({"within": "series", "mirror": True}, 16),
        ({"within": "series", "blocks": HALVES}, 16),
        ({"within": "grid", "grid_shape": (2, 4)}, 8),
        ({"within": "grid", "grid_shape": (2, 4), "mirror": True}, 16),
    ],
)
def test_designs_count_list_and_draw_the_same_group(design, count):
    fit, design = noise(8), cn.PermutationDesign(**design)
    assert fit.permutation_test(design=design).n_arrangements == count
    arrangements = design._arrangements(fit._fitted.dataset, np.arange(8))
    listed = {tuple(range(8)), *map(tuple, arrangements.listed(slice(0, count - 1)))}
    assert len(listed) == count
    assert set(map(tuple, arrangements.drawn(np.random.default_rng(0), 20 * count))) == listed
    some = np.array(sorted(listed)[-1])
    assert {tuple(some[list(other)]) for other in listed} == listed


def test_blocks_follow_dropped_rows_and_labels():
    x, y = related_sets(30)
    data = x.join(y).assign(block=np.arange(30) % 3)
    data.loc[4, "a0"] = np.nan
    fit = cn.cancor(x.columns, y.columns, data=data)
    clean = cn.cancor(x.columns, y.columns, data=data.dropna())
    expected = clean.permutation_test(50, blocks="block", seed=1).null_distribution
    for blocks in ("block", data["block"].to_numpy(), data["block"][::-1]):
        close(fit.permutation_test(50, blocks=blocks, seed=1).null_distribution, expected)


def test_a_design_that_cannot_test_a_term_says_so():
    x, y = related_sets(30)
    x["site"] = np.arange(30) // 10
    with pytest.raises(cn.DataError, match="cannot test 'site'"):
        cn.cancor(x[["site"]], y).permutation_test(blocks=x["site"])
    assert "'site'" in note(cn.cancor(x, y).permutation_test(blocks=x["site"]), "untestable")
    with pytest.raises(cn.DataError, match="lets no row move"):
        cn.cancor(x, y).permutation_test(blocks=np.arange(30))


def test_frequency_weights_are_repeated_rows():
    x, y = related_sets(20)
    counts = np.arange(20) % 3 + 1
    fit = cn.cancor(x, y, weights=counts, weight_kind="frequency")
    repeated = cn.cancor(*(own.to_numpy().repeat(counts, axis=0) for own in (x, y)))
    close(*(own.permutation_test(30, seed=1).null_distribution for own in (fit, repeated)))


@pytest.mark.parametrize("method", ["permutation_test", "bootstrap", "cross_validate"])
def test_a_seed_fixes_the_result_whatever_the_workers_and_units(method):
    x, y = related_sets(150)
    first = getattr(cn.cancor(x, y), method)()
    with threadpool_limits(1):
        assert getattr(cn.cancor(x, y), method)(seed=first.seed).to_dict() == first.to_dict()
    rescaled = getattr(cn.cancor(x * [1e-6, 1, 1e6, 1] + 100, y), method)(seed=first.seed)
    key = "correlations" if method == "bootstrap" else "table"
    close(getattr(rescaled, key), getattr(first, key), 1e-5)


def test_memory_holds_only_the_statistics():
    fit, peaks = cn.cancor(*related_sets(300, 3, 3)), []
    for count in (4_000, 40_000):
        tracemalloc.start()
        fit.permutation_test(count, seed=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 5e6  # the permutations themselves would take 86 MB


def test_an_interrupt_stops_the_run_and_restores_the_threads():
    before, done = threadpool_info(), []

    def work(rng, span):
        done.append(np.linalg.svd(rng.random((60, 60))))

    with pytest.raises(KeyboardInterrupt):
        Run(1, lambda count: signal.raise_signal(signal.SIGINT)).batches(20_000, 1, work, slice)
    assert len(done) < 10_000
    assert threadpool_info() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_permutations": 0}, "from 1 to"),
        ({"blocks": [1, 2]}, "2 labels for 8 rows"),
        ({"blocks": "site"}, "no data="),
        ({"blocks": [1, 1, 1, None, 2, 2, 2, 2]}, "missing in row 3"),
        ({"permutations": [np.arange(1, 9)]}, "subtract 1"),
        ({"permutations": shuffles(8, 3), "blocks": HALVES}, "whole design"),
        ({"design": cn.PermutationDesign(within="grid", grid_shape=(3, 3))}, "9 cells"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(cn.CanonicaError, match=message):
        noise(8).permutation_test(**options)


def test_fits_without_rows_refuse():
    fit = cn.cancor_from_matrix(pd.DataFrame([[1, 0.3], [0.3, 1]]), 0, 1, 50)
    with pytest.raises(cn.DataError, match="no rows to resample"):
        fit.permutation_test()


def test_confounds_cost_degrees_of_freedom():
    fit = cn.cancor(["x1", "x2"], Y, data=table_a(), covariates="x3")
    prints_as(fit.correlations, [0.976621, 0.364041], 6)
    prints_as(fit.sequential_tests.iloc[0][["rao_f", "rao_df1", "rao_df2"]], [9.986, 4, 10], 3)


def test_with_covariates_the_null_is_that_of_their_residual_space():
    rng = np.random.default_rng(0)
    x, y, z = rng.standard_normal((50, 6)), rng.standard_normal((50, 6)), rng.random((50, 10))
    null = cn.cancor(x, y, covariates=z).permutation_test(2000, seed=1).null_distribution
    df = null_space(np.column_stack([np.ones(50), z]).T).shape[1] - np.arange(6)
    close(null["CV1"].mean(), np.prod((df - 6) / df), 0.03)


@pytest.mark.parametrize("name", NULLS)
def test_error_rate(name):
    assert 0 < rejection_rates(NULLS[name], 120)["permutation"] <= 0.11


def test_the_size_of_a_block_of_rows_changes_nothing(monkeypatch):
    fit = cn.cancor(*related_sets(), weights=np.arange(1.0, 81))
    whole = fit.permutation_test(30, seed=1).null_distribution
    monkeypatch.setattr("canonica.inference.permutation.BLOCK_ROWS", 7)
    close(fit.permutation_test(30, seed=1).null_distribution, whole)
