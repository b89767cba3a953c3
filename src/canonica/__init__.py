"""Canonical analysis: how one set of variables relates to another."""

from importlib import import_module
from typing import TYPE_CHECKING

from canonica.errors import CanonicaError, DataError, FileError, NeedsRowsError, OptionError
from canonica.version import __version__

if TYPE_CHECKING:
    from canonica.api.cancor import cancor, cancor_from_matrix
    from canonica.api.cva import cva
    from canonica.api.incomplete import estimate_em, missingness
    from canonica.api.nonlinear import nonlinear_cancor
    from canonica.api.normality import mardia
    from canonica.api.ordination import correspondence, dbrda, rda
    from canonica.api.penalized import kernel_cancor, ridge_cancor, sparse_cancor
    from canonica.api.planning import power, sample_size
    from canonica.api.reading import read, scan
    from canonica.api.varpart import varpart
    from canonica.datasets import load_concrete, load_diabetes, simulate_community
    from canonica.results.cancor import CancorResult
    from canonica.results.cva import CvaResult
    from canonica.results.ordinations.ordination import Ordination
    from canonica.results.resamples.design import PermutationDesign

__all__ = [
    "CancorResult",
    "CanonicaError",
    "CvaResult",
    "DataError",
    "FileError",
    "NeedsRowsError",
    "OptionError",
    "Ordination",
    "PermutationDesign",
    "__version__",
    "cancor",
    "cancor_from_matrix",
    "correspondence",
    "cva",
    "dbrda",
    "estimate_em",
    "kernel_cancor",
    "load_concrete",
    "load_diabetes",
    "mardia",
    "missingness",
    "nonlinear_cancor",
    "power",
    "rda",
    "read",
    "ridge_cancor",
    "sample_size",
    "scan",
    "simulate_community",
    "sparse_cancor",
    "varpart",
]

# Imported on first use, so that `canonica --help` does not wait for NumPy and pandas.
_HOMES = {
    "CancorResult": "results.cancor",
    "CvaResult": "results.cva",
    "Ordination": "results.ordinations.ordination",
    "PermutationDesign": "results.resamples.design",
    "cancor": "api.cancor",
    "correspondence": "api.ordination",
    "dbrda": "api.ordination",
    "cancor_from_matrix": "api.cancor",
    "cva": "api.cva",
    "estimate_em": "api.incomplete",
    "load_concrete": "datasets",
    "load_diabetes": "datasets",
    "mardia": "api.normality",
    "missingness": "api.incomplete",
    "nonlinear_cancor": "api.nonlinear",
    "power": "api.planning",
    "rda": "api.ordination",
    "read": "api.reading",
    "sample_size": "api.planning",
    "scan": "api.reading",
    "simulate_community": "datasets",
    "kernel_cancor": "api.penalized",
    "ridge_cancor": "api.penalized",
    "sparse_cancor": "api.penalized",
    "varpart": "api.varpart",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # type checkers would otherwise accept any name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'canonica' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"canonica.{_HOMES[name]}"), name)
        return value
