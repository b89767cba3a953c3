"""Error rates, power and held-out r of the ridge, sparse and kernel fits, at n = 60.

Arguments choose settings by name, as in `wide_rates.py noise families`.
"""

import sys
from dataclasses import dataclass

import numpy as np

import canonica as cn

METHODS = {"ridge": cn.ridge_cancor, "sparse": cn.sparse_cancor, "kernel": cn.kernel_cancor}
PERMUTATIONS, FAMILY, PLANTED = 39, 3, 10


@dataclass(frozen=True)
class Setting:
    runs: int = 400
    n: int = 60
    width: int = 500
    n_covariates: int = 0
    """Skewed, and acting on every column of both sets."""
    kinship: float = 0.0
    """The standard deviation of each column's family effect."""
    signal: float = 0.0
    """The weight of a shared factor in the first ten columns of each set."""
    n_functions: int = 1
    """The last is the one whose test and held-out r are counted."""

    def fit(self, method: str, rng: np.random.Generator, **options):
        covariates = rng.exponential(size=(self.n, self.n_covariates))
        families, factor = np.arange(self.n) // FAMILY, rng.standard_normal((self.n, 1))
        sets = rng.standard_normal((2, self.n, self.width))
        for values in sets:
            values += covariates @ rng.normal(1, 1, (self.n_covariates, self.width))
            values += self.kinship * rng.standard_normal(values.shape)[families]
            values[:, :PLANTED] += self.signal * factor
        return METHODS[method](
            *sets,
            covariates=covariates,
            groups=families if self.kinship else None,
            n_functions=self.n_functions,
            seed=int(rng.integers(2**32)),
            **options,
        )


SETTINGS = {
    "noise": Setting(),
    "families": Setting(runs=200, n_covariates=3, kinship=1.0),
    "narrow": Setting(runs=100, width=5, n_covariates=3),
    "second": Setting(runs=50, signal=2.0, n_functions=2),
    "power": Setting(runs=50, signal=1.0),
    "power_adjusted": Setting(runs=50, signal=1.0, n_covariates=3),
}


def rates(setting: Setting, method: str, seed: int = 0) -> tuple[float, float, float]:
    """The share of runs with p <= 0.05, and the mean held-out r with its standard error."""
    p, held_out = np.empty((2, setting.runs))
    for run in range(setting.runs):
        fit = setting.fit(method, np.random.default_rng([seed, run]))
        p[run] = fit.permutation_test(PERMUTATIONS).table["p"].iloc[-1]
        held_out[run] = fit.cross_validate().table["held_out"].iloc[-1]
    return np.mean(p <= 0.05), held_out.mean(), held_out.std() / np.sqrt(setting.runs)


def main() -> None:
    for name in sys.argv[1:] or SETTINGS:
        for method in METHODS:
            rejected, mean, error = rates(SETTINGS[name], method)
            print(
                f"{name:15} {method:7} {SETTINGS[name].runs} runs: rejects {rejected:6.1%}, "
                f"held-out r {mean:6.3f} (SE {error:.3f})",
                flush=True,
            )


if __name__ == "__main__":
    main()
