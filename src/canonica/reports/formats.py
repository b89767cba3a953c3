"""Save a Report in the format that a file's name asks for. Each library is imported on demand."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from canonica.reports import apa
from canonica.reports.saving import save
from canonica.reports.shortening import SEARCHABLE, shortened
from canonica.reports.text import render_text
from canonica.tables import Block, Report, Table

RENDERERS = {
    ".html": ("html", "render_page"),
    ".docx": ("word", "render_word"),
    ".xlsx": ("excel", "render_excel"),
    ".tex": ("latex", "render_latex"),
}
SUFFIXES = (*RENDERERS, ".md", ".txt")
WITH_FIGURES = (".html", ".docx", ".md")


def save_report(report: Report, file: Path) -> None:
    suffix = file.suffix.lower()
    if suffix == ".md":
        from canonica.reports.markdown import save_markdown

        save_markdown(report, file)
    elif suffix == ".txt":
        blocks = [_with_apa_p(own) for own in shortened(report, SEARCHABLE).blocks]
        save(file, render_text(replace(report, blocks=blocks)) + "\n")
    else:
        module, function = RENDERERS[suffix]
        save(file, getattr(import_module(f"canonica.reports.{module}"), function)(report))


def _with_apa_p(block: Block) -> Block:
    """So that the tables agree with the text around them."""
    if not isinstance(block, Table):
        return block
    columns = [
        replace(own, values=apa.format_column(own, block)) if own.style == "p" else own
        for own in block.columns
    ]
    return replace(block, columns=columns)
