"""Refusing the terms whose value in one row depends on other rows."""

from __future__ import annotations

from collections.abc import Container

import pandas as pd

from ..rlang.columns.table import Table
from ..rlang.columns.vectors import Vector
from ..rlang.formulas.deparse import deparse
from ..rlang.formulas.evaluate import MAKES_FACTOR, PREDEFINED, evaluate_vector
from ..rlang.formulas.formula import Formula, response_parts
from ..rlang.formulas.functions import bind
from ..rlang.formulas.syntax import Call, Expression, columns_in
from ..rlang.functions.maths import ELEMENTWISE
from ..rlang.functions.operators import ARITHMETIC, COMPARISONS

# For each function that works row by row, the parameters that may read columns.
_BY_ROW = {
    **dict.fromkeys((*ARITHMETIC, *COMPARISONS, "&", "|"), ("x", "y")),
    **dict.fromkeys((*ELEMENTWISE, *MAKES_FACTOR, "(", "I", "!", "%in%", "is.na", "relevel", "cut"), ("x",)),
    **dict.fromkeys(("as.numeric", "as.double", "as.integer", "as.logical", "as.character"), ("x",)),
    **dict.fromkeys(("as.Date", "round", "signif", "scale"), ("x",)),
    **dict.fromkeys(("pmin", "pmax"), ("...",)),
    "log": ("x", "base"),
    "ifelse": ("test", "yes", "no"),
}
_IGNORES_LEVEL_ORDER = (*MAKES_FACTOR, "(", "I", "==", "!=", "%in%", "is.na", "as.character", "as.Date")
_COMPUTE_IT = "Compute it as a column first"
_GIVE_LEVELS = "Give factor() its levels"


def refuse_terms_across_rows(formula: Formula, names: Container[str]) -> None:
    form, responses = response_parts(formula.response.expression)
    if form == "surv":
        raise ValueError(f"{formula.response.name}: a Surv() response needs all of its rows in memory.")
    for expression in (*responses, *(term.expression for term in formula.computed[1:])):
        _check(expression, names)
    if form == "cbind" and any(map(_learns_levels, responses)):
        raise _refusal(formula.response.expression, _GIVE_LEVELS)


def _check(expression: Expression, names: Container[str]) -> None:
    if not isinstance(expression, Call):
        return
    if not _reads_columns(expression, names):
        if len(_constant(expression)) != 1:
            raise _refusal(expression, _COMPUTE_IT)
        return
    function, (_, listed, named) = expression.bare_function, bind(expression)
    arguments = [*(("...", argument) for argument in listed), *named.items()]
    for parameter, argument in arguments:
        if parameter in _BY_ROW.get(function, ()):
            _check(argument, names)
        elif _reads_columns(argument, names):
            raise _refusal(expression, _COMPUTE_IT)
    if function not in _IGNORES_LEVEL_ORDER and any(_learns_levels(each) for _, each in arguments):
        raise _refusal(expression, _GIVE_LEVELS)
    if function in MAKES_FACTOR and "labels" in named and "levels" not in named:
        raise _refusal(expression, _GIVE_LEVELS)
    if function == "cut" and len(_constant(named["breaks"])) == 1:
        raise _refusal(expression, "List the breaks")
    if function == "scale" and not all(_is_given(named.get(name)) for name in ("center", "scale")):
        raise _refusal(expression, "Give center and scale as numbers")


def _reads_columns(expression: Expression, names: Container[str]) -> bool:
    return any(name in names or name not in PREDEFINED for name in columns_in(expression))


def _learns_levels(expression: Expression) -> bool:
    """Whether it is a factor of whatever values the rows hold."""
    if not isinstance(expression, Call):
        return False
    if expression.bare_function in ("(", "I"):
        return _learns_levels(expression.arguments[0])
    return expression.bare_function in MAKES_FACTOR and "levels" not in bind(expression).named


def _is_given(argument: Expression | None) -> bool:
    """Whether an argument of `scale` is a number or FALSE, rather than TRUE for "work it out"."""
    return argument is not None and (
        (given := _constant(argument)).kind != "logical" or not given.values.any()
    )


def _constant(expression: Expression) -> Vector:
    return evaluate_vector(expression, Table.of({}, pd.RangeIndex(1)))


def _refusal(expression: Expression, advice: str) -> ValueError:
    return ValueError(f"{deparse(expression)} does not work row by row, as data in parts needs. {advice}.")
