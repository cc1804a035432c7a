"""Which columns a formula or a fitted model needs from a file, and as what."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..rlang.formula import Term, expand_formula
from ..rlang.functions import bind
from ..rlang.parser import parse_expression
from ..rlang.syntax import Call, Constant, Expression, Name, columns_in, walk
from ..rlang.terms import Variable
from .columns import ColumnType

PREDEFINED = ("T", "F", "pi")
_MAKE_FACTORS = ("factor", "ordered", "as.factor", "as.ordered", "as.character")
_MATCH_TEXT = ("==", "!=", "%in%")


def formula_needs(formula: str, names: list[str]) -> dict[str, ColumnType]:
    """The columns that a formula reads from a table with these names."""

    def columns(terms: Iterable[Term]) -> list[str]:
        read = (name for term in terms for name in columns_in(term.expression))
        return [name for name in read if name in names or name not in PREDEFINED]

    expanded = expand_formula(formula, tuple(names))
    computed = [term for term in expanded.removed if not isinstance(term.expression, Name)]
    used = columns([expanded.response, *expanded.predictors, *expanded.offsets, *computed])
    return dict.fromkeys(columns(expanded.removed), ColumnType("any")) | dict.fromkeys(used, ColumnType())


def model_needs(variables: Iterable[Variable]) -> dict[str, ColumnType]:
    """The columns behind a model's variables, with the types that the model knew them by.

    A model does not record the type of a column inside a term such as log(x). The term often shows it;
    otherwise the file does.
    """
    plain: dict[str, ColumnType] = {}
    inside: dict[str, ColumnType] = {}
    for variable in variables:
        expression = parse_expression(variable.source)
        if isinstance(expression, Name):
            plain[expression.name] = ColumnType(variable.kind, variable.levels, from_model=True)
            continue
        shown = dict.fromkeys(_matched_with_text(expression), ColumnType("character", from_model=True))
        if name := _made_a_factor_of_text(expression, variable):
            shown[name] = ColumnType("factor", variable.levels, from_model=True)
        for name in columns_in(expression):
            found = shown.get(name, ColumnType(from_model=True))
            # Where terms disagree, as factor(x) and log(x) may, the file decides.
            agrees = name not in inside or bool(inside[name].kind) == bool(found.kind)
            inside[name] = found if agrees else ColumnType(from_model=True)
    return inside | plain


def _made_a_factor_of_text(expression: Expression, variable: Variable) -> str | None:
    """The column x of a term like factor(x), if the levels are x's own and are not known to be numbers."""
    if not isinstance(expression, Call) or expression.bare_function not in _MAKE_FACTORS:
        return None
    arguments = bind(expression).named
    is_text = all(isinstance(label, str) for label in variable.labels)
    if is_text and isinstance(arguments["x"], Name) and arguments.keys() <= {"x", "ordered"}:
        return arguments["x"].name
    return None


def _matched_with_text(expression: Expression) -> Iterator[str]:
    """Columns such as zip in `zip == "007"`, or in `factor(zip, levels = c("007", "010"))`."""
    for node, _ in walk(expression):
        if not isinstance(node, Call) or node.bare_function not in (*_MATCH_TEXT, *_MAKE_FACTORS):
            continue
        sides = [value for name, value in bind(node).named.items() if name != "labels"]
        if any(_is_text(side) for side in sides):
            yield from (side.name for side in sides if isinstance(side, Name))


def _is_text(expression: Expression) -> bool:
    if isinstance(expression, Call):
        return expression.function == "c" and any(map(_is_text, expression.arguments))
    return isinstance(expression, Constant) and isinstance(expression.value, str)
