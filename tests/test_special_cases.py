"""The familiar linear tests are canonical correlations with particular sets."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.multivariate.manova import MANOVA
from statsmodels.stats.multivariate import test_mvmean_2indep as hotelling

import canonica as cn

from helpers import close, related_sets

x, y = related_sets()
two = pd.Series(np.where(x.a0 > 5.2, "high", "low"), name="group")
four = pd.qcut(x.a0, 4, labels=list("abcd"))


def every_test_gives(fit, f, p):
    close(fit.multivariate_tests["f"], f)
    close(fit.multivariate_tests["p"], p)


def test_pearson():
    expected = stats.pearsonr(x.a0, y.b0)
    fit = cn.cancor(x.a0, y.b0)
    close(fit.correlations, abs(expected.statistic))
    close(fit.multivariate_tests["p"], expected.pvalue)


def test_t_test():
    expected = stats.ttest_ind(y.b0[two == "high"], y.b0[two == "low"])
    every_test_gives(cn.cancor(two, y.b0), expected.statistic**2, expected.pvalue)


def test_anova():
    expected = stats.f_oneway(*(y.b0[four == level] for level in "abcd"))
    every_test_gives(cn.cancor(four, y.b0), expected.statistic, expected.pvalue)


@pytest.mark.parametrize("weights", [None, np.linspace(0.2, 3, len(x))])
def test_multiple_regression(weights):
    expected = sm.WLS(y.b0, sm.add_constant(x), 1.0 if weights is None else weights).fit()
    fit = cn.cancor(x, y.b0, weights=weights)
    every_test_gives(fit, expected.fvalue, expected.f_pvalue)
    close(fit.effect_sizes["r_squared"], expected.rsquared)
    close(fit.effect_sizes["shrunken_r_squared"], expected.rsquared_adj)
    slopes = fit.x.coefficients["CV1"] * fit.correlations[0] / fit.y.coefficients.iloc[0, 0]
    close(slopes, expected.params[1:])


def test_hotellings_t_squared():
    expected = hotelling(y[two == "high"].to_numpy(), y[two == "low"].to_numpy())
    fit = cn.cancor(two, y)
    every_test_gives(fit, expected.statistic, expected.pvalue)
    close(fit.multivariate_tests.loc["hotelling_lawley", "value"] * (fit.n - 2), expected.t2)


@pytest.mark.parametrize("covariates", [[], ["a1"]])
def test_manova_and_mancova(covariates):
    data = y.assign(group=four, a1=x.a1)
    model = MANOVA.from_formula(" + ".join(["b0 + b1 + b2 ~ group", *covariates]), data)
    expected = model.mv_test().results["group"]["stat"]
    tests = cn.cancor("group", list(y), data=data, covariates=covariates).multivariate_tests
    rows = ["wilks", "pillai", "hotelling_lawley", "roy_upper_bound"]
    close(tests.loc[rows, ["value", "df1", "df2", "f", "p"]], expected)


def test_chi_square_of_a_contingency_table():
    other = pd.qcut(y.b0, 3, labels=list("uvw"))
    fit = cn.cancor(four, other)
    expected = stats.chi2_contingency(pd.crosstab(four, other)).statistic
    close(fit.n * fit.multivariate_tests.loc["pillai", "value"], expected)
