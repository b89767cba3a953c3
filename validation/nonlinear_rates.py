"""Error rates, power, gains on new rows and coverage of the nonlinear search, at n = 68, 6 + 5."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import norm

import canonica as cn

N, NOISE = 68, 0.4


@dataclass(frozen=True)
class Planted:
    """The first output is the standardized signal plus noise. The other four are noise."""

    signal: Callable[[np.ndarray], np.ndarray] | None
    signed: bool = False
    variables: tuple[str, ...] | None = None
    noise: float = NOISE
    is_proportional: bool = False

    def inputs(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.standard_normal((n, 6)) if self.signed else rng.lognormal(0, 0.8, (n, 6))

    @cached_property
    def moments(self) -> tuple[float, float]:
        values = self.signal(self.inputs(np.random.default_rng(0), 200_000))
        return values.mean(), values.std()

    def truth(self, x: np.ndarray) -> np.ndarray:
        return (self.signal(x) - self.moments[0]) / self.moments[1]

    def draw(self, rng: np.random.Generator, n: int = N) -> tuple[np.ndarray, np.ndarray]:
        x, y = self.inputs(rng, n), rng.standard_normal((n, 5))
        if self.signal:
            spread = self.signal(x) / self.moments[0] if self.is_proportional else 1
            y[:, 0] = self.truth(x) + self.noise * spread * y[:, 0]
        return x, y

    def fit(self, rng: np.random.Generator):
        seed = int(rng.integers(2**32))
        return cn.nonlinear_cancor(
            *self.draw(rng), variables=self.variables, n_permutations=39, seed=seed
        )


NOTHING = Planted(None)
LINEAR = Planted(lambda x: x[:, 0] - 0.5 * x[:, 1] + 0.3 * x[:, 2])
WEAK = Planted(LINEAR.signal, noise=1.5)
UNEVEN = Planted(lambda x: 2 * x[:, 0] + x[:, 1], is_proportional=True)
PLANTED = {
    "ratio": Planted(lambda x: x[:, 0] / x[:, :3].sum(axis=1)),
    # A linear fit cannot see this one, so its variables are named, with one that plays no part.
    "product of signed inputs": Planted(lambda x: x[:, 0] * x[:, 1], True, ("x1", "x2", "x3")),
    "saturating curve": Planted(lambda x: x[:, 0] / (0.5 + x[:, 0])),
}


def rejection_rates(case: Planted, runs: int, tests: tuple[str, ...], seed: int = 1) -> pd.Series:
    rng = np.random.default_rng(seed)
    fits = (case.fit(rng) for _ in range(runs))
    return pd.DataFrame(
        [{test: getattr(fit, test) <= 0.05 for test in tests} for fit in fits]
    ).mean()


def new_row_correlations(case: Planted, runs: int, seed: int = 1) -> pd.DataFrame:
    rng, rows = np.random.default_rng(seed), []
    for _ in range(runs):
        fit, (x, y) = case.fit(rng), case.draw(rng, 5_000)
        pairs = {"search": fit.transform(x, y), "linear": fit.linear.transform(x, y)}
        row = {name: u["CV1"].corr(v["CV1"]) for name, (u, v) in pairs.items()}
        rows.append(row | {"truth": np.corrcoef(case.truth(x), y[:, 0])[0, 1]})
    return pd.DataFrame(rows)


def plan_coverage(case: Planted, runs: int, seed: int = 1) -> pd.Series:
    """The chance that a new case at the planned settings is in the interval, and its width."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(runs):
        plan = case.fit(rng).plan({"y1": rng.uniform(-1.5, 1.5)})
        limits = plan.outputs.loc["y1", ["lower", "upper"]].to_numpy(float)
        chances = norm.cdf(limits, case.truth(plan.settings.to_numpy()[None])[0], NOISE)
        rows.append([np.ptp(chances), np.ptp(limits) / (2 * 1.96 * NOISE)])
    return pd.DataFrame(rows, columns=["coverage", "relative width"]).mean()


if __name__ == "__main__":
    both = ("p_value", "p_value_beyond_linear")
    for name, case in PLANTED.items():
        found = new_row_correlations(case, 20)
        worst = (found["search"] - found["linear"]).min()
        print(f"{name}: median r {found.median().round(3).to_dict()}, least gain {worst:.3f}")
        print(f"  plan: {plan_coverage(case, 100).round(3).to_dict()}", flush=True)
    print("Noise:", rejection_rates(NOTHING, 400, both).to_dict(), flush=True)
    print("Linear:", rejection_rates(LINEAR, 400, both[1:]).to_dict(), flush=True)
    print("Weak linear:", rejection_rates(WEAK, 400, both[1:]).to_dict(), flush=True)
    print("Linear, uneven noise:", rejection_rates(UNEVEN, 400, both[1:]).to_dict(), flush=True)
    print("Ratio:", rejection_rates(PLANTED["ratio"], 100, both).to_dict())
