"""Each row's scores as tables for a file: one table, or one for each piece of a stream."""

from collections.abc import Iterable, Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray
from canonica.core.blocks import ArrayRows
from canonica.methods import variates
from canonica.reports.records import render_csv
from canonica.reports.saving import checked_destination, drafting
from canonica.results.ordinations.ordination_output import all_scores

if TYPE_CHECKING:
    from canonica.data.streams.coding import Coded
    from canonica.results.cancor import CancorResult
    from canonica.results.cva import CvaResult
    from canonica.results.ordinations.model import Model, Scaling, Scores


def save_scores(path: str | PathLike[str], tables: Iterable[pd.DataFrame]) -> None:
    with drafting(checked_destination(path, [".csv"])) as draft:
        write_tables(draft, tables)


def write_tables(file: Path, tables: Iterable[pd.DataFrame]) -> None:
    with file.open("wb") as opened:
        for number, table in enumerate(tables):
            opened.write(render_csv(table, header=not number).encode(errors="backslashreplace"))


def cancor_scores(fit: "CancorResult") -> Iterator[pd.DataFrame]:
    if isinstance(rows := fit._fitted.rows, ArrayRows):
        yield both_scores(fit)
    else:
        names = [f"{role}_{name}" for role in "xy" for name in fit.x._functions]
        both = np.hstack([fit.x._combinations, fit.y._combinations])
        yield from rows.scores(both, partial(_labelled, names))


def both_scores(fit: Any) -> pd.DataFrame:
    return pd.concat([fit.x.scores.add_prefix("x_"), fit.y.scores.add_prefix("y_")], axis=1)


def cva_scores(fit: "CvaResult") -> Iterator[pd.DataFrame]:
    rows = fit._fitted.rows
    classify = partial(_classified, fit._levels, fit._variates.centroids, fit._prior_values)
    if isinstance(rows, ArrayRows):
        table = classify(fit.scores, fit._members.codes)
        yield table.assign(leave_one_out=fit.leave_one_out_predictions.array)
    else:
        label = partial(_with_groups, fit._functions.tolist(), classify)
        yield from rows.scores(fit._variates.scores, label)


def ordination_scores(model: "Model", scaling: "Scaling | None") -> Iterator[pd.DataFrame]:
    """One long table, by kind. A stream's two kinds of site score alternate, a piece at a time."""
    n_axes, rows = len(model.axis_table()), model._fit.fitted.rows
    yield _by_kind(all_scores(model, n_axes, scaling))
    if not isinstance(rows, ArrayRows):
        kinds: list[Scores] = ["sites", "fitted_sites"] if model.is_constrained else ["sites"]
        ordination: Any = model
        tables = [ordination._stand_in_scores(kind, scaling, n_axes) for kind in kinds]
        assert model._fit.to_stand_ins is not None
        combinations = model._fit.to_stand_ins @ np.hstack(tables) * np.sqrt(model.n)
        yield from rows.scores(combinations, partial(_of_sites, kinds, tables[0].columns.tolist()))


def _labelled(names: list[str], values: FloatArray, coded: "Coded") -> pd.DataFrame:
    return pd.DataFrame(values, coded.labels, names, copy=False)


def _classified(
    levels: pd.Index, centroids: FloatArray, priors: FloatArray, scores: pd.DataFrame, codes: Any
) -> pd.DataFrame:
    predicted = variates.most_likely(variates.log_odds(scores.to_numpy(), centroids, priors))
    scores.insert(0, "group", pd.CategoricalIndex(pd.Categorical.from_codes(codes, levels)))
    return scores.assign(predicted=pd.Categorical.from_codes(predicted, levels))


def _with_groups(names: list[str], classify: Any, values: FloatArray, coded: "Coded") -> Any:
    groups: Any = coded.parts[-1]
    return classify(_labelled(names, values, coded), groups.codes)


def _of_sites(
    kinds: list["Scores"], names: list[str], values: FloatArray, coded: "Coded"
) -> pd.DataFrame:
    each = zip(kinds, np.hsplit(values, len(kinds)), strict=True)
    return _by_kind({kind: _labelled(names, own, coded) for kind, own in each})


def _by_kind(tables: dict["Scores", pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["kind", "name"]).reset_index("name").astype({"name": str})
