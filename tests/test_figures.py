"""The figures of canonical correlation, and the style that all figures share."""

import io
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from drawing import AWKWARD, blank, drawn, labels, number, outside, overlaps, points, texts, words

import canonica as cn
from canonica.plots.text import display_names

from helpers import close, related_sets

NAMING = ["loadings", "path", "circle", "heatmap", "scatter_matrix"]
FIGURES = ["variates", "correlations", "shared_variance", "qq", *NAMING]
X, Y = related_sets()


@pytest.fixture(scope="module")
def fit():
    return cn.cancor(X, Y)


@pytest.mark.parametrize("function", [1, "CV2"])
def test_band_is_that_of_least_squares(fit, function):
    ax = drawn(fit.plot.variates, function=function)
    name = "CV1" if function == 1 else function
    u, v = fit.x.scores[name], fit.y.scores[name]
    close(points(ax, "o"), np.column_stack([u, v]))
    x, y = ax.lines[-1].get_data()
    expected = sm.OLS(v, sm.add_constant(u)).fit().get_prediction(sm.add_constant(x))
    close(y, expected.predicted_mean, atol=1e-12)
    band = pd.DataFrame(ax.collections[0].get_paths()[0].vertices).groupby(0)[1]
    close(band.agg(["min", "max"]), expected.conf_int(obs=True))


def test_loadings_and_their_intervals(fit):
    bootstrap = fit.bootstrap(200, seed=1)
    ax = drawn(fit.plot.loadings, bootstrap=bootstrap, functions="CV2", max_variables=2)
    names = [name for name in words(ax) if name in [*X, *Y]]
    for own in (fit.x, fit.y):
        assert set(own.loadings["CV2"].abs().nlargest(2).index) <= set(names)
    expected = bootstrap.loadings.xs("CV2", level="function").droplevel("set").loc[names]
    close(points(ax, "o")[:, 0], expected["estimate"])
    close(np.array(ax.collections[-1].get_segments())[:, :, 0], expected[["lower", "upper"]])
    assert any("4 of 7" in text for text in words(ax))


def test_path_and_circle_show_the_loadings(fit):
    shown = [text.get_text() for text in labels(drawn(fit.plot.path))]
    for name, value in pd.concat([fit.x.loadings, fit.y.loadings])["CV1"].items():
        close(number(shown[shown.index(name) - 1]), value, atol=0.005)
    ax = drawn(fit.plot.circle, functions=(1, 3))
    close(points(ax, "o"), fit.x.loadings[["CV1", "CV3"]])
    close(points(ax, "^"), fit.y.cross_loadings[["CV1", "CV3"]])
    assert not overlaps(labels(ax))


def test_a_statistic_is_above_its_null_when_significant(fit):
    test = fit.permutation_test(seed=1)
    ax = drawn(fit.plot.correlations, permutation=test)
    joint, critical = points(ax, "D")[:, 1], [bar.get_height() for bar in ax.patches]
    close(points(ax, "o")[:, 1], fit.correlations)
    close(1 - joint**2, test.table["wilks_lambda"])
    assert (joint > critical).tolist() == (test.table["unadjusted_p"] <= 0.05).tolist()


def test_shares_and_cells(fit):
    heights = [bar.get_height() for bar in drawn(fit.plot.shared_variance).patches]
    close(sum(heights) / 100, 1 - fit.sequential_tests["wilks_lambda"].iloc[0])
    matrix = X.join(Y).corr().to_numpy()
    cells = drawn(fit.plot.heatmap).collections[0].get_array()
    close(cells.compressed(), matrix[np.tril_indices(7, -1)])
    close(drawn(fit.plot.heatmap, within=False).collections[0].get_array(), matrix[4:, :4])
    printed = [number(text.get_text()) for text in labels(drawn(fit.plot.scatter_matrix))[:-1]]
    close(printed, matrix[np.triu_indices(7, 1)], atol=0.005)


def test_qq_names_the_outlier():
    x = X.copy()
    x.iloc[17] += [9, -9, 9, -9]
    checks = cn.cancor(x, Y).diagnostics()
    ax = drawn(checks.plot.qq)
    close(points(ax, "^"), checks.distances.loc[[17], ["chi_square_quantile", "squared_distance"]])
    assert [text.get_text() for text in labels(ax)] == ["17"]
    assert "outliers" in checks.plot.figures()[0].caption


