"""The report of a nonlinear search."""

import math

from canonica.reports import apa
from canonica.results.plan import Plan
from canonica.results.searches import nonlinear_output as output
from canonica.results.searches.nonlinear import NonlinearResult
from canonica.results.writing.article import Article
from canonica.results.writing.phrases import ALPHA, amount, sample, series
from canonica.tables import Block, Caution, Figure

FORMS = {
    "linear": "a linear fit",
    "polynomial": "a polynomial",
    "pade": "a ratio of polynomials with no poles",
    "free_pade": "a ratio of polynomials",
    "function": "a given function",
}
SEARCHES = {
    "gradient": "a gradient-guided search",
    "monte_carlo": "a zero-temperature Monte Carlo search",
    "annealing": "simulated annealing",
}
NOT_A_LAW = Caution(
    "Other functions may fit as well, so the expression describes these data and is not a law. "
    "It is a guess outside their range."
)


class NonlinearArticle(Article[NonlinearResult]):
    def finding(self) -> str:
        fit = self.result
        held_out = (
            f"in held-out rows they correlate at {apa.bounded(fit.cross_validated_correlation)}"
        )
        if fit.p_value > ALPHA:
            return (
                "No relation between the two sets was detected, linear or not (permutation "
                f"{apa.p_phrase(fit.p_value)}).{self._unreachable()}"
            )
        start = f"The two sets are related (permutation {apa.p_phrase(fit.p_value)}): {held_out}."
        if math.isnan(fit.p_value):
            start = f"The relation between the two sets was not tested; {held_out}."
        if fit.expression is None:
            return f"{start} The fit is linear{self._why_linear()}."
        verdict = "significant" if fit.p_value_beyond_linear <= ALPHA else "not significant"
        gain = f" The gain is {verdict} ({apa.p_phrase(fit.p_value_beyond_linear)})."
        return (
            f"{start} That is with a nonlinear function of {series(fit.variables)}; a linear fit "
            f"gives {apa.bounded(fit.linear_cross_validated_correlation)}."
            f"{gain * bool(fit.n_permutations)}"
        )

    def data(self) -> list[Block]:
        return [f"{self._sets()} {sample(self.result.linear._fitted.dataset)}"]

    def assumptions(self) -> list[Block]:
        return [
            "The tests and the cross-validation assume independent rows, or groups of them. The "
            "intervals of a plan also assume errors of about equal spread."
        ]

    def tests(self) -> list[Block]:
        return [output.correlations_table(self.result), output.tested(self.result, apa.p_phrase)]

    def interpretation(self) -> list[Block]:
        fit = self.result
        return [output.made(fit), *output.detail_tables(fit), *[NOT_A_LAW] * bool(fit.expression)]

    def figures(self) -> list[Figure]:
        plan = self.find(Plan)
        return self.result.plot.figures() + (plan.plot.figures() if plan else [])

    def methods(self) -> list[str]:
        fit = self.result
        forms = list(dict.fromkeys(FORMS[own.kind] for own in fit._procedure.forms))
        choice = f"The form was {forms[0]}."
        if len(forms) > 1:
            choice = (
                f"Of {series(forms)}, the simplest within one standard error of the best in "
                "five-fold cross-validation was kept."
            )
        sentences = [
            self._sets(),
            sample(fit.linear._fitted.dataset),
            f"Following Rickman et al. (2017), {SEARCHES[fit.search]} looked for a function of "
            f"{series(fit.variables)} that raised the first canonical correlation.",
            choice,
            "The whole procedure, with any choice of variables, was repeated in each fold of a "
            "ten-fold cross-validation",
        ]
        tests = f" and in {amount(fit.n_permutations, 'permutation')} for each of two tests"
        sentences[-1] += f"{tests * bool(fit.n_permutations)}."
        return sentences

    def results(self) -> list[str]:
        fit = self.result
        sentences = [
            f"The canonical correlation was {apa.bounded(fit.correlation)} in the sample and "
            f"{apa.bounded(fit.cross_validated_correlation)} in held-out rows."
        ]
        if not fit.n_permutations:
            sentences.append("No test was run, so these results are descriptive.")
        else:
            sentences.append(f"The association was {_verdict(fit.p_value)}.{self._unreachable()}")
        if fit.p_value > ALPHA:
            return sentences
        if fit.expression is None:
            return [*sentences, f"The fit was linear{self._why_linear()}."]
        sentences.append(
            f"The linear fit gave {apa.bounded(fit.linear_correlation)} and "
            f"{apa.bounded(fit.linear_cross_validated_correlation)}."
        )
        if fit.n_permutations:
            sentences.append(f"The gain over it was {_verdict(fit.p_value_beyond_linear)}.")
        if not fit.p_value_beyond_linear > ALPHA:
            sentences.append(f"The fitted function was {fit.expression}.")
        return sentences

    def _sets(self) -> str:
        x, y = (series(self.result.linear._fitted.dataset.sets[role].sources) for role in "xy")
        return f"A nonlinear canonical correlation analysis related {x} to {y}."

    def _why_linear(self) -> str:
        return ", as cross-validation supported nothing more" * (len(self.result.candidates) > 1)

    def _unreachable(self) -> str:
        return " There were too few permutations to reach .05." * (self.result.n_permutations < 19)


def _verdict(p: float) -> str:
    return f"{'not ' * (p > ALPHA)}significant, {apa.p_phrase(p)}"
