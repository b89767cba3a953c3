"""What must hold of any ordination: identities, invariance, and agreement with refits."""

import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from threadpoolctl import threadpool_limits

import canonica as cn
from canonica.methods import distances, responses, standardizing

from helpers import close, community, note, stored
from ordination_rates import SETTINGS, rejection_rate

_, SPECIES, ENV = community("rda_dune_partial")
FORMULA = "~ Management + Manure | A1"
METHODS = [cn.rda, cn.correspondence, cn.dbrda]


def same_model(one, other, axes=6):
    close(one.inertia, other.inertia, 1e-9)
    for kind in ("species", "sites", "fitted_sites", "biplot"):
        close(one.scores(kind, axes=axes), other.scores(kind, axes=axes), 0, 1e-8)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "transform", [None, "hellinger", "chord", "total", "sqrt", "log", "presence"]
)
def test_every_kind_of_table_gives_the_same(method, transform):
    dense = method(SPECIES, FORMULA, data=ENV, transform=transform)
    matrix = sparse.coo_matrix(SPECIES.to_numpy(float))
    tables = [
        matrix,
        SPECIES.astype(pd.SparseDtype(int, 0)),
        pd.DataFrame.sparse.from_spmatrix(matrix, SPECIES.index),
        pl.from_pandas(SPECIES),
        SPECIES.astype("Int64"),
        np.ascontiguousarray(SPECIES),
    ]
    expected = dense.permutation_test("margin", 20, seed=1).null_distribution
    for table in tables:
        model = method(table, FORMULA, data=ENV, transform=transform)
        same_model(model, dense)
        close(model.residual_eigenvalues, dense.residual_eigenvalues)
        close(model.permutation_test("margin", 20, seed=1).null_distribution, expected)


def test_transforms_follow_their_formulas():
    y = SPECIES.to_numpy(float)
    logs = np.log(y + 1)
    expected = {
        "chord": y / np.linalg.norm(y, axis=1, keepdims=True),
        "log": logs,
        "presence": y > 0,
        "clr1p": logs - logs.mean(axis=1, keepdims=True),
    }
    for name, values in expected.items():
        close(cn.rda(y, transform=name).eigenvalues, np.linalg.eigvalsh(np.cov(values.T))[:-20:-1])
    close(cn.rda(y + 1, transform="clr").eigenvalues, cn.rda(y, transform="clr1p").eigenvalues)


@pytest.mark.parametrize("method", METHODS)
def test_order_blocks_workers_and_the_eigensolver_change_nothing(method, monkeypatch):
    rng = np.random.default_rng(0)
    y = pd.DataFrame(rng.poisson(rng.gamma(1, 1, (90, 4)) @ rng.gamma(1, 1, (4, 70))))
    x = pd.DataFrame(rng.random((90, 3))).add_prefix("x")
    model = method(y, x)
    model.scores(axes=6)
    monkeypatch.setattr(standardizing, "BLOCK_CELLS", 500)
    monkeypatch.setattr(distances, "MAX_BLOCK_ROWS", 7)
    monkeypatch.setattr(responses, "SMALL", 10)
    with threadpool_limits(1):
        same_model(method(y, x), model)
        alone = model.permutation_test("axis", seed=1).null_distribution
    assert alone.equals(model.permutation_test("axis", seed=1).null_distribution)
    shuffled = method(y.iloc[::-1, ::-1], x.iloc[:, ::-1] * [1e-5, 1, 1e5])
    for kind in ("species", "sites", "biplot"):
        close(shuffled.scores(kind, axes=30)[::-1], model.scores(kind, axes=30), 0, 1e-7)


