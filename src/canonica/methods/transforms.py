"""Transforms of a table of abundances. Zeros stay zeros in all but the log-ratios."""

from collections.abc import Callable

import numpy as np

from canonica.arrays import FloatArray, Matrix, is_sparse


def row_totals(table: Matrix) -> FloatArray:
    return np.asarray(table.sum(axis=1, dtype=float))


def scaled_rows(table: Matrix, factors: FloatArray) -> Matrix:
    scaled = table * factors[:, None]
    return scaled.tocsr() if is_sparse(table) else scaled


def profiles(table: Matrix) -> Matrix:
    return scaled_rows(table, 1 / row_totals(table))


def _cellwise(function: np.ufunc) -> Callable[[Matrix], Matrix]:
    def apply(table: Matrix) -> Matrix:
        if not is_sparse(table):
            return function(table, dtype=float)
        result = table.copy()
        result.data = function(table.data, dtype=float)
        return result

    return apply


def _centred_rows(logs: FloatArray) -> FloatArray:
    return logs - logs.mean(axis=1, keepdims=True)


_sqrt, _square, _log1p = map(_cellwise, (np.sqrt, np.square, np.log1p))
TRANSFORMS: dict[str, Callable[[Matrix], Matrix]] = {
    "hellinger": lambda table: _sqrt(profiles(table)),
    "chord": lambda table: scaled_rows(table, row_totals(_square(table)) ** -0.5),
    "total": profiles,
    "sqrt": _sqrt,
    "log1p": _log1p,
    "log": _log1p,
    "presence": _cellwise(np.sign),
    "clr": lambda table: _centred_rows(np.log(table, dtype=float)),
    "clr1p": lambda table: _centred_rows(_log1p(table)),
}
NEED_A_TOTAL = ("hellinger", "chord", "total")
LOG_RATIOS = ("clr", "clr1p")
