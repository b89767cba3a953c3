"""How often each test of an ordination rejects a true null hypothesis at the 5% level."""

from collections.abc import Callable
from functools import partial

import numpy as np

import canonica as cn

Rng = np.random.Generator
N = 40


def options(rng: Rng) -> dict[str, int]:
    return {"n_permutations": 99, "seed": int(rng.integers(2**32))}


def correlated(rng: Rng, count: int) -> np.ndarray:
    """Columns that correlate at 0.7."""
    return rng.normal(0, 0.7**0.5, (N, 1)) + rng.normal(0, 0.3**0.5, (N, count))


def responses(rng: Rng, causes: np.ndarray, method: Callable, m: int = 12) -> np.ndarray:
    """Normal for rda; otherwise overdispersed counts, whose totals vary a thousandfold."""
    effect = causes @ rng.normal(0, 1, (causes.shape[1], m))
    if method is cn.rda:
        return effect + rng.standard_normal((N, m))
    means = np.exp(effect / 2) * 10 ** rng.uniform(0, 3, (N, 1))
    return rng.poisson(means * rng.gamma(1, 1, (N, m))) + np.eye(m)[rng.integers(m, size=N)]


def overall(method: Callable, n_covariates: int, rng: Rng) -> float:
    z, x = np.hsplit(correlated(rng, n_covariates + 2), [n_covariates])
    model = method(responses(rng, z[:, :2], method), x, covariates=z)
    return model.permutation_test(**options(rng)).table["p"].item()


def second(method: Callable, by: str, p: int, m: int, rng: Rng) -> float:
    """Only the first predictor has an effect."""
    x = correlated(rng, p)
    model = method(responses(rng, x[:, :1], method, m), x)
    return model.permutation_test(by, **options(rng)).table["p"].iloc[1]


def blocked(rng: Rng) -> float:
    block = np.arange(N) % 8
    y, x = (rng.standard_normal((N, m)) + 2 * rng.standard_normal((8, m))[block] for m in (6, 2))
    model = cn.rda(y, x, covariates=np.eye(8)[block, 1:])
    return model.permutation_test(blocks=block, **options(rng)).table["p"].item()


def selection(rng: Rng) -> float:
    model = cn.rda(rng.standard_normal((N, 6)), correlated(rng, 10))
    return float(not model.forward_selection(**options(rng)).selected)


def fraction(rng: Rng) -> float:
    x = correlated(rng, 4)
    parts = cn.varpart(responses(rng, x[:, :2], cn.rda), {"a": x[:, :2], "b": x[:, 2:]})
    return parts.permutation_test(**options(rng)).table.loc["b only", "p"]


CASES = {
    "overall": lambda method: partial(overall, method, 0),
    "5 covariates": lambda method: partial(overall, method, 5),
    "by term, beside a strong one": lambda method: partial(second, method, "term", 3, 12),
    "by margin, beside a strong one": lambda method: partial(second, method, "margin", 3, 12),
    "axis 2, 8 predictors, 3 responses": lambda method: partial(second, method, "axis", 8, 3),
    "axis 2, 3 predictors, 8 responses": lambda method: partial(second, method, "axis", 3, 8),
}
SETTINGS = {
    f"{method.__name__}: {name}": case(method)
    for method in (cn.rda, cn.correspondence)
    for name, case in CASES.items()
} | {
    "dbrda: overall": CASES["overall"](cn.dbrda),
    "dbrda: 5 covariates": CASES["5 covariates"](cn.dbrda),
    "rda: within 8 blocks": blocked,
    "rda: forward selection takes any of 10": selection,
    "rda: a fraction of varpart": fraction,
}


def rejection_rate(setting: Callable[[Rng], float], runs: int, seed: int = 1) -> float:
    rng = np.random.default_rng(seed)
    return float(np.mean([setting(rng) <= 0.05 for _ in range(runs)]))


if __name__ == "__main__":
    for name, setting in SETTINGS.items():
        print(f"{name:52} {100 * rejection_rate(setting, 2_000):.1f}", flush=True)
