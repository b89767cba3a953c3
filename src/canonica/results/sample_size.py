"""The result of `sample_size`."""

from dataclasses import dataclass
from typing import Any

from canonica.results.display import Result
from canonica.tables import Report


@dataclass(frozen=True, repr=False)
class SampleSize(Result):
    method = "sample_size"

    to_detect: int
    """The rows at which the overall test has the power asked for."""
    to_estimate: int
    """The rows at which r is also within the margin, and the variates are as stable as asked."""
    r: tuple[float, ...]
    p: int
    q: int
    n_covariates: int
    power: float
    alpha: float
    margin: float
    stability: float

    def _layout(self, full: bool) -> Report:
        covariates = f" and {self.n_covariates} for covariates" if self.n_covariates else ""
        blocks = [
            f"True r = {', '.join(f'{r:g}' for r in self.r)}; {self.p} + {self.q} variables"
            f"{covariates}; normal data.",
            f"To detect it: {self.to_detect:,} rows, for a power of {100 * self.power:g}% at the "
            f"{self.alpha:g} level.",
            f"To estimate it: {self.to_estimate:,} rows. Then the first r is within "
            f"{self.margin:g} of the truth about 95% of the time, and its variates correlate about "
            f"{self.stability:g} or more with the true ones.",
        ]
        return Report("Sample size", blocks)

    def _content(self) -> dict[str, Any]:
        return vars(self)
