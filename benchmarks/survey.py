"""Time every feature through every interface at three sizes, and rank the gaps.

The shapes are awkward on purpose. Words given on the command line choose the cases that have them.
"""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from skbio import DistanceMatrix
from skbio.stats import ordination as skbio
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from statsmodels.multivariate.cancorr import CanCorr

import canonica as cn
from canonica import estimators

from timing import best_times, community, two_sets

Run = Callable[[], object]
Cases = Iterator[tuple[str, Run, Run | None]]
FOLDER = tempfile.TemporaryDirectory()
SCRIPT = """
import sys, pandas as pd
from statsmodels.multivariate.cancorr import CanCorr
data = pd.read_csv(sys.argv[1])
print(CanCorr(data.filter(like="y"), data.filter(like="x")).corr_test().summary())
"""


def python(*words: object) -> Run:
    return partial(subprocess.run, [sys.executable, *words], capture_output=True, check=True)


def command(*words: object) -> Run:
    return python("-m", "canonica", *words)


def saved(table: pd.DataFrame, name: str) -> Path:
    file = Path(FOLDER.name, name)
    pl.from_pandas(table).write_csv(file)
    return file


def correlation(n: int) -> Cases:
    rng, (x, y) = np.random.default_rng(1), two_sets(n, 23, 7)
    z, weights = rng.standard_normal((n, 4)), rng.uniform(0.5, 2, n)
    left, right = pd.DataFrame(x).add_prefix("x"), pd.DataFrame(y).add_prefix("y")
    data = left.join(right).assign(kind=pd.Series(rng.integers(40, size=n)).map("k{}".format))
    gaps, polars = data.mask(rng.random(data.shape) < 0.002), pl.from_pandas(data)
    arrays = {
        "arrays": (x, y),
        "column-major": (np.asfortranarray(x), np.asfortranarray(y)),
        "float32": (x.astype("f4"), y.astype("f4")),
        "ill-conditioned": (x * 1e-5 + x[:, :1], y),
        "pandas": (left, right),
    }
    for name, (a, b) in arrays.items():
        yield f"cancor, {name}", partial(cn.cancor, a, b), partial(CanCorr, b, a, tolerance=0)
    names, fit, plain = (list(left), list(right)), cn.cancor(x, y), partial(CanCorr, y, x)
    formula = f"{' + '.join(right)} ~ {' + '.join(left)}"

    def with_dummies() -> object:
        return CanCorr(right, left.join(pd.get_dummies(data["kind"], drop_first=True, dtype=float)))

    yield (
        "cancor, polars",
        lambda: cn.cancor(*names, data=polars),
        lambda: CanCorr(polars[names[1]].to_numpy(), polars[names[0]].to_numpy()),
    )
    yield "cancor, formula", lambda: cn.cancor(formula, data=data), None
    yield "cancor, 40 levels", lambda: cn.cancor([*left, "kind"], names[1], data=data), with_dummies
    yield (
        "cancor, covariates, weights",
        lambda: cn.cancor(x, y, covariates=z, weights=weights),
        None,
    )
    yield (
        "cancor, missing rows",
        lambda: cn.cancor(*names, data=gaps),
        lambda: CanCorr(*map(gaps.dropna().get, names[::-1])),
    )
    yield "cancor, EM", lambda: cn.cancor(*names, data=gaps, missing="em"), None
    yield "cancor, estimator", lambda: estimators.CanonicalCorrelation().fit(x, y), plain
    yield "cancor, tests", lambda: cn.cancor(x, y).sequential_tests, lambda: plain().corr_test()
    yield "cancor, summary", lambda: cn.cancor(x, y).summary(), None
    yield "cancor, transform", lambda: fit.transform(x, y), None
    yield "cancor, diagnostics", fit.diagnostics, None
    yield "cancor, 199 permutations", lambda: fit.permutation_test(199), None
    yield "cancor, 199 by family", lambda: fit.permutation_test(199, groups=np.arange(n) // 3), None
    yield "cancor, 200 resamples", lambda: fit.bootstrap(200).loadings, None
    yield "cancor, cross-validation", fit.cross_validate, None
    yield "cancor, Word report", lambda: fit.report(Path(FOLDER.name, "r.docx")), None
    file = saved(data, "sets.csv")
    yield "read", lambda: cn.read(file), lambda: pd.read_csv(file)
    yield (
        "cancor, scan",
        lambda: cn.cancor(*names, data=cn.scan(file)),
        lambda: CanCorr(*map(pd.read_csv(file).get, names[::-1])),
    )
    yield (
        "cancor, command",
        command("cancor", file, "--x", "x*", "--y", "y*"),
        python("-c", SCRIPT, file),
    )

    groups, theirs = rng.integers(7, size=n), LinearDiscriminantAnalysis(solver="eigen")
    yield "cva", lambda: cn.cva(x, groups), lambda: theirs.fit(x, groups)
    yield (
        "cva, estimator",
        lambda: estimators.CanonicalVariates().fit(x, groups).predict(x),
        lambda: theirs.fit(x, groups).predict(x),
    )
    yield "cva, summary", lambda: cn.cva(x, groups).summary(), None
    yield "cva, command", command("cva", file, "--x", "x*", "--group", "kind"), None


def ordination(n: int) -> Cases:
    rng, (y, x) = np.random.default_rng(1), community(n, 170, 7)
    species, env = pd.DataFrame(y.astype(int)).add_prefix("s"), pd.DataFrame(x).add_prefix("v")
    mixed = env.assign(use=rng.choice(list("abcdefghijkl"), n), block=rng.choice(list("ABC"), n))
    thin, formula = (
        sparse.csr_array(y * (rng.random(y.shape) < 0.15)),
        "~ v0 * use + v1 + v2 | block",
    )
    for ours, theirs in ((cn.rda, skbio.rda), (cn.correspondence, skbio.cca)):
        name, model = ours.__name__, ours(species, formula, data=mixed)
        yield name, partial(ours, species, env), partial(theirs, species, env)
        yield f"{name}, sparse", partial(ours, thin, x, empty_rows="drop"), None
        yield f"{name}, formula", partial(ours, species, formula, data=mixed), None
        yield f"{name}, summary", lambda f=ours: f(species, env).summary(), None
        yield f"{name}, by margin", partial(model.permutation_test, "margin", 199), None
        yield f"{name}, by axis", partial(model.permutation_test, "axis", 199), None
        yield f"{name}, selection", partial(ours(species, mixed).forward_selection, 199), None
    yield (
        "correspondence, no predictors",
        lambda: cn.correspondence(species).scores(),
        lambda: skbio.ca(species),
    )
    for detrend in ("segments", "polynomial"):
        yield f"DCCA, {detrend}", partial(cn.correspondence, species, env, detrend=detrend), None
    yield (
        "rda, estimator",
        lambda: estimators.RedundancyAnalysis().fit_transform(species, env),
        partial(skbio.rda, species, env),
    )
    sets = {"a": x[:, :3], "b": x[:, 3:], "c": mixed[["use"]]}
    yield "varpart", lambda: cn.varpart(y, sets).permutation_test(199), None
    yield (
        "rda, command",
        command("rda", saved(species, "s.csv"), "--env", saved(mixed, "e.csv")),
        None,
    )


def distance(n: int) -> Cases:
    y, x = community(n, 90, 5)

    def theirs() -> object:
        return skbio.pcoa(DistanceMatrix(squareform(pdist(y, "braycurtis"))), warn_neg_eigval=False)

    yield "dbrda, coordinates (not linear)", lambda: cn.dbrda(y).scores(), theirs
    yield "dbrda, summary (not linear)", lambda: cn.dbrda(y, x).summary(), None


def search(n: int) -> Cases:
    rng = np.random.default_rng(1)
    x, y = rng.lognormal(size=(n, 9)), rng.standard_normal((n, 2))
    y[:, 0] += 8 * x[:, 0] / x[:, :3].sum(axis=1)
    fit = cn.nonlinear_cancor(x, y, seed=1)
    yield (
        "nonlinear, 19 permutations",
        lambda: cn.nonlinear_cancor(x, y, n_permutations=19).summary(),
        None,
    )
    yield (
        "nonlinear, annealing",
        lambda: cn.nonlinear_cancor(x, y, form="pade", search="annealing"),
        None,
    )
    yield "nonlinear, plan", lambda: fit.plan({"y1": 3}), None


def wide(p: int) -> Cases:
    """Here the size is the number of columns."""
    x, y = two_sets(90, p, p // 3)
    frames = pd.DataFrame(x).add_prefix("x"), pd.DataFrame(y).add_prefix("y")
    for method in (cn.ridge_cancor, cn.sparse_cancor, cn.kernel_cancor):
        yield method.__name__, partial(method, x, y, seed=1), None
        yield f"{method.__name__}, pandas", partial(method, *frames, seed=1), None


SIZES = {
    correlation: (300, 20_000, 200_000),
    ordination: (80, 900, 9_000),
    distance: (50, 250, 2_500),
    search: (70, 300, 3_000),
    wide: (150, 1_500, 15_000),
}


def timed(run: Run) -> float:
    first = best_times({"": run}, 1)[""]
    return first if first > 2 else best_times({"": run}, 2, max(1, min(20, int(0.02 / first))))[""]


def main(words: list[str]) -> None:
    warnings.filterwarnings("ignore", module="skbio")
    rows: dict[str, dict[str, float]] = {}
    for cases, sizes in SIZES.items():
        for label, size in zip(("small", "typical", "tenfold"), sizes, strict=True):
            for name, ours, peer in cases(size):
                if not words or any(word in name for word in words):
                    row = rows.setdefault(name, {})
                    row[f"{label}, ms"] = 1e3 * (seconds := timed(ours))
                    row[f"{label}, lead"] = timed(peer) / seconds if peer else np.nan
    table = pd.DataFrame(rows).T
    table["growth"] = table["tenfold, ms"] / table["typical, ms"]
    gap = np.fmax(1 / table.filter(like="lead").min(axis=1), table["growth"] / 12)
    print("Worst first. A lead is the Python peer's time over ours; growth should be under 12.")
    print(table.loc[gap.sort_values(ascending=False).index].round(2).to_string(na_rep=""))
    print(f"canonica --help: {timed(command('--help')):.2f} s")


if __name__ == "__main__":
    main(sys.argv[1:])
