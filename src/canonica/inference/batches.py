"""Random work in batches of a fixed size, each with its own seed, whatever the workers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from canonica.core.threads import Result, run_in_order


@dataclass(frozen=True)
class Run:
    seed: int
    advance: Callable[[int], object] = lambda count: None
    """Told how many resamples have just been finished."""

    def batches(
        self,
        total: int,
        size: int,
        work: Callable[[np.random.Generator, slice], Result],
        keep: Callable[[slice, Result], object],
    ) -> None:
        """`work` does a range of the resamples, on any thread; `keep` gets the results in order."""

        def do(start: int) -> tuple[slice, Result]:
            span = slice(start, min(start + size, total))
            return span, work(np.random.default_rng([self.seed, start]), span)

        def collect(done: tuple[slice, Result]) -> None:
            keep(*done)
            self.advance(done[0].stop - done[0].start)

        run_in_order(do, range(0, total, size), collect)
