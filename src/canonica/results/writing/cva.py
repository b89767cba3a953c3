"""The report of a canonical variate analysis."""

from canonica.reports import apa
from canonica.results import cva_output as output
from canonica.results.cancor_output import label_tables
from canonica.results.cva import CvaResult
from canonica.results.writing.phrases import adjusting, amount, percent, sample, series
from canonica.results.writing.sequential import (
    SequentialArticle,
    strongest,
    with_directions,
    with_values,
)
from canonica.tables import Block, Caution, Figure

MOST_DESCRIBED = 3
NOTABLE_STRUCTURE = 0.3
OVERFITTING = Caution(
    "The variates were chosen to separate these very cases, so the plot and the share of fitted "
    "cases classified correctly both flatter them. Judge by leave-one-out."
)


class CvaArticle(SequentialArticle[CvaResult]):
    unit = "variate"

    def finding(self) -> str:
        fit = self.result
        groups = f"{amount(len(fit.group_sizes), 'group')} of {fit._factor.name}"
        evidence = f"{adjusting(fit._fitted.dataset)} ({self.p_phrase()})"
        if not self.n_significant:
            return (
                f"No difference between the {groups} was detected{evidence}. That does not show "
                f"that they are alike. {self.reservation()}"
            ).strip()
        centroids, left_out = fit.centroids["CV1"], fit.accuracy.T["leave_one_out"]
        pattern = with_directions(strongest(fit.within_structure["CV1"], NOTABLE_STRUCTURE, 3))
        return (
            f"The {groups} {'may ' * bool(self.doubts)}differ{evidence}. The clearest contrast is "
            f"between {centroids.idxmin()} and {centroids.idxmax()}; the latter tends to have "
            f"{pattern}. "
            f"The measurements put {percent(left_out['accuracy'])} of left-out cases in the right "
            f"group; always guessing the largest group would get "
            f"{percent(left_out['largest_group'])}. {self.reservation()}"
        ).strip()

    def data(self) -> list[Block]:
        fit = self.result
        return [
            f"{sample(fit._fitted.dataset)} {self._design()}",
            *label_tables(fit.variable_labels),
        ]

    def assumptions(self) -> list[Block]:
        text = (
            "The analysis assumes independent cases, and groups with the same covariance matrix. "
            "The parametric tests and the classification also assume normality within groups."
        )
        if all(note.code != "unequal_covariances" for note in self.result.notes):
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
        return [supported, *output.reading_tables(self.result), OVERFITTING]

    def figures(self) -> list[Figure]:
        return self.result.plot.figures()

    def methods(self) -> list[str]:
        fit = self.result
        priors = "proportional to group size"
        if fit._priors is not None:
            priors = "that were equal" if fit.priors.nunique() == 1 else "set in advance"
        return [
            self._design(),
            sample(fit._fitted.dataset),
            self.testing(),
            "Classification was assessed by leave-one-out cross-validation, with prior "
            f"probabilities {priors}.",
        ]

    def results(self) -> list[str]:
        fit, left_out = self.result, self.result.accuracy.T["leave_one_out"]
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
            structure = with_values(strongest(fit.within_structure[name], NOTABLE_STRUCTURE))
            sentences += [
                f"Variate {name} (canonical r = {apa.bounded(fit.correlations[step])}) accounted "
                "for "
                f"{percent(fit.eigenvalue_shares[name])} of the separation, and ran from {low} to "
                f"{high}.",
                f"Within groups, it correlated most with {structure}.",
            ]
        sentences.append(
            f"Leave-one-out classification was correct for {percent(left_out['accuracy'])} of "
            "cases, "
            f"against {percent(left_out['chance'])} by chance and "
            f"{percent(left_out['largest_group'])} for always choosing the largest group."
        )
        if any(note.code == "small_groups" for note in fit.notes):
            sentences.append("Some groups were too small for reliable centroids and error rates.")
        return sentences

    def _design(self) -> str:
        fit, dataset = self.result, self.result._fitted.dataset
        sizes = series([f"{group} (n = {size:,})" for group, size in fit.group_sizes.items()])
        names = dataset.sets["x"].sources
        return (
            f"A canonical variate analysis compared {amount(len(fit.group_sizes), 'group')} of "
            f"{fit._factor.name}, namely {sizes}, on {amount(len(names), 'variable')} "
            f"({series(names)})"
            f"{adjusting(dataset)}."
        )
