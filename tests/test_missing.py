"""Tables of gaps, EM, and analyses of incomplete data."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import canonica as cn
from canonica.methods import em

from helpers import close, note, reference, related_sets, same_fit
from incomplete_rates import SETTINGS, rejection_rates

X, Y = ["a0", "a1", "a2", "a3"], ["b0", "b1", "b2"]
whole = pd.concat(related_sets(150), axis=1)
holes = whole.mask(np.random.default_rng(1).random(whole.shape) < 0.15)


def test_em_agrees_with_r():
    expected, data = reference("em_airquality")
    found = cn.estimate_em(expected["input"]["x"], data=data)
    close(found.mean, list(expected["mean"].values()))
    close(found.covariance, expected["covariance"]["values"])
    close(found.correlation, expected["correlation"]["values"])
    assert (found.n, found.converged) == (153, True)


def test_em_of_complete_data_is_the_ordinary_estimate():
    found = cn.estimate_em(whole.assign(constant=3.0))
    close(found.mean, [*whole.mean(), 3])
    close(found.covariance.iloc[:7, :7], whole.cov(ddof=0))
    close(found.covariance["constant"], 0)


def test_units_order_and_batching_change_nothing(monkeypatch):
    expected = cn.estimate_em(holes)
    monkeypatch.setattr(em, "SMALL_GAP", 1)
    monkeypatch.setattr(em, "BATCH_CELLS", 20)
    found = cn.estimate_em((holes.iloc[::-1, ::-1] + 1e3) * np.geomspace(1e-20, 1e20, 7))
    close(found.correlation.iloc[::-1, ::-1], expected.correlation)


def test_imputed_values_are_conditional_means():
    found = cn.estimate_em(holes)
    filled, mean, covariance = found.imputed(), found.mean, found.covariance
    for label, row in holes[:20].iterrows():
        gap, seen = row.isna(), row.notna()
        slopes = np.linalg.solve(covariance.loc[seen, seen], (row - mean)[seen])
        close(filled.loc[label, gap], mean[gap] + covariance.loc[gap, seen] @ slopes)
        assert filled.loc[label, seen].equals(row[seen])


def test_stopping_early_is_noted():
    assert "after 2 steps" in note(cn.estimate_em(holes, max_iterations=2), "not_converged")


def test_the_analysis_is_of_the_em_covariance():
    fit, estimate = cn.cancor(X, Y, data=holes, missing="em"), cn.estimate_em(holes)
    expected = cn.cancor_from_matrix(estimate.covariance, X, Y, 150)
    close(fit.correlations, expected.correlations)
    close(fit.y.loadings, expected.y.loadings)
    close(fit.descriptives["mean"], estimate.mean)
    assert fit.n == 150
    assert f"as {fit.effective_n:.1f} complete" in note(fit, "em")
    assert fit.x.scores["CV1"].isna().equals(holes[X].isna().any(axis=1))
    close(fit.x.scores, (holes[X] - estimate.mean[X]) @ fit.x.coefficients)
    close(fit.x.transform(holes), fit.x.scores)


def test_effective_n_reproduces_the_likelihood_ratio():
    def log_likelihood(columns):
        found = cn.estimate_em(holes[columns])
        rows = (row.dropna() for _, row in holes[columns].dropna(how="all").iterrows())
        return sum(
            stats.multivariate_normal.logpdf(
                row, found.mean[row.index], found.covariance.loc[row.index, row.index]
            )
            for row in rows
        )

    fit = cn.cancor(X, Y, data=holes, missing="em")
    ratio = 2 * (log_likelihood(X + Y) - log_likelihood(X) - log_likelihood(Y))
    close(-fit.effective_n * np.log(fit.sequential_tests["wilks_lambda"].iloc[0]), ratio, 1e-6)


def test_em_without_gaps_is_the_ordinary_fit():
    same_fit(cn.cancor(X, Y, data=whole, missing="em"), cn.cancor(X, Y, data=whole))


def test_frequency_weights_repeat_incomplete_rows():
    counts = np.resize([1, 3, 0, 2], 150)
    data = holes.assign(g=np.resize(["u", "v", None, "w", "u"], 150))
    options = {"x": X[1:], "y": Y, "covariates": ["a0", "g"], "missing": "em"}
    repeated = cn.cancor(data=data.loc[data.index.repeat(counts)], **options)
    same_fit(
        cn.cancor(data=data, weights=counts, weight_kind="frequency", **options), repeated, 1e-7
    )


def test_analytic_weights_with_one_gap_are_close_to_dropping_it():
    data = whole.assign(w=np.geomspace(0.1, 10, 150))
    data.iloc[0, 0] = np.nan
    fits = [cn.cancor(X, Y, data=data, weights="w", missing=policy) for policy in ("em", "drop")]
    close(fits[0].correlations, fits[1].correlations, 0.01)


def test_error_rate():
    assert rejection_rates(SETTINGS["n = 200, y missing where x is high"], runs=50)["em"] <= 0.1


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (holes.assign(a0=np.nan), "'a0' has 0 values"),
        (
            holes.assign(a0=whole.a0[:70], b0=whole.b0[70:]),
            "'a0' and 'b0' are observed together in 0 rows",
        ),
        (holes.assign(a1=holes.a0 * 2), "'a0', 'a1' are exactly related"),
        (holes.assign(a0=np.inf), "infinite"),
        (holes[:7], "more rows than columns"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(cn.DataError, match=message):
        cn.cancor(X, Y, data=data, missing="em")


@pytest.mark.parametrize("convert", [lambda frame: frame, np.asarray])
def test_mostly_missing_variables_can_be_dropped(convert):
    data = whole.assign(a1=whole.a1[:74], a2=whole.a2[:75])
    fit = cn.cancor(convert(data[X]), convert(data[Y]), max_missing=0.5)
    same_fit(fit, cn.cancor(["a0", "a2", "a3"], Y, data=data))
    assert "(51%)" in note(fit, "mostly_missing")
    close(fit.x.transform(data[X].to_numpy())[:75], fit.x.scores)


def test_table_of_what_is_missing_where():
    found = cn.missingness(holes)
    assert found.table["n_missing"].tolist() == holes.isna().sum().tolist()
    assert found.table.loc["b1", "rows"] == holes.index[holes.b1.isna()].tolist()
    assert found.n_complete == len(holes.dropna()) == 150 - found.patterns["n_rows"].sum()
    fit = cn.cancor(X, Y, data=holes)
    assert fit.missingness.to_dict() == found.to_dict()
    assert "Missing by variable" in fit.summary(full=True)


@pytest.mark.parametrize(
    ("values", "suspect"),
    [
        ([1, 2, 3, 4, 5, 9], True),
        ([2e4, 5e4, 9e4, -9], True),
        ([18, 45, 70, 99], False),
        ([-120, -99, 40, 3], False),
        ([20, 30, 998, 999], True),
    ],
)
def test_undeclared_codes(values, suspect):
    fit = cn.cancor(np.resize(values, 150), whole[Y])
    assert any(note.code == "undeclared_missing" for note in fit.notes) == suspect
