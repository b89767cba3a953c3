"""Figures as PNG, drawn without pyplot, so that no window opens and no state is kept."""

import io
from dataclasses import dataclass

from canonica.reports.cells import printable
from canonica.tables import Figure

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


def drawn(figure: Figure, number: int, dpi: int) -> Picture:
    import matplotlib.figure
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    paper = matplotlib.figure.Figure(figure.size, dpi, facecolor="white", layout="constrained")
    canvas, png = FigureCanvasAgg(paper), io.BytesIO()
    figure.draw(paper.add_subplot())
    # savefig would draw twice, and obey the user's settings for cropping and transparency.
    canvas.print_png(png, pil_kwargs={"compress_level": 3})  # type: ignore[no-untyped-call]
    title, caption = printable(figure.title), printable(figure.caption)
    return Picture(number, title, caption, png.getvalue(), figure.size)
