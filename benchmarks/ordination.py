"""Time the ordinations against vegan, and check that the answers agree.

vegan gets two cores. Its tests run fewer permutations, and their time is scaled up.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import sparse

import canonica as cn

from timing import best_times, community, run_r, show

R_TEMPLATE = """
suppressMessages(library(vegan)); a <- commandArgs(TRUE); n <- as.integer(a[2])
read <- function(name) matrix(readBin(file.path(a[1], name), "double", 1e8), n, byrow = TRUE)
y <- read("y"); x <- as.data.frame(read("x")); {setup}
seconds <- system.time(found <- {timed})[["elapsed"]]
cat(format(c(seconds, {answer}), digits = 17))
"""
MEMORY = """
import numpy as np, canonica as cn
from scipy import sparse
rng = np.random.default_rng(0)
cells = rng.integers([20_000, 5_000], size=(2_000_000, 2))
y = sparse.csr_array((np.ones(len(cells)), tuple(cells.T)))
cn.correspondence(y, rng.standard_normal((20_000, 20))).summary()
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def compare(
    name: str,
    ours: Callable[[], object],
    tables: tuple[np.ndarray, np.ndarray],
    target: float,
    scaled: float = 1.0,
    rtol: float = 1e-8,
    **r_code: str,
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for file, values in zip("yx", tables, strict=True):
            values.tofile(Path(folder, file))
        printed = run_r(R_TEMPLATE.format_map({"setup": ""} | r_code), folder, len(values))
    if printed:
        np.testing.assert_allclose(np.ravel(ours())[: len(printed) - 1], printed[1:], rtol)
    show(name, "vegan", best_times({name: ours}, 5)[name], printed and scaled * printed[0], target)


def fits() -> None:
    tables = community(5000, 1000, 20)
    for ours, theirs in ((cn.rda, "rda"), (cn.correspondence, "cca")):
        name, timed = f"{ours.__name__}, 5,000 x 1,000", f"{theirs}(y ~ ., x)"
        compare(
            name,
            lambda f=ours: f(*tables).eigenvalues,
            tables,
            50,
            timed=timed,
            answer="found$CCA$eig",
        )
        every = lambda f=ours: f(*tables).axis_table(1000)["eigenvalue"][20:]  # noqa: E731
        compare(f"{name}, all axes", every, tables, 7, timed=timed, answer="found$CA$eig")

    y, x = community(8000, 2000, 20)
    y *= np.random.default_rng(1).random(y.shape) < 0.032
    thin = sparse.csr_array(y)
    compare(
        "sparse 8,000 x 2,000, 10 residual axes",
        lambda: cn.correspondence(thin, x).residual_eigenvalues,
        (y, x),
        30,
        timed="cca(y ~ ., x)",
        answer="found$CA$eig[1:10]",
    )
    tables = community(2000, 500, 6)
    compare(
        "DCA, 2,000 x 500",
        lambda: cn.correspondence(tables[0], detrend="segments").eigenvalues,
        tables,
        1,
        rtol=1e-4,
        timed="decorana(y)",
        answer="found$evals.decorana",
    )


def tests() -> None:
    tables = community(1000, 300, 10)
    cases = [(cn.rda, None, 20, 999), (cn.correspondence, None, 20, 999)]
    cases += [(cn.rda, "term", 60, 333), (cn.rda, "margin", 150, 199), (cn.rda, "axis", 200, 99)]
    for method, by, target, count in cases:
        option = {None: "", "term": "by = 'terms', "}.get(by, f"by = '{by}', ")
        compare(
            f"{method.__name__}, 999 permutations, {by or 'overall'}",
            lambda f=method, by=by: f(*tables).permutation_test(by, seed=1).table["f"],
            tables,
            target,
            999 / count,
            setup=f"m <- {'rda' if method is cn.rda else 'cca'}(y ~ ., x)",
            timed=f"anova(m, {option}permutations = {count}, parallel = 2)",
            answer="found$F[1]",
        )
    tables = community(1000, 300, 30)
    compare(
        "forward selection, 30 candidates",
        lambda: cn.rda(*tables).forward_selection(499, global_test=False, seed=1).table["f"],
        tables,
        300,
        setup="all <- rda(y ~ ., x)",
        timed="ordiR2step(rda(y ~ 1, x), all, permutations = 499, parallel = 2, trace = FALSE)",
        answer="found$anova$F[1:5]",
    )


if __name__ == "__main__":
    fits()
    tests()
    kilobytes = int(subprocess.check_output([sys.executable, "-c", MEMORY]))
    print(
        f"sparse 20,000 x 5,000 at 2%: the process peaks at {kilobytes / 1e3:.0f} MB (target: 400)"
    )
