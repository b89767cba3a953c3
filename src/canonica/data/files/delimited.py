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

from canonica.data.files.bulk import Layout, read_regular
from canonica.data.files.grid import Grid
from canonica.data.files.head import Row
from canonica.data.files.header import HEAD_ROWS, Header, find_header
from canonica.data.files.totals import is_footnote
from canonica.errors import FileError, OptionError
from canonica.notes import Note

SEPARATORS = ",;\t| "
SNIFFED_LINES, SNIFFED_CHARACTERS = 60, 2_000
BATCH_CELLS = 400_000
SMALL_BYTES = 100_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def read_delimited(
    path: Path, encoding: str | None, header_row: int | None, decimal: str | None
) -> Grid:
    with path.open("rb") as file:
        start = file.read(SMALL_BYTES) + b"".join(islice(file, 2 * HEAD_ROWS))
        rest = file.read(1) if path.is_file() else file.read()  # a pipe can be read only once
    whole = not (rest and path.is_file())
    text, used = _decode(start + rest, encoding, final=whole)
    if "\0" in text:
        raise FileError(
            "It holds null bytes, so it is not a text table. If it is UTF-16, give --encoding "
            "utf-16-le; if it is another format, give it that format's extension."
        )
    separator = _separator(text)
    head = list(islice(_rows(text, separator, strict=False), HEAD_ROWS))
    if whole and _is_triangle(head):
        names = [name.strip() for name in head[0][1]]
        names = [""] * (len(head[-1][1]) - len(names)) + names
        rows = ((place, cells + [""] * (len(names) - len(cells))) for place, cells in head[1:])
        return Grid(names, *_columns(rows, len(names)), "line")
    header = find_header(head, header_row, "line")
    body = head[header.body_start :]
    width = _usual_width(body, len(header.names))
    names, notes = _fit_names(header, body, width)
    usual_decimal = "." if separator in ", " else None

    found = None
    if not whole:
        source = path if used == "utf-8" else _decode(path.read_bytes(), encoding)[0].encode()
        sample = [cells for _, cells in body if len(cells) == width]
        layout = Layout(separator, body[0][0], sample, decimal)
        found = read_regular(source, layout)
    if found is None:
        text = text if whole else _decode(path.read_bytes(), encoding)[0]
        found = *_columns(_rows(text, separator, strict=True, start=body[0][0]), width), "."
    columns, places, mark = found
    return Grid(names, columns, places, "line", usual_decimal, mark, header.notes + notes)


def _decode(content: bytes, encoding: str | None, final: bool = True) -> tuple[str, str]:
    """The text, and the name of the encoding that it was in."""
    try:
        codec = codecs.lookup(encoding or "utf-8")
        decoder = webencodings.IncrementalDecoder(
            webencodings.Encoding(codec.name, codec), "strict"
        )
        text = decoder.decode(content, final)
    except (LookupError, TypeError, AssertionError):  # also codecs that are not for text
        raise OptionError(f"There is no encoding {encoding!r}. Try 'cp1252' or 'utf-8'.") from None
    except UnicodeError as error:
        raise FileError(
            f"It is not {encoding or 'UTF-8'} text. Give its encoding with --encoding (encoding= "
            "in Python); Excel on Western Windows writes cp1252."
        ) from error
    return text, decoder.encoding.name


def _lines(text: str) -> Iterator[str]:
    return (match.group() for match in _LINE.finditer(text))


def _separator(text: str) -> str:
    lines = [line.strip(" \r\n") for line in islice(_lines(text), SNIFFED_LINES) if line.strip()]
    if lines and (stated := re.fullmatch(r'"?sep=(.)"?', lines[0])):  # as Excel reads it
        return stated[1]
    # Scoring is slow, and the first lines may be titles, so long files are sampled from the end.
    count = max(4, SNIFFED_CHARACTERS // max(map(len, lines), default=1))
    # Runs of spaces align a table, and are not empty cells.
    sample = re.sub(" +", " ", "\n".join(lines[:count] + lines[count:][-count:]))
    sample = re.sub(" ?([,;\t|]) ?", r"\1", sample)
    dialects = [SimpleDialect(mark, '"', "") for mark in SEPARATORS if mark in sample]
    if len(dialects) < 2:
        return dialects[0].delimiter or "," if dialects else ","
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0.0).delimiter)


def _rows(text: str, separator: str, strict: bool, start: int = 1) -> Iterator[Row]:
    """The rows that are not empty, from line `start` on."""
    lines: Iterable[str] = islice(_lines(text), start - 1, None)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    else:  # spaces after a closing quote are stray, not text
        padding = re.compile(f'" +(?=[{re.escape(separator)}\r\n]|$)')
        lines = (padding.sub('"', line) if '" ' in line else line for line in lines)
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


def _is_triangle(head: list[Row]) -> bool:
    """Whether this is the lower half of a correlation matrix, with no separators for the rest."""
    lengths = [len(cells) for _, cells in head[1:]]
    is_square = len(lengths) > 2 and len(head[0][1]) - len(lengths) in (0, 1)
    return (
        is_square
        and lengths == list(range(lengths[0], lengths[0] + len(lengths)))
        and lengths[-1] >= len(head[0][1])
    )


def _usual_width(body: list[Row], header_width: int) -> int:
    widths = Counter(len(cells) for _, cells in body)
    return max(widths, key=lambda width: (widths[width], width == header_width))


def _fit_names(header: Header, body: list[Row], width: int) -> tuple[list[str], list[Note]]:
    """One name for each field, where the header has more or fewer fields than the data."""
    names = header.names
    rows = [cells for _, cells in body if len(cells) == width]
    if not any(names[width:]) and not any("".join(cells[len(names) :]).strip() for cells in rows):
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
    rows = _of_width(rows, width)
    while batch := list(islice(rows, 1 + BATCH_CELLS // width)):
        places += [place for place, _ in batch]
        columns = zip(*(cells for _, cells in batch), strict=True)
        batches.append(pl.DataFrame(dict(zip(schema, columns, strict=True)), schema))
    return pl.concat(batches).get_columns(), np.array(places)


def _of_width(rows: Iterator[Row], width: int) -> Iterator[Row]:
    """Refuse a ragged row, unless only footnotes follow it and it is one too."""
    short = None
    for place, cells in rows:
        if len(cells) == width and not short:
            yield place, cells
        elif is_footnote(cells):
            short = short or (place, len(cells))
            yield place, [",".join(cells).rstrip(",")] + [""] * (width - 1)
        else:
            place, count = short or (place, len(cells))
            raise FileError(
                f"Line {place} has {count} field{'s' * (count > 1)} where the others have {width}. "
                "Look for a stray or missing separator, or remove the line if it is not data."
            )
