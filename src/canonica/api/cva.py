"""`cva`."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from canonica.api.fitting import too_few_rows, whiten_inputs
from canonica.arrays import FloatArray
from canonica.data.factors import DECLARE, as_categorical, as_factor
from canonica.data.frames import as_frame
from canonica.data.inputs import Inputs, gather
from canonica.data.streams.pieces import is_streamed
from canonica.data.variables import Factor, Numeric, Variables
from canonica.errors import DataError, OptionError, check_choice
from canonica.methods.correlation import Pairs, canonical_pairs, exact_relation
from canonica.notes import counted, preview, quote
from canonica.results.cva import CvaResult
from canonica.results.fitted import Fitted
from canonica.results.writing.calls import recorded

# A few fractions may be doses; many are a measurement.
MAX_FRACTIONAL_CODES = 12
LARGEST_CODE = 2.0**53
# Priors typed as 0.33, 0.33, 0.33 are meant to add up to 1.
PRIOR_ROUNDING = 0.025


@recorded
def cva(
    x: Any,
    groups: Any = None,
    *,
    data: Any = None,
    covariates: Any = None,
    priors: "Literal['equal'] | Mapping[Any, float] | pd.Series | None" = None,
    weights: Any = None,
    weight_kind: Literal["analytic", "frequency"] = "analytic",
    missing: Literal["drop", "raise"] = "drop",
) -> CvaResult:
    """Canonical variate analysis: the combinations of measurements that best separate groups.

    Parameters
    ----------
    x
        The measurements: an array or data frame with one row for each case, or column names in
        `data`. Or leave out `groups`, and give a formula: "species ~ length + log(mass) | age".
    groups
        A column name, or one label for each row: text, categories, booleans or numeric codes.
    data
        The data frame that column names refer to. A `scan` or a Dask DataFrame is streamed.
    covariates
        Variables to adjust the measurements for, with slopes that all groups share.
    priors
        How likely each group is before a case is measured: by default its share of the cases, or
        "equal", or a mapping from group to probability. Only classification uses them.
    weights
        A column name, or one weight for each row. Rows of weight 0 are left out.
    weight_kind
        "analytic" weights are inverse variances, and n stays the number of rows. "frequency"
        weights count identical cases, and n is their sum.
    missing
        "drop" leaves out incomplete rows and counts them; "raise" refuses them.

    Raises
    ------
    CanonicaError
        If the data cannot be analysed, or the result would mean nothing.
    """
    check_choice("missing", missing, ("drop", "raise"))
    is_formula = isinstance(x, str) and "~" in x
    if is_formula and data is not None:
        is_formula = x not in (data.columns if is_streamed(data) else as_frame(data, "data").names)
    if groups is None and not is_formula:
        raise DataError(
            "groups is missing. Give a column name or a label for each row, or a formula such as "
            "'group ~ a + b'."
        )
    if is_formula and groups is not None:
        raise OptionError("The formula names the groups before its '~'. Leave groups out.")
    role = "y" if groups is None else "groups"
    given = {"x": x, role: groups, "covariates": covariates, "weights": weights}
    if is_streamed(data, *given.values()):
        fitted = _streamed(given, role, data, weight_kind, missing)
    else:
        fitted = whiten_inputs(_with_groups_as_y(gather(given, data, weight_kind, missing), role))
    _check_ranks(fitted)
    pairs = canonical_pairs(fitted.rows, fitted.whitened)
    _refuse_perfect_separation(fitted, pairs)
    return CvaResult(fitted, pairs, _checked_priors(priors, _groups(fitted).levels))


def _streamed(given: dict[str, Any], role: str, data: Any, *options: Any) -> Fitted:
    from canonica.api.streaming import open_sets, whiten_stream, with_groups

    stream = open_sets(given, data, *options)
    name = _name_of_groups(stream.coding.tables[role])
    fitted = whiten_stream(with_groups(stream, role, partial(_from_codes, name)), too_few_rows)
    sets = dict(fitted.dataset.sets)
    groups = sets.pop(role)
    sets["y"] = replace(groups, parts=[replace(groups.factors[0], name=name)])
    return replace(fitted, dataset=replace(fitted.dataset, sets=sets))


def _name_of_groups(table: Variables) -> Hashable:
    if len(table.sources) != 1:
        raise DataError(
            f"The groups must be one column of labels, not {len(table.sources):,}: "
            f"{preview(table.sources)}. Combine them into one."
        )
    return table.sources[0] if table.named else "group"


def _with_groups_as_y(inputs: Inputs, role: str) -> Inputs:
    """The groups become one factor, whose indicators are the y of a canonical correlation."""
    table = inputs.tables[role]
    name, part = _name_of_groups(table), table.parts[0]
    factor = _from_codes(name, part) if isinstance(part, Numeric) else replace(part, name=name)
    counts = np.bincount(factor.codes + 1)[1:]
    distinct = np.count_nonzero(counts)
    if inputs.weight_kind != "frequency" and distinct > max(0.9 * counts.sum(), 2):
        raise DataError(
            f"{quote(name)} has {distinct:,} different values in {counts.sum():,} rows, so it is "
            "an identifier or a measurement. Give as the groups a column that many rows share."
        )
    tables = dict(inputs.tables) | {role: replace(table, parts=[factor])}
    return replace(inputs, tables={"y" if key == role else key: tables[key] for key in tables})


def _from_codes(name: Hashable, part: Numeric) -> Factor:
    values = part.values[:, 0]
    if values.dtype.kind == "f" and (np.abs(values, dtype=float) > LARGEST_CODE).any():
        raise DataError(
            f"{quote(name)} holds a value that is infinite, or too large to be an exact code. "
            "Correct it, or give the groups as text."
        )
    factor = as_factor(name, as_categorical(pd.Series(values)))
    if len(factor.levels) > MAX_FRACTIONAL_CODES and isinstance(factor.levels[0], float):
        raise DataError(
            f"{quote(name)} has {len(factor.levels):,} different values, with fractions, so it "
            f"looks like a measurement. Cut it into classes, use cancor or, if the values are "
            f"groups, {DECLARE}."
        )
    return factor


def _groups(fitted: Fitted) -> Factor:
    return fitted.dataset.sets["y"].factors[0]


def _check_ranks(fitted: Fitted) -> None:
    dataset, groups = fitted.dataset, _groups(fitted)
    (x, y), z = fitted.whitened.sets, fitted.whitened.covariates
    n, g = dataset.n, len(groups.levels)
    if g < 2:
        raise DataError(
            f"{quote(groups.name)} has only one group, {preview(groups.levels)}, in the "
            f"{counted(n, 'row')} used. Give rows from two groups or more."
        )
    if n - g - z.rank < max(x.rank, 1):
        p, c = dataset.sets["x"].width, dataset.sets["covariates"].width
        covariates = f" and {counted(c, 'covariate')}" if c else ""
        raise DataError(
            f"Too few rows: n = {n:,} for {counted(p, 'variable')}{covariates} in {g:,} groups. "
            f"Any numbers would separate the groups perfectly, so at least {p + c + g:,} rows are "
            "needed. Use fewer variables, fewer groups or more rows."
        )
    if y.rank < g - 1:
        lost = np.setdiff1d(np.arange(y.columns.start, y.columns.stop), y.kept)[0]
        names = _involved(
            fitted, "covariates", fitted.whitened.involved(fitted.whitened.residuals[:, lost])
        )
        if not names:
            raise DataError("A group has almost no weight. Check the weights, or leave it out.")
        raise DataError(
            f"The covariates ({preview(names)}) already tell groups of {quote(groups.name)} "
            "apart, so their effects cannot be separated. Use covariates that vary within groups."
        )
    if x.rank == 0:
        beyond = " beyond what the covariates explain" if z.rank else ""
        raise DataError(
            f"Nothing in x ({preview(dataset.sets['x'].sources)}) varies{beyond} in the {n:,} "
            "rows used. Give x a variable that does."
        )


def _refuse_perfect_separation(fitted: Fitted, pairs: Pairs) -> None:
    if (columns := exact_relation(fitted.whitened, pairs)) is None:
        return
    names = _involved(fitted, "x", columns)
    one = len(names) == 1
    given = ", given the covariates" if _involved(fitted, "covariates", columns) else ""
    raise DataError(
        f"{'' if one else 'A combination of '}{preview(names)} is constant within every group of "
        f"{quote(_groups(fitted).name)}{given}, so it separates them perfectly and has no "
        f"within-group variance to scale by. Remove {'it' if one else 'one of them'} from x."
    )


def _involved(fitted: Fitted, role: str, columns: np.ndarray) -> list[Hashable]:
    """The names of a set's variables among these columns of a block."""
    return fitted.variables(role)[np.isin(fitted.positions(role) + 1, columns)].tolist()


