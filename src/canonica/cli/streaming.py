"""When the command streams its file, and how it then names and chooses the rows."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

import canonica as cn
from canonica.api.reading import STREAMED_KINDS, matching_files
from canonica.cli.filters import compared, filtered_pieces
from canonica.cli.joining import id_column, with_row_names
from canonica.cli.loading import Loaded, with_factors
from canonica.cli.options import Reading, Streaming
from canonica.cli.sites import site_column
from canonica.data.files.opening import kind_of
from canonica.errors import OptionError
from canonica.reports.cells import printable

LARGE_BYTES = 200e6
# Cross-products of more species than this take longer than the table does in memory.
MOST_SPECIES = 1_000


def streamed(
    file: Path,
    reading: Reading,
    mode: Streaming,
    needs_rows: dict[str, object],
    of_species: bool = False,
) -> Loaded | None:
    """None if the file is to be read whole. `needs_rows` has the options that would need that."""
    if mode == "never":
        return None
    files = matching_files(file.expanduser())
    needs_rows = needs_rows | {
        "A file that is not text or Parquet": any(
            kind_of(own) not in STREAMED_KINDS for own in files
        ),
        "--sheet": reading.sheet or reading.second_sheet,
        "--numeric": reading.numeric,
    }
    reason = next((option for option, given in needs_rows.items() if given), None)
    if reason and mode == "always":
        raise OptionError(
            f"{reason} needs the rows in memory. Leave it out, or use --stream never."
        )
    size = sum(own.stat().st_size for own in files if own.is_file())
    if reason or (mode == "auto" and size < LARGE_BYTES and len(files) == 1):
        return None

    scan = cn.scan(files, **reading.of_any_table)
    head = scan.head()
    if mode == "auto" and of_species and head.shape[1] > MOST_SPECIES:
        return None
    own_id = site_column(head) if of_species and not reading.id else id_column(head, reading.id)
    loaded = Loaded(head, [{name: name for name in map(str, head) if name != own_id}])
    scan = scan.through(_each(partial(with_row_names, column=own_id)), [own_id] if own_id else [])
    if conditions := reading.where:
        scope = loaded.scope("where")
        columns = [name for own in conditions if (name := compared(own, scope))]
        scan = scan.through(partial(filtered_pieces, conditions, scope), columns)
    if factors := loaded.scope("factors").names(reading.factors or []):
        scan = scan.through(_each(partial(with_factors, names=factors)), factors)
    message = f"Streaming {size / 1e6:,.1f} MB from '{file}'. --stream never reads it into memory."
    print(printable(message), file=sys.stderr)
    return replace(loaded, scan=scan)


def _each(
    change: Callable[[pd.DataFrame], pd.DataFrame],
) -> Callable[[Iterator[pd.DataFrame]], Iterator[pd.DataFrame]]:
    return lambda pieces: map(change, pieces)
