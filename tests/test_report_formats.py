"""One Report in every format: names stay text, numbers survive, and files are written whole."""

import csv
import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import docx
import lxml.html
import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from python_calamine import CalamineWorkbook

import canonica as cn
from canonica.reports import shortening
from canonica.reports.formats import save_report
from canonica.tables import Bullets, Caution, Code, Column, Figure, Finding, Heading, Report, Table

from helpers import close, related_sets

AWKWARD = ["<script>x</script>", "=1+1", "$a_b$ & 5%", "Température (°C)"]
WORSE = [
    "a|b \\ `c` *d* _e_",
    "[x](y) #1 ~^ {z}",
    "<r>x</r>",
    "http://a.invalid",
    "身長 Ж ω",
    "1. --x",
]
CONTROL, CONTROL_SHOWN = "bell\x07\nline\uffff", r"bell\x07\nline\uffff"
SHOWN = [*AWKWARD, *WORSE, CONTROL_SHOWN]


def figure(height):
    return Figure(AWKWARD[0], AWKWARD[2], lambda ax: ax.plot([0, height]), (1.5, 1.2))


def everywhere():
    """Each name in each place where text can stand."""
    blocks = [figure(1)]
    for name in [*AWKWARD, *WORSE, CONTROL]:
        columns = [Column(name, [0.5], group=name, marked=[True]), Column("t", [name], "text")]
        table = Table(name, [Column(name, [name], "text")], columns, [name])
        blocks += [Heading(name), Finding(name), name, Caution(name), Bullets([name]), table]
        blocks.append(Code(name))
    return Report(AWKWARD[0], blocks)


def saved(report, file):
    save_report(report, file)
    return file


def as_html(file):
    text = file.read_text("utf-8")
    if file.suffix == ".md":
        text = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    return lxml.html.fromstring(text)


def sheets(file):
    book = CalamineWorkbook.from_path(file)
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    }


def cells(file):
    if file.suffix == ".docx":
        tables = docx.Document(file).tables
        return [cell.text for table in tables for row in table.rows for cell in row.cells]
    if file.suffix == ".xlsx":
        return [cell for rows in sheets(file).values() for row in rows for cell in row]
    return [cell.text_content() for cell in as_html(file).xpath("//td | //th")]


@pytest.mark.parametrize("suffix", [".html", ".md"])
def test_names_are_not_markup(tmp_path, suffix):
    page = as_html(saved(everywhere(), tmp_path / f"r{suffix}"))
    for tag in ("h2", "p", "li", "td", "th"):
        assert set(SHOWN) <= {own.text_content() for own in page.iter(tag)}, tag
    assert not page.xpath("//script | //r | //a[not(starts-with(@href, '#'))]")
    assert AWKWARD[0] in page.xpath("//img/@alt")[0] or suffix == ".md"


def test_names_in_word(tmp_path):
    file = saved(everywhere(), tmp_path / "r.docx")
    assert set(SHOWN) <= set(cells(file))
    assert set(SHOWN) <= {paragraph.text for paragraph in docx.Document(file).paragraphs}


def test_names_in_excel_are_no_formulas_or_links(tmp_path):
    file = saved(everywhere(), tmp_path / "r.xlsx")
    assert set(SHOWN) <= set(cells(file))
    assert len(sheets(file)) == 1 + len(SHOWN)
    with zipfile.ZipFile(file) as archive:
        xml = b"".join(archive.read(name) for name in archive.namelist() if "sheets/" in name)
    assert b"<f>" not in xml
    assert b"hyperlink" not in xml


