"""What every fit says about the data that it used, under the same names."""

from abc import abstractmethod

import pandas as pd

from canonica.data.dataset import Dataset
from canonica.results.display import Result
from canonica.results.labels import variable_index


class Analysis(Result):
    @property
    @abstractmethod
    def _dataset(self) -> Dataset: ...

    @property
    def n(self) -> int:
        """The number of cases: the rows used, or the sum of their frequency weights."""
        return self._dataset.n

    @property
    def dropped_rows(self) -> pd.Index:
        """The labels of the rows left out; the notes say why."""
        return self._dataset.dropped_labels

    @property
    def n_dropped(self) -> int:
        return self._dataset.n_dropped

    @property
    def covariates(self) -> pd.Index:
        return variable_index(self._dataset.sets["covariates"].names)

    @property
    def variable_labels(self) -> pd.Series:
        """The descriptions that an SPSS, Stata or SAS file gave the variables."""
        known = self._dataset.descriptions
        labels = {name: known[name] for name in self._dataset.sources if name in known}
        return pd.Series(labels, dtype=str, name="label")
