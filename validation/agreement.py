"""The largest relative difference from R, and the distance from published tables, in each case.

These are the headline numbers. The tests compare every stored number.
"""

import json
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

import canonica as cn

from helpers import SHARED, community, reference, stored
from test_ordination_reference import fitted, transform_of


def computed(case: str) -> tuple[np.ndarray, list[float]]:
    """Our correlations or eigenvalues, and R's."""
    kind = case.split("_")[0]
    if kind == "dca":
        expected, species, _ = community(case)
        model = cn.correspondence(
            species, detrend="segments", transform=transform_of(expected["input"])
        )
        return model.eigenvalues, expected["variants"]["default"]["eigenvalues_decorana"]
    if kind not in ("ccora", "cva"):
        expected, model, *_ = fitted(case)
        return model.eigenvalues, expected["eigenvalues_constrained"]
    expected, data = reference(case)
    given = expected["input"]
    data = data.astype(dict.fromkeys(given.get("factors", []), "category"))
    if kind == "cva":
        return cn.cva(given["x"], given["group"], data=data).correlations, expected["correlations"]
    options = {key: given[key] for key in ("covariates", "weights", "weight_kind") if key in given}
    return cn.cancor(given["x"], given["y"], data=data, **options).correlations, expected[
        "correlations"
    ]


if __name__ == "__main__":
    folders = [own / "reference" / "expected" for own in (stored("."), SHARED)]
    for case in sorted({file.stem for folder in folders for file in folder.glob("*.json")}):
        if case.split("_")[0] in ("ccora", "cva", "rda", "correspondence", "dbrda", "dca"):
            ours, theirs = computed(case)
            line = f"{case:34} R: {np.abs(ours / theirs - 1).max():.0e}"
            published = json.loads(stored(f"reference/expected/{case}.json").read_text()).get(
                "published", {}
            )
            for key in published.keys() & {"correlations", "eigenvalues"}:
                printed = published[key]["printed"]
                line += f"   published: {np.abs(ours[: len(printed)] - printed).max():.0e}"
            print(line)
