"""The figures of ordinations, canonical variates and variation partitioning."""

import numpy as np
import pandas as pd
import pytest
from drawing import AWKWARD, blank, drawn, labels, number, outside, overlaps, points, texts, words
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import canonica as cn

from helpers import close, community, related_sets, stored

SPECIES, ENV = cn.simulate_community()


@pytest.fixture(scope="module")
def mites():
    _, species, _ = community("rda_mite_hellinger")
    env = pd.read_csv(stored("reference/data/mite_env.csv"), index_col="id", keep_default_na=False)
    assert species.shape == (70, 35)
    return species, env


@pytest.mark.parametrize("size", [(6.5, 6.0), (3.5, 3.8)])
@pytest.mark.parametrize("scaling", ["species", "sites"])
@pytest.mark.parametrize("method", [cn.rda, cn.correspondence])
def test_mite_triplot_is_fit_to_publish(mites, method, scaling, size):
    model = method(*mites, **({"transform": "hellinger"} if method is cn.rda else {}))
    ax = drawn(model.plot.triplot, size, scaling=scaling)
    *names, note = labels(ax)
    assert not overlaps(labels(ax))
    assert not outside(names, ax.bbox)
    assert not outside([note, *ax.get_legend().get_texts()], ax.figure.bbox)

    shown = {text.get_text() for text in names}
    assert sum(isinstance(own, FancyArrowPatch) for own in ax.patches) == 4
    assert {"SubsDens", "WatrCont", "x", "y", *mites[1]["Substrate"]} <= shown
    ranked = model.goodness_of_fit(axes=2).iloc[:, 1].sort_values(ascending=False).index
    assert set(ranked[:8]) <= shown
    assert not shown & set(ranked[20:])

    across, down = np.diff(ax.transData.transform([(0, 0), (1, 1)]), axis=0)[0]
    close(across, down, 0.01)
    shares = model.axis_table()["proportion"].head(2)
    assert [ax.get_xlabel(), ax.get_ylabel()] == [f"{k} ({v:.1%})" for k, v in shares.items()]
    assert f"type {1 + (scaling == 'species')}" in " ".join(note.get_text().split())
    assert "Species scaling" in model.plot.figures()[0].caption


def test_labels_move_when_the_figure_is_resized(mites):
    ax = drawn(cn.correspondence(*mites).plot.triplot, site_labels=True, species_labels=35)
    ax.figure.set(size_inches=(5, 4), dpi=200)
    ax.figure.canvas.draw()
    assert not overlaps(labels(ax))


def test_triplot_draws_the_scores():
    model = cn.rda(SPECIES, "~ moisture + pH + use", data=ENV)
    ax = drawn(model.plot.triplot, axes=(2, "PC1"), scaling="symmetric", sites="fitted_sites")

    def scores(kind):
        return model.scores(kind, "symmetric", ["RDA2", "PC1"]).to_numpy()

    close(points(ax, "o"), scores("fitted_sites"))
    close(points(ax, "s"), scores("centroids"))
    close(np.sort(points(ax, "+"), axis=0), np.sort(scores("species"), axis=0))
    multiplier = float(labels(ax)[-1].get_text().split()[-1].rstrip("."))
    tips = [arrow._posA_posB[1] for arrow in ax.patches]
    close(np.sort(tips, axis=0), np.sort(multiplier * scores("biplot")[:2], axis=0), atol=1e-9)


def test_sites_do_not_shrink_to_a_blot():
    x, y = related_sets(2_000)
    model = cn.rda(y, x)
    ax = drawn(model.plot.triplot, scaling="sites")
    multiplier = float(labels(ax)[-1].get_text().split()[-1].rstrip("."))
    expected = multiplier * model.scores("species", "sites", 2)
    close(np.sort(points(ax, "+"), axis=0), np.sort(expected, axis=0))
    assert 0.5 < np.abs(points(ax, "o")).max() / np.abs(points(ax, "+")).max() < 2


def test_scree_and_curves():
    model = cn.correspondence(SPECIES, ENV[["moisture", "pH"]])
    heights = [bar.get_height() for bar in drawn(model.plot.scree).patches]
    close(heights, 100 * model.axis_table(10)["proportion"])
    x, curve = drawn(model.plot.response_curves, species=["sp03"]).lines[0].get_data()
    sites = model.scores("sites")["CCA1"].to_numpy()
    kernel = np.exp(-0.5 * ((x[:, None] - sites) / (0.08 * np.ptp(sites))) ** 2)
    close(curve, kernel @ SPECIES["sp03"] / (kernel @ SPECIES.sum(axis=1)), atol=0.02 * curve.max())


