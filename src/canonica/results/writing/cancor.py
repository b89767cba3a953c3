"""The report of a canonical correlation analysis."""

from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from canonica.reports import apa
from canonica.results import cancor_output as output
from canonica.results.cancor import CancorResult
from canonica.results.checks.diagnostics import Diagnostics
from canonica.results.display import Result
from canonica.results.resamples.bootstrap import Bootstrap
from canonica.results.resamples.cross_validation import CrossValidation
from canonica.results.writing import phrases
from canonica.results.writing.patterns import Pattern
from canonica.results.writing.phrases import adjusting, amount, percent, sample, series
from canonica.results.writing.sequential import SequentialArticle
from canonica.tables import Block, Caution, Figure

MOST_DESCRIBED = 4
SETS = {"x": "first", "y": "second"}
# Rows times (100 + variables squared): the checks then take a second or two.
CHECKED_UNASKED = 2e8
REDUNDANCY = Caution(
    "The fit maximises the correlation between the variates, not redundancy: a high r can link two "
    "variates that explain little of their sets. To explain as much of one set as possible, use "
    "redundancy analysis (rda)."
)
MEASUREMENT_ERROR = Caution(
    "Measurement error lowers r, and no value here corrects for it. The correlation between the "
    "underlying traits may be higher."
)


