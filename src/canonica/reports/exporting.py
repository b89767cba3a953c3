"""Figures as files of their own, in the formats that journals ask for."""

import io
import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from canonica.errors import check_choice
from canonica.reports.cells import printable
from canonica.reports.pictures import PRINT_DPI, drawn, on_paper
from canonica.reports.saving import checked_folder, save_together
from canonica.tables import Figure

FIGURE_FORMATS = ("pdf", "svg", "png", "tiff")
LINE_ART_DPI = 600
CAPTIONS = "figure-captions.txt"
# matplotlib reads these only from rcParams, so they hold just while a file is written.
VECTOR_SETTINGS: dict[Any, Any] = {
    "pdf.fonttype": 42,  # TrueType: publishers refuse the default, Type 3
    "pdf.use14corefonts": False,
    "svg.fonttype": "path",
    "svg.hashsalt": "canonica",
    "svg.image_inline": True,
    "savefig.bbox": "standard",
    "savefig.transparent": False,
}
UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def export_figures(
    figures: Sequence[Figure], path: str | PathLike[str], file_format: str
) -> list[Path]:
    """They are numbered as in the report, and all are drawn before any is written."""
    check_choice("format", file_format, FIGURE_FORMATS)
    folder, files, captions = checked_folder(path), {}, []
    for number, figure in enumerate(figures, 1):
        words = re.findall("[a-z0-9]+", figure.title.lower())
        name = "-".join(["figure", str(number), *words])[:80]
        files[f"{name}.{file_format}"] = _rendered(figure, file_format)
        captions.append(printable(f"Figure {number}. {figure.title}. {figure.caption}") + "\n")
    save_together(folder, files | {CAPTIONS: "\n".join(captions).encode()})
    return [folder / name for name in files]


def _rendered(figure: Figure, file_format: str) -> bytes:
    from matplotlib import rc_context
    from PIL import Image

    content = io.BytesIO()
    if file_format in UNDATED:
        paper, metadata = on_paper(figure, PRINT_DPI), UNDATED[file_format]
        with rc_context(VECTOR_SETTINGS):
            paper.savefig(
                content, format=file_format, dpi=LINE_ART_DPI, facecolor="white", metadata=metadata
            )
        return content.getvalue()
    png = drawn(figure, 0, LINE_ART_DPI).png
    if file_format == "png":
        return png
    opaque = Image.open(io.BytesIO(png)).convert("RGB")
    opaque.save(content, "tiff", compression="tiff_lzw", dpi=(LINE_ART_DPI, LINE_ART_DPI))
    return content.getvalue()
