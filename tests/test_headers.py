"""Where the header is, when it is made of numbers, takes two rows, or is missing."""

import numpy as np
import pandas as pd
import pytest

import canonica as cn

from helpers import survey

RNG = np.random.default_rng(0)
MEASURES = pd.DataFrame(RNG.normal(3, 2, (40, 4)).round(2)).to_csv(index=False, header=False)
ANSWERS = pd.DataFrame(RNG.integers(1, 6, (40, 6)), [f"P{number}" for number in range(40)])
WORDS = pd.DataFrame(RNG.choice(["yes", "no", "maybe"], (40, 4))).to_csv(index=False, header=False)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        return cn.read(tmp_path / "a.csv", **options)

    return read


def codes(data):
    return [note.code for note in data.attrs.get("notes", [])]


@pytest.mark.parametrize(
    "first",
    ["1,2.5,NA,4", "1,2.5,,4", "1,2,NA,3", "1.5,2.5,3.5,4.5", ",2,3,4", "1,2.5,<LOD,4", "ND,2,3,4",
     "1,2.5,dead,4", "-99,-99,-99,-99", "1,2.2,3,7"],
)  # fmt: skip
def test_a_first_case_is_not_a_header(read, first):
    with pytest.raises(cn.FileError, match="no header: line 1 looks like data"):
        read(f"{first}\n{MEASURES}")
    assert len(read(f"a,b,c,d\n{first}\n{MEASURES}")) == 41


def test_answers_that_rise_by_chance_are_not_a_header(read):
    body = ANSWERS.iloc[:, :4].to_csv(index=False, header=False)
    with pytest.raises(cn.FileError, match="--header-row 1"):
        read(f"1,2,3,4\n{body}")
    assert list(read(f"1,2,3,4\n{body}", header_row=1)) == list("1234")


def test_a_first_case_that_counts_up_stays_under_its_header(read):
    data = read(",a,b,c,d,e,f\nfirst,1,2,3,4,5,6\n" + ANSWERS.to_csv(header=False))
    assert data.shape == (41, 6)


@pytest.mark.parametrize("names", ["0,1,2,3", "400.5,402,403.5,410", "2019,2020,2022,2023"])
def test_numbers_taken_as_names_are_noted(read, names):
    data = read(f"{names}\n{MEASURES}")
    assert (list(data), len(data), codes(data)) == (names.split(","), 40, ["numbers_as_names"])


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("q,Pre,Pre,Post,Post\nid,a,b,a,b", ["id", "Pre a", "Pre b", "Post a", "Post b"]),
        ("id,Pre,,Post,\n,a,b,a,b", ["id", "Pre a", "Pre b", "Post a", "Post b"]),
        ("id,Pre,Pre,Post,Post\nid,a,b,c,d", ["id", *"abcd"]),
    ],
)
@pytest.mark.parametrize("body", [WORDS, MEASURES], ids=["words", "numbers"])
def test_two_rows_of_words(read, header, names, body):
    data = read(header + "".join(f"\nP{at},{line}" for at, line in enumerate(body.split())))
    assert (list(data), len(data)) == (names, 40)


def test_a_repeated_name_over_text_costs_no_row(read):
    assert len(read(f"a,a,b,c\n{WORDS}")) == 40


@pytest.mark.parametrize(
    "top", [",Pre,,,Post,,\nid", "id,Pre,,,Post,,\n", "id,Pre,Pre,Pre,Post,Post,Post\nid"]
)
@pytest.mark.parametrize("title", ["", "Trial of 2024\n\n"])
def test_numbered_items_under_headings(read, title, top):
    body = ANSWERS.to_csv(header=False)
    data = read(f"{title}{top},1,2,3,1,2,3\n{body}")
    assert list(data) == ["id", "Pre 1", "Pre 2", "Pre 3", "Post 1", "Post 2", "Post 3"]
    assert data.iloc[:, 1:].to_numpy().tolist() == ANSWERS.to_numpy().tolist()
    assert list(read(f"{title}{top},1,2,3,4,5,6\n{body}")) == ["id", *"123456"]


@pytest.mark.parametrize("columns", [["ph", "mass"], ["site", "mass"]])
@pytest.mark.parametrize(
    "details",
    [
        "Study,Birds\n",
        "Study,Birds\nObserver,JK\n",
        "Study,Birds\nYear,2024\nObserver,JK\n",
        "Study:,Birds\nPlots:,40\n",
        "Study,Birds\nPlots,40\nArea,2.5\n\n",
        "Spring survey\nStudy,Birds\nDate,2024-05-01\n,\n",
    ],
)
def test_two_columns_under_details(read, details, columns):
    clean = survey()[columns]
    pd.testing.assert_frame_equal(read(details + clean.to_csv(index=False)), clean)


@pytest.mark.parametrize("details", ["", "Study,Birds\n"])
@pytest.mark.parametrize("units", ["cm,g", "(metres),(grams)"])
def test_two_columns_over_units(read, details, units):
    clean = survey()[["height", "mass"]]
    text = f"{details}height,mass\n{units}\n" + clean.to_csv(index=False, header=False)
    pd.testing.assert_frame_equal(read(text), clean)


def test_two_columns_of_text_under_details(read):
    clean = survey()[["site", "habitat"]]
    text = "Study,Birds\nObserver,JK\n\n" + clean.to_csv(index=False)
    pd.testing.assert_frame_equal(read(text), clean)


@pytest.mark.parametrize("row", [0, 1, 5])
@pytest.mark.parametrize("labels", ["site", "habitat"])
def test_a_word_among_two_columns_is_not_a_header(read, labels, row):
    table = survey()[[labels, "mass"]].astype(object)
    table.loc[row, "mass"] = "dead"
    data = read(table.to_csv(index=False))
    assert (list(data), len(data)) == ([labels, "mass"], 40)
