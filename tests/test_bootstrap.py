"""The bootstrap, cross-validation and planning."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import canonica as cn
from canonica.inference import bootstrap, power

from helpers import close, note, related_sets
from resampling_rates import PLANS, Population, Setting, confounded_held_out, planned_power


def with_extras(n=120):
    x, y = related_sets(n, 5, 3)
    weights = np.random.default_rng(1).uniform(0.5, 2, n)
    return x.to_numpy()[:, :4] * [1, 10, 100, 1], y.to_numpy(), x.to_numpy()[:, 4:], weights


@pytest.mark.parametrize("table_cells", [0, bootstrap.TABLE_CELLS])
@pytest.mark.parametrize("size", [1, 3])
def test_draws_equal_refits_of_the_resampled_rows(monkeypatch, table_cells, size):
    monkeypatch.setattr(bootstrap, "TABLE_CELLS", table_cells)
    x, y, z, w = with_extras()
    fit, units = cn.cancor(x, y, covariates=z, weights=w), 120 // size
    found = fit.bootstrap(40, groups=np.arange(120) // size if size > 1 else None, seed=5)
    draws = []
    for picks in np.random.default_rng([5, 0]).integers(units, size=(40, units)):
        rows = (size * picks[:, None] + np.arange(size)).ravel()
        own = cn.cancor(x[rows], y[rows], covariates=z[rows], weights=w[rows])
        sign = np.sign(own.x.loadings["CV1"] @ fit.x.loadings["CV1"])
        tables = ("loadings", "coefficients", "standardized_coefficients")
        draws.append([sign * getattr(own.x, key)["CV1"] for key in tables])
    for key, expected in zip(tables, np.std(draws, axis=0, ddof=1), strict=True):
        close(getattr(found, key).xs(("x", "CV1"), level=(0, 2))["standard_error"], expected, 1e-6)


def test_one_pair_of_variables_gives_fishers_interval():
    x, y = related_sets(2000, 1, 1, seed=3)
    expected = np.abs(stats.pearsonr(x["a0"], y["b0"]).confidence_interval())
    found = cn.cancor(x, y).bootstrap(seed=1).correlations
    close(found[["lower", "upper"]].iloc[0], np.sort(expected), 0, 0.005)


def test_coverage():
    assert Population(200, 5, (0.7, 0.4)).coverage(80, 300).min() >= 0.86


def test_a_function_that_may_be_noise_has_no_interval_that_excludes_zero():
    found = cn.cancor(*np.random.default_rng(0).standard_normal((2, 200, 5))).bootstrap(seed=1)
    assert "From CV1 on" in note(found, "not_distinguishable")
    for table in (found.correlations, found.loadings, found.standardized_coefficients):
        assert ((table["lower"] <= 0) & (table["upper"] >= 0)).all()


def test_copies_of_a_row_add_nothing_when_they_are_a_group():
    x, y = related_sets(100)
    copies = cn.cancor(*(own.to_numpy().repeat(4, axis=0) for own in (x, y)))
    grouped = copies.bootstrap(groups=np.arange(400) // 4, seed=1)
    close(
        grouped.loadings["standard_error"],
        cn.cancor(x, y).bootstrap(seed=1).loadings["standard_error"],
        1e-6,
    )
    held_out = copies.cross_validate(groups=np.arange(400) // 4, seed=1).table["held_out"]
    close(held_out, cn.cancor(x, y).cross_validate(seed=1).table["held_out"])


def test_a_rare_level_is_named():
    x, y = related_sets(100)
    x["kind"] = ["rare"] * 2 + ["common"] * 98
    found = cn.cancor(x, y).bootstrap(200, seed=1)
    assert "kind[rare]" in note(found, "rare_levels")
    assert found.loadings.notna().all(axis=None)


def test_held_out_r_equals_refits_without_each_fold():
    x, y, z, w = with_extras()
    folds, sums = np.arange(120) % 4, np.zeros((3, 3))
    for fold in range(4):
        test = folds == fold
        own = cn.cancor(x[~test], y[~test], covariates=z[~test], weights=w[~test])
        u, v = (
            scores.to_numpy() / np.sqrt(w[~test].sum())
            for scores in own.transform(x[test], y[test], covariates=z[test])
        )
        sums += w[test] @ np.array([u * v, u * u, v * v])
    found = cn.cancor(x, y, covariates=z, weights=w).cross_validate(groups=folds)
    close(found.table["held_out"], sums[0] / np.sqrt(sums[1] * sums[2]))


def test_held_out_r_does_not_keep_a_confound():
    assert abs(confounded_held_out(150)) < 0.03


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.bootstrap(10), "at least 40 resamples"),
        (lambda fit: fit.bootstrap(confidence=95), "between 0 and 1"),
        (lambda fit: fit.bootstrap(groups=np.arange(80) % 3), "at least 8 groups"),
        (lambda fit: fit.cross_validate(81), "from 2 to 80"),
        (lambda fit: fit.cross_validate(groups=np.ones(80)), "two groups"),
        (lambda fit: cn.power(1.2, 50, 2, 2), "below 1"),
        (lambda fit: cn.power(0.3, 4, 2, 2), "from 5"),
        (lambda fit: cn.sample_size(0, 2, 2), "larger one"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(cn.CanonicaError, match=message):
        call(cn.cancor(*related_sets()))


def test_power_agrees_with_simulation_and_with_the_tables_for_one_pair():
    found = planned_power(PLANS[0], 400)
    assert abs(found["planned"] - found["simulated"]) < 0.06
    close(cn.power(0, 50, 4, 3), 0.05, 0, 0.004)
    assert cn.sample_size(0.3, 1, 1).to_detect in (84, 85)


def test_the_rows_to_estimate_give_what_is_promised():
    plan, rng = cn.sample_size(0.4, 6, 4), np.random.default_rng(0)
    assert cn.power(0.4, plan.to_detect, 6, 4) >= 0.8 > cn.power(0.4, plan.to_detect - 2, 6, 4)
    fits = [Setting(plan.to_estimate, 6, 4, (0.4,)).fit(rng) for _ in range(200)]
    r = np.array([fit.correlations[0] for fit in fits])
    assert np.mean(abs(r - 0.4) <= plan.margin) >= 0.92
    close(r.mean(), power.expected_correlation(0.4, plan.to_estimate, 6, 4), 0, 0.01)
    recovery = np.mean([abs(fit.x.loadings.iloc[0, 0]) for fit in fits])
    close(recovery, power.expected_recovery(0.4, plan.to_estimate, 6, 4), 0, 0.01)
    assert recovery >= plan.stability


def test_the_command(run):
    x, y = related_sets()
    data = x.join(y).assign(family=np.arange(80) // 2)
    data.to_csv("d.csv", index=False)
    start = "cancor d.csv --x a* --y b*"
    asked = "--permutations 99 --bootstrap 200 --cross-validate 5 --groups family --seed 3"
    assert "Held-out r" in run(f"{start} {asked} --out r.json").out
    fit, options = cn.cancor(x, y), {"groups": data["family"], "seed": 3}
    saved = json.loads(Path("r.json").read_text())
    for own in (fit.permutation_test(99, **options), fit.cross_validate(5, **options)):
        close(saved[own.method]["table"]["values"], own.table)
    close(saved["bootstrap"]["loadings"]["values"], fit.bootstrap(200, **options).loadings)
    np.savetxt("p.csv", [np.roll(np.arange(80), k) for k in range(1, 20)], "%d", ",")
    assert "smallest possible p is .05" in run(f"{start} --permutation-matrix p.csv").text
    assert "does nothing without --permutations" in run(f"{start} --blocks family").err
    assert "Power: 0.77" in run("power --r 0.5 --n 60 --p 4 --q 3").out
    assert "To estimate it" in run("sample-size --r 0.5 --p 4 --q 3").out


def test_results_that_disagree_about_groups_are_not_reported_together():
    fit = cn.cancor(*related_sets())
    with pytest.raises(cn.OptionError, match="cross-validation splits them"):
        fit.including(fit.permutation_test(19, groups=np.arange(80) // 2), fit.cross_validate())
