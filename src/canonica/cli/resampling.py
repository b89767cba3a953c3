"""The options that ask for a permutation test, a bootstrap or cross-validation."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cyclopts import Parameter

import canonica as cn
from canonica.errors import FileError, OptionError

if TYPE_CHECKING:
    from canonica.cli.loading import Loaded
    from canonica.results.display import Result

Kind = Literal["free", "series", "grid", "none"]


@Parameter(name="*", group="Resampling")
@dataclass(frozen=True)
class Resampling:
    permutations: int | None = None
    """Run a permutation test with this many, such as 999."""
    bootstrap: int | None = None
    """Give intervals from this many resamples, such as 2000."""
    cross_validate: int | None = None
    """Give held-out correlations from this many folds, such as 10."""
    groups: str | None = None
    """The column of families or plots, which all three keep whole."""
    seed: int | None = None
    """Fixes the result. Without it, one is drawn and shown."""
    confidence: float | None = None
    """Of the bootstrap intervals; 0.95 by default."""
    repeats: int | None = None
    """Of the cross-validation; 10 by default."""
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

    def __post_init__(self) -> None:
        permuting = self.permutations is not None or self.permutation_matrix is not None
        needs = {
            "--permutations": (permuting, ["blocks", "between", "within", "grid_shape", "mirror"]),
            "--bootstrap": (self.bootstrap is not None, ["confidence"]),
            "--cross-validate": (self.cross_validate is not None, ["repeats"]),
        }
        asked = any(given for given, _ in needs.values())
        needs[" or ".join(needs)] = asked, ["groups", "seed"]
        for needed, (given, options) in needs.items():
            for option in options:
                if (
                    not given
                    and getattr(self, option) is not None
                    and getattr(self, option) is not False
                ):
                    raise OptionError(
                        f"--{option.replace('_', '-')} does nothing without {needed}."
                    )


def resampled(fit: "cn.CancorResult", asked: Resampling, loaded: "Loaded") -> list["Result"]:
    from canonica.results.resampling import chosen_seed

    groups, seed = loaded.one_column("groups", asked.groups), chosen_seed(asked.seed)
    results: list[Result] = []
    if asked.permutations is not None or asked.permutation_matrix:
        design = cn.PermutationDesign(
            blocks=loaded.one_column("blocks", asked.blocks),
            groups=groups,
            between=asked.between,
            within=asked.within,
            grid_shape=asked.grid_shape,
            mirror=asked.mirror,
            matrix=asked.permutation_matrix and _matrix(asked.permutation_matrix),
        )
        results.append(fit.permutation_test(asked.permutations, design=design, seed=seed))
    if asked.bootstrap is not None:
        level = {} if asked.confidence is None else {"confidence": asked.confidence}
        results.append(fit.bootstrap(asked.bootstrap, groups=groups, seed=seed, **level))
    if asked.cross_validate is not None:
        repeats = {} if asked.repeats is None else {"n_repeats": asked.repeats}
        results.append(
            fit.cross_validate(asked.cross_validate, groups=groups, seed=seed, **repeats)
        )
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
