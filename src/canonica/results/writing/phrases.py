"""The wording that the paragraphs of all methods share."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import islice

import numpy as np

from canonica.data.dataset import Dataset
from canonica.reports import apa
from canonica.results.resamples.rearranging import Permuted

ALPHA = 0.05
LONGEST_LABEL = 40
EXCLUSIONS = {
    "incomplete_rows": "missing values",
    "zero_weights": "a weight of 0",
    "empty_rows": "holding no species",
}
COLUMN_ROLES = {"weights": "weights", "groups": "groups of related rows", "blocks": "blocks"}
WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def series(items: Collection[Hashable], limit: int = 8) -> str:
    """As in "a, b, and c". Of a long list, the first few."""
    words = [str(item) for item in islice(items, limit + 1)]
    if len(items) > limit + 1:
        words[-1] = f"{len(items) - limit:,} others"
    return " and ".join(words) if len(words) < 3 else f"{', '.join(words[:-1])}, and {words[-1]}"


def amount(count: int, noun: str) -> str:
    """Numbers under 10 are written out."""
    return f"{WORDS[count] if count < len(WORDS) else f'{count:,}'} {noun}{'s' * bool(count != 1)}"


def labels(dataset: Dataset) -> dict[Hashable, str]:
    """The variables' labels that are short enough for a sentence, and name only one of them."""
    found = {name: " ".join(dataset.descriptions.get(name, "").split()) for name in dataset.sources}
    uses = Counter(
        word for name, own in found.items() for word in {own.casefold(), str(name).casefold()}
    )
    return {
        name: own
        for name, own in found.items()
        if 0 < len(own) <= LONGEST_LABEL and uses[own.casefold()] == 1
    }


def called(dataset: Dataset, names: Iterable[Hashable]) -> list[str]:
    known = labels(dataset)
    return [known.get(name, str(name)) for name in names]


def listed(dataset: Dataset, names: Collection[Hashable], noun: str = "variable") -> str:
    """As in "two variables (a and b)"."""
    return f"{amount(len(names), noun)} ({series(called(dataset, names))})"


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def were(count: int) -> str:
    return "was" if count == 1 else "were"


def percent(share: float) -> str:
    return f"{apa.number(100 * share, 1)}%"


def f_phrase(f: float, df1: float, df2: float) -> str:
    degrees = ", ".join(f"{df:.2f}".removesuffix(".00") for df in (df1, df2))
    return f"F({degrees}) = {apa.number(f)}"


def permutations(test: Permuted) -> str:
    design = test.design + (f"; {test.n_groups:,} groups in all" if test.n_groups else "")
    if test.exact:
        return f"all {test.n_arrangements:,} possible permutations ({design})"
    return f"{test.n_permutations:,} permutations ({design})"


def untested(test: Permuted | None) -> str:
    is_partial = test and any(note.code == "untestable" for note in test.notes)
    return "This design could not test every variable." if is_partial else ""


def unreachable(test: Permuted | None, alpha: float) -> str:
    if test is None or test.smallest_p <= alpha:
        return ""
    return (
        f"With so few permutations no p-value can be below {apa.p_value(test.smallest_p)}, so the "
        "test could not have been significant."
    )


def sample(dataset: Dataset, noun: str = "cases", weighted: bool = True) -> str:
    """The rows used and dropped. `weighted` is false where the weights are the method's own."""
    sentence = f"The analysis used N = {dataset.n:,} {noun}"
    if not dataset.has_cases:
        return f"{sentence}, known only by their correlation or covariance matrix."
    further = ""
    if weighted and dataset.are_frequencies:
        rows = "rows" if dataset.streamed else amount(len(dataset.kept_labels), "row")
        sentence += f", which is the sum of the frequency weights of {rows}"
        further = "other "
    elif weighted and dataset.is_weighted:
        sentence += ", with analytic weights"
    if dropped := dataset.n_dropped:
        codes = {note.code for note in dataset.notes}
        reasons = " or ".join(reason for code, reason in EXCLUSIONS.items() if code in codes)
        sentence += f", after {amount(dropped, f'{further}row')} {were(dropped)} excluded"
        sentence += f" for {reasons}" if reasons else ""
    filters = [
        f"The data were restricted to {note.partition('Kept ')[2]}"
        for note in dataset.notes
        if note.code == "filtered"
    ]
    return sentences(*filters, f"{sentence}.", _estimation(dataset))


def _estimation(dataset: Dataset) -> str:
    if (estimate := dataset.stand_in) is None or estimate.cases is None:
        return ""
    share = np.isnan(estimate.cases).mean()
    sentence = (
        f"With {'under 0.1%' if share < 0.001 else percent(share)} of the values missing, the "
        "covariances were estimated by maximum likelihood (the EM algorithm), which assumes that "
        "values are missing at random"
    )
    if estimate.effective_n is not None:
        sentence += f"; the overall test used an effective n of {estimate.effective_n[0]:,.1f}"
    return f"{sentence}."


def adjusting(dataset: Dataset) -> str:
    covariates = called(dataset, dataset.sets["covariates"].sources)
    return f", controlling for {series(covariates)}" if covariates else ""


def coding(dataset: Dataset, roles: Iterable[str]) -> str:
    factors = [own for role in roles for own in dataset.sets[role].factors if len(own.levels) > 1]
    names = called(dataset, (own.name for own in factors))
    pairs = [f"{own.levels[0]} for {name}" for own, name in zip(factors, names, strict=True)]
    if not pairs:
        return ""
    subject = "levels were" if len(pairs) > 1 else "level was"
    return f"Factors were coded as indicators, and the reference {subject} {series(pairs, 20)}."


def design_columns(named: Iterable[Mapping[str, str]]) -> str:
    pairs = dict.fromkeys(pair for own in named for pair in own.items())
    parts = [f"the {COLUMN_ROLES[role]} from the column {name}" for role, name in pairs]
    return f"The analysis took {series(parts)}." if parts else ""


def significant(is_so: bool) -> str:
    return f"{'not ' * (not is_so)}statistically significant"
