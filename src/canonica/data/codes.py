"""Spot numbers such as -99 or 999 that were typed to mean "missing", but never declared."""

from collections.abc import Hashable

import numpy as np

from canonica.arrays import BoolArray, FloatArray
from canonica.notes import Note, quote

_REPEATED = [int(digit * length) for digit in "789" for length in range(2, 8)]
_POSITIVE = [9, 97, 98, 997, 998, 9997, 9998, 9.99, 99.9, 99.99, 999.9, 9999.9, *_REPEATED]
USUAL_CODES = frozenset([-8, -7, *_POSITIVE, *(-code for code in _POSITIVE)])


def are_usual_codes(values: FloatArray) -> BoolArray:
    return np.isin(values.round(4), list(USUAL_CODES))


def undeclared_code_note(name: Hashable, values: FloatArray) -> Note | None:
    """A usual code is suspect if it is far from all other values, or the only negative one."""
    is_code = are_usual_codes(values)
    others = values[~is_code & ~np.isnan(values)]
    if not len(others) or (span := np.ptp(others)) == 0:
        return None
    low, high = others.min(), others.max()
    suspects = [
        code
        for code in np.unique(values[is_code]).tolist()
        if not low - span < code < high + span or (code <= -9 and low >= 0)
    ]
    if not suspects:
        return None
    listed = ",".join(f"{code:g}" for code in suspects)
    return Note(
        "undeclared_missing",
        f"{quote(name)} holds {listed}, far outside its other values ({low:g} to {high:g}), and it "
        f"was analysed as a number. If it means missing, use --missing-values {listed} "
        "(missing_values= in cn.read).",
    )
