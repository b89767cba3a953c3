"""Ordination against vegan's stored results, and Canoco's published ones."""

import numpy as np
import pandas as pd
import pytest

import canonica as cn

from helpers import close, community, prints_as, stored

BOTH = ["dune", "dune_aliased", "dune_partial", "varespec", "varespec_partial", "varespec_predict"]
CASES = [
    *(f"{method}_{name}" for method in ("rda", "correspondence") for name in [*BOTH, "spiders"]),
    *("rda_varespec_scaled", "rda_mite_hellinger", "correspondence_mite_partial"),
    *("dbrda_varespec_bray", "dbrda_varespec_bray_plain"),
]
KINDS = {"species": "species", "sites_wa": "sites", "sites_lc": "fitted_sites"}


def transform_of(given):
    return None if given["y_transform"] == "none" else given["y_transform"]


def permutations_of(given):
    return pd.read_csv(stored(f"reference/{given['permutations']}"), index_col="id").to_numpy() - 1


def fitted(case):
    expected, species, env = community(case)
    given = expected["input"]
    old = ~species.index.astype(str).isin(given.get("new_rows", []))
    model = getattr(cn, expected["method"])(
        species[old],
        given["x"],
        data=env[old],
        covariates=given.get("covariates"),
        transform=transform_of(given),
        **({"scale": True} if given["scale"] else {}),
    )
    return expected, model, species[~old], env[~old]


def same_table(actual, expected, signs=1.0):
    """R writes level b of a as ab, leaves some rows out, and gives an alias no coefficient."""
    rows = actual.rename(lambda name: str(name).replace("[", "").replace("]", ""))
    theirs = np.nan_to_num(np.array(expected["values"], dtype=float))
    close(rows.loc[expected["rows"], expected["columns"]] * signs, theirs, 1e-8, 1e-10)


def signs_of(model, expected):
    theirs = np.array(expected["scores"]["scaling_2"]["sites_lc"]["values"])
    return np.sign((model.scores("fitted_sites", axes=theirs.shape[1]) * theirs).sum())


@pytest.mark.parametrize("case", CASES)
def test_inertia_scores_and_diagnostics(case):
    expected, model, *_ = fitted(case)
    close(model.inertia["inertia"], list(expected["inertia"].values()))
    close(model.inertia["df"].iloc[1:3], list(expected["rank"].values())[:2])
    close(model.eigenvalues, expected["eigenvalues_constrained"])
    close(model.residual_eigenvalues, expected["eigenvalues_unconstrained"])
    close(model.r_squared, expected["r_squared"])
    close(model.variance_inflation, list(expected["vif"].values()))
    signs = signs_of(model, expected)
    same_table(model.coefficients, expected["coefficients"], signs)
    for scaling, tables in zip(
        ("sites", "species", "symmetric"), expected["scores"].values(), strict=True
    ):
        for key in tables.keys() - {"const"}:
            same_table(model.scores(KINDS.get(key, key), scaling), tables[key], signs)
    if "interset_correlations" in expected:
        same_table(model.inter_set_correlations, expected["interset_correlations"], signs)
    if model.method != "dbrda":
        close(model.species_environment_correlations, expected["species_environment_correlations"])
        for kind in ("species", "sites"):
            same_table(model.goodness_of_fit(kind), expected[f"goodness_{kind}"])


@pytest.mark.parametrize("case", CASES)
def test_adjusted_r_squared_and_tests(case):
    expected, model, *_ = fitted(case)
    given, is_partial = expected["input"], "covariates" in expected["input"]
    options = (
        {"permutations": permutations_of(given)}
        if "permutations" in given
        else {"n_permutations": 9}
    )
    if model.method != "correspondence":
        close(model.adjusted_r_squared, expected["r_squared_adjusted"])
    elif "permutations" in given:
        close(model.adjusted_r_squared, expected["r_squared_adjusted"], 0, 0.02)
        if not is_partial:  # there vegan uses another null
            close(model.adjusted_r_squared_from(**options), expected["r_squared_adjusted"])
    for by, key in {None: "overall", "term": "terms", "margin": "margin"}.items():
        test, theirs = model.permutation_test(by, **options), expected["tests"][key]
        for column in ("df", "inertia", "f"):
            close(test.table[column], theirs[column])
        assert test.residual_df == theirs["residual_df"]
        if "f_perm" in theirs and not is_partial:
            close(test.null_distribution.T, theirs["f_perm"])
            close(test.table["p"], theirs["p"])
    test, theirs = model.permutation_test("axis", **options), expected["tests"]["axis"]
    close(test.table["f"].iloc[0], theirs["f"][0])
    if "f_perm" in theirs and not is_partial:
        close(test.null_distribution.iloc[:, 0], theirs["f_perm"][0])