@pytest.mark.parametrize("method", METHODS)
def test_permuted_statistics_equal_refits_on_permuted_residuals(method):
    x = ENV[["Moisture", "Manure"]].assign(noise=np.random.default_rng(0).random(20))
    model = method(SPECIES, x, covariates=ENV["A1"])
    roots = np.sqrt(SPECIES.sum(axis=1).to_numpy() if method is cn.correspondence else np.ones(20))
    order = np.random.default_rng(1).permutation(20)

    def moved(given):
        z = np.column_stack([np.ones(20), given])
        fit = np.linalg.lstsq(z * roots[:, None], x.mul(roots, axis=0), rcond=None)[0]
        return (x - z @ fit).to_numpy()[np.argsort(order)]

    refit = method(SPECIES, moved(ENV["A1"]), covariates=ENV["A1"])
    for by in (None, "term", "margin"):
        null = model.permutation_test(by, permutations=[order]).null_distribution
        close(null.iloc[0], refit.permutation_test(by, 1).table["f"])
    null = model.permutation_test("axis", permutations=[order]).null_distribution
    for k in range(3):
        given = np.column_stack([ENV["A1"], model.scores("fitted_sites").iloc[:, :k]])
        columns = np.linalg.svd(moved(given), full_matrices=False).U[:, : 3 - k]
        refit = method(SPECIES, columns, covariates=given)
        close(null.iloc[0, k], refit.permutation_test("axis", 1).table["f"].iloc[0])


def test_interactions():
    model = cn.rda(SPECIES, "~ A1 * Use + Moisture", data=ENV)
    assert model.permutation_test("margin").table.index.tolist() == ["Moisture", "A1:Use"]
    table = model.permutation_test("term").table
    assert table["df"].tolist() == [1, 2, 1, 2]
    main = cn.rda(SPECIES, "~ A1 + Use + Moisture", data=ENV)
    close(table["inertia"].iloc[3], (model.r_squared - main.r_squared) * model.total_inertia)
    chosen = model.forward_selection(alpha=0.999, ceiling=False, seed=1).selected
    assert chosen.index("A1:Use") > max(chosen.index("A1"), chosen.index("Use"))


@pytest.mark.parametrize("method", [cn.rda, cn.correspondence])
def test_fitted_sites_as_new_ones(method):
    model = method(SPECIES, FORMULA, data=ENV, transform="sqrt")
    close(model.transform(x=ENV), model.scores("fitted_sites"), 0, 1e-10)
    close(
        model.transform(SPECIES, ENV[::-1], scaling="sites"),
        model.scores("sites", "sites"),
        0,
        1e-10,
    )
    close(model.predict(ENV), model.predict(), 0, 1e-10)
    plain = method(SPECIES)
    close(plain.transform(sparse.csr_array(SPECIES.to_numpy())), plain.scores(), 0, 1e-10)
    selected = model.forward_selection(alpha=0.1, seed=1).model
    assert selected.terms == ["Management"]
    close(selected.predict(ENV[["Management", "A1"]]), selected.predict(), 0, 1e-10)


def test_scalings():
    model = cn.correspondence(SPECIES, "~ A1 + Use", data=ENV)
    profiles = SPECIES.div(SPECIES.sum(axis=1), axis=0)
    close(profiles @ model.scores("species", "sites"), model.scores("sites", "sites"), 0, 1e-12)
    close(model.scores(hill=True), model.scores() / np.sqrt(1 - model.eigenvalues))
    close(model.predict().sum(axis=1), 1.0)
    model = cn.rda(SPECIES, "~ A1 + Use", data=ENV)
    sites = model.scores("fitted_sites")
    close(sites @ model.scores("species").T, model.predict() - SPECIES.mean(), 0, 1e-12)
    correlations = np.corrcoef(SPECIES, sites, rowvar=False)[:30, 30:]
    close(
        model.scores("species", correlation=True), correlations * (model.total_inertia / 19) ** 0.25
    )
    assert model.scores(axes=["PC2", "RDA1"]).columns.tolist() == ["PC2", "RDA1"]
    norms = (ENV["A1"] - ENV["A1"].mean()) ** 2
    close(model.scores("regression").loc["A1"], model.coefficients.loc["A1"] * norms.sum() ** 0.5)


def test_dual_scaling_is_canonical_correlation_of_the_indicators():
    cases = pd.read_csv(stored("reference/data/caithness.csv"), index_col="id")
    cases.columns = ["eye", "hair", "n"]
    counts = cases.pivot(index="eye", columns="hair", values="n")
    fit = cn.cancor("eye", "hair", data=cases, weights="n", weight_kind="frequency")
    close(cn.correspondence(counts).singular_values, fit.correlations)


