"""The error rate of the permutation test, the coverage of the bootstrap, and planned power."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.linalg import toeplitz

import canonica as cn

from error_rates import Draw

FAMILY = 4


def lognormal(rng: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
    return rng.lognormal(size=size)


@dataclass(frozen=True)
class Setting:
    n: int
    p: int
    q: int
    correlations: tuple[float, ...] = ()
    tested: int = 0
    covariates: int = 0
    weights: Literal["inverse variance", "unrelated", "frequency"] | None = None
    families: Literal["blocks", "groups"] | None = None
    draw: Draw = np.random.Generator.standard_normal

    @property
    def family(self) -> np.ndarray:
        return np.arange(self.n) // FAMILY

    def fit(self, rng: np.random.Generator) -> cn.CancorResult:
        both = self.draw(rng, (self.n, self.p + self.q))
        options = {}
        if self.families:
            both += self.draw(rng, (self.n // FAMILY, both.shape[1]))[self.family]
        x, y = both[:, : self.p], both[:, self.p :]
        for k, r in enumerate(self.correlations):
            y[:, k] = r * x[:, k] + (1 - r**2) ** 0.5 * y[:, k]
        if self.weights == "frequency":
            # Counts of the patterns that independent cases fall into.
            both, counts = np.unique(np.sign(both), axis=0, return_counts=True)
            options = {"weights": counts, "weight_kind": "frequency"}
        elif self.weights:
            options = {"weights": rng.lognormal(size=self.n)}
            if self.weights == "inverse variance":
                both /= np.sqrt(options["weights"])[:, None]
        z = self.draw(rng, (len(both), self.covariates))
        both += z.sum(axis=1, keepdims=True)
        return cn.cancor(both[:, : self.p], both[:, self.p :], covariates=z, **options)

    def p_values(self, rng: np.random.Generator) -> tuple[float, float]:
        """Of the permutation test, and of Rao's."""
        fit, design = self.fit(rng), {self.families: self.family} if self.families else {}
        test = fit.permutation_test(199, seed=int(rng.integers(2**32)), **design)
        return test.table["p"].iloc[self.tested], fit.sequential_tests["rao_p"].iloc[self.tested]


NULLS = {
    "n = 50, 4 + 4": Setting(50, 4, 4),
    "n = 30, 10 + 2": Setting(30, 10, 2),
    "n = 30, 2 + 10": Setting(30, 2, 10),
    "n = 60, 4 + 4, second function, r1 = 0.9": Setting(60, 4, 4, (0.9,), tested=1),
    "n = 50, 6 + 6, 10 covariates": Setting(50, 6, 6, covariates=10),
    "n = 50, 8 + 3, 10 covariates, second function": Setting(50, 8, 3, (0.9,), 1, covariates=10),
    "n = 80, 4 + 3, within families of 4": Setting(80, 4, 3, families="blocks"),
    "n = 80, 4 + 3, whole families of 4": Setting(80, 4, 3, families="groups"),
    "the same, 5 covariates": Setting(80, 4, 3, covariates=5, families="groups"),
    "n = 60, 4 + 3, t(3) tails": Setting(60, 4, 3, draw=lambda rng, size: rng.standard_t(3, size)),
    "n = 60, 4 + 3, inverse-variance weights": Setting(60, 4, 3, weights="inverse variance"),
    "n = 60, 4 + 3, weights unrelated to variance": Setting(60, 4, 3, weights="unrelated"),
    "n = 100, 2 + 2, frequency weights": Setting(100, 2, 2, weights="frequency"),
    "n = 60, 4 + 3, lognormal": Setting(60, 4, 3, draw=lognormal),
    "n = 50, 6 + 6, lognormal, 10 covariates": Setting(50, 6, 6, covariates=10, draw=lognormal),
}
ALTERNATIVES = {
    "n = 50, 4 + 4, r = 0.5": Setting(50, 4, 4, (0.5,)),
    "n = 50, 6 + 6, 10 covariates, r = 0.7": Setting(50, 6, 6, (0.7,), covariates=10),
    "n = 60, 4 + 4, second function, r = 0.9 and 0.45": Setting(60, 4, 4, (0.9, 0.45), tested=1),
    "n = 60, 4 + 3, weights, r = 0.5": Setting(60, 4, 3, (0.5,), weights="inverse variance"),
}


