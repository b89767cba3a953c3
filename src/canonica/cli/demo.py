"""The verb `demo`."""

import os
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import canonica as cn
from canonica.cli.cancor import Scores
from canonica.cli.options import Output

if TYPE_CHECKING:
    import pandas as pd

    from canonica.results.display import Result

SEED = 1


@dataclass(frozen=True)
class Example:
    introduction: str
    printed: "Result"
    reported: "list[Result]"
    """What the report has besides."""
    scores: "Callable[[], pd.DataFrame | Iterable[pd.DataFrame]]"


def _diabetes() -> Example:
    from canonica.results.score_files import both_scores

    data = cn.load_diabetes().set_axis(range(1, 443)).rename_axis("row")
    fit = cn.cancor(data.columns[:4], data.columns[4:], data=data)
    return Example(
        "How do age, sex, body mass and blood pressure (x) relate to six blood measurements (y)?\n"
        "Data: 442 diabetes patients, from Efron, Hastie, Johnstone and Tibshirani (2004).\n"
        "For your own file: canonica cancor FILE --x a,b --y c,d --out report.html",
        fit,
        [fit.permutation_test(seed=SEED), fit.bootstrap(seed=SEED), fit.cross_validate(seed=SEED)],
        partial(both_scores, fit),
    )


def _ecology() -> Example:
    from canonica.results.score_files import ordination_scores

    species, env = cn.simulate_community()
    model = cn.correspondence(species, env.drop(columns="block"), covariates=env[["block"]])
    test = partial(model.permutation_test, blocks=env["block"], seed=SEED)
    return Example(
        "Which of moisture, pH, slope and land use shape a plant community, within blocks?\n"
        "Data: simulated counts of 24 species at 48 sites. Slope has no true effect.\n"
        "For your own files: canonica correspondence SPECIES --env ENV --out report.html",
        model.including(test(), test("margin")),
        [test("axis")],
        partial(ordination_scores, model, None),
    )


def _nonlinear() -> Example:
    data = cn.load_concrete().set_axis(range(1, 1031)).rename_axis("row")
    fit = cn.nonlinear_cancor(
        data.columns[:-1],
        "compressive_strength",
        data=data,
        variables=["cement", "water", "age"],
        seed=SEED,
    )
    return Example(
        "Which mix of concrete should reach 50 MPa in 28 days?\n"
        "Data: 1,030 specimens, from Yeh (2006).\n"
        "For your own file: canonica nonlinear FILE --x a,b,c --y d --target d=50",
        fit.including(fit.plan({"compressive_strength": 50}, fixed={"age": 28})),
        [],
        lambda: fit.scores,
    )


# Each example has an entry here, and a place in the type and the help of `demo`'s argument.
EXAMPLES = {"diabetes": _diabetes, "ecology": _ecology, "nonlinear": _nonlinear}


def demo(
    example: Literal["diabetes", "ecology", "nonlinear"] = "diabetes",
    /,
    *,
    output: Output | None = None,
    scores: Scores = None,
) -> None:
    """Analyse an example, and save its report as a new HTML file unless --out names another.

    Parameters
    ----------
    example
        diabetes is a canonical correlation, ecology an ordination, and nonlinear a search.
    """
    from canonica.cli.resampling import Extras
    from canonica.cli.showing import check_outputs, show

    output = output or Output()
    output = replace(output, out=output.out or _unused_name(f"canonica-{example}"))
    check_outputs(output, scores)
    own = EXAMPLES[example]()
    extras = Extras(reported=own.reported)
    show(own.printed, output, scores, own.scores, f"{own.introduction}\n\n", extras)


def _unused_name(stem: str) -> Path:
    folder = Path() if os.access(".", os.W_OK) else Path(tempfile.mkdtemp(prefix="canonica-"))
    names = (folder / f"{stem}{f'-{number}' * (number > 1)}.html" for number in count(1))
    return next(name for name in names if not os.path.lexists(name))
