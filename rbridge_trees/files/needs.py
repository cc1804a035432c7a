"""Which columns a formula or a fitted model needs from a file, and as what."""

from __future__ import annotations

from collections.abc import Iterable

from ..rlang.columns.vectors import LEVELLED, Kind
from ..rlang.formulas.formula import columns_read, expand_formula, response_parts
from ..rlang.formulas.parser import parse, parse_expression
from ..rlang.formulas.syntax import Call, Expression, Name, columns_in
from ..rlang.formulas.terms import Terms, Variable
from ..rlang.formulas.unrecorded import READS_LABELS, texts_matched
from .columns import ColumnType


def formula_needs(formula: str, names: list[str]) -> dict[str, ColumnType]:
    """The columns that a formula reads from a table with these names."""
    expanded = expand_formula(formula, tuple(names))
    removed, used = columns_read(expanded.removed, names), columns_read(expanded.computed, names)
    return dict.fromkeys(removed, ColumnType("any")) | dict.fromkeys(used, ColumnType())


def model_needs(variables: Iterable[Variable]) -> dict[str, ColumnType]:
    """The columns behind a model's variables, with the types that the model knew them by.

    R does not record the type of a column inside a term such as log(x). The term may show that it is text;
    otherwise the file decides.
    """
    plain: dict[str, ColumnType] = {}
    inside: dict[str, ColumnType] = {}
    for variable in variables:
        expression = parse_expression(variable.source)
        if isinstance(expression, Name):
            plain[expression.name] = ColumnType(variable.kind, variable.levels, from_model=True)
            continue
        kinds: dict[str, Kind] = dict.fromkeys(texts_matched(expression), "character")
        kinds |= {name: "character" if kind in LEVELLED else kind for name, kind in variable.reads}
        for name in columns_in(expression):
            found = ColumnType(kinds.get(name), from_model=True)
            if found.kind in (None, "character") and _keeps_the_levels_of(name, expression):
                found = ColumnType(found.kind or "factor", variable.levels, from_model=True)
            # Where terms disagree, as factor(x) and log(x) may, the file decides.
            agrees = name not in inside or (inside[name].kind is None) == (found.kind is None)
            inside[name] = found if agrees else ColumnType(from_model=True)
    return inside | plain


def _keeps_the_levels_of(name: str, expression: Expression) -> bool:
    return any(expression == Call(function, (Name(name),)) for function in READS_LABELS)


def terms_needs(terms: Terms) -> dict[str, ColumnType]:
    """`model_needs`, for the predictors and the response."""
    response = parse(terms.response.source)
    if response_parts(response)[0] == "single":
        return model_needs([*terms.predictors, terms.response])
    return dict.fromkeys(columns_in(response), ColumnType()) | model_needs(terms.predictors)
