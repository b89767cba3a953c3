"""The report of an ordination, detrended or not."""

import math
from collections.abc import Sequence

from canonica.reports import apa
from canonica.results.detrended import DetrendedOrdination
from canonica.results.display import Result
from canonica.results.f_test import FTest
from canonica.results.model import Model
from canonica.results.ordination_output import title
from canonica.results.selection import Selection
from canonica.results.writing import community
from canonica.results.writing.article import Article, check_same_fit, tables_in
from canonica.results.writing.phrases import (
    ALPHA,
    adjusting,
    amount,
    f_phrase,
    percent,
    permutations,
    series,
    unreachable,
    untested,
    were,
)
from canonica.tables import Block, Caution, Figure

BY = {
    "margin": "When each term was tested after all the others",
    "term": "When each term was tested after those before it",
    "axis": "Among the constrained axes",
}
MOST_LISTED = 6
CHANCE = Caution(
    "Any predictors, even random ones, explain some inertia and give a high species-environment "
    "correlation. Judge by the adjusted R² and the test."
)


class OrdinationArticle(Article[Model]):
    def __init__(self, result: Model, included: Sequence[Result] = ()) -> None:
        super().__init__(result, included)
        self.by = {own.by: own for own in included if isinstance(own, FTest)}
        for test in self.by.values():
            check_same_fit(test, math.isclose(test.residual_inertia, result._fit.model.residual))
        self.selection = self.find(Selection)
        self.is_selected = any(note.code == "selected" for note in result.notes)
        self.is_detrended = isinstance(result, DetrendedOrdination)
        self.axes = result.axis_table()

    @property
    def p(self) -> float:
        """NaN without a valid test. That of selected terms is the test of all the candidates."""
        if None in self.by and not self.is_selected:
            return self.by[None].table["p"].iloc[0]
        return (self.selection and self.selection.global_p) or math.nan

    def finding(self) -> str:
        model = self.result
        if not model.is_constrained:
            return (
                f"{self._leading_axes('account')} With no predictors, this describes the sites and "
                "tests nothing."
            )
        share = (
            f"{percent(model.r_squared)} of the variation among sites "
            f"({percent(model.adjusted_r_squared)} after allowing for chance)"
            f"{adjusting(model._fit.fitted.dataset)}"
        )
        terms = series(model.terms, MOST_LISTED)
        subject = f"The {'selected ' * self.is_selected}predictor"
        claim = (
            f"{subject}s ({terms}) account"
            if len(model.terms) > 1
            else f"{subject} ({terms}) accounts"
        )
        if math.isnan(self.p):
            why = (
                "No valid overall test is included"
                if self.is_selected
                else "No overall test was run"
            )
            return f"{claim} for {share}. {why}, so this may be chance."
        evidence = (
            f"permutation {apa.p_phrase(self.p)}{' for all the candidates' * self.is_selected}"
        )
        if self.p > ALPHA:
            return (
                f"No relation with the predictors was detected ({evidence}). {claim} for {share}, "
                f"which chance could give. {unreachable(self.by.get(None), ALPHA)}"
            ).strip()
        hopeful = " The selection makes both shares optimistic." * self.is_selected
        return (
            f"{claim} for {share}. That is more than chance would give ({evidence}).{hopeful} "
            f"The main gradient follows {self._closest()[0]} most closely."
        )

    def data(self) -> list[Block]:
        return [f"{self._design()} {community.sites_and_scale(self.result._fit)}"]

    def assumptions(self) -> list[Block]:
        return [community.assumed(self.result._fit)]

    def tests(self) -> list[Block]:
        if not self.result.is_constrained:
            return []
        return [] if None in self.by else [community.HOW_TO_TEST]

    def interpretation(self) -> list[Block]:
        tables = tables_in(self.result._layout(full=False).blocks)
        return [*tables, CHANCE] if self.result.is_constrained else [*tables]

    def figures(self) -> list[Figure]:
        return self.result.plot.figures()

    def methods(self) -> list[str]:
        model = self.result
        sentences = [self._design(), community.sites_and_scale(model._fit)]
        if isinstance(model, DetrendedOrdination):
            how = "segments" if model.detrending == "segments" else "polynomials"
            before = "; the explained inertia and any tests refer to the model before detrending"
            sentences.append(f"The axes were detrended by {how}{before * model.is_constrained}.")
        if self.is_selected:
            sentences.append("The predictors were chosen by forward selection on the same data.")
        if tests := [*filter(None, [self.selection]), *self.by.values()]:
            designs = dict.fromkeys(map(permutations, tests))
            sentences.append(
                f"Pseudo-F statistics were tested at the .05 level with {series(designs)}."
            )
        return [*sentences, untested(self.by.get(None))]

    def results(self) -> list[str]:
        model = self.result
        if not model.is_constrained:
            return [
                f"The total inertia was {model.total_inertia:.4g}.",
                self._leading_axes("accounted"),
            ]
        sentences = [
            f"The predictor{'s' * (len(model.terms) > 1)} accounted for {percent(model.r_squared)} "
            "of the "
            f"total inertia, adjusted R² = {apa.bounded(model.adjusted_r_squared, 3)}.",
            *self._overall(),
        ]
        if len(model.covariates):
            conditioned = percent(model.inertia["proportion"]["conditioned"])
            sentences.append(f"The covariates accounted for another {conditioned}.")
        if self.p > ALPHA:
            return [*sentences, "The axes were therefore not interpreted."]
        name, r = self._closest()
        sentences += [
            self._leading_axes("accounted"),
            f"The first axis was most closely aligned with {name}, r = {apa.bounded(r)}.",
        ]
        return sentences + [self._parts(by) for by in BY if by in self.by and not self.is_selected]

    def _design(self) -> str:
        model = self.result
        name = title(model, "detrended " * self.is_detrended)
        responses, given = community.responses(model._fit), adjusting(model._fit.fitted.dataset)
        if not model.is_constrained:
            return f"{name} was used to summarize {responses}{given}."
        predictors = f"{amount(len(model.terms), 'predictor')} ({series(model.terms)})"
        return f"{name} was used to relate {responses} to {predictors}{given}."

    def _overall(self) -> list[str]:
        test, sentences = self.by.get(None), []
        verdict = f"{'not ' * bool(self.p > ALPHA)}statistically significant"
        if test and not self.is_selected and not math.isnan(self.p):
            sentences += [
                f"The model was {verdict}, {_statistics(test, 0)}.",
                unreachable(test, ALPHA),
            ]
        elif math.isnan(self.p):
            sentences.append(
                "The model as a whole was not validly tested, so these results are descriptive."
                if self.is_selected
                else "The model as a whole was not tested, so these results are descriptive."
            )
        elif self.selection:
            full = apa.bounded(self.selection.full_adjusted_r_squared, 3)
            sentences.append(
                f"The model of all the candidates was {verdict}, adjusted R² = {full}, "
                f"{apa.p_phrase(self.p)}."
            )
        if self.is_selected:
            sentences.append(
                "Because the terms were selected on the same data, their fit is optimistic and "
                "their own p-values are not reported."
            )
        return sentences

    def _parts(self, by: str) -> str:
        test = self.by[by]
        names, p = test.table.index, test.table["p"].to_numpy()
        passed = [k for k in range(len(p)) if p[k] <= ALPHA]
        failed = [
            f"{name} ({apa.p_phrase(own)})"
            for name, own in zip(names, p, strict=True)
            if own > ALPHA
        ]
        clauses = []
        if passed:
            listed = series([f"{names[k]} [{_statistics(test, k)}]" for k in passed], MOST_LISTED)
            clauses.append(f"{listed} {were(len(passed))} significant")
        if failed:
            clauses.append(
                f"{series(failed, MOST_LISTED)} {were(len(failed))} "
                f"not{' significant' * (not passed)}"
            )
        uncorrected = " (with no correction for multiple tests)" * (by != "axis" and len(p) > 1)
        return f"{BY[by]}{uncorrected}, {', whereas '.join(clauses)}." if clauses else ""

    def _leading_axes(self, verb: str) -> str:
        model = self.result
        count = min(2, model._fit.model.axes.count or 2)
        axes = self.axes.iloc[:count]
        verb += "s" * (len(axes) == 1 and verb == "account")
        subject = "The first two axes" if len(axes) > 1 else "The first axis"
        shares = series([percent(own) for own in axes["proportion"]])
        sentence = f"{subject} {verb} for {shares} of the total inertia"
        if "axis_length" in axes and axes["axis_length"].notna().all():
            lengths = series([apa.number(own) for own in axes["axis_length"]])
            plural = "gradient lengths" if len(axes) > 1 else "a gradient length"
            sentence += f", with {plural} of {lengths} standard deviations of species turnover"
        return f"{sentence}."

    def _closest(self) -> tuple[str, float]:
        """The predictor that correlates most with the first axis."""
        arrows = self.result.scores("biplot", axes=1).iloc[:, 0]
        place = int(arrows.abs().argmax())
        return str(arrows.index[place]), arrows.iloc[place]


def _statistics(test: FTest, place: int) -> str:
    row = test.table.iloc[place]
    return f"{f_phrase(row['f'], row['df'], test.residual_df)}, {apa.p_phrase(row['p'])}"
