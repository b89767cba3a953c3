"""The arithmetic of detrended correspondence analysis, on arrays."""

import json
from dataclasses import fields
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from canonica.errors import DataError
from canonica.methods import averaging, lanczos
from canonica.methods.detrending import (
    detrend_by_polynomials,
    detrend_by_segments,
    rare_species_weights,
)

from helpers import close, prints_as, stored

both_methods = pytest.mark.parametrize("method", [detrend_by_segments, detrend_by_polynomials])
MODELS = [(), ("x",), ("z",), ("x", "z")]
every_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: "".join(model) or "plain")


def bases(table, x=None, z=None):
    """Orthonormal conditions and predictors, from columns of full rank."""
    roots = np.sqrt(table.sum(axis=1) / table.sum())
    conditions = np.column_stack([np.ones(len(roots)), *([] if z is None else [z])])
    columns = conditions if x is None else np.column_stack([conditions, x])
    basis = np.linalg.qr(roots[:, None] * columns).Q
    basis[:, 0] = roots
    rank = conditions.shape[1]
    return basis[:, :rank], None if x is None else basis[:, rank:]


def fit(method, table, x=None, z=None, **options):
    return method(table, *bases(table, x, z), **options)


def undetrended(table, x=None, z=None):
    """Eigenvalues, and species, site and fitted site scores, by one SVD."""
    conditions, predictors = bases(table, x, z)
    shares = table / table.sum()
    rows, columns = np.sqrt(shares.sum(axis=1))[:, None], np.sqrt(shares.sum(axis=0))[:, None]
    residuals = shares / rows / columns.T
    residuals -= conditions @ (conditions.T @ residuals)
    fitted = residuals if x is None else predictors @ (predictors.T @ residuals)
    _, values, right = np.linalg.svd(fitted, full_matrices=False)
    species = right.T / columns
    signs = np.sign(species[np.abs(species).argmax(axis=0), np.arange(len(values))])
    right = right.T * signs
    return values**2, right / columns, residuals @ right / rows, fitted @ right / rows


def same(one, other, tolerance=1e-8, ignore=()):
    for field in fields(one):
        mine, theirs = getattr(one, field.name), getattr(other, field.name)
        if field.name not in ignore and not (mine is None and theirs is None):
            close(mine, theirs, tolerance, tolerance)


def read(name):
    return pd.read_csv(stored(f"reference/{name}"), index_col="id")


def dune(model=()):
    """The table, and the chosen ones of its predictors x and covariates z."""
    env = read("data/dune_env.csv")
    sides = {
        "x": pd.get_dummies(env[["A1", "Management"]], drop_first=True).to_numpy(float),
        "z": env[["Moisture"]].to_numpy(float),
    }
    return read("data/dune_species.csv").to_numpy(float), {name: sides[name] for name in model}


def two_gradients(seed, n=200, n_species=300, lengths=(6.0, 2.0)):
    """Counts of bell-shaped species of unit tolerance, and the sites' places on the gradients."""
    rng = np.random.default_rng(seed)
    places = rng.uniform(0, lengths, (n, 2))
    optima = rng.uniform(-1, np.add(lengths, 1), (n_species, 2))
    table = rng.poisson(20 * np.exp(-0.5 * ((places[:, None] - optima) ** 2).sum(axis=2)))
    return table[:, table.any(axis=0)].astype(float), places


def arch(first, second):
    """The share of the second axis's variance that a parabola along the first explains."""
    return 1 - (second - np.polyval(np.polyfit(first, second, 2), first)).var() / second.var()


def correlation(one, other):
    return abs(np.corrcoef(one, other)[0, 1])


def band(n, width):
    """A perfectly regular gradient, the same from either end."""
    return sum(np.eye(n, n + width - 1, shift) for shift in range(width))


def blocks(*sizes):
    """Groups of sites with no species in common."""
    rng = np.random.default_rng(0)
    return sparse.block_diag([rng.poisson(2, (n, n + 1)) + 0.5 for n in sizes]).toarray()


