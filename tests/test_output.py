"""Text, HTML and JSON, and the files that they are saved in."""

import json
from pathlib import Path

import pytest
from rich.cells import cell_len

import canonica as cn

from helpers import TABLE_A, X, Y, close, related_sets

x, y = related_sets()
fit = cn.cancor(x.assign(constant=1), y)


def test_every_output_carries_the_notes():
    for result in (fit, fit.interpretation(), fit.approximation(1)):
        for output in (repr(result), result._repr_html_(), json.dumps(result.to_dict())):
            assert "was dropped as constant" in output


def test_wide_tables_are_split_to_fit():
    wide = cn.cancor(*related_sets(300, 14, 12))
    text = wide.summary(full=True, width=70)
    assert max(map(len, text.splitlines())) <= 70
    assert f"{wide.x.loadings.iloc[13, 11]:.3f}" in text


def test_wide_characters_stay_aligned():
    text = cn.cancor(x.rename(columns={"a0": "身長"}), y).summary(full=True)
    table = text[text.index("Raw coefficients") :].split("\n\n")[0].splitlines()[1:]
    assert len(set(map(cell_len, table))) == 1


def test_names_stay_text():
    names = ["<script>x</script>", "\x1b[2Jclear", "[bold]two\nlines", "{{ 7 * 7 }}"]
    odd = cn.cancor(x.set_axis(names, axis=1), y)
    html, text = odd.summary(full=True)._repr_html_(), odd.summary(full=True)
    assert "<script>" not in html
    assert "&lt;script&gt;x" in html
    assert "{{ 7 * 7 }}" in html
    assert "\x1b" not in text
    assert "[bold]two\\nlines" in text
    assert odd.to_dict()["x"]["variables"] == names


def test_json_holds_the_result_at_full_precision(tmp_path):
    fit.report(tmp_path / "fit.json")
    saved = json.loads((tmp_path / "fit.json").read_text("utf-8"), parse_constant=pytest.fail)
    assert (saved["format_version"], saved["method"], saved["n"]) == (1, "cancor", 80)
    assert saved["correlations"] == fit.correlations.tolist()
    assert saved["x"]["loadings"]["rows"] == [*x, "constant"]
    assert saved["x"]["loadings"]["values"][-1] == [None] * 3
    close(saved["sequential_tests"]["values"], fit.sequential_tests, 0)


def test_a_failed_write_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    file = tmp_path / "fit.txt"
    file.write_text("earlier")
    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(cn.FileError, match="No space left"):
        fit.report(file)
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "earlier")


def test_a_data_file_is_never_overwritten(tmp_path):
    file = tmp_path / "data.txt"
    file.write_text(TABLE_A)
    (tmp_path / "link.txt").symlink_to(file)
    result = cn.cancor(X, Y, data=cn.read(file))
    for name in ("data.txt", "link.txt"):
        with pytest.raises(cn.FileError, match="input file"):
            result.report(tmp_path / name)
    assert file.read_text() == TABLE_A
