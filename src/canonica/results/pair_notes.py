"""Notes on canonical correlations that are tied, or too good to be true."""

import numpy as np

from canonica.methods.correlation import Pairs, tied_functions
from canonica.notes import Note, preview
from canonica.results.fitted import Fitted

ALMOST_ONE = 0.999


def pair_notes(fitted: Fitted, pairs: Pairs) -> list[Note]:
    notes = []
    if pairs.correlations[0] > ALMOST_ONE:
        named = []
        for role, rotation in zip("xy", (pairs.left, pairs.right), strict=True):
            basis = fitted.basis(role)
            weights = (
                np.abs(basis.combinations[basis.columns] @ rotation[:, 0]) * basis.residual_norms
            )
            named.append(
                f"{preview(fitted.variables(role)[weights > weights.max() / 10])} in {role}"
            )
        message = (
            f"The first correlation is almost 1, through {' and '.join(named)}. If one set holds a "
            "rounded copy or total of variables in the other, remove it."
        )
        notes.append(Note("almost_exact", message))
    if len(tied := tied_functions(pairs)):
        message = (
            f"Functions {preview((tied + 1).tolist())} have tied correlations, so their "
            "coefficients and loadings are not unique: any rotation among them fits as well."
        )
        notes.append(Note("tied_correlations", message))
    return notes
