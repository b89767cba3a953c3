"""The scikit-learn classes."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks as checks

import canonica as cn
from canonica import estimators

from helpers import close, related_sets

SPECIES, ENV = cn.simulate_community()
X, Y = related_sets(120)
CORRELATIONS = [name for name in estimators.__all__ if name.endswith("Correlation")]
ORDINATIONS = {
    "RedundancyAnalysis": cn.rda,
    "CorrespondenceAnalysis": cn.correspondence,
    "DistanceBasedRedundancyAnalysis": cn.dbrda,
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", estimators.__all__)
def test_scikit_learns_checks(name):
    estimator = getattr(estimators, name)()
    assert {own["status"] for own in checks.check_estimator(estimator)} <= {"passed", "skipped"}
    checks.check_transformer_get_feature_names_out_pandas(name, estimator)
    checks.check_set_output_transform_pandas(name, estimator)
    checks.check_dataframe_column_names_consistency(name, estimator)


@pytest.mark.parametrize("name", CORRELATIONS)
def test_a_grid_search_scores_by_the_held_out_correlation(name):
    estimator = getattr(estimators, name)()
    estimator.set_params(**{"random_state": 1} if hasattr(estimator, "random_state") else {})
    pipeline = make_pipeline(FunctionTransformer(), estimator).set_output(transform="pandas")
    grid = {"functiontransformer__func": [np.positive, lambda x: np.sin(50 * x)]}
    search = GridSearchCV(pipeline, grid, cv=KFold(2)).fit(X, Y)
    assert search.best_index_ == 0
    assert search.transform(X).columns[0] == "CV1"
    u, v = estimator.fit(X[60:], Y[60:]).result_.transform(X[:60], Y[:60])
    close(search.cv_results_["split0_test_score"][0], u["CV1"].corr(v["CV1"]))


def test_factors_and_position():
    x = X.assign(kind=["a", "b", "c"] * 40)
    estimator = estimators.CanonicalCorrelation(2).fit(x, Y.set_axis(Y.index[::-1]))
    close(estimator.transform(x), cn.cancor(x, Y).x.scores.iloc[:, :2], 0, 1e-10)


@pytest.mark.parametrize("name", ORDINATIONS)
def test_ordination_before_a_classifier(name):
    step = getattr(estimators, name)(2)
    model = ORDINATIONS[name](SPECIES, ENV)
    close(step.fit_transform(SPECIES, ENV), model.scores("sites", "sites", 2), 0, 1e-10)
    pipeline = make_pipeline(step, estimators.CanonicalVariates())
    search = GridSearchCV(pipeline, {f"{name.lower()}__transformation": [None, "sqrt"]}, cv=3)
    assert search.fit(SPECIES, ENV["moisture"] > 40).best_score_ > 0.8


def test_canonical_variates_classify_as_linear_discriminants_do():
    ours, theirs = (
        own.fit(ENV[["moisture", "pH"]], ENV["use"]).predict_proba(ENV[["moisture", "pH"]])
        for own in (estimators.CanonicalVariates(), LinearDiscriminantAnalysis())
    )
    close(ours, theirs, 0, 0.02)  # they divide the pooled covariance by n


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['sklearn'] = None; import canonica.estimators"
    assert (
        "canonica[sklearn]"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
