"""The verbs `rda`, `correspondence`, `dbrda` and `varpart`."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import canonica as cn
from canonica.cli.options import Names, Output, Reading, SpeciesLayout, Streaming
from canonica.cli.resampling import Extras, Permuting
from canonica.errors import OptionError

if TYPE_CHECKING:
    import pandas as pd

    from canonica.cli.loading import Loaded

File = Annotated[Path, Parameter(help="The species table: a row for each site.")]
Scale = Annotated[bool, Parameter(help="Give every response variance 1.")]
Distance = Annotated[
    str | None, Parameter(help="One of SciPy's; braycurtis unless the file is a distance matrix.")
]
Roots = Annotated[bool, Parameter(help="Use the square roots of the distances.")]
Detrending = Parameter(group="Detrending")
NOT_TESTED = "The permutation test was left out: it needs the rows in memory."


@Parameter(name="*", group="The model")
@dataclass(frozen=True)
class Modelling:
    x: Names | None = None
    """The predictors, written as for cancor. By default, the other columns of --env."""
    covariates: Names | None = None
    """Columns to partial out first."""
    by: Names | None = None
    """Test by term, margin or axis, as well as overall. --permutations 0 tests nothing."""
    select: bool = False
    """Choose among the predictors by forward selection, and show the model of any chosen."""
    scores: Annotated[Path | None, Parameter(group="Output")] = None
    """Save the scores of species, sites, predictors and factor levels, as .csv."""
    scaling: Annotated[
        Literal["species", "sites", "symmetric", "none"] | None, Parameter(group="Output")
    ] = None
    """Of the saved scores; species by default."""
    stream: Streaming = "auto"


@Parameter(name="*")
@dataclass(frozen=True)
class Shared:
    layout: SpeciesLayout = field(default_factory=SpeciesLayout)
    permuting: Permuting = field(default_factory=Permuting)
    reading: Reading = field(default_factory=Reading)
    output: Output = field(default_factory=Output)


def rda(
    file: File,
    /,
    *,
    scale: Scale = False,
    model: Modelling | None = None,
    shared: Shared | None = None,
) -> None:
    """Redundancy analysis or, without predictors, principal component analysis.

    Example: `canonica rda species.csv --env env.csv --x pH,use --transform hellinger --by term`
    """
    _ordinate(partial(cn.rda, scale=scale), file, model or Modelling(), shared or Shared())


def correspondence(
    file: File,
    /,
    *,
    downweight_rare: bool = False,
    detrend: Annotated[Literal["segments", "polynomial"] | None, Detrending] = None,
    n_axes: Annotated[int | None, Detrending] = None,
    n_segments: Annotated[int | None, Detrending] = None,
    n_rescalings: Annotated[int | None, Detrending] = None,
    order: Annotated[int | None, Detrending] = None,
    model: Modelling | None = None,
    shared: Shared | None = None,
) -> None:
    """Correspondence analysis: canonical if there are predictors, and detrended if asked.

    Example: `canonica correspondence species.csv --env env.csv --x pH,use --select`

    Parameters
    ----------
    downweight_rare
        Give less weight to rare species.
    detrend
        Remove the arch.
    n_axes
        4 by default.
    n_segments
        26 by default.
    n_rescalings
        4 by default.
    order
        Of the polynomial; 2 by default.
    """
    fit = partial(
        cn.correspondence,
        downweight_rare=downweight_rare,
        detrend=detrend,
        n_axes=n_axes,
        n_segments=n_segments,
        n_rescalings=n_rescalings,
        order=order,
    )
    _ordinate(fit, file, model or Modelling(), shared or Shared())


def dbrda(
    file: File,
    /,
    *,
    distance: Distance = None,
    sqrt_distances: Roots = False,
    model: Modelling | None = None,
    shared: Shared | None = None,
) -> None:
    """Distance-based redundancy analysis or, without predictors, principal coordinates.

    Example: `canonica dbrda unifrac.csv --env samples.csv --x diet --by margin`
    """
    fit = partial(cn.dbrda, distance=distance, sqrt_distances=sqrt_distances)
    _ordinate(fit, file, model or Modelling(), shared or Shared())


def varpart(
    file: File,
    /,
    *,
    sets: Annotated[list[str], Parameter(name="--set")],
    covariates: Names | None = None,
    method: Literal["rda", "correspondence", "dbrda"] = "rda",
    scale: Scale = False,
    distance: Distance = None,
    sqrt_distances: Roots = False,
    shared: Shared | None = None,
) -> None:
    """Split the variation of the species among two to four sets of predictors, and test the parts.

    Example: `canonica varpart species.csv --env env.csv --set soil=pH,N --set space=east,north`

    Parameters
    ----------
    sets
        A name, an equals sign and that set's columns. Give it once for each set.
    covariates
        Columns to partial out first.
    method
        The ordination.
    """
    from canonica.cli.communities import load_community
    from canonica.cli.showing import check_outputs, show
    from canonica.data.terms import Design

    shared = shared or Shared()
    named = dict(word.split("=", 1) for word in sets if "=" in word)
    if len(named) < len(sets):
        raise OptionError("Give each --set a name of its own, as in --set soil=pH,N.")
    table, loaded = load_community(file, shared.layout, shared.reading)
    check_outputs(shared.output, None)
    given = loaded.scope("covariates").terms(covariates or [])
    terms = {name: loaded.scope("set").terms([words]) for name, words in named.items()}
    used = [*given, *(term for own in terms.values() for term in own)]
    parts = cn.varpart(
        sets={name: Design(own, given) for name, own in terms.items()},
        covariates=Design(given) if given else None,
        method=method,
        scale=scale,
        distance=distance,
        sqrt_distances=sqrt_distances,
        **_inputs(table, loaded, shared, used),
    )
    options = _testing(shared.permuting, loaded)
    show(parts.including(parts.permutation_test(**options)) if options else parts, shared.output)


def _ordinate(fit: "partial[Any]", file: Path, asked: Modelling, shared: Shared) -> None:
    from canonica.cli.showing import check_outputs, show
    from canonica.cli.sites import key_columns
    from canonica.data.strays import SITE_NAME
    from canonica.data.terms import Lookup, designs
    from canonica.results.score_files import ordination_scores

    if asked.scaling and not asked.scores:
        raise OptionError("--scaling does nothing without --scores.")
    table, loaded = _load(fit, file, asked, shared)
    check_outputs(shared.output, asked.scores)
    terms = {
        role: loaded.scope(role).terms(getattr(asked, role) or []) for role in ("x", "covariates")
    }
    if shared.layout.env and asked.x is None:
        numbering = filter(SITE_NAME.fullmatch, key_columns(loaded.data))
        taken = _columns(terms["covariates"], loaded, shared) | set(numbering)
        terms["x"] = [(Lookup(name),) for name in loaded.by_file[0] if name not in taken]
    model = fit(
        **designs(terms), **_inputs(table, loaded, shared, terms["x"] + terms["covariates"])
    )

    others: list[Any] = []
    options = _testing(shared.permuting, loaded, model.is_constrained and not loaded.scan)
    is_untested = model.is_constrained and not options and shared.permuting.permutations != 0
    if (asked.by or asked.select) and not options:
        raise OptionError("--by and --select need predictors (--x) and permutations.")
    if asked.select:
        others.append(model.forward_selection(**options))
        model = others[0].model if others[0].selected else model
    kinds: dict[Any, None] = dict.fromkeys(
        [None, *(kind for word in asked.by or [] for kind in word.split(","))]
    )
    others += [model.permutation_test(by, **options) for by in kinds if options]
    show(
        model.including(*others),
        shared.output,
        asked.scores,
        partial(ordination_scores, model, asked.scaling),
        extras=Extras(left_out=[NOT_TESTED] * is_untested),
    )


def _load(
    fit: "partial[Any]", file: Path, asked: Modelling, shared: Shared
) -> tuple["pd.DataFrame", "Loaded"]:
    from canonica.cli.communities import load_community
    from canonica.cli.streaming import streamed

    layout = shared.layout
    needs_rows = shared.permuting.needing_rows | {
        "dbrda": fit.func is cn.dbrda,
        "--detrend": fit.keywords.get("detrend"),
        "--downweight-rare": fit.keywords.get("downweight_rare"),
        "--by": asked.by,
        "--select": asked.select,
        "--env": layout.env,
        "--long": layout.long,
        "--species-in-rows": layout.species_in_rows,
        "--blank-is-zero": layout.blank_is_zero,
    }
    if loaded := streamed(file, shared.reading, asked.stream, needs_rows, of_species=True):
        return loaded.data.loc[:, loaded.data.columns.isin(list(loaded.by_file[0]))], loaded
    return load_community(file, layout, shared.reading)


def _testing(asked: Permuting, loaded: "Loaded", is_possible: bool = True) -> dict[str, Any]:
    if asked.permutations != 0 and (is_possible or asked.is_asked):
        return asked.options(loaded)
    asked.refuse_idle("a permutation test")
    return {}


def _columns(terms: list[Any], loaded: "Loaded", shared: Shared) -> set[Any]:
    """Those that the terms and the other options use."""
    design = [
        loaded.one_column(role, getattr(shared.permuting, role)) for role in ("blocks", "groups")
    ]
    return {*design, *(name for term in terms for own in term for name in own.needs)}


def _inputs(
    table: "pd.DataFrame", loaded: "Loaded", shared: Shared, terms: list[Any]
) -> dict[str, Any]:
    from canonica.cli.communities import chosen_species
    from canonica.cli.filters import compared

    layout, scope = shared.layout, loaded.scope("where")
    used = _columns(terms, loaded, shared) | {
        compared(own, scope) for own in shared.reading.where or []
    }
    species = chosen_species(table, layout, set() if layout.env else used)
    return {
        "species": species.columns.tolist() if loaded.scan else species,
        "data": loaded.source,
        "transform": layout.transform,
        "missing": layout.missing,
        "empty_rows": layout.empty_rows,
    }
