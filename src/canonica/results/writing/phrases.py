"""The wording that the paragraphs of all methods share."""

from collections.abc import Collection, Hashable
from itertools import islice

from canonica.data.dataset import Dataset
from canonica.reports import apa
from canonica.results.rearranging import Permuted

ALPHA = 0.05
EXCLUSIONS = {
    "incomplete_rows": "missing values",
    "zero_weights": "a weight of 0",
    "empty_rows": "holding no species",
}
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


def were(count: int) -> str:
    return "was" if count == 1 else "were"


def percent(share: float) -> str:
    return f"{apa.number(100 * share, 1)}%"


def level(alpha: float) -> str:
    return f"{alpha:g}".removeprefix("0")


def f_phrase(f: float, df1: float, df2: float) -> str:
    degrees = ", ".join(f"{df:.2f}".removesuffix(".00") for df in (df1, df2))
    return f"F({degrees}) = {apa.number(f)}"


def permutations(test: Permuted) -> str:
    if test.exact:
        return f"all {test.n_arrangements:,} possible permutations ({test.design})"
    return f"{test.n_permutations:,} permutations ({test.design})"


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
    if weighted and dataset.weights is not None:
        sentence += f", with {'frequency' if dataset.are_frequencies else 'analytic'} weights"
    if dropped := len(dataset.labels) - len(dataset.kept_labels):
        codes = {note.code for note in dataset.notes}
        reasons = " or ".join(reason for code, reason in EXCLUSIONS.items() if code in codes)
        sentence += f", after {amount(dropped, 'row')} {were(dropped)} excluded"
        sentence += f" for {reasons}" if reasons else ""
    if dataset.stand_in is not None:
        sentence += "; missing values were handled by maximum likelihood (the EM algorithm)"
    return f"{sentence}."


def adjusting(dataset: Dataset) -> str:
    covariates = dataset.sets["covariates"].sources
    return f", controlling for {series(covariates)}" if covariates else ""
