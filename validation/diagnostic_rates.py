"""How often each assumption check raises a false alarm on normal, linearly related data."""

import numpy as np
import pandas as pd

import canonica as cn
from canonica.results.checks.normality import OTHER_FORMS

SETTINGS = {  # rows, variables in each set, covariates
    "n = 30, 2 + 2": (30, 2, 0),
    "n = 100, 3 + 3": (100, 3, 0),
    "n = 100, 3 + 3, 5 covariates": (100, 3, 5),
    "n = 100, 10 + 10": (100, 10, 0),
    "n = 1,000, 5 + 5": (1_000, 5, 0),
}


def alarm_rates(n: int, p: int, covariates: int, runs: int, seed: int = 1) -> pd.Series:
    rng = np.random.default_rng(seed)
    alarms = []
    for _ in range(runs):
        x, noise, z = (rng.standard_normal((n, width)) for width in (p, p, covariates))
        checks = cn.cancor(x + 9, x / 2 + noise + 9, covariates=z).diagnostics()
        alarms.append(
            (checks.mardia.tests["p"] <= 0.05).to_dict()
            | {
                "verdict": bool(checks.mardia.departures),
                "outlier": len(checks.outliers) > 0,
                "curvature": checks.curvature["suggested"].any(),
            }
            | {"heavy_tails": any(note.code == "heavy_tails" for note in checks.notes)}
        )
    return pd.DataFrame(alarms).mean()


if __name__ == "__main__":
    rates = {name: alarm_rates(*setting, runs=2_000) for name, setting in SETTINGS.items()}
    table = (100 * pd.DataFrame(rates).T).round(2)
    print(table.drop(columns=list(OTHER_FORMS)).to_string())
    print("\nKept for comparison with other programs, and never judged by:")
    print(table[list(OTHER_FORMS)].to_string())
