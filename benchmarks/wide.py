"""Time the tuning and fit of the ridge and sparse methods against cca-zoo, and compare answers."""

import warnings
from functools import partial
from importlib.util import find_spec

import numpy as np

import canonica as cn
from canonica.methods.sparse import COUNTS

from timing import best_times, show, two_sets

GRID = [0.05, 0.2, 0.5, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999, 1.0]
PEER_CELLS = 10
PLANTED = ((10, 1.0), (20, 0.7), (10, 0.7))
"""How many columns of each set share a factor, and its weight in them."""
DATA_SETS = 10


def standardized(sets):
    return [(values - values.mean(axis=0)) / values.std(axis=0, ddof=1) for values in sets]


def planted(count: int, weight: float, seed: int) -> list[np.ndarray]:
    rng = np.random.default_rng(seed)
    factor, sets = rng.standard_normal((100, 1)), rng.standard_normal((2, 100, 1000))
    sets[:, :, :count] += weight * factor
    return standardized(sets)


def recovery(weights, count: int) -> float:
    """F1 of the selection, averaged over the sets."""
    chosen = np.array([np.asarray(own)[:, 0] != 0 for own in weights])
    return np.mean(2 * chosen[:, :count].sum(axis=1) / (chosen.sum(axis=1) + count))


def ridge() -> None:
    from cca_zoo.linear import RidgeCCA
    from cca_zoo.model_selection import GridSearchCV

    sets = standardized(two_sets(200, 5000, 2000))
    ours = partial(cn.ridge_cancor, *sets, shrinkage=(GRID, GRID), n_functions=1, seed=1)
    part = {"shrinkage__0": GRID, "shrinkage__1": GRID[:1]}
    search = GridSearchCV(RidgeCCA(), part, cv=5, refit=False)
    times = best_times({"ours": ours, "theirs": lambda: search.fit(sets)}, rounds=2)
    scale = len(GRID) ** 2 // PEER_CELLS
    show(
        "Ridge, 200 x (5,000+2,000), 10 x 10 grid",
        "cca-zoo",
        times["ours"],
        scale * times["theirs"],
        40,
    )
    fit = ours()
    u, v = RidgeCCA(shrinkage=fit.shrinkage.tolist()).fit(sets).transform(sets)
    print(
        f"  cca-zoo ran {PEER_CELLS} of the cells, and its time was multiplied by {scale}. The "
        f"correlations differ by {abs(np.corrcoef(u.T, v.T)[0, 1] - fit.correlations[0]):.1g}."
    )


def sparse() -> None:
    from cca_zoo import sparse as zoo
    from cca_zoo.model_selection import GridSearchCV

    # Each shares one penalty between the sets, which suits these data. We tune two.
    grids = {
        zoo.SpanCCA: {"span": [count for count in COUNTS if count <= 1000]},
        zoo.PMDCCA: {"l1_bound": np.geomspace(0.04, 0.4, 10).tolist()},
        zoo.ParkhomenkoCCA: {"alpha": np.linspace(0.05, 0.5, 10).tolist()},
        zoo.IPLSCCA: {"alpha": [0.1, 0.15, 0.2, 0.3, 0.4]},
    }

    def theirs(method, sets):
        search = GridSearchCV(method(random_state=0), grids[method], cv=5)
        return search.fit(sets).best_estimator_.weights_

    def ours(sets):
        fit = cn.sparse_cancor(*sets, seed=1)
        return fit.x.coefficients, fit.y.coefficients

    contenders = {"canonica": ours} | {own.__name__: partial(theirs, own) for own in grids}
    overall = {}
    for name, run in contenders.items():
        scores = [
            np.mean([recovery(run(planted(*own, seed)), own[0]) for seed in range(DATA_SETS)])
            for own in PLANTED
        ]
        overall[name] = np.mean(scores)
        print(f"  F1 of {name:15}", *(f"{own:.3f}" for own in scores), flush=True)
    best = max(list(contenders)[1:], key=overall.get)
    sets = planted(*PLANTED[0], 0)
    times = best_times({name: partial(contenders[name], sets) for name in ("canonica", best)}, 3)
    show("Sparse, 100 x (1,000+1,000), tuned", f"cca-zoo {best}", *times.values(), 5)
    verdict = "met" if overall["canonica"] >= overall[best] else "MISSED"
    print(f"  Mean F1 {overall['canonica']:.3f} against {overall[best]:.3f}: {verdict}")


def main() -> None:
    if find_spec("cca_zoo") is None:
        show("Ridge and sparse", "cca-zoo", 0, None, 40)
        return
    warnings.simplefilter("ignore")  # some of its candidates do not converge
    ridge()
    sparse()


if __name__ == "__main__":
    main()
