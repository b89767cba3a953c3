"""Small hard cases. Expected values come from 60-digit arithmetic."""

import json

import numpy as np
import pytest
from scipy.linalg import hadamard

import canonica as cn

from helpers import ROW, close, g, hazard_table, note

BASE = [0.7772156656, 0.5291416587, 0.3047809952]


@pytest.fixture
def x():
    return hazard_table("x", g(1), g(2), g(3))


@pytest.fixture
def y():
    return hazard_table("y", g(4) + g(1), g(5) + g(2), g(6))


def test_base(x, y):
    fit = cn.cancor(x, y)
    close(fit.correlations, BASE)
    assert fit.notes == ()


def test_constant_column(x, y):
    fit = cn.cancor(x.assign(x4=0.1), y)
    close(fit.correlations, BASE)
    assert "'x4' was dropped as constant" in note(fit, "constant")
    close(fit.x.adequacy, cn.cancor(x, y).x.adequacy)
    assert fit.x.loadings.loc["x4"].isna().all()
    assert fit.x.descriptives.loc["x4", "sd"] == 0


def test_duplicated_column(x, y):
    fit = cn.cancor(x.assign(x4=x.x1), y)
    close(fit.correlations, BASE)
    assert "'x4' is a linear function of 'x1'," in note(fit, "dependent")
    assert fit.sequential_tests["rao_df1"].tolist() == [9, 4, 1]


def test_linear_dependence(x, y):
    fit = cn.cancor(x.assign(x4=0.1 * x.x1 + 0.7 * x.x2), y)
    close(fit.correlations, BASE)
    assert "'x4' is a linear function of 'x1', 'x2'" in note(fit, "dependent")


def test_every_dummy_level(x, y):
    fit = cn.cancor(x.assign(**{f"d{k}": 1 * (k == ROW % 3) for k in range(3)}), y)
    close(fit.correlations, [0.8004696142, 0.5660563614, 0.5273719692])
    assert fit.x.rank == 5
    assert "'d2'" in note(fit, "dependent")


def test_composition(x, y):
    fit = cn.cancor(x.div(x.sum(axis=1), axis=0), y)
    close(fit.correlations, [0.6308867708, 0.369384355])
    assert "rank, 2" in note(fit, "dependent")


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda x, y: (x * [1e-12, 1, 1e12], y), id="extreme units"),
        pytest.param(lambda x, y: (x * [1e-4, 1, 1e4], y), id="mixed units"),
        pytest.param(lambda x, y: (x, y * 1e-9), id="tiny responses"),
        pytest.param(lambda x, y: (x, y * 1e-5), id="small responses"),
        pytest.param(lambda x, y: (x + 1e9, y + 1e9), id="large offset"),
        pytest.param(lambda x, y: ((s * 1e7).astype("int32") for s in (x, y)), id="int32"),
        pytest.param(lambda x, y: ((s + 1e6).astype("float32") for s in (x, y)), id="float32"),
    ],
)
def test_scale_and_storage_change_nothing(x, y, change):
    fit = cn.cancor(*change(x, y))
    close(fit.correlations, BASE)
    assert fit.notes == ()


def test_nearly_collinear(x, y):
    fit = cn.cancor(x.assign(x3=x.x1 + x.x3 * 2.0**-20), y)
    close(fit.correlations, BASE)
    assert "unstable" in note(fit, "nearly_collinear")


def test_too_few_rows(x, y):
    with pytest.raises(cn.DataError, match=r"n = 6 with p = 3 .* q = 3 .*regularized"):
        cn.cancor(x[:6], y[:6])


def test_more_columns_than_rows(y):
    with pytest.raises(cn.DataError, match=r"n = 30 with p = 40 .*44 rows.*regularized"):
        cn.cancor(np.column_stack([g(k) for k in range(12, 52)]), y)


def test_variable_in_both_sets(x, y):
    with pytest.raises(cn.DataError, match="'x1' in x and 'x1' in y"):
        cn.cancor(x, y.assign(x1=x.x1))


def test_missing_value(x, y):
    x.loc["r05", "x2"] = np.nan
    fit = cn.cancor(x, y)
    close(fit.correlations, [0.781802687, 0.5362138707, 0.2769253073])
    assert "'r05'" in note(fit, "incomplete_rows")
    with pytest.raises(cn.DataError, match="'x2' is missing in row 'r05'"):
        cn.cancor(x, y, missing="raise")


def test_infinity(x, y):
    x.loc["r05", "x2"] = np.inf
    with pytest.raises(cn.DataError, match="'x2' is infinite in row 'r05'"):
        cn.cancor(x, y)


def test_one_column_in_each_set(x, y):
    close(cn.cancor(x.x1, y.y1).correlations, [0.712988415])


def test_two_rows(x, y):
    with pytest.raises(cn.DataError, match="Too few rows: n = 2"):
        cn.cancor(x.x1[:2], y.y1[:2])


def test_same_labels_in_another_order(x, y):
    fit = cn.cancor(x[::-1], y)
    close(fit.correlations, BASE)
    assert "by label" in note(fit, "paired_by_label")


@pytest.mark.parametrize("dtype", [bool, int])
def test_level_seen_once(x, y, dtype):
    fit = cn.cancor(x.assign(d=(ROW == 5).astype(dtype)), y)
    close(fit.correlations, [0.782565, 0.538319949, 0.3206018496])
    assert "'d' has only one row" in note(fit, "single_row_level")


def test_tied_roots():
    h = hadamard(16)
    fit = cn.cancor(h[:, [1, 2]], 3 * h[:, [1, 2]] + 4 * h[:, [4, 8]])
    close(fit.correlations, [0.6, 0.6])
    close(fit.x.communalities, [1, 1])
    assert "not unique" in note(fit, "tied_correlations")
    assert fit.effect_sizes["adjusted_correlation"].isna().all()


def test_awkward_names(x, y):
    names = ["soil pH", "Température (°C)", "2nd-depth %"]
    fit = cn.cancor(x.set_axis(names, axis=1), y)
    close(fit.correlations, BASE)
    assert fit.x.loadings.index.tolist() == names
    for output in (
        fit.summary(full=True),
        fit._repr_html_(),
        json.dumps(fit.to_dict(), ensure_ascii=False),
    ):
        assert all(name in output for name in names)
