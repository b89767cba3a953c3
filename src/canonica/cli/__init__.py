"""The `canonica` command. Libraries that are slow to import wait until a verb needs them."""

import io
import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from canonica import __version__
from canonica.cli import cancor, checks, cva, demo, nonlinear, ordination, penalized, planning
from canonica.cli.options import typed_words
from canonica.errors import CanonicaError

app = App(
    name="canonica",
    help="Canonical analysis: how one set of variables relates to another.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for verb in (
    cancor.cancor,
    cva.cva,
    ordination.rda,
    ordination.correspondence,
    ordination.dbrda,
    ordination.varpart,
    penalized.ridge_cancor,
    penalized.sparse_cancor,
    penalized.kernel_cancor,
    nonlinear.nonlinear,
    demo.demo,
    checks.missingness,
    checks.estimate_em,
    checks.mardia,
    planning.power,
    planning.sample_size,
):
    app.command(verb)
    if "_" in verb.__name__:  # the function's own spelling works too
        app.command(verb, name=verb.__name__, show=False)


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit with 0 on success, 1 if the data or a file is refused, and 2 for a wrong command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    typed_words.set(sys.argv[1:] if arguments is None else arguments)
    try:
        app(arguments, print_error=False, exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        return _fail(f"{error} See canonica --help.", 2)
    except CanonicaError as error:
        return _fail(str(error), 1)
    except MemoryError:
        return _fail("The analysis ran out of memory. Use fewer rows or columns.", 1)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _fail(message: str, code: int) -> int:
    from canonica.reports.cells import printable

    print(f"canonica: error: {printable(' '.join(message.split(chr(10))))}", file=sys.stderr)
    return code
