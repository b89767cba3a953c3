"""`varpart`."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, Literal

import numpy as np

from canonica.api import responses
from canonica.api.ordination import Missing
from canonica.data.community import Request
from canonica.data.variables import Variables
from canonica.errors import DataError, OptionError, check_choice
from canonica.notes import quote
from canonica.results.ordinations.constrained import Constrained
from canonica.results.ordinations.varpart import Partition
from canonica.results.writing.calls import recorded


@recorded
def varpart(
    species: Any,
    sets: Mapping[str, Any],
    *,
    data: Any = None,
    covariates: Any = None,
    method: Literal["rda", "correspondence", "dbrda"] = "rda",
    transform: str | None = None,
    scale: bool = False,
    distance: str | None = None,
    sqrt_distances: bool = False,
    missing: Missing = "drop",
    empty_rows: Missing = "raise",
) -> Partition:
    """Split the variation of the species among two to four sets of predictors.

    Parameters
    ----------
    sets
        A name for each set, and its table, its column names in `data` or a formula such as
        "~ pH + use".
    method
        The ordination. The other options are those of that function.
    """
    check_choice("method", method, ("rda", "correspondence", "dbrda"))
    if not isinstance(sets, Mapping) or not 2 <= len(sets) <= 4:
        raise OptionError("Give two to four named sets, as in {'soil': soil, 'space': space}.")
    if (scale and method != "rda") or ((distance or sqrt_distances) and method != "dbrda"):
        raise OptionError("scale applies only to the method 'rda', and distances only to 'dbrda'.")
    roles = {f"the set {quote(name)}": given for name, given in sets.items()}
    request = Request(species, roles | {"covariates": covariates}, data, missing, empty_rows)
    if empty := [role for role, given in roles.items() if given is None]:
        raise DataError(f"There is nothing in {empty[0]}. Give it one or more variables.")
    request = request.with_formulas()
    if method == "rda":
        own, dataset = responses.redundancy_responses(request, transform, bool(scale))
    elif method == "correspondence":
        own, dataset, _ = responses.correspondence_responses(request, transform)
    else:
        own, dataset = responses.distance_responses(
            request, transform, distance, bool(sqrt_distances)
        )

    tables = [dataset.sets[role] for role in roles]
    x = Variables(
        [part for table in tables for part in table.parts], len(dataset.labels), tables[0].labels
    )
    together = replace(dataset, sets={"covariates": dataset.sets["covariates"], "x": x}, designs={})
    edges = pairwise(accumulate([0, *(table.width for table in tables)]))
    columns = {str(name): np.arange(*span) for name, span in zip(sets, edges, strict=True)}
    return Partition(Constrained.of(own, together), columns)
