"""Figures as PNG, drawn without pyplot, so that no window opens and no state is kept."""

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING

from canonica.reports.cells import printable
from canonica.tables import Figure

if TYPE_CHECKING:
    import matplotlib.figure

SCREEN_DPI, PRINT_DPI = 150, 300


@dataclass(frozen=True)
class Picture:
    number: int
    title: str
    caption: str
    png: bytes
    size: tuple[float, float]
    """Width and height, in inches."""

    @property
    def alt_text(self) -> str:
        return f"{self.title}. {self.caption}"


def on_paper(figure: Figure, dpi: int) -> "matplotlib.figure.Figure":
    import matplotlib.figure
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    paper = matplotlib.figure.Figure(figure.size, dpi, facecolor="white", layout="constrained")
    FigureCanvasAgg(paper)
    figure.draw(paper.add_subplot())
    return paper


def drawn(figure: Figure, number: int, dpi: int) -> Picture:
    canvas, png = on_paper(figure, dpi).canvas, io.BytesIO()
    # savefig would draw twice, and obey the user's settings for cropping and transparency.
    canvas.print_png(png, pil_kwargs={"compress_level": 3})  # type: ignore[attr-defined]
    title, caption = printable(figure.title), printable(figure.caption)
    return Picture(number, title, caption, png.getvalue(), figure.size)
