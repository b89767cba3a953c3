import pickle

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf

import canonica as cn

from helpers import close, same_fit, survey

data = survey(60).set_index("site").assign(block=np.resize([1, 2, 3, 3], 60))
data.iloc[4, 1] = np.nan
data.iloc[9, 0] = None


def test_a_formula_is_the_same_as_lists():
    expected = cn.cancor(
        ["ph", "habitat"], ["mass", "species"], data=data, covariates="height", weights="block"
    )
    for table in (data, pl.from_pandas(data)):
        fit = cn.cancor("mass + species ~ ph + habitat | height", data=table, weights="block")
        same_fit(fit, expected)
        assert fit.x.variables.equals(expected.x.variables)


@pytest.mark.parametrize(
    "terms",
    [
        "ph * habitat",
        "ph:habitat",
        "habitat + habitat:ph",
        "habitat * C(block)",
        "(ph + height + species) ** 2",
        "np.log(height) + I(ph ** 2) + I(height / species)",
        "center(height) * habitat + I(species > 20)",
        "bs(height, df=4) + C(block, Sum)",
    ],
)
def test_terms_span_what_they_do_in_regression(terms):
    expected = smf.ols(f"mass ~ {terms}", data).fit()
    fit = cn.cancor(f"mass ~ {terms}", data=data)
    assert (fit.n, fit.x.rank) == (expected.nobs, expected.df_model)
    close(fit.correlations**2, expected.rsquared)


def test_a_main_effect_may_be_a_covariate():
    fit = cn.cancor("mass ~ ph:habitat | ph + habitat", data=data)
    assert fit.x.variables.tolist() == ["ph:habitat[meadow]", "ph:habitat[wetland]"]


def test_the_dot_is_every_other_column():
    fit = cn.cancor("log(mass) + species ~ . | height", data=data)
    assert fit.x.variables.tolist() == ["habitat[meadow]", "habitat[wetland]", "ph", "block"]


def test_new_rows_are_transformed_as_the_fitted_ones_were():
    fit = cn.cancor(
        "log(mass) + species ~ poly(ph, 2) + scale(height):habitat | C(block)", data=data
    )
    u, v = pickle.loads(pickle.dumps(fit)).transform(data=data[:2])
    close(u, fit.x.scores[:2])
    close(v, fit.y.scores[:2])


@pytest.mark.parametrize(
    "name",
    [
        "__import__('os').getcwd()",
        "a`b",
        "`quoted`",
        "1 / 0",
        "class",
        "soil pH (°C)",
        "y ~ x",
        "_column_0_",
        7,
    ],
)
def test_a_name_is_only_ever_a_name(name):
    table = data[["ph", "mass"]].rename(columns={"ph": name})
    quoted = f"`{str(name).replace('`', '``')}`"
    expected = cn.cancor("ph", "mass", data=data)
    for fit in (
        cn.cancor([name], "mass", data=table),
        *(cn.cancor(f"mass ~ {own}", data=table) for own in (quoted, ".")),
    ):
        same_fit(fit, expected)
        assert fit.x.variables.tolist() == [name]
    logged = cn.cancor(f"mass ~ log({quoted})", data=table)
    same_fit(logged, cn.cancor(np.log(data.ph), data.mass))
    assert logged.x.variables.tolist() == [f"log({name})"]


def test_names_with_dots():
    table = data.rename(columns={"ph": "soil.ph"})
    same_fit(
        cn.cancor("mass ~ soil.ph + log(soil.ph)", data=table),
        cn.cancor("mass ~ ph + log(ph)", data=data),
    )


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("mass ~ pH", "Did you mean 'ph'"),
        ("mass ~ log(hieght)", "Did you mean 'height'"),
        ("mass ~ `no such`", "no column 'no such'"),
        ("mass ~ ph +", "cannot be read"),
        ("mass ~ (ph", "cannot be read"),
        ("mass ~ ph | height | block", "one '|'"),
        ("mass ~ ph + ph**2", "a power as"),
        ("mass / height ~ ph", "a ratio as"),
        ("~ ph", "both sides"),
        ("mass ~ C(block, levels=[1, 2])", "cannot be computed"),
        ("mass ~ 1", "x is missing"),
        ("mass ~ ph - 1", "always centred"),
        ("mass ~ log(block - 1)", "undefined in row 'S1'"),
        ("mass ~ wiggle(ph)", "cannot be computed"),
        ("mass ~ log(habitat)", "cannot be computed"),
    ],
)
def test_refusals(formula, message):
    with pytest.raises(cn.CanonicaError, match=message):
        cn.cancor(formula, data=data)
