import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import canonica as cn

from helpers import TABLE_A, X, Y, close, table_a

ANALYSE = "cancor a.csv --x x1,x2,x3 --y y1,y2"


@pytest.fixture(autouse=True)
def file(tmp_path):
    (tmp_path / "a.csv").write_text(TABLE_A)
    return tmp_path / "a.csv"


def saved():
    return json.loads(Path("r.json").read_text("utf-8"))


def test_summary_json_and_scores(run):
    outcome = run(f"{ANALYSE} --out r.json --scores s.csv")
    fit = cn.cancor(X, Y, data=table_a())
    assert (outcome.code, outcome.out) == (0, f"{fit.summary()}\n")
    close(saved()["correlations"], fit.correlations)
    scores = pd.read_csv("s.csv", index_col="id")
    assert list(scores) == ["x_CV1", "x_CV2", "y_CV1", "y_CV2"]
    assert scores.index.equals(fit.x.scores.index)
    close(scores.iloc[:, 2:], fit.y.scores)


def test_options_reach_the_fit(run):
    options = "--covariates x3 --weights x2 --weight-kind frequency --functions 2 --threshold 0.3"
    outcome = run(f"cancor a.csv --x X1 g --y y1, y2 {options} --alpha 0.01 --full --out r.json")
    fit = cn.cancor(
        ["x1", "g"], Y, data=table_a(), covariates="x3", weights="x2", weight_kind="frequency"
    )
    assert (
        outcome.out
        == f"{fit.with_interpretation(2, threshold=0.3, alpha=0.01).summary(full=True)}\n"
    )
    assert saved()["interpretation"]["threshold"] == 0.3


def test_numeric_codes_as_a_factor(run, file):
    file.write_text(TABLE_A.replace(",u", ",1").replace(",v", ",2").replace(",w", ",3"))
    run("cancor a.csv --x g --y y1,y2 --factors g --out r.json")
    assert saved()["x"]["variables"] == ["g[2]", "g[3]"]


def test_declared_missing_codes(run, file):
    file.write_text(TABLE_A.replace("c,3,6,1,5", "c,3,6,1,-99"))
    for codes in ("-99", "-98,-99"):
        assert "n = 9 (1 row dropped)" in run(f"{ANALYSE} --missing-values {codes}").out


def test_a_name_may_hold_a_comma(run, file):
    file.write_text(TABLE_A.replace("x1", '"mass, kg"'))
    run("cancor a.csv --x 'mass, kg,x2' --y y1 --out r.json")
    assert saved()["x"]["variables"] == ["mass, kg", "x2"]


def test_row_labels_cannot_run_in_a_spreadsheet(run, file):
    file.write_text(TABLE_A.replace("\na,", "\n=1+1,").replace("id,", "@id,"))
    run(f"{ANALYSE} --scores s.csv")
    assert [line.split(",")[0] for line in Path("s.csv").read_text().split()[:3]] == [
        "'@id",
        "'=1+1",
        "b",
    ]


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("cancor none.csv --x a --y b", 1, "No such file"),
        ("cancor . --x a --y b", 1, "Cannot open"),
        ("cancor a.csv --x x1,xx2 --y y1", 1, "Did you mean 'x2'?"),
        ("cancor a.csv --x x1 --y x1", 1, "share a variable"),
        ("cancor a.csv --x id --y y1", 1, "identifier"),
        ("cancor a.csv --x x1", 2, "--y"),
        (f"{ANALYSE} --permutatons 9", 2, "--permutatons"),
        (f"{ANALYSE} --missing guess", 2, "guess"),
        (f"{ANALYSE} --functions 3", 1, "from 1 to 2"),
        (f"{ANALYSE} --encoding klingon", 1, "no encoding"),
        (f"{ANALYSE} --scores a.csv", 1, "input file"),
        (f"{ANALYSE} --scores s.csv --out r.pdf", 1, ".json"),
        (f"{ANALYSE} --out nowhere/r.json", 1, "no folder"),
    ],
)
def test_refusals_take_one_line_and_write_nothing(run, file, line, code, message):
    outcome = run(line)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (code, "", 1)
    assert message in outcome.err
    assert (list(Path().iterdir()), file.read_text()) == ([Path("a.csv")], TABLE_A)


def test_demo(run):
    assert "CV2 is retained" in run("demo").text


def test_help_loads_no_numerical_library():
    code = (
        "import sys, canonica.cli as c; c.main(['cancor', '--help']); print('numpy' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "--covariates" in printed
    assert printed.endswith("False\n")
