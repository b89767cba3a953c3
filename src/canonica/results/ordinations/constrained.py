"""What an ordination keeps: its response, its predictors as terms, and their decomposition."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from canonica.arrays import FloatArray, IntArray, Matrix
from canonica.core.blocks import ArrayRows
from canonica.core.threads import threads_for
from canonica.data.dataset import Dataset
from canonica.errors import DataError
from canonica.inference.adjustment import Adjustment
from canonica.methods.ordination import Decomposition
from canonica.methods.responses import Response
from canonica.methods.standardizing import Standardized
from canonica.notes import Note, preview
from canonica.results.fitted import Fitted
from canonica.results.whitening import whiten_complete

Kind = Literal["rda", "correspondence", "dbrda"]


@dataclass(frozen=True)
class Responses:
    kind: Kind
    response: Response
    standardized: Standardized | None
    """Of the species table, unless only distances were given."""
    names: pd.Index
    offered: pd.Index | None
    """The caller's names for all the columns; None if they had no names."""
    multipliers: FloatArray
    """For each column given: 0 if it was dropped, and under 1 if it was down-weighted."""
    transform: str | None
    description: str
    new_products: Callable[[Matrix], FloatArray] | None = None
    """Of new sites with the fitted ones, if a distance gives them."""


@dataclass(frozen=True)
class Term:
    name: Hashable
    variables: frozenset[Hashable]
    sources: list[Hashable]
    columns: IntArray
    """Positions among the columns of x."""


@dataclass(frozen=True)
class Constrained:
    responses: Responses
    fitted: Fitted
    model: Decomposition
    combinations: FloatArray
    """A weighted block of the covariates and predictors times this is their joint basis."""
    to_stand_ins: FloatArray | None = None
    """If streamed: a block with the species too, times this, weighs the rows of the model."""

    @classmethod
    def of(cls, responses: Responses, dataset: Dataset) -> Self:
        fitted = whiten_complete(dataset, _saturated)
        check_predictors(fitted)
        whitened = fitted.whitened
        covariates, x = whitened.covariates, whitened.sets[0]
        combinations = np.hstack(
            [whitened.residuals[:, :1], covariates.combinations, x.combinations]
        )
        with threads_for(combinations.shape[1] * math.prod(responses.response.shape)):
            basis = fitted.rows.project(combinations) * np.sqrt(dataset.kept_weights()[0])[:, None]
            # Ill-conditioned variables leave rounding error in the basis.
            step = np.linalg.inv(np.linalg.cholesky(basis.T @ basis).T)
            conditions, predictors = np.hsplit(basis @ step, [1 + covariates.rank])
            model = Decomposition(responses.response, conditions, predictors)
            return cls.checked(responses, fitted, model, combinations @ step)

    @classmethod
    def checked(
        cls, responses: Responses, fitted: Fitted, model: Decomposition, *combinations: FloatArray
    ) -> Self:
        if model.constrained + model.residual < 1e-24 * model.total:
            raise DataError("The covariates explain all of the response. Leave some of them out.")
        return cls(responses, fitted, model, *combinations)

    @property
    def is_weighted(self) -> bool:
        return self.responses.kind == "correspondence"

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        return tuple(dict.fromkeys(self.fitted.notes))

    @cached_property
    def adjustment(self) -> Adjustment:
        return Adjustment(self.model, self.is_weighted and not self.fitted.dataset.streamed)

    @cached_property
    def columns(self) -> FloatArray:
        """The coordinates of the columns of x, in units of their rounding error."""
        whitened, x = self.fitted.whitened, self.fitted.basis("x")
        return x.coordinates / np.where(whitened.varying(x), whitened.noise[x.columns], np.inf)

    @cached_property
    def terms(self) -> list[Term]:
        dataset = self.fitted.dataset
        x = dataset.sets["x"]
        places = x.places
        design = dataset.designs.get("x")
        made = design.made if design else {(name,): [name] for name in x.sources}
        return [
            Term(
                names[0] if len(names) == 1 else ":".join(map(str, names)),
                frozenset(names),
                sources,
                np.array([j for name in sources for j in places[name]], dtype=np.intp),
            )
            for names, sources in made.items()
        ]

    def with_terms(self, terms: list[Term]) -> Self:
        dataset, sources = self.fitted.dataset, {name for term in terms for name in term.sources}
        designs = {
            role: own.only(sources) if role == "x" else own for role, own in dataset.designs.items()
        }
        sets = dataset.sets | {"x": dataset.sets["x"].only(sources)}
        assert isinstance(self.fitted.rows, ArrayRows)  # a streamed fit selects no terms
        self.fitted.rows.refuse_changes()
        return self.of(self.responses, replace(dataset, sets=sets, designs=designs))


def check_predictors(fitted: Fitted) -> None:
    dataset, covariates, x = fitted.dataset, fitted.whitened.covariates, fitted.basis("x")
    n, sizes = dataset.n, [own.width for own in dataset.sets.values()]
    if n - 1 - covariates.rank - x.rank < 1:
        raise _saturated(n, *sizes)
    if (sources := dataset.sets["x"].sources) and not x.rank:
        beyond = " beyond what the covariates explain" if covariates.rank else ""
        raise DataError(
            f"Nothing in x ({preview(sources)}) varies{beyond} in the {n:,} rows used. Give x "
            "a variable that does, or leave it out."
        )


def _saturated(n: int, n_covariates: int, p: int) -> DataError:
    covariates = f" and {n_covariates:,} for covariates" if n_covariates else ""
    return DataError(
        f"Too few rows: n = {n:,} with {p:,} columns in x{covariates} leaves no residual degrees "
        f"of freedom, so any numbers would fit perfectly. At least {n_covariates + p + 2:,} rows "
        "are needed. Use fewer predictors, or a regularized (ridge) analysis."
    )