@pytest.mark.parametrize("case", ["dca_dune", "dca_varespec", "dca_spiders"])
def test_every_variant_matches_decorana(case):
    reference = json.loads(stored(f"reference/expected/{case}.json").read_text())
    raw = read(reference["input"]["y_file"]).to_numpy(float)
    raw = {"none": raw, "sqrt": np.sqrt(raw)}[reference["input"]["y_transform"]]
    for expected in reference["variants"].values():
        table = raw * rare_species_weights(raw) if expected["downweight_rare"] else raw
        n_rescalings = expected["rescaling_cycles"]
        result = fit(
            detrend_by_segments, table, n_segments=expected["segments"], n_rescalings=n_rescalings
        )
        close(result.eigenvalues, expected["eigenvalues_decorana"], 0, 1e-8)
        close(result.rescaled_eigenvalues, expected["eigenvalues_vegan"], 0, 1e-4)
        close(result.additive_eigenvalues, expected["eigenvalues_additive"], 0, 1e-4)
        origin = -result.sites.min(axis=0) if n_rescalings else np.zeros(4)
        # decorana stops iterating early: its own scores move this much if columns are reordered.
        site_errors, species_errors = [1e-4, 1e-4, 2e-3, 2e-3], [2e-4, 5e-4, 4e-3, 4e-3]
        for ours, theirs, allowed in (
            (result.axis_lengths, expected["axis_lengths"], site_errors),
            (origin, expected["origin"], site_errors),
            (result.sites + origin, expected["sites"]["values"], site_errors),
            (result.species + origin, expected["species"]["values"], species_errors),
        ):
            assert (np.abs(ours - theirs) <= allowed).all()
        assert result.converged.all()
        assert result.fitted_sites is None


@both_methods
@pytest.mark.parametrize("model", [(), ("z",)])
def test_predictors_of_full_rank_constrain_nothing(method, model):
    table, sides = dune(model)
    x = np.random.default_rng(0).standard_normal((20, 19 - len(model)))
    free, constrained = fit(method, table, **sides), fit(method, table, x, **sides)
    ignore = ["fitted_sites"]
    if method is detrend_by_segments:
        close(constrained.fitted_sites, free.sites, 0, 1e-8)
    else:
        ignore.append("rescaled_eigenvalues")
    same(free, constrained, ignore=ignore)


@every_model
def test_order_one_is_the_undetrended_analysis(model):
    table, sides = dune(model)
    result = fit(detrend_by_polynomials, table, **sides, order=1)
    values, species, sites, fitted = (part[..., :4] for part in undetrended(table, **sides))
    for eigenvalues in result.eigenvalues, result.rescaled_eigenvalues, result.additive_eigenvalues:
        close(eigenvalues, values)
    close(result.species, species, 0, 1e-8)
    close(result.sites, sites, 0, 1e-8)
    if "x" in model:
        close(result.fitted_sites, fitted, 0, 1e-8)
    assert result.axis_lengths is None


def test_polynomials_are_covariates_of_the_later_axes():
    table, sides = dune("x")
    result = fit(detrend_by_polynomials, table, **sides)
    prints_as(result.eigenvalues[1], 0.18097, 5)
    first, second = result.fitted_sites.T[:2]
    terms = np.column_stack([first, second, first**2, first * second, second**2])
    close(table.sum(axis=1) * result.fitted_sites[:, 2] @ terms, np.zeros(5), 0, 1e-9)


@every_model
@pytest.mark.parametrize(
    "method", [partial(detrend_by_segments, n_rescalings=0), detrend_by_polynomials]
)
def test_first_axis_is_not_detrended(method, model):
    table, sides = dune(model)
    result = fit(method, table, **sides)
    values, species, sites, fitted = (part[..., 0] for part in undetrended(table, **sides))
    unit = result.species[0, 0] / species[0]
    assert unit > 0
    close([result.eigenvalues[0], result.rescaled_eigenvalues[0]], values)
    close(result.species[:, 0], unit * species, 0, 1e-8)
    close(result.sites[:, 0], unit * sites, 0, 1e-8)
    if "x" in model:
        close(result.fitted_sites[:, 0], unit * fitted, 0, 1e-8)


