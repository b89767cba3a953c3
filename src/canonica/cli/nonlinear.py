"""The verb `nonlinear`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import canonica as cn
from canonica.cli.options import Names, Output, Reading
from canonica.errors import OptionError

if TYPE_CHECKING:
    from canonica.cli.loading import Loaded


@Parameter(name="*", group="Planning")
@dataclass(frozen=True)
class Planning:
    target: list[str] | None = None
    """Find settings of x that should give this output, as in strength=40. It can be repeated."""
    bounds: list[str] | None = None
    """Keep an input within limits, as in water=150:200. By default, its range in the data."""
    fixed: list[str] | None = None
    """Hold an input at a value, as in age=28."""
    confidence: float | None = None
    """Of the prediction intervals; 0.95 by default."""


def nonlinear(
    file: Path,
    second_file: Path | None = None,
    /,
    *,
    x: Names,
    y: Names,
    variables: Names | None = None,
    n_variables: int | None = None,
    side: Literal["x", "y"] = "x",
    replace: str | None = None,
    form: Literal["auto", "linear", "polynomial", "pade", "free_pade"] = "auto",
    order: int | None = None,
    each_exponent: bool = False,
    search: Literal["gradient", "monte_carlo", "annealing"] = "gradient",
    n_chains: int | None = None,
    n_steps: int | None = None,
    permutations: int = 199,
    groups: str | None = None,
    missing: Literal["drop", "raise"] = "drop",
    seed: int | None = None,
    planning: Planning | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
    scores: Annotated[Path | None, Parameter(group="Output")] = None,
) -> None:
    """Search for a function of a few inputs that raises the canonical correlation.

    Example: `canonica nonlinear mixes.csv --x cement,water,age --y strength --target strength=40`

    Parameters
    ----------
    file
        A file with one row for each case.
    second_file
        Another file, for y. The two are joined on --id.
    x
        The inputs.
    y
        The outputs.
    variables
        Those that the function is made from. By default, those that weigh most in the linear fit.
    n_variables
        How many of those to take; 3 by default.
    side
        The set that gets the new variable.
    replace
        A variable that the new one takes the place of.
    form
        By default, the simplest that cross-validation supports.
    order
        The form's highest total degree.
    each_exponent
        The order bounds each variable's power instead.
    search
        How the form's coefficients are found.
    n_chains
        The starts or chains of the search.
    n_steps
        The steps of each.
    permutations
        For each of the two tests; 0 for none.
    groups
        The column of batches or other related rows, which are kept whole.
    missing
        Drop incomplete rows, or refuse them.
    seed
        Fixes the result. Without it, one is drawn and shown.
    scores
        Save each row's variates, as .csv.
    """
    from canonica.cli.loading import load
    from canonica.cli.showing import check_outputs, show

    if variables and n_variables is not None:
        raise OptionError("Give --variables or --n-variables, not both.")
    loaded = load([file, second_file] if second_file else [file], reading or Reading())
    check_outputs(output, scores)
    aims = _aims(planning or Planning(), loaded)
    fit = cn.nonlinear_cancor(
        **loaded.designs({"x": x, "y": y}),  # type: ignore[arg-type]
        data=loaded.data,
        variables=_names(loaded, side, variables) if variables else n_variables,
        side=side,
        replace=replace and _names(loaded, side, [replace])[0],
        form=form,
        order=order,
        each_exponent=each_exponent,
        search=search,
        n_chains=n_chains,
        n_steps=n_steps,
        n_permutations=permutations,
        groups=loaded.one_column("groups", groups),
        missing=missing,
        seed=seed,
    )
    show(fit.including(fit.plan(**aims)) if aims else fit, output, scores, lambda: fit.scores)


def _names(loaded: "Loaded", role: str, words: list[str]) -> list[str]:
    return [":".join(str(own.name) for own in term) for term in loaded.scope(role).terms(words)]


def _aims(asked: Planning, loaded: "Loaded") -> dict[str, Any]:
    if not asked.target:
        if asked != Planning():
            raise OptionError("--bounds, --fixed and --confidence do nothing without --target.")
        return {}

    def pairs(option: str, role: str) -> dict[str, str]:
        words = [word.rpartition("=") for word in getattr(asked, option) or []]
        if len({name for name, _, value in words if name and value}) < len(words):
            raise OptionError(f"Give --{option} once for each column, as column=value.")
        return {_names(loaded, role, [name])[0]: value.strip() for name, _, value in words}

    return {
        "targets": {name: _value(text) for name, text in pairs("target", "y").items()},
        "bounds": {
            name: list(map(_value, text.split(":"))) for name, text in pairs("bounds", "x").items()
        },
        "fixed": {name: _value(text) for name, text in pairs("fixed", "x").items()},
        "confidence": 0.95 if asked.confidence is None else asked.confidence,
    }


def _value(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
