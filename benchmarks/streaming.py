"""From a file of 2,000,000 x 40 to the result, and the peak memory of a fresh process.

Usage: python benchmarks/streaming.py [speed] [memory]. It needs about 3.5 GB of temporary space.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
from statsmodels.multivariate.cancorr import CanCorr

import canonica as cn

from timing import best_times, show, two_sets

ROWS, LIMIT_MB = 2_000_000, 500
X, Y = ([f"{role}{number}" for number in range(20)] for role in "xy")
# The peak in getrusage would count that of the parent process too.
FRESH = f"""
import re, sys, canonica as cn
fit = cn.cancor({X}, {Y}, data=cn.scan(sys.argv[1]))
fit.summary()
print(fit.n, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def speed(file: Path, target: float) -> None:
    def ours() -> np.ndarray:
        return cn.cancor(X, Y, data=cn.scan(file)).correlations

    def peer() -> np.ndarray:
        data = (
            pd.read_csv(file, engine="pyarrow") if file.suffix == ".csv" else pd.read_parquet(file)
        )
        return CanCorr(data[Y], data[X]).cancorr

    np.testing.assert_allclose(ours(), peer(), atol=1e-10)
    times = best_times({"ours": ours, "peer": peer}, rounds=3)
    show(f"{file.name} to result, {ROWS:,} x 40", "pandas + statsmodels", *times.values(), target)


def memory(path: Path) -> None:
    printed = subprocess.check_output([sys.executable, "-c", FRESH, str(path)], text=True)
    n, kilobytes = map(int, printed.split())
    peak = kilobytes * 1.024e-3
    verdict = "met" if peak < LIMIT_MB else "MISSED"
    print(
        f"{path.name:22} {n:12,} rows  peak {peak:4.0f} MB  target {LIMIT_MB} {verdict}", flush=True
    )


def ten_links(file: Path) -> Path:
    for number in range(10):
        file.with_stem(f"link{number}").symlink_to(file)
    return file.with_stem("link*")


def five_times_as_long(file: Path) -> Path:
    """One Parquet file, in the row groups of a million that pandas writes."""
    table, longer = pq.read_table(file), file.with_stem("long")
    with pq.ParquetWriter(longer, table.schema, compression="zstd") as writer:
        for _ in range(5):
            writer.write_table(table)
    return longer


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["speed", "memory"]
    with tempfile.TemporaryDirectory() as folder:
        files = {Path(folder, "data.parquet"): 8, Path(folder, "data.csv"): 4}
        parquet, csv = files
        table = pl.DataFrame(np.hstack(two_sets(ROWS, 20, 20)).round(5), X + Y)
        table.write_parquet(parquet)
        table.write_csv(csv)
        del table
        for file, target in files.items() if "speed" in wanted else ():
            speed(file, target)
        if "memory" in wanted:
            for path in [*files, *map(ten_links, files), five_times_as_long(parquet)]:
                memory(path)
