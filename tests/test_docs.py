"""Every example in the manual runs."""

import re

import pytest

import canonica as cn
from canonica.cli import app

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples(page, run):
    data = cn.load_diabetes().rename_axis("patient")
    data.to_csv("study.csv", index=False)
    data.iloc[:, :4].to_csv("body.csv")
    data.iloc[:, 4:].to_csv("blood.csv")
    data.corr().to_csv("correlations.csv")
    for table, name in zip(cn.simulate_community(), ("species.csv", "env.csv"), strict=True):
        table.to_csv(name)
    names = {}
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        for line in re.findall(r"^canonica (.*)", code.replace("\\\n", ""), re.MULTILINE):
            outcome = run(line)
            assert outcome.code == 0, outcome.err


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_readmes_table_is_what_its_example_prints():
    fit = cn.cancor(["age", "sex", "bmi"], ["ldl", "hdl", "glucose"], data=cn.load_diabetes())
    shown = re.search(r"```text\n(.*?)```", PAGES[0].read_text("utf-8"), re.DOTALL)[1]
    assert shown in fit.interpretation(functions=1).summary()


def test_the_reference_names_every_function_and_verb():
    api, command = ((ROOT / "docs" / page).read_text("utf-8") for page in ("api.md", "command.md"))
    assert [name for name in cn.__all__ if f"`{name}" not in api] == []
    assert [
        verb for verb in app if verb[0] != "-" and f"`{verb.replace('_', '-')}`" not in command
    ] == []
