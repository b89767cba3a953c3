"""Python threads over a single-threaded BLAS, which outruns BLAS's own threads on tall data."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

# The limit may be process-wide, so overlapping fits take turns. Each fills every core anyway.
_TURN = threading.RLock()
_ALLOWED: list[int] = []


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_blas() -> Iterator[int]:
    """Hold BLAS to one thread, and give the number that it was allowed before any such hold."""
    with _TURN:
        if _ALLOWED:
            yield _ALLOWED[0]
            return
        allowed = [library["num_threads"] for library in _blas().info()]
        _ALLOWED.append(min(allowed, default=os.cpu_count() or 1))
        try:
            with _blas().limit(limits=1):
                yield _ALLOWED[0]
        finally:
            _ALLOWED.clear()


def threads_for(products: float) -> AbstractContextManager[object]:
    """Woken for a modest job, BLAS's threads gain little, and then spin in the way of ours."""
    return single_threaded_blas() if 5e5 < products < 5e8 else nullcontext()


def run_in_order(
    work: Callable[[Task], Result], tasks: Sequence[Task], consume: Callable[[Result], object]
) -> None:
    """Do the tasks on threads, and hand their results to `consume` in the order of the tasks."""
    if len(tasks) == 1:
        consume(work(tasks[0]))
        return
    with single_threaded_blas() as workers:
        # Under MKL and OpenMP the limit belongs to a thread, so each worker sets it too.
        pool = ThreadPoolExecutor(workers, initializer=lambda: _blas().limit(limits=1))
        try:
            for result in pool.map(work, tasks):
                consume(result)
        finally:
            pool.shutdown(cancel_futures=True)
