"""Make a data set of a table that is read in pieces, in as few passes as its contents allow."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.core.products import NonFiniteError, gram_of
from canonica.core.whitening import whiten
from canonica.data import dataset as choosing
from canonica.data.cells import refuse_extreme
from canonica.data.dataset import NO_VARIABLES, SPECIES, Dataset, Streamed
from canonica.data.factors import with_observed_levels
from canonica.data.frames import as_frame
from canonica.data.inputs import check_options, with_formula
from canonica.data.streams.coding import Coded, Coding, species_part
from canonica.data.streams.levels import find_levels
from canonica.data.streams.pieces import Pieces
from canonica.data.streams.roles import as_pieces, assign_roles, needed, outline
from canonica.data.streams.specimen import column_levels, learn_columns, specimen
from canonica.data.streams.tally import Tally
from canonica.data.variables import Factor, Numeric, Part, Variables
from canonica.data.weights import weights_note
from canonica.errors import DataError, OptionError
from canonica.notes import Note
from canonica.results.fitted import Fitted
from canonica.results.streamed import Link, StreamRows, block_rows, block_total
from canonica.results.whitening import check_shape, check_size

# A shift further than this many standard deviations from a mean is replaced by the mean.
FAR = 10.0
SAMPLED_VALUES = 16
STREAMED = Note(
    "streamed",
    "The rows were streamed and not kept, so whatever needs them in memory is left out: each row's "
    "scores and classification, resampling, and the checks of assumptions and outliers.",
)


@dataclass(frozen=True)
class Stream:
    """A table whose columns and levels are known, before its rows are summed."""

    pieces: Pieces
    coding: Coding
    head: pd.DataFrame


@dataclass(frozen=True)
class Sums:
    tally: Tally
    gram: FloatArray
    precision: FloatArray

    def __add__(self, later: "Sums") -> "Sums":
        precision = np.maximum(self.precision, later.precision)
        return Sums(self.tally + later.tally, self.gram + later.gram, precision)


def open_sets(
    given: dict[str, Any],
    data: Any,
    weight_kind: str,
    missing: str,
    max_missing: float | None = None,
) -> Stream:
    """As `gather`."""
    check_options(given, weight_kind, missing, max_missing)
    if missing == "em":
        raise OptionError("missing='em' needs the rows in memory. Use 'drop', or fit a sample.")
    pieces = as_pieces(data)
    given = with_formula(given, None if pieces is None else as_frame(outline(pieces), "data"))
    return open_stream(given, pieces, weight_kind, missing)


def open_stream(
    given: dict[str, Any], pieces: Pieces | None, weight_kind: str, missing: str
) -> Stream:
    pieces, roles = assign_roles(given, pieces)
    check_size(len(needed(roles)))
    head = pieces.head()
    levels = column_levels(pieces, {k: own for k, own in roles.items() if k != SPECIES}, head)
    check_size(len(needed(roles)) + sum(len(own) - 2 for own in levels.values()))
    example = specimen(head, levels)
    tables = {"covariates": NO_VARIABLES} | {
        name: Variables([species_part(role, head[:1]).take(np.arange(0))], 0, named=role.named)
        if name == SPECIES
        else learn_columns(name, role, example)
        for name, role in roles.items()
    }
    categories = {name: own.tolist() for name, own in levels.items() if own.dtype == "category"}
    return Stream(pieces, Coding(roles, tables, categories, missing, weight_kind), head)


def with_groups(stream: Stream, role: str, as_groups: Callable[[Numeric], Factor]) -> Stream:
    """One numeric column becomes a factor, whose codes take a pass to find."""
    own, table = stream.coding.roles[role], stream.coding.tables[role]
    if table.factors:
        return stream
    name = table.sources[0]
    levels = find_levels(stream.pieces.only(list(own.columns)), own.read, {name})
    codes = levels[name].to_numpy() if levels else np.empty(0)
    factor = replace(as_groups(Numeric([name], codes[:, None])), name=name)
    tables = stream.coding.tables | {role: replace(table, parts=[factor])}
    return replace(stream, coding=replace(stream.coding, tables=tables))


def whiten_stream(
    stream: Stream, too_few_rows: Callable[..., DataError], max_missing: float | None = None
) -> Fitted:
    dataset, rows, gram = sum_stream(stream, max_missing)
    sizes = check_shape(dataset, too_few_rows)
    return Fitted(dataset, rows, whiten(rows, sizes[0], sizes[1:], gram))


def sum_stream(
    stream: Stream,
    max_missing: float | None = None,
    empty_row_notes: Callable[..., list[Note]] | None = None,
) -> tuple[Dataset, StreamRows, FloatArray | None]:
    """With the cross-products, unless those of the first pass will not do."""
    coding, notes = stream.coding, list[Note]()
    rows, sums = _first_pass(stream, coding)
    if max_missing is not None:
        gaps, n_read = sums.tally.gaps, sums.tally.n_read
        tables = choosing.without_emptiest(
            coding.tables,
            lambda own: {name: gaps[name] / n_read for name in own.sources},
            max_missing,
            notes,
        )
        if notes:
            rows, sums = _first_pass(stream, coding := replace(coding, tables=tables))
    tally, are_frequencies = sums.tally, coding.weight_kind == "frequency"
    notes = [*tally.notes, *notes]
    if empty_row_notes and (empty := tally.left_out.get("empty_rows")):
        notes += empty_row_notes(empty, len(empty) == tally.n_read)
    counts = {name: tally.gaps[name] for own in coding.roles for name in coding.tables[own].sources}
    notes += choosing.incomplete_notes(tally.left_out["incomplete_rows"], tally.n_read, counts)
    n = round(tally.weight) if are_frequencies else tally.n_kept
    if is_weighted := "weights" in coding.tables:
        notes += choosing.zero_weight_notes(tally.left_out["zero_weights"], tally.n_kept)
        notes.append(weights_note(coding.weight_kind, n))
    if not n:
        raise DataError("Every row is incomplete or empty. Check the table.")

    sets, observed = _described(coding.sets, tally, _sample(stream.head, coding), notes)
    designs = {name: own.design for name, own in coding.roles.items() if own.design}
    streamed = Streamed(tally.n_read - tally.n_kept, is_weighted, [*tally.cases.values()])
    dataset = Dataset(
        sets, pd.Index([]), n, [*notes, STREAMED], None, None, are_frequencies, designs=designs
    )
    dataset = replace(dataset, streamed=streamed)
    for name, column in dataset.numeric_columns():
        refuse_extreme(name, column)
    return dataset, *_settled(rows, sums, observed, n)


def _first_pass(stream: Stream, coding: Coding) -> tuple[StreamRows, Sums]:
    """The first rows give the shift. One that is among the values leaves a constant exactly 0."""
    width = sum(own.width for own in coding.sets.values())
    check_size(width)
    first, shift = next(coding.code(stream.head)), np.zeros(width)
    if len(first.labels):
        values = np.hstack([own[:] for own in first.columns], dtype=float)
        shift = np.quantile(values, 0.5, axis=0, method="lower")
        if first.weights is not None and coding.weight_kind != "frequency":
            coding = replace(coding, weight_scale=1 / first.weights.max())
    rows = StreamRows(Link(stream.pieces), coding, shift, np.zeros(width))
    return rows, rows.fold(partial(_sums, coding, shift), operator.add, "Reading")


def _sums(coding: Coding, shift: FloatArray, coded: Coded) -> Sums:
    try:
        gram = block_total(coded, shift, gram_of)
    except NonFiniteError:
        for part in Variables(coded.parts, 0).numerics:
            for name, column in zip(part.names, part.values.T, strict=True):
                refuse_extreme(name, column)
        raise
    tally = Tally.of(coded, coding.weight_kind == "frequency").noting(coded.notes)
    return Sums(tally, gram, block_rows(coded, shift).precision)


def _sample(head: pd.DataFrame, coding: Coding) -> list[np.ndarray]:
    """A few values of each numeric column."""
    parts = Variables(next(coding.code(head)).parts, 0).numerics
    return [column for part in parts for column in part.values[:SAMPLED_VALUES].T]


def _described(
    sets: dict[str, Variables], tally: Tally, sample: list[np.ndarray], notes: list[Note]
) -> tuple[dict[str, Variables], dict[int, Factor]]:
    """The sets with landmarks for values, and the factors that lose levels, by position."""
    landmarks = (np.append(*own) for own in zip(tally.landmarks(), sample, strict=True))
    described, observed, position = {}, {}, 0
    for role, table in sets.items():
        parts: list[Part] = []
        for part in table.parts:
            if isinstance(part, Numeric):
                parts += [Numeric([name], next(landmarks)[:, None]) for name in part.names]
            else:
                each_once = replace(part, codes=np.arange(len(part.levels)))
                factor, found = with_observed_levels(each_once, tally.cases[position])
                if factor is not each_once:
                    observed[position] = factor
                parts.append(factor)
                notes += found
            position += 1
        described[role] = replace(table, parts=parts)
    return described, observed


def _settled(
    rows: StreamRows, sums: Sums, observed: dict[int, Factor], n: int
) -> tuple[StreamRows, FloatArray | None]:
    """The weights add up to n, unseen levels have no column, and the shift is near the means."""
    scale = n / sums.tally.weight
    gram = sums.gram * scale
    offsets, squares = gram[0, 1:] / n, gram.diagonal()[1:] / n
    is_far = offsets**2 > FAR**2 * (squares - offsets**2)
    coding = replace(rows.coding, weight_scale=rows.coding.weight_scale * scale, observed=observed)
    parts = [part for table in coding.sets.values() for part in table.parts]
    kept = np.concatenate(
        [
            observed[position].codes[1:] > 0 if position in observed else [True] * len(part.names)
            for position, part in enumerate(parts)
        ]
    ).astype(bool)
    shift = np.where(is_far, rows.shift + offsets, rows.shift)
    settled = StreamRows(rows.link, coding, shift[kept], sums.precision[kept])
    columns = np.append(True, kept)
    return settled, None if is_far[kept].any() else gram[np.ix_(columns, columns)]
