"""What permutation, the bootstrap and cross-validation share: the cases, the seed, the progress."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from canonica.arrays import FloatArray, IntArray
from canonica.data.row_groups import group_codes
from canonica.errors import DataError, check_count
from canonica.inference.batches import Run
from canonica.inference.cases import Cases, orthonormalized
from canonica.methods.correlation import Pairs, completed
from canonica.reports.progress import progress
from canonica.results.fitted import Fitted

MAX_RESAMPLES = 1_000_000
MAX_REPEATED_CELLS = 100_000_000


@dataclass(frozen=True)
class Resampled:
    fitted: Fitted
    pairs: Pairs

    def __post_init__(self) -> None:
        self.fitted.require_cases("rows to resample")
        if self.fitted.dataset.stand_in is not None:
            raise DataError(
                "Resampling needs complete rows, and this fit stands on an EM estimate. Fit again "
                "with missing='drop' (--missing drop)."
            )

    @cached_property
    def rows(self) -> IntArray:
        """Each case's place among the kept rows. Frequency weights repeat a row."""
        dataset = self.fitted.dataset
        if not dataset.are_frequencies:
            return np.arange(dataset.n)
        if dataset.n * (1 + len(dataset.names)) > MAX_REPEATED_CELLS:
            raise DataError(
                f"The frequencies stand for {dataset.n:,} cases, too many to resample: the limit "
                f"is {MAX_REPEATED_CELLS:,} cells. At that size, rely on the parametric tests."
            )
        counts = dataset.kept_weights()[1]
        return np.repeat(np.arange(len(counts)), counts.astype(np.intp))

    @cached_property
    def rotations(self) -> list[FloatArray]:
        """From each set's basis to all its variates, the unpaired ones last."""
        return [completed(variates.rotation) for variates in self.pairs.variates]

    @cached_property
    def cases(self) -> Cases:
        dataset, whitened = self.fitted.dataset, self.fitted.whitened
        x, y = whitened.sets
        conditions = np.column_stack([whitened.residuals[:, 0], whitened.covariates.combinations])
        variates = [
            basis.combinations @ own for basis, own in zip((x, y), self.rotations, strict=True)
        ]
        values = self.fitted.rows.project(np.hstack([conditions, *variates]))
        weights = None
        if dataset.are_frequencies:
            values = values[self.rows]
        elif dataset.weights is not None:
            weights = dataset.kept_weights()[0]
        return orthonormalized(Cases(values, weights, conditions.shape[1], x.rank, y.rank))

    def groups(self, given: Any) -> IntArray | None:
        return (
            None if given is None else group_codes(given, self.fitted.dataset, "groups")[self.rows]
        )


@contextmanager
def running(title: str, total: int | None, seed: int | None) -> Iterator[Run]:
    with progress(title, total) as advance:
        yield Run(chosen_seed(seed), advance)


def chosen_seed(seed: int | None) -> int:
    """With no seed, one is drawn, for the result to record."""
    if seed is None:
        return secrets.randbelow(10**9)
    check_count("seed", seed, 0, 2**64)
    return int(seed)