def test_names_in_text_and_latex(tmp_path):
    text = saved(everywhere(), tmp_path / "r.txt").read_text("utf-8")
    assert all(name in text for name in SHOWN)
    latex = saved(everywhere(), tmp_path / "r.tex").read_text("utf-8")
    assert r"\textless{}script\textgreater{}x" in latex
    assert r"\$a\_b\$ \& 5\%" in latex
    assert not any(name in latex for name in (AWKWARD[0], AWKWARD[2], "\x07"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    saved(everywhere(), tmp_path / "r.tex")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "r.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout


def test_columns_and_levels_through_the_command(run):
    data = related_sets(60)[0].set_axis(AWKWARD, axis=1).assign(group=AWKWARD * 15)
    data.to_csv("odd.csv", index=False)
    line = f"cva odd.csv --x '{AWKWARD[0]}..{AWKWARD[-1]}' --group group --permutations 0"
    for suffix in (".html", ".docx", ".xlsx", ".md", ".json"):
        assert run(f"{line} --out r{suffix} --scores s.csv").code == 0
        if suffix != ".json":
            assert set(AWKWARD) <= set(cells(Path(f"r{suffix}")))
    assert json.loads(Path("r.json").read_text("utf-8"))["variables"] == AWKWARD
    groups = pd.read_csv("s.csv")[["group", "predicted"]].to_numpy()
    assert set(groups.flat) == {*AWKWARD, "'=1+1"} - {"=1+1"}


def test_species_and_levels_in_saved_scores(run):
    species, env = cn.simulate_community()
    species.iloc[:, :4].set_axis(AWKWARD, axis=1).to_csv("species.csv")
    env.rename(columns={"use": "@use"}).to_csv("env.csv")
    assert run("rda species.csv --env env.csv --permutations 0 --scores s.csv").code == 0
    names = {row["name"] for row in csv.DictReader(Path("s.csv").read_text("utf-8").splitlines())}
    assert {AWKWARD[0], "'=1+1", *AWKWARD[2:], "'@use[mown]"} <= names


def test_excel_holds_numbers_at_full_precision(tmp_path):
    fit = cn.cancor(*related_sets())
    fit.report(tmp_path / "r.xlsx")
    found = sheets(tmp_path / "r.xlsx")
    assert max(map(len, found)) <= 31
    rows = next(rows for name, rows in found.items() if name.endswith(" Raw coefficients"))
    values = [row[2:] for row in rows[3:]]
    assert {type(value) for row in values for value in row} == {float}
    close(values, pd.concat([fit.x.coefficients, fit.y.coefficients]), 1e-15)


def numbers(n_rows, n_columns):
    columns = [Column(f"column_{k}", np.arange(n_rows) / 7) for k in range(n_columns)]
    return Report("Title", [Table("Scores", [Column("Site", range(n_rows), "text")], columns)])


def test_a_wide_table_continues_within_the_page(tmp_path):
    document = docx.Document(saved(numbers(3, 20), tmp_path / "r.docx"))
    page, tables = document.sections[0], document.tables
    room = page.page_width - page.left_margin - page.right_margin
    assert all(sum(column.width for column in table.columns) <= room for table in tables)
    headings = [cell.text for table in tables for cell in table.rows[0].cells[1:]]
    assert headings == [f"column_{k}" for k in range(20)]


def test_huge_tables_are_cut_and_say_where_the_rest_is(tmp_path, monkeypatch):
    text = saved(numbers(1_000_000, 2), tmp_path / "r.html").read_text("utf-8")
    assert "first 100 of 1,000,000 rows" in text
    assert "as .json" in text
    assert len(text) < 30_000
    text = saved(numbers(5, 300), tmp_path / "r.md").read_text("utf-8")
    assert "first 24 of 300 columns" in text
    assert "as .xlsx" in text
    monkeypatch.setattr("canonica.reports.excel.SEARCHABLE", replace(shortening.SEARCHABLE, rows=9))
    assert "first 9 of 50 rows" in cells(saved(numbers(50, 1), tmp_path / "r.xlsx"))[-2]


def test_markdown_and_its_figures_are_replaced_together(tmp_path, monkeypatch):
    def files():
        return {own: own.read_bytes() for own in tmp_path.rglob("*") if own.is_file()}

    file, write = tmp_path / "my report.md", Path.write_bytes
    saved(Report("First", [figure(1)]), file)
    (tmp_path / "my report-figures" / "mine.png").write_text("mine")
    before = files()

    def full_disk(path, content):
        if content.startswith(b"#"):
            raise OSError(28, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full_disk)
        for target in (file, tmp_path / "new.md"):
            with pytest.raises(cn.FileError, match="No space"):
                saved(Report("Second", [figure(2)]), target)
    assert files() == before
    assert not (tmp_path / "new-figures").exists()

    [address] = as_html(saved(Report("Second", [figure(2)]), file)).xpath("//img/@src")
    assert set(files()) - set(before) == {tmp_path / address.replace("%20", " ")}
    assert len(files()) == len(before)


def test_a_data_workbook_is_never_overwritten(tmp_path):
    file = saved(numbers(30, 1), tmp_path / "data.xlsx")
    cn.read(file, sheet="1 Scores", header_row=3)
    with pytest.raises(cn.FileError, match="input file"):
        cn.cancor(*related_sets()).report(file)


def test_slow_libraries_wait_until_a_format_needs_them(tmp_path):
    code = (
        "import sys, canonica as cn; data = cn.load_diabetes();"
        "cn.cancor('age', 'ldl', data=data).report('r.tex');"
        "print({'matplotlib', 'docx', 'xlsxwriter', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) == b"set()\n"
