"""HTML for notebooks. The template escapes every value, so a name stays text."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from canonica.reports import cells
from canonica.tables import Heading, Report


def render_html(report: Report) -> str:
    return _template().render(report=report, cells=cells)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("canonica.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["heading"] = lambda block: isinstance(block, Heading)
    return environment.get_template("report.html")
