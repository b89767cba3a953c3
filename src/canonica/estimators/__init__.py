"""scikit-learn classes over canonica's fits. The whole fit is kept as `result_`."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError("canonica.estimators needs scikit-learn: pip install 'canonica[sklearn]'")

from canonica.estimators.correlation import CanonicalCorrelation, NonlinearCanonicalCorrelation
from canonica.estimators.ordination import (
    CorrespondenceAnalysis,
    DistanceBasedRedundancyAnalysis,
    RedundancyAnalysis,
)
from canonica.estimators.penalized import (
    KernelCanonicalCorrelation,
    RidgeCanonicalCorrelation,
    SparseCanonicalCorrelation,
)
from canonica.estimators.variates import CanonicalVariates

__all__ = [
    "CanonicalCorrelation",
    "CanonicalVariates",
    "CorrespondenceAnalysis",
    "DistanceBasedRedundancyAnalysis",
    "KernelCanonicalCorrelation",
    "NonlinearCanonicalCorrelation",
    "RedundancyAnalysis",
    "RidgeCanonicalCorrelation",
    "SparseCanonicalCorrelation",
]
