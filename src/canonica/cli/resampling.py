"""The options that ask for a permutation test, a bootstrap or cross-validation."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from cyclopts import Parameter

import canonica as cn
from canonica.errors import FileError, OptionError, check_count

if TYPE_CHECKING:
    from canonica.cli.loading import Loaded
    from canonica.results.display import Result

Kind = Literal["free", "series", "grid", "none"]
DESIGN = ("blocks", "between", "within", "grid_shape", "mirror")


@Parameter(name="*", group="Resampling")
@dataclass(frozen=True)
class Permuting:
    permutations: int | None = None
    """Run a permutation test with this many, such as 999."""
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

    def refuse_idle(
        self, needed: str, options: Iterable[str] = (*DESIGN, "groups", "seed")
    ) -> None:
        for option in options:
            if getattr(self, option) is not None and getattr(self, option) is not False:
                raise OptionError(f"--{option.replace('_', '-')} does nothing without {needed}.")

    def options(self, loaded: "Loaded", groups_serve_others: bool = False) -> dict[str, Any]:
        """Those of a `permutation_test`."""
        from canonica.results.resampling import MAX_RESAMPLES, chosen_seed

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
    """Give intervals from this many resamples, such as 2000."""
    cross_validate: int | None = None
    """Give held-out correlations from this many folds, such as 10."""
    confidence: float | None = None
    """Of the bootstrap intervals; 0.95 by default."""
    repeats: int | None = None
    """Of the cross-validation; 10 by default."""


def resampled(fit: "cn.CancorResult", asked: Resampling, loaded: "Loaded") -> list["Result"]:
    from canonica.results.resampling import chosen_seed

    others = bool(asked.bootstrap or asked.cross_validate)
    if not (asked.is_asked or others):
        asked.refuse_idle("--permutations, --bootstrap or --cross-validate", ["groups", "seed"])
    groups, seed = loaded.one_column("groups", asked.groups), chosen_seed(asked.seed)
    results: list[Result] = []
    if asked.is_asked:
        results.append(fit.permutation_test(**replace(asked, seed=seed).options(loaded, others)))
    else:
        asked.refuse_idle("--permutations", DESIGN)
    if asked.bootstrap:
        level = {} if asked.confidence is None else {"confidence": asked.confidence}
        results.append(fit.bootstrap(asked.bootstrap, groups=groups, seed=seed, **level))
    else:
        asked.refuse_idle("--bootstrap", ["confidence"])
    if asked.cross_validate:
        repeats = {} if asked.repeats is None else {"n_repeats": asked.repeats}
        results.append(
            fit.cross_validate(asked.cross_validate, groups=groups, seed=seed, **repeats)
        )
    else:
        asked.refuse_idle("--cross-validate", ["repeats"])
    return results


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
