"""Error rate and power under `missing="em"`, beside those of using the smallest pairwise n."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import canonica as cn


@dataclass(frozen=True)
class Setting:
    n: int = 100
    p: int = 4
    q: int = 3
    within: float = 0.0
    """The correlation between variables of one set."""
    correlation: float = 0.0
    missing: float = 0.3
    depends_on_x: bool = False
    """If so, y is mostly missing where the second x is high, and nothing else is missing."""
    covariates: int = 0
    tested: int = 0

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        x, y, z = (rng.standard_normal((self.n, k)) for k in (self.p, self.q, self.covariates))
        y[:, 0] = self.correlation * x[:, 0] + (1 - self.correlation**2) ** 0.5 * y[:, 0]
        roots = (
            np.linalg.cholesky(np.eye(k) * (1 - self.within) + self.within)
            for k in (self.p, self.q)
        )
        sets = [
            own @ root.T + z.sum(axis=1, keepdims=True)
            for own, root in zip((x, y), roots, strict=True)
        ]
        values = np.hstack([*sets, z])
        chance = np.full(values.shape, self.missing)
        if self.depends_on_x:
            chance[:] = 0
            chance[values[:, 1] > 0.3, self.p : self.p + self.q] = 0.95
        return np.where(rng.random(values.shape) < chance, np.nan, values)


SETTINGS = {
    "n = 100, 4 + 3, 30% missing": Setting(),
    "the same, correlated sets": Setting(within=0.5),
    "the same, n = 1,000": Setting(n=1_000, within=0.5),
    "n = 200, 8 + 8, 20% missing": Setting(200, 8, 8, within=0.3, missing=0.2),
    "n = 100, 2 covariates, 15% missing": Setting(covariates=2, missing=0.15),
    "n = 200, y missing where x is high": Setting(200, within=0.3, depends_on_x=True),
    "the same, second function, r1 = 0.9": Setting(
        200, correlation=0.9, depends_on_x=True, tested=1
    ),
    "power: n = 100, 30% missing, r1 = 0.5": Setting(correlation=0.5),
}


def rejection_rates(setting: Setting, runs: int, seed: int = 1) -> pd.Series:
    rng = np.random.default_rng(seed)
    columns = np.split(
        np.arange(setting.p + setting.q + setting.covariates), [setting.p, setting.p + setting.q]
    )
    outcomes = []
    for _ in range(runs):
        values = setting.draw(rng)
        x, y, z = (values[:, own] for own in columns)
        try:
            fit = cn.cancor(x, y, covariates=z, missing="em")
        except cn.DataError:
            outcomes.append({"refused": True})
            continue
        seen = 1 - np.isnan(values)
        pairwise = cn.cancor_from_matrix(
            cn.estimate_em(values).covariance.to_numpy(),
            *columns[:2],
            (seen.T @ seen).min(),
            covariates=columns[2],
        )
        p_values = {
            "em": fit.sequential_tests["rao_p"].iloc[setting.tested],
            "smallest pairwise n": pairwise.sequential_tests["rao_p"].iloc[setting.tested],
        }
        if not setting.tested:
            p_values |= fit.multivariate_tests["p"][["pillai", "hotelling_lawley", "roy"]].to_dict()
        outcomes.append({"refused": False} | {key: p <= 0.05 for key, p in p_values.items()})
    return pd.DataFrame(outcomes).astype(float).mean()


if __name__ == "__main__":
    rates = {name: rejection_rates(setting, 2_000) for name, setting in SETTINGS.items()}
    print((100 * pd.DataFrame(rates).T).round(1).to_string(na_rep=""))
