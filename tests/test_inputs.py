"""The forms that data arrive in, and the refusal of those that cannot be analysed."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import canonica as cn

from helpers import X, Y, close, note, related_sets, same_fit, table_a

x, y = related_sets()


@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        np.asfortranarray,
        np.ma.asarray,
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda frame: frame.to_numpy().tolist(),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype("Float64"),
        lambda frame: frame.astype("float64[pyarrow]"),
        lambda frame: frame.to_records(index=False),
    ],
)
def test_any_table_gives_the_same_fit(convert):
    same_fit(cn.cancor(convert(x), convert(y)), cn.cancor(x, y))


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype({"g": "category"}),
        lambda frame: frame.astype({"g": object}),
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).cast({"g": pl.Categorical}),
        lambda frame: pl.from_pandas(frame).cast({"g": pl.Enum(["t", "u", "v", "w"])}),
    ],
)
def test_factors_and_gaps_in_any_frame(convert):
    data = x.join(y).assign(g=np.resize(list("wvu"), 80))
    coded = data.assign(v=1.0 * (data.g == "v"), w=1.0 * (data.g == "w")).drop([3, 7])
    data.loc[3, "g"], data.loc[7, "b0"] = None, np.nan
    fit = cn.cancor(["a0", "g"], list(y), data=convert(data))
    same_fit(fit, cn.cancor(["a0", "v", "w"], list(y), data=coded))
    assert fit.x.variables.tolist() == ["a0", "g[v]", "g[w]"]


def test_masked_cells_are_missing():
    masked = np.ma.masked_greater(x.to_numpy(), 7.5)
    assert cn.cancor(masked, y.to_numpy()).n_dropped == masked.mask.any(axis=1).sum() > 0


def test_a_level_lost_with_its_rows_gets_no_column():
    a = table_a()
    a.loc[a.g == "u", "y1"] = np.nan
    assert cn.cancor("g", Y, data=a).x.variables.tolist() == ["g[w]"]


def test_covariates_equal_a_fit_to_the_residuals():
    z = np.column_stack([np.ones(80), x.a3])
    left, right = (frame - z @ np.linalg.lstsq(z, frame)[0] for frame in (x.iloc[:, :3], y))
    fit, expected = cn.cancor(x.iloc[:, :3], y, covariates=x.a3), cn.cancor(left, right)
    close(fit.x.scores, expected.x.scores, 0, 1e-11)
    close(fit.cross_correlations, expected.cross_correlations)


def test_a_variable_that_is_also_a_covariate_is_named():
    fit = cn.cancor(x, y, covariates=x.a3)
    assert "'a3' was dropped" in note(fit, "explained_by_covariates")
    close(fit.correlations, cn.cancor(x.iloc[:, :3], y, covariates=x.a3).correlations)


def test_a_covariance_matrix_gives_raw_coefficients():
    both = x.join(y)
    options = {"x": ["a0", "a1"], "y": list(y), "covariates": ["a2"]}
    expected = cn.cancor(data=both, **options)
    lower = both.cov().where(np.tri(7, dtype=bool))
    for matrix in (both.cov(), both.cov()[::-1], lower, both.cov().reset_index()):
        fit = cn.cancor_from_matrix(matrix, n=80, **options)
        same_fit(fit, expected)
        close(fit.x.coefficients, expected.x.coefficients)
    assert fit.descriptives["mean"].isna().all()
    with pytest.raises(cn.DataError, match="no scores"):
        _ = fit.x.scores


@pytest.mark.parametrize(
    ("matrix", "n", "message"),
    [
        ([[1, 0.5], [0.4, 1]], 9, "mirror image"),
        ([[1, 1.5], [1.5, 1]], 9, "beyond 1"),
        ([[1, 0.5, 0], [0.5, 1, 0]], 9, "square"),
        ([[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]], 9, "negative eigenvalue"),
        ([[1, 0.5], [0.5, 1]], 9.5, "whole number"),
        ([[1, 0.5], [0.5, 1]], 2, "Too few rows"),
    ],
)
def test_bad_matrices(matrix, n, message):
    with pytest.raises(cn.CanonicaError, match=message):
        cn.cancor_from_matrix(np.array(matrix), [0], range(1, len(matrix)), n)


GRID = pd.MultiIndex.from_product([range(8), range(10)], names=["row", "column"])


def test_index_levels_are_matched_by_name():
    same_fit(cn.cancor(x.set_axis(GRID), y.set_axis(GRID).swaplevel()), cn.cancor(x, y))


def test_pairing_by_bare_row_numbers_is_noted():
    assert "renumbered" in note(cn.cancor(x, y[::-1]), "paired_by_number")


def test_columns_may_be_named_by_numbers_or_tuples():
    data = x.join(y).set_axis(range(7), axis=1)
    counts = [1, 2] * 40
    expected = cn.cancor(x.iloc[:, :3], y.b0, covariates=x.a3, weights=counts)
    same_fit(cn.cancor(range(3), 4, data=data, covariates=3, weights=counts), expected)
    nested = cn.cancor(pd.concat({"before": x}, axis=1), y, covariates=[])
    assert "('before', 'a0')" in nested.summary(full=True)


def test_bands_are_a_factor():
    bands = pd.Series(np.resize(["<40", "40-60", "60+"], 80))
    assert cn.cancor(bands, y).x.rank == 2


def test_a_rounded_total_in_the_other_set_is_noted():
    fit = cn.cancor(x, y.assign(total=(x.a0 + x.a1).round(1)))
    assert "'a0', 'a1' in x and 'total' in y" in note(fit, "almost_exact")


@pytest.mark.parametrize(
    "rounded", [lambda r: r, lambda r: r.round(8), lambda r: r.astype("float32")]
)
@pytest.mark.parametrize("other", ["a1", "a2", "a3"])
def test_rank_allows_for_the_rounding_of_a_matrix(rounded, other):
    matrix = rounded(x.assign(total=x.a0 + x[other]).join(y).corr())
    fit = cn.cancor_from_matrix(matrix, [*x, "total"], y.columns, 80)
    assert fit.x.rank == 4
    close(fit.correlations, cn.cancor(x, y).correlations, 1e-5)


def test_reliabilities_on_the_diagonal_are_noted():
    fit = cn.cancor_from_matrix(x.corr() - 0.1 * np.eye(4), ["a0"], ["a1", "a2"], 80)
    assert "reliabilities" in note(fit, "covariances")


a = table_a()
REFUSALS = {
    "no column 'X1' for x. Did you mean 'x1'": lambda: cn.cancor("X1", Y, data=a),
    "pass their table as data=": lambda: cn.cancor(X, Y),
    "y is missing": lambda: cn.cancor(a),
    "x has no columns": lambda: cn.cancor([], Y, data=a),
    "lists 'x1' more than once": lambda: cn.cancor(["x1", "x1"], Y, data=a),
    "2 columns are called 'x1'": lambda: cn.cancor(a[["x1", "x1"]], a[Y]),
    "x has 10, y has 9": lambda: cn.cancor(a[X].to_numpy(), a[Y].to_numpy()[1:]),
    "no row label in common": lambda: cn.cancor(a[X], a[Y].rename(str.upper)),
    "y repeats 'a'": lambda: cn.cancor(a[X], a[Y].rename({"b": "a"})),
    "only numbered": lambda: cn.cancor(x[::2], y[::2].reset_index(drop=True)),
    "weights has no labels": lambda: cn.cancor(a[X], a[Y][::-1], weights=np.ones(10)),
    "no column 0 for x": lambda: cn.cancor([0, 2, 3], [1, 4, 5], data=a),
    "x has 70, y has 80": lambda: cn.cancor(x[10:].reset_index(drop=True), y),
    "has 2 levels": lambda: cn.cancor(x, y.set_axis(GRID)),
    "Nothing in x": lambda: cn.cancor(a.x1 > 0, a[Y]),
    "flat list": lambda: cn.cancor_from_matrix(x.corr(), [["a0"]], ["a1"], 80),
    "no rows": lambda: cn.cancor(X, Y, data=a[:0]),
    "No row is complete.*'x2'": lambda: cn.cancor(X, Y, data=a.assign(x2=np.nan)),
    "Nothing in y": lambda: cn.cancor(X, Y, data=a.assign(y1=1, y2=2)),
    "'id' has 10 different values": lambda: cn.cancor("id", Y, data=a.reset_index()),
    "'when' holds datetime": lambda: cn.cancor("when", Y, data=a.assign(when=pd.Timestamp(0))),
    "row 'c' holds '<3'": lambda: cn.cancor(a.x1.astype(str).replace("3.0", "<3"), a[Y]),
    "numbers stored as text": lambda: cn.cancor(a.x1.astype(str), a[Y]),
    "several ways: 'U', 'u'": lambda: cn.cancor(a.g.mask(a.index == "a", "U"), a[Y]),
    "is -1 in row 'a'": lambda: cn.cancor(X, Y, data=a, weights=a.x1 - 2),
    "counts of cases": lambda: cn.cancor(X, Y, data=a, weights=a.x1 / 3, weight_kind="frequency"),
    "no weights were given": lambda: cn.cancor(X, Y, data=a, weight_kind="frequency"),
    "weight_kind must be": lambda: cn.cancor(X, Y, data=a, weights="x1", weight_kind="survey"),
    "missing must be": lambda: cn.cancor(X, Y, data=a, missing="pairwise"),
    "'x1' has size 1e\\+201": lambda: cn.cancor(a.x1 * 1e200, a[Y]),
    "'x1' has size 1e-199": lambda: cn.cancor(a.x1 * 1e-200, a[Y]),
    "shape \\(2, 2, 2\\)": lambda: cn.cancor(np.ones((2, 2, 2)), np.ones(2)),
    "limit is 5,000": lambda: cn.cancor(
        np.broadcast_to(np.arange(6e3)[:, None], (6000, 5500)), np.arange(6e3)
    ),
    "'x1', 'x2' in x and 'total' in y": lambda: cn.cancor(a[X], a[Y].assign(total=a.x1 + a.x2)),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals_name_the_cause(message):
    with pytest.raises(cn.CanonicaError, match=message):
        REFUSALS[message]()