MODELS = {
    "unconstrained": (lambda: cn.rda(SPECIES.assign(none=0), scale=True), {"triplot"}),
    "one predictor": (lambda: cn.rda(SPECIES, "~ pH | block", data=ENV), set()),
    "factor": (lambda: cn.dbrda(SPECIES, ENV[["use"]].assign(still=1.0)), set()),
    "sparse": (lambda: cn.correspondence(sparse.csr_array(SPECIES.to_numpy()), ENV), set()),
    "segments": (lambda: cn.correspondence(SPECIES, detrend="segments"), {"triplot"}),
    "polynomial": (lambda: cn.correspondence(SPECIES, ENV, detrend="polynomial"), set()),
    "one axis": (
        lambda: cn.correspondence(SPECIES, ENV[["pH"]], detrend="segments"),
        {"biplot", "triplot"},
    ),
    "distances": (lambda: cn.dbrda(squareform(pdist(SPECIES))), {"triplot", "response_curves"}),
}


@pytest.mark.parametrize("kind", MODELS)
def test_special_models_draw_or_refuse(kind):
    make, refused = MODELS[kind]
    plot = make().plot
    for name in ("biplot", "triplot", "response_curves"):
        if name in refused:
            with pytest.raises(cn.CanonicaError, match=r"one axis|predictors|distances"):
                getattr(plot, name)(blank())
        else:
            assert not overlaps(labels(drawn(getattr(plot, name))))
    figures = plot.figures()
    assert len(figures) == 2 - ("biplot" in refused)
    for figure in figures:
        drawn(figure.draw, figure.size)


def assert_literal(ax, names):
    assert set(names) <= set(words(ax))
    assert not any(text.get_parse_math() for text in texts(ax) if text.get_text() in names)


def test_names_stay_text():
    levels = np.resize(AWKWARD, len(ENV))
    env = pd.DataFrame({"_f": levels, "$p$": ENV["pH"]})
    model = cn.rda(SPECIES.iloc[:, :5].set_axis(AWKWARD, axis=1), env)
    assert_literal(drawn(model.plot.biplot, show=["predictors"]), [*AWKWARD, "_f", "$p$"])
    assert_literal(drawn(model.plot.response_curves), AWKWARD)
    plot = cn.cva(ENV[["pH", "slope"]], levels).plot
    assert_literal(drawn(plot.variates), AWKWARD)
    assert_literal(drawn(plot.variates, functions=1), AWKWARD)


def test_ellipses_hold_their_share_of_each_group():
    groups = np.arange(2_400) % 3
    x = related_sets(2_400)[0] * (1 + groups[:, None] / 2)
    fit = cn.cva(x, groups)
    ax = drawn(fit.plot.variates, level=0.8)
    for k in range(3):
        cases, ellipse, centroid = (line.get_xydata() for line in ax.lines[3 * k : 3 * k + 3])
        close(cases, fit.scores[groups == k])
        close(centroid[0], fit.centroids.iloc[k])
        close(Path(ellipse).contains_points(cases).mean(), 0.8, atol=0.03)


def test_two_groups_and_a_group_of_one():
    for groups in (["a", "b"] * 24, ["a", "b"] * 23 + ["b", "alone"]):
        (figure,) = cn.cva(ENV[["pH", "slope"]], np.array(groups)).plot.figures()
        assert set(groups) <= set(words(drawn(figure.draw, figure.size)))


@pytest.mark.parametrize("count", [2, 3, 4])
def test_each_fraction_lies_in_its_region(count):
    sets = dict(zip(AWKWARD[:count], (["moisture"], ["pH"], ["use"], ["slope"]), strict=False))
    parts = cn.varpart(SPECIES, sets, data=ENV, covariates="block", transform="hellinger")
    (figure,) = parts.plot.figures()
    ax = drawn(figure.draw, figure.size)
    assert_literal(ax, sets)
    assert not overlaps(labels(ax))
    outlines = [Path(line.get_xydata()) for line in ax.lines]
    found = {}
    for text in labels(ax)[count : count + 2**count - 1]:
        own = [
            n for n, o in zip(sets, outlines, strict=True) if o.contains_point(text.get_position())
        ]
        name = f"{own[0]} only" if len(own) == 1 else f"shared by {', '.join(own)}"
        found[name] = number(text.get_text())
    expected = 100 * parts.fractions["adjusted_r_squared"].iloc[:-2]
    close(pd.Series(found)[expected.index], expected, atol=0.05)