def test_distances():
    euclidean = cn.dbrda(SPECIES, FORMULA, data=ENV, distance="euclidean")
    close(euclidean.eigenvalues, 19 * cn.rda(SPECIES, FORMULA, data=ENV).eigenvalues)
    condensed = pdist(SPECIES, "braycurtis")
    square = pd.DataFrame(squareform(condensed), SPECIES.index, SPECIES.index.astype(str))
    expected = cn.dbrda(SPECIES, FORMULA, data=ENV)
    assert "not Euclidean" in note(expected, "negative_eigenvalues")
    for given in (
        condensed,
        square.iloc[::-1],
        square.where(np.tri(20, k=-1) > 0),
        np.tril(square),
    ):
        close(cn.dbrda(given, FORMULA, data=ENV).eigenvalues, expected.eigenvalues)
    assert cn.dbrda(square, sqrt_distances=True).eigenvalues.min() > 0
    with pytest.raises(cn.DataError, match="similarities"):
        cn.dbrda(1 - square)
    with pytest.raises(cn.DataError, match="limit is 15,000"):
        cn.dbrda(np.ones((20_000, 2)))


@pytest.mark.parametrize("method", ["rda", "correspondence", "dbrda"])
def test_partitioning_of_four_sets(method):
    sets = {name: [name] for name in ("A1", "Use", "Management", "Manure")}
    parts = cn.varpart(SPECIES, sets, data=ENV, covariates="Moisture", method=method)
    alone = getattr(cn, method)(SPECIES, "~ Use | Moisture + A1 + Management + Manure", data=ENV)
    close(parts.fractions.loc["Use only", "r_squared"], alone.r_squared)
    close(parts.fractions[:15].sum(), parts.unions.iloc[-1][1:])
    close(
        parts.permutation_test(seed=1).table.loc["Use only"],
        alone.permutation_test(seed=1).table.iloc[0],
    )


def test_a_nearly_perfect_fit_keeps_its_residual():
    x, noise = np.random.default_rng(0).standard_normal((2, 30, 2))
    y = x @ [[1, 2], [3, 4]] + 1e-7 * noise
    close(*(cn.rda(own, x).inertia.loc["residual", "inertia"] for own in (y, 1e-7 * noise)), 1e-6)


@pytest.mark.parametrize("detrend", ["segments", "polynomial"])
def test_detrending_with_predictors(detrend):
    model = cn.correspondence(SPECIES, FORMULA, data=ENV, detrend=detrend)
    close(model.eigenvalues[0], model.undetrended.eigenvalues[0])
    assert model.scores("centroids").shape == (4, 4)
    assert "DCCA2" in model.summary(full=True)
    assert model.forward_selection(seed=1, alpha=0.2).model.detrending == detrend


def test_polynomials_of_order_one_give_the_plain_scores():
    model = cn.correspondence(SPECIES, FORMULA, data=ENV, detrend="polynomial", order=1)
    for kind in ("species", "sites", "fitted_sites", "biplot", "centroids"):
        for scaling in ("species", "sites", "none"):
            close(*(abs(own.scores(kind, scaling)) for own in (model, model.undetrended)), 0, 1e-7)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("formula", [None, FORMULA, "~ 1 | A1"])
def test_output_survives_pickling_and_changed_input(method, formula):
    species = SPECIES.astype(float)
    model, same = (method(own, formula, data=ENV) for own in (species, SPECIES))
    species.iloc[:, :] = 1.0
    assert pickle.loads(pickle.dumps(model)).summary(full=True) == same.summary(full=True)
    assert json.loads(json.dumps(model.to_dict(), allow_nan=False))["n"] == 20


def test_a_sparse_table_is_never_made_dense():
    rng = np.random.default_rng(0)
    cells = rng.integers([4000, 2500], size=(100_000, 2))
    y = sparse.csr_array((rng.random(len(cells)), tuple(cells.T)))
    tracemalloc.start()
    for method in (cn.rda, cn.correspondence):
        model = method(y, rng.random((4000, 2)), covariates=rng.random(4000), transform="hellinger")
        model.permutation_test("axis", 3)
        assert len(model.to_dict()["residual_eigenvalues"]) == 10
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # dense, it takes 80 MB


@pytest.mark.parametrize("name", SETTINGS)
def test_error_rate(name):
    assert rejection_rate(SETTINGS[name], 80) <= 0.125


@pytest.mark.parametrize("roots", [False, True])
def test_new_sites_by_their_distances(roots):
    model = cn.dbrda(SPECIES, FORMULA, data=ENV, sqrt_distances=roots, transform="sqrt")
    close(model.transform(SPECIES[:7], ENV), model.scores()[:7], 0, 1e-10)
