"""Python threads over a single-threaded BLAS, which outruns BLAS's own threads on tall data."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


class _SharedLimit:
    """The limit is process-wide: of overlapping fits, the first sets it and the last lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._workers = 1
        self._limit: Any = None

    @contextmanager
    def held(self) -> Iterator[int]:
        """Hold BLAS to one thread, and give the number that it was allowed before."""
        with self._lock:
            if self._holders == 0:
                allowed = [library["num_threads"] for library in _blas().info()]
                self._workers = min(allowed, default=os.cpu_count() or 1)
                self._limit = _blas().limit(limits=1)
            self._holders += 1
        try:
            yield self._workers
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    self._limit.restore_original_limits()


single_threaded_blas = _SharedLimit().held


def run_in_order(
    work: Callable[[Task], Result], tasks: Sequence[Task], consume: Callable[[Result], object]
) -> None:
    """Do the tasks on threads, and hand their results to `consume` in the order of the tasks."""
    if len(tasks) == 1:
        consume(work(tasks[0]))
        return
    with single_threaded_blas() as workers:
        pool = ThreadPoolExecutor(workers)
        try:
            for result in pool.map(work, tasks):
                consume(result)
        finally:
            pool.shutdown(cancel_futures=True)
