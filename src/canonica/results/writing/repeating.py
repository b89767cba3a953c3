"""What is needed to repeat an analysis: the versions, the seeds and the call."""

import platform
from collections.abc import Sequence

import numpy as np
import scipy

from canonica.results.display import Result
from canonica.results.writing.phrases import series
from canonica.tables import Block, Code
from canonica.version import __version__


def repeating(result: Result, included: Sequence[Result], command: str) -> list[Block]:
    sentences = [
        f"Made with canonica {__version__}, on Python {platform.python_version()}, "
        f"NumPy {np.__version__} and SciPy {scipy.__version__}."
    ]
    seeds = dict.fromkeys(getattr(own, "seed", None) for own in (result, *included))
    seeds.pop(None, None)
    if seeds:
        sentences.append(f"Random seed{'s' * (len(seeds) > 1)}: {series(seeds)}.")
    if command:
        return [
            " ".join([*sentences, "The command, with any absolute path cut to its file name:"]),
            Code(command),
        ]
    if script := python_call(result, included):
        sentences.append("In this call, a bare name such as data stands for your own table:")
    return [" ".join(sentences), *([Code(script)] if script else [])]


def python_call(result: Result, included: Sequence[Result]) -> str:
    if not result._call:
        return ""
    lines, steps = ["import canonica as cn", ""], result._call
    names = {steps: "fit"}
    selection = next((own for own in included if own.method == "forward_selection"), None)
    if selection and selection._call and steps[: len(selection._call)] == selection._call:
        later = ".".join(steps[len(selection._call) :])
        lines += [f"selection = {'.'.join(selection._call)}", f"fit = selection.{later}"]
        names[selection._call] = "selection"
    else:
        lines.append(f"fit = {'.'.join(steps)}")
    if calls := [_shortest(own._call, names) for own in included if own._call]:
        lines += ["result = fit.including(", *(f"    {call}," for call in calls), ")"]
    return "\n".join(lines)


def _shortest(steps: tuple[str, ...], names: dict[tuple[str, ...], str]) -> str:
    if steps in names:
        return names[steps]
    # How a fit is interpreted changes nothing that is computed from it.
    bare = [
        [own for own in call if not own.startswith("with_interpretation(")]
        for call in (steps[:-1], *names)
    ]
    return f"fit.{steps[-1]}" if bare[0] == bare[1] else ".".join(steps)
