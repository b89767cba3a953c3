"""One table, saved and typed in many ways. Each case goes through both text parsers."""

import numpy as np
import pandas as pd
import pytest

import canonica as cn
from canonica.data.files import delimited

from helpers import note, survey

CLEAN = survey(450)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = TEXT.split("\n", 1)
GERMAN = CLEAN.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
TOTALS = ",".join(["Total", "", *(f"{value:.2f}" for value in CLEAN.iloc[:, 2:].sum())])
STATISTICS = CLEAN.iloc[:, 2:].agg(["mean", "std", "sem", "count", "max"]).round(3)
STATISTICS = STATISTICS.reindex(columns=CLEAN.columns[1:]).set_axis(
    ["Alle", "Streuung", "SE", "N", "Max"]
)


@pytest.fixture(params=["row by row", "in bulk"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "SMALL_BYTES", 10 if request.param == "in bulk" else 10**9)

    def read(content, **options):
        file = tmp_path / "table[1].csv"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return cn.read(file, **options)

    return read


def with_cell(row, column, cell):
    table = CLEAN.astype(object)
    table.loc[row, column] = cell
    return table.to_csv(index=False)


def with_line(number, line):
    lines = TEXT.splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]])


def grouped(mark):
    return CLEAN.assign(height=[f"{value:,}".replace(",", mark) for value in CLEAN.height])


SAME = {
    "clean": TEXT,
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "UTF-16 with tabs": TEXT.replace(",", "\t").encode("utf-16"),
    "semicolons and decimal commas": GERMAN,
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "bars": TEXT.replace(",", "|"),
    "spaces": TEXT.replace(",", " "),
    "aligned": CLEAN.to_string(index=False),
    "carriage returns": TEXT.replace("\n", "\r"),
    "no last line break": TEXT.rstrip(),
    "all quoted": CLEAN.to_csv(index=False, quoting=1),
    "stray spaces": TEXT.replace(",", " , "),
    "stray spaces and quotes": CLEAN.to_csv(index=False, quoting=1).replace(",", " , "),
    "title": f"Spring survey, 2024\n\n{TEXT}",
    "padded title": f"Spring survey,,,,,\nYear,2024,,,,\n,,,,,\n{TEXT}",
    "sep line": f"sep=;\n{GERMAN}",
    "units": f"{HEADER}\n,,pH,m,g,count\n{BODY}",
    "empty line": with_line(300, ""),
    "empty rows": with_line(300, ",,,,,") + "\n\n,,,,,\n",
    "empty columns": "".join(f",{line},,\n" for line in TEXT.splitlines()),
    "totals": TEXT + TOTALS,
    "unlabelled totals": TEXT + TOTALS.removeprefix("Total"),
    "statistics": TEXT + STATISTICS.to_csv(header=False),
    "unlabelled means": TEXT + STATISTICS[:1].set_axis([""]).to_csv(header=False),
    "means under the header": (
        f"{HEADER}\n{STATISTICS[:1].set_axis(['Mean']).to_csv(header=False)}{BODY}"
    ),
    "group means": HEADER
    + "\n"
    + "".join(
        part.to_csv(header=False, index=False)
        + "Mean,,"
        + part.iloc[:, 2:].mean().round(2).to_frame().T.to_csv(header=False, index=False)
        for part in (CLEAN[:100], CLEAN[100:])
    ),
    "footnote with a year": f"{TEXT}Source: WHO, 2020\n",
    "percent signs": CLEAN.assign(mass=CLEAN.mass.astype(str) + "%").to_csv(index=False),
    "footnote": f"{TEXT}\nSource: field notes, May\n",
    "padded footnote": f"{TEXT}* measured twice,,,,,\n",
    "decomposed accents": TEXT.replace("ê", "e\u0302"),
    "thousands commas": grouped(",").to_csv(index=False),
    "thousands points": grouped(".").to_csv(index=False, sep=";", decimal=","),
    "thousands spaces": grouped("\u202f").to_csv(index=False, sep=";", decimal=","),
}


@pytest.mark.parametrize("form", SAME)
def test_same_as_clean(read, form):
    pd.testing.assert_frame_equal(read(SAME[form]), CLEAN, check_dtype=False, check_exact=True)


@pytest.mark.parametrize("row", [3, 440])
@pytest.mark.parametrize("gap", ["", "NA", "N/A", "#N/A", ".", "NaN", "null", "?", " "])
def test_spellings_of_missing(read, gap, row):
    expected = CLEAN.assign(species=CLEAN.species.mask(CLEAN.index == row))
    pd.testing.assert_frame_equal(read(with_cell(row, "species", gap)), expected, check_dtype=False)


def test_cases_that_only_sound_like_summaries_are_kept(read):
    assert len(read(with_cell(449, "site", "Max"))) == len(CLEAN)
    assert read(TEXT.replace("S449,", "Mean,")).attrs["notes"][0].code == "doubtful_row"
    assert read(CLEAN.iloc[:, 1:].to_csv(index=False).replace("meadow", "average")).attrs == {}
    centre_point = "a,b,c,y\n-1,-1,1,5.2\n1,-1,-1,6.1\n-1,1,-1,7.7\n1,1,1,8.0\n0,0,0,6.9\n"
    assert len(read(centre_point)) == 5


@pytest.mark.parametrize("first", ["S0,meadow,ND,ND,ND,ND", "first,meadow,+,r,-,-"])
def test_a_first_case_without_numbers_is_not_a_row_of_units(read, first):
    assert len(read(with_line(2, first))) == len(CLEAN) + 1


