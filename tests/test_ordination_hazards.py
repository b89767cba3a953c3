"""Small hard cases and known pitfalls of ordination. Expected values come from outside."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import hadamard

import canonica as cn

from helpers import ROW, close, g, hazard_table, note, prints_as, table_a

X = hazard_table("x", g(1), g(2), g(3))
Y = hazard_table("y", g(4) + g(1), g(5) + g(2), g(6))
S = hazard_table("s", *(g(k + 6) % 7 for k in range(1, 6)))
RDA, CCA = [940.639616, 280.9340319, 100.2408966], [0.01370345204, 0.002227289662, 0.0002205883709]
SITES = list("pqrstu")
SPECIES = pd.DataFrame(
    {"s1": [9, 6, 20, 2, 1, 0], "s2": [1, 3, 14, 5, 2, 9], "s3": [0, 1, 2, 3, 2, 21]}, SITES
)
ENV = pd.DataFrame(
    {"wet": range(1, 7), "ph": [5, 7, 4, 6, 8, 5], "blk": ["I"] * 3 + ["II"] * 3}, SITES
)


def changed(table, column, value, row="r05"):
    table = table.copy()
    table.loc[row, column] = value
    return table


@pytest.mark.parametrize(
    ("x", "code", "rda", "cca"),
    [
        (X, None, RDA, CCA),
        (X.assign(x4=0.1), "constant", RDA, CCA),
        (X.assign(x4=X.x1), "dependent", RDA, CCA),
        (X.assign(x4=0.1 * X.x1 + 0.7 * X.x2), "dependent", RDA, CCA),
        (
            X.assign(**{f"d{k}": 1.0 * (k == ROW % 3) for k in range(3)}),
            "dependent",
            1071.801497,
            0.03240329656,
        ),
        (
            X.div(X.sum(axis=1), axis=0),
            "dependent",
            [722.0657629, 125.4177749],
            [0.003315869664, 0.00296752748],
        ),
        (X * [1e-12, 1, 1e12], None, RDA, CCA),
        (X * [1e-4, 1, 1e4], None, RDA, CCA),
        (X + 1e9, None, RDA, CCA),
        (X.assign(x3=X.x1 + X.x3 * 2**-20), "nearly_collinear", RDA, CCA),
        (changed(X, "x2", np.nan), "incomplete_rows", 989.2686324, 0.01643717173),
        ((X * 1e7).astype("int32"), None, RDA, CCA),
        ((X + 1e6).astype("float32"), None, RDA, CCA),
        (X[::-1], "paired_by_label", RDA, CCA),
        (X.assign(d=1.0 * (ROW == 5)), "single_row_level", 972.3579814, 0.0288074594),
    ],
)
def test_awkward_predictors(x, code, rda, cca):
    for model, expected in ((cn.rda(Y, x), rda), (cn.correspondence(S, x), cca)):
        close(model.eigenvalues if np.ndim(expected) else model.eigenvalues[0], expected)
        assert [own.code for own in model.notes] == [code] * bool(code)
        by_term = model.permutation_test("term", 9).table
        assert by_term["df"].sum() == model.inertia.loc["constrained", "df"]


@pytest.mark.parametrize(
    ("y", "factor"),
    [
        (Y * 1e-9, 1e-18),
        (Y + 1e9, 1),
        ((Y * 1e7).astype("int32"), 1e14),
        ((Y + 1e6).astype("float32"), 1),
    ],
)
@pytest.mark.parametrize("kind", [None, "Sparse[float]"])
def test_awkward_responses(y, factor, kind):
    model = cn.rda(y.astype(kind) if kind else y, X)
    close(model.eigenvalues / factor, RDA)
    close([model.total_inertia / factor, model.r_squared], [3763.642529, 0.3512061877])
    assert len(model.residual_eigenvalues) == 3


@pytest.mark.parametrize(
    "s", [S * 1e-9, (S * 1e8).astype("int32"), S.astype("float32"), S.assign(s6=0)]
)
def test_awkward_counts(s):
    model = cn.correspondence(s, X)
    close([*model.eigenvalues, model.total_inertia], [*CCA, 0.3594837427])
    assert "s6" not in s or "'s6'" in note(model, "empty_species")


def test_one_column_each():
    close(cn.rda(Y["y1"], X["x1"]).eigenvalues, [819.7703776])
    close(cn.correspondence(S, X["x1"]).eigenvalues, [0.001783530008])


def test_a_dropped_row_leaves_every_table():
    close(cn.rda(changed(Y, "y2", np.nan), X).eigenvalues[0], 989.2686324)
    model = cn.correspondence(changed(S, S.columns, 0), X, empty_rows="drop")
    close(model.eigenvalues[0], 0.01643717173)
    assert "'r05'" in note(model, "empty_rows")
    assert model.permutation_test(blocks=ROW % 2).residual_df == 25


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cn.rda(Y[:4], X[:4]), "n = 4 with 3 columns.*regularized"),
        (lambda: cn.rda(Y, hazard_table("x", *map(g, range(12, 52)))), "no residual degrees"),
        (lambda: cn.rda(Y["y1"][:2], X["x1"][:2]), "no residual degrees"),
        (lambda: cn.rda(Y.assign(x1=X.x1), X), "'x1' is both"),
        (lambda: cn.rda(Y.assign(copy=3 * X.x1), X), "'copy' is the predictor 'x1'"),
        (lambda: cn.rda(Y, changed(X, "x2", np.inf)), "'x2' is infinite in row 'r05'"),
        (lambda: cn.rda(changed(Y, "y2", np.inf), X), "'y2' is infinite in row 'r05'"),
        (
            lambda: cn.rda(changed(Y, "y2", np.nan), X, missing="raise"),
            "'y2' is missing in row 'r05'",
        ),
        (lambda: cn.rda(Y * 1e200, X), "outside the range"),
        (lambda: cn.rda(Y * 0 + 0.1, X), "nothing to ordinate"),
        (lambda: cn.correspondence(changed(S, S.columns, 0), X), "zeros: 'r05'.*empty_rows"),
        (lambda: cn.correspondence(changed(S, "s2", -1), X), "'s2' is -1 in row 'r05'"),
        (lambda: cn.correspondence(SPECIES.reset_index(names="site")), "'site'.*make it the index"),
        (
            lambda: cn.correspondence(S.set_axis(ROW).reset_index(names="nr")),
            "'nr' numbers the sites",
        ),
        (lambda: cn.correspondence(S.assign(Total=S.sum(axis=1))), "'Total' is the total"),
        (lambda: cn.correspondence(S.replace(0, np.nan)), "blank cells"),
        (lambda: cn.rda(S, transform="clr"), "cannot take zeros"),
        (lambda: cn.rda(S, transform="helinger"), "'hellinger'"),
        (lambda: cn.correspondence(S, order=3), "does nothing"),
        (lambda: cn.rda(S).permutation_test(), "no predictors"),
        (lambda: cn.rda(S, "y ~ x1", data=X.assign(y=ROW)), "then a formula"),
        (lambda: cn.varpart(S, {"one": X}), "two to four"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(cn.CanonicaError, match=message):
        call()


def test_tied_roots():
    h = hadamard(16)
    model = cn.rda(3 * h[:, [1, 2]] + 4 * h[:, [4, 8]], h[:, [1, 2]])
    close(model.eigenvalues, [9.6, 9.6])
    assert "not unique" in note(model, "tied")


def test_awkward_names():
    names = ["soil pH", "Température (°C)", "2nd-depth %"]
    model = cn.rda(Y, "~ .", data=X.set_axis(names, axis=1))
    close(model.eigenvalues, RDA)
    assert model.terms == model.scores("biplot").index.tolist() == names
    assert all(name in model.permutation_test("margin").summary() for name in names)


@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
def test_degrees_of_freedom_come_from_the_rank(unit):
    a = table_a()
    a["x4"] = unit * (a.x1 + a.x2)
    test = cn.rda("y1 + y2 ~ x1 + x2 + x3 + x4", data=a).permutation_test()
    prints_as([*test.table.iloc[0][["df", "f"]], test.residual_df], [3, 4.074, 6], 3)
    assert "'x4'" in note(test, "dependent")


def test_a_factor_is_the_same_as_its_dummies():
    a = table_a()
    for x in (a["g"], pd.get_dummies(a["g"]) * 1.0, pd.get_dummies(a["g"], drop_first=True)):
        model = cn.rda(a[["y1", "y2"]], x)
        prints_as(model.permutation_test().table.iloc[0][["df", "f"]], [2, 1.779], 3)
        prints_as(model.adjusted_r_squared, 0.147607, 6)


def test_no_option_is_ignored():
    prints_as(cn.correspondence(SPECIES, "wet", data=ENV).eigenvalues, 0.487023, 6)
    model = cn.correspondence(SPECIES, "~ wet | blk", data=ENV)
    prints_as(model.eigenvalues, 0.057233, 6)
    with pytest.raises(TypeError):
        model.permutation_test(nperm=99)


def test_shares_come_from_eigenvalues_and_axes_have_two_names():
    table = cn.rda(["y1", "y2"], ["x1", "x2", "x3"], data=table_a()).axis_table()
    assert table.index.tolist() == ["RDA1", "RDA2", "PC1", "PC2"]
    prints_as(table["eigenvalue"], [5.93454, 3.14247, 4.29959, 0.15674], 5)
    prints_as(table["proportion"][:2], [0.4385, 0.2322], 4)


def test_designs_that_can_and_cannot_test_a_term():
    def model(formula):
        return cn.rda(SPECIES, formula, data=ENV, transform="hellinger")

    with pytest.raises(cn.DataError, match="cannot test 'blk'"):
        model("~ blk").permutation_test(blocks="blk")
    both = model("~ blk + wet").permutation_test("term", blocks="blk")
    assert both.table["p"].isna().tolist() == [True, False]
    assert "'blk'" in note(both, "untestable")
    test = model("~ wet | blk").permutation_test(blocks="blk")
    assert (test.exact, test.smallest_p, test.table["p"].item()) == (True, 1 / 36, 4 / 36)
    assert model("~ wet").permutation_test(groups=[0, 0, 1, 1, 2, 3]).n_arrangements == 4


@pytest.mark.parametrize("names", [["wet", "ph"], ["ph", "wet"]])
def test_one_good_term_is_kept_above_the_ceiling(names):
    found = cn.rda(SPECIES, ENV[names], transform="hellinger").forward_selection()
    assert found.selected == ["wet"]
    assert "'ph'" in found.reason
    prints_as(found.global_p, 0.022, 3)
    prints_as(
        [found.full_adjusted_r_squared, found.model.adjusted_r_squared], [0.810563, 0.839673], 6
    )


def test_raw_and_adjusted_fractions():
    parts = cn.varpart(["y1", "y2"], {"a": "x1", "b": "~ x3"}, data=table_a())
    prints_as(parts.fractions["adjusted_r_squared"], [0.223873, 0.191362, -0.011602, 0.596368], 6)
    prints_as(parts.unions.loc["a + b", "r_squared"], 0.536158, 6)
    assert "shared by a, b" in note(parts, "negative_fractions")


def test_columns_that_only_look_stray():
    assert cn.correspondence(pd.DataFrame({"yes": [10, 3, 5], "no": [6, 2, 9]})).notes == ()
    assert cn.dbrda(pd.DataFrame(S.to_numpy()[:5])).species.size == 5


def test_stray_columns_are_refused_or_named():
    with pytest.raises(cn.DataError, match="'Meadow' numbers the sites"):
        cn.rda(S.set_axis(ROW[::-1] + ROW[::-1] // 5).reset_index(names="Meadow"))
    with pytest.raises(cn.DataError, match="'Total' is the total"):
        cn.rda(S.assign(Total=S.sum(axis=1), Richness=(S > 0).sum(axis=1)))
    with pytest.raises(cn.DataError, match="Use dbrda"):
        cn.rda(np.abs(ROW[:, None] - ROW))
    assert "'id'" in note(cn.rda(S, X.assign(id=ROW)), "site_numbers")
    assert "'code'" in note(cn.rda(S.set_axis(ROW * 11).reset_index(names="code")), "site_numbers")


def test_log_ratios_get_the_euclidean_distance():
    close(cn.dbrda(S, X, transform="clr1p").r_squared, cn.rda(S, X, transform="clr1p").r_squared)
    with pytest.raises(cn.OptionError, match="negative"):
        cn.dbrda(S, X, transform="clr1p", distance="braycurtis")
