"""R's formula algebra: which terms a formula stands for, given a table's columns."""

from __future__ import annotations

import functools
import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace

from .deparse import deparse
from .evaluate import PREDEFINED
from .functions import bind_parameters
from .parser import check_term, parse
from .syntax import Call, Constant, Expression, Name, columns_in, formula_error, is_binary, walk

_RESPONSE_FORMS = {"cbind": "...", "Surv": "time time2? event? type?"}
_INTERACTIONS = ("*", ":", "/", "%in%", "^")
_MOST_DEPTH = 30  # Of the expressions that one interaction holds.
_MOST_PRODUCTS = 10_000

Products = dict[frozenset[str], bool]  # An ordered set of terms, each as its variables' sources.


@dataclass(frozen=True, slots=True)
class Term:
    expression: Expression
    name: str  # As R's model frame names it.
    source: str  # As formula text, with backticks and every digit.


@dataclass(frozen=True, slots=True)
class Formula:
    text: str  # As R prints it.
    response: Term
    predictors: tuple[Term, ...]
    offsets: tuple[Term, ...]  # Each offset's argument.
    removed: tuple[Term, ...]  # Mentioned, but taken out with a minus sign.
    repeats_response: bool  # Whether the right side named the response, which R drops with a warning.
    # For a model matrix: each term as places in `predictors`, with single variables first; and the intercept.
    products: tuple[tuple[int, ...], ...]
    has_intercept: bool

    @property
    def computed(self) -> list[Term]:
        """The terms whose values are read. Of a removed column, only the missing cells are."""
        removed = (term for term in self.removed if not isinstance(term.expression, Name))
        return [self.response, *self.predictors, *self.offsets, *removed]


@functools.lru_cache(maxsize=64)
def expand_formula(source: str, columns: tuple[str, ...], interactions: bool = False) -> Formula:
    """Parse a formula, and write out its `.` and its minus signs for a table with these columns."""
    tree = parse(source) if "~" in source and not source.lstrip().startswith("~") else None
    if not isinstance(tree, Call) or tree.function != "~":
        raise ValueError(f"The formula needs a response, a ~ and predictors, as in 'y ~ .': {source[:80]!r}.")
    left, right = tree.arguments
    try:
        parts = response_parts(left)[1]
    except ValueError as error:
        raise formula_error(str(error), source, left.at) from None
    for part in parts:
        check_term(part, source)
    response, on_the_left = term_of(left), set(columns_in(left))
    expander = _Expander(source, [column for column in columns if column not in on_the_left], interactions)
    chosen = expander.expand(right)
    repeats_response = chosen.pop(frozenset([response.source]), False)
    if not chosen:
        raise formula_error("The formula leaves no predictors.", source, right.at)
    mentioned = expander.mentioned
    order = {key: at for at, key in enumerate(mentioned)}
    products = [sorted(keys, key=order.__getitem__) for keys in sorted(chosen, key=len)]
    places = {key: at for at, key in enumerate(dict.fromkeys(key for keys in products for key in keys))}
    used = {*places, response.source}
    return Formula(
        text=deparse(tree),
        response=response,
        predictors=tuple(mentioned[key] for key in places),
        offsets=tuple(expander.offsets.values()),
        removed=tuple(term for key, term in mentioned.items() if key not in used),
        repeats_response=repeats_response,
        products=tuple(tuple(places[key] for key in keys) for keys in products),
        has_intercept=expander.has_intercept,
    )


def columns_read(terms: Iterable[Term], names: Container[str]) -> list[str]:
    """The columns that these terms ask of a table. `T`, `F` and `pi` count only if it has such `names`."""
    read = dict.fromkeys(name for term in terms for name in columns_in(term.expression))
    return [name for name in read if name in names or name not in PREDEFINED]


def response_parts(response: Expression) -> tuple[str, tuple[Expression, ...]]:
    """The form of a left side ("single", "cbind" or "surv") and the expressions of its columns."""
    if not isinstance(response, Call) or response.bare_function not in _RESPONSE_FORMS:
        return "single", (response,)
    parts, named = bind_parameters(response, _RESPONSE_FORMS[response.bare_function])
    if response.bare_function == "cbind":
        return "cbind" if len(parts) > 1 else "single", parts
    is_right_censored = named.get("type", Constant("right")) == Constant("right")
    if named.keys() >= {"time2", "event"} or not is_right_censored:
        raise ValueError("Only right-censored times are supported. Write Surv(time, status).")
    return "surv", (named["time"], named.get("event", named.get("time2", Constant(True))))


