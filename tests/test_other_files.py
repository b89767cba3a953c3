"""Workbooks, the files of statistics packages, and Parquet."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

import canonica as cn

from helpers import X, Y, close, note, prints_as, stored, survey, table_a

CLEAN = survey()
ROWS = [list(CLEAN), *CLEAN.to_numpy().tolist()]
HABITATS = {1: "wetland", 2: "meadow", 3: "forêt"}
CODED = CLEAN.assign(habitat=CLEAN.habitat.map({name: code for code, name in HABITATS.items()}))


def is_clean(data):
    pd.testing.assert_frame_equal(data.astype({"habitat": str}), CLEAN, check_dtype=False)


@pytest.fixture
def workbook(tmp_path):
    def write(finish=lambda sheet: None, corner=(0, 0), **sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, cells in enumerate(rows):
                    sheet.write_row(corner[0] + number, corner[1], cells)
            finish(sheet)
        return tmp_path / "book.xlsx"

    return write


def test_notes_sheet_title_and_totals(workbook):
    totals = ["Total", None, *CLEAN.iloc[:, 2:].sum()]
    codebook = [["name", "meaning"], *([name, "what it is"] for name in CLEAN)]
    file = workbook(
        corner=(1, 2),
        Empty=[],
        Notes=codebook,
        Data=[["Survey", 2024], [], *ROWS, totals, [], ["Source: us"]],
    )
    data = cn.read(file)
    is_clean(data)
    assert "row 45" in note(cn.cancor("ph", "mass", data=data), "totals_row")


def test_numbers_typed_as_text(workbook):
    is_clean(
        cn.read(workbook(Data=[[f" {cell} ".replace(".", ",") for cell in row] for row in ROWS]))
    )


def test_a_stored_number_is_never_thousands(workbook):
    data = cn.read(workbook(Data=[["a", "b"], ["1,5", 2.337], ["2,5", "NA"], ["3,25", 1]]))
    close(data.sum(), [7.25, 3.337])


def test_two_sheets_of_data_need_a_choice(workbook):
    file = workbook(Raw=ROWS[:30], Clean=ROWS)
    with pytest.raises(cn.FileError, match="Several sheets hold data: 'Raw', 'Clean'"):
        cn.read(file)
    is_clean(cn.read(file, sheet="clean"))
    is_clean(cn.read(file, sheet=2))
    with pytest.raises(cn.FileError, match="no sheet 'Other'"):
        cn.read(file, sheet="Other")


def test_a_merged_cell_fills_its_rows(workbook):
    rows = [["group", "a"], *([None, number] for number in range(4))]

    def merge(sheet):
        sheet.merge_range("A2:A3", "first")
        sheet.merge_range("A4:A5", "second")

    assert cn.read(workbook(merge, Data=rows)).group.tolist() == [
        "first",
        "first",
        "second",
        "second",
    ]


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_older_and_open_workbooks(suffix):
    """The survey as LibreOffice saves it, with a notes sheet, a title, merged cells and totals."""
    data = cn.read(Path(__file__).parent / "data" / f"survey.{suffix}")
    expected = CLEAN.sort_values("habitat", kind="stable", ignore_index=True)
    pd.testing.assert_frame_equal(data, expected)
    assert [own.code for own in data.attrs["notes"]] == ["sheet", "skipped_rows", "totals_row"]


def test_an_error_cell_is_named(workbook):
    data = cn.read(
        workbook(lambda sheet: sheet.write_formula("C5", "=1/0", None, "#DIV/0!"), Data=ROWS)
    )
    with pytest.raises(cn.DataError, match="#DIV/0!"):
        cn.cancor("ph", "mass", data=data)


def test_spss_labels_levels_and_missing_codes(tmp_path):
    table = CODED.assign(agree=CODED.species % 5 + 1, ward=CODED.height % 3, case=range(40))
    table.loc[:1, "species"] = [98, 99]
    pyreadstat.write_sav(
        table,
        tmp_path / "a.sav",
        column_labels={"ph": "Acidity of the soil"},
        variable_value_labels={
            "habitat": HABITATS,
            "species": {99: "refused"},
            "agree": {1: "not at all"},
        },
        variable_measure={
            "habitat": "nominal",
            "ward": "nominal",
            "case": "nominal",
            "agree": "ordinal",
        },
        missing_ranges={"species": [{"lo": 98, "hi": 99}]},
    )
    data = cn.read(tmp_path / "a.sav")
    assert data.habitat.cat.categories.tolist() == ["wetland", "meadow", "forêt"]
    assert data.habitat.tolist() == CLEAN.habitat.tolist()
    assert (data.species.count(), data.agree.dtype, data.case.dtype) == (38, int, int)
    fit = cn.cancor(["ph", "ward", "agree"], "mass", data=data)
    assert "'ward' is a factor of 3 levels" in note(fit, "nominal")
    assert "1 = not at all" in note(fit, "labelled_numbers")
    assert "Acidity of the soil" in fit.summary()
    assert cn.cancor("height", "mass", data=data).notes == ()
    assert cn.read(tmp_path / "a.sav", numeric="Habitat").habitat.equals(CODED.habitat)
    assert cn.read(tmp_path / "a.sav", missing_values=2).habitat.cat.categories.tolist() == [
        "wetland",
        "forêt",
    ]


def test_stata(tmp_path):
    pyreadstat.write_dta(CODED, tmp_path / "a.dta", variable_value_labels={"habitat": HABITATS})
    is_clean(cn.read(tmp_path / "a.dta"))


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(CLEAN, tmp_path / "a.XPT")
    is_clean(cn.read(tmp_path / "a.XPT"))


def test_parquet_keeps_its_types(tmp_path):
    table = CLEAN.assign(flag=CLEAN.ph > 6, day=np.datetime64("2024-05-01", "us"))
    table = (
        table.astype({"habitat": "category", "mass": "float32"}).set_index("site").rename_axis(None)
    )
    table.to_parquet(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(cn.read(tmp_path / "a.parquet"), table)


def test_parquet_keeps_the_order_of_levels(tmp_path, monkeypatch):
    levels = ["wetland", "forêt", "meadow"]
    table = CLEAN.assign(
        habitat=pd.Categorical(CLEAN.habitat, levels, ordered=True),
        ward=pd.Categorical(CLEAN.species % 3 + 9),
    )
    table.to_parquet(tmp_path / "a.parquet", row_group_size=7)
    data = cn.read(tmp_path / "a.parquet")
    assert data.habitat.cat.categories.tolist() == levels
    assert data.habitat.tolist() == CLEAN.habitat.tolist()
    assert data.ward.cat.categories.tolist() == ["9", "10", "11"]

    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    fit = cn.cancor("habitat", "mass", data=cn.read(tmp_path / "a.parquet"))
    assert "alphabetical order" in note(fit, "level_order")


def test_a_frame_with_notes_can_be_saved_again(tmp_path):
    pyreadstat.write_sav(CLEAN, tmp_path / "a.sav", column_labels={"ph": "Acidity"})
    cn.read(tmp_path / "a.sav").to_parquet(tmp_path / "a.parquet")
    is_clean(cn.read(tmp_path / "a.parquet"))


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "sav", "dta", "sas7bdat", "xpt", "parquet"])
@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n" * 200], ids=["empty", "text"])
def test_a_file_of_the_wrong_format(tmp_path, suffix, content):
    (tmp_path / f"a.{suffix}").write_bytes(content)
    with pytest.raises(cn.FileError, match="not a readable"):
        cn.read(tmp_path / f"a.{suffix}")


def test_missing_value_codes(tmp_path):
    table = table_a()
    table.loc["c", "y1"] = -99
    table.to_csv(tmp_path / "a.csv")
    pyreadstat.write_sav(table, tmp_path / "a.sav", missing_ranges={"y1": [-99]})
    for data in (cn.read(tmp_path / "a.sav"), cn.read(tmp_path / "a.csv", missing_values=-99)):
        prints_as(cn.cancor(X, Y, data=data).correlations[0], 0.989798, 6)
    undeclared = cn.cancor(X, Y, data=cn.read(tmp_path / "a.csv"))
    prints_as(undeclared.correlations[0], 0.719988, 6)
    assert "'y1' holds -99" in note(undeclared, "undeclared_missing")


SUMS = {
    "ph": 248.01,
    "moisture_pct": 1369.4,
    "elevation_m": 54914,
    "biomass_g": 119022.2,
    "temp_c": 134.6,
    "richness": 852,
}


@pytest.mark.parametrize(
    ("name", "options", "changed"),
    [
        ("clean.csv", {}, {}),
        ("excel-bom.csv", {}, {}),
        ("utf16-tabs.txt", {}, {}),
        ("blank-rows-columns.csv", {}, {}),
        ("r-write-table.txt", {}, {}),
        ("windows-1252.csv", {"encoding": "cp1252"}, {}),
        ("missing-spellings.csv", {}, {"ph": 224.04}),
        ("thousands-points.csv", {}, {}),
        ("notes-title-total.xlsx", {}, {}),
        ("labels-missing.sav", {}, {"richness": 825}),
    ],
)
def test_awkward_files(name, options, changed):
    data = cn.read(stored(f"files/{name}"), **options)
    close(data[list(SUMS)].sum(), list((SUMS | changed).values()))
    assert data.habitat.value_counts().to_dict() == {"forêt": 10, "meadow": 13, "wetland": 17}
    assert sorted(data.management.value_counts()) == [12, 14, 14]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("windows-1252.csv", "--encoding"),
        ("ragged-last-row.csv", "Line 41 has 10 fields where the others have 9"),
    ],
)
def test_awkward_files_that_are_refused(name, message):
    with pytest.raises(cn.FileError, match=message):
        cn.read(stored(f"files/{name}"))
