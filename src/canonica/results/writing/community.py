"""What the reports of ordinations and of partitions share."""

import re
from abc import abstractmethod
from typing import TypeVar

import pandas as pd

from canonica.results.cancor_output import label_tables
from canonica.results.ordinations.constrained import Constrained
from canonica.results.ordinations.model import Model
from canonica.results.ordinations.varpart import Partition
from canonica.results.writing.article import Article
from canonica.results.writing.phrases import labels, sample
from canonica.tables import Block, Figure

Fit = TypeVar("Fit", bound=Model | Partition)

HOW_TO_TEST = (
    "No overall test was run. To add one, save fit.including(fit.permutation_test()), with blocks= "
    "or groups= if the sites are not independent. The command runs it unless given --permutations "
    "0."
)
SHAPES = {
    "rda": "Responses are taken to change linearly along the axes.",
    "correspondence": "Species are taken to peak somewhere along each axis. Only each site's "
    "composition counts, and rare species can weigh heavily.",
    "dbrda": "The distance is taken to capture the differences between sites that matter.",
}
EXCHANGEABLE = (
    "A permutation test assumes that the sites that change places would be interchangeable if the "
    "predictors had no effect. Sites that are alike because they are close, in space or time, "
    "need a restricted design."
)
PROPER_NAMES = {
    "hellinger": "Hellinger",
    "braycurtis": "Bray-Curtis",
    "jaccard": "Jaccard",
    "euclidean": "Euclidean",
}


def responses(fit: Constrained) -> str:
    count = len(fit.responses.names)
    return f"{count:,} species" if count else "a matrix of distances"


def sites_and_scale(fit: Constrained) -> str:
    words = re.sub(
        r"\w+", lambda word: PROPER_NAMES.get(word[0], word[0]), fit.responses.description
    )
    if fit.responses.kind == "dbrda":
        scale = f"Sites were compared by {words}".replace("given distances", "the distances given")
    else:
        scale = words.replace("inertia is", "Inertia was measured as")
    return f"{sample(fit.fitted.dataset, 'sites', weighted=False)} {scale}."


class CommunityArticle(Article[Fit]):
    @abstractmethod
    def _design(self) -> str:
        """What was related to what."""

    def data(self) -> list[Block]:
        fit = self.result._fit
        used = pd.Series(labels(fit.fitted.dataset), dtype=str)
        return [f"{self._design()} {sites_and_scale(fit)}", *label_tables(used)]

    def assumptions(self) -> list[Block]:
        fit = self.result._fit
        return [f"{SHAPES[fit.responses.kind]} {EXCHANGEABLE * bool(fit.model.rank)}".strip()]

    def figures(self) -> list[Figure]:
        return self.result.plot.figures()
