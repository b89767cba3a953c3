"""Time the paper's search, and the whole default call, against a refit at every step."""

import numpy as np
from statsmodels.multivariate.cancorr import CanCorr

import canonica as cn

from timing import best_times, show

CHAINS, STEPS, TIMED_STEPS = 100, 15_000, 5_000


def plain_search(x: np.ndarray, y: np.ndarray, steps: int) -> float:
    """One chain of the published method, with the y side factorized only once."""
    rng, (a, b, c) = np.random.default_rng(1), x.T[:3]
    terms = np.column_stack([a**0, a, b, c, a * b, a * c, b * c, a * b * c])
    other, point, best = np.linalg.qr(y - y.mean(axis=0)).Q, rng.random(16), 0.0
    for _ in range(steps):
        tried = point + rng.uniform(-0.1, 0.1, 16)
        both = np.column_stack([x, terms @ tried[:8] / (terms @ tried[8:])])
        basis = np.linalg.qr(both - both.mean(axis=0)).Q
        if (r := np.linalg.svd(basis.T @ other, compute_uv=False)[0]) > best:
            point, best = tried, r
    return best


def full_refit(x: np.ndarray, y: np.ndarray, steps: int) -> None:
    """Only the refits of a search, by a library's routine."""
    for _ in range(steps):
        CanCorr(y, np.column_stack([x, x[:, 0] / x[:, 1]]))


def main() -> None:
    rng = np.random.default_rng(0)
    x, y = rng.lognormal(0, 0.8, (68, 6)), rng.standard_normal((68, 5))
    ratio = x[:, 0] / x[:, :3].sum(axis=1)
    y[:, 0] = ratio / ratio.std() + 0.4 * y[:, 0]
    paper = {"form": "free_pade", "each_exponent": True, "search": "monte_carlo", "seed": 1}
    contenders = {
        "paper": lambda: (
            cn.nonlinear_cancor(x, y, n_chains=CHAINS, n_steps=STEPS, **paper).correlation
        ),
        "default": lambda: cn.nonlinear_cancor(x, y, seed=1).summary(),
        "statsmodels refits": lambda: full_refit(x, y, TIMED_STEPS),
        "lean NumPy refits": lambda: plain_search(x, y, TIMED_STEPS),
    }
    times = best_times(contenders, 3)
    assert contenders["paper"]() >= contenders["lean NumPy refits"]()
    for peer in list(contenders)[2:]:
        whole = times[peer] * CHAINS * STEPS / TIMED_STEPS
        show("100 chains of 15,000 steps, 68 x (6+5)", peer, times["paper"], whole, 100)
        show("the default call, with tests and folds", peer, times["default"], whole, 10)


if __name__ == "__main__":
    main()
