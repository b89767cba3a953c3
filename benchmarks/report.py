"""The command's full HTML report, beside the least that a script with one figure must do."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from timing import best_times, show, two_sets

MOST_TIMES_SLOWER = 4
SCATTERPLOT = """
import pandas as pd
import matplotlib.pyplot as plt
plt.scatter(range(600), range(600))
plt.savefig("scatter.png")
"""
COMMAND = "-m canonica cancor study.csv --x v0..v2 --y v3..v7 --seed 1 --out report.html"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame(np.hstack(two_sets(600, 3, 5))).add_prefix("v")
        table.to_csv(Path(folder, "study.csv"), index=False)
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        runs = {
            "ours": partial(run, [sys.executable, *COMMAND.split()]),
            "peer": partial(run, [sys.executable, "-c", SCATTERPLOT]),
        }
        times = best_times(runs, rounds=5)
        page = Path(folder, "report.html").read_text("utf-8")
    assert all(part in page for part in ("Permutation test", "Bootstrap", "Cross-val", "<img"))
    workload = f"HTML report, 600 x (3+5), {page.count('<img')} figures"
    show(workload, "one scatterplot", times["ours"], times["peer"], 1 / MOST_TIMES_SLOWER)