@pytest.mark.parametrize("method", ["rda", "correspondence"])
def test_new_sites(method):
    expected, model, species, env = fitted(f"{method}_varespec_predict")
    theirs, signs = expected["prediction"], signs_of(model, expected)
    same_table(model.transform(x=env), theirs["sites_lc_scaling_2"], signs)
    same_table(model.transform(species.iloc[:, ::-1]), theirs["sites_wa_scaling_2"], signs)
    if method == "rda":
        same_table(model.predict(env), theirs["response"])


def test_canocos_table_for_the_hunting_spiders():
    expected, model, *_ = fitted("correspondence_spiders")
    table = model.axis_table()[:4]
    columns = {
        "eigenvalues": table["eigenvalue"],
        "species_environment_correlations": table["species_environment_correlation"],
        "cumulative_percent_of_species_data": 100 * table["cumulative"],
        "cumulative_percent_of_species_environment_relation": 100 * table["cumulative_relation"],
    }
    for key, ours in columns.items():
        prints_as(
            ours, expected["published"][key]["printed"], expected["published"][key]["decimals"]
        )


@pytest.mark.parametrize("case", ["varpart_mite_two", "varpart_mite_three"])
def test_variation_partitioning(case):
    expected, species, env = community(case)
    parts = cn.varpart(species, expected["input"]["x_sets"], data=env, transform="hellinger")
    close(parts.total_inertia * (parts.n - 1), expected["total_sum_of_squares"])
    close(
        parts.unions.T,
        [expected["unions"][key] for key in ("df", "r_squared", "r_squared_adjusted")],
    )
    order = [0, 1, 2, 3] if "two" in case else [0, 1, 2, 3, 5, 4, 6, 7]
    close(
        parts.fractions["adjusted_r_squared"].iloc[order],
        expected["individual_fractions"]["r_squared_adjusted"],
    )
    one = expected.get("controlling_one", {"labels": [], "r_squared_adjusted": []})
    for label, value in zip(one["labels"], one["r_squared_adjusted"], strict=True):
        close(parts.explained(*label.split(" = ")[1].split(" | "))["adjusted_r_squared"], value)


@pytest.mark.parametrize("case", ["selection_mite", "selection_varespec"])
@pytest.mark.parametrize("ceiling", [True, False])
def test_forward_selection(case, ceiling):
    expected, species, env = community(case)
    given, path = expected["input"], expected["path" if ceiling else "path_without_r2_ceiling"]
    model = cn.rda(species, given["x"], data=env, transform=transform_of(given))
    found = model.forward_selection(permutations=permutations_of(given), ceiling=ceiling)
    assert found.selected == path["added"]
    close(found.full_adjusted_r_squared, expected["r_squared_adjusted_all"])
    close(
        found.table[["df", "adjusted_r_squared", "f"]].T,
        [path[key] for key in ("df", "r_squared_adjusted", "f")],
    )
    close(found.table["p"], path["p"], 0, 0.03)
    close(found.model.adjusted_r_squared, path["r_squared_adjusted"][-1])


@pytest.mark.parametrize("case", ["dca_dune", "dca_varespec", "dca_spiders"])
def test_detrended_correspondence_analysis(case):
    expected, species, _ = community(case)
    for theirs in expected["variants"].values():
        model = cn.correspondence(
            species,
            detrend="segments",
            transform=transform_of(expected["input"]),
            downweight_rare=theirs["downweight_rare"],
            n_segments=theirs["segments"],
            n_rescalings=theirs["rescaling_cycles"],
        )
        close(model.total_inertia, theirs["total_inertia"])
        close(model.eigenvalues, theirs["eigenvalues_decorana"], 1e-4)
        close(model.axis_table()["rescaled_eigenvalue"], theirs["eigenvalues_vegan"], 0, 1e-4)
        close(model.axis_lengths[:2], theirs["axis_lengths"][:2], 1e-4)
        sites = model.scores("sites") + theirs["origin"]
        close(sites.iloc[:, :2], np.array(theirs["sites"]["values"])[:, :2], 0, 1e-4)
