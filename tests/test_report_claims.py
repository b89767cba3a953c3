"""Reports of factors, related rows, filters and selections say what was done, and no more."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import canonica as cn

rng = np.random.default_rng(0)
data = pd.DataFrame(rng.standard_normal((120, 5)), columns=list("abcde")).assign(
    arm=list("ABCDEF") * 20,
    sex=rng.choice(["f", "m"], 120),
    fam=np.arange(120) // 10,
    count=rng.integers(1, 4, 120),
)
data["u"] = data["c"] + 4 * (data["arm"] == "A")
data["side"] = np.where(data["u"] + rng.standard_normal(120) > 2, "high", "low")
data["v"] = data["a"] + rng.standard_normal(120)
species, env = cn.simulate_community()


def text_of(result, folder):
    result.report(folder / "r.txt")
    return " ".join((folder / "r.txt").read_text("utf-8").split())


@pytest.fixture
def report(run):
    data.to_csv("a.csv", index=False)

    def report(line):
        outcome = run(f"{line} --out r.json")
        assert outcome.code == 0, outcome.err
        return json.loads(Path("r.json").read_text("utf-8"))

    return report


def test_the_reference_level_can_be_the_finding():
    fit = cn.cancor(["arm", "a"], ["u", "d"], data=data)
    saved = fit.to_dict()
    assert "cases in group A of arm tend to have higher values of u" in saved["finding"]
    assert "the reference level was A for arm" in saved["paragraph"]
    assert "Suppression" not in fit.summary()
    groups = cn.cva(["arm", "a"], "side", data=data).to_dict()
    assert "low and high; cases of the latter tend to be in group A of arm" in groups["finding"]
    model = cn.rda(["u", "d"], ["a", "arm"], data=data)
    assert (
        "marks out group A of arm" in model.including(model.permutation_test()).to_dict()["finding"]
    )
    two = cn.cancor(["side"], ["u", "d"], data=data).to_dict()
    assert "in group low of side (rather than high) tend to have lower" in two["finding"]


@pytest.mark.parametrize(
    "fit",
    [
        lambda own: cn.cancor(["arm", "a"], ["u", "d"], data=own, covariates="b", weights="count"),
        lambda own: cn.cva(["arm", "a"], "side", data=own, covariates="b"),
        lambda own: cn.correspondence(
            own[["u", "d", "e"]] + 5, own[["arm", "a"]], covariates=own.b
        ),
    ],
)
def test_a_level_has_the_same_correlation_whether_or_not_it_is_the_reference(fit):
    moved = data.assign(arm=pd.Categorical(data["arm"], list("BCDEFA")))
    pattern = r"group A of arm(?: \(|, r = )\N{MINUS SIGN}?([\d.]+\d)"
    first, second = (re.findall(pattern, fit(own).paragraph()) for own in (data, moved))
    assert first == second != []


def test_related_rows_are_not_counted_as_independent(report):
    saved = report("cva a.csv --x u,a --group side --groups fam --seed 1")
    assert "%" not in saved["finding"]
    assert "accuracy is not reported" in saved["paragraph"]
    assert "groups of related rows from the column fam." in saved["paragraph"]
    assert "column" not in report("cva a.csv --x u,a --group side")["paragraph"]
    saved = report("cancor a.csv --x a,b --y c,e --groups fam --seed 1 --bootstrap 0")
    assert "With 12 groups of related cases" in saved["finding"]
    assert "F(" not in saved["paragraph"]
    assert (
        "blocks from the column sex" in report("rda a.csv --y u,v --x a --blocks sex")["paragraph"]
    )


def test_method_describes_the_sample(report):
    weighted = "--weights count --weight-kind frequency --permutations 0 --bootstrap 0"
    text = report(f"cancor a.csv --x a --y v,d --where 'fam<6' {weighted}")["paragraph"]
    assert "restricted to the 60 of 120 rows where fam<6." in text
    assert "frequency weights of 60 rows" in text
    assert "weights from the column count" in text
    assert "later ones" not in text
    assert "in the first set" not in text
    assert "where fam<6" in report("rda a.csv --y u,v --x a --where 'fam<6'")["paragraph"]
    gaps = data.assign(a=data["a"].mask(data.index < 24))
    fit = cn.cancor(["a", "b"], ["v", "d"], data=gaps, missing="em")
    for words in ("5.0% of the values", "missing at random", f"n of {fit.effective_n:.1f}"):
        assert words in fit.paragraph()


def test_labels_are_used_if_short_and_distinct():
    labelled = data.copy()
    labelled.attrs["variable_labels"] = {"a": "Age", "b": "Item", "d": "item", "v": "long " * 20}
    saved = cn.cancor(["a", "b"], ["v", "d"], data=labelled).to_dict()
    assert "values of Age" in saved["finding"]
    assert "(Age and b)" in saved["paragraph"]
    assert "(v and d)" in saved["paragraph"]


def test_every_way_to_a_selected_model_gives_its_report(tmp_path):
    selection = cn.rda(species, "~ .", data=env).forward_selection(99, seed=1)
    model = selection.model
    expected = text_of(model.including(selection), tmp_path)
    assert text_of(selection, tmp_path) == text_of(model, tmp_path) == expected
    assert selection.paragraph() == pickle.loads(pickle.dumps(model)).paragraph()
    assert "slope" in selection.paragraph()
    assert "until that term was not significant" in selection.paragraph()
    tested = model.including(model.permutation_test(n_permutations=99))
    assert "Test of the terms together, in the selected model" in text_of(tested, tmp_path)
    names = {"species": species, "data": env}
    exec(tested.to_dict()["call"], names)
    assert names["result"].to_dict() == tested.to_dict()
    nothing = cn.rda(species, env[["slope"]]).forward_selection(99, seed=1)
    assert "Forward selection chose no predictor" in nothing.to_dict()["finding"]
    with pytest.raises(cn.OptionError, match="another fit"):
        model.including(nothing).paragraph()


def test_a_detrended_report_gives_its_settings_and_shares(tmp_path):
    model = cn.correspondence(species, detrend="segments", n_segments=20)
    assert "(20 segments, 4 rescaling cycles)" in model.paragraph()
    assert f"{model.axis_table()['proportion'].iloc[0]:.1%}" in model.summary()
    assert "order 2" in cn.correspondence(species, detrend="polynomial").paragraph()


def test_a_saved_report_has_one_style(tmp_path):
    fit = cn.cancor(["a", "b"], ["v", "d"], data=data)
    text = text_of(fit.including(fit.permutation_test(seed=1)), tmp_path)
    assert not re.search(r"p (=|is) \d|0\.0010\b|Wilks' ", text)


def test_a_cut_table_keeps_the_strongest_of_each_set():
    x = pd.DataFrame(np.random.default_rng(1).standard_normal((400, 130))).add_prefix("x")
    y = pd.DataFrame({"outcome": x["x129"] + np.sin(np.arange(400))})
    page = cn.cancor(x, y).interpretation(1)._repr_html_()
    assert all(words in page for words in (">x129<", ">outcome<", "100 of 135 rows"))
    assert page.count("(redundancy)") == 2


def test_the_screen_gives_the_verdict_of_a_test_by_groups(run):
    rng, family = np.random.default_rng(3), np.arange(120) // 10
    values = 3 * rng.standard_normal((12, 4))[family] + rng.standard_normal((120, 4))
    pd.DataFrame(values, columns=list("abcd")).assign(family=family).to_csv("d.csv", index=False)
    assert "The sets are related" in run("cancor d.csv --x a,b --y c,d").text
    outcome = run("cancor d.csv --x a,b --y c,d --groups family --seed 1 --out r.txt")
    assert "not significant at 0.05: permutation p" in outcome.text
