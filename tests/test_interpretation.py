import numpy as np
import pandas as pd
import pytest

import canonica as cn

from helpers import close, note, related_sets

diabetes = cn.load_diabetes()
fit = cn.cancor(diabetes.iloc[:, :4], diabetes.iloc[:, 4:])


def test_significant_functions_are_retained_with_reasons():
    reading = fit.interpretation()
    assert reading.retained == ["CV1", "CV2"]
    assert reading.reasons["CV2"].startswith("retained: it is significant at .05 (r² = .149")
    assert reading.reasons["CV3"].startswith("not retained: it is not significant")
    assert "stopped at CV3" in reading.reasons["CV4"]
    assert fit.interpretation(alpha=1e-20).retained == ["CV1"]
    assert "retained, as asked, although" in fit.interpretation(3).reasons["CV3"]


def test_the_table_adds_up():
    table = fit.interpretation().table.loc["y"]
    variables = table.drop(["(adequacy)", "(redundancy)"])
    close(variables["CV2", "coefficient"], fit.y.standardized_coefficients["CV2"])
    close(variables["CV2", "squared_loading"], variables["CV2", "loading"] ** 2)
    close(variables["retained", "communality"], (fit.y.loadings[["CV1", "CV2"]] ** 2).sum(axis=1))
    shares = table.columns[
        table.columns.get_level_values(1).isin(["squared_loading", "communality"])
    ]
    close(table.loc["(adequacy)", shares], variables[shares].mean())


def test_the_threshold_sets_the_marks():
    assert fit.interpretation().marked.loc["x", "CV2"].tolist() == [False, True, False, False]
    assert fit.interpretation(threshold=0.4).marked.loc["x", "CV2"].tolist() == [
        True,
        True,
        False,
        True,
    ]
    assert "-0.446*" in fit.with_interpretation(threshold=0.4).summary()


def test_masking_suppression_and_opposite_signs():
    rng = np.random.default_rng(0)
    signal, nuisance, *noise = rng.standard_normal((5, 5000))

    def flags(**x):
        found = cn.cancor(pd.DataFrame(x), signal + noise[0]).interpretation().flags
        return list(zip(found["variable"], found["flag"], strict=True))

    assert flags(signal=signal, echo=signal + noise[1]) == [("echo", "masking")]
    assert flags(test=signal + nuisance, nuisance=nuisance) == [("nuisance", "suppression")]
    assert flags(a=signal + nuisance, b=0.4 * signal + nuisance) == [("b", "opposite signs")]


@pytest.mark.parametrize(("functions", "needed"), [(1, 20), (2, 42)])
def test_sample_size_note(functions, needed):
    enough, short = (
        cn.cancor(*related_sets(n)).interpretation(functions) for n in (7 * needed, 7 * needed - 1)
    )
    assert enough.notes == ()
    assert f"{needed - 0.2:g} rows per variable" in note(short, "small_sample")


def test_nothing_is_retained_from_noise():
    noise = cn.cancor(*np.random.default_rng(1).standard_normal((2, 100, 3)))
    assert noise.interpretation().retained == []
    assert "not significant" in noise.summary()
    assert "Loading" not in noise.summary()
    assert noise.to_dict()["interpretation"]["flags"]["values"] == []


@pytest.mark.parametrize(
    "options", [{"functions": 5}, {"functions": 1.5}, {"threshold": 45}, {"alpha": 5}]
)
def test_bad_options(options):
    with pytest.raises(cn.OptionError, match=next(iter(options))):
        fit.interpretation(**options)
