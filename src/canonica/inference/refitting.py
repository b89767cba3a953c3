"""Repeat a penalized fit on some of the rows: nested cross-validation, and stability."""

from dataclasses import replace

import numpy as np

from canonica.arrays import FloatArray
from canonica.inference.batches import Run
from canonica.inference.tuning import Model, Procedure, Rows, correlation
from canonica.inference.validation import HeldOut, draw_folds
from canonica.methods.cleaning import column_norms, reciprocal


def nested_correlations(
    procedure: Procedure, rows: Rows, n_functions: int, n_folds: int, n_repeats: int, run: Run
) -> HeldOut:
    """Cleaning, tuning and weights are all learnt without the fold."""
    found = np.zeros((n_repeats * n_folds, 4, n_functions))

    def work(rng: np.random.Generator, span: slice) -> FloatArray:
        repeat, fold = divmod(span.start, n_folds)
        folds = draw_folds(np.random.default_rng([run.seed, repeat, 1]), rows.groups, n_folds)
        training = rows.take(folds != fold)
        model = procedure.fit(training, procedure.prepare(training), n_functions, rng)
        sums = model.prepared.held_out_products(rows.take(folds == fold), model.weights)
        lacking = n_functions - sums.shape[1]  # fewer rows can have a lower rank
        return np.pad(np.vstack([model.correlations, sums]), ((0, 0), (0, lacking)))

    run.batches(len(found), 1, work, found.__setitem__)
    totals = found.reshape(n_repeats, n_folds, 4, -1).sum(axis=1).swapaxes(0, 1)
    return HeldOut(totals[0] / n_folds, np.where(totals[2] > 0, correlation(totals[1:]), np.nan))


def selection_shares(
    procedure: Procedure, rows: Rows, model: Model, n_resamples: int, run: Run
) -> FloatArray:
    """How often each variable of x, then of y, is selected in half of the groups."""
    from scipy.optimize import linear_sum_assignment

    x, y = model.prepared.sides
    fixed = replace(procedure, penalties=((model.penalties[0],), (model.penalties[1],)))
    scores = np.vstack(model.scores)
    counts = np.zeros((len(x.variances) + len(y.variances), scores.shape[1]))

    def work(rng: np.random.Generator, _: slice) -> FloatArray:
        half = rows.take(draw_folds(rng, rows.groups, 2) == 0)
        found = fixed.fit(half, fixed.prepare(half), scores.shape[1], rng).weights
        own = np.vstack([x.coordinates @ found.x, y.coordinates @ found.y])
        likeness = np.abs(scores.T @ own) * reciprocal(column_norms(own))
        order = linear_sum_assignment(likeness, maximize=True)[1]
        return np.vstack([found.x, found.y])[:, order] != 0

    run.batches(n_resamples, 1, work, lambda _, selected: np.add(counts, selected, out=counts))
    return counts / n_resamples
