"""Data and comparisons that several test files share."""

import io
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
SHARED = Path(os.environ.get("CANONICA_SHARED", ROOT.parent / "shared"))

TABLE_A = """id,x1,x2,x3,y1,y2,g
a,1,4,2,2,7,u
b,2,1,5,1,3,u
c,3,6,1,5,8,u
d,4,2,7,3,2,v
e,5,8,3,7,6,v
f,6,3,4,4,5,v
g,7,9,8,9,4,w
h,8,5,2,6,9,w
i,9,7,6,6,1,w
j,10,2,9,8,6,w
"""
X, Y = ["x1", "x2", "x3"], ["y1", "y2"]


def table_a():
    return pd.read_csv(io.StringIO(TABLE_A), index_col="id").astype(dict.fromkeys(X + Y, float))


def stored(path):
    """A file from tests/data or, if it may not be kept there, from the shared folder."""
    for folder in (ROOT / "tests" / "data", SHARED):
        if (folder / path).exists():
            return folder / path
    pytest.skip(f"{path} is not redistributed")


def reference(case):
    """The stored results of a case, and its data."""
    expected = json.loads(stored(f"reference/expected/{case}.json").read_text())
    return expected, pd.read_csv(stored(f"reference/{expected['input']['file']}"), index_col="id")


def related_sets(n=80, p=4, q=3, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, p)) @ (np.eye(p) + rng.uniform(0, 0.4, (p, p)))
    y = x @ rng.normal(0, 0.4, (p, q)) + rng.standard_normal((n, q))
    return pd.DataFrame(x + 5).add_prefix("a"), pd.DataFrame(y - 2).add_prefix("b")


def close(actual, expected, rtol=1e-8, atol=0.0):
    actual, expected = (np.asarray(values, dtype=float) for values in (actual, expected))
    assert actual.shape == expected.shape or not expected.shape
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol)


def prints_as(actual, printed, decimals):
    """Whether the values round to the printed ones."""
    assert (np.abs(np.subtract(actual, printed)) <= 0.5001 * 10.0 ** -np.array(decimals)).all()


def same_fit(one, other, tolerance=1e-9):
    assert one.n == other.n
    close(one.correlations, other.correlations, tolerance)
    close(one.sequential_tests, other.sequential_tests, 100 * tolerance)
    for mine, theirs in ((one.x, other.x), (one.y, other.y)):
        close(mine.loadings, theirs.loadings, 0, tolerance)
        close(mine.standardized_coefficients, theirs.standardized_coefficients, 0, tolerance)


def note(result, code):
    """The text of the result's notes of one kind."""
    found = [note for note in result.notes if note.code == code]
    assert found, f"no {code} note in {result.notes}"
    return " ".join(found)


def survey(n=40):
    """A made-up field survey."""
    rng = np.random.default_rng(0)
    columns = {
        "site": [f"S{number}" for number in range(1, n + 1)],
        "habitat": rng.choice(["forêt", "meadow", "wetland"], n),
        "ph": rng.normal(6, 0.6, n).round(2),
        "height": rng.integers(100, 3000, n),
        "mass": rng.normal(300, 60, n).round(1),
        "species": rng.integers(10, 40, n),
    }
    return pd.DataFrame(columns)


def community(case):
    """The stored results of an ordination case, its species and its environment."""
    expected = json.loads(stored(f"reference/expected/{case}.json").read_text())
    given = expected["input"]
    species, env = (
        pd.read_csv(stored(f"reference/{file}"), index_col="id", keep_default_na=False)
        for file in (given["y_file"], given.get("x_file", given["y_file"]))
    )
    for name, levels in given.get("factors", {}).items():
        env[name] = pd.Categorical(env[name].astype(str), levels)
    return expected, species[given["y"]], env


ROW = np.arange(1, 31)


def g(k):
    """A column of the hazards' data, which use no random numbers."""
    return (k * ROW**3 + k**2 * ROW) % 101


def hazard_table(prefix, *columns):
    names = [f"{prefix}{number + 1}" for number in range(len(columns))]
    return pd.DataFrame(np.column_stack(columns), [f"r{i:02}" for i in ROW], names, float)
