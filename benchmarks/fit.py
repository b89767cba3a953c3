"""Time `cancor` against its peers on the same data, and check that the answers agree."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy.linalg import eigh
from statsmodels.multivariate.cancorr import CanCorr

import canonica as cn

from timing import best_times, extra_megabytes, run_r, show, two_sets

R_CANCOR = """
a <- commandArgs(TRUE); n <- as.integer(a[2]); p <- as.integer(a[3])
read <- function(name) matrix(readBin(file.path(a[1], name), "double", n * p), n, p, byrow = TRUE)
x <- read("x"); y <- read("y")
seconds <- min(replicate(2, system.time(fit <<- cancor(x, y))[["elapsed"]]))
cat(format(c(seconds, fit$cor), digits = 17))
"""
SCRIPT = """
import sys, pandas as pd
from statsmodels.multivariate.cancorr import CanCorr
data = pd.read_csv(sys.argv[1])
print(CanCorr(data.iloc[:, :3], data.iloc[:, 3:]).corr_test().summary())
"""


def by_hand(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    p = x.shape[1]
    c = np.cov(x, y, rowvar=False)
    between = c[:p, p:] @ np.linalg.solve(c[p:, p:], c[p:, :p])
    return np.sqrt(eigh(between, c[:p, :p])[0][::-1])


def tall() -> None:
    x, y = two_sets(1_000_000, 50, 50)
    both = np.hstack([x, y])
    frame = pd.DataFrame(both).add_prefix("v")
    polars_frame = pl.from_pandas(frame)
    x_names, y_names = list(frame.columns[:50]), list(frame.columns[50:])
    ours = {
        "arrays": lambda: cn.cancor(x, y),
        "pandas": lambda: cn.cancor(x_names, y_names, data=frame),
        "polars": lambda: cn.cancor(x_names, y_names, data=polars_frame),
    }
    times = best_times(ours | {"cov": lambda: by_hand(x, y), "syrk": lambda: both.T @ both}, 5)
    fits = []
    times |= best_times({"statsmodels": lambda: fits.append(CanCorr(y, x).cancorr)}, 1)
    for theirs in (fits[0], by_hand(x, y)):
        np.testing.assert_allclose(cn.cancor(x, y).correlations, theirs, atol=1e-8)

    name = "1,000,000 x (50+50)"
    show(name, "statsmodels", times["arrays"], times["statsmodels"], 30)
    show(name, "np.cov + eigh", times["arrays"], times["cov"], 2)
    show(name, "dsyrk alone", times["arrays"], times["syrk"], 1 / 2.5)
    for library in ("pandas", "polars"):
        show(f"{name}, {library} frame", "canonica on arrays", times[library], times["arrays"], 0.9)
    for kind, run in ours.items():
        print(f"{name}, {kind}: {extra_megabytes(run):.1f} MB extra (target: under 50)")


def wide() -> None:
    x, y = two_sets(100_000, 200, 200)
    times = best_times({"ours": lambda: cn.cancor(x, y), "cov": lambda: by_hand(x, y)}, 5)
    with tempfile.TemporaryDirectory() as folder:
        x.tofile(Path(folder, "x"))
        y.tofile(Path(folder, "y"))
        printed = run_r(R_CANCOR, folder, *x.shape)
    if printed:
        np.testing.assert_allclose(cn.cancor(x, y).correlations, printed[1:], atol=1e-8)
    show("100,000 x (200+200)", "R cancor", times["ours"], printed and printed[0], 15)
    show("100,000 x (200+200)", "np.cov + eigh", times["ours"], times["cov"], 1)


def small() -> None:
    x, y = two_sets(600, 3, 5)
    np.testing.assert_allclose(cn.cancor(x, y).correlations, CanCorr(y, x).cancorr, atol=1e-10)
    times = best_times({"ours": lambda: cn.cancor(x, y), "peer": lambda: CanCorr(y, x)}, 9, 300)
    show("600 x (3+5)", "statsmodels", times["ours"], times["peer"], 1)

    left, right = pd.DataFrame(x).add_prefix("x"), pd.DataFrame(y).add_prefix("y")
    contenders = {"ours": lambda: cn.cancor(left, right), "peer": lambda: CanCorr(right, left)}
    times = best_times(contenders, 9, 300)
    show("600 x (3+5), pandas frames", "statsmodels", times["ours"], times["peer"], 1)

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "small.csv")
        left.join(right).to_csv(file, index=False)
        commands = {
            "ours": ["-m", "canonica", "cancor", file, "--x", *left, "--y", *right],
            "peer": ["-c", SCRIPT, file],
        }
        processes = {
            name: lambda words=words: subprocess.check_output([sys.executable, *words])
            for name, words in commands.items()
        }
        times = best_times(processes, 5)
    show("600 x (3+5), the command on a CSV file", "pandas + statsmodels", *times.values(), 1)


if __name__ == "__main__":
    small()
    wide()
    tall()