def rejection_rates(setting: Setting, runs: int, seed: int = 1) -> pd.Series:
    rng = np.random.default_rng(seed)
    p_values = np.array([setting.p_values(rng) for _ in range(runs)])
    return pd.Series((p_values <= 0.05).mean(axis=0), ["permutation", "rao"])


@dataclass(frozen=True)
class Population:
    n: int
    size: int
    correlations: tuple[float, ...]
    families: bool = False

    def coverage(self, runs: int, n_resamples: int = 1000, seed: int = 1) -> pd.Series:
        """Of each true correlation and its loadings, and of the first correlation that is zero."""
        rng, m = np.random.default_rng(seed), len(self.correlations)
        r = np.append(self.correlations, np.zeros(self.size - m))
        root = np.linalg.cholesky(toeplitz(0.5 ** np.arange(self.size)))
        # Unit-variance variables are the variates times the loadings.
        loadings = [root @ np.linalg.qr(rng.standard_normal(root.shape)).Q for _ in "xy"]
        family = np.arange(self.n) // FAMILY if self.families else None
        covered = []
        for _ in range(runs):
            own, shared = rng.standard_normal((2, 2, self.n, self.size))
            u, noise = (own + shared[:, family]) / 2**0.5 if self.families else own
            v = r * u + np.sqrt(1 - r**2) * noise
            fit = cn.cancor(u @ loadings[0].T, v @ loadings[1].T)
            found = fit.bootstrap(n_resamples, groups=family, seed=int(rng.integers(2**32)))
            table = found.correlations
            inside = (table["lower"] <= r) & (r <= table["upper"])
            row = {f"r{k + 1}": inside.iloc[k] for k in range(m + 1)}
            for k in range(m):
                own = found.loadings.xs(f"CV{k + 1}", level="function")
                truth = np.vstack(loadings)[:, k]
                truth = truth * np.sign(truth @ own["estimate"])
                row[f"loadings{k + 1}"] = ((own["lower"] <= truth) & (truth <= own["upper"])).mean()
            covered.append(row)
        return pd.DataFrame(covered).mean()


POPULATIONS = {
    "n = 200, 5 + 5, r = 0.7 and 0.4": Population(200, 5, (0.7, 0.4)),
    "n = 100, 3 + 3, r = 0.5 and 0.2": Population(100, 3, (0.5, 0.2)),
    "n = 1,000, 5 + 5, r = 0.9 and 0.3": Population(1000, 5, (0.9, 0.3)),
    "n = 400, 5 + 5, r = 0.7 and 0.4, families of 4": Population(400, 5, (0.7, 0.4), True),
}
PLANS = [
    Setting(30, 2, 2, (0.5,)),
    Setting(60, 4, 3, (0.5,)),
    Setting(50, 6, 6, (0.7,), covariates=10),
    Setting(200, 10, 2, (0.25, 0.2)),
    Setting(400, 8, 12, (0.3,)),
]


def planned_power(setting: Setting, runs: int) -> pd.Series:
    sizes = setting.n, setting.p, setting.q
    planned = cn.power(setting.correlations, *sizes, n_covariates=setting.covariates)
    return pd.Series({"planned": planned, "simulated": rejection_rates(setting, runs)["rao"]})


def confounded_held_out(runs: int, seed: int = 1) -> float:
    """The mean held-out r when only a covariate links the sets."""
    rng, found = np.random.default_rng(seed), []
    for run in range(runs):
        z = rng.standard_normal((100, 1))
        x, y = 2 * z + rng.standard_normal((2, 100, 4))
        result = cn.cancor(x, y, covariates=z).cross_validate(n_repeats=2, seed=run)
        found.append(result.table["held_out"].iloc[0])
    return float(np.mean(found))


def show(title: str, shares: dict[str, pd.Series]) -> None:
    print(f"\n{title}\n{(100 * pd.DataFrame(shares).T).round(1).to_string(na_rep='')}", flush=True)


if __name__ == "__main__":
    show("True nulls rejected", {name: rejection_rates(own, 2000) for name, own in NULLS.items()})
    show("Power", {name: rejection_rates(own, 2000) for name, own in ALTERNATIVES.items()})
    show("Coverage", {name: own.coverage(1000) for name, own in POPULATIONS.items()})
    plans = {f"n = {own.n}, {own.p} + {own.q}": planned_power(own, 4000) for own in PLANS}
    show("Planned power", plans)
    print(f"\nMean held-out r when only a covariate links the sets: {confounded_held_out(999):.3f}")
