"""What reports say: the result's own numbers, and only the claims that the tests support."""

import json
import pickle
import re
import shlex
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest

import canonica as cn

from helpers import TABLE_A, prints_as, related_sets

NUMBER = r"(\N{MINUS SIGN}?\d*\.?\d+)"
x, y = related_sets(200)
fit = cn.cancor(x, y)
test, intervals = fit.permutation_test(199, seed=1), fit.bootstrap(200, seed=2)
held_out = fit.cross_validate(n_repeats=2, seed=3)
species, env = cn.simulate_community()
noise = pd.DataFrame(np.random.default_rng(3).standard_normal((200, 3))).add_prefix("noise")


def number(text):
    return float(text.replace("\N{MINUS SIGN}", "-").strip("*%"))


def read(pattern, text):
    """The numbers at each # of the pattern, wherever it occurs."""
    found = re.findall(re.escape(pattern).replace(r"\#", NUMBER), text)
    assert found, text
    return np.vectorize(number)(found)


def text_of(result, folder):
    result.report(folder / "r.txt")
    return (folder / "r.txt").read_text("utf-8")


def test_the_paragraph_has_the_numbers_of_the_result():
    text = fit.including(test, intervals, held_out).paragraph()
    steps = read("Λ = #, F(#, #) = #, permutation p = #", text)
    tests = fit.sequential_tests[["wilks_lambda", "rao_df1", "rao_df2", "rao_f"]]
    prints_as(steps, tests.assign(p=test.table["p"])[: len(steps)].to_numpy(), [3, 2, 2, 2, 3])
    found, k = read("r = #, 95% CI [#, #], held-out r = #", text), (test.table["p"] <= 0.05).sum()
    expected = intervals.correlations[["estimate", "lower", "upper"]]
    prints_as(found, expected.assign(r=held_out.table["held_out"])[:k].to_numpy(), 2)
    prints_as(read("shared #%", text), 100 * fit.correlations[:k] ** 2, 1)
    shares = 100 * np.column_stack([fit.x.redundancy, fit.y.redundancy])[:k]
    prints_as(read("#% for the first set and #%", text), shares, 1)
    strongest = fit.y.loadings["CV1"].abs().idxmax()
    prints_as(read(f"{strongest} (#)", text)[0], fit.y.loadings["CV1"][strongest], 2)
    assert read("N = #", text) == 200


def test_the_word_table_has_the_numbers_of_the_result(tmp_path):
    fit.with_interpretation(2, names=["size", "shape"]).report(tmp_path / "r.docx")
    document, reading = docx.Document(tmp_path / "r.docx"), fit.interpretation(2)
    tables = [[[cell.text for cell in row.cells] for row in own.rows] for own in document.tables]
    groups, _, *rows = next(own for own in tables if "Communality" in own[1])
    assert groups[2:8] == ["CV1 (size)"] * 3 + ["CV2 (shape)"] * 3
    assert [row[1] for row in rows] == reading.table.index.get_level_values(1).tolist()
    found = np.array([[number(cell) if cell else np.nan for cell in row[2:]] for row in rows])
    expected = reading.table.to_numpy() * [1, 1, 100, 1, 1, 100, 100]
    assert (np.isnan(found) == np.isnan(expected)).all()
    prints_as(np.nan_to_num(found), np.nan_to_num(expected), [3, 3, 1, 3, 3, 1, 1])
    assert sum("*" in cell for row in rows for cell in row) == reading.marked.to_numpy().sum()
    assert [own.text for own in document.paragraphs if own.style.name == "Heading 1"] == [
        *["Data", "Assumptions", "Tests", "Interpretation", "Figures", "For your paper"],
        *["To repeat this analysis", "Further tables"],
    ]
    assert document.paragraphs[1].text.startswith("The two sets are related")
    assert len(document.inline_shapes) >= 3


