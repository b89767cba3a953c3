"""The report of a ridge, sparse or kernel fit."""

import math
from collections.abc import Sequence

from canonica.reports import apa
from canonica.results.display import Result
from canonica.results.resamples.cross_validation import CrossValidation
from canonica.results.wide import penalized_output as output
from canonica.results.wide.penalized import PenalizedResult, SparseResult
from canonica.results.wide.penalized_resampling import PenalizedTest
from canonica.results.wide.stability import Stability
from canonica.results.writing import phrases
from canonica.results.writing.article import Article, check_same_fit
from canonica.results.writing.phrases import ALPHA, amount, series
from canonica.tables import Block, Caution, Figure

STABLE = 0.8
DOUBTS = {
    "linear_covariates": "Curved effects of the covariates were not removed, and could give this.",
    "blocks_not_covariates": "Both correlations include the differences between blocks.",
}
UNSTEADY = Caution(
    "With many variables, other weights fit about as well. A variable with little or no weight may "
    "be as related to the other set as one with much."
)


class PenalizedArticle(Article[PenalizedResult]):
    def __init__(self, result: PenalizedResult, included: Sequence[Result] = ()) -> None:
        super().__init__(result, included)
        self.test, self.validation = self.find(PenalizedTest), self.find(CrossValidation)
        self.stability = self.find(Stability)
        for other in included:
            if other.method in ("permutation_test", "cross_validation", "stability"):
                check_same_fit(other, result._made(other))

    def finding(self) -> str:
        fitted = f"{apa.bounded(self.result.correlations[0])} in the rows fitted"
        size = f"The first pair of scores correlates at {fitted}, which overstates any relation."
        if self.validation:
            size = (
                f"The first pair of scores correlates at {self._held_out(0)} in held-out rows, "
                f"against {fitted}."
            )
        if math.isnan(self._p):
            return f"The relation between the two sets was not tested. {size}"
        verdict = "The two sets are related"
        if self._p > ALPHA:
            verdict = "No relation between the two sets was detected"
        unreachable = phrases.unreachable(self.test, ALPHA)
        codes = {note.code for note in self.test.notes} if self.test else set()
        doubts = [doubt for code, doubt in DOUBTS.items() if code in codes]
        start = f"{verdict} (permutation {apa.p_phrase(self._p)})."
        return " ".join(filter(None, [start, size, unreachable, *doubts]))

    def data(self) -> list[Block]:
        return [f"{self._sets()} {phrases.sample(self.result._fit.dataset)}"]

    def assumptions(self) -> list[Block]:
        fit = self.result._fit
        units = f"the {fit.rows.n_groups:,} groups" if fit.has_groups else "the rows"
        covariates = " Covariates are taken to act linearly." * bool(fit.rows.covariates.size)
        independent = f"Resampling assumes that {units} are independent; they need not be normal."
        return [independent + covariates]

    def tests(self) -> list[Block]:
        return [output.penalties_table(self.result), output.correlations_table(self.result)]

    def interpretation(self) -> list[Block]:
        chance = [Caution("The fit is not significant, so these patterns may be chance.")]
        tables = output.variable_tables(self.result, output.SHOWN)
        is_many = len(self.result.x.variables) + len(self.result.y.variables) > output.SHOWN
        return [*chance * (self._p > ALPHA), *tables, *[UNSTEADY] * is_many]

    def figures(self) -> list[Figure]:
        return self.result.plot.figures(self.validation, self.stability)

    def methods(self) -> list[str]:
        result, fit = self.result, self.result._fit
        x, y = map(output.penalty_text, result.penalties)
        of_x, of_y = output.sources(result)
        penalties = f"{x} for x ({of_x}) and {y} for y ({of_y})"
        if of_x == of_y:
            penalties = f"{x} for x and {y} for y, both {of_x}"
        name = {"n_selected": "number of variables kept", "l1_bound": "L1 bound"}
        sentences = [
            self._sets(),
            phrases.sample(fit.dataset),
            "Variables were standardized." * fit.procedure.standardize,
            result._described(),
            f"The {name.get(result._option, result._option)} was {penalties}.",
            "Groups of related cases were kept together in every split." * fit.has_groups,
        ]
        if self.validation:
            sentences.append(
                "The whole procedure, with any adjustment, scaling and tuning, was repeated in "
                f"each fold of a {self.validation.n_folds}-fold cross-validation."
            )
        if self.test:
            allowing = ", each with the same range of penalties" * (result.tuning is not None)
            sentences.append(f"The test used {phrases.permutations(self.test)}{allowing}.")
        if self.stability:
            halves = amount(self.stability.n_resamples, "random half-sample")
            sentences.append(f"The selection was repeated in {halves}.")
        return sentences

    def results(self) -> list[str]:
        held_out = f" and {self._held_out(0)} in held-out cases" if self.validation else ""
        sentences = [
            f"The first canonical correlation was {apa.bounded(self.result.correlations[0])} in "
            f"the sample{held_out}."
        ]
        if self.test is None or math.isnan(self._p):
            return [*sentences, "No test was run, so these results are descriptive."]
        verdict = f"{'not ' * (self._p > ALPHA)}significant, {apa.p_phrase(self._p)}"
        sentences += [f"The association was {verdict}.", phrases.unreachable(self.test, ALPHA)]
        for k, p in enumerate(self.test.table["p"]):
            if k and p <= ALPHA:
                size = f", with a held-out r of {self._held_out(k)}" if self.validation else ""
                sentences.append(f"Function {k + 1} was also significant, {apa.p_phrase(p)}{size}.")
        return sentences if self._p > ALPHA else sentences + self._selection()

    def _selection(self) -> list[str]:
        if not isinstance(fit := self.result, SparseResult):
            return []
        sentences = []
        for role in "xy":
            sizes = getattr(fit, role).standardized_coefficients["CV1"].abs()
            names = sizes[sizes > 0].sort_values(ascending=False, kind="stable").index
            sentence = f"In {role}, the first function selected {series(names, 5)}"
            if self.stability:
                shares = getattr(self.stability, role)["CV1"][sizes > 0]
                sentence += (
                    f"; {(shares >= STABLE).sum():,} of the {len(names):,} recurred in at least "
                    f"{STABLE:.0%} of half-samples"
                )
            sentences.append(f"{sentence}.")
        return sentences

    @property
    def _p(self) -> float:
        return float(self.test.table["p"].iloc[0]) if self.test else math.nan

    def _held_out(self, function: int) -> str:
        table = self.validation.table if self.validation else None
        return apa.bounded(math.nan if table is None else table["held_out"].iloc[function])

    def _sets(self) -> str:
        dataset = self.result._fit.dataset
        x, y = (
            f"{amount(len(own), 'variable')} ({role}: {series(own, 3)})"
            for role, own in ((role, dataset.sets[role].sources) for role in "xy")
        )
        return (
            f"A {self.result._adjective.lower()} canonical correlation analysis related {x} to "
            f"{y}{phrases.adjusting(dataset)}."
        )
