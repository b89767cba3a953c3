"""Time the permutation test and the bootstrap, each from the raw arrays."""

import tempfile
from pathlib import Path

import numpy as np
from scipy.linalg import eigh

import canonica as cn

from timing import best_times, run_r, show, two_sets

R_CCORA = """
suppressMessages(library(vegan)); a <- commandArgs(TRUE)
read <- function(name) matrix(readBin(file.path(a[1], name), "double", 2e4), 1000, byrow = TRUE)
x <- read("x"); y <- read("y")
seconds <- system.time(fit <- CCorA(y, x, permutations = 9999))[["elapsed"]]
cat(format(c(seconds, fit$CanCorr), digits = 17))
"""


def refit_loop(x: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    rng, both, p = np.random.default_rng(1), np.hstack([x, y]), x.shape[1]
    squares = []
    for _ in range(count):
        c = np.cov(both[rng.integers(len(both), size=len(both))], rowvar=False)
        squares.append(eigh(c[:p, p:] @ np.linalg.solve(c[p:, p:], c[p:, :p]), c[:p, :p])[0])
    return np.sqrt(np.clip(squares, 0, 1))[:, ::-1].std(axis=0)


def full_refit_loop(x: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    """With the coefficients and sign-aligned loadings that `bootstrap` also gives."""
    rng, both, p = np.random.default_rng(1), np.hstack([x, y]), x.shape[1]
    draws = []
    for rows in (slice(None), *rng.integers(len(both), size=(count, len(both)))):
        c = np.cov(both[rows], rowvar=False)
        a, b = (np.linalg.inv(np.linalg.cholesky(own)) for own in (c[:p, :p], c[p:, p:]))
        left, _, right = np.linalg.svd(a @ c[:p, p:] @ b.T)
        weights = np.vstack([a.T @ left, b.T @ right.T])
        loadings = np.vstack([c[:p, :p] @ weights[:p], c[p:, p:] @ weights[p:]])
        loadings /= np.sqrt(c.diagonal())[:, None]
        signs = np.sign((loadings * draws[0][1]).sum(axis=0)) if draws else 1
        draws.append([weights * signs, loadings * signs])
    return np.array(draws[1:])


def main() -> None:
    x, y = two_sets(1000, 20, 20)
    contenders = {
        "permutations": lambda: cn.cancor(x, y).permutation_test(9999, seed=1),
        "bootstrap": lambda: cn.cancor(x, y).bootstrap(2000, seed=1),
        "loop": lambda: refit_loop(x, y, 2000),
        "full loop": lambda: full_refit_loop(x, y, 2000),
    }
    times = best_times(contenders, 5)
    errors = contenders["bootstrap"]().correlations["standard_error"]
    np.testing.assert_allclose(errors, contenders["loop"](), rtol=0.1)
    with tempfile.TemporaryDirectory() as folder:
        x.tofile(Path(folder, "x"))
        y.tofile(Path(folder, "y"))
        printed = run_r(R_CCORA, folder)
    if printed:
        np.testing.assert_allclose(cn.cancor(x, y).correlations, printed[1:], atol=1e-8)
    name = "1,000 x (20+20)"
    show(
        f"{name}, 9,999 permutations",
        "vegan CCorA",
        times["permutations"],
        printed and printed[0],
        25,
    )
    for peer, key in {"NumPy loop, r only": "loop", "NumPy loop, loadings": "full loop"}.items():
        show(f"{name}, 2,000 resamples", peer, times["bootstrap"], times[key], 5)


if __name__ == "__main__":
    main()
