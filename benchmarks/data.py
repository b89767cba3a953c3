"""Time reading, EM and Mardia's test."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import canonica as cn

from timing import best_times, run_r, show, two_sets

R_EM = """
if (!requireNamespace("norm", quietly = TRUE)) quit()
x <- matrix(readBin(commandArgs(TRUE)[1], "double", 300000), 10000, 30, byrow = TRUE)
x[is.nan(x)] <- NA
fit <- function() {
  s <- norm::prelim.norm(x)
  norm::getparam.norm(s, norm::em.norm(s, showits = FALSE, criterion = 1e-8))
}
seconds <- min(replicate(5, system.time(found <<- fit())[["elapsed"]]))
cat(format(c(seconds, found$sigma), digits = 17))
"""


def reading(folder: Path) -> None:
    rng, n = np.random.default_rng(0), 560_000
    numbers = pl.DataFrame(np.hstack(two_sets(n, 10, 10)).round(5))
    mixed = numbers[:, :18].select(
        pl.format("S{}", pl.int_range(n)).alias("id"),
        pl.Series("habitat", rng.choice(["forêt", "meadow", "wetland"], n)),
        pl.all(),
        pl.Series("count", rng.integers(0, 20, n)).replace(0, None),
    )
    cases = {
        "numbers": (numbers, {}),
        "id, factor, gaps": (mixed, {}),
        "decimal commas": (numbers, {"separator": ";", "decimal_comma": True}),
    }
    for name, (table, options) in cases.items():
        file = folder / "large.csv"
        table.write_csv(file, **options)
        np.testing.assert_array_equal(
            cn.read(file).iloc[:, 2:], pl.read_csv(file, **options)[:, 2:]
        )
        contenders = {
            "ours": lambda file=file: cn.read(file),
            "peer": lambda file=file, options=options: pl.read_csv(file, **options),
        }
        size = f"{file.stat().st_size / 1e6:.0f} MB CSV, {name}"
        show(size, "polars", *best_times(contenders, 7).values(), 1 / 1.5)


def em(folder: Path) -> None:
    values = np.hstack(two_sets(10_000, 15, 15))
    values[np.random.default_rng(0).random(values.shape) < 0.1] = np.nan
    values.tofile(folder / "values")
    ours = best_times({"": lambda: cn.estimate_em(values, tolerance=1e-8).covariance}, 5)[""]
    printed = run_r(R_EM, folder / "values") or None
    if printed:
        np.testing.assert_allclose(
            cn.estimate_em(values).covariance.to_numpy().ravel(), printed[1:], atol=1e-6
        )
    show("EM, 10,000 x 30, 10% missing", "R norm", ours, printed and printed[0], 2)


def mardia() -> None:
    values = np.hstack(two_sets(1_000_000, 10, 10))
    seconds = best_times({"": lambda: cn.mardia(values).summary()}, 3)[""]
    print(f"Mardia's test, 1,000,000 x 20: {seconds:.2f} s (target: a few seconds)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        reading(Path(name))
        em(Path(name))
    mardia()
