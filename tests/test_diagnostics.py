import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.outliers_influence import variance_inflation_factor

import canonica as cn
from canonica.inference import normality

from diagnostic_rates import alarm_rates
from helpers import close, note, reference, related_sets

x, y = related_sets(200)


@pytest.mark.parametrize("divisor", ["n", "n-1"])
@pytest.mark.parametrize("case", ["iris_setosa", "linnerud", "lifecyclesavings"])
def test_mardia_agrees_with_r(case, divisor):
    stored, data = reference(f"mardia_{case}")
    for name, level in stored["input"].get("where", {}).items():
        data = data[data[name] == level]
    found = cn.mardia(stored["input"]["x"], data=data, divisor=divisor)
    expected, tests = stored[f"divisor_{divisor.replace('-', '_minus_')}"], found.tests
    close([found.skewness, found.kurtosis], [expected["b1p"], expected["b2p"]])
    for row in ("skewness", "skewness_small_sample"):
        keys = [f"{row}_chi2", "skewness_df", f"{row}_p"]
        close(tests.loc[row, ["statistic", "df", "p"]], [expected[key] for key in keys], atol=1e-15)
    close(
        tests.loc["kurtosis", ["statistic", "p"]],
        [expected["kurtosis_z"], expected["kurtosis_p"]],
        atol=1e-15,
    )
    close(found.distances["squared_distance"][:5], expected["mahalanobis_squared_head"])


def test_skewness_in_blocks_equals_the_sum_over_pairs_of_rows(monkeypatch):
    monkeypatch.setattr(normality, "BLOCK_CELLS", 1)
    values = np.random.default_rng(0).gamma(3, size=(2_100, 4))
    basis = np.linalg.qr(values - values.mean(axis=0)).Q
    close(cn.mardia(values * [1e-9, 1, 1e9, 5]).skewness, 2_100 * ((basis @ basis.T) ** 3).sum())


def test_outliers_are_named():
    odd = x.rename("case {}".format)
    odd.loc["case 17", "a0"] += 9
    found = cn.mardia(odd)
    assert (
        found.outliers.index.tolist()
        == ["case 17"]
        == found.distances.index[found.distances["outlier"]].tolist()
    )
    assert "case 17" in found.summary()
    expected = stats.chi2.ppf((found.distances["squared_distance"].rank() - 0.5) / 200, 4)
    close(found.distances["chi_square_quantile"], expected)


def test_with_one_variable_p_is_that_of_the_studentized_residual():
    group = pd.Series(np.resize(list("uvw"), 200), name="g")
    model = sm.OLS(y.b0, pd.get_dummies(group, dtype=float)).fit()
    close(cn.mardia(y[["b0"]].join(group)).distances["p"], model.outlier_test()["unadj_p"])


def test_frequency_weights_repeat_rows():
    counts = np.resize([1, 2, 4], 200)
    found = cn.cancor(x, y, weights=counts, weight_kind="frequency").diagnostics()
    expected = cn.cancor(*(frame.loc[frame.index.repeat(counts)] for frame in (x, y))).diagnostics()
    close(found.mardia.tests, expected.mardia.tests)
    close(found.curvature["p"], expected.curvature["p"])


def test_variance_inflation_and_rows_per_variable():
    checks = cn.cancor(x.assign(twice=2 * x.a0), y).diagnostics()
    expected = [variance_inflation_factor(sm.add_constant(x), j) for j in range(1, 5)]
    close(checks.variance_inflation["x"], [*expected, np.inf])
    assert checks.rows_per_variable == 200 / 7


@pytest.mark.parametrize(
    ("curve", "term"),
    [(lambda a: (a - 5) ** 2, "square(a1)"), (lambda a: 9 * np.log(a), "log(a1)")],
)
def test_the_suggested_term_removes_the_curve(curve, term):
    data = x.assign(a1=np.random.default_rng(0).uniform(0.1, 9, 200)).join(y)
    data["b0"] += curve(data.a1)
    formula = "b0 + b1 + b2 ~ a0 + a1 + a2 + a3"
    assert f"Try adding {term} to x" in " ".join(
        cn.cancor(formula, data=data).diagnostics().summary().split()
    )
    assert (
        not cn.cancor(f"{formula} + {term}", data=data)
        .diagnostics()
        .curvature["suggested"]["x"]
        .any()
    )


def test_the_screen_is_the_regression_test_of_the_added_term():
    centred = x - 5
    found = cn.cancor(centred, y.b0).diagnostics().curvature
    expected = sm.OLS(y.b0, sm.add_constant(centred.assign(added=centred.a2**2))).fit()
    close(found.loc[("x", "a2"), "p"], expected.pvalues["added"])


def test_false_alarm_rates():
    rates = alarm_rates(100, 3, 0, runs=200)
    assert rates.drop(["kurtosis", "skewness_small_sample"]).max() < 0.1


def test_the_verdict_on_normal_data_holds_its_level():
    samples = np.random.default_rng(0).standard_normal((1_000, 30, 4))
    assert np.mean([bool(cn.mardia(sample).departures) for sample in samples]) <= 0.065


def test_the_verdict_ignores_the_forms_that_reject_too_often():
    found = cn.mardia(np.random.default_rng(0).standard_normal((40, 25)))
    assert found.tests["p"]["kurtosis"] < 0.01
    assert found.departures == ()
    assert "no significant departure" in found.summary()
    assert "large-sample" not in found.summary()
    assert "Do not judge by them" in found.summary(full=True)
    assert cn.mardia(np.exp(x)).departures == ("skewness", "kurtosis")


def test_heavy_tails_in_both_sets_are_noted():
    skewed = np.exp(1.5 * np.random.default_rng(0).standard_normal((2, 200, 3)))
    assert "too small" in note(cn.cancor(*skewed), "heavy_tails")
    assert cn.cancor(skewed[0], y).notes == ()


def test_checks_that_do_not_apply_say_why():
    checks = cn.cancor(x.a0 > 5, y.b0 > -2).diagnostics()
    assert checks.mardia is None
    assert "no variable takes more than two values" in note(checks, "not_checked")
    checks = cn.cancor_from_matrix(x.corr(), ["a0", "a1"], ["a2"], 200).diagnostics()
    assert "from a matrix" in note(checks, "not_checked")
    assert "Variance inflation" in checks._repr_html_()
