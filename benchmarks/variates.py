"""Canonical variate analysis beside scikit-learn's LinearDiscriminantAnalysis."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import canonica as cn

from timing import best_times, extra_megabytes, show

SIZES = [(1_000_000, 50, 5), (20_000, 500, 10), (100_000, 20, 100)]
SOLVERS = ("svd", "eigen")


def grouped_rows(n: int, p: int, g: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    groups = rng.integers(0, g, n)
    x = rng.standard_normal((n, p))
    x += rng.normal(0, 1.5 / p**0.5, (g, p))[groups]
    return x, groups


def fit(n: int, p: int, g: int) -> None:
    x, groups = grouped_rows(n, p, g)
    peers = {solver: LinearDiscriminantAnalysis(solver=solver) for solver in SOLVERS}
    runs = {"ours": lambda: cn.cva(x, groups).coefficients}
    runs |= {solver: lambda peer=peer: peer.fit(x, groups) for solver, peer in peers.items()}
    times, ours = best_times(runs, rounds=3), cn.cva(x, groups)
    for solver, peer in peers.items():
        np.testing.assert_allclose(ours.eigenvalue_shares, peer.explained_variance_ratio_, 1e-6)
        workload = f"fit, {n:,} x {p}, {g} groups"
        show(workload, f"scikit-learn {solver}", times["ours"], times[solver], 1)
    memory = ", ".join(f"{name} {extra_megabytes(run):.0f}" for name, run in runs.items())
    print(f"  extra megabytes: {memory}")


def leave_one_out(n: int, p: int, g: int) -> None:
    x, groups = grouped_rows(n, p, g)
    peer = LinearDiscriminantAnalysis(solver="eigen")
    runs = {
        "ours": lambda: cn.cva(x, groups).leave_one_out_predictions,
        "peer": lambda: cross_val_predict(peer, x, groups, cv=LeaveOneOut()),
    }
    times = best_times(runs, rounds=2)
    workload = f"leave-one-out, {n:,} x {p}, {g} groups"
    show(workload, "scikit-learn refits", times["ours"], times["peer"], 100)


if __name__ == "__main__":
    for size in SIZES:
        fit(*size)
    leave_one_out(2_000, 20, 5)
