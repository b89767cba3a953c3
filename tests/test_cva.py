"""Canonical variate analysis against MASS, the textbook formulas and real refits."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import linalg, special

import canonica as cn

from helpers import close, note, reference

X = ["a", "b", "c", "d"]
INVARIANT = (
    "correlations eigenvalues standardized_coefficients total_structure within_structure "
    "centroids confusion leave_one_out_confusion"
)


def grouped(seed=0, sizes=(14, 20, 9)):
    """Overlapping groups, with a covariate that differs between them and affects x."""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    n, z = len(codes), rng.standard_normal(len(codes)) + codes / 2
    x = rng.standard_normal((n, 4)) @ (np.eye(4) + rng.uniform(0, 0.5, (4, 4)))
    x += rng.normal(0, 1, (len(sizes), 4))[codes] + np.outer(z, rng.normal(0, 1, 4)) + 10
    return pd.DataFrame(x, columns=X).assign(
        g=np.array(list("uvwxyz"))[codes], z=z, w=rng.uniform(0.3, 3, n), f=rng.integers(1, 4, n)
    )


def same(one, other, tolerance=1e-9):
    for name in INVARIANT.split():
        mine, theirs = getattr(one, name), getattr(other, name)
        if isinstance(mine, pd.DataFrame):
            theirs = theirs.loc[mine.index, mine.columns]
        close(mine, theirs, tolerance, tolerance)


def codes(fit):
    return {own.code for own in fit.notes}


@pytest.mark.parametrize("case", ["cva_iris", "cva_glass"])
def test_matches_mass(case):
    expected, data = reference(case)
    fit = cn.cva(expected["input"]["x"], expected["input"]["group"], data=data)
    assert fit.n == expected["n"]
    assert fit.group_sizes.to_dict() == expected["group_sizes"]
    close(fit.correlations, expected["correlations"])
    close(fit.eigenvalues, expected["eigenvalues"])
    close(fit.eigenvalue_shares, expected["proportion_of_trace"])
    signs = np.sign((fit.total_structure * np.array(expected["structure_total"]["values"])).sum())
    for key, table in {
        "raw_coefficients": fit.coefficients * signs,
        "standardized_coefficients_within": fit.standardized_coefficients * signs,
        "structure_total": fit.total_structure * signs,
        "structure_within": fit.within_structure * signs,
        "group_centroids": fit.centroids * signs,
        "scores_head": fit.scores.head() * signs,
        "posterior_head": fit.posterior(data.head()),
        "confusion_resubstitution": fit.confusion,
        "confusion_leave_one_out": fit.leave_one_out_confusion,
    }.items():
        assert list(map(str, table.index)) == expected[key]["rows"]
        close(table, expected[key]["values"])
    for key, values in expected["sequential_tests"].items():
        close(fit.sequential_tests[key], values)
    for ours, theirs in {"wilks": "wilks", "hotelling_lawley": "hotelling_lawley_mckeon"}.items():
        row = expected["multivariate_tests"][theirs]
        close(fit.multivariate_tests.loc[ours, list(row)], list(row.values()))
    for key in ("pillai", "roy"):
        value = expected["multivariate_tests"][key]["value"]
        close(fit.multivariate_tests.loc[key, "value"], value)
    assert "unequal_covariances" in codes(fit)


@pytest.mark.parametrize("seed", range(3))
def test_covariates_and_weights_follow_the_analysis_of_covariance(seed):
    data = grouped(seed)
    fit = cn.cva(X, "g", data=data, covariates="z", weights="w")
    x, w = data[X].to_numpy(), (data.w / data.w.mean()).to_numpy()

    def regress(design):
        slopes = np.linalg.solve(design.T * w @ design, design.T * w @ x)
        return slopes, (x - design @ slopes).T * w @ (x - design @ slopes)

    slopes, within = regress(np.column_stack([pd.get_dummies(data.g), data.z]))
    total = regress(np.column_stack([np.ones(len(x)), data.z]))[1]
    close(fit.eigenvalues, linalg.eigvalsh(total - within, within)[::-1][:2])
    pooled, raw = within / (len(x) - 4), fit.coefficients.to_numpy()
    sd = np.sqrt(pooled.diagonal())[:, None]
    close(raw.T @ pooled @ raw, np.eye(2), atol=1e-10)
    close(fit.standardized_coefficients, raw * sd)
    close(fit.within_structure, pooled @ raw / sd)
    close(fit.covariate_coefficients, -slopes[3:] @ raw)
    by_hand = data[X] @ fit.coefficients + data[["z"]] @ fit.covariate_coefficients
    close(fit.scores, by_hand + fit.constants)
    close(fit.transform(data), fit.scores)
    sums = fit.scores.mul(w, axis=0).groupby(data.g).sum()
    close(fit.centroids, sums.div(pd.Series(w).groupby(data.g).sum(), axis=0))

    gaps = (x - np.outer(data.z, slopes[3]))[:, None] - slopes[:3]
    distances = (gaps @ np.linalg.inv(pooled) * gaps).sum(axis=2)
    close(fit.posterior(), special.softmax(np.log(fit.priors.to_numpy()) - distances / 2, axis=1))


@pytest.mark.parametrize("covariates", [None, "z"])
@pytest.mark.parametrize("weights", [None, "w", "f"])
@pytest.mark.parametrize("sizes", [(8, 12), (8, 9, 2, 1), (4, 4, 5, 3, 4, 6)])
def test_leave_one_out_equals_refits(sizes, weights, covariates):
    data = grouped(1, sizes)
    kind = "frequency" if weights == "f" else "analytic"
    options = {"covariates": covariates, "weights": weights, "weight_kind": kind}
    fit = cn.cva(X, "g", data=data, **options)
    posterior, counts = fit.leave_one_out_posterior, fit.confusion * 0
    for row in data.index:
        rest = data.drop(row)
        if weights == "f" and data.f[row] > 1:
            rest = data.assign(f=data.f - (data.index == row))
        priors = fit.priors[rest.g.unique()]
        refit = cn.cva(X, "g", data=rest, priors=priors / priors.sum(), **options)
        expected = refit.posterior(data.loc[[row]]).reindex(columns=posterior.columns, fill_value=0)
        close(posterior.loc[[row]], expected, 1e-8, 1e-200)
        counts.loc[data.g[row], expected.iloc[0].idxmax()] += data.f[row] if weights == "f" else 1
    close(fit.leave_one_out_confusion, counts)


@pytest.mark.parametrize("role", ["x", "covariates"])
def test_a_row_that_cannot_be_left_out_is_named(role):
    data = grouped().assign(rare=lambda own: (own.index == 7) * 1.0)
    given = {"x": [*X, "rare"]} if role == "x" else {"x": X, "covariates": "rare"}
    fit = cn.cva(**given, groups="g", data=data)
    assert "1 row (7)" in note(fit, "indispensable_rows")
    assert fit.leave_one_out_predictions.isna().tolist() == (data.index == 7).tolist()
    assert fit.leave_one_out_confusion.sum().sum() == fit.n - 1


def test_the_fewest_rows_fit_but_allow_no_leave_one_out():
    fit = cn.cva(X, "g", data=grouped(0, (3, 3)))
    assert fit.accuracy.loc["leave_one_out"].isna().all()
    assert "omits 6 rows" in " ".join(fit.summary(full=True).split())


@pytest.mark.parametrize("seed", range(5))
def test_units_and_order_change_nothing(seed):
    rng, data = np.random.default_rng(seed), grouped(seed)
    fit = cn.cva(X, "g", data=data, covariates="z")
    other = data.sample(frac=1, random_state=seed)
    other[X] = (other[X] + rng.uniform(-1e3, 1e3, 4)) * 10.0 ** rng.integers(-12, 12, 4)
    other["g"] = pd.Categorical(other.g, rng.permutation(list("uvw")))
    moved = cn.cva(rng.permutation(X).tolist(), "g", data=other, covariates="z")
    same(fit, moved)
    close(moved.scores.sort_index(), fit.scores, atol=1e-9)


def test_a_large_offset_costs_no_digits():
    data = grouped()
    x = (data[X] * 100).round()
    fit, moved = cn.cva(x, data.g), cn.cva(x + 1e9, data.g)
    same(fit, moved)
    close(moved.transform(x + 1e9), fit.scores, atol=1e-10)


def test_almost_perfect_separation_keeps_its_digits():
    data = grouped()
    data["a"] += 1e6 * (data.g == "v")
    fit = cn.cva(X, "g", data=data)
    residuals = data[X] - data[X].groupby(data.g).transform("mean")
    scores = residuals @ fit.coefficients
    close(scores.T @ scores / (fit.n - 3), np.eye(2), atol=1e-7)
    close(fit.within_structure.CV1, residuals.corrwith(scores.CV1), atol=1e-7)
    assert "code for the group" in note(fit, "almost_exact")


def test_frequencies_equal_repeated_rows():
    data = grouped()
    fit = cn.cva(X, "g", data=data, weights="f", weight_kind="frequency")
    repeated = cn.cva(X, "g", data=data.loc[data.index.repeat(data.f)])
    same(fit, repeated)
    close(fit.sequential_tests, repeated.sequential_tests)


def test_constant_and_repeated_columns_add_nothing():
    data = grouped().assign(k=0.1, e=lambda own: own.a + own.b)
    fit, wider = cn.cva(X, "g", data=data), cn.cva([*X, "k", "e"], "g", data=data)
    close(wider.leave_one_out_posterior, fit.leave_one_out_posterior)
    assert (wider.standardized_coefficients.loc[["k", "e"]] == 0).all(axis=None)
    assert {"constant", "dependent"} <= codes(wider)


def test_a_table_too_large_to_copy():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 3, 200_000)
    x = rng.standard_normal((len(labels), 5)) + np.eye(3, 5)[labels]
    fit = cn.cva(x, labels)
    close(fit.leave_one_out_posterior, fit.posterior(), atol=1e-3)
    assert not fit.notes


def test_groups_of_every_kind():
    data = grouped(0, (15, 18))
    fit, is_v = cn.cva(X, "g", data=data), data.g == "v"
    for labels, levels in [
        (data.g.tolist(), ["u", "v"]),
        (data.g.to_numpy(), ["u", "v"]),
        (pd.Categorical(data.g, ["u", "unused", "v"]), ["u", "v"]),
        (data.g[::-1], ["u", "v"]),
        (pl.Series(data.g.tolist()), ["u", "v"]),
        (is_v, [False, True]),
        (is_v.to_numpy() * 8 + 2, [2, 10]),
        (is_v + 1.0, [1, 2]),
        (is_v + 0.5, [0.5, 1.5]),
    ]:
        other = cn.cva(data[X], labels)
        assert list(map(str, other.centroids.index)) == list(map(str, levels))
        close(other.scores, fit.scores)
        assert other.predict().tolist() == [levels[own == "v"] for own in fit.predict()]
        json.dumps(other.to_dict(), allow_nan=False)
        other.summary(full=True)
    same(cn.cva(X, "g", data=pl.DataFrame(data.to_dict("list"))), fit)


def test_formula():
    data = grouped().assign(code=lambda own: own.g.map({"u": 1, "v": 2, "w": 3}))
    fit = cn.cva("code ~ a + log(b) | z", data=data)
    plain = cn.cva(data[["a"]].assign(b=np.log(data.b)), data.g, covariates=data.z)
    close(fit.transform(data.drop(columns="code")), plain.scores)
    same(cn.cva("g ~ .", data=data[[*X, "g"]]), cn.cva(X, "g", data=data))


def test_missing_values():
    data = grouped()
    data.loc[3, "a"], data.loc[5, "g"] = np.nan, None
    fit = cn.cva(X, "g", data=data)
    same(fit, cn.cva(X, "g", data=data.dropna()))
    assert fit.dropped_rows.tolist() == [3, 5]
    assert fit.groups.astype(str).equals(data.dropna().g)
    assert fit.predict(data).isna().tolist() == (data.index == 3).tolist()
    assert fit.posterior(data).loc[3].isna().all()
    with pytest.raises(cn.DataError, match="'a'"):
        cn.cva(X, "g", data=data, missing="raise")


def test_priors_move_only_the_classification():
    data = grouped()
    fit, equal = (cn.cva(X, "g", data=data, priors=own) for own in (None, "equal"))
    given = cn.cva(X, "g", data=data, priors={"w": 0.7, "u": 0.1, "v": 0.2})
    close(fit.priors, np.array([14, 20, 9]) / 43)
    close(given.scores, fit.scores)
    bayes = equal.posterior() * [0.1, 0.2, 0.7]
    close(given.posterior(), bayes.div(bayes.sum(axis=1), axis=0))


def test_accuracy_beside_chance():
    data = grouped()
    fit = cn.cva(X, "g", data=data)
    predicted = fit.leave_one_out_predictions.to_numpy(str)
    matches = predicted[:, None] == data.g.to_numpy(str)
    close(fit.accuracy.loc["leave_one_out"], [matches.diagonal().mean(), matches.mean(), 20 / 43])


def test_permutation_test_is_that_of_cancor():
    data = grouped().assign(block=lambda own: own.index % 2)
    ours, theirs = (
        method(X, "g", data=data, covariates="z").permutation_test(99, blocks="block", seed=1)
        for method in (cn.cva, cn.cancor)
    )
    close(ours.null_distribution, theirs.null_distribution)


def test_covariance_note_is_rare_without_cause_and_names_the_group():
    rng, labels = np.random.default_rng(0), np.repeat(list("uvw"), [40, 60, 30])
    fits = [cn.cva(rng.standard_normal((130, 4)), labels) for _ in range(100)]
    assert sum("unequal_covariances" in codes(fit) for fit in fits) <= 1
    x = rng.standard_normal((130, 4))
    x[labels == "w"] *= 2
    assert "'w' most of all" in note(cn.cva(x, labels), "unequal_covariances")


def test_small_groups_get_one_note():
    fit = cn.cva(X, "g", data=grouped(0, (1, 300, 300, 3)))
    assert "'u', 'x'" in note(fit, "small_groups")
    assert not codes(fit) & {"single_row_level", "nearly_collinear"}


def test_groups_with_the_same_means():
    fit = cn.cva(np.array([-1.0, 1, -1, 1]), list("uuvv"))
    assert "do not differ" in fit.summary()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"groups": None}, "groups is missing"),
        ({"x": "g ~ a"}, "Leave groups out"),
        ({"groups": "one"}, "only one group, 'u'"),
        ({"groups": "id"}, "'id' has 43 different values .* identifier"),
        ({"groups": "rounded"}, "looks like a measurement"),
        ({"groups": "infinite"}, "infinite"),
        ({"groups": ["g", "f"]}, "one column of labels"),
        ({"x": ["a", "code"]}, "^'code' is constant within every group of 'g'"),
        ({"x": ["a", "b", "rest"]}, "combination of 'a', 'rest' is constant within"),
        ({"x": ["a", "g"]}, "constant within every group"),
        ({"x": "one"}, "Nothing in x"),
        ({"x": np.random.default_rng(0).random((43, 41))}, "Too few rows.* at least 44"),
        ({"covariates": "code"}, r"covariates \('code'\) already tell groups"),
        ({"missing": "em"}, "'drop' or 'raise'"),
        ({"priors": [0.2, 0.3, 0.5]}, "by name"),
        ({"priors": {"u": 0.5, "v": 0.5}}, "lacks the group 'w'"),
        ({"priors": {"u": 0.5, "v": 0.3, "W": 0.2}}, "names 'W'"),
        ({"priors": {"u": 0.5, "v": 0.5, "w": 0}}, "above 0"),
        ({"priors": {"u": 0.5, "v": 0.5, "w": 0.5}}, "add up to 1.5"),
    ],
)
def test_refusals(changes, message):
    data = grouped().assign(one="u", id=range(43), infinite=[np.inf, *[1, 2] * 21])
    data = data.assign(code=data.g.map({"u": 1, "v": 2, "w": 4}), rounded=data.a.round(1))
    with pytest.raises(cn.CanonicaError, match=message):
        cn.cva(**{"x": X, "groups": "g"} | changes, data=data.assign(rest=data.code - data.a))


def test_a_result_survives_edits_and_pickling():
    data = grouped()
    fit = cn.cva(X, "g", data=data)
    before = fit.to_dict()
    for name in ("scores", "centroids", "priors", "confusion", "coefficients", "eigenvalues"):
        table = getattr(fit, name)
        table.iloc[0] = 99
    assert fit.to_dict() == before == pickle.loads(pickle.dumps(fit)).to_dict()
    assert "Leave-one-out" in fit._repr_html_()


def test_command(run):
    data = grouped().replace({"u": "=1+1"})
    data.to_csv("groups.csv", index=False)
    outcome = run(
        "cva groups.csv --x a..d --group g --covariates z --weights w --priors equal "
        "--permutations 99 --seed 1 --out fit.json --scores scores.csv"
    )
    assert outcome.code == 0, outcome.err
    assert "in 3 groups of 'g'" in outcome.text
    fit = cn.cva(X, "g", data=data, covariates="z", weights="w", priors="equal")
    saved, rows = json.loads(Path("fit.json").read_text()), pd.read_csv("scores.csv")
    assert saved["method"] == "cva"
    close(saved["centroids"]["values"], fit.centroids)
    close(saved["permutation_test"]["table"]["values"], fit.permutation_test(99, seed=1).table)
    close(rows[["CV1", "CV2"]], fit.scores)
    assert rows.group.tolist() == data.g.replace({"=1+1": "'=1+1"}).tolist()
    assert rows.predicted.str.lstrip("'").tolist() == fit.predict().tolist()


def test_command_with_codes_in_a_second_file(run):
    data = grouped().rename_axis("id")
    data[X].to_csv("x.csv")
    data[["f"]][::-1].to_csv("codes.csv")
    outcome = run("cva x.csv codes.csv --id id --x a..d --group f --priors 1=.2,2=.3,3=.5")
    fit = cn.cva(X, "f", data=data, priors={1: 0.2, 2: 0.3, 3: 0.5})
    assert f"Leave-one-out {fit.accuracy.accuracy.leave_one_out:.1%}" in outcome.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--group g --seed 1", "without --permutations"),
        ("--group g --priors u:1", "--priors takes"),
        ("--group g --priors u=0.5,u=0.5", "twice"),
        ("--group g,f", "one column"),
        ("--group id", "identifier"),
        ("--groups g", "--group"),
    ],
)
def test_command_refusals(run, options, message):
    grouped().rename_axis("id").to_csv("groups.csv")
    outcome = run(f"cva groups.csv --x a,b {options}")
    assert outcome.code
    assert message in outcome.err
