"""Word, with tables that can be edited."""

import io
from datetime import UTC, datetime

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Pt, RGBColor
from docx.text.paragraph import Paragraph

from canonica.reports.apa import text_runs
from canonica.reports.cells import code_lines, printable
from canonica.reports.pictures import PRINT_DPI, Picture
from canonica.reports.templating import filled
from canonica.reports.typesetting import PAGE_WIDTH, Grid, Typeset, typeset
from canonica.tables import Bullets, Caution, Code, Heading, Report, Subheading

TEXT_WIDTH, TALLEST_PICTURE = 6.5, 7.5
MOST_STRETCH = 1.5
ROWS_KEPT_TOGETHER = 30
# The size of the type, and the space before and after it, in points.
STYLES = {
    "Normal": (11, 0, 8),
    "Title": (18, 0, 12),
    "Heading 1": (14, 18, 6),
    "Heading 2": (12, 12, 6),
    "Caption": (11, 12, 4),
    "Table Text": (10, 1.5, 1.5),
    "Note": (9.5, 4, 12),
    "Code": (9, 0, 8),
}


def render_word(report: Report) -> bytes:
    document, content = _blank(), io.BytesIO()
    properties = document.core_properties
    properties.title, properties.author, properties.comments = printable(report.title), "", ""
    properties.created = properties.modified = datetime.now(UTC)
    document.add_paragraph(printable(report.title), "Title")
    for block in typeset(report, PRINT_DPI):
        if (
            isinstance(block, Grid)
            and (last := document.paragraphs[-1]).style == document.styles["Normal"]
        ):
            last.paragraph_format.keep_with_next = True  # it introduces the table
        _add(document, block)
    document.save(content)
    return content.getvalue()


def _blank() -> Document:
    document = docx.Document()
    page, styles = document.sections[0], document.styles
    page.left_margin = page.right_margin = Inches(1)
    for name, (size, before, after) in STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style = styles[name]
        # The template's theme fonts would override ours, and its title has a blue rule.
        for setting in style.element.xpath(".//w:rFonts | .//w:pBdr"):
            setting.getparent().remove(setting)
        style.font.name = "Courier New" if name == "Code" else "Times New Roman"
        style.font.size, style.font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.15 if name == "Normal" else 1
    styles["Title"].font.bold, styles["Caption"].font.bold = True, False
    styles["Caption"].paragraph_format.keep_with_next = True
    page.footer.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
    _add_field(page.footer.paragraphs[0], "PAGE", 1)
    return document


def _add(document: Document, block: Typeset) -> None:
    match block:
        case Heading() | Subheading():
            document.add_heading(printable(block), 1 if isinstance(block, Heading) else 2)
        case Grid():
            _add_table(document, block)
        case Picture():
            _add_picture(document, block)
        case Bullets():
            for item in block:
                _write(document.add_paragraph(style="List Bullet"), item)
        case Code():
            document.add_paragraph("\n".join(code_lines(block)), "Code")
        case _:
            paragraph = document.add_paragraph()
            if isinstance(block, Caution):
                paragraph.add_run("Caution. ").bold = True
            _write(paragraph, block)


def _add_table(document: Document, grid: Grid) -> None:
    """Each panel is made as XML in one step: cell by cell, python-docx is far slower."""
    above, panels = _add_caption(document, "Table", grid), grid.whole.split()
    for panel in panels:
        if panel is not panels[0]:
            above = document.add_paragraph(f"Table {grid.number} (continued)", "Caption")
        digits = [strip.width for strip in panel.strips]
        unit = Inches(TEXT_WIDTH).twips / max(sum(digits), PAGE_WIDTH / MOST_STRETCH)
        table = filled(
            "word_table.xml",
            panel=panel,
            widths=[int(width * unit) for width in digits],
            indents=[0] * len(panel.labels) + [100 * own.is_text for own in panel.columns],
            kept_rows=ROWS_KEPT_TOGETHER,
            keep_last=bool(grid.note) and panel is panels[-1],
        )
        above._p.addnext(parse_xml(table))
    _add_note(document, grid.note)


def _add_picture(document: Document, picture: Picture) -> None:
    _add_caption(document, "Figure", picture)
    paragraph, (width, height) = document.add_paragraph(), picture.size
    paragraph.paragraph_format.keep_with_next = True
    width *= min(1, TEXT_WIDTH / width, TALLEST_PICTURE / height)
    shape = paragraph.add_run().add_picture(io.BytesIO(picture.png), Inches(width))
    shape._inline.docPr.set("descr", picture.alt_text)
    _add_note(document, picture.caption)


def _add_caption(document: Document, label: str, block: Grid | Picture) -> Paragraph:
    paragraph = document.add_paragraph(style="Caption")
    paragraph.add_run(f"{label} ").bold = True
    _add_field(paragraph, rf"SEQ {label} \* ARABIC", block.number, "<w:b/>")
    paragraph.add_run(f"\n{block.title}").italic = True
    return paragraph


def _add_field(paragraph: Paragraph, instruction: str, shown: int, look: str = "") -> None:
    """A number that Word keeps up to date, also in the paper that it is pasted into."""
    run = f"<w:r><w:rPr>{look}</w:rPr><w:t>{shown}</w:t></w:r>"
    field = f'<w:fldSimple {nsdecls("w")} w:instr="{instruction}">{run}</w:fldSimple>'
    paragraph._p.append(parse_xml(field))


def _add_note(document: Document, note: str) -> None:
    paragraph = document.add_paragraph(style="Note" if note else "Table Text")
    if note:
        paragraph.add_run("Note. ").italic = True
        _write(paragraph, note)


def _write(paragraph: Paragraph, text: str) -> None:
    for piece, is_italic in text_runs(text):
        paragraph.add_run(piece).italic = is_italic or None
