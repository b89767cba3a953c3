"""HTML: a page that needs no other file, or a fragment for a notebook."""

from canonica.reports.cells import format_column
from canonica.reports.pictures import SCREEN_DPI
from canonica.reports.templating import filled
from canonica.reports.typesetting import typeset
from canonica.tables import Report


def render_page(report: Report) -> str:
    return filled("page.html", title=report.title, blocks=list(typeset(report, SCREEN_DPI)))


def render_html(report: Report) -> str:
    blocks = typeset(report, format_column=lambda column, _: format_column(column))
    return filled("notebook.html", title=report.title, blocks=blocks)
