"""A file in pieces is read as the whole file is, by Python and by the command."""

import sys

import numpy as np
import pandas as pd
import pytest
from streams import SPECIES, X, Y, assert_same, saved, small_pieces, survey  # noqa: F401

import canonica as cn
from canonica.cli import streaming

pytestmark = pytest.mark.usefixtures("small_pieces")
DATA = survey(6_000)[["site", *X, *Y, "count"]].round(5)
LINES = DATA.to_csv(index=False, lineterminator="\n").splitlines()
OPTIONS = {"x": [*X, "site", "count"], "y": Y}
DEEP = 4_000


def text(*before_deep, last=()):
    return "\n".join([*LINES[:DEEP], *before_deep, *LINES[DEEP:], *last]) + "\n"


def row(label, values):
    return ",".join([label, *(f"{value:.5f}" for value in values)])


def fit_both(tmp_path, content, **reading):
    file = tmp_path / "data.csv"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    for source in (cn.scan, cn.read):
        try:
            yield cn.cancor(**OPTIONS, data=source(file, **reading))
        except cn.CanonicaError as refusal:
            yield str(refusal)


NUMBERS = DATA.iloc[:, 1:]
READABLE = {
    "title and notes": "Survey of 2024\n\n" + text(last=["Source: our own field work"]),
    "decimal commas": DATA.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n"),
    "utf-16": DATA.to_csv(index=False, sep="\t").encode("utf-16"),
    "row labels": DATA.rename(index="P{}".format).to_csv(),
    "line breaks in cells": DATA.assign(remark='a\n"b"\nc').to_csv(index=False),
    "late spellings": text("", "west, 1.5 ,n/a,2,3,4,1", "north,1,2,?,3,4,2", "west,1,2,3,4,5,2.5"),
    "late level": text("atlantis,1,2,3,4,5,1"),
    "totals": text(last=[row("Total", NUMBERS.sum()), row("Mean", NUMBERS.mean())]),
    "unlabelled total": text(last=[row("", NUMBERS.sum())]),
    "unlabelled mean": text(last=[row("", NUMBERS.mean())]),
}


@pytest.mark.parametrize("name", READABLE)
def test_the_same_result(tmp_path, name):
    assert_same(*fit_both(tmp_path, READABLE[name]))


def test_options_apply_to_every_piece(tmp_path):
    content = text("forêt,1,2,3,4,5,1", "forêt,<0.5,2,3,4,5,1").encode("cp1252")
    assert_same(*fit_both(tmp_path, content, encoding="cp1252", missing_values=[-99, "<0.5"]))
    streamed, whole = fit_both(tmp_path, content)
    assert streamed == whole


@pytest.mark.parametrize(
    "line",
    [
        "west,<0.5,2,3,4,5,1",
        "west,1,2,3,4,5,-",
        "west,1,2,3",
        'west,"1,5",2,3,4,5,1',
        "1,2,3,4,5,6,7,8",
    ],
)
def test_the_same_refusal(tmp_path, line):
    streamed, whole = fit_both(tmp_path, text(line))
    assert isinstance(streamed, str)
    assert streamed == whole


def test_what_one_piece_cannot_settle_is_refused(tmp_path):
    subtotal = text(row("Total west", NUMBERS[: DEEP - 1].sum()))
    assert "Line 4001 is a subtotal" in next(fit_both(tmp_path, subtotal))
    counts = DATA.astype({"count": str})
    counts.loc[[1_500, 5_500], "count"] = "1.5", "2,5"
    streamed, whole = fit_both(tmp_path, counts.to_csv(index=False))
    assert "first uses '.' for decimals, but line 5502 holds '2,5'" in streamed
    assert "'2,5'" in whole


def test_columns_that_start_empty(tmp_path):
    data = DATA.copy()
    data.loc[:2_500, ["site", "x3"]] = np.nan
    assert_same(*fit_both(tmp_path, data.to_csv(index=False)))


def test_parquet_without_pyarrow(tmp_path, monkeypatch):
    file = saved(DATA.astype({"site": "category", "x1": "float32", "x3": str}), tmp_path / "a.pq")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert_same(*(cn.cancor(**OPTIONS, data=source(file)) for source in (cn.scan, cn.read)))


def test_what_cannot_be_scanned(tmp_path):
    for name in ("book.xlsx", "broken.parquet"):
        (tmp_path / name).write_text("a,b")
    for path, message in [
        ("absent.csv", "Cannot open"),
        ("*.csv", "No file matches"),
        (".", "not a file"),
        ("book.xlsx", "Only text and Parquet"),
        ("broken.parquet", "not a readable Parquet"),
    ]:
        with pytest.raises(cn.FileError, match=message):
            cn.cancor("a", "b", data=cn.scan(tmp_path / path))


@pytest.mark.parametrize(
    "line",
    [
        "cancor a.csv --x x1..x3,code --y y1,log(age) --factors code --where site=east,north",
        "cva a.csv --x x*,site:age --group cut(age,50) --where w>1",
        f"rda a.csv --x x1,site --species {','.join(SPECIES)} --permutations 0",
    ],
)
def test_the_command_streams_a_large_file(run, tmp_path, monkeypatch, line):
    saved(survey(), tmp_path / "a.csv")
    whole = run(f"{line} --scores whole.csv")
    monkeypatch.setattr(streaming, "LARGE_BYTES", 1_000)
    streamed = run(f"{line} --scores streamed.csv --out report.md")
    assert (whole.code, streamed.code) == (0, 0), streamed.err
    assert "Streaming" in streamed.err
    assert "Streaming" not in whole.err
    assert streamed.text[:500] == whole.text[:500]
    assert ("Kept the" in streamed.text) == ("--where" in line)
    one, other = (
        (table := pd.read_csv(name)).sort_values(list(table)[:2], ignore_index=True)
        for name in ("streamed.csv", "whole.csv")
    )
    pd.testing.assert_frame_equal(one, other[one.columns], atol=1e-10)


def test_the_command_reads_whole_what_needs_the_rows(run, tmp_path):
    for number in range(2):
        saved(DATA[number::2], tmp_path / f"part{number}.parquet")
    line = "cancor part*.parquet --x x1 --y y1"
    assert "Streaming" in run(line).err
    tested = run(f"{line} --permutations 9")
    assert (tested.code, tested.err) == (0, "")
    assert "n = 5,998" in tested.text
    assert "--bootstrap needs the rows" in run(f"{line} --bootstrap 99 --stream always").err
    assert "has no value 'wets'" in run(f"{line} --where site=north,wets").err
    assert "test was left out" in run("rda part*.parquet --species y1,y2 --x x1").err
