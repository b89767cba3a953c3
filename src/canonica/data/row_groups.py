"""Labels that put the rows of a fit into blocks or groups."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from canonica.arrays import IntArray
from canonica.data.dataset import Dataset
from canonica.data.factors import refuse_two_spellings
from canonica.data.frames import as_frame, column_names
from canonica.errors import DataError
from canonica.notes import preview, quote


def group_codes(given: Any, dataset: Dataset, option: str) -> IntArray:
    """A code from 0 for each kept row, in order of first appearance.

    `given` is the name of a column of the fit's `data`, or has one label for each row.
    """
    column, is_labelled = _column(given, dataset, option)
    labels = dataset.kept_labels
    if is_labelled and dataset.is_labelled and not column.index.equals(dataset.labels):
        if not column.index.is_unique or not labels.isin(column.index).all():
            raise DataError(
                f"{option} must have each row label of the fit, once. Index it as x is."
            )
        column = column.reindex(labels)
    elif len(column) == len(dataset.labels):
        column = column.iloc[dataset.kept]
    elif len(column) != len(labels):
        raise DataError(
            f"{option} has {len(column):,} labels for {len(dataset.labels):,} rows. Give one for "
            "each row."
        )
    if not is_labelled and any(note.code == "paired_by_label" for note in dataset.notes):
        raise DataError(
            f"The rows were paired by label, so give {option} as a labelled series too."
        )

    codes, levels = pd.factorize(column)
    if codes.min() < 0:
        raise DataError(
            f"{option} is missing in row {quote(labels[int(codes.argmin())])}. Fill it in, or "
            "leave the row out of the fit."
        )
    if levels.inferred_type == "string":
        refuse_two_spellings(option, pd.Series(levels))
    return np.asarray(codes, dtype=np.intp)


def _column(given: Any, dataset: Dataset, option: str) -> tuple[pd.Series, bool]:
    frame = dataset.source.frame
    if isinstance(given, list) and frame is not None and (named := column_names(given, frame)):
        if len(named) > 1 and set(named) <= set(frame.names):
            raise DataError(f"{option} takes one column. Combine {preview(named)} into one first.")
        given = named[0] if len(named) == 1 else given
    if isinstance(given, str | int):
        if frame is None:
            raise DataError(
                f"{option} names the column {quote(given)}, but this fit has no data= to look in "
                "(a pickled fit keeps none). Give the labels themselves."
            )
        names: list[Hashable] = [given]
    else:
        frame = as_frame(given, option)
        names = frame.names
    if len(names) != 1:
        raise DataError(f"{option} must be one column of labels, not {len(names):,}.")
    return frame.select(names, option)[names[0]], frame.labels is not None
