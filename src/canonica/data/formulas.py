"""Formulas such as "y1 + log(y2) ~ a * g | age". Only this module knows formulaic.

formulaic runs the Python that it finds in a formula, so it never sees a column's own name unless
that is a plain identifier: any other is swapped for a stand-in first.
"""

import ast
import re
import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from keyword import iskeyword
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import DataMismatchWarning, FormulaicError
from formulaic.transforms import TRANSFORMS

from canonica.data.frames import Frame, read_column
from canonica.data.names import check_names
from canonica.data.terms import Design, Lookup, Term, Variable, designs
from canonica.data.variables import Factor, row_labels
from canonica.errors import DataError, OptionError
from canonica.notes import quote

FUNCTIONS = {"sqrt": np.sqrt, "square": np.square, "log1p": np.log1p, "abs": np.abs}
SHAPE = "It should look like 'y1 + y2 ~ x1 + x2 | covariate'."
_QUOTED = re.compile(r"""`((?:[^`]|``)+)`|Q\((["'])(.*?)\2\)|"[^"]*"|'[^']*'|([\w.]+)""")
_STAND_IN = re.compile(r"_column_\d+_")


def formula_designs(formula: str, frame: Frame) -> dict[str, Design]:
    symbols = {_symbol(name, position): name for position, name in enumerate(frame.names)}

    names = [str(name) for name in frame.names]

    def stand_in(match: re.Match[str]) -> str:
        name = match[1].replace("``", "`") if match[1] else match[3]
        if name is None:  # unquoted, a name may still have dots or accents, but is not a number
            if match[0] not in names or not match[0][0].isalpha():
                return match[0]
            name = match[0]
        check_names([name], names, "the formula")
        return _symbol(frame.names[names.index(name)], names.index(name))

    plain = re.sub(r"^\s*~", "1 ~", _QUOTED.sub(stand_in, formula))
    _refuse_arithmetic(plain)
    if re.search(r"\b(?:Condition|factor)\(", plain):
        raise OptionError("In a formula, put covariates after '|', and write C(a) for a factor.")
    try:
        context = {"__formulaic_variables_available__": list(symbols)}
        parsed: Any = formulaic.Formula(plain, _context=context)
        sides = [parsed.lhs, *(parsed.rhs if isinstance(parsed.rhs, tuple) else [parsed.rhs])]
    except AttributeError:
        raise OptionError(f"The formula needs variables on both sides of '~'. {SHAPE}") from None
    except (FormulaicError, SyntaxError) as error:
        raise OptionError(f"The formula cannot be read: {_reason(error)} {SHAPE}") from error
    if len(sides) > 3 or isinstance(sides[0], tuple):
        raise OptionError(f"The formula can have one '|', after the x variables. {SHAPE}")
    if not all(any(term.degree == 0 for term in side) for side in sides[1:]):
        raise OptionError("Variables are always centred, so leave '0' or '- 1' out of the formula.")

    terms: dict[str, list[Term]] = {}
    for role, side in zip(("y", "x", "covariates"), sides, strict=False):
        terms[role] = [
            tuple(_variable(own.expr, symbols) for own in term.factors)
            for term in side
            if term.degree
        ]
    if re.search(r"~\s*\.|\+\s*\.\s", formula):  # the dot stands for the columns not used elsewhere
        terms["x"] = [term for term in terms["x"] if term not in terms.get("covariates", [])]
    return designs(terms)


def _refuse_arithmetic(formula: str) -> None:
    """Outside a function, a**2 means a, and a/b means a + a:b, which is rarely what was meant."""
    while (shorter := re.sub(r"\w\((?:[^()]|\([^()]*\))*\)|{[^{}]*}", "f", formula)) != formula:
        formula = shorter
    if re.search(r"/|\w\s*(?:\*\*|\^)", formula):
        raise OptionError(
            "In a formula, write a power as I(a**2), a ratio as I(a / b), and nesting as a + a:b."
        )


def _symbol(name: Hashable, position: int) -> str:
    is_plain = (
        isinstance(name, str) and name.isascii() and name.isidentifier() and not iskeyword(name)
    )
    return str(name) if is_plain and not _STAND_IN.search(str(name)) else f"_column_{position}_"


def _variable(code: str, symbols: dict[str, Hashable]) -> Variable:
    if code in symbols:
        return Lookup(symbols[code])
    if (factor := re.fullmatch(r"C\((\w+)\)", code)) and factor[1] in symbols:
        return Lookup(symbols[factor[1]], as_factor=True)
    if not re.search(r"[(\[ ]", code):
        check_names([code], symbols.values(), "the formula")
    tree = ast.parse(code, mode="eval")
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called]
    used = dict.fromkeys(
        node.id for node in names if node.id in symbols or node.id not in TRANSFORMS
    )
    if not used:
        raise OptionError(f"The term {quote(code)} of the formula uses no column. Leave it out.")
    check_names([symbols.get(symbol, symbol) for symbol in used], symbols.values(), "the formula")
    return Expression(code, {symbol: symbols[symbol] for symbol in used})


@dataclass
class Expression:
    """Python code from the formula. What it learns from its first rows, it applies to new ones."""

    code: str
    sources: dict[str, Hashable]
    spec: Any = None

    @property
    def name(self) -> str:
        return self._with_names(self.code)

    @property
    def needs(self) -> list[Hashable]:
        return list(self.sources.values())

    @property
    def has_learned(self) -> bool:
        """Whether it keeps a statistic of its first rows, as `scale` and `poly` do."""
        return bool(self.spec and any(self.spec.transform_state.values()))

    def columns(self, frame: Frame) -> dict[Hashable, pd.Series]:
        inputs = pd.DataFrame(
            {symbol: _checked(name, frame) for symbol, name in self.sources.items()}
        )
        complete = inputs.dropna()
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings():
                warnings.simplefilter("error", DataMismatchWarning)  # an unknown level
                source = self.spec or formulaic.ModelSpec.from_spec(
                    ["1", f"{{{self.code}}}"], na_action="ignore"
                )
                matrix = source.get_model_matrix(complete, context=FUNCTIONS)
        except (FormulaicError, DataMismatchWarning, ValueError, TypeError) as error:
            reason = self._with_names(_reason(error))
            raise DataError(f"{quote(self.name)} cannot be computed: {reason}") from error
        self.spec = matrix.model_spec
        values = pd.DataFrame(matrix).iloc[:, 1:].astype(float)
        if len(undefined := complete.index[~np.isfinite(values.to_numpy()).all(axis=1)]):
            row = row_labels(frame.labels, len(inputs))[undefined[0]]
            raise DataError(
                f"{quote(self.name)} is undefined in row {quote(row)}. Use another transform, such "
                "as log1p for counts, or correct the value."
            )
        filled = values.set_axis(complete.index).reindex(inputs.index)
        return {self._with_names(str(name)): column for name, column in filled.items()}

    def _with_names(self, text: str) -> str:
        return _STAND_IN.sub(lambda match: str(self.sources.get(match[0], match[0])), text)


def _checked(name: Hashable, frame: Frame) -> Any:
    part = read_column(name, frame.select([name], "the formula")[name])
    if isinstance(part, Factor):
        return pd.Categorical.from_codes(part.codes, pd.Index(part.levels))
    return part.values[:, 0].astype(float)


def _reason(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".") + "."
