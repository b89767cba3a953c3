"""Agreement with R, statsmodels and published output."""

import numpy as np
import pytest

import canonica as cn

from helpers import close, prints_as, reference

CASES = [
    "evap",
    "factors",
    "lifecyclesavings",
    "linnerud",
    "mmreg",
    "partial",
    "rank_deficient",
    "sales",
    "weights_analytic",
    "weights_frequency",
]
OUR_TESTS = {"hotelling_lawley_mckeon": "hotelling_lawley", "roy": "roy_upper_bound"}


def fitted(case):
    expected, data = reference(f"ccora_{case}")
    given = expected["input"]
    for name, divisor in given.get("divide_by", {}).items():
        data[name] = data[name] / divisor
    options = {key: given[key] for key in ("covariates", "weights", "weight_kind") if key in given}
    return cn.cancor(given["x"], given["y"], data=data, **options), expected


@pytest.mark.parametrize("case", CASES)
def test_correlations_and_ranks(case):
    fit, expected = fitted(case)
    close(fit.correlations, expected["correlations"])
    assert (fit.n, fit.x.rank, fit.y.rank) == tuple(expected[k] for k in ("n", "rank_x", "rank_y"))


@pytest.mark.parametrize("role", ["x", "y"])
@pytest.mark.parametrize("case", CASES)
def test_tables_of_each_set(case, role):
    fit, expected = fitted(case)
    own = getattr(fit, role)
    renamed = {"raw_coefficients": own.coefficients, "scores_head": own.scores.head()}
    for key, theirs in expected[role].items():
        ours = renamed[key] if key in renamed else getattr(own, key)
        if isinstance(theirs, dict):
            names = [str(name).replace("[", "").replace("]", "") for name in ours.index]
            assert (names, list(ours.columns)) == (theirs["rows"], theirs["columns"])
            theirs = theirs["values"]
        close(ours, theirs, atol=1e-14)


@pytest.mark.parametrize("case", CASES)
def test_significance(case):
    fit, expected = fitted(case)
    for key, theirs in expected["sequential_tests"].items():
        close(fit.sequential_tests[key], theirs, atol=1e-300)
    for name, theirs in expected["multivariate_tests"].items():
        keys = ["value", "f", "df1", "df2", "p"]
        ours = fit.multivariate_tests.loc[OUR_TESTS.get(name, name), keys]
        close(ours, [theirs[key] for key in keys], atol=1e-300)


@pytest.mark.parametrize("case", ["linnerud", "sales", "mmreg"])
def test_published_output(case):
    fit, expected = fitted(case)
    for key, figure in expected["published"].items():
        if key == "source":
            continue
        printed = np.array(figure["printed"])
        if key == "correlations":
            ours = fit.correlations
        elif key[:2] in ("x_", "y_"):
            ours = getattr(getattr(fit, key[0]), key[2:].removeprefix("raw_")).to_numpy()
            ours = ours * np.sign((ours * printed).sum(axis=0))
        elif key.endswith("_f_df1_df2"):
            name = key.removesuffix("_value_f_df1_df2").removesuffix(
                "_squared_correlation_f_df1_df2"
            )
            row = fit.multivariate_tests.loc[OUR_TESTS.get(name, name)]
            value = fit.correlations[0] ** 2 if "squared" in key else row["value"]
            ours = [value, row["f"], row["df1"], row["df2"]]
        else:
            ours = fit.sequential_tests[key]
        prints_as(ours, printed, figure["decimals"])


def test_two_pair_approximation_of_evap():
    fit, expected = fitted("evap")
    ours, theirs = fit.approximation(2), expected["approximation"]
    for key in ("residual_xx", "residual_yy", "residual_xy"):
        close(getattr(ours, key), theirs[key]["values"], atol=1e-13)
        close(getattr(fit.approximation(), key), 0, atol=1e-12)
    shares = [theirs["variance_proportion_x"], theirs["variance_proportion_y"]]
    close(ours.variance_explained["standardized"], shares)


def test_lawley_adjustment_as_sas_prints_it():
    effects = fitted("linnerud")[0].effect_sizes
    prints_as(effects["adjusted_correlation"][:2], [0.754056, -0.076399], 6)
    prints_as(effects["standard_error"], [0.084197, 0.220188, 0.228208], 6)
    assert np.isnan(effects.loc["CV3", "adjusted_correlation"])
    assert effects.loc["CV3", "note"].startswith("no adjusted correlation")

    iris = reference("mardia_iris_setosa")[1]
    effects = cn.cancor(iris.iloc[:, :4], iris.iloc[:, 4]).effect_sizes
    prints_as(effects["adjusted_correlation"], [0.984508, 0.461445], 6)


def with_squared_correlations(squares, p, q, n):
    matrix = np.eye(p + q)
    for k, square in enumerate(squares):
        matrix[k, p + k] = matrix[p + k, k] = square**0.5
    return cn.cancor_from_matrix(matrix, range(p), range(p, p + q), n)


def test_boedeker_and_henson_2020():
    fit = with_squared_correlations([0.473, 0.283, 0.075], 3, 3, 80)
    first, effects = fit.sequential_tests.iloc[0], fit.effect_sizes
    close(first[["wilks_lambda", "rao_df1", "rao_df2"]], [0.349519575, 9, 180.24716115023176])
    close(first["rao_f"], 10.819275187532313)
    # The article prints .419 for the first, which takes s = 2 where its formula has 2.4337.
    close(effects["shrunken_r_squared"][:2], [0.4066502237185057, 0.24425013333333334])
    prints_as(effects["share_of_total"][1:], [0.149, 0.028], 3)
    prints_as(effects["share_of_total"][:2].sum(), 0.622, 3)
    close(effects["share_of_total"].sum(), effects["one_minus_lambda"].iloc[0])
    marks = effects.loc["CV2", ["cohen_small", "cohen_medium", "cohen_large"]]
    close(marks, [0.038831218762014674, 0.2438563327032135, 0.4513031550068588])
    assert effects["size"].tolist() == ["medium", "medium", "small"]


def test_sadoughi_and_others_on_breast_cancer():
    fit = with_squared_correlations([0.48, 0.18, 0.099, 0.091, 0.045, 0.021], 32, 6, 584)
    tests = fit.sequential_tests
    assert tests["rao_df1"].tolist() == [192, 155, 120, 87, 56, 27]
    prints_as(tests["rao_df2"], [3235.78, 2711.9, 2181.04, 1643.55, 1100, 551], 2)
    # The printed F come from unrounded correlations; these are R's, from the rounded ones.
    close(tests["wilks_lambda"].iloc[0], 0.326506576756932)
    close(
        tests["rao_f"],
        [3.513522649, 1.725319177, 1.262341498, 1.055540493, 0.6718996086, 0.4377482692],
    )
    close(tests["rao_p"][3:], [0.34581465819546175, 0.9695971827106825, 0.9944552020540646])
    assert (fit.effect_sizes["shrunken_r_squared"][2:] == 0).all()