@both_methods
@pytest.mark.parametrize("constrained", [False, True])
def test_the_arch_gives_way_to_the_second_gradient(method, constrained):
    for seed in range(20):
        table, places = two_gradients(seed)
        # Predictors allow an arch only if they can bend.
        x = np.column_stack([places, places[:, 0] ** 2]) if constrained else None
        plain = undetrended(table, x)[2]
        assert arch(plain[:, 0], plain[:, 1]) > 0.6
        sites = fit(method, table, x, n_axes=2).sites
        assert arch(sites[:, 0], sites[:, 1]) < 0.15
        assert correlation(sites[:, 0], places[:, 0]) > 0.95
        assert correlation(sites[:, 1], places[:, 1]) > 0.8


@both_methods
@pytest.mark.parametrize("constrained", [False, True])
def test_covariates_take_their_gradient_away(method, constrained):
    table, places = two_gradients(0)
    z = np.vander(places[:, 0] - 3, 5)[:, :-1]
    x = np.column_stack([places[:, 1], places[:, 1] ** 2]) if constrained else None
    result = fit(method, table, x, z)
    assert correlation(result.sites[:, 0], places[:, 1]) > 0.9
    conditions, _ = bases(table, x, z)
    for scores in [result.sites, result.fitted_sites][: 1 + constrained]:
        close(conditions.T @ (conditions[:, :1] * scores), 0, 0, 1e-10)


@both_methods
@every_model
def test_storage_order_and_units_change_nothing(method, model):
    table, sides = dune(model)
    expected = fit(method, table, **sides)
    same(fit(method, sparse.csr_array(table), **sides), expected)
    for unit in 1e-200, 1e200:
        same(fit(method, table * unit, **sides), expected)
    rng = np.random.default_rng(0)
    rows, columns = rng.permutation(20), rng.permutation(30)
    moved = fit(method, table[rows][:, columns], **{k: side[rows] for k, side in sides.items()})
    same(moved, expected, ignore=["species", "sites", "fitted_sites"])
    close(moved.species, expected.species[columns], 0, 1e-8)
    close(moved.sites, expected.sites[rows], 0, 1e-8)


def test_rare_species_weights_ignore_storage_and_units():
    table, _ = dune()
    for other in sparse.csr_array(table), table * 1e200, table * 1e-200:
        close(rare_species_weights(other), rare_species_weights(table))


@both_methods
def test_a_sparse_table_is_neither_changed_nor_made_dense(method, monkeypatch):
    dense, _ = dune()
    table = sparse.csr_array(dense)
    with monkeypatch.context() as patch:
        for kind in sparse.csr_array, sparse.csc_array, sparse.coo_array:
            patch.setattr(kind, "toarray", None)
        rare_species_weights(table)
        fit(method, table)
    close(table.toarray(), dense, 0)


def test_a_dense_table_of_mostly_zeros_is_multiplied_as_sparse(monkeypatch):
    table, _ = two_gradients(0, lengths=(20.0, 3.0))
    expected = fit(detrend_by_segments, table)
    monkeypatch.setattr(averaging, "SPARSE_FROM_CELLS", 0)
    assert sparse.issparse(averaging.compacted(table))
    same(fit(detrend_by_segments, np.asfortranarray(table)), expected)


@both_methods
def test_axes_stop_when_the_predictors_run_out(method):
    table, sides = dune("x")
    for rank in 1, 2, 3:
        assert len(fit(method, table, sides["x"][:, :rank], n_axes=6).eigenvalues) == rank


@both_methods
def test_axes_stop_at_the_rank_of_the_table(method):
    share = np.linspace(0, 1, 60)[:, None] ** 2
    mixtures = share * [5, 3, 1, 0, 2] + (1 - share) * [0, 1, 2, 6, 2]
    assert len(fit(method, mixtures).eigenvalues) == 1


@both_methods
@pytest.mark.parametrize("sizes", [(8, 12), (6, 9, 12, 1)])
def test_disjoint_groups_come_first_in_any_order(method, sizes):
    table = blocks(*sizes)
    result = fit(method, table)
    close(result.eigenvalues[0], 1)
    close(result.sites[: sizes[0], 0], result.sites[0, 0])
    if method is detrend_by_segments:
        assert result.axis_lengths[0] == np.inf
        assert np.isfinite(result.axis_lengths[-1])
    close(fit(method, table[::-1, ::-1]).sites[::-1], result.sites, 0, 1e-7)


