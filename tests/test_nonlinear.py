"""The nonlinear search, and planning."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize_scalar
from threadpoolctl import threadpool_limits

import canonica as cn

from helpers import close, note
from nonlinear_rates import (
    LINEAR,
    NOTHING,
    PLANTED,
    new_row_correlations,
    plan_coverage,
    rejection_rates,
)

THREE = ["x1", "x2", "x3"]
SEARCHES = ["gradient", "monte_carlo", "annealing"]


def tables(case=PLANTED["ratio"], n=68, seed=0):
    x, y = case.draw(np.random.default_rng(seed), n)
    return (
        pd.DataFrame(own).rename(columns=lambda j, s=s: f"{s}{j + 1}")
        for own, s in ((x, "x"), (y, "y"))
    )


X, Y = tables()


def fitted(x=X, y=Y, **options):
    return cn.nonlinear_cancor(x, y, **{"seed": 1, "n_permutations": 19} | options)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("case", [PLANTED["ratio"], NOTHING, PLANTED["product of signed inputs"]])
def test_every_search_reaches_the_optimum_of_a_polynomial(search, case):
    x, y = tables(case)
    terms = {f"{a}{b}": x[a] * x[b] for a in THREE for b in THREE if a <= b}
    fit = fitted(x, y, variables=THREE, form="polynomial", search=search)
    close(fit.correlation, cn.cancor(x.assign(**terms), y).correlations[0], 0, 1e-3)
    close(fit.traces.iloc[-1].max(), fit.correlation, 0, 1e-3)


def test_random_searches_find_the_gradients_ratio_at_about_half_acceptance():
    best = fitted(form="pade")
    for search in SEARCHES[1:]:
        fit = fitted(form="pade", search=search)
        close(fit.correlation, best.correlation, 0, 1e-3)
        assert 0.35 < fit.acceptance < 0.55
        assert (fit.traces.diff()[1:] >= 0).all(axis=None) == (search == "monte_carlo")


@pytest.mark.parametrize("search", SEARCHES)
def test_a_function_of_the_callers(search):
    x, y = tables(PLANTED["saturating curve"])

    def saturating(values, parameters):
        return np.log(values[:, 0] + parameters[0])

    best = minimize_scalar(
        lambda k: -cn.cancor(x.assign(f=np.log(x.x1 + k)), y).correlations[0],
        bounds=(-x.x1.min(), 3),
    )
    fit = fitted(x, y, variables="x1", form=saturating, initial=[1], search=search, n_steps=150)
    close(fit.correlation, -best.fun, 0, 1e-4)
    assert fit.expression.startswith("saturating(x1; ")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"form": "pade", "order": 2},
        {"form": "free_pade", "each_exponent": True},
        {"form": "polynomial", "order": 3, "replace": "x1"},
        {"form": "pade", "replace": "x2"},
    ],
)
@pytest.mark.parametrize("shift", [0, -1, 300, -300])
def test_the_expression_is_the_variable_that_was_fitted(options, shift):
    x = X * [1, 10, 1e-3, 1, 1, 1] + [shift, 0, 0, 0, 0, 0]
    fit = fitted(x, **{"form": "pade"} | options)
    f = fit.new_variable()
    assert np.abs(x.eval(fit.expression) - f).max() < 0.01 * f.std()
    plain = cn.cancor(x.drop(columns=options.get("replace", [])).assign(f=f), Y)
    close(fit.correlation, plain.correlations[0])
    close(abs(fit.weights.loc["x", "coefficient"]), abs(plain.x.coefficients["CV1"]), 1e-6)
    assert fit.scores["y"].corr(fit.linear.y.scores["CV1"]) > 0
    u, v = fit.transform(x.iloc[:, ::-1], Y)
    close(np.hstack([u, v]), fit.scores, 0, 1e-8)


def test_a_clean_ratio_is_written_plainly():
    x, y = tables(n=3000)
    y["y1"] = x.x1 / x[THREE].sum(axis=1) + 0.01 * y["y2"].to_numpy()[::-1]
    found = fitted(x, y).form_coefficients
    assert len(found["numerator"]) <= 3
    close(found["denominator"][THREE], 1.0, 0.05)


@pytest.mark.parametrize("order", [1, 2])
def test_denominators_have_no_zero_even_far_beyond_signed_data(order):
    x, y = tables(PLANTED["product of signed inputs"])
    fit = fitted(x, y, variables=THREE, form="pade", order=order)
    below = fit.form_coefficients["denominator"]
    assert (below > 0).all()
    assert "1" in below
    assert all(
        power.endswith(("2", "4"))
        for name in below.index[1:]
        for power in name.replace("**", "^").split("*")
    )
    assert fit.outside_range(pd.concat([x[:1], x[:1] * 100])).tolist() == [False, True]


def test_units_sides_repeats_and_workers_change_nothing():
    fit = fitted(n_permutations=70)
    with threadpool_limits(1):
        assert pickle.loads(pickle.dumps(fitted(n_permutations=70))).to_dict() == fit.to_dict()
    fit = fitted()
    others = [
        fitted(X * [2.54, 1e6, 1e-6, 1, 1, 1], Y * 3 + 1),
        fitted(Y, X, side="y"),
        fitted(X.assign(same=1.0), Y.assign(again=Y.y1)),
    ]
    for other in others:
        for name in (
            "correlation",
            "cross_validated_correlation",
            "p_value",
            "p_value_beyond_linear",
        ):
            close(getattr(other, name), getattr(fit, name), 1e-5)


def test_a_linear_relation_stays_linear():
    fit = fitted(*tables(LINEAR))
    assert (fit.form, fit.expression, fit.p_value, fit.p_value_beyond_linear) == (
        "linear",
        None,
        0.05,
        1,
    )
    assert "the fit is linear" in note(fit, "stayed_linear")
    close(fit.correlation, fit.linear_correlation)


def test_robustness_and_growth():
    fit = fitted(X.assign(kind=["a", "b"] * 34))
    held_out = fit.robustness()["cross_validated_correlation"]
    assert held_out.idxmin() == "x1"
    close(held_out["kind"], fitted().cross_validated_correlation, 1e-5)
    growth = fit.growth()
    close(growth.loc[68], [fit.correlation, *fit.weights["standardized_coefficient"]], 1e-6)


@pytest.mark.parametrize("name", PLANTED)
def test_gains_on_new_rows_and_coverage(name):
    found = new_row_correlations(PLANTED[name], 12)
    assert found["search"].median() > 0.87
    assert (found["search"] > found["linear"] - 0.05).all()
    coverage, width = plan_coverage(PLANTED[name], 4)
    assert coverage > 0.88
    assert width < 1.7


def test_error_rates():
    assert rejection_rates(NOTHING, 12, ("p_value", "p_value_beyond_linear")).max() <= 0.25
    assert rejection_rates(LINEAR, 12, ("p_value_beyond_linear",)).max() <= 0.25


def test_a_linear_plan_has_the_interval_of_least_squares():
    data = X.join(Y).assign(kind=["a", "b", "b", "c"] * 17)
    fit = cn.cancor([*THREE, "kind"], ["y1", "y2"], data=data, covariates="x4")
    plan = fit.plan({"y1": 0.5}, fixed={"kind": "c"}, bounds={"x1": (1, 3)})
    model = sm.OLS.from_formula("y1 ~ x1 + x2 + x3 + x4 + kind", data).fit()
    theirs = model.get_prediction(plan.settings.to_frame().T.infer_objects()).summary_frame()
    close(plan.outputs.loc["y1"][1:], theirs.iloc[0][["mean", "obs_ci_lower", "obs_ci_upper"]])
    close(plan.outputs.loc["y1", "predicted"], 0.5, 0, 1e-3)
    assert plan.reached
    assert 1 <= plan.settings["x1"] <= 3
    assert "'x4'" in note(plan, "held")


def test_plans_say_when_they_miss_or_extrapolate():
    fit = fitted()
    assert not fit.plan({"y1": 0.3}).extrapolated
    assert "'y1'" in note(fit.plan({"y1": 50}), "not_reached")
    assert "'x4'" in note(fit.plan({"y1": 0}, fixed={"x4": 99}), "extrapolated")
    mixture = X.div(X.sum(axis=1), axis=0)
    close(cn.cancor(mixture, Y).plan({"y1": 1}).settings.sum(), 1.0, 1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fitted(X.assign(c=1.0), variables=["x1", "c"]), "'c' is constant"),
        (lambda: fitted(X.assign(c=["a", "b"] * 34), variables=["c"]), "'c' is categorical"),
        (lambda: fitted(form="pade", order=4), "68 coefficients"),
        (lambda: fitted(X[:20], Y[:20]), "rows, not 20"),
        (lambda: fitted(variables=["y1"]), "no column 'y1'"),
        (lambda: fitted(order=2), "need the form"),
        (lambda: fitted(form=lambda x, a: x, initial=[1], variables=THREE), "a finite number"),
        (lambda: fitted().plan({"y9": 1}), "no column 'y9'"),
        (lambda: fitted().plan({"y1": 1}, bounds={"x1": (-5, 5)}), "at least 0"),
        (lambda: cn.cancor("y1 ~ x1 * x2", data=X.join(Y)).plan({"y1": 1}), "'x1:x2' is made"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(cn.CanonicaError, match=message):
        call()


def test_the_command(run):
    X.join(Y).to_csv("d.csv", index=False)
    plan = "--target y1=1 --fixed x4=1 --bounds x1=0.5:3"
    outcome = run(f"nonlinear d.csv --x x* --y y* --permutations 19 --seed 1 {plan} --out r.json")
    saved, fit = json.loads(Path("r.json").read_text()), fitted()
    assert fit.expression in outcome.text
    close(saved["cross_validated_correlation"], fit.cross_validated_correlation, 1e-6)
    expected = fit.plan({"y1": 1}, fixed={"x4": 1}, bounds={"x1": (0.5, 3)}).settings
    close(saved["plan"]["settings"]["values"], expected, 1e-4)


@pytest.mark.parametrize("case", [PLANTED["ratio"], LINEAR, NOTHING])
def test_reports_claim_what_the_tests_support(case, tmp_path):
    x, y = tables(case)
    fit = fitted(x.rename(columns={"x1": "$a_b$ <i>"}), y)
    fit.including(fit.plan({"y1": 0.5})).report(tmp_path / "r.html")
    page, paragraph = (tmp_path / "r.html").read_text("utf-8"), fit.paragraph()
    assert "Planning chart" in page
    assert "$a_b$ <i>" not in page
    assert ("The fitted function was" in paragraph) == (case is PLANTED["ratio"])
    assert ("not significant" in paragraph) == (case is NOTHING)
    assert f"{fit.cross_validated_correlation:.2f}".lstrip("-0") in paragraph


def test_three_levels_give_a_quadratic():
    x = pd.DataFrame([(a, b) for a in (0.0, 1, 2) for b in (1.0, 2, 3)] * 4, columns=["a", "b"])
    y = -5 * (x.a - 1) ** 2 + x.b + 0.1 * np.random.default_rng(0).standard_normal(36)
    fit = fitted(x, y.rename("y"))
    close(abs(fit.plan({"y": 0}, fixed={"b": 2}).settings["a"] - 1), 0.4**0.5, 0.03)
    assert not fit.plan({"y": 3}, fixed={"b": 2}).reached
    assert "27 rows" in note(fit, "replicates")


@pytest.mark.parametrize("decimals", [2, 15])
def test_a_plan_keeps_a_mixtures_sum_or_says_that_it_cannot(decimals):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.dirichlet([2, 2, 2], 80).round(decimals), columns=list("abc"))
    fit = fitted(x, (x @ [10, 5, 2] + 20 * x.a * x.b + rng.normal(0, 0.3, 80)).rename("y"))
    for plan in (fit.plan({"y": 14}), fit.plan({"y": 9}, fixed={"a": 0.3, "b": 0.3})):
        close(plan.settings.sum(), 1.0, 0.015)
    assert "fixed sum" in note(fit.plan({"y": 9}, fixed={"a": 0.6, "b": 0.5}), "extrapolated")


def test_replicates_in_groups_are_not_mistaken_for_a_relation():
    rng, batch = np.random.default_rng(0), np.arange(60) // 3
    x, y = rng.random((20, 3))[batch], rng.standard_normal(20)[batch] + rng.normal(0, 0.1, 60)
    alone, grouped = fitted(x, y), fitted(x, y, groups=batch)
    assert alone.cross_validated_correlation > 0.4 > grouped.cross_validated_correlation
    assert grouped.p_value > alone.p_value
