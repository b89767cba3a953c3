"""Choosing, recoding, filtering and joining on the command line."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import canonica as cn

from helpers import close, survey

data = survey().set_index("site")


@pytest.fixture
def saved(run):
    data.to_csv("a.csv")

    def saved(line):
        outcome = run(f"{line} --out r.json")
        assert outcome.code == 0, outcome.err
        return json.loads(Path("r.json").read_text("utf-8"))

    return saved


@pytest.mark.parametrize(
    ("typed", "formula"),
    [
        ("habitat..HEIGHT", "habitat + ph + height"),
        ("h*,?h", "habitat + height + ph"),
        ("ph,habitat,ph:habitat", "ph * habitat"),
        ("log(ph..height) sqrt(species)", "log(ph) + log(height) + sqrt(species)"),
        ("ph,square(ph),height/species", "ph + I(ph**2) + I(height / species)"),
        ("cut(ph,6),log(height/ph)", "I(ph > 6) + log(height / ph)"),
        ("log1p(species):cut(height, 1e3)", "I(log1p(species) * (height > 1000))"),
    ],
)
def test_terms(saved, typed, formula):
    found = saved(f"cancor a.csv --y mass --x {typed if ') ' in typed else shlex.quote(typed)}")
    close(found["correlations"], cn.cancor(f"mass ~ {formula}", data=data).correlations)


@pytest.mark.parametrize(
    "name",
    [
        "__import__('os').getcwd()",
        "a`b`",
        "log(height)",
        "height/species",
        "a..b",
        "h*",
        "t:1",
        "a>=b",
    ],
)
def test_a_name_is_only_ever_a_name(saved, name):
    data.rename(columns={"ph": name}).to_csv("a.csv")
    terms, where = shlex.quote(f"{name},sqrt({name})"), shlex.quote(f"{name}>=5.5")
    found = saved(f"cancor a.csv --y mass --x {terms} --where {where}")
    assert found["x"]["variables"] == [name, f"sqrt({name})"]
    close(
        found["correlations"],
        cn.cancor("mass ~ ph + sqrt(ph)", data=data[data.ph >= 5.5]).correlations,
    )


@pytest.mark.parametrize(
    ("conditions", "query"),
    [
        ("'ph > 6'", "ph > 6"),
        ("habitat=Meadow,wetland --where 'height<=2000'", "habitat != 'forêt' and height <= 2000"),
        ("site!=S3,S4", "site not in ['S3', 'S4']"),
        ("species!=20,21", "species not in [20, 21]"),
    ],
)
def test_filters(saved, conditions, query):
    found = saved(f"cancor a.csv --x ph --y mass --where {conditions}")
    close(found["correlations"], cn.cancor("ph", "mass", data=data.query(query)).correlations)
    assert found["notes"][0]["code"] == "filtered"


def test_two_files_are_joined_on_their_ids(saved):
    data[["ph", "height"]].drop("S2").to_csv("x.csv")
    data[["mass", "species"]].drop("S5")[::-1].rename_axis("SITE").to_parquet("y.parquet")
    found = saved("cancor x.csv y.parquet --x '*' --y '*' --id site")
    expected = cn.cancor(["ph", "height"], ["mass", "species"], data=data.drop(["S2", "S5"]))
    close(found["correlations"], expected.correlations)
    notes = " ".join(note["message"] for note in found["notes"])
    assert "only 'x.csv' has: 'S5'" in notes
    assert "only 'y.parquet' has: 'S2'" in notes


def test_two_files_may_use_the_same_names(saved):
    pd.DataFrame({"id": range(40), "score": data.ph, "group": data.habitat}).to_csv(
        "pre.csv", index=False
    )
    later = {
        "id": [f"{number:03}" for number in range(40)],
        "score": data.mass,
        "group": data.habitat,
    }
    pd.DataFrame(later)[::-1].to_csv("post.csv", index=False)
    found = saved("cancor pre.csv post.csv --x score --y score --covariates group")
    close(found["correlations"], cn.cancor("mass ~ ph | habitat", data=data).correlations)
    assert found["y"]["variables"] == ["score (post.csv)"]


@pytest.mark.parametrize("part", ["whole", "lower", "upper", "no row names"])
@pytest.mark.parametrize("corner", ["", "variable"])
def test_a_correlation_matrix(saved, part, corner):
    table = data.iloc[:, 1:].rename(columns={"species": "total"})
    keep = {"lower": np.tri(4), "upper": np.tri(4).T}.get(part, np.ones((4, 4)))
    table.corr().where(keep > 0).to_csv(
        "r.csv", index=part != "no row names", index_label=corner or None
    )
    found = saved("cancor r.csv --n 40 --x ph,height --y mass..total")
    close(
        found["sequential_tests"]["values"],
        cn.cancor(table.iloc[:, :2], table.iloc[:, 2:]).sequential_tests,
    )


def test_missing_data_options_and_diagnostics(saved):
    holes = data.assign(ph=data.ph.mask(data.ph > 6.5), height=data.height.mask(data.height > 900))
    holes.to_csv("a.csv")
    found = saved(
        "cancor a.csv --x ph,height --y mass,species --missing em --max-missing 0.5 --diagnostics"
    )
    expected = cn.cancor("ph", ["mass", "species"], data=holes, missing="em")
    close(
        [found["effective_n"], *found["correlations"]],
        [expected.effective_n, *expected.correlations],
    )
    assert found["diagnostics"]["mardia"]["n"] == holes.ph.count()

    assert saved("missingness a.csv")["n_complete"] == len(holes.dropna())
    close(
        saved("estimate-em a.csv --x ph,mass --imputed i.csv")["mean"]["values"],
        cn.estimate_em(holes[["ph", "mass"]]).mean,
    )
    assert pd.read_csv("i.csv").notna().all(axis=None)
    close(
        saved("mardia a.csv --x mass,species")["tests"]["values"][0],
        cn.mardia(holes[["mass", "species"]]).tests.iloc[0],
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--x 'log(hieght)'", "Did you mean 'height'"),
        ("--x 'zz*'", "no column 'zz*'"),
        ("--x ph..nothing", "no column 'nothing'"),
        ("--x 'log(habitat)'", "'habitat' holds categories"),
        ("--x 'log(cut(ph,6))'", "undefined in row"),
        ("--x 'cut(ph,high)'", "cut(age,50)"),
        ("--x \"__import__('os').system('touch ran')\"", "no column"),
        ("--x ph --where 'ph>99'", "No row has"),
        ("--x ph --where ph", "compares nothing"),
        ("--x ph --where 'ph>5 and ph<6'", "one --where for each"),
        ("--x ph --where habitat=heath", "no value 'heath'"),
        ("--x ph --weights 'h*'", "one column"),
        ("--x ph --n 40", "square"),
        ("--x ph --n 40 --missing em", "--missing does not apply"),
        ("--x habitat --where habitat=meadow", "Nothing in x"),
    ],
)
def test_refusals(run, saved, options, message):
    outcome = run(f"cancor a.csv --y mass {options}")
    assert outcome.code == 1
    assert message in outcome.err
    assert list(Path().iterdir()) == [Path("a.csv")]


def test_row_numbers_are_never_a_key(run, saved):
    data.reset_index().to_csv("x.csv")
    data[::-1].reset_index().to_csv("y.csv")
    expected = cn.cancor("ph", "mass", data=data).correlations
    close(saved("cancor x.csv y.csv --x ph --y mass")["correlations"], expected)
    assert "no column 'sight'" in run("cancor x.csv y.csv --x ph --y mass --id sight").err


def test_a_bare_triangle(saved):
    Path("r.csv").write_text(",a,b,c\na,\nb,.5,\nc,.3,.4,\n")
    close(saved("cancor r.csv --n 50 --x a --y c")["correlations"], [0.3])


def test_repeated_ids_cannot_be_joined(run, saved):
    data.rename({"S2": "S1"}).to_csv("b.csv")
    assert (
        "'b.csv' has the id 'S1' twice" in run("cancor a.csv b.csv --x ph --y mass --id site").err
    )
