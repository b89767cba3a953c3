"""The options that ask for a permutation test, a bootstrap or cross-validation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from cyclopts import Parameter

import canonica as cn
from canonica.errors import DataError, FileError, OptionError, check_count
from canonica.notes import Note

if TYPE_CHECKING:
    from canonica.cli.loading import Loaded
    from canonica.results.display import Result

Kind = Literal["free", "series", "grid", "none"]
DESIGN = ("blocks", "between", "within", "grid_shape", "mirror")
# Resamples times the work of one (see `_work`): about five seconds on one core.
MOST_WORK = 1e11
RELATED_ROWS = Note(
    "related_rows", "The parametric tests ignore --groups, so their p-values may be too small."
)


@Parameter(name="*", group="Resampling")
@dataclass(frozen=True)
class Permuting:
    permutations: int | None = None
    """Run a permutation test with this many, such as 999. A report has one unless this is 0."""
    groups: str | None = None
    """The column of families or plots, which are kept whole."""
    seed: int | None = None
    """Fixes the result. Without it, one is drawn and shown."""
    blocks: str | None = None
    """The column of blocks, within which permutations stay."""
    between: Kind | None = None
    """How permutations move the groups; free by default."""
    within: Kind | None = None
    """How they move rows inside a group (none by default) or, without groups, a block (free)."""
    grid_shape: tuple[int, int] | None = None
    """The rows and columns of a grid, listed row by row."""
    mirror: bool = False
    """A series or grid may also be reversed."""
    permutation_matrix: Path | None = None
    """Use these permutations: a CSV file with no header, of positions counted from 0."""

    @property
    def is_asked(self) -> bool:
        return bool(self.permutations or self.permutation_matrix)

    @property
    def needing_rows(self) -> dict[str, object]:
        return {_flag(option): value for option, value in vars(self).items() if option != "seed"}

    def refuse_idle(
        self, needed: str, options: Iterable[str] = (*DESIGN, "groups", "seed")
    ) -> None:
        if idle := self.given(options):
            raise OptionError(f"{_flag(idle[0])} does nothing without {needed}.")

    def given(self, options: Iterable[str]) -> list[str]:
        values = {option: getattr(self, option) for option in options}
        return [option for option, own in values.items() if own is not None and own is not False]

    def options(self, loaded: "Loaded", groups_serve_others: bool = False) -> dict[str, Any]:
        """Those of a `permutation_test`."""
        from canonica.results.resamples.resampling import MAX_RESAMPLES, chosen_seed

        if self.permutations is not None:
            check_count("--permutations", self.permutations, 1, MAX_RESAMPLES)
        groups = None if groups_serve_others and self.permutation_matrix else self.groups
        design = cn.PermutationDesign(
            blocks=loaded.one_column("blocks", self.blocks),
            groups=loaded.one_column("groups", groups),
            between=self.between,
            within=self.within,
            grid_shape=self.grid_shape,
            mirror=self.mirror,
            matrix=self.permutation_matrix and _matrix(self.permutation_matrix),
        )
        return {
            "n_permutations": self.permutations,
            "design": design,
            "seed": chosen_seed(self.seed),
        }


@Parameter(name="*", group="Resampling")
@dataclass(frozen=True)
class Resampling(Permuting):
    bootstrap: int | None = None
    """Give intervals from this many resamples, such as 2000. A report has them unless this is 0."""
    cross_validate: int | None = None
    """Give held-out r from this many folds, such as 10. A report has it unless this is 0."""
    confidence: float | None = None
    """Of the bootstrap intervals; 0.95 by default."""
    repeats: int | None = None
    """Of the cross-validation; 10 by default."""


@dataclass(frozen=True)
class Extras:
    """The results that go with a fit."""

    printed: list["Result"] = field(default_factory=list)
    """Those asked for."""
    reported: list["Result"] = field(default_factory=list)
    """Those that only a report has."""
    left_out: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Procedure:
    name: str
    option: str
    usual: int
    """The value of the option that a report uses unasked."""
    resamples: int
    """How many resamples that costs."""
    settings: tuple[str, ...]
    """The options that serve only this procedure."""


PERMUTATION = _Procedure("permutation test", "permutations", 999, 999, DESIGN)
BOOTSTRAP = _Procedure("bootstrap", "bootstrap", 2000, 2000, ("confidence",))
VALIDATION = _Procedure("cross-validation", "cross_validate", 10, 100, ("repeats",))


def resampled(fit: Any, asked: Permuting, loaded: "Loaded", for_report: bool = False) -> Extras:
    """Run what was asked for and, for a report, whatever else is quick and not turned off."""
    from canonica.results.resamples.resampling import chosen_seed

    offered = (
        [PERMUTATION, BOOTSTRAP, VALIDATION] if isinstance(asked, Resampling) else [PERMUTATION]
    )
    explicit = [
        own
        for own in offered
        if (asked.is_asked if own is PERMUTATION else getattr(asked, own.option))
    ]
    wanted = [
        own
        for own in offered
        if own in explicit or (for_report and getattr(asked, own.option) is None)
    ]
    if not wanted:
        asked.refuse_idle(" or ".join(_flag(own.option) for own in offered), ["groups", "seed"])
    for own in offered:
        if own not in wanted:
            asked.refuse_idle(_flag(own.option), own.settings)
    asked, extras = replace(asked, seed=chosen_seed(asked.seed)), Extras()
    for own in wanted:
        run = _prepared(own, fit, asked, loaded, groups_serve_others=len(wanted) > 1)
        # With related rows, the screen must not show the parametric verdict alone.
        is_shown = own in explicit or (own is PERMUTATION and (asked.groups or asked.blocks))
        place = extras.printed if is_shown else extras.reported
        if own in explicit or asked.given(own.settings):
            place.append(run())
        elif loaded.scan:
            extras.left_out[:] = ["Resampling was left out: it needs the rows in memory."]
        elif fit._fitted.dataset.stand_in is not None:
            extras.left_out[:] = ["Resampling was left out: it needs complete rows of cases."]
        elif own.resamples * _work(fit) > MOST_WORK:
            extras.left_out.append(
                f"The {own.name} was left out, as it would take more than a few seconds. Add "
                f"{_flag(own.option)} {own.usual} to run it."
            )
        else:
            try:
                place.append(run())
            except DataError as refusal:
                extras.left_out.append(f"The {own.name} was left out. {refusal}")
    if asked.groups and all(
        own.method != "permutation_test" for own in extras.printed + extras.reported
    ):
        extras.left_out.append(RELATED_ROWS)
    return extras


def _prepared(
    procedure: _Procedure, fit: Any, asked: Any, loaded: "Loaded", groups_serve_others: bool
) -> Callable[[], "Result"]:
    """Columns are looked up now, so that a wrong name is never taken for a refused default."""
    if procedure is PERMUTATION:
        return partial(fit.permutation_test, **asked.options(loaded, groups_serve_others))
    options = {"groups": loaded.one_column("groups", asked.groups), "seed": asked.seed}
    if procedure is BOOTSTRAP:
        run, own = fit.bootstrap, {"n_resamples": asked.bootstrap, "confidence": asked.confidence}
    else:
        run, own = fit.cross_validate, {"n_folds": asked.cross_validate, "n_repeats": asked.repeats}
    return partial(
        run, **options, **{key: value for key, value in own.items() if value is not None}
    )


def _work(fit: Any) -> float:
    """Of one resample: gathering the rows, their products, and the decompositions."""
    width = len(fit._fitted.dataset.names)
    return fit.n * (1000 + width**2) + 8 * width**3


def _flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _matrix(file: Path) -> object:
    import pandas as pd

    from canonica.reports.saving import protect_input

    try:
        with file.open(encoding="utf-8-sig") as text:
            matrix = pd.read_csv(
                text, header=None, sep=r"\s*[,;\s]\s*", engine="python", dtype=float
            )
    except (OSError, ValueError) as error:
        raise FileError(
            f"Cannot read '{file}' as rows of positions with no header: {error}"
        ) from error
    protect_input(file)
    return matrix