def _checked_priors(priors: Any, levels: list[Hashable]) -> FloatArray | None:
    """In the order of the levels, which may also be named by their text."""
    if priors is None:
        return None
    if isinstance(priors, str) and priors == "equal":
        return np.full(len(levels), 1 / len(levels))
    if not isinstance(priors, Mapping | pd.Series):
        raise OptionError(
            f"priors must be 'equal' or give each group's probability by name, not {priors!r}. "
            "Leave it out for the groups' shares of the cases."
        )
    known: dict[Any, Hashable] = {key: level for level in levels for key in (str(level), level)}
    if unknown := [key for key, _ in priors.items() if key not in known]:
        raise OptionError(
            f"priors names {preview(unknown)}, but the rows used have the groups {preview(levels)}."
            " Give one prior for each of those."
        )
    given = {known[key]: value for key, value in priors.items()}
    for level in levels:
        if level not in given:
            raise OptionError(f"priors lacks the group {quote(level)}. Give every group a prior.")
        if not isinstance(value := given[level], Real) or not 0 < float(value) < math.inf:
            raise OptionError(f"The prior of {quote(level)} must be above 0, not {quote(value)}.")
    values = np.array([given[level] for level in levels], dtype=float)
    if abs(values.sum() - 1) > PRIOR_ROUNDING:
        raise OptionError(f"The priors add up to {values.sum():g}. Make them add up to 1.")
    return values / values.sum()
