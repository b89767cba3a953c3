"""The report of a variation partitioning."""

import math
from collections.abc import Sequence

import numpy as np

from canonica.reports import apa
from canonica.results.display import Result
from canonica.results.ordinations.ordination_output import TITLES
from canonica.results.ordinations.varpart import FractionTests, Partition
from canonica.results.writing import community
from canonica.results.writing.article import check_same_fit, tables_in
from canonica.results.writing.phrases import (
    ALPHA,
    adjusting,
    amount,
    called,
    f_phrase,
    percent,
    permutations,
    series,
    unreachable,
)
from canonica.tables import Block, Caution

SHARED = Caution(
    "A shared fraction is variation that the data cannot assign to one set. It is not an "
    "interaction, and it has no test."
)


class PartitionArticle(community.CommunityArticle[Partition]):
    def __init__(self, result: Partition, included: Sequence[Result] = ()) -> None:
        super().__init__(result, included)
        self.test, self.together = self.find(FractionTests), " + ".join(result.sets)
        if self.test:
            tested = self.test.table["inertia"].get(self.together, math.nan)
            check_same_fit(self.test, math.isclose(tested, result._fit.model.constrained))
        fractions = result.fractions["adjusted_r_squared"]
        self.unique = {name: fractions[f"{name} only"] for name in result.sets}
        self.total = result.explained(result.sets)["adjusted_r_squared"]
        self.shared = self.total - sum(self.unique.values())

    def finding(self) -> str:
        p, sets = self._p(self.together), series(self.result.sets)
        claim = (
            f"Together, {sets} account for {percent(self.total)} of the variation among sites "
            "after "
            f"allowing for chance{adjusting(self.result._fit.fitted.dataset)}"
        )
        if p > ALPHA:
            return (
                f"No relation with the predictors was detected (permutation {apa.p_phrase(p)}). "
                f"{claim}. {unreachable(self.test, ALPHA)}"
            ).strip()
        alone = [f"{percent(share)} belongs to {name} alone" for name, share in self.unique.items()]
        parts = series([*alone, f"the shared fraction is {percent(self.shared)}"])
        if math.isnan(p):
            return f"{claim}: {parts}. No overall test was run, so this may be chance."
        real = [name for name in self.unique if self._p(f"{name} only") <= ALPHA]
        verdict = "No set adds significantly to the rest."
        if real:
            verb = "adds" if len(real) == 1 else "each add"
            verdict = f"What {series(real)} {verb} to the rest is significant."
        return f"{claim} (permutation {apa.p_phrase(p)}): {parts}. {verdict}"

    def tests(self) -> list[Block]:
        return [] if self.test else [community.HOW_TO_TEST]

    def interpretation(self) -> list[Block]:
        return [*tables_in(self.result._layout(full=False).blocks), SHARED]

    def methods(self) -> list[str]:
        sentences = [
            self._design(),
            community.sites_and_scale(self.result._fit),
            "Fractions are given as adjusted R², in percent of the total inertia.",
        ]
        if self.test:
            sentences.append(
                "The whole model and each set's unique fraction were tested at the .05 level with "
                f"{permutations(self.test)}."
            )
        return sentences

    def results(self) -> list[str]:
        sentences = [
            f"Together the sets accounted for {percent(self.total)} of the "
            f"inertia{self._tested(self.together)}."
        ]
        if self._p(self.together) > ALPHA:
            return [
                *sentences,
                unreachable(self.test, ALPHA),
                "The fractions were therefore not interpreted.",
            ]
        sentences += [
            f"The fraction unique to {name} was {percent(share)}{self._tested(f'{name} only')}."
            for name, share in self.unique.items()
        ]
        sentences.append(
            f"The shared fraction, which cannot be tested, was {percent(self.shared)}."
        )
        if min(self.shared, *self.unique.values()) < 0:
            sentences.append(
                "A negative fraction arises by chance or, if shared, when the sets explain more "
                "together than apart."
            )
        if not self.test:
            sentences.append("No fraction was tested, so these results are descriptive.")
        return sentences

    def _design(self) -> str:
        fit = self.result._fit
        dataset = fit.fitted.dataset
        # A factor is one predictor, however many indicators it has.
        sources = [name for name, own in dataset.sets["x"].places.items() for _ in own]
        names = np.array(called(dataset, sources), dtype=object)
        sets = [
            f"{name} ({series(dict.fromkeys(names[own]), 5)})"
            for name, own in self.result._columns.items()
        ]
        return (
            f"The variation in {community.responses(fit)} was partitioned by "
            f"{TITLES[fit.responses.kind][True].lower()} among {amount(len(sets), 'set')} of "
            f"predictors, {series(sets)}{adjusting(dataset)}."
        )

    def _p(self, fraction: str) -> float:
        return self.test.table["p"][fraction] if self.test else math.nan

    def _tested(self, fraction: str) -> str:
        if not self.test:
            return ""
        f, df, p = (self.test.table[key][fraction] for key in ("f", "df", "p"))
        if math.isnan(p):
            return ", which could not be tested"
        statistic = f_phrase(f, df, self.result._fit.model.residual_df)
        return f", which was {'not ' * bool(p > ALPHA)}significant, {statistic}, {apa.p_phrase(p)}"
