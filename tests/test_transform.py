import numpy as np
import pandas as pd
import pytest

import canonica as cn

from helpers import close, related_sets

x, y = related_sets()
data = x.join(y).assign(g=np.resize(list("uvw"), 80), w=np.linspace(1, 3, 80))
fit = cn.cancor(["a0", "g", "a1"], list(y), data=data, covariates="a2", weights="w")


def test_the_fitted_rows_get_their_own_scores():
    some = data.iloc[[5, 2], ::-1]
    for u, v in (
        fit.transform(data=some),
        fit.transform(some[["a1", "g", "a0"]], some[list(y)], covariates=some.a2),
    ):
        assert u.index.tolist() == [5, 2]
        close(u, fit.x.scores.loc[[5, 2]])
        close(v, fit.y.scores.loc[[5, 2]])


def test_arrays_are_matched_by_position():
    plain = cn.cancor(x, y)
    close(plain.x.transform(x.to_numpy()), plain.x.scores)
    close(plain.x.transform(x.to_numpy()[4]), plain.x.scores[4:5])
    close(plain.x.transform(x.iloc[4]), plain.x.scores[4:5])


def test_incomplete_rows_get_missing_scores():
    new = data[:3].copy()
    new.loc[0, "g"], new.loc[1, "a2"] = " ", np.nan
    assert fit.x.transform(new).isna().all(axis=1).tolist() == [True, True, False]
    assert fit.x.transform(new[:0]).shape == (0, 3)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (data.assign(g="z"), "did not see: 'z'"),
        (data.drop(columns="a1"), "no column 'a1'"),
        (data.drop(columns="a2"), r"covariates \('a2'\)"),
        (data.assign(a0="high"), "'a0' was numeric"),
        (data.assign(a0=np.inf), "'a0' is infinite"),
    ],
)
def test_refusals(new, message):
    with pytest.raises(cn.DataError, match=message):
        fit.x.transform(new)


def test_one_table_cannot_serve_sets_that_share_names():
    left, right = (pd.DataFrame(frame.to_numpy()) for frame in (x, y))
    with pytest.raises(cn.DataError, match="distinct names"):
        cn.cancor(left, right).transform(data=left)
    with pytest.raises(cn.DataError, match="distinct names"):
        cn.cancor(left, y.b0, covariates=right[[1]]).x.transform(left)


def test_one_row_with_its_covariates():
    close(fit.x.transform(data.iloc[3]), fit.x.scores[3:4])


def test_one_set_alone_is_pointed_to_its_own_method():
    with pytest.raises(cn.DataError, match=r"fit\.x\.transform"):
        fit.transform(data)
