"""The report of an ordination, detrended or not."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from canonica.reports import apa
from canonica.results.display import Result
from canonica.results.levels import reference_correlations, reference_tables
from canonica.results.ordinations.detrended import DetrendedOrdination
from canonica.results.ordinations.f_test import FTest
from canonica.results.ordinations.model import Model
from canonica.results.ordinations.ordination_output import SHOWN_AXES, title
from canonica.results.ordinations.selection import Selection
from canonica.results.writing import community, phrases
from canonica.results.writing.article import check_same_fit, tables_in
from canonica.results.writing.patterns import Loading, Pattern
from canonica.results.writing.phrases import (
    ALPHA,
    adjusting,
    called,
    f_phrase,
    percent,
    permutations,
    series,
    unreachable,
    untested,
    were,
)
from canonica.tables import Block, Caution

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


class OrdinationArticle(community.CommunityArticle[Model]):
    def __init__(self, result: Model, included: Sequence[Result] = ()) -> None:
        super().__init__(result, included)
        self.by = {own.by: own for own in included if isinstance(own, FTest)}
        for test in self.by.values():
            check_same_fit(test, math.isclose(test.residual_inertia, result._fit.model.residual))
        self.selection = self.find(Selection)
        self.is_selected = any(note.code == "selected" for note in result.notes)
        if own := self.selection:
            terms = own.selected if self.is_selected else own._full.terms
            is_same = math.isclose(own._full.total_inertia, result.total_inertia)
            check_same_fit(own, is_same and set(terms) == set(result.terms))
        self.dataset = result._fit.fitted.dataset
        self.is_detrended = isinstance(result, DetrendedOrdination)
        self.axes = result.axis_table()

    @property
    def p(self) -> float:
        """NaN without a valid test. That of selected terms is the test of all the candidates."""
        if None in self.by and not self.is_selected:
            return self.by[None].table["p"].iloc[0]
        return (self.selection and self.selection.global_p) or math.nan

    def finding(self) -> str:
        return phrases.sentences(self._main_finding(), self._outcome_of_selection())

    def _main_finding(self) -> str:
        model = self.result
        if not model.is_constrained:
            return (
                f"{self._leading_axes('account')} With no predictors, this describes the sites and "
                "tests nothing."
            )
        share = (
            f"{percent(model.r_squared)} of the variation among sites "
            f"({percent(model.adjusted_r_squared)} after allowing for chance)"
            f"{adjusting(self.dataset)}"
        )
        terms = series(called(self.dataset, model.terms), MOST_LISTED)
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
        closest = self._closest()
        gradient = f"follows {closest} most closely"
        if closest.level is not None:
            gradient = f"most clearly marks out {closest}"
        return (
            f"{claim} for {share}. That is more than chance would give ({evidence}).{hopeful} "
            f"The main gradient {gradient}."
        )

    def tests(self) -> list[Block]:
        if not self.result.is_constrained:
            return []
        if self.result._fit.fitted.dataset.streamed:
            return ["No test was run: a permutation test needs the rows in memory."]
        return [] if None in self.by or not math.isnan(self.p) else [community.HOW_TO_TEST]

    def interpretation(self) -> list[Block]:
        tables = tables_in(self.result._layout(full=False).blocks)
        if not self.result.is_constrained:
            return [*tables]
        return [*tables, *reference_tables("Biplot scores", self._references), CHANCE]

    def methods(self) -> list[str]:
        model = self.result
        sentences = [
            self._design(),
            phrases.coding(self.dataset, ["x"] * model.is_constrained),
            community.sites_and_scale(model._fit),
        ]
        if isinstance(model, DetrendedOrdination):
            before = " The explained inertia and any tests refer to the model before detrending."
            sentences.append(
                f"The axes were detrended by {model._how}, and their shares of the inertia are "
                f"those of the additive eigenvalues.{before * model.is_constrained}"
            )
        if own := self.selection:
            candidates = phrases.listed(own._full._fit.fitted.dataset, own.candidates, "candidate")
            start = "Forward selection was run"
            if self.is_selected:
                start = "The predictors were chosen by forward selection"
            sentences.append(f"{start} on the same data, among {candidates}. {own._rules}")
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
            self._outcome_of_selection(),
        ]
        if len(model.covariates):
            conditioned = percent(model.inertia["proportion"]["conditioned"])
            sentences.append(f"The covariates accounted for another {conditioned}.")
        if self.p > ALPHA:
            return [*sentences, "The axes were therefore not interpreted."]
        closest = self._closest()
        sentences += [
            self._leading_axes("accounted"),
            f"The first axis was most closely aligned with {closest}, "
            f"r = {apa.bounded(closest.value)}.",
        ]
        return sentences + [self._parts(by) for by in BY if by in self.by and not self.is_selected]

    def _design(self) -> str:
        model = self.result
        name = title(model, "detrended " * self.is_detrended)
        responses, given = community.responses(model._fit), adjusting(self.dataset)
        if not model.is_constrained:
            return f"{name} was used to summarize {responses}{given}."
        predictors = phrases.listed(self.dataset, model.terms, "predictor")
        return f"{name} was used to relate {responses} to {predictors}{given}."

    def _outcome_of_selection(self) -> str:
        """Where the model shown is not the selected one."""
        if self.is_selected or not self.selection:
            return ""
        chosen = series(called(self.dataset, self.selection.selected)) or "no predictor"
        return f"Forward selection chose {chosen}; these results are for all the candidates."

    def _overall(self) -> list[str]:
        test, sentences = self.by.get(None), []
        verdict = phrases.significant(self.p <= ALPHA)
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
        names, p = called(self.dataset, test.table.index), test.table["p"].to_numpy()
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

    def _closest(self) -> Loading:
        """The predictor or level that correlates most with the first axis."""
        values = pd.concat([self._arrows.iloc[:, 0], self._references.iloc[:, 0]])
        return Pattern.of(self.dataset, "x", values, 0, 1).loadings[0]

    @cached_property
    def _arrows(self) -> pd.DataFrame:
        count = len(self.axes) if self.is_detrended else self.result._fit.model.axes.count
        return self.result.scores("biplot", axes=max(1, min(count, SHOWN_AXES)))

    @cached_property
    def _references(self) -> pd.DataFrame:
        x = self.result._fit.fitted.basis("x")
        centred = np.vstack([x.conditioned[1:], x.coordinates])
        return reference_correlations(self.dataset.sets["x"], self._arrows, centred)


def _statistics(test: FTest, place: int) -> str:
    row = test.table.iloc[place]
    return f"{f_phrase(row['f'], row['df'], test.residual_df)}, {apa.p_phrase(row['p'])}"
