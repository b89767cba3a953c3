"""The ordination verbs, and the layouts that species files come in."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import canonica as cn
from canonica.cli import communities

from helpers import close, community

_, SPECIES, ENV = community("rda_dune_partial")
MODEL = "--x A1,Management --covariates Moisture --seed 1 --out r.json"
LONG = SPECIES.stack().rename_axis(["plot", "taxon"]).loc[lambda counts: counts > 0].rename("cover")
LAYOUTS = {
    "plain": (SPECIES, ""),
    "another order and name": (SPECIES[::-1].rename_axis("Plot"), ""),
    "padded ids": (SPECIES.rename("{:03}".format), ""),
    "species in rows": (SPECIES.T.rename_axis("species"), "--species-in-rows"),
    "species in rows, unsaid": (SPECIES.T, ""),
    "blanks": (SPECIES.replace(0, np.nan), "--blank-is-zero"),
    "long": (LONG, "--long plot,taxon,cover"),
    "long, in two visits": (pd.concat([LONG / 2] * 2), "--long plot,taxon,cover"),
}


def saved():
    return json.loads(Path("r.json").read_text())


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("verb", ["rda", "correspondence", "dbrda"])
def test_layouts(run, verb, layout, monkeypatch):
    monkeypatch.setattr(communities, "DENSE_CELLS", 0 if layout == "long" else 10**6)
    table, option = LAYOUTS[layout]
    table.to_csv("s.csv")
    ENV.to_csv("e.csv")
    outcome = run(f"{verb} s.csv --env e.csv {MODEL} {option}")
    assert outcome.code == 0, outcome.err
    model = getattr(cn, verb)(SPECIES, "~ A1 + Management | Moisture", data=ENV)
    close(saved()["eigenvalues"], model.eigenvalues)


def test_one_file_tests_and_scores(run):
    SPECIES.join(ENV[["A1", "Use", "Management"]]).to_csv("all.csv")
    outputs = "--out r.json --scores s.csv --scaling sites"
    run(f"rda all.csv --x log(A1),Management --blocks Use --by term,axis --seed 1 {outputs}")
    model = cn.rda(SPECIES, "~ log(A1) + Management", data=ENV)
    test = model.permutation_test("term", blocks="Use", seed=1)
    close(saved()["permutation_test_by_term"]["table"]["values"], test.table)
    scores = pd.read_csv("s.csv", index_col=["kind", "name"])
    close(scores.loc["species"].iloc[:, :4], model.scores("species", "sites"))


def test_selection_partitioning_detrending_and_distances(run):
    SPECIES.to_csv("s.csv")
    ENV[1:].to_csv("e.csv")
    assert (
        "that another table lacks: 1"
        in run("rda s.csv --env e.csv --select --seed 1 --out r.json").text
    )
    assert saved()["terms"] == ["Moisture", "Management"]
    assert "soil only" in run("varpart s.csv --env e.csv --set soil=A1,Moisture --set use=Use").out
    assert "3.700" in run("correspondence s.csv --detrend segments").out
    pd.DataFrame(squareform(pdist(SPECIES)), SPECIES.index, SPECIES.index).to_csv("d.csv")
    run("dbrda d.csv --env e.csv --x A1 --out r.json")
    close(saved()["r_squared"], cn.rda(SPECIES, ENV["A1"][1:]).r_squared)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (LONG, "", "--long plot,taxon,cover"),
        (SPECIES.replace(0, np.nan), "", "--blank-is-zero"),
        (SPECIES.rename("s{}".format), "", "no id in common"),
        (pd.concat([SPECIES, SPECIES[:1]]), "--id id", "the id 1 twice"),
        (SPECIES, "--permutations 0 --blocks Use", "does nothing"),
        (SPECIES, "--by terms", "'term'"),
        (SPECIES, "--scores s.csv", "s.csv"),
    ],
)
def test_refusals(run, table, options, message):
    table.to_csv("s.csv")
    ENV.to_csv("e.csv")
    outcome = run(f"correspondence s.csv --env e.csv {options}")
    assert outcome.code == 1
    assert message in outcome.err


SHUFFLED = pd.Index(np.random.default_rng(0).permutation(20) * 7 + 3, name="Meadow")
JOINS = {
    "a name that only the files share": (
        SPECIES.set_axis(SHUFFLED),
        ENV.set_axis(SHUFFLED)[::-1],
        "",
    ),
    "a counter before the key": (
        SPECIES.rename_axis("plot"),
        ENV[::-1].reset_index(names="plot").set_axis(SPECIES.index),
        "",
    ),
    "two names": (SPECIES.set_axis(SHUFFLED), ENV.set_axis(SHUFFLED.rename("m")), "--id Meadow,m"),
    "R's row names": (SPECIES.rename_axis(None)[::-1], ENV.rename_axis(None), ""),
    "R's row names and a column": (SPECIES.rename_axis(None)[::-1], ENV, ""),
    "R's row names, species in rows": (SPECIES.rename_axis(None).T, ENV.rename_axis(None), ""),
    "a predictor in both files": (SPECIES.join(ENV["A1"]), ENV, ""),
}


@pytest.mark.parametrize("case", JOINS)
def test_joins(run, case):
    species, env, options = JOINS[case]
    species.to_csv("s.csv")
    env.to_csv("e.csv")
    assert "were joined on" in run(f"rda s.csv --env e.csv {options} --out r.json").text
    close(saved()["eigenvalues"], cn.rda(SPECIES, ENV).eigenvalues)


def test_filters_and_predictors_in_the_species_file(run):
    kept = ENV["Moisture"] > 1
    SPECIES.join(ENV[["A1", "Moisture"]]).to_csv("wide.csv")
    LONG.reset_index().join(ENV, on="plot").to_csv("long.csv", index=False)
    for file in ("wide.csv", "long.csv --long plot,taxon,cover"):
        run(f"rda {file} --x A1 --where 'Moisture>1' --out r.json")
        close(saved()["inertia"]["values"], cn.rda(SPECIES[kept], ENV["A1"][kept]).inertia)
