"""What goes into the ridge, sparse and kernel fits, what comes out, and what is refused."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from drawing import drawn, words

import canonica as cn
from canonica.data.files import wide

from helpers import close, note

GENES, LIPIDS = [f"gene{k}" for k in range(300)], [f"lipid{k}" for k in range(20)]
RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(20, 30)), RNG.normal(size=(20, 25))


@pytest.fixture
def omics():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 320))
    values[:, [0, 1, 2, 300, 301, 302]] += rng.normal(0, 2.5, (40, 1))
    table = pd.DataFrame(values + 20, columns=GENES + LIPIDS).rename(index="s{}".format)
    return table.assign(sex=["f", "m"] * 20, age=rng.normal(size=40), family=np.arange(40) // 2)


def test_wide_frames_with_factors_gaps_and_constants(omics):
    omics.loc["s3", "gene7"], omics["gene9"], omics["gene11"] = np.nan, 0.1, 3 * omics["age"]
    x = [*GENES[:100], "sex", *GENES[100:]]
    options = {"covariates": "age", "groups": "family", "seed": 1}
    fit = cn.ridge_cancor(x, LIPIDS, data=omics, **options)
    assert (fit.n, fit.dropped_rows.tolist(), fit.x.variables[100]) == (39, ["s3"], "sex[m]")
    assert "'gene9', 'gene11'" in note(fit, "constant")
    assert not fit.x.coefficients.loc[["gene9", "gene11"]].any(axis=None)
    u, _ = fit.transform(data=omics.iloc[::-1, ::-1])
    assert u.loc["s3"].isna().all()
    close(u.loc[fit.x.scores.index], fit.x.scores, 0, 1e-9)
    assert note(fit.permutation_test(19), "frozen_rows")
    other = cn.ridge_cancor(x, LIPIDS, data=pl.from_pandas(omics), **options)
    close(other.x.scores, fit.x.scores)


def test_formula(omics):
    fit = cn.sparse_cancor(
        "lipid0 + lipid9 ~ log(gene0) + gene9 + sex | age", data=omics, n_selected=1
    )
    assert [own.tolist() for own in fit.selected.values()] == [["log(gene0)"], ["lipid0"]]
    close(fit.transform(data=omics)[0], fit.x.scores)


@pytest.mark.parametrize("method", [cn.ridge_cancor, cn.sparse_cancor, cn.kernel_cancor])
def test_a_set_that_is_constant_in_a_fold(method):
    fit = method(X, np.eye(20)[:, :1], seed=1)
    assert np.isfinite(fit.cross_validate(2).table["correlation"]).all()
    assert fit.x.transform(np.full((1, 30), np.nan)).isna().all(axis=None)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (cn.cancor, {}, "ridge_cancor, or sparse_cancor"),
        (cn.ridge_cancor, {"shrinkage": 0}, "Too few rows for a shrinkage of 0"),
        (cn.ridge_cancor, {"shrinkage": (0, 0.5)}, "Too few rows for a shrinkage of 0"),
        (cn.ridge_cancor, {"shrinkage": 1.5}, "from 0 to 1"),
        (cn.ridge_cancor, {"shrinkage": np.nan}, "must be a number"),
        (cn.ridge_cancor, {"shrinkage": [0.1, 0.2, 0.3]}, "candidates, candidates"),
        (cn.ridge_cancor, {"shrinkage": 0.5, "n_folds": 3}, "n_folds is for tuning"),
        (cn.ridge_cancor, {"n_functions": 20}, "from 1 to 19"),
        (cn.ridge_cancor, {"missing": "em"}, "'drop' or 'raise'"),
        (cn.ridge_cancor, {"standardize": "no"}, "True or False"),
        (cn.ridge_cancor, {"groups": np.zeros(20)}, "at least two groups"),
        (cn.ridge_cancor, {"covariates": X[:, :18]}, "Too few rows"),
        (cn.ridge_cancor, {"covariates": RNG.normal(size=(20, 15))}, "Tuning would leave"),
        (cn.ridge_cancor, {"y": np.ones(20)}, "Nothing in y"),
        (cn.ridge_cancor, {"y": Y * 1e200}, "outside the range"),
        (cn.ridge_cancor, {"x": pd.DataFrame(X), "y": pd.DataFrame(X[:, :2])}, "share 0, 1"),
        (cn.sparse_cancor, {"y": Y * 1e80, "standardize": False}, "too extreme"),
        (cn.sparse_cancor, {"l1_bound": 0.5}, "cannot be met"),
        (cn.sparse_cancor, {"l1_bound": 2, "n_selected": 2}, "not both"),
        (cn.sparse_cancor, {"n_selected": 28}, "for y must be a whole number from 1 to 25"),
        (cn.sparse_cancor, {"y": Y[:, [0, 0]], "n_functions": 2}, "Nothing is left"),
        (cn.kernel_cancor, {"kernel": "sigmoid"}, "'rbf' or"),
        (cn.kernel_cancor, {"shrinkage": 0}, "fits any numbers"),
        (cn.kernel_cancor, {"shrinkage": "ledoit_wolf"}, "linear kernel"),
        (cn.kernel_cancor, {"degree": 3}, "only to kernel='polynomial'"),
        (cn.kernel_cancor, {"kernel": "linear", "gamma": 1}, "does not apply"),
        (cn.kernel_cancor, {"kernel": "linear", "n_landmarks": 5}, "exact at any size"),
        (cn.kernel_cancor, {"kernel": "polynomial", "gamma": 1e200}, "overflows"),
        (cn.kernel_cancor, {"gamma": 1e-30}, "look alike"),
    ],
)
def test_refusals(method, options, message):
    with pytest.raises(cn.CanonicaError, match=message):
        method(**{"x": X, "y": Y} | options)


def test_limits_come_before_allocation():
    def table(n, width):
        return np.broadcast_to(np.arange(n)[:, None], (n, width))

    with pytest.raises(cn.DataError, match=r"8 GB.*vary most"):
        cn.sparse_cancor(table(20_000, 50_000), table(20_000, 1))
    with pytest.raises(cn.DataError, match=r"at most 5,000.*sparse_cancor"):
        cn.ridge_cancor(table(6_000, 6_000), table(6_000, 1))
    with pytest.raises(cn.DataError, match=r"3.2 GB.*n_landmarks of at most 5,000"):
        cn.kernel_cancor(table(20_000, 1), table(20_000, 1), n_landmarks=20_000)


def test_designs_that_cannot_test():
    blocks = np.arange(20) // 5
    with pytest.raises(cn.DataError, match="cannot test"):
        cn.ridge_cancor(X, blocks).permutation_test(blocks=blocks)
    with pytest.raises(cn.DataError, match="fewer covariates"):
        cn.ridge_cancor(X, Y, covariates=RNG.normal(size=(20, 10))).permutation_test()


def test_figures_and_words(omics):
    fit = cn.sparse_cancor(GENES, LIPIDS, data=omics, seed=1)
    held_out, stability = fit.cross_validate(2), fit.stability(10)
    assert "gene0" in words(drawn(fit.plot.stability, stability=stability))
    assert "Variables kept in x" in words(drawn(fit.plot.tuning))
    assert "not tested" in fit.to_dict()["finding"]
    paragraph = fit.including(held_out, stability, fit.permutation_test(19)).paragraph()
    assert "significant, p = .050" in paragraph
    assert "in held-out cases" in paragraph
    other = cn.ridge_cancor(X, Y, shrinkage=0.5)
    for wrong in (other.including(held_out).paragraph, other.plot.tuning, other.plot.stability):
        with pytest.raises(cn.CanonicaError):
            wrong()


@pytest.mark.parametrize(
    ("verb", "out"),
    [
        ("ridge-cancor", "r.json"),
        ("sparse_cancor --stability 5", "r.html"),
        ("kernel-cancor", "r.txt"),
    ],
)
def test_command(omics, run, verb, out):
    omics.drop(columns=GENES[45:] + LIPIDS[5:]).to_csv("omics.csv")
    outcome = run(
        f"{verb} omics.csv --x gene* --y log(lipid*) --covariates age --groups family --seed 1 "
        f"--permutations 19 --folds 2 --out {out} --scores scores.csv"
    )
    assert outcome.code == 0, outcome.err
    assert "Held-out r" in outcome.out
    assert "whole groups" in outcome.text
    assert "held-out rows" in " ".join(Path(out).read_text("utf-8").split())
    assert len(pd.read_csv("scores.csv")) == 40
    if out == "r.json":
        saved = json.loads(Path(out).read_text("utf-8"))
        assert {"tuning", "penalties", "cross_validation", "permutation_test"} <= set(saved)


def test_command_refuses_idle_options(run):
    for options in ("--permutations 0 --blocks sex", "--cross-validate 0 --repeats 2"):
        assert "does nothing" in run(f"ridge-cancor omics.csv --x gene* --y lipid* {options}").err


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), ("\t", "."), (";", ",")])
@pytest.mark.parametrize("plain", ["0.5", "7.125"])
def test_wide_files_are_read_as_narrow_ones(tmp_path, monkeypatch, separator, mark, plain):
    columns = {
        "id": ["007", "008", "009", "010"],
        "plain": [plain, "NA", "2.337", "1.250"],
        "either": ["1.234", "2.500", "", "3"],
        "whole": ["1", "-20", "0", "3"],
        "gaps": ["1", "", "-99", "3"],
        "powers": ["1e3", "2E-2", "5", "6"],
        "padded": [" 1", "2 ", "3", "?"],
        "stray": ["1.5", "<2", "3", "4"],
        "empty": [""] * 4,
        "sex": ["f", "m", "f", "m"],
    }
    lines = [columns, *zip(*columns.values(), strict=True)]
    file = tmp_path / "table.csv"
    file.write_text("\n".join(separator.join(line).replace(".", mark) for line in lines))
    usual = cn.read(file, missing_values=-99)
    monkeypatch.setattr(wide, "FEWEST_COLUMNS", 2)
    pd.testing.assert_frame_equal(cn.read(file, missing_values=-99), usual)
