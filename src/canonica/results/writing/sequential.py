"""What the reports of canonical correlation and canonical variates share: tests in sequence."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from canonica.data.dataset import Dataset
from canonica.inference.interpretation import count_significant
from canonica.reports import apa
from canonica.results.cancor import CancorResult
from canonica.results.cancor_output import rao_table
from canonica.results.cva import CvaResult
from canonica.results.display import Result
from canonica.results.resamples.permutation import PermutationTest
from canonica.results.writing import phrases
from canonica.results.writing.article import Article, check_same_fit
from canonica.tables import Block

Fit = TypeVar("Fit", bound=CancorResult | CvaResult)
NOT_NORMAL = "heavy tails or outliers make the parametric p-values likely too small"
DOUBTS = {
    "almost_exact": "the relation is almost exact, as when one variable is derived from another",
    "unequal_covariances": "the groups differ in their covariances, which the tests assume equal",
    "related_rows": "the parametric tests treat related rows as independent",
    "freely_permuted": "the permutation test treats related rows as independent",
}


class SequentialArticle(Article[Fit]):
    alpha = phrases.ALPHA
    unit: str
    """What CV1, CV2 and so on are called."""

    def __init__(self, result: Fit, included: Sequence[Result] = ()) -> None:
        super().__init__(result, included)
        self.dataset: Dataset = result._fitted.dataset
        test = self.find(PermutationTest)
        if test:
            self.check(test, test.table["correlation"])
        self.permutation: PermutationTest | None = (
            test if test and test.table["p"].notna().iloc[0] else None
        )

    def check(self, other: Result, correlations: pd.Series) -> None:
        own = self.result.correlations
        check_same_fit(other, len(own) == len(correlations) and np.allclose(own, correlations))

    @cached_property
    def steps(self) -> pd.DataFrame:
        """The sequential tests, with the `p` to judge by."""
        tests = self.result.sequential_tests
        return tests.assign(p=self.permutation.table["p"] if self.permutation else tests["rao_p"])

    @property
    def n_significant(self) -> int:
        return count_significant(self.steps["p"].to_numpy(), self.alpha)

    @property
    def is_restricted(self) -> bool:
        return self.permutation is not None and self.permutation.is_restricted

    @property
    def n_groups(self) -> int | None:
        """Of related rows, if anything included was told of them."""
        return next(filter(None, (getattr(own, "n_groups", None) for own in self.included)), None)

    @cached_property
    def doubts(self) -> list[str]:
        """Reasons not to take a significant test at its word."""
        codes = {getattr(note, "code", "") for note in (*self.result.notes, *self.left_out)}
        if self.n_groups and not self.is_restricted:
            codes.add("freely_permuted" if self.permutation else "related_rows")
        doubts = DOUBTS if self.permutation else {"heavy_tails": NOT_NORMAL} | DOUBTS
        return [own for code, own in doubts.items() if code in codes]

    def independence(self) -> str:
        if self.permutation and self.is_restricted:
            return (
                f"The permutation test ({self.permutation.design}) assumes that whatever changes "
                "places would be interchangeable if there were no effect. The conclusions do not "
                "use the parametric tests, which assume independent cases."
            )
        return "The tests assume independent cases."

    def reservation(self) -> str:
        if not self.n_significant:
            return phrases.unreachable(self.permutation, self.alpha)
        return (
            f"This result is tentative, because {', and '.join(self.doubts)}."
            if self.doubts
            else ""
        )

    def p_phrase(self, step: int = 0) -> str:
        return "permutation " * bool(self.permutation) + apa.p_phrase(self.steps["p"].iloc[step])

    def statistics(self, step: int = 0) -> str:
        row = self.steps.iloc[step]
        wilks = (
            "< .001" if row["wilks_lambda"] < 0.001 else f"= {apa.bounded(row['wilks_lambda'], 3)}"
        )
        if self.is_restricted:  # F and its degrees of freedom count the cases as independent
            return f"Wilks's Λ {wilks}, {self.p_phrase(step)}"
        f = phrases.f_phrase(row["rao_f"], row["rao_df1"], row["rao_df2"])
        return f"Wilks's Λ {wilks}, {f}, {self.p_phrase(step)}"

    def testing(self) -> str:
        source = "Rao's F approximation"
        if self.permutation:
            source = phrases.permutations(self.permutation)
        tested, p = f"Each {self.unit} was tested together with all later ones", "p-values"
        if len(self.steps) == 1:
            tested, p = f"The only {self.unit} was tested", "its p-value"
        return phrases.sentences(
            f"{tested} by Wilks's Λ, at the {apa.level(self.alpha)} level, with {p} from {source}.",
            phrases.untested(self.permutation),
        )

    def later_steps(self) -> list[str]:
        """Each test after the first, up to one that fails."""
        names, sentences = self.steps.index, []
        last = min(self.n_significant, len(names) - 1)
        for step in sorted({*range(1, min(last, 3) + 1), last} - {0}):
            tested = phrases.series(names[step:])
            if len(names) - step > 2:
                tested = f"{names[step]} to {names[-1]}"
            verdict = "also" if step < self.n_significant else "not"
            sentences.append(
                f"The test of {tested} was {verdict} significant, {self.statistics(step)}."
            )
        return sentences

    def sequential_tests(self, null: str) -> list[Block]:
        footnotes = ["These p-values are from Rao's F; the permutation test's follow."]
        footnotes += ["Rao's F treats the cases as independent."] * self.is_restricted
        return [self._which_test(), rao_table(self.steps, null, footnotes * bool(self.permutation))]

    def _which_test(self) -> str:
        if not self.permutation:
            return (
                "The conclusions rest on Rao's F, which assumes multivariate normal data. "
                + self._how_to_permute()
            )
        text = "The conclusions rest on the permutation test, which does not assume normal data."
        parametric = count_significant(self.steps["rao_p"].to_numpy(), self.alpha)
        if parametric != self.n_significant:
            text += (
                f" It finds {phrases.amount(self.n_significant, f'significant {self.unit}')}, "
                f"where Rao's F finds {phrases.amount(parametric, f'significant {self.unit}')}."
            )
        return text

    def _how_to_permute(self) -> str:
        if self.result._fitted.dataset.streamed:
            return "A permutation test would need the rows in memory."
        if self.result._fitted.dataset.stand_in is not None:
            return "A permutation test would need complete rows."
        return (
            "For a test that does not, save fit.including(fit.permutation_test()), or give the "
            "command --permutations 999."
        )