@pytest.mark.parametrize("above", ["", "Study,Birds,Observer,JK,May\n"])
def test_years_as_names(read, above):
    text = above + CLEAN.drop(columns="habitat").set_axis(
        ["site", 2019, 2020, 2022, 2023], axis=1
    ).replace(CLEAN.height.tolist(), 7).to_csv(index=False)
    assert list(read(text)) == ["site", "2019", "2020", "2022", "2023"]


def test_headings_that_span_columns(read):
    assert list(read(f"site,habitat,Pre,,Post,\n,,a,b,a,b\n{BODY}"))[1:] == [
        "habitat",
        "Pre a",
        "Pre b",
        "Post a",
        "Post b",
    ]


def test_a_title_over_a_sparse_table(read):
    rows = "".join(f"S{row}{',' * (1 + row % 6)}3{',' * (5 - row % 6)}\n" for row in range(30))
    assert list(read(f"Survey,2020,,,,,\nsite,a,b,c,d,e,f\n{rows}")) == ["site", *"abcdef"]


def test_one_decimal_comma_is_not_thousands(read):
    with pytest.raises(cn.DataError, match="holds '6,125'"):
        cn.cancor("ph", "mass", data=read(with_cell(440, "ph", "6,125")))


def test_none_is_a_level(read):
    assert (read(TEXT.replace("meadow", "None")).habitat == "None").any()


def test_a_decimal_late_in_a_column_of_whole_numbers(read):
    assert read(with_cell(440, "species", 2.5)).species[440] == 2.5


def test_a_line_break_inside_a_cell(read):
    assert read(with_cell(440, "site", "two\nlines")).site[440] == "two\nlines"


def test_row_labels_as_r_writes_them(read):
    assert read(TEXT.removeprefix("site,")).equals(read(TEXT.removeprefix("site")))
    assert read(TEXT.removeprefix("site,")).index.tolist() == CLEAN.site.tolist()


@pytest.mark.parametrize("row", [3, 440])
def test_a_bad_cell_matters_only_if_its_column_is_used(read, row):
    data = read(with_cell(row, "ph", "<0.5"))
    assert cn.cancor("height", "mass", data=data).n == len(CLEAN)
    with pytest.raises(cn.DataError, match=f"'ph' is mostly numbers, but row {row} holds '<0.5'"):
        cn.cancor("ph", "mass", data=data)
    assert read(with_cell(row, "ph", "<0.5"), missing_values="<0.5").ph.count() == len(CLEAN) - 1


def test_a_repeated_name_matters_only_if_it_is_used(read):
    data = read(TEXT.replace("species", "ph", 1))
    assert cn.cancor("height", "mass", data=data).n == len(CLEAN)
    with pytest.raises(cn.DataError, match="2 columns are called 'ph'"):
        cn.cancor("ph", "mass", data=data)


def test_a_mark_that_could_mean_either_is_not_guessed(read):
    text = grouped(",")[["height", "species"]].to_csv(index=False, sep=";")
    with pytest.raises(cn.DataError, match=r"'height' holds text such as .*--decimal"):
        cn.cancor("height", "species", data=read(text))
    assert read(text, decimal=".").height.sum() == CLEAN.height.sum()


def test_totals_are_named_on_the_result(read):
    fit = cn.cancor("ph", "mass", data=read(TEXT + TOTALS))
    assert "line 452" in note(fit, "totals_row")


def test_ids_keep_their_zeros(read):
    table = CLEAN.assign(site=[f"{number:04}" for number in np.arange(len(CLEAN))])
    assert read(table.to_csv(index=False)).site[7] == "0007"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            with_line(430, "S0,meadow,6,5,100,2.5,3"),
            "Line 430 has 7 fields where the others have 6",
        ),
        (with_line(430, "S0,meadow,6.5,100,3"), "Line 430 has 5 fields"),
        (with_line(5, "S0,meadow,6.5,100,3"), "Line 5 has 5 fields"),
        (with_line(430, "a remark in the middle"), "Line 430 has 1 field"),
        (with_line(430, 'S0,"meadow,6.5,100,2.5,3'), "Line 430 .*quotation mark"),
        (TEXT.encode("cp1252"), "--encoding"),
        (TEXT.replace("ê", "e").encode() + "S0,forêt,1,1,1,1".encode("cp1252"), "--encoding"),
        (TEXT.replace("ê", "e").encode("utf-16-le"), "null bytes"),
        (CLEAN.iloc[:, 2:].to_csv(index=False, header=False), "no header"),
        (BODY, "no header"),
        (HEADER, "no data"),
        ("", "empty"),
    ],
    ids=range(12),
)
def test_refusals(read, content, message):
    with pytest.raises(cn.FileError, match=message):
        read(content)


def test_options(read):
    assert read(TEXT.encode("cp1252"), encoding="cp1252").equals(read(TEXT))
    assert read(f"a,b,c,d,e,f\n{TEXT}", header_row=2).equals(read(TEXT))
    with pytest.raises(cn.OptionError, match="sheet does not apply to a text file"):
        read(TEXT, sheet="Data")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_of_middling_size(tmp_path, ending):
    table = survey(1000)
    (tmp_path / "t.csv").write_bytes(table.to_csv(index=False, lineterminator=ending).encode())
    pd.testing.assert_frame_equal(cn.read(tmp_path / "t.csv"), table, check_dtype=False)
