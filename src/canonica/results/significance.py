"""The tests and effect sizes of a set of canonical correlations, as labelled tables."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from canonica.inference import effect_sizes
from canonica.inference.parametric import Roots, overall_tests, peel_away
from canonica.inference.tails import p_value
from canonica.results.labels import function_index

LOG_10 = math.log(10)


def sequential_table(roots: Roots) -> pd.DataFrame:
    steps = peel_away(roots)
    columns = {
        "correlation": roots.correlations,
        "wilks_lambda": np.exp(steps.log_lambda),
        "rao_f": steps.f,
        "rao_df1": steps.df1,
        "rao_df2": steps.df2,
        "rao_p": p_value(steps.f_log_p),
        "bartlett_chi2": steps.bartlett,
        "bartlett_df": steps.df1,
        "bartlett_p": p_value(steps.bartlett_log_p),
        "bartlett_lawley_chi2": steps.lawley,
        "bartlett_lawley_p": p_value(steps.lawley_log_p),
        "rao_log10_p": steps.f_log_p / LOG_10,
        "bartlett_log10_p": steps.bartlett_log_p / LOG_10,
        "bartlett_lawley_log10_p": steps.lawley_log_p / LOG_10,
    }
    return pd.DataFrame(columns, function_index(len(steps.f)))


def multivariate_table(roots: Roots) -> pd.DataFrame:
    table = with_p_columns(overall_tests(roots, peel_away(roots)))
    table["note"] = table.pop("note")
    return table


def with_p_columns(tests: Mapping[str, Any]) -> pd.DataFrame:
    """One row for each record, with its `log_p` as p and as a decimal logarithm."""
    table = pd.DataFrame([vars(test) for test in tests.values()], list(tests))
    log_p = table.pop("log_p").to_numpy()
    return table.assign(p=p_value(log_p), log10_p=log_p / LOG_10)


def effect_size_table(roots: Roots) -> pd.DataFrame:
    steps = peel_away(roots)
    shrunken = effect_sizes.shrunken(roots.unexplained, steps)
    marks = effect_sizes.cohen_marks(steps.rao_root)
    adjusted = effect_sizes.lawley_adjusted(roots)
    columns = {
        "correlation": roots.correlations,
        "r_squared": roots.correlations**2,
        "eigenvalue": roots.eigenvalues,
        "one_minus_lambda": -np.expm1(steps.log_lambda),
        "shrunken_one_minus_lambda": effect_sizes.shrunken(np.exp(steps.log_lambda), steps),
        "share_of_total": effect_sizes.shares_of_total(roots.unexplained, roots.correlations),
        "shrunken_r_squared": shrunken,
        **{f"cohen_{name}": mark for name, mark in marks.items()},
        "size": effect_sizes.size_labels(shrunken, marks),
        "adjusted_correlation": adjusted.values,
        "standard_error": adjusted.standard_errors,
        "note": [reason and f"no adjusted correlation: {reason}" for reason in adjusted.reasons],
    }
    return pd.DataFrame(columns, function_index(len(shrunken)))