def test_a_gap_that_rescaling_widens_without_limit_has_no_length():
    table = np.array([[1.0, 0, 0, 0], [0, 1, 1, 0], [0, 0, 1, 0], [0, 1, 0, 1], [0, 1, 1, 0]])
    result = fit(detrend_by_segments, table, z=np.array([0.05, 1, -1, 0, 0]))
    assert result.eigenvalues[0] < 1
    assert result.axis_lengths[0] == np.inf
    close(table.sum(axis=0) @ result.species[:, 0] ** 2, table.sum())


def test_equal_extremes_do_not_leave_the_sign_to_column_order():
    table = np.array([[0.0, 0, 1, 0, 0, 1, 0], [1, 0, 0, 2, 0, 0, 1], [0, 3, 0, 0, 0, 0, 0]])
    table = np.vstack([table, [1, 1, 1, 0, 3, 2, 1]])
    forward, backward = (fit(detrend_by_segments, table[:, ::step]) for step in (1, -1))
    close(forward.species, backward.species[::-1])


def test_sites_of_one_species_do_not_collapse_the_gradient():
    table = np.vstack([dune()[0], 3 * np.eye(30)[[2, 9, 12, 13]]])
    assert 4 < fit(detrend_by_segments, table).axis_lengths[0] < 10


@both_methods
def test_the_gradient_of_a_symmetric_table_is_found(method):
    table = band(53, 5)
    result = fit(method, table)
    close(result.eigenvalues[0], undetrended(table)[0][0])
    assert correlation(result.sites[:, 0], np.arange(53)) > 0.98
    rows = np.random.default_rng(0).permutation(53)
    close(fit(method, table[rows]).eigenvalues, result.eigenvalues)


AWKWARD = {
    "two by two": np.array([[3.0, 1], [1, 2]]),
    "three by three": np.array([[3.0, 1, 0], [1, 2, 1], [0, 1, 4]]),
    "one species in each site": np.eye(4)[[0, 0, 1, 2, 3, 3]],
    "one species in most sites": np.vstack([np.eye(6), band(5, 2)]),
    "very short gradient": 1 + 1e-5 * np.random.default_rng(0).random((30, 12)),
    "very long gradient": band(300, 2),
    "unequal totals": band(25, 4) * np.logspace(-6, 6, 25)[:, None],
}


@both_methods
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_give_finite_scores(method, name):
    table = AWKWARD[name]
    result = fit(method, table)
    close(result.eigenvalues[0], undetrended(table)[0][0], 1e-7)
    assert len(result.eigenvalues) < min(table.shape)
    assert result.converged.all()
    assert np.isfinite(result.species).all()
    close(result.sites, table @ result.species / table.sum(axis=1)[:, None], 1e-7, 1e-7)
    for values in result.eigenvalues, result.rescaled_eigenvalues, result.additive_eigenvalues:
        assert ((values > 0) & (values <= 1)).all()


@both_methods
def test_a_table_with_no_axis_is_refused(method):
    for table in np.outer([1.0, 2, 3, 7], [2, 1, 5]), np.ones((4, 1)), np.ones((1, 4)):
        with pytest.raises(DataError, match="same proportions"):
            fit(method, table)
    table = np.array([[3.0, 1, 1], [3, 1, 1], [1, 2, 2], [1, 2, 2]])
    with pytest.raises(DataError, match="fewer covariates"):
        fit(method, table, z=np.array([0, 0, 1, 1]))
    with pytest.raises(DataError, match="other predictors"):
        fit(method, table, x=np.array([0, 1, 0, 1]))


def test_an_unfinished_iteration_is_flagged(monkeypatch):
    table, _ = dune()
    expected = fit(detrend_by_segments, table)
    monkeypatch.setattr(lanczos, "STEPS_BEFORE_RESTART", 6)
    same(fit(detrend_by_segments, table), expected)
    monkeypatch.setattr(lanczos, "MAX_RESTARTS", 0)
    assert not fit(detrend_by_segments, table).converged[0]
