"""The notes of a penalized fit. With thousands of columns, they count more than they list."""

from collections import Counter
from collections.abc import Iterator

from canonica.methods.kernels import Similarities
from canonica.notes import Note, counted, preview
from canonica.results.value_notes import undeclared_codes
from canonica.results.wide.penalized_fit import ROLES, PenalizedFit

MOST_OF_A_KIND = 3


def penalized_notes(fit: PenalizedFit) -> tuple[Note, ...]:
    notes = [*fit.dataset.notes, *undeclared_codes(fit), *_about_sets(fit), *_about_fit(fit)]
    totals, seen, kept = Counter(note.code for note in notes), Counter[str](), []
    for note in notes:
        seen[note.code] += 1
        if seen[note.code] <= MOST_OF_A_KIND:
            kept.append(note)
        if seen[note.code] == MOST_OF_A_KIND and (rest := totals[note.code] - MOST_OF_A_KIND):
            kept[-1] = Note(note.code, f"{note} ({counted(rest, 'more note')} of this kind.)")
    return tuple(kept)


def _about_sets(fit: PenalizedFit) -> Iterator[Note]:
    prepared = fit.model.prepared
    for role, cleaning, side in zip(ROLES, prepared.cleanings, prepared.sides, strict=True):
        if len(idle := fit.variables(role)[~cleaning.varying]):
            cause = "constant" + " or explained by the covariates" * bool(fit.rows.covariates.size)
            message = f"In {role}, {counted(len(idle), 'column')} got no weight, as {cause}"
            yield Note("constant", f"{message}: {preview(idle)}.")
        kernel = side.features
        if isinstance(kernel, Similarities) and len(kernel.landmarks) < fit.dataset.n:
            yield Note(
                "nystrom",
                f"The kernel of {role} was approximated from {len(kernel.landmarks):,} of the "
                f"{fit.dataset.n:,} rows (Nyström's method). n_landmarks sets how many.",
            )


def _about_fit(fit: PenalizedFit) -> Iterator[Note]:
    if any(side.features is not None for side in fit.model.prepared.sides):
        yield Note(
            "no_coefficients",
            "A nonlinear kernel has no coefficients, and loadings show only the linear part of "
            "what a variable does.",
        )
        if fit.rows.covariates.size:
            yield Note(
                "linear_covariates",
                "Only the linear effects of the covariates were removed. The kernel can still find "
                "their curved effects, and effects on spread, and take them for a relation.",
            )
    if fit.dataset.n_dropped > fit.dataset.n / 4:
        yield Note(
            "many_dropped",
            "Scattered gaps cost many rows. Impute them first, or drop the columns that have any "
            "with max_missing=0 (--max-missing 0).",
        )
    if not fit.model.weights.converged:
        yield Note(
            "not_converged",
            "The weights did not settle, as happens when no selection stands out. Check the "
            "held-out r and the stability before naming any variable.",
        )
