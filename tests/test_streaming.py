"""Streamed fits equal those in memory, and say what they cannot do."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from streams import SPECIES, X, Y, assert_same, saved, small_pieces, survey  # noqa: F401

import canonica as cn

pytestmark = pytest.mark.usefixtures("small_pieces")

CANCOR = {
    "plain": {},
    "factors": {"x": [*X, "site"], "covariates": ["age", "band"]},
    "analytic": {"weights": "w", "covariates": "site"},
    "frequency": {"x": [*X, "site"], "weights": "count", "weight_kind": "frequency"},
    "formula": {"x": "y1 + log(age) ~ x1 * site + C(code) + I(x2**2) | band", "y": None},
    "max_missing": {"x": [*X, "rare"], "max_missing": 0.5},
}


@pytest.fixture
def parquet(tmp_path):
    return saved(survey(), tmp_path / "survey.parquet")


def both(function, file, **options):
    return function(**options, data=cn.scan(file)), function(**options, data=cn.read(file))


@pytest.mark.parametrize("case", CANCOR)
def test_cancor(tmp_path, case):
    file = saved(survey(), tmp_path / ("survey.csv" if case == "factors" else "survey.parquet"))
    streamed, whole = both(cn.cancor, file, **{"x": X, "y": Y} | CANCOR[case])
    assert_same(streamed, whole)
    new = cn.read(file).dropna(subset=X).head(5)
    np.testing.assert_allclose(streamed.transform(data=new), whole.transform(data=new), atol=1e-10)


@pytest.mark.parametrize(
    "options",
    [
        {"x": X + Y, "groups": "site", "covariates": "age", "weights": "w"},
        {"x": X, "groups": "code", "weights": "count", "weight_kind": "frequency"},
        {"x": "site ~ x1 + y1 | band", "priors": "equal"},
    ],
)
def test_cva(parquet, options):
    streamed, whole = both(cn.cva, parquet, **options)
    assert_same(streamed, whole)
    new = survey().head(9)
    pd.testing.assert_frame_equal(streamed.posterior(new), whole.posterior(new), atol=1e-10)


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (cn.rda, {"x": [*X, "site"], "covariates": "age", "transform": "hellinger"}),
        (cn.rda, {"x": "~ x1 * site | band", "scale": True}),
        (cn.rda, {"transform": "clr1p"}),
        (cn.correspondence, {"x": [*X, "site"], "covariates": "band"}),
        (cn.correspondence, {"transform": "sqrt"}),
    ],
)
def test_ordination(parquet, function, options):
    streamed, whole = both(function, parquet, species=SPECIES, empty_rows="drop", **options)
    assert_same(streamed, whole)
    new = survey().dropna(subset=X).head(5)
    x = new if "x" in options else None
    pd.testing.assert_frame_equal(
        streamed.transform(new[SPECIES], x), whole.transform(new[SPECIES], x), atol=1e-10
    )
    if x is not None:
        pd.testing.assert_frame_equal(streamed.predict(x), whole.predict(x), atol=1e-10)


@pytest.mark.parametrize("order", ["random", "sorted", "wild start"])
def test_ill_conditioned_data_with_offsets(tmp_path, order):
    data = survey()
    data["x2"] = data["x1"] + 1e-5 * data["x2"]
    data["x3"] += 1e9
    data["y2"] = 3 * data["x1"] + 1e-3 * data["y2"]
    data["constant"] = 0.1
    if order == "sorted":
        data = data.sort_values("x1")
    if order == "wild start":
        data.loc[:150, ["y1", "w"]] = 1e9, 1e-14
    file = saved(data, tmp_path / "hard.parquet")
    x = [*X, "constant"]
    streamed, whole = both(cn.cancor, file, x=x, y=Y, weights="w")
    np.testing.assert_allclose(streamed.correlations, whole.correlations, atol=1e-10)
    np.testing.assert_allclose(streamed.y.loadings, whole.y.loadings, atol=1e-10)
    assert {note.code for note in streamed.notes} >= {"constant", "nearly_collinear"}
    streamed, whole = both(cn.rda, file, species=SPECIES, x=x)
    np.testing.assert_allclose(streamed.eigenvalues, whole.eigenvalues, atol=1e-10)


def test_files_of_a_pattern_follow_one_another(tmp_path):
    data = survey()
    for number, start in enumerate(range(0, len(data), 700)):
        part = data[start : start + 700]
        saved(part.iloc[:, :: (-1) ** number], tmp_path / f"part{number}.parquet")
    saved(data[:0], tmp_path / "part9.parquet")
    options = {"x": [*X, "site", "band"], "y": Y}
    scan = cn.scan(tmp_path / "part*.parquet")
    assert_same(cn.cancor(**options, data=scan), cn.cancor(**options, data=data))
    saved(data.drop(columns="x2"), tmp_path / "part9.parquet")
    with pytest.raises(cn.DataError, match=r"no column 'x2'.*part9"):
        cn.cancor(**options, data=scan)


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (cn.cancor, {"x": [*X, "site"], "y": Y, "weights": "w"}),
        (cn.cva, {"x": X, "groups": "site", "covariates": "age"}),
        (cn.rda, {"species": SPECIES, "x": [*X, "site"], "covariates": "age"}),
        (cn.correspondence, {"species": SPECIES, "x": X, "empty_rows": "drop"}),
    ],
)
def test_scores_and_reports(parquet, tmp_path, function, options):
    streamed, whole = both(function, parquet, **options)
    tables = []
    for fit in (streamed, whole):
        fit.save_scores(tmp_path / "scores.csv")
        table = pd.read_csv(tmp_path / "scores.csv")
        tables.append(table.sort_values(list(table)[:2], ignore_index=True))
    expected = tables[1].drop(columns="leave_one_out", errors="ignore")
    pd.testing.assert_frame_equal(tables[0], expected, atol=1e-10)

    assert "were streamed" in " ".join(streamed.summary(full=True).split())
    streamed.report(tmp_path / "fit.json")
    assert json.loads((tmp_path / "fit.json").read_text())["dropped_rows"] is None
    streamed.report(tmp_path / ("fit.html" if function is cn.rda else "fit.txt"))
    copy = pickle.loads(pickle.dumps(streamed))
    assert copy.summary() == streamed.summary()
    with pytest.raises(cn.DataError, match="saved fit"):
        copy.save_scores(tmp_path / "scores.csv")


def test_what_needs_the_rows_says_so(parquet):
    data = cn.scan(parquet)
    fit, groups = cn.cancor(X, Y, data=data), cn.cva(X, "site", data=data)
    model = cn.rda(SPECIES, X, data=data)
    for wanted in [
        *(fit.permutation_test, fit.bootstrap, fit.cross_validate, fit.diagnostics),
        *(fit.plot.variates, fit.plot.qq, lambda: fit.x.scores, lambda: fit.dropped_rows),
        *(lambda: fit.missingness, lambda: fit.plan({"y1": 0}), groups.permutation_test),
        *(groups.predict, groups.plot.variates, lambda: groups.accuracy, lambda: groups.groups),
        *(lambda: groups.leave_one_out_posterior, model.permutation_test, model.scores),
        *(model.forward_selection, model.predict, model.plot.triplot, model.plot.response_curves),
        lambda: model.goodness_of_fit("sites"),
    ]:
        with pytest.raises(cn.NeedsRowsError, match=r"streamed.*cn\.read"):
            wanted()
    for wanted in [
        lambda: cn.dbrda(SPECIES, X, data=data),
        lambda: cn.mardia(data),
        lambda: cn.cancor(X, Y, data=data, missing="em"),
        lambda: cn.correspondence(SPECIES, data=data, detrend="segments"),
    ]:
        with pytest.raises(cn.CanonicaError, match="rows in memory"):
            wanted()


@pytest.mark.parametrize("term", ["scale(x1)", "poly(x1, 2)", "I(x1 - x1.mean())"])
def test_terms_of_a_whole_column_are_refused(parquet, term):
    with pytest.raises(cn.DataError, match="depends on the whole column"):
        cn.cancor(f"y1 ~ {term}", data=cn.scan(parquet))


@pytest.mark.parametrize(
    ("change", "options"),
    [
        ({"x1": np.inf}, {}),
        ({"x1": 1e200}, {}),
        ({"w": -1.0}, {"weights": "w"}),
        ({"count": 0.5}, {"weights": "count", "weight_kind": "frequency"}),
        ({"site": "North "}, {"covariates": "site"}),
        ({"y2": np.nan}, {"missing": "raise"}),
    ],
)
def test_a_late_fault_gets_the_same_message(tmp_path, change, options):
    data = survey().astype({"count": float}).fillna({"x1": 0})
    data.loc[2500, list(change)] = list(change.values())
    file, messages = saved(data, tmp_path / "fault.parquet"), []
    for source in (cn.scan(file), cn.read(file)):
        with pytest.raises(cn.DataError) as refusal:
            cn.cancor(["x1", "x3"], Y, data=source, **options)
        messages.append(str(refusal.value))
    assert messages[0] == messages[1]


def test_scores_are_saved_whole_or_not_at_all(parquet, tmp_path):
    fit, scores = cn.cancor(X, Y, data=cn.scan(parquet)), tmp_path / "scores.csv"
    scores.write_text("earlier")
    saved(survey()[:2000], parquet)
    with pytest.raises(cn.FileError, match="changed since"):
        fit.save_scores(scores)
    assert scores.read_text() == "earlier"
    assert {own.name for own in tmp_path.iterdir()} == {"scores.csv", parquet.name}


def test_an_identifier_is_refused_before_the_file_is_read(tmp_path):
    data = pd.concat([survey()] * 4, ignore_index=True)
    file = saved(data[X + Y].assign(id=[f"P{row}" for row in data.index]), tmp_path / "ids.csv")
    with file.open("a") as opened:
        opened.write("1,2\n" * 5)
    with pytest.raises(cn.DataError, match=r"'id' has at least 5,\d+ different.*identifier"):
        cn.cancor([*X, "id"], Y, data=cn.scan(file))


def test_too_many_levels_in_all(tmp_path):
    codes = np.arange(6_000)
    data = pd.DataFrame({"a": codes % 3_000, "b": codes // 2, "y": np.sin(codes)})
    with pytest.raises(cn.DataError, match=r"5,999 columns.*GB"):
        cn.cancor("y ~ C(a) + C(b)", data=cn.scan(saved(data, tmp_path / "levels.parquet")))
