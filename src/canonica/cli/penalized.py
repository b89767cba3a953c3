"""The verbs `ridge-cancor`, `sparse-cancor` and `kernel-cancor`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import canonica as cn
from canonica.cli.cancor import Scores
from canonica.cli.options import Names, Output, Reading
from canonica.cli.resampling import DESIGN, Extras, Permuting
from canonica.errors import DataError, OptionError

if TYPE_CHECKING:
    from canonica.cli.loading import Loaded

USUAL_PERMUTATIONS = 199
File = Annotated[Path, Parameter(help="A data file with one row for each case.")]
Second = Annotated[Path | None, Parameter(help="Another file, for y. The two are joined on --id.")]
Shrinkage = Annotated[
    str, Parameter(help="From 0 to 1, or cv or ledoit_wolf; or one for each set, as in 0.9,cv.")
]


@Parameter(name="*", group="Parameters")
@dataclass(frozen=True)
class Sets:
    x: Names
    """The first set: names, ranges, wildcards such as "gene*", and recodings, as for cancor."""
    y: Names
    """The second set."""
    covariates: Names | None = None
    """Columns to partial out of both sets."""
    functions: int | None = None
    """How many functions to fit: up to 5 by default, or 1 if sparse."""
    standardize: Annotated[bool, Parameter(negative="--no-standardize")] = True
    """Give every variable a standard deviation of 1 before it is penalized."""
    folds: int | None = None
    """Of the tuning; 5 by default."""
    missing: Literal["drop", "raise"] = "drop"
    """Drop incomplete rows, or refuse them."""
    max_missing: float | None = None
    """First drop the variables missing in more than this share of rows, such as 0.1."""


@Parameter(name="*", group="Resampling")
@dataclass(frozen=True)
class Checking(Permuting):
    permutations: int | None = None
    """Of the test: 199 by default, or 0 for none."""
    cross_validate: int | None = None
    """The folds for the held-out r: 5 by default, or 0 for none."""
    repeats: int | None = None
    """Of the cross-validation; 1 by default."""


def ridge_cancor(
    file: File,
    second_file: Second = None,
    /,
    *,
    sets: Sets,
    shrinkage: Shrinkage = "cv",
    checking: Checking | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
    scores: Scores = None,
) -> None:
    """Canonical correlation with shrinkage, for more variables than the rows can bear.

    Example: `canonica ridge-cancor omics.csv --x "gene*" --y "lipid*" --out report.html`
    """
    method = partial(cn.ridge_cancor, shrinkage=_per_set(shrinkage))
    _run(method, [file, second_file], sets, checking, reading, output, scores)


def sparse_cancor(
    file: File,
    second_file: Second = None,
    /,
    *,
    sets: Sets,
    n_selected: str | None = None,
    l1_bound: str | None = None,
    stability: Annotated[int | None, Parameter(group="Resampling")] = None,
    checking: Checking | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
    scores: Scores = None,
) -> None:
    """Canonical correlation that selects a few variables of each set.

    Example: `canonica sparse-cancor omics.csv --x "gene*" --y "lipid*" --out report.html`

    Parameters
    ----------
    n_selected
        How many variables to keep, or cv (the default); or one for each set, as in 20,5.
    l1_bound
        In place of that, a bound of 1 or more on the L1 norm of the weights, or cv.
    stability
        Repeat the selection in this many half-samples: 100 by default, or 0 for none.
    """
    method = partial(cn.sparse_cancor, n_selected=_per_set(n_selected), l1_bound=_per_set(l1_bound))
    _run(method, [file, second_file], sets, checking, reading, output, scores, stability)


def kernel_cancor(
    file: File,
    second_file: Second = None,
    /,
    *,
    sets: Sets,
    kernel: str = "rbf",
    shrinkage: Shrinkage = "cv",
    gamma: str | None = None,
    degree: int | None = None,
    n_landmarks: int | None = None,
    checking: Checking | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
    scores: Scores = None,
) -> None:
    """Canonical correlation of nonlinear functions of each set.

    Example: `canonica kernel-cancor study.csv --x age,bmi --y ldl,hdl --out report.html`

    Parameters
    ----------
    kernel
        rbf, polynomial or linear; or one for each set, as in rbf,linear.
    gamma
        The kernel's scale. By default, one over the mean squared distance between two rows.
    degree
        Of a polynomial kernel; 2 by default.
    n_landmarks
        Approximate the kernel from this many rows. By default 500, if there are over 1,000.
    """
    method = partial(
        cn.kernel_cancor,
        kernel=_per_set(kernel),
        shrinkage=_per_set(shrinkage),
        gamma=_per_set(gamma),
        degree=degree,
        n_landmarks=n_landmarks,
    )
    _run(method, [file, second_file], sets, checking, reading, output, scores)


def _run(
    method: Callable[..., Any],
    files: list[Path | None],
    sets: Sets,
    checking: Checking | None,
    reading: Reading | None,
    output: Output | None,
    scores: Path | None,
    stability: int | None = 0,
) -> None:
    from canonica.cli.loading import load
    from canonica.cli.showing import check_outputs, show
    from canonica.results.resamples.resampling import chosen_seed
    from canonica.results.score_files import both_scores

    checking = checking or Checking()
    if checking.permutations == 0:
        checking.refuse_idle("--permutations", (*DESIGN, "permutation_matrix"))
    if checking.cross_validate == 0:
        checking.refuse_idle("--cross-validate", ["repeats"])
    checking = replace(checking, seed=chosen_seed(checking.seed))
    loaded = load([file for file in files if file], reading or Reading())
    check_outputs(output, scores)
    test = None if checking.permutations == 0 else checking.options(loaded, True)
    fit = method(
        **_columns(loaded, {"x": sets.x, "y": sets.y, "covariates": sets.covariates}),
        data=loaded.data,
        groups=loaded.one_column("groups", checking.groups),
        n_functions=sets.functions,
        standardize=sets.standardize,
        n_folds=sets.folds,
        missing=sets.missing,
        max_missing=sets.max_missing,
        seed=checking.seed,
    )
    extras = Extras()
    if checking.cross_validate != 0:
        repeats = 1 if checking.repeats is None else checking.repeats
        run = partial(fit.cross_validate, checking.cross_validate, n_repeats=repeats)
        _add(extras, "cross-validation", run, bool(checking.given(["cross_validate", "repeats"])))
    if test is not None:
        if not checking.is_asked:
            test["n_permutations"] = USUAL_PERMUTATIONS
        is_asked = checking.is_asked or bool(checking.given(DESIGN))
        _add(extras, "permutation test", partial(fit.permutation_test, **test), is_asked)
    if stability != 0:
        run = fit.stability if stability is None else partial(fit.stability, stability)
        _add(extras, "stability of selection", run, stability is not None)
    show(fit, output, scores, lambda: both_scores(fit), extras=extras)


def _add(extras: Extras, name: str, run: Callable[[], Any], is_asked: bool) -> None:
    """The r in the sample says little, so these checks are run and printed unasked."""
    try:
        extras.printed.append(run())
    except DataError as refusal:
        if is_asked:
            raise
        extras.left_out.append(f"The {name} was left out. {refusal}")


def _columns(loaded: "Loaded", asked: dict[str, list[str] | None]) -> dict[str, Any]:
    """Plain columns go by name, which takes thousands of them in one piece."""
    from canonica.data.terms import Lookup, designs

    terms = {role: loaded.scope(role).terms(words or []) for role, words in asked.items()}
    columns: dict[str, Any] = dict(designs(terms))
    for role in columns:
        if all(len(term) == 1 and isinstance(term[0], Lookup) for term in terms[role]):
            columns[role] = [term[0].name for term in terms[role]]
    return columns


def _per_set(text: str | None) -> Any:
    if text is None:
        return None
    values = [_value(piece.strip()) for piece in text.split(",")]
    if len(values) > 2:
        raise OptionError(f"Give one value, or two for x and y, not '{text}'.")
    return values[0] if len(values) == 1 else tuple(values)


def _value(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.lower().replace("-", "_")
