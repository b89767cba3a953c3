"""Markdown as GitHub and Pandoc read it, with its figures in a folder beside it."""

import re
from pathlib import Path
from urllib.parse import quote

from canonica.reports.apa import text_runs
from canonica.reports.cells import MARK, code_lines, printable
from canonica.reports.pictures import PRINT_DPI, Picture
from canonica.reports.saving import picture_name, save_with_pictures
from canonica.reports.typesetting import Grid, Strip, Typeset, typeset
from canonica.tables import Bullets, Caution, Code, Heading, Report, Subheading

# Markup anywhere; what would make a link or an emoji; what would start a list or underline.
_SPECIAL = re.compile(r"[\\`*\[\]<>|&$~^#@{]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+=]")


def save_markdown(report: Report, file: Path) -> None:
    blocks, folder = list(typeset(report, PRINT_DPI)), file.with_name(f"{file.stem}-figures")
    parts = [f"# {_escaped(report.title)}", *(_block(block, folder.name) for block in blocks)]
    pictures = {
        picture_name(own.number, own.png): own.png for own in blocks if isinstance(own, Picture)
    }
    save_with_pictures(file, "\n\n".join(parts) + "\n", folder, pictures)


def _block(block: Typeset, folder: str) -> str:
    match block:
        case Heading() | Subheading():
            return f"{'##' if isinstance(block, Heading) else '###'} {_escaped(block)}"
        case Grid():
            return _captioned("Table", block, _table(block), block.note)
        case Picture():
            address = quote(f"{folder}/{picture_name(block.number, block.png)}")
            return _captioned(
                "Figure", block, f"![{_escaped(block.title)}]({address})", block.caption
            )
        case Bullets():
            return "\n".join(f"- {_prose(item)}" for item in block)
        case Code():
            fence = "`" * max([2, *map(len, re.findall("`+", block))]) + "`"
            return "\n".join([fence, *code_lines(block), fence])
        case Caution():
            return f"> **Caution.** {_prose(block)}"
    return _prose(block)


def _captioned(label: str, block: Grid | Picture, body: str, note: str) -> str:
    caption = f"**{label} {block.number}.** *{_escaped(block.title.strip())}*"
    return f"{caption}\n\n{body}" + (f"\n\n*Note.* {_prose(note)}" if note else "")


def _table(grid: Grid) -> str:
    strips = grid.whole.strips
    rows = [
        [_escaped(f"{strip.group} {strip.heading}".strip()) for strip in strips],
        [":--" if strip.is_text else "--:" for strip in strips],
        *([_cell(strip, row) for strip in strips] for row in grid.whole.rows),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(strip: Strip, row: int) -> str:
    cell = _escaped(strip.cells[row]) if strip.is_text else strip.cells[row]
    return f"**{cell}**\\{MARK}" if strip.is_marked(row) else cell


def _prose(text: str) -> str:
    return "".join(
        f"*{piece}*" if is_italic else _escaped(piece) for piece, is_italic in text_runs(text)
    )


def _escaped(text: str) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", printable(text))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)
