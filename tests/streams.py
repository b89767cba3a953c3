"""What the tests of streamed fits share."""

import numpy as np
import pandas as pd
import pytest

from canonica.data.files import excerpts

X, Y = ["x1", "x2", "x3"], ["y1", "y2"]
SPECIES = ["s1", "s2", "s3", "s4", "unseen"]
# Streamed fits say why they lack these, or word them otherwise.
OF_ROWS = {"finding", "paragraph", "notes", "sites", "fitted_sites", "adjusted_r_squared", "call"}
NOT_SHARED = {"streamed", "streamed_chance", "heavy_tails", "unequal_covariances"}


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(excerpts, "FIRST_BYTES", 20_000)
    monkeypatch.setattr(excerpts, "MOST_BYTES", 100_000)
    monkeypatch.setattr(excerpts, "MOST_ROWS", 800)


def survey(n=3_000):
    """Sorted by its factors, with gaps, and with a level that only incomplete rows have."""
    rng = np.random.default_rng(0)
    hidden, place = rng.standard_normal((n, 2)), np.arange(n) / n
    values = hidden @ rng.standard_normal((2, 5)) + rng.standard_normal((n, 5)) + place[:, None]
    data = pd.DataFrame(values, columns=X + Y).assign(
        site=np.array(["west", "north", "south", "east"])[np.digitize(place, [0.4, 0.7, 0.99])],
        band=pd.Categorical.from_codes((place * 3).astype(int), ["low", "mid", "high"]),
        code=(place * 4).astype(int) * 5,
        age=rng.uniform(20, 70, n),
        w=rng.uniform(0.5, 2, n) * (rng.random(n) > 0.01),
        count=rng.integers(0, 4, n),
        rare=np.where(place > 0.8, rng.random(n), np.nan),
    )
    data[SPECIES[:4]] = rng.poisson(np.exp(0.5 + hidden @ rng.normal(0, 0.4, (2, 4))))
    data["unseen"] = 0
    data.loc[rng.random(n) < 0.02, "x2"] = np.nan
    data.loc[[n // 2, n - 50], ["site", "x1"]] = "abandoned", np.nan
    data.loc[n - 70, "y1"] = -99
    return data


def saved(data, file):
    (data.to_csv if file.suffix == ".csv" else data.to_parquet)(file, index=False)
    return file


def assert_same(streamed, whole):
    """Every number in their JSON, to 1e-10, and every note."""
    _assert_close(streamed.to_dict(), whole.to_dict(), "fit")
    notes = [[own for own in fit.notes if own.code not in NOT_SHARED] for fit in (streamed, whole)]
    assert sorted(notes[0]) == sorted(notes[1])


def _assert_close(one, other, where):
    if isinstance(other, dict):
        for key in other.keys() - OF_ROWS:
            if one[key] is not None or not _needs_rows(key):
                _assert_close(one[key], other[key], f"{where}.{key}")
    elif isinstance(other, list):
        for pair in zip(one, other, strict=True):
            _assert_close(*pair, where)
    elif isinstance(other, float):
        assert one == pytest.approx(other, rel=1e-10, abs=1e-10), where
    else:
        assert one == other, where


def _needs_rows(key):
    return key in ("dropped_rows", "confusion", "leave_one_out_confusion", "accuracy")