class CancorArticle(SequentialArticle[CancorResult]):
    unit = "function"

    def __init__(self, result: CancorResult, included: Sequence[Result] = ()) -> None:
        super().__init__(result, included)
        self.reading = result.interpretation(**result._reading)
        self.alpha = self.reading.alpha
        self.bootstrap, self.validation = self.find(Bootstrap), self.find(CrossValidation)
        if self.bootstrap:
            self.check(self.bootstrap, self.bootstrap.correlations["estimate"])
        if self.validation:
            self.check(self.validation, self.validation.table["correlation"])

    def finding(self) -> str:
        r, given = apa.bounded(self.result.correlations[0]), adjusting(self.dataset)
        if not self.n_significant:
            units = f"{self.result.n:,} cases"
            if self.n_groups:
                units = f"{self.n_groups:,} groups of related cases"
            return phrases.sentences(
                f"No relation between the two sets was detected{given} ({self.p_phrase()}). With "
                f"{units}, chance could give a canonical correlation like the largest here, "
                f"r = {r}. That does not show that the sets are unrelated.",
                self.reservation(),
            )
        x, y = (self._pattern(role, "CV1", 3) for role in SETS)
        name, held_out = self.reading.names.get("CV1"), ""
        if self.validation:
            held_out = (
                f"; {apa.bounded(self.validation.table['held_out'].iloc[0])} in held-out rows"
            )
        verb = "may be" if self.doubts else "are"
        sentences = [
            f"The two sets {verb} related{given} ({self.p_phrase()}).",
            f"In the {'strongest' if len(self.steps) > 1 else 'only'} pattern"
            f"{f', {name}' if name else ''} (r = {r}{held_out}), cases "
            f"{x.as_subject(x.natural_sign)} tend to {y.as_predicate(x.natural_sign)}.",
        ]
        if weak := [place for place, own in zip(SETS.values(), (x, y), strict=True) if own.is_weak]:
            sentences.append(
                f"No loading in the {' or '.join(weak)} set reaches "
                f"{apa.bounded(self.reading.threshold)}, so no one variable describes it well."
            )
        if more := self.n_significant - 1:
            sentences.append(f"The tests support {amount(more, 'further pattern')}.")
        return phrases.sentences(*sentences, self.reservation())

    def data(self) -> list[Block]:
        fit = self.result
        blocks: list[Block] = [f"{sample(fit._fitted.dataset)} {output.sets_used(fit)}"]
        return [*blocks, *output.label_tables(fit.variable_labels)]

    def assumptions(self) -> list[Block]:
        text = (
            f"The analysis finds only linear relations. {self.independence()} The parametric "
            "tests also assume multivariate normality."
        )
        if self.result._fitted.dataset.streamed:
            text += " These were not checked, as the rows were streamed."
        elif not self.diagnostics:
            text += (
                " These were not checked, as the data are large: save "
                "fit.including(fit.diagnostics()), or give the command --diagnostics."
            )
        return [text]

    def checks(self) -> list[Result]:
        return [self.diagnostics] if self.diagnostics else []

    @cached_property
    def diagnostics(self) -> Diagnostics | None:
        dataset = self.result._fitted.dataset
        if dataset.streamed:
            return None
        is_quick = len(dataset.labels) * (100 + len(dataset.names) ** 2) <= CHECKED_UNASKED
        return self.find(Diagnostics) or (self.result.diagnostics() if is_quick else None)

    def tests(self) -> list[Block]:
        fit = self.result
        return [
            *self.sequential_tests(output.NULL),
            output.effects_table(fit.effect_sizes),
            MEASUREMENT_ERROR,
        ]

    def interpretation(self) -> list[Block]:
        return [*self.reading._blocks(), *([REDUNDANCY] if self.reading.retained else [])]

    def figures(self) -> list[Figure]:
        own = self.result.plot.figures(bootstrap=self.bootstrap, permutation=self.permutation)
        return [*own, *(self.diagnostics.plot.figures() if self.diagnostics else [])]

    def methods(self) -> list[str]:
        dataset = self.dataset
        x, y = (phrases.listed(dataset, dataset.sets[role].sources) for role in SETS)
        sentences = [
            f"A canonical correlation analysis related a first set (x) of {x} to a second set (y) "
            f"of {y}{adjusting(dataset)}.",
            phrases.coding(dataset, SETS),
            sample(dataset),
            self.testing(),
        ]
        if own := self.bootstrap:
            units = "cases" if own.n_groups is None else f"the {own.n_groups:,} groups"
            sentences.append(
                f"Confidence intervals came from {own.n_resamples:,} bootstrap resamples of "
                f"{units}, "
                "and allow for the upward bias of a canonical correlation."
            )
        if self.validation:
            repeats = len(self.validation.repeats)
            repeated = f", repeated {amount(repeats, 'time')}" if repeats > 1 else ""
            sentences.append(
                f"Correlations in held-out cases were estimated by {self.validation.n_folds}-fold "
                f"cross-validation{repeated}"
                f"{', with groups kept whole' * bool(self.validation.n_groups)}."
            )
        if self.reading.retained and self._sets_to_read:
            threshold = apa.bounded(self.reading.threshold)
            sentences.append(f"Loadings of {threshold} or more in size were interpreted.")
        return sentences

    def results(self) -> list[str]:
        verdict = phrases.significant(self.n_significant > 0)
        sentences = [
            f"The relation between the sets was {verdict}, {self.statistics()}.",
            self.reservation(),
        ]
        sentences += self.later_steps()
        retained = self.reading.retained
        for step in range(min(len(retained), MOST_DESCRIBED)):
            sentences += self._described(step)
        if len(retained) > MOST_DESCRIBED:
            sentences.append("The other retained functions are given in the interpretation table.")
        if not retained:
            sentences.append(
                f"The largest canonical correlation was {self._estimate(0)}; no function was "
                "interpreted."
            )
        return [*sentences, *self._limits()]

    def _estimate(self, step: int) -> str:
        parts = [f"r = {apa.bounded(self.result.correlations[step])}"]
        if self.bootstrap:
            ends = self.bootstrap.correlations[["lower", "upper"]].iloc[step]
            parts.append(
                f"{100 * self.bootstrap.confidence:g}% CI [{', '.join(map(apa.bounded, ends))}]"
            )
        if self.validation:
            parts.append(
                f"held-out r = {apa.bounded(self.validation.table['held_out'].iloc[step])}"
            )
        return ", ".join(parts)

    def _described(self, step: int) -> list[str]:
        fit, function = self.result, self.reading.retained[step]
        name = self.reading.names.get(function)
        loadings = ", and of ".join(self._loadings(role, function) for role in self._sets_to_read)
        sentences = [
            f"Function {function}{f' ({name})' if name else ''} had a canonical correlation of "
            f"{self._estimate(step)}, so its variates shared "
            f"{percent(fit.correlations[step] ** 2)} "
            "of their variance in this sample.",
            f"Its largest loadings were those of {loadings}." * bool(loadings),
            f"The redundancy was {percent(fit.x.redundancy[function])} for the first set and "
            f"{percent(fit.y.redundancy[function])} for the second.",
        ]
        if step >= self.n_significant:
            sentences.append("It was not significant, and is described for exploration only.")
        elif self.bootstrap and not self.bootstrap.correlations["distinguishable"].iloc[step]:
            sentences.append(
                "The confidence interval of its canonical correlation includes zero, so the "
                "function should be read with caution."
            )
        return sentences

    @property
    def _sets_to_read(self) -> list[str]:
        """A set of one column is its own variate, and has a loading of 1."""
        return [role for role in SETS if self.dataset.sets[role].width > 1]

    def _pattern(self, role: str, function: str, limit: int = 5) -> Pattern:
        own = getattr(self.result, role)
        values = pd.concat([own.loadings[function], own.reference_loadings[function]])
        return Pattern.of(self.dataset, role, values, self.reading.threshold, limit)

    def _loadings(self, role: str, function: str) -> str:
        own = self._pattern(role, function)
        return (
            f"{own.with_values()}{', below the threshold,' * own.is_weak} in the {SETS[role]} set"
        )

    def _limits(self) -> list[str]:
        if not self.reading.retained:
            return []
        notes = [*self.reading.notes, *(self.bootstrap.notes if self.bootstrap else ())]
        codes, sentences = {note.code for note in notes}, []
        if "small_sample" in codes and self._sets_to_read:
            sentences.append("With so few cases per variable, the loadings may not replicate.")
        if codes & {"tied_correlations", "reordered"}:
            sentences.append(
                "Some correlations were too close for their loadings to be told apart reliably."
            )
        mardia = self.diagnostics and self.diagnostics.mardia
        if mardia and mardia.departures and not self.permutation:
            sentences.append(
                "Mardia's tests showed a departure from multivariate normality "
                f"({series(mardia.departures)}), so the p-values are approximate."
            )
        return sentences