def test_nothing_significant_is_not_interpreted():
    null = cn.cancor(x, noise)
    assert null.to_dict()["finding"].startswith("No relation")
    assert "was not statistically significant" in null.paragraph()
    assert "oadings" not in null.paragraph()
    assert "exploration only" in null.with_interpretation(1).paragraph()
    assert "did not differ significantly" in cn.cva(noise, np.arange(200) % 3).paragraph()
    model = cn.rda(species, env[["slope"]])
    assert "not interpreted" in model.including(model.permutation_test(seed=1)).paragraph()


def test_the_permutation_test_overrules_a_parametric_one():
    values = np.random.default_rng(0).standard_normal((60, 4))
    values[0] = 12
    outlier = cn.cancor(values[:, :2], values[:, 2:])
    assert "may be related" in outlier.to_dict()["finding"]
    assert "tentative, because heavy tails" in outlier.paragraph()
    coarse = fit.including(fit.permutation_test(9, seed=1)).to_dict()
    assert coarse["interpretation"]["retained"] == []
    assert "could not have been significant" in coarse["paragraph"]


def test_the_paragraphs_of_other_methods_have_their_numbers():
    groups = cn.cva(x, y["b0"] > -2)
    accuracy = 100 * groups.accuracy.loc["leave_one_out"]
    prints_as(read("#% of cases, against #% by chance and #%", groups.paragraph())[0], accuracy, 1)

    model = cn.correspondence(species, env[["moisture", "use"]])
    overall = model.permutation_test(n_permutations=99, seed=1)
    text, row = model.including(overall).paragraph(), overall.table.iloc[0]
    prints_as(read("adjusted R² = #", text), model.adjusted_r_squared, 3)
    prints_as(read("F(#, #) = #, p = #", text)[0], [3, 44, row["f"], row["p"]], 2)

    parts = cn.varpart(species, {"soil": ["moisture", "pH"], "land": ["use"]}, data=env)
    text = parts.including(parts.permutation_test(99, seed=1)).paragraph()
    shares = [read(f"{own} was #%", text)[0] for own in ("soil", "land", "tested,")]
    prints_as(shares, 100 * parts.fractions["adjusted_r_squared"][:3], 1)


@pytest.mark.parametrize(
    "result",
    [
        cn.rda(species, env),
        cn.dbrda(species, env[["pH"]]),
        cn.correspondence(species, env[["pH", "moisture"]], detrend="segments"),
        cn.varpart(species, {"soil": env[["pH"]], "land": env[["use"]]}),
    ],
    ids=lambda result: result.method,
)
def test_an_untested_model_claims_nothing_and_says_how_to_test(result, tmp_path):
    assert "significant" not in result.paragraph()
    assert "fit.including(fit.permutation_test())" in text_of(result, tmp_path)


def test_selected_terms_are_judged_by_the_test_of_all_candidates():
    selection = cn.rda(species, env).forward_selection(99, seed=1)
    model = selection.model
    optimistic = model.permutation_test(n_permutations=99, seed=1)
    text = model.including(optimistic).paragraph()
    assert "all the candidates was statistically significant" in text
    assert "F(" not in text


def test_wrong_requests_are_refused():
    with pytest.raises(cn.OptionError, match="another fit"):
        cn.cancor(x, noise).including(test).paragraph()
    with pytest.raises(cn.OptionError, match="takes results"):
        fit.including(fit.permutation_test)
    with pytest.raises(cn.OptionError, match="no function 'CV4'"):
        fit.with_interpretation(names=list("abcd"))
    with pytest.raises(cn.OptionError, match="no paragraph"):
        cn.mardia(x).paragraph()


