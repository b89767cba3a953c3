"""Text files: CSV, TSV and tables set out with spaces."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
import webencodings
from clevercsv.consistency import ConsistencyDetector
from clevercsv.dialect import SimpleDialect

from canonica.data.files.grid import Grid
from canonica.data.files.header import HEAD_ROWS, Header, Row, find_header
from canonica.errors import FileError, OptionError
from canonica.notes import Note

SEPARATORS = ",;\t| "
SNIFFED_LINES, SNIFFED_CHARACTERS = 60, 20_000
BATCH_ROWS = 20_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def read_delimited(path: Path, encoding: str | None, header_row: int | None) -> Grid:
    text = _decode(path.read_bytes(), encoding)
    separator = _separator(text)
    head = list(islice(_rows(text, separator, strict=False), HEAD_ROWS))
    header = find_header(head, header_row, "line")
    body = head[header.body_start :]
    width = Counter(len(cells) for _, cells in body).most_common(1)[0][0]
    names, notes = _fit_names(header, body, width)
    columns, places = _columns(_rows(text, separator, strict=True, start=body[0][0]), width)
    usual_decimal = "." if separator in ", " else None
    return Grid(names, columns, places, "line", usual_decimal, header.notes + notes)


def _decode(content: bytes, encoding: str | None) -> str:
    try:
        codec = webencodings.Encoding(encoding, codecs.lookup(encoding or "utf-8"))
        text: str = webencodings.decode(content, codec, errors="strict")[0]
    except LookupError:
        raise OptionError(f"There is no encoding {encoding!r}. Try 'cp1252' or 'utf-8'.") from None
    except UnicodeError as error:
        raise FileError(
            f"It is not {encoding or 'UTF-8'} text. Give its encoding with --encoding (encoding= "
            "in Python); Excel on Western Windows writes cp1252."
        ) from error
    return text


def _lines(text: str) -> Iterator[str]:
    return (match.group() for match in _LINE.finditer(text))


def _separator(text: str) -> str:
    lines = [line.strip(" \r\n") for line in islice(_lines(text), SNIFFED_LINES) if line.strip()]
    # Runs of spaces align a table, and are not empty cells.
    sample = re.sub(" +", " ", "\n".join(lines))
    sample = sample[: max(SNIFFED_CHARACTERS, sum(map(len, lines[:5])))]
    dialects = [SimpleDialect(mark, '"', "") for mark in SEPARATORS if mark in sample]
    if not dialects:
        return ","
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0.0).delimiter)


def _rows(text: str, separator: str, strict: bool, start: int = 1) -> Iterator[Row]:
    """The rows that are not empty, from line `start` on."""
    lines: Iterable[str] = islice(_lines(text), start - 1, None)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    place = start
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield place, cells
            place = start + reader.line_num
    except csv.Error as error:
        raise FileError(
            f"Line {place} cannot be split into fields ({error}). Look for a quotation mark that "
            "is not closed, or text after a closing one."
        ) from error


def _fit_names(header: Header, body: list[Row], width: int) -> tuple[list[str], list[Note]]:
    """One name for each field, where the header has more or fewer fields than the data."""
    names = header.names
    rows = [cells for _, cells in body if len(cells) == width]
    if not any(names[width:]) and not any(any(cells[len(names) :]) for cells in rows):
        return (names + [""] * width)[:width], []
    if len(names) == width - 1 and len({cells[0] for cells in rows}) == len(rows):
        message = "The header is one field short, so the first field of each line is its label."
        return ["", *names], [Note("row_labels", message)]
    place = next(place for place, cells in body if len(cells) == width)
    raise FileError(
        f"The header in line {header.place} has {len(names)} fields, but line {place} has {width}. "
        "Give every column one name, and quote text and numbers that contain the separator."
    )


def _columns(rows: Iterator[Row], width: int) -> tuple[list[pl.Series], np.ndarray]:
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    batches, places = [], []
    while batch := list(islice(rows, BATCH_ROWS)):
        for place, cells in batch:
            if len(cells) != width:
                raise FileError(
                    f"Line {place} has {len(cells)} field{'s' * (len(cells) > 1)} where the others "
                    f"have {width}. Look for a stray or missing separator, or remove the line if "
                    "it is not data."
                )
            places.append(place)
        batches.append(pl.DataFrame([cells for _, cells in batch], schema, orient="row"))
    return pl.concat(batches).get_columns(), np.array(places)
