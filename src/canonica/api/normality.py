"""`mardia`."""

from typing import Any, Literal

import numpy as np

from canonica.data.cells import refuse_extreme
from canonica.data.dataset import select_rows
from canonica.data.inputs import gather
from canonica.errors import check_choice
from canonica.results.checks.normality import MardiaResult, check_normality
from canonica.results.checks.sample import Sample
from canonica.results.whitening import check_size


def mardia(x: Any, *, data: Any = None, divisor: Literal["n", "n-1"] = "n") -> MardiaResult:
    """Mardia's tests of multivariate normality, with Mahalanobis distances and outliers.

    Incomplete rows are dropped. Factors and two-valued columns are not tested: the other
    variables are tested for normality given them.

    Parameters
    ----------
    x
        An array or data frame, or the names of columns in `data`.
    divisor
        Of the covariance matrix. The tests are derived for "n"; R's psych package uses "n-1".
    """
    check_choice("divisor", divisor, ("n", "n-1"))
    dataset = select_rows(gather({"x": x}, data))
    check_size(len(dataset.names))
    for name, column in dataset.numeric_columns():
        refuse_extreme(name, column)
    sample = Sample.of(dataset, dataset.matrix())
    return check_normality(sample, dataset.names, np.arange(0), tuple(dataset.notes), divisor)
