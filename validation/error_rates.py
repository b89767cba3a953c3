"""How often each test of `cancor` rejects a true null hypothesis at the 5% level."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import canonica as cn

OVERALL = ["pillai", "hotelling_lawley", "roy"]
SEQUENTIAL = ["rao_p", "bartlett_p", "bartlett_lawley_p"]
Draw = Callable[[np.random.Generator, tuple[int, int]], np.ndarray]


@dataclass(frozen=True)
class Setting:
    n: int
    p: int
    q: int
    first_correlation: float = 0.0
    """If not zero, the second function is the one tested."""
    covariates: int = 0
    weighted: bool = False
    draw: Draw = np.random.Generator.standard_normal

    def fit(self, rng: np.random.Generator) -> cn.CancorResult:
        x, y = self.draw(rng, (self.n, self.p)), self.draw(rng, (self.n, self.q))
        r = self.first_correlation
        y[:, 0] = r * x[:, 0] + (1 - r**2) ** 0.5 * y[:, 0]
        weights = rng.lognormal(size=self.n) if self.weighted else None
        if weights is not None:
            x, y = x / np.sqrt(weights)[:, None], y / np.sqrt(weights)[:, None]
        z = rng.standard_normal((self.n, self.covariates))
        confounding = z.sum(axis=1, keepdims=True)
        return cn.cancor(x + confounding, y + confounding, covariates=z, weights=weights)


SETTINGS = {
    "n = 30, 10 + 2": Setting(30, 10, 2),
    "n = 30, 2 + 10": Setting(30, 2, 10),
    "n = 20, 3 + 3": Setting(20, 3, 3),
    "n = 200, 5 + 8": Setting(200, 5, 8),
    "n = 50, 6 + 6, 10 covariates": Setting(50, 6, 6, covariates=10),
    "n = 60, 4 + 3, analytic weights": Setting(60, 4, 3, weighted=True),
    "n = 60, 4 + 4, second function, r1 = 0.9": Setting(60, 4, 4, first_correlation=0.9),
    "n = 60, 4 + 3, t(3) tails": Setting(60, 4, 3, draw=lambda rng, size: rng.standard_t(3, size)),
    "n = 60, 4 + 3, lognormal": Setting(60, 4, 3, draw=lambda rng, size: rng.lognormal(size=size)),
}


def rejection_rates(setting: Setting, runs: int, seed: int = 1) -> pd.Series:
    rng = np.random.default_rng(seed)
    tested = 1 if setting.first_correlation else 0
    p_values = []
    for _ in range(runs):
        fit = setting.fit(rng)
        found = dict(
            zip(SEQUENTIAL, fit.sequential_tests[SEQUENTIAL].to_numpy()[tested], strict=True)
        )
        if not tested:
            found |= fit.multivariate_tests["p"][OVERALL].to_dict()
        p_values.append(found)
    return (pd.DataFrame(p_values) <= 0.05).mean()


if __name__ == "__main__":
    rates = {name: rejection_rates(setting, 4_000) for name, setting in SETTINGS.items()}
    print((100 * pd.DataFrame(rates).T[SEQUENTIAL + OVERALL]).round(1).to_string(na_rep=""))
