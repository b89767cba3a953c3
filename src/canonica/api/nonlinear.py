"""`nonlinear_cancor`."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Literal

import numpy as np

from canonica.api.cancor import cancor
from canonica.arrays import FloatArray, IntArray
from canonica.data.names import check_names
from canonica.data.row_groups import group_codes
from canonica.data.variables import Variables
from canonica.errors import DataError, OptionError, check_choice, check_count
from canonica.inference.procedure import INNER_FOLDS, Procedure
from canonica.inference.searched import OUTER_FOLDS
from canonica.methods.forms import Form
from canonica.methods.searches import Search
from canonica.notes import preview, quote
from canonica.results.resamples.resampling import chosen_seed
from canonica.results.searches.nonlinear import NonlinearResult
from canonica.results.writing.calls import recorded

DEFAULT_VARIABLES, MAX_VARIABLES, MAX_COEFFICIENTS = 3, 20, 500
MAX_CHAIN_CELLS = 200_000_000
# The simplest first, each with the rows that it needs for each coefficient.
AUTOMATIC = {Form("pade", 1): 2, Form("polynomial", 2): 2, Form("polynomial", 3): 8}


class TooFewRowsError(DataError):
    """The form has more coefficients than the rows can support."""


@recorded
def nonlinear_cancor(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    variables: Sequence[Hashable] | int | None = None,
    side: Literal["x", "y"] = "x",
    replace: Hashable | None = None,
    form: str | Callable[[FloatArray, FloatArray], Any] = "auto",
    order: int | None = None,
    each_exponent: bool = False,
    initial: Sequence[float] | None = None,
    search: Literal["gradient", "monte_carlo", "annealing"] = "gradient",
    n_chains: int | None = None,
    n_steps: int | None = None,
    n_permutations: int = 199,
    groups: Any = None,
    missing: Literal["drop", "raise"] = "drop",
    seed: int | None = None,
) -> NonlinearResult:
    """Search for a function of a few variables that raises the first canonical correlation.

    Parameters
    ----------
    x, y, data, missing
        As for `cancor`.
    variables
        The names of those that the function is made from, or how many to take of those that weigh
        most in the linear fit: 3 by default.
    side, replace
        The set that they are in, and any of its variables that the new one is to replace.
    form
        "auto" keeps the simplest of "linear", "pade" and "polynomial" that cross-validation
        supports. "free_pade" allows poles. Or give `function(values, parameters)`, whose `values`
        has a column for each of `variables`, and its `initial` parameters.
    order, each_exponent
        The highest total degree: 1 for a ratio and 2 for a polynomial by default. With
        `each_exponent`, the highest power of each variable.
    search, n_chains, n_steps
        "gradient" climbs for 20 steps from the best eighth of 8 starts (64 if poles are allowed,
        or for a function). The two random searches run 32 chains of 2,000 steps.
    n_permutations
        For each of the two tests; 0 for none.
    groups
        Labels, or a column name, for related rows such as replicates. Folds and permutations keep
        each group whole.
    """
    check_choice("side", side, ("x", "y"))
    check_choice("missing", missing, ("drop", "raise"))
    check_choice("search", search, ("gradient", "monte_carlo", "annealing"))
    check_count("n_permutations", n_permutations, 0, 100_000)
    given, seed = _form(form, order, bool(each_exponent), initial), chosen_seed(seed)
    is_rough = given is not None and given.kind in ("free_pade", "function")
    chains, steps = ((64 if is_rough else 8), 20) if search == "gradient" else (32, 2_000)
    how = Search(
        search, chains if n_chains is None else n_chains, steps if n_steps is None else n_steps
    )
    check_count("n_chains", how.n_chains, 1, 10_000)
    check_count("n_steps", how.n_steps, 1, 10_000_000)

    linear = cancor(x, y, data=data, missing=missing)
    fitted = linear._fitted
    if len(linear.covariates):
        raise OptionError("The nonlinear search takes no covariates. Put them among the inputs.")
    everything = fitted.rows.matrix()
    values, partner = (
        everything[:, fitted.positions(role)] for role in (side, "xy".replace(side, ""))
    )
    inputs = fitted.dataset.sets[side]
    eligible, count = _eligible(inputs, values, variables, side)
    if given is not None and given.function is not None:
        if not isinstance(variables, Iterable):
            raise OptionError("A function needs the names of its variables, as variables=.")
        _try(given, values[:, eligible])
    replaced = None
    if replace is not None:
        replaced = int(_eligible(inputs, values, [_one(replace)], side)[0][0])
        if given == Form("linear"):
            raise OptionError("A linear fit has no new variable, so leave replace out.")

    forms = _affordable(given, count, linear.n, linear.x.rank + linear.y.rank)
    cells = how.n_chains * linear.n * max(1 + own.n_coefficients(count) for own in forms)
    if cells > MAX_CHAIN_CELLS:
        raise DataError(
            f"Chains times rows times coefficients is {cells:,}, and the limit is "
            f"{MAX_CHAIN_CELLS:,}. Use fewer chains, or a sample of the rows."
        )
    codes = np.arange(linear.n) if groups is None else group_codes(groups, fitted.dataset, "groups")
    sizes = np.bincount(codes)
    if len(sizes) < OUTER_FOLDS or len(set(sizes)) == len(sizes):
        raise DataError(
            f"Folds and permutations need at least {OUTER_FOLDS} groups, some of equal size, and "
            f"there are {len(sizes):,}. Leave out groups, if the rows are independent."
        )
    procedure = Procedure(values, eligible, count, replaced, forms, how, seed, codes)
    return NonlinearResult.of(linear, side, int(n_permutations), procedure, partner)


def _form(form: Any, order: int | None, each_exponent: bool, initial: Any) -> Form | None:
    if not callable(form):
        check_choice("form", form, ("auto", "linear", "polynomial", "pade", "free_pade"))
    if callable(form) != (initial is not None):
        raise OptionError("A function needs its initial parameters, and nothing else takes them.")
    if form in ("polynomial", "pade", "free_pade"):
        lowest = 2 if form == "polynomial" and not each_exponent else 1
        check_count("order", order := lowest if order is None else order, lowest, 12)
        return Form(form, int(order), each_exponent)
    if order is not None or each_exponent:
        raise OptionError(
            "order and each_exponent need the form 'polynomial', 'pade' or 'free_pade'."
        )
    if not callable(form):
        return Form("linear") if form == "linear" else None
    parameters = np.atleast_1d(initial)
    if (
        parameters.dtype.kind not in "fiu"
        or parameters.ndim > 1
        or not np.isfinite(parameters).all()
        or not parameters.size
    ):
        raise OptionError(f"initial must be one or more finite numbers, not {initial!r}.")
    return Form("function", function=form, initial=tuple(parameters.astype(float).tolist()))


def _eligible(inputs: Variables, values: FloatArray, asked: Any, side: str) -> tuple[IntArray, int]:
    """The columns that the function may use, and how many of them it does."""
    factors, places = {own.name for own in inputs.factors}, inputs.places

    def fault(name: Hashable) -> str | None:
        if name in factors:
            return "categorical"
        column = values[:, places[name].start]
        is_end = (column == column.min()) | (column == column.max())
        return (
            "constant"
            if not np.ptp(column)
            else "categorical, with two values"
            if is_end.all()
            else None
        )

    if not isinstance(asked, Iterable):
        names = [name for name in inputs.sources if not fault(name)]
        if not names:
            raise DataError(
                f"Nothing in {side} ({preview(inputs.sources)}) can enter a function, as all are "
                "constant or categorical. Use cancor, with interactions such as a:b."
            )
        count = min(DEFAULT_VARIABLES, len(names)) if asked is None else asked
        check_count("variables", count, 1, min(len(names), MAX_VARIABLES))
    else:
        names = [asked] if isinstance(asked, str) else list(asked)
        check_names(names, inputs.sources, f"the function of {side}")
        check_count("The number of variables", count := len(names), 1, MAX_VARIABLES)
        for name in names:
            if found := fault(name):
                raise DataError(
                    f"{quote(name)} is {found}, so the function cannot use it. Choose others."
                )
    return np.array([places[name].start for name in names]), int(count)


def _one(name: Any) -> Hashable:
    if not isinstance(name, Hashable):
        raise OptionError(f"replace takes one variable's name, not {name!r}.")
    return name


def _affordable(given: Form | None, n_variables: int, n: int, n_columns: int) -> tuple[Form, ...]:
    """The forms that the smallest training set of the cross-validation can support."""
    share = (1 - 1 / OUTER_FOLDS) * (1 if given else 1 - 1 / INNER_FOLDS)

    def needed(form: Form, per_coefficient: int) -> int:
        rows = (n_columns + 3 + per_coefficient * form.n_coefficients(n_variables)) / share
        return max(int(rows) + 1, OUTER_FOLDS)

    wanted = {given: 1} if given else AUTOMATIC
    forms = [
        form
        for form, rows in wanted.items()
        if n >= needed(form, rows) and form.n_coefficients(n_variables) <= MAX_COEFFICIENTS
    ]
    if not forms:
        form, rows = next(iter(wanted.items()))
        size = form.n_coefficients(n_variables)
        problem = f"beside {n_columns:,} columns they need {needed(form, rows):,} rows, not {n:,}"
        problem = f"the limit is {MAX_COEFFICIENTS}" if size > MAX_COEFFICIENTS else problem
        raise TooFewRowsError(
            f"The form has {size:,} coefficients, and {problem}. Use fewer variables"
            f"{', or a lower order' * (form.order > 1)}."
        )
    return tuple(forms if given else [Form("linear"), *forms])


def _try(form: Form, values: FloatArray) -> None:
    def call(rows: FloatArray) -> FloatArray:
        assert form.function is not None
        try:
            with np.errstate(all="ignore"):
                return np.asarray(form.function(rows.copy(), np.array(form.initial)), dtype=float)
        except (IndexError, TypeError) as error:
            raise OptionError(
                f"The function failed: {error}. It gets an array with a column for each variable, "
                "and an array of parameters."
            ) from error

    found = call(values)
    if found.shape != (len(values),) or not np.isfinite(found).all():
        raise DataError(
            f"At its initial parameters, the function must give a finite number for each of the "
            f"{len(values):,} rows. It gave shape {found.shape}, with "
            f"{np.count_nonzero(~np.isfinite(found)):,} undefined."
        )
    if not np.allclose(call(values[:3]), found[:3], 1e-9, 0):
        raise OptionError("The function's value for a row must not depend on the other rows.")
