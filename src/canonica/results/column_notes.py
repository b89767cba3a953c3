"""Put into words what the core found out about the columns."""

from collections.abc import Hashable

import numpy as np

from canonica.core.whitening import Basis, Whitened
from canonica.data.dataset import Dataset
from canonica.notes import Note, preview, quote

UNSTABLE_INFLATION = 100.0


def column_notes(dataset: Dataset, whitened: Whitened) -> list[Note]:
    """Name the columns that add nothing, and those that add almost nothing."""
    notes = []
    bases = (whitened.covariates, *whitened.sets)
    for (role, variables), basis in zip(dataset.sets.items(), bases, strict=True):
        if basis.rank < variables.width:
            notes += _dropped_notes(role, basis, whitened, [None, *dataset.names])
        if (
            role != "covariates"
            and (inflation := basis.variance_inflation).max(initial=0) > UNSTABLE_INFLATION
        ):
            names = [variables.names[j] for j in np.flatnonzero(inflation > UNSTABLE_INFLATION)]
            notes.append(
                Note(
                    "nearly_collinear",
                    f"In {role}, variables are nearly collinear: {preview(names)} (variance "
                    f"inflation up to {inflation.max():.3g}). Their coefficients are unstable; "
                    "interpret their correlations with the axes.",
                )
            )
    return notes


def _dropped_notes(
    role: str, basis: Basis, whitened: Whitened, names: list[Hashable]
) -> list[Note]:
    notes = []
    varying = whitened.varying(basis)
    for column in np.setdiff1d(np.arange(basis.columns.start, basis.columns.stop), basis.kept):
        name = quote(names[column])
        others = [names[j] for j in whitened.involved(whitened.residuals[:, column]) if j != column]
        if not others:
            notes.append(Note("constant", f"In {role}, {name} was dropped as constant."))
        elif not varying[column - basis.columns.start]:
            message = f"In {role}, {name} was dropped: the covariates ({preview(others)}) explain"
            notes.append(Note("explained_by_covariates", f"{message} all of it."))
        else:
            message = (
                f"In {role}, {name} is a linear function of {preview(others)}, so it adds nothing: "
                f"its coefficients are 0, and degrees of freedom use the rank, {basis.rank}."
            )
            notes.append(Note("dependent", message))
    return notes
