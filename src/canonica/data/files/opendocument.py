"""Merged cells of an OpenDocument sheet, which calamine reports only for Excel's formats."""

import re
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Span = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of a first cell and of a last, counted from 0."""


def merged_down(path: Path, sheet: str) -> list[Span]:
    with ZipFile(path) as archive:
        content = archive.read("content.xml")
    if not re.search(rb"number-rows-spanned=.(?!1\D)", content):
        return []
    spans: list[Span] = []
    row = 0
    for _, element in ElementTree.iterparse(BytesIO(content)):
        if element.tag == f"{_TABLE}table-row":
            column = 0
            for cell in element:
                if (height := _count(cell, "rows-spanned")) > 1:
                    spans.append(((row, column), (row + height - 1, column)))
                column += _count(cell, "columns-repeated")
            row += _count(element, "rows-repeated")
            element.clear()
        elif element.tag == f"{_TABLE}table":
            if element.get(f"{_TABLE}name") == sheet:
                break
            spans, row = [], 0
    return spans


def _count(element: ElementTree.Element, what: str) -> int:
    count = element.get(f"{_TABLE}number-{what}", "")
    return int(count) if count.isdecimal() else 1
