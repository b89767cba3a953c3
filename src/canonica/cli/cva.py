"""The verb `cva`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import canonica as cn
from canonica.cli.options import Names, Output, Reading, Streaming
from canonica.cli.resampling import Permuting, resampled
from canonica.errors import OptionError

Scores = Annotated[
    Path | None,
    Parameter(group="Output", help="Save each row's group, scores and predictions, as .csv."),
]


def cva(
    file: Path,
    second_file: Path | None = None,
    /,
    *,
    x: Names,
    group: str,
    covariates: Names | None = None,
    priors: str | None = None,
    weights: str | None = None,
    weight_kind: Literal["analytic", "frequency"] = "analytic",
    missing: Literal["drop", "raise"] = "drop",
    permuting: Permuting | None = None,
    reading: Reading | None = None,
    stream: Streaming = "auto",
    output: Output | None = None,
    scores: Scores = None,
) -> None:
    """Canonical variate analysis: which measurements separate groups, and how well.

    Example: `canonica cva skulls.csv --x length,width,height --group species`

    Ranges, wildcards and recodings work as for `cancor`.

    Parameters
    ----------
    file
        A CSV, text, Excel, SPSS, Stata, SAS or Parquet file with one row for each case.
    second_file
        Another file, such as one that holds the groups. The two are joined on --id.
    x
        The measurements: column names, separated by commas or spaces.
    group
        The column that says which group each row is in. It may hold numeric codes.
    covariates
        Columns to adjust the measurements for.
    priors
        For classification: equal, or probabilities such as a=0.9,b=0.1. By default, each group's
        share of the cases.
    weights
        The column of weights.
    weight_kind
        Analytic weights are inverse variances; frequency weights count identical cases.
    missing
        Drop incomplete rows, or refuse them.
    """
    from canonica.cli.loading import load
    from canonica.cli.showing import check_outputs, show
    from canonica.cli.streaming import streamed
    from canonica.results.score_files import cva_scores

    files, reading = [file, second_file] if second_file else [file], reading or Reading()
    needs_rows = (permuting or Permuting()).needing_rows | {"A second file": second_file}
    loaded = streamed(file, reading, stream, needs_rows) or load(files, reading)
    check_outputs(output, scores)
    sets = loaded.designs({"x": x, "group": [group], "covariates": covariates})
    fit = cn.cva(
        sets["x"],
        sets["group"],
        data=loaded.source,
        covariates=sets.get("covariates"),
        priors=_priors(priors),
        weights=loaded.one_column("weights", weights),
        weight_kind=weight_kind,
        missing=missing,
    )
    extras = resampled(fit, permuting or Permuting(), loaded, bool(output and output.needs_report))
    show(fit, output, scores, lambda: cva_scores(fit), extras=extras)


def _priors(text: str | None) -> Any:
    if text is None or text == "equal":
        return text
    pairs = [piece.rsplit("=", 1) for piece in text.split(",")]
    try:
        priors = {name.strip(): float(value) for name, value in pairs}
    except ValueError:
        raise OptionError(
            f"--priors takes equal, or each group's probability as in a=0.9,b=0.1, not {text!r}."
        ) from None
    if len(priors) < len(pairs):
        raise OptionError("--priors names a group twice. Give each one probability.")
    return priors