def test_the_python_call_repeats_the_analysis_and_holds_no_data():
    data, families = pd.concat([x, y], axis=1), [f"secret{k // 2}" for k in range(200)]
    own = cn.cancor(x.columns, ["b0", "b1"], data=data, covariates="b2")
    whole = (
        own.with_interpretation(names={"CV2": "shape"})
        .including(
            own.permutation_test(49, design=cn.PermutationDesign(groups=families, within="free"))
        )
        .including(own.bootstrap(50, groups=families))
    )
    selection = cn.rda(species, "~ pH + slope", data=env).forward_selection(49)
    for result, names in [
        (whole, {"data": data, "groups": families}),
        (selection.model.including(selection), {"species": species, "data": env}),
    ]:
        saved = result.to_dict()
        assert "secret" not in saved["call"]
        exec(saved["call"], names)
        assert names["result"].to_dict() == saved
    assert pickle.loads(pickle.dumps(whole)).to_dict() == whole.to_dict()
    assert cn.cva(x, ["no", "yes"] * 100).to_dict()["call"].endswith("cn.cva(x=x, groups=groups)")


ANALYSE = "cancor a.csv --x a0,a1 --y b0,b1 --out r.json"
DEFAULTS = {"permutation_test", "bootstrap", "cross_validation"}


@pytest.fixture
def report(run):
    pd.concat([x, y], axis=1)[:60].assign(family=np.arange(60) // 2).to_csv("a.csv", index=False)

    def report(line):
        outcome = run(line)
        assert outcome.code == 0, outcome.err
        return json.loads(Path("r.json").read_text("utf-8"))

    return report


def test_the_command_resamples_for_a_report_and_can_be_repeated(report, tmp_path):
    first = report(f"cancor {tmp_path / 'a.csv'} --x a0,a1 --y b0,b1 --out={tmp_path / 'r.json'}")
    assert first.keys() >= DEFAULTS
    assert str(tmp_path) not in first["call"]
    assert report(shlex.join(shlex.split(first["call"])[1:])) == first


def test_the_defaults_follow_the_options(report):
    saved = report(f"{ANALYSE} --groups family --seed 5 --confidence 0.9 --names 'big, small'")
    assert {saved[key]["seed"] for key in DEFAULTS} == {5}
    assert saved["bootstrap"]["n_groups"] == saved["cross_validation"]["n_groups"] == 30
    assert "whole groups" in saved["permutation_test"]["design"]
    assert "CV1 (big)" in saved["paragraph"]
    assert "90% CI" in saved["paragraph"]
    assert report(f"{ANALYSE} --bootstrap 0 --permutations 0").keys() & DEFAULTS == {
        "cross_validation"
    }
    assert "permutation_test" in report("cva a.csv --x a0 --group family --out r.json")


def test_a_default_that_is_slow_or_refused_is_left_out_with_the_reason(report, monkeypatch):
    Path("few.csv").write_text(TABLE_A)
    saved = report("cancor few.csv --x x1,x2,x3 --y y1,y2 --out r.json")
    assert saved.keys() & DEFAULTS == DEFAULTS - {"bootstrap"}
    assert "too few" in saved["left_out"][0]
    monkeypatch.setattr("canonica.cli.resampling.MOST_WORK", 1)
    saved = report(f"{ANALYSE} --bootstrap 50 --groups family")
    assert saved.keys() & DEFAULTS == {"bootstrap"}
    assert "Add --permutations 999" in saved["left_out"][0]
    assert "treat related rows as independent" in saved["paragraph"]


def test_a_matrix_gets_a_report_without_resampling(report, run):
    pd.concat([x, y], axis=1).corr().to_csv("matrix.csv")
    outcome = run("cancor matrix.csv --n 200 --x a0,a1 --y b0 --out r.html")
    assert outcome.code == 0
    assert "Resampling was left out" in outcome.err
    assert "Resampling was left out" in Path("r.html").read_text("utf-8")


def test_the_demo_writes_a_new_file(run):
    Path("canonica-ecology.html").write_text("mine")
    assert "Saved canonica-ecology-2.html" in run("demo ecology").err
    assert Path("canonica-ecology.html").read_text() == "mine"
    assert "main gradient follows moisture" in Path("canonica-ecology-2.html").read_text("utf-8")
