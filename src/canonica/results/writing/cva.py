"""The report of a canonical variate analysis."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np
import pandas as pd

from canonica.reports import apa
from canonica.results import cva_output as output
from canonica.results.cancor_output import label_tables
from canonica.results.cva import CvaResult
from canonica.results.levels import reference_correlations, reference_tables
from canonica.results.writing import phrases
from canonica.results.writing.patterns import Pattern
from canonica.results.writing.phrases import adjusting, amount, percent, sample, series
from canonica.results.writing.sequential import SequentialArticle
from canonica.tables import Block, Caution, Figure

MOST_DESCRIBED = 3
NOTABLE_STRUCTURE = 0.3
OVERFITTING = Caution(
    "The variates were chosen to separate these very cases, so the plot and the share of fitted "
    "cases classified correctly both flatter them. Judge by leave-one-out."
)
RELATIVES = Caution(
    "The design treats cases as related. Leaving one out leaves its relatives in the fit, so "
    "neither the plot nor the classification tables say what to expect in new, unrelated cases."
)


class CvaArticle(SequentialArticle[CvaResult]):
    unit = "variate"

    def finding(self) -> str:
        evidence = f"{adjusting(self.dataset)} ({self.p_phrase()})"
        if not self.n_significant:
            return phrases.sentences(
                f"No difference between the {self._groups} was detected{evidence}. That does not "
                "show that they are alike.",
                self.reservation(),
            )
        pattern = self._pattern("CV1", 3)
        centroids = self.result.centroids["CV1"] * pattern.natural_sign
        accuracy = ""
        if own := self._accuracy:
            accuracy = (
                f"The measurements put {own['accuracy']} of left-out cases in the right group; "
                f"always guessing the largest group would get {own['largest_group']}."
            )
        return phrases.sentences(
            f"The {self._groups} {'may ' * bool(self.doubts)}differ{evidence}. The clearest "
            f"contrast is between {centroids.idxmin()} and {centroids.idxmax()}; cases of the "
            f"latter tend to {pattern.as_predicate(pattern.natural_sign)}.",
            "No one variable describes that contrast well." * pattern.is_weak,
            accuracy,
            self.reservation(),
        )

    def data(self) -> list[Block]:
        fit = self.result
        return [
            f"{sample(fit._fitted.dataset)} {self._design()}",
            *label_tables(fit.variable_labels),
        ]

    def assumptions(self) -> list[Block]:
        text = (
            f"The groups are taken to have the same covariance matrix. {self.independence()} The "
            "parametric tests and the classification also assume normality within groups."
        )
        if self.result._is_streamed:
            text += " These were not checked, as the rows were streamed."
        elif all(note.code != "unequal_covariances" for note in self.result.notes):
            text += (
                " No clear difference in covariances was found, though small groups can hide one."
            )
        return [text]

    def tests(self) -> list[Block]:
        return [*self.sequential_tests(output.NULL), output.roots_table(self.result)]

    def interpretation(self) -> list[Block]:
        supported = "No variate is significant, so these tables only describe the sample."
        if self.n_significant:
            supported = f"The tests support {series(self.steps.index[: self.n_significant])}."
        tables = output.reading_tables(self.result)
        tables[2:2] = reference_tables("Structure: within-group correlations", self._references)
        caution = OVERFITTING if self._are_independent else RELATIVES
        return [supported, *tables, *[caution] * (not self.result._is_streamed)]

    def figures(self) -> list[Figure]:
        return self.result.plot.figures()

    def methods(self) -> list[str]:
        fit = self.result
        priors = "proportional to group size"
        if fit._priors is not None:
            priors = "that were equal" if fit.priors.nunique() == 1 else "set in advance"
        return [
            self._design(),
            phrases.coding(self.dataset, ["x"]),
            sample(self.dataset),
            self.testing(),
            "Classification was assessed by leave-one-out cross-validation, with prior "
            f"probabilities {priors}." * bool(self._accuracy),
        ]

    def results(self) -> list[str]:
        fit = self.result
        verdict = "differed" if self.n_significant else "did not differ"
        sentences = [
            f"The groups {verdict} significantly, {self.statistics()}.",
            self.reservation(),
            *self.later_steps(),
        ]
        for step, name in enumerate(self.steps.index[: min(self.n_significant, MOST_DESCRIBED)]):
            centroids = fit.centroids[name].sort_values().iloc[[0, -1]]
            low, high = (
                f"{group} (centroid {apa.number(own)})" for group, own in centroids.items()
            )
            share = f"accounted for {percent(fit.eigenvalue_shares[name])} of the separation, and "
            sentences += [
                f"Variate {name} (canonical r = {apa.bounded(fit.correlations[step])}) "
                f"{share * (len(self.steps) > 1)}ran from {low} to {high}.",
                f"Within groups, it correlated most with {self._pattern(name).with_values()}."
                * (len(fit.variables) > 1),
            ]
        sentences.append(self._classification())
        if any(note.code == "small_groups" for note in fit.notes):
            sentences.append("Some groups were too small for reliable centroids and error rates.")
        return sentences

    def _classification(self) -> str:
        if not self._are_independent:
            return (
                "Classification accuracy is not reported, because leave-one-out cross-validation "
                "is misleading when cases are related."
            )
        if not (own := self._accuracy):
            return ""
        return (
            f"Leave-one-out classification was correct for {own['accuracy']} of cases, against "
            f"{own['chance']} by chance and {own['largest_group']} for always choosing the largest "
            "group."
        )

    def _design(self) -> str:
        sizes = series([f"{group} (n = {n:,})" for group, n in self.result.group_sizes.items()])
        variables = phrases.listed(self.dataset, self.dataset.sets["x"].sources)
        return (
            f"A canonical variate analysis compared {self._groups}, namely {sizes}, on "
            f"{variables}{adjusting(self.dataset)}."
        )

    @property
    def _groups(self) -> str:
        (name,) = phrases.called(self.dataset, [self.result._factor.name])
        return f"{amount(len(self.result.group_sizes), 'group')} of {name}"

    @property
    def _are_independent(self) -> bool:
        is_noted = any(getattr(note, "code", "") == "related_rows" for note in self.left_out)
        return not (self.is_restricted or self.n_groups or is_noted)

    @property
    def _accuracy(self) -> dict[Hashable, str]:
        """Of leave-one-out, if it could be run and can be trusted."""
        if self.result._is_streamed or not self._are_independent:
            return {}
        return {key: percent(own) for key, own in self.result.accuracy.T["leave_one_out"].items()}

    def _pattern(self, variate: str, limit: int = 5) -> Pattern:
        values = pd.concat([self.result.within_structure[variate], self._references[variate]])
        return Pattern.of(self.dataset, "x", values, NOTABLE_STRUCTURE, limit)

    @cached_property
    def _references(self) -> pd.DataFrame:
        pairs, total = self.result._pairs, self.result._fitted.basis("x").coordinates
        rotation = pairs.variates[0].rotation
        # Within groups, each variate keeps only its unexplained part.
        within = total - rotation * (1 - np.sqrt(pairs.unexplained)) @ (rotation.T @ total)
        return reference_correlations(self.dataset.sets["x"], self.result.within_structure, within)
