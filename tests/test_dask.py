"""Dask schedules the same sums, whatever the partitions and the workers."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from streams import SPECIES, X, Y, assert_same, survey

import canonica as cn

da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")
DATA = survey()


def test_a_frame_with_empty_partitions_and_unknown_categories():
    data = dd.from_pandas(DATA, npartitions=9)
    data = data[(data["code"] > 0) & (data["code"] != 10)].astype({"site": "category"})
    whole = DATA[(DATA["code"] > 0) & (DATA["code"] != 10)].astype({"site": "category"})
    for function, options in [
        (cn.cancor, {"x": "y1 + y2 ~ x1 * site + x2 | age", "weights": "w"}),
        (cn.cva, {"x": X, "groups": "band"}),
        (cn.correspondence, {"species": SPECIES, "x": [*X, "site"], "empty_rows": "drop"}),
    ]:
        assert_same(function(**options, data=data), function(**options, data=whole))


def test_arrays_with_different_chunks(tmp_path):
    x, y, w = (DATA.sort_values("x1")[own].to_numpy() for own in (X, Y, "w"))
    x = x @ [[1, 1, 0], [0, 1e-4, 0], [0, 0, 1]] + [0, 0, 1e9]
    fit = cn.cancor(da.from_array(x, (700, 2)), da.from_array(y, 450), weights=w)
    whole = cn.cancor(x, y, weights=w)
    np.testing.assert_allclose(fit.correlations, whole.correlations, atol=1e-10)
    fit.save_scores(tmp_path / "scores.csv")
    saved = pd.read_csv(tmp_path / "scores.csv", index_col=0)
    np.testing.assert_array_equal(saved.index, whole.x.scores.index)
    np.testing.assert_allclose(saved.iloc[:, :2], whole.x.scores, atol=1e-9)

    counts, codes = DATA[SPECIES].to_numpy(), DATA["code"].to_numpy()
    unknown_length = da.from_array(y, 500)[da.from_array(codes, 500) > 0]
    assert_same(cn.cva(unknown_length, codes[codes > 0]), cn.cva(y[codes > 0], codes[codes > 0]))
    assert_same(cn.rda(da.from_array(counts, 999), y), cn.rda(counts, y))


def test_frames_as_sets_are_aligned_or_refused():
    x, y = DATA[[*X, "site"]], DATA[Y].rename(columns={"y2": "x1"})
    parts = dd.from_pandas(x, npartitions=4), dd.from_pandas(y, npartitions=7)
    weights = da.from_array(DATA["w"].to_numpy(), 1_000)
    fit, whole = cn.cancor(*parts, weights=weights), cn.cancor(x, y, weights=DATA["w"].to_numpy())
    np.testing.assert_allclose(fit.correlations, whole.correlations, atol=1e-10)
    pd.testing.assert_frame_equal(fit.y.loadings, whole.y.loadings, atol=1e-10)
    for other, message in [
        (parts[1].clear_divisions(), "do not match"),
        (parts[1][parts[1]["y1"] > 0], "hold different rows"),
        (da.ones(5), "differ in their number of rows"),
        (y, "must be a Dask"),
    ]:
        with pytest.raises(cn.DataError, match=message):
            cn.cancor(parts[0], other)
    with pytest.raises(cn.DataError, match="no rows"):
        cn.cancor("x2", "x3", data=parts[0][parts[0]["x1"] > 99])


def test_dask_is_not_imported_unless_it_is_used(tmp_path):
    DATA.to_parquet(tmp_path / "data.parquet")
    fit = "cn.cancor('x1', 'y1', data=cn.scan('data.parquet'))"
    script = f"import sys, canonica as cn; {fit}; assert 'dask' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_the_result_survives_the_death_of_a_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    trigger = tmp_path / "trigger"

    def fatal_once(part):
        if part.index[0] > 1_500 and trigger.exists():
            try:
                trigger.unlink()
            except FileNotFoundError:
                return part
            os._exit(1)
        return part

    data = dd.from_pandas(DATA, npartitions=12)
    data = data.map_partitions(fatal_once, meta=data._meta)
    options = {"x": "y1 + y2 ~ x1 + x2 + log(age)", "weights": "w"}
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            local_directory=tmp_path,
            silence_logs=50,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        calm, before = cn.cancor(**options, data=data), set(client.run(os.getpid).values())
        trigger.touch()
        disturbed = cn.cancor(**options, data=data)
        assert not trigger.exists()
        assert os.getpid() not in before
        assert len(before - set(client.run(os.getpid).values())) == 1
    np.testing.assert_array_equal(disturbed.x.coefficients, calm.x.coefficients)
    assert_same(disturbed, cn.cancor(**options, data=DATA))
