"""Check the penalties and kernels that a caller asks for."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, cast

import numpy as np
import pandas as pd

from canonica.data.dataset import Dataset
from canonica.errors import OptionError, check_choice, check_count
from canonica.inference.tuning import Penalty

Penalties = tuple[Penalty, Penalty]
KERNELS = ("rbf", "polynomial", "linear")
MOST_CANDIDATES, HIGHEST_DEGREE = 50, 10
EXACT_ROWS, USUAL_LANDMARKS = 1_000, 500


def shrinkages(given: Any) -> Penalties:
    """Candidates run from the strongest penalty to the weakest, so that a tie goes to the first."""
    found = []
    for own in _pair("shrinkage", given):
        penalty = _penalty("shrinkage", own, ("cv", "ledoit_wolf"))
        if not isinstance(penalty, str):
            if not 0 <= penalty[0] <= penalty[-1] <= 1:
                raise OptionError(f"shrinkage must be from 0 to 1, not {own!r}.")
            penalty = penalty[::-1]
        found.append(penalty)
    return found[0], found[1]


def has_zero(penalties: Penalties) -> bool:
    return any(not isinstance(own, str) and 0 in own for own in penalties)


def sparsities(n_selected: Any, l1_bound: Any, dataset: Dataset) -> Penalties:
    if n_selected is not None and l1_bound is not None:
        raise OptionError("Give n_selected or l1_bound, not both: each sets the penalty.")
    option, given = ("n_selected", n_selected) if l1_bound is None else ("l1_bound", l1_bound)
    found = []
    for role, own in zip("xy", _pair(option, "cv" if given is None else given), strict=True):
        found.append(penalty := _penalty(option, own, ("cv",)))
        width = dataset.sets[role].width
        for value in () if isinstance(penalty, str) else penalty:
            if l1_bound is None:
                check_count(f"n_selected for {role}", value if value % 1 else int(value), 1, width)
            elif value < 1:
                raise OptionError(
                    f"An l1_bound of {value:g} cannot be met: weights of length 1 have an L1 norm "
                    f"of at least 1. For {role}, give from 1 (one variable) to "
                    f"{math.sqrt(width):.3g} (all {width:,}), or use n_selected."
                )
    return found[0], found[1]


def kernel_kinds(given: Any, penalties: Penalties) -> tuple[str, str]:
    kinds = _pair("kernel", given)
    for kind, penalty in zip(kinds, penalties, strict=True):
        check_choice("kernel", kind, KERNELS)
        if kind != "linear" and penalty == "ledoit_wolf":
            raise OptionError("'ledoit_wolf' needs a linear kernel. Use shrinkage='cv'.")
        if kind == "rbf" and has_zero((penalty, penalty)):
            raise OptionError(
                "Without shrinkage, an RBF kernel fits any numbers perfectly. Give a shrinkage "
                "above 0, or 'cv'."
            )
    return kinds


def gammas(given: Any, kinds: tuple[str, str]) -> tuple[float | None, float | None]:
    pair = _pair("gamma", given)
    for own in pair:
        if own is not None and not (_is_number(own) and own > 0):
            raise OptionError(f"gamma must be a number above 0, not {own!r}.")
    idle = [own is not None and kind == "linear" for own, kind in zip(pair, kinds, strict=True)]
    if any(idle) if _is_list(given) else all(idle):
        raise OptionError("gamma does not apply to a linear kernel. Leave it out.")
    x, y = (None if own is None else float(own) for own in pair)
    return x, y


def polynomial_degree(given: int | None, kinds: tuple[str, str]) -> int:
    if given is None:
        return 2
    if "polynomial" not in kinds:
        raise OptionError("degree applies only to kernel='polynomial'. Leave it out.")
    check_count("degree", given, 1, HIGHEST_DEGREE)
    return int(given)


def landmark_count(given: int | None, kinds: tuple[str, str], n: int) -> int | None:
    """None for an exact kernel."""
    if given is None:
        return None if n <= EXACT_ROWS else USUAL_LANDMARKS
    if set(kinds) == {"linear"}:
        raise OptionError("A linear kernel is exact at any size. Leave n_landmarks out.")
    check_count("n_landmarks", given, 2, 10**9)
    return int(given) if given < n else None


def _pair(option: str, given: Any) -> tuple[Any, Any]:
    if not _is_list(given):
        return given, given
    if len(given) != 2:
        listing = f" For a list of candidates, write {option}=(candidates, candidates)."
        raise OptionError(
            f"{option} takes one value, or a pair for x and y, not {len(given):,}."
            + listing * (option not in ("kernel", "gamma"))
        )
    if isinstance(given, pd.Series) and set(given.index) == {"x", "y"}:
        return given["x"], given["y"]
    x, y = given
    return x, y


def _penalty(option: str, given: Any, rules: Sequence[str]) -> Penalty:
    if isinstance(given, str) and given in rules:
        return cast(Penalty, given)
    values = list(given) if _is_list(given) else [given]
    if not values or not all(map(_is_number, values)):
        named = " or ".join(map(repr, rules))
        raise OptionError(f"{option} must be a number or {named}, not {given!r}.")
    if len(values) > MOST_CANDIDATES:
        raise OptionError(
            f"{option} has {len(values):,} candidates for one set, and the limit is "
            f"{MOST_CANDIDATES}. Space them more widely."
        )
    return tuple(sorted(set(map(float, values))))


def _is_list(given: Any) -> bool:
    is_array = isinstance(given, np.ndarray) and given.ndim > 0
    return is_array or isinstance(given, list | tuple | range | pd.Series | pd.Index)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
