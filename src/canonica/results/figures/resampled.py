"""The bootstrap and permutation test behind a figure: the one given, or else a new one."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from canonica.errors import DataError, OptionError
from canonica.results.resamples.bootstrap import Bootstrap
from canonica.results.resamples.permutation import PermutationTest

if TYPE_CHECKING:
    from canonica.results.cancor import CancorResult


def bootstrap_of(fit: "CancorResult", given: object, seed: int | None) -> Bootstrap:
    if given is None or given is True:
        try:
            return fit.bootstrap(seed=seed)
        except DataError as error:
            raise DataError(f"{error} To draw no intervals, pass bootstrap=False.") from error
    if isinstance(given, Bootstrap) and _belongs(given.correlations["estimate"], fit):
        return given
    raise OptionError("bootstrap must be the result of this fit's bootstrap(), or False.")


def permutation_of(fit: "CancorResult", given: object, seed: int | None) -> PermutationTest:
    if given is None or given is True:
        try:
            return fit.permutation_test(seed=seed)
        except DataError as error:
            raise DataError(f"{error} To draw only r, pass permutation=False.") from error
    if isinstance(given, PermutationTest) and _belongs(given.table["correlation"], fit):
        return given
    raise OptionError("permutation must be the result of this fit's permutation_test(), or False.")


def _belongs(correlations: pd.Series, fit: "CancorResult") -> bool:
    own = fit.correlations
    return len(correlations) == len(own) and np.allclose(correlations, own, rtol=1e-9, atol=0)


def loading_bounds(bootstrap: Bootstrap, shown: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The lower and upper ends, with the rows and columns of `shown`."""
    table = bootstrap.loadings
    functions = table.index.unique("function")
    rows = table.droplevel("function").index[:: len(functions)]
    ends = (table[end].to_numpy().reshape(len(rows), -1) for end in ("lower", "upper"))
    lower, upper = (pd.DataFrame(own, rows, functions).reindex_like(shown) for own in ends)
    return lower, upper


def tested_statistics(test: PermutationTest) -> pd.DataFrame:
    """Each step's Wilks's lambda and its 5% point, on the scale of a correlation."""
    null = (1 - test.null_distribution).clip(lower=0) ** 0.5
    joint = (1 - test.table["wilks_lambda"]) ** 0.5
    return pd.DataFrame({"joint": joint, "critical": null.quantile(0.95), "p": test.table["p"]})