def term_of(expression: Expression) -> Term:
    name = expression.name if isinstance(expression, Name) else deparse(expression)
    return Term(expression, name, deparse(expression, exact=True))


class _Expander:
    """Expands a right side into an ordered set of terms."""

    def __init__(self, source: str, dot_columns: list[str], interactions: bool) -> None:
        self.source, self.dot_columns, self.interactions = source, dot_columns, interactions
        self.mentioned: dict[str, Term] = {}
        self.offsets: dict[str, Term] = {}
        self.has_intercept = True

    @functools.cached_property
    def dot(self) -> Products:
        if "" in self.dot_columns:
            raise ValueError("The data has a column with no name, perhaps row names. Drop it or name it.")
        terms = {term.source: term for term in (term_of(Name(column)) for column in self.dot_columns)}
        self.mentioned.update(terms)
        return {frozenset([key]): True for key in terms}

    def expand(self, node: Expression, is_added: bool = True) -> Products:
        steps = []
        while isinstance(node, Call) and node.function in ("+", "-") and is_binary(node):
            steps.append((node.function, node.arguments[1]))
            node = node.arguments[0]
        chosen = dict(self.operand(node, is_added))
        for sign, operand in reversed(steps):
            terms = self.operand(operand, is_added == (sign == "+"))
            if sign == "+":
                chosen.update(terms)
            else:
                for key in terms:
                    chosen.pop(key, None)
        return chosen

    def operand(self, node: Expression, is_added: bool) -> Products:
        if isinstance(node, Constant):
            if node.value in (0, 1):  # The intercept, which matters only to how factors are coded.
                self.has_intercept = is_added == node.value
                return {}
            problem = "A constant is not a term. Put arithmetic in I(), and a column's name in backticks."
            raise formula_error(problem, self.source, node.at)
        if isinstance(node, Name):
            return self.dot if node.name == "." else self.variable(node)
        if node.function in ("(", "+", "-"):
            terms = self.expand(node.arguments[0], is_added != (node.function == "-"))
            return {} if node.function == "-" else terms
        if node.function in _INTERACTIONS:
            return self.interaction(node)
        if node.bare_function == "offset" and len(node.arguments) == 1:
            check_term(node.arguments[0], self.source)
            term = term_of(node.arguments[0])
            self.offsets[term.source] = term
            return {}
        return self.variable(node)

    def variable(self, node: Expression) -> Products:
        check_term(node, self.source)
        term = term_of(node)
        if isinstance(node, Call):  # rpart shows `a b` > 9 as a b > 9.
            term = replace(term, name=re.sub("^`(.*)`", r"\1", term.name))
        self.mentioned[term.source] = term
        return {frozenset([term.source]): True}

    def interaction(self, node: Call) -> Products:
        """R reads `x^2` and `x:x` as plain x. A true interaction is only for a model matrix."""
        (left, right), operator = node.arguments, node.function
        degree = right.value if isinstance(right, Constant) and isinstance(right.value, float | int) else None
        is_arithmetic = not (degree and degree > 1) if operator == "^" else degree is not None
        if is_arithmetic or any(depth > _MOST_DEPTH for _, depth in walk(node)):
            raise self.interaction_error(node)
        first = self.expand(left)
        if operator == "^":
            terms = first
            for _ in range(int(min(degree or 1, len(first))) - 1):
                terms = self.pairs(first, terms, node)
            return terms
        second = self.expand(right)
        if operator == "%in%":
            return self.pairs(first, {frozenset().union(*second): True}, node)
        if operator == "/":
            return first | self.pairs({frozenset().union(*first): True}, second, node)
        return (first | second if operator == "*" else {}) | self.pairs(first, second, node)

    def pairs(self, first: Products, second: Products, node: Call) -> Products:
        if len(first) * len(second) > _MOST_PRODUCTS:
            raise self.interaction_error(node)
        terms = {one | other: True for one in first for other in second}
        if not self.interactions and any(len(term) > 1 for term in terms):
            raise self.interaction_error(node)
        return terms

    def interaction_error(self, node: Call) -> Exception:
        problem = (
            f"{node.function} makes too many interactions, or stands for arithmetic. Put arithmetic in I()."
            if self.interactions
            else f"{node.function} makes an interaction, and trees take none: they find their own. "
            "Join terms with +, and put arithmetic in I()."
        )
        return formula_error(problem, self.source, node.at)
