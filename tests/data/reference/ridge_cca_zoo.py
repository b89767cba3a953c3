"""Write expected/ridge_cca_zoo.json. It needs cca-zoo, which the tests do not."""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
from cca_zoo.linear import RidgeCCA

rng, cases = np.random.default_rng(0), []
for n, p, q in ((12, 20, 15), (25, 4, 3)):
    factor = rng.standard_normal((n, 1))
    sets = [
        ((rng.standard_normal((n, k)) + factor) * rng.uniform(1, 3, k)).round(2) for k in (p, q)
    ]
    fits = []
    for shrinkage in ([0.1, 0.6], [0.9, 0.9], [1.0, 1.0]):
        model = RidgeCCA(n_components=3, shrinkage=shrinkage).fit(sets)
        fits.append({"shrinkage": shrinkage, "weights": [own.tolist() for own in model.weights_]})
    cases.append({"sets": [own.tolist() for own in sets], "fits": fits})
content = {"software": f"cca-zoo {version('cca-zoo')}", "cases": cases}
(Path(__file__).parent / "expected" / "ridge_cca_zoo.json").write_text(json.dumps(content) + "\n")
