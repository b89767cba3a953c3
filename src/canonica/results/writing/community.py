"""What the reports of ordinations and of partitions share."""

import re

from canonica.results.constrained import Constrained
from canonica.results.writing.phrases import sample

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


def assumed(fit: Constrained) -> str:
    return f"{SHAPES[fit.responses.kind]} {EXCHANGEABLE * bool(fit.model.rank)}".strip()
