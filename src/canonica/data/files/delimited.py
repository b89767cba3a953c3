"""Text files: CSV, TSV and tables set out with spaces."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
import webencodings

from canonica.data.files.bulk import Layout, read_regular
from canonica.data.files.grid import Grid
from canonica.data.files.head import Row
from canonica.data.files.header import HEAD_ROWS, Header, find_header
from canonica.data.files.totals import is_footnote
from canonica.data.files.wide import is_wide_file, typed_columns
from canonica.errors import FileError, OptionError
from canonica.notes import Note

TINY_CHARACTERS = 16_000
SEPARATORS = ",;\t| "
SNIFFED_LINES, SNIFFED_CHARACTERS = 60, 2_000
BATCH_CELLS = 400_000
SMALL_BYTES = 100_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Start:
    """The beginning of a text file."""

    text: str
    is_whole: bool
    encoding: str
    separator: str
    head: list[Row]


@dataclass(frozen=True)
class Body:
    """How the rows under the header are set out."""

    names: list[str]
    notes: list[Note]
    layout: Layout

    def grid(self, columns: list[pl.Series], places: np.ndarray, mark: str = ".") -> Grid:
        usual_decimal = "." if self.layout.separator in ", " else None
        return Grid(self.names, columns, places, "line", usual_decimal, mark, self.notes)


def read_delimited(
    path: Path, encoding: str | None, header_row: int | None, decimal: str | None
) -> Grid:
    start = read_start(path, encoding)
    head, whole = start.head, start.is_whole
    if whole and _is_triangle(head):
        names = [name.strip() for name in head[0][1]]
        names = [""] * (len(head[-1][1]) - len(names)) + names
        rows = ((place, cells + [""] * (len(names) - len(cells))) for place, cells in head[1:])
        return Grid(names, *as_columns(rows, len(names)), "line")
    body = find_body(start, header_row, decimal)
    width = len(body.names)
    is_wide = is_wide_file(width, len(start.text) if whole else path.stat().st_size)
    # polars does not end a line at a lone carriage return.
    is_sizeable = len(start.text) > TINY_CHARACTERS and not re.search("\r(?!\n)", start.text)
    if not is_wide and (not whole or is_sizeable):
        source: Path | bytes = start.text.encode() if whole else path
        if not whole and start.encoding != "utf-8":
            source = decode(path.read_bytes(), encoding)[0].encode()
        if found := read_regular(source, body.layout):
            return body.grid(*found)
    text = start.text if whole else decode(path.read_bytes(), encoding)[0]
    first = body.layout.first_line
    lines = islice(split_lines(text), first - 1, None)
    cases = split_rows(lines, start.separator, first)
    if is_wide:
        return body.grid(*typed_columns(_of_width(cases, width), decimal, start.separator))
    return body.grid(*as_columns(cases, width))


def read_start(path: Path, encoding: str | None) -> Start:
    with path.open("rb") as file:
        start = file.read(SMALL_BYTES) + b"".join(islice(file, 2 * HEAD_ROWS))
        rest = file.read(1) if path.is_file() else file.read()  # a pipe can be read only once
    whole = not (rest and path.is_file())
    if path.suffix.lower() in (".gz", ".zip", ".bz2", ".xz", ".zst"):
        raise FileError("It is compressed. Unpack it first.")
    text, used = decode(start + rest, encoding, final=whole)
    if "\0" in text:
        raise FileError(
            "It holds null bytes, so it is not a text table. If it is UTF-16, give --encoding "
            "utf-16-le; if it is another format, give it that format's extension."
        )
    separator = _separator(text)
    head = list(islice(split_rows(split_lines(text), separator, strict=False), HEAD_ROWS))
    return Start(text, whole, used, separator, head)


def find_body(start: Start, header_row: int | None, decimal: str | None) -> Body:
    header = find_header(start.head, header_row, "line")
    body = start.head[header.body_start :]
    width = _usual_width(body, len(header.names))
    names, notes = _fit_names(header, body, width)
    sample = [cells for _, cells in body if len(cells) == width]
    return Body(names, header.notes + notes, Layout(start.separator, body[0][0], sample, decimal))


def decode(content: bytes, encoding: str | None, final: bool = True) -> tuple[str, str]:
    """The text, and the name of the encoding that it was in."""
    try:
        with decoding(encoding):
            codec = codecs.lookup(encoding or "utf-8")
            decoder = webencodings.IncrementalDecoder(
                webencodings.Encoding(codec.name, codec), "strict"
            )
            return decoder.decode(content, final), decoder.encoding.name
    except (LookupError, TypeError, AssertionError):  # also codecs that are not for text
        raise OptionError(f"There is no encoding {encoding!r}. Try 'cp1252' or 'utf-8'.") from None


@contextmanager
def decoding(encoding: str | None) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise FileError(
            f"It is not {encoding or 'UTF-8'} text. Give its encoding with --encoding (encoding= "
            "in Python); Excel on Western Windows writes cp1252."
        ) from error


def split_lines(text: str) -> Iterator[str]:
    return (match.group() for match in _LINE.finditer(text))


def _separator(text: str) -> str:
    lines = [
        line.strip(" \r\n") for line in islice(split_lines(text), SNIFFED_LINES) if line.strip()
    ]
    if lines and (stated := re.fullmatch(r'"?sep=(.)"?', lines[0])):  # as Excel reads it
        return stated[1]
    # Scoring is slow, and the first lines may be titles, so long files are sampled from the end.
    count = max(4, SNIFFED_CHARACTERS // max(map(len, lines), default=1))
    # Runs of spaces align a table, and are not empty cells.
    sample = re.sub(" +", " ", "\n".join(lines[:count] + lines[count:][-count:]))
    sample = re.sub(" ?([,;\t|]) ?", r"\1", sample)
    marks = [mark for mark in SEPARATORS if mark in sample]
    if len(marks) < 2:
        return marks[0] or "," if marks else ","

    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    dialects = [SimpleDialect(mark, '"', "") for mark in marks]
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0.0).delimiter)


def split_rows(
    lines: Iterable[str], separator: str, start: int = 1, strict: bool = True
) -> Iterator[Row]:
    """The rows that are not empty. `start` is the number of the first line."""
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


def as_columns(rows: Iterator[Row], width: int) -> tuple[list[pl.Series], np.ndarray]:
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
