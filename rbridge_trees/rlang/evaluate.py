"""Computing a term from a table's columns."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from .deparse import deparse
from .factors import text_of
from .functions import bind
from .summaries import scaling
from .syntax import Call, Constant, Expression, Name
from .table import Table
from .vectors import Kind, Vector

# R's predefined variables. A column of the same name hides them.
_PREDEFINED = {"T": True, "F": False, "pi": math.pi}
_CONSTANT_KINDS: dict[type, Kind] = {float: "numeric", int: "integer"}
_READS_LEVEL_ORDER = ("as.numeric", "as.double", "as.integer", "<", "<=", ">", ">=")


def evaluate_column(expression: Expression, table: Table) -> Vector:
    """A term's value in each row. A single value is repeated."""
    if isinstance(expression, Name) and expression.name not in _PREDEFINED:
        return table.vector(expression.name)
    with np.errstate(all="ignore"):
        vector = _evaluate(expression, table)
    if len(vector) == table.n_rows:
        return vector
    if len(vector) == 1:
        return vector.take(np.zeros(table.n_rows, np.intp))
    raise ValueError(f"{deparse(expression)} has {len(vector)} values, but the data has {table.n_rows} rows.")


def _evaluate(expression: Expression, table: Table) -> Vector:
    if isinstance(expression, Constant):
        return _constant(expression.value)
    if isinstance(expression, Name):
        if expression.name in _PREDEFINED and expression.name not in table:
            return _constant(_PREDEFINED[expression.name])
        return table.vector(expression.name)
    function, listed, named = bind(expression)
    values = [_evaluate(argument, table) for argument in listed]
    options = {name.replace(".", "_"): _evaluate(argument, table) for name, argument in named.items()}
    try:
        return function.compute(*values, **options)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"Cannot compute {deparse(expression)}: {error}") from None


def _constant(value: float | bool | str | None) -> Vector:
    if isinstance(value, str):
        return text_of([value])
    return Vector(_CONSTANT_KINDS.get(type(value), "logical"), np.array([value], np.float64))


def settled(expression: Expression, table: Table, *, outermost: bool = True) -> Expression:
    """The term with what it learned from this table written in, so that new rows are read alike.

    That is the centre and spread of an outermost `scale`, as in R, the order of a factor's levels where it
    matters, and `T`, `F` and `pi`. An unchanged term is returned as the same object.
    """
    if isinstance(expression, Name) and expression.name not in table:
        return Constant(_PREDEFINED[expression.name])
    if not isinstance(expression, Call):
        return expression
    arguments = [settled(argument, table, outermost=False) for argument in expression.arguments]
    if expression.bare_function in _READS_LEVEL_ORDER:
        arguments = [_with_level_order(argument, table) for argument in arguments]
    if any(new is not old for new, old in zip(arguments, expression.arguments, strict=True)):
        expression = replace(expression, arguments=tuple(arguments))
    if outermost and expression.bare_function == "scale":
        named = bind(expression).named
        with np.errstate(all="ignore"):
            centre, spread = scaling(**{name: _evaluate(value, table) for name, value in named.items()})
        return Call("scale", (named["x"], Constant(centre), Constant(spread)), ("", "center", "scale"))
    return expression


def _with_level_order(argument: Expression, table: Table) -> Expression:
    if not isinstance(argument, Name) or (vector := table.vector(argument.name)).kind not in (
        "factor",
        "ordered",
    ):
        return argument
    return Call(vector.kind, (argument, Call("c", tuple(map(Constant, vector.levels)))), ("", "levels"))