@pytest.mark.parametrize("name", NAMING)
def test_names_stay_text(name):
    x = X.set_axis(AWKWARD[:4], axis=1)
    y = Y.set_axis([AWKWARD[4], "温度\t", "a long questionnaire item " * 9], axis=1)
    ax = drawn(getattr(cn.cancor(x, y).plot, name))
    found = {text.get_text(): text for text in texts(ax)}
    assert not any(found[own].get_parse_math() or found[own].get_usetex() for own in AWKWARD)
    assert not overlaps(labels(ax))
    assert not outside([own for key, own in found.items() if len(key) > 4], ax.figure.bbox)
    assert ax.get_position().width > 0.45


def test_shortened_names_stay_distinct():
    names = display_names([f"{'a' * 40}{middle}{'z' * 40}" for middle in "123"])
    assert len(set(names)) == 3


def test_named_functions(fit):
    plot = fit.with_interpretation(names=["$size$"]).plot
    assert "CV1 ($size$)" in words(drawn(plot.loadings, bootstrap=False))


def test_rc_params_are_left_alone(fit):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    before = dict(mpl.rcParams)
    for name in FIGURES:
        figure = getattr(fit.plot, name)().figure
        figure.savefig(io.BytesIO(), format="svg")
        pyplot.close(figure)
    assert dict(mpl.rcParams) == before


def special_fit(kind):
    data = X.join(Y).assign(w=np.arange(80) % 3 + 1, g=list("uvwx") * 20, still=1.0)
    x, y = list(X), list(Y)
    if kind == "matrix":
        return cn.cancor_from_matrix(X.join(Y).corr(), x=x, y=y, n=80)
    if kind == "em":
        return cn.cancor(X.mask(np.eye(80, 4, dtype=bool)), Y, missing="em")
    if kind == "single":
        return cn.cancor(x[:1], y[:1], data=data)
    options = {"weights": "w", "weight_kind": "frequency", "covariates": "a0"}
    return cn.cancor(["a1", "g", "still"], y, data=data, **options)


@pytest.mark.parametrize(
    ("kind", "refused"),
    [
        ("matrix", {"variates", "loadings", "correlations", "qq", "scatter_matrix"}),
        ("em", {"loadings", "correlations"}),
        ("single", {"circle"}),
        ("weighted", set()),
    ],
)
def test_special_fits_draw_or_refuse(kind, refused):
    plot = special_fit(kind).plot
    for name in FIGURES:
        if name in refused:
            with pytest.raises(cn.CanonicaError, match=r"matrix|EM|two functions"):
                getattr(plot, name)(blank())
        else:
            drawn(getattr(plot, name))
    for figure in plot.figures():
        drawn(figure.draw, figure.size)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("variates", {"function": 0}),
        ("variates", {"level": 95}),
        ("variates", {"ax": 2}),
        ("path", {"function": "CV9"}),
        ("circle", {"functions": (1, 1)}),
        ("circle", {"functions": 2}),
        ("loadings", {"bootstrap": cn.cancor(X, Y[["b0"]]).bootstrap(50, seed=1)}),
        ("correlations", {"permutation": 999}),
        ("scatter_matrix", {"variables": ["a0", "unknown"]}),
    ],
)
def test_bad_options(fit, name, options):
    with pytest.raises(cn.CanonicaError, match="must"):
        getattr(fit.plot, name)(**options)


def test_many_points_make_a_small_file():
    x, y = related_sets(200_000, 2, 2)
    x.iloc[0] = 60
    fit = cn.cancor(x, y)
    for name in ("qq", "scatter_matrix", "variates"):
        ax, file = getattr(fit.plot, name)(blank()), io.BytesIO()
        ax.figure.savefig(file, format="svg")
        assert file.tell() < 400_000
    assert ax.collections[1].get_offsets()[:, 0].max() == fit.x.scores["CV1"].max()


def test_matplotlib_is_imported_only_to_draw():
    script = """
import sys, canonica as cn
figures = cn.cancor("ldl + hdl ~ age + bmi", data=cn.load_diabetes()).plot.figures()
figures += cn.rda(*cn.simulate_community()).plot.figures()
assert "matplotlib" not in sys.modules
from matplotlib.figure import Figure
for figure in figures:
    figure.draw(Figure().add_subplot())
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
