"""Example data. NOTICE, beside this file, gives the sources and licences."""

from importlib.resources import files

import numpy as np
import pandas as pd


def load_diabetes() -> pd.DataFrame:
    """Four body and six blood measurements of 442 diabetes patients (Efron et al. 2004)."""
    return _load("diabetes.csv")


def load_concrete() -> pd.DataFrame:
    """1,030 concrete specimens: ingredients in kg/m³, age in days, strength in MPa (Yeh 2006)."""
    return _load("concrete.csv")


def _load(name: str) -> pd.DataFrame:
    with files(__name__).joinpath(name).open("rb") as file:
        return pd.read_csv(file)


def simulate_community(seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Made-up counts of 24 species at 48 sites, and the sites' environment.

    Each species peaks somewhere along moisture and pH, and some prefer a land use or a block.
    Slope has no effect.
    """
    rng, n, m = np.random.default_rng(seed), 48, 24
    gradients, use, block = rng.random((n, 2)), rng.integers(3, size=n), np.arange(n) % 4
    distances = (gradients[:, None] - rng.uniform(-0.1, 1.1, (m, 2))) * [4.5, 2.5]
    preferences = rng.normal(0, 0.35, (3, m))[use] + rng.normal(0, 0.2, (4, m))[block]
    counts = rng.poisson(12 * np.exp(preferences - (distances**2).sum(axis=2) / 2))
    sites = pd.Index([f"S{number + 1:02}" for number in range(n)], name="site")
    env = {
        "moisture": (10 + 60 * gradients[:, 0]).round(1),
        "pH": (4.5 + 3 * gradients[:, 1]).round(1),
        "slope": rng.uniform(0, 20, n).round(),
        "use": np.array(["fallow", "grazed", "mown"])[use],
        "block": np.array(list("ABCD"))[block],
    }
    return pd.DataFrame(counts, sites, [f"sp{k + 1:02}" for k in range(m)]), pd.DataFrame(
        env, sites
    )
