"""Counts of species at sites: mostly zeros, and saved either way round."""

import numpy as np
import pandas as pd
import pytest

import canonica as cn

from helpers import stored


def counts(sites=20, species=30, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.geometric(0.5, (sites, species)) * (rng.random((sites, species)) < 0.25)
    names = [f"Carex {a}{b}" for a in "abcdefghij" for b in "abcdefghij"][:species]
    return pd.DataFrame(values, range(1, sites + 1), names)


@pytest.fixture(params=["csv", "xlsx"])
def read(request, tmp_path):
    def read(table, corner=None, blanks=False, title=False):
        file = tmp_path / f"a.{request.param}"
        table = table.astype(object).mask(table == 0) if blanks else table
        rows = [["Survey", 2020] + [None] * (table.shape[1] - 1)] * title + [[corner, *table]]
        cells = pd.DataFrame(rows + table.reset_index().to_numpy(object).tolist(), dtype=object)
        save = cells.to_csv if request.param == "csv" else cells.to_excel
        save(file, index=False, header=False)
        data = cn.read(file)
        return data.set_index(corner) if corner else data

    return read


def notes(data):
    return {note.code: str(note) for note in data.attrs.get("notes", [])}


def assert_whole(data, table):
    assert list(data) == list(map(str, table))
    assert list(map(str, data.index)) == list(map(str, table.index))
    assert data.fillna(0).to_numpy(float).tolist() == table.to_numpy().tolist()


@pytest.mark.parametrize("title", [False, True])
@pytest.mark.parametrize("blanks", [False, True])
@pytest.mark.parametrize("corner", [None, "Species"])
@pytest.mark.parametrize(
    "sites",
    [range(1, 21), [1, 2, 3], [18, 15, 24, 27, 3, 9], ["A1", "A2", "B1"], [1, 2, "3a", "3b", 4, 5]],
    ids=str,
)
def test_either_way_round(read, sites, corner, blanks, title):
    table = counts(len(sites)).set_axis(sites)
    for own, label in [(table.T, corner), (table, corner and "Site")]:
        data = read(own, label, blanks, title)
        assert_whole(data, own)
        assert not notes(data).keys() & {"totals_row", "doubtful_row"}


def test_site_numbers_under_any_word(read):
    table = counts().T.drop(columns=[4, 11])
    assert_whole(read(table, "Art"), table)


@pytest.mark.parametrize("name", ["dune", "mite", "varespec"])
@pytest.mark.parametrize("blanks", [False, True])
def test_real_tables(read, name, blanks):
    table = pd.read_csv(stored(f"reference/data/{name}_species.csv"), index_col=0)
    for own in (table, table.T):
        assert_whole(read(own, blanks=blanks), own)


@pytest.mark.parametrize("blanks", [False, True])
@pytest.mark.parametrize("label", ["Total", "Total individuals", "Alle", None])
def test_a_real_total_is_named(read, label, blanks):
    for table in (counts(), counts().T):
        totals = table.sum().to_frame().T.set_axis([label])
        data = read(pd.concat([table, totals]), blanks=blanks)
        assert_whole(data, table)
        assert f" {len(table) + 2} of the file" in notes(data)["totals_row"]


def test_an_empty_last_site_is_not_a_row_of_means(read):
    table = counts(40, 100)
    table = table.loc[:, table.mean() < 0.4]
    table.iloc[-1] = 0
    assert_whole(read(table), table)


def test_middle_answers_are_not_a_row_of_means(read):
    table = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (150, 20))).add_prefix("q")
    table.iloc[-1] = 3
    assert_whole(read(table), table)


def test_small_counts_add_up_by_chance(read):
    table = pd.DataFrame({"a": [1, 0, 1, 0, 2], "b": [0, 1, 1, 1, 3], "c": 0}, list("vwxyz"))
    for blanks in (False, True):
        assert_whole(read(table, blanks=blanks), table)


def test_a_site_that_adds_up_is_kept_and_named(read):
    table = counts().rename("S{}".format)
    table.iloc[-1] = table[:-1].sum()
    data = read(table)
    assert_whole(data, table)
    assert " 21 of the file" in notes(data)["doubtful_row"]


def test_a_row_that_adds_up_among_cases_is_kept(read):
    table = pd.DataFrame(np.outer([1, 2, 4, 7, 5, 3], [11, 23, 37]), list("uvwxyz"), list("abc"))
    data = read(table)
    assert_whole(data, table)
    assert " 5 of the file" in notes(data)["doubtful_row"]


def test_names_of_species_are_not_remarks(read):
    names = {"Carex aa": "Briza media", "Carex ab": "Vaccinium uliginosum subsp. microphyllum"}
    table = counts().T.rename(names | {"Carex cj": "Rubus fruticosus agg."})
    table.iloc[-1] = 0
    data = read(table, blanks=True)
    assert_whole(data, table)
    assert "doubtful_row" not in notes(data)
