"""Faults seen in other programs. Expected values come from R."""

import numpy as np
import pytest

import canonica as cn

from helpers import X, Y, close, note, prints_as, same_fit, table_a

CORRELATIONS = [0.986780, 0.653765]


def test_labelled_rows_are_paired_by_label():
    a = table_a()
    prints_as(cn.cancor(a[X], a[Y][::-1]).correlations, CORRELATIONS, 6)
    prints_as(cn.cancor(a[X], a[Y][::-1].to_numpy()).correlations, [0.858521, 0.728291], 6)


def test_labels_in_only_one_table_are_named():
    a = table_a()
    fit = cn.cancor(a[X].drop("b"), a[Y].drop("i"))
    same_fit(fit, cn.cancor(X, Y, data=a.drop(["b", "i"])))
    assert "of x that another table lacks: 'i'" in note(fit, "unpaired_rows")
    assert "of y that another table lacks: 'b'" in note(fit, "unpaired_rows")


def test_n_is_counted_after_dropping_rows():
    a = table_a()
    a.loc["c", "y1"] = np.nan
    fit = cn.cancor(X, Y, data=a)
    first = fit.sequential_tests.iloc[0]
    assert (fit.n, fit.n_dropped, list(fit.dropped_rows)) == (9, 1, ["c"])
    keys = ["correlation", "rao_df1", "rao_df2", "rao_f", "rao_p"]
    prints_as(first[keys], [0.989798, 6, 8, 10.545, 0.00197], [6, 9, 9, 3, 5])
    assert "'c'" in note(fit, "incomplete_rows")
    assert "c" not in fit.x.scores.index


def test_dropped_rows_lose_their_weights():
    a = table_a().assign(w=np.arange(1.0, 11))
    expected = cn.cancor(X, Y, data=a.drop("c"), weights="w")
    a.loc["c", "y1"] = np.nan
    fit = cn.cancor(X, Y, data=a, weights="w")
    same_fit(fit, expected)
    close(fit.x.scores, expected.x.scores)


@pytest.mark.parametrize("units", [[1e9, 1, 1], 1e-10])
def test_units_change_nothing(units):
    a = table_a()
    prints_as(cn.cancor(a[X] * units, a[Y]).correlations, CORRELATIONS, 6)


@pytest.mark.parametrize("sets", [(X, Y), (Y, X)])
def test_either_set_may_come_first(sets):
    wilks = cn.cancor(*sets, data=table_a()).multivariate_tests.loc["wilks"]
    keys = ["value", "df1", "df2", "f", "p"]
    prints_as(wilks[keys], [0.015039, 6, 10, 11.924, 0.000470], [6, 9, 9, 3, 6])


def test_forced_perfect_fit_is_refused():
    with pytest.raises(cn.DataError, match=r"correlation of 1.*regularized"):
        cn.cancor(X, Y, data=table_a()[:5])


def test_three_kinds_of_coefficient():
    x = cn.cancor(X, Y, data=table_a()).x
    prints_as(x.coefficients["CV1"], [0.113791, 0.213674, 0.209070], 6)
    prints_as(x.standardized_coefficients["CV1"], [0.344519, 0.587764, 0.575100], 6)
    prints_as(x.loadings["CV1"], [0.784814, 0.584595, 0.671210], 6)


def test_a_matrix_gives_the_same_report():
    a = table_a()[X + Y]
    fit, from_rows = cn.cancor_from_matrix(a.corr(), X, Y, n=10), cn.cancor(X, Y, data=a)
    same_fit(fit, from_rows)
    close(fit.interpretation().table, from_rows.interpretation().table)
    assert fit.summary() == from_rows.summary()


def test_covariates_cost_degrees_of_freedom():
    fit = cn.cancor(["x1", "x2"], Y, data=table_a(), covariates="x3")
    prints_as(fit.correlations, [0.976621, 0.364041], 6)
    prints_as(fit.sequential_tests.iloc[0][["rao_df1", "rao_df2", "rao_f"]], [4, 10, 9.986], 3)
