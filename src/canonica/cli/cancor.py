"""The verb `cancor`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import canonica as cn
from canonica.cli.options import Names, Output, Reading, Streaming
from canonica.cli.resampling import Resampling, resampled
from canonica.errors import OptionError

Scores = Annotated[Path | None, Parameter(group="Output", help="Save each row's scores, as .csv.")]


def cancor(
    file: Path,
    second_file: Path | None = None,
    /,
    *,
    x: Names,
    y: Names,
    covariates: Names | None = None,
    weights: str | None = None,
    weight_kind: Literal["analytic", "frequency"] = "analytic",
    missing: Literal["drop", "raise", "em"] = "drop",
    max_missing: float | None = None,
    n: int | None = None,
    functions: Annotated[int | None, Parameter(group="Interpretation")] = None,
    threshold: Annotated[float, Parameter(group="Interpretation")] = 0.45,
    alpha: Annotated[float, Parameter(group="Interpretation")] = 0.05,
    names: Annotated[Names | None, Parameter(group="Interpretation")] = None,
    diagnostics: Annotated[bool, Parameter(group="Checks")] = False,
    resampling: Resampling | None = None,
    reading: Reading | None = None,
    stream: Streaming = "auto",
    output: Output | None = None,
    scores: Scores = None,
) -> None:
    """Canonical correlation analysis of two sets of columns.

    Example: `canonica cancor study.sav --x age,bmi --y ldl,hdl,glucose --out report.html`

    Besides names, a set takes ranges `q1..q9`, wildcards `q*`, interactions `a:b`, ratios `a/b`,
    and `log(a)`, `log10(a)`, `log1p(a)`, `sqrt(a)`, `square(a)` and `cut(a,50)`. Quote these.

    Parameters
    ----------
    file
        A CSV, text, Excel, SPSS, Stata, SAS or Parquet file with one row for each case.
    second_file
        Another file, for y. The two are joined on --id.
    x
        The first set: column names, separated by commas or spaces.
    y
        The second set.
    covariates
        Columns to partial out of both sets.
    weights
        The column of weights.
    weight_kind
        Analytic weights are inverse variances; frequency weights count identical cases.
    missing
        Drop incomplete rows, refuse them, or use every observed value through EM.
    max_missing
        First drop the variables missing in more than this share of rows, such as 0.5.
    n
        The file is a correlation or covariance matrix of this many cases.
    functions
        How many functions to interpret. By default, the significant ones.
    threshold
        Mark loadings of this size or more.
    alpha
        The level of the tests.
    names
        What to call the functions, in order, as in "body size,blood fats".
    diagnostics
        Also check normality, outliers, collinearity and curvature.
    """
    from canonica.cli.loading import load
    from canonica.cli.showing import check_outputs, show
    from canonica.cli.streaming import streamed
    from canonica.results.score_files import cancor_scores

    reading = reading or Reading()
    asked = {"x": x, "y": y, "covariates": covariates}
    if n is not None:
        for_cases = {
            "a second file": second_file,
            "--weights": weights or weight_kind != "analytic",
            "--missing": missing != "drop",
            "--max-missing": max_missing is not None,
            "--where": reading.where,
            "--factors": reading.factors,
        }
        for option, given in for_cases.items():
            if given:
                raise OptionError(f"With --n the file is a matrix, so {option} does not apply.")
    needs_rows = (resampling or Resampling()).needing_rows | {
        "A second file": second_file,
        "--n": n is not None,
        "--missing em": missing == "em",
        "--diagnostics": diagnostics,
    }
    files = [file, second_file] if second_file else [file]
    loaded = streamed(file, reading, stream, needs_rows) or load(files, reading)
    check_outputs(output, scores)
    if n is None:
        fit = cn.cancor(
            **loaded.designs(asked),
            data=loaded.source,
            weights=loaded.one_column("weights", weights),
            weight_kind=weight_kind,
            missing=missing,
            max_missing=max_missing,
        )
    else:
        chosen: dict[str, Any] = {
            role: loaded.scope(role).names(words or []) for role, words in asked.items()
        }
        fit = cn.cancor_from_matrix(loaded.data[list(loaded.by_file[0])], n=n, **chosen)
    called = [name for word in names or [] for name in word.removesuffix(",").split(",")]
    fit = fit.with_interpretation(functions, threshold=threshold, alpha=alpha, names=called)
    extras = resampled(
        fit, resampling or Resampling(), loaded, bool(output and output.needs_report)
    )
    if diagnostics:
        extras.printed.append(fit.diagnostics())
    show(fit, output, scores, lambda: cancor_scores(fit), extras=extras)
