"""Timing side by side: contenders take turns, so that a slow spell falls on all of them."""

import compileall
import shutil
import subprocess
import time
import tracemalloc
from collections.abc import Callable, Mapping

import numpy as np

import canonica

# As pip does for the peers, so that no timed command has to compile its source.
compileall.compile_dir(canonica.__path__[0], quiet=1)


def best_times(
    contenders: Mapping[str, Callable[[], object]], rounds: int, calls: int = 1
) -> dict[str, float]:
    """Each contender's fastest round, in seconds for one call."""
    best = dict.fromkeys(contenders, np.inf)
    for _ in range(rounds):
        for name, run in contenders.items():
            time.sleep(0.15)  # BLAS threads of the last contender spin for a while
            start = time.perf_counter()
            for _ in range(calls):
                run()
            best[name] = min(best[name], (time.perf_counter() - start) / calls)
    return best


def extra_megabytes(run: Callable[[], object]) -> float:
    """The peak of what Python and NumPy allocate during a call."""
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def run_r(script: str, *arguments: object) -> list[float] | None:
    """The numbers that an R script prints, or None if R is not installed."""
    if shutil.which("Rscript") is None:
        return None
    command = ["Rscript", "-e", script, *map(str, arguments)]
    return list(map(float, subprocess.check_output(command, text=True).split()))


def two_sets(n: int, p: int, q: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Sets that share up to five normal factors, with unit noise and column offsets."""
    rng = np.random.default_rng(seed)
    factors = rng.standard_normal((n, min(p, q, 5)))
    x, y = (rng.standard_normal((n, width)) for width in (p, q))
    for values in (x, y):
        values += factors @ rng.normal(0, 0.5, (factors.shape[1], values.shape[1]))
        values += rng.uniform(-100, 100, values.shape[1])
    return x, y


def show(workload: str, peer: str, ours: float, theirs: float | None, target: float) -> None:
    """`target` is the lowest acceptable ratio of the peer's time to ours."""
    if theirs is None:
        print(f"{workload:44} {peer:22} not installed")
        return
    verdict = "met" if theirs / ours >= target else "MISSED"
    print(
        f"{workload:44} {peer:22} {ours:9.3g} s {theirs:9.3g} s {theirs / ours:8.2f}x"
        f"  target {target:.3g}x {verdict}",
        flush=True,
    )


def community(n: int, m: int, p: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Poisson counts whose log mean follows six predictors and three hidden gradients."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, p))
    causes = np.hstack([x[:, :6], rng.standard_normal((n, 3))])
    return rng.poisson(np.exp(causes @ rng.normal(0, 0.25, (causes.shape[1], m)))).astype(float), x
