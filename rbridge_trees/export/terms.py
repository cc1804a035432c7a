"""Conditions on a formula's terms, as tests on the table's own columns."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..conditions import Condition, Interval, gaps
from ..rlang.columns.factors import python_values, spell
from ..rlang.columns.vectors import LEVELLED, SECONDS_PER_DAY, Kind, Vector
from ..rlang.formulas.deparse import deparse
from ..rlang.formulas.functions import bind
from ..rlang.formulas.parser import parse_expression
from ..rlang.formulas.syntax import Call, Expression, Name, columns_in, walk
from ..rlang.formulas.terms import Variable
from ..rlang.formulas.unrecorded import READS_LABELS
from ..rlang.functions.operators import MOMENTS, read_moments
from ..rlang.functions.summaries import SUMMARIES
from ..tree import Tree
from .arithmetic import calculate, parallel_extreme
from .inverse import constant, holds, through_categories, through_monotone
from .kinds import (
    all_levels,
    as_numbers,
    column_kinds,
    kind_holding,
    kind_of,
    mixes_units,
    plain_factors,
    require_kinds,
)
from .logic import (
    ALWAYS,
    NEVER,
    Apply,
    Case,
    Compare,
    InputColumn,
    Missing,
    Operand,
    Test,
    Unsupported,
    ValueSet,
    all_of,
    any_of,
    within,
)

_BRACKETS = ("(", "I")
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_LOGICAL = (*_OPPOSITES, "&", "|", "!", "%in%", "is.na", "as.logical")
_ROUNDED = ("^", "exp", "log", "log10", "sin", "cos", "tan")  # Each library rounds these in its own way.
_ZERO = Interval(0.0, 0.0)
_DAY = float(SECONDS_PER_DAY)
_LONGEST = 100_000  # A domain check repeats its operand, so nested functions can double the length each time.


def translator(language: str, tree: Tree, unseen: str, has_case: bool = True) -> Callable[[Condition], Test]:
    """A function that turns a condition into a test. `language` names the target in errors.

    A target without CASE expressions (`has_case`) must itself give Inf and NaN as IEEE arithmetic does.
    """
    term_of = functools.cache(lambda variable: _Term(variable, tree, unseen, has_case))

    @functools.cache
    def translate(condition: Condition) -> Test:
        variable = condition.variable
        try:
            term = term_of(variable)
            return term.test(term.expression, ValueSet.of(condition, variable.labels or variable.levels))
        except Unsupported as reason:
            raise refusal(variable, language, str(reason)) from None

    return translate


def refusal(variable: Variable, language: str, reason: str) -> ValueError:
    return ValueError(
        f"The term {variable.name} cannot be written in {language}: {reason}. "
        "Compute it as a column of the data, and fit on that column."
    )


class _Term:
    def __init__(self, variable: Variable, tree: Tree, unseen: str, has_case: bool) -> None:
        self.expression = parse_expression(variable.source)
        self.factors = {name: other for name, other in plain_factors(tree).items() if other != variable}
        self.has_case = has_case
        self.unseen_is_missing = tree.engine == "rpart" and unseen == "missing"
        # chaid cuts on training values, and rpart between them.
        self.needs_last_bit = tree.engine == "chaid" and variable.kind == "numeric"
        require_kinds(variable)
        self.kinds = column_kinds(variable)
        self.kind = functools.cache(functools.partial(kind_of, kinds=self.kinds))
        self.number = functools.cache(self._number)
        for part, _ in walk(self.expression):
            if isinstance(part, Call) and columns_in(part) and _reads_other_rows(part):
                raise Unsupported(f"{deparse(part)} depends on the other rows of the table")

    def test(self, expression: Expression, values: ValueSet) -> Test:
        """The test that an expression's value is in the set."""
        if not columns_in(expression):
            return ALWAYS if holds(values, _single(expression))[0] else NEVER
        if isinstance(expression, Name):
            return self._column_test(expression.name, values)
        assert isinstance(expression, Call)
        if undone := through_categories(expression, values):
            return self.test(*undone)
        function, named = expression.bare_function, bind(expression).named
        if function in _BRACKETS or (function in READS_LABELS and set(named) <= {"x", "ordered"}):
            return self.test(named["x"], values)
        if function in _LOGICAL:
            return self._logical_test(expression, values)
        if function == "ifelse":
            yes, no, test = self._plain(named["yes"]), self._plain(named["no"]), named["test"]
            branches = [(_truth(True), self.test(yes, values)), (_truth(False), self.test(no, values))]
            branches.append((ValueSet(missing=True), ALWAYS if values.missing else NEVER))
            return any_of(all_of([self.test(test, case), result]) for case, result in branches)
        values = _as_intervals(values, self.kind(expression))
        if function in ("as.numeric", "as.double"):
            return self.test(self._plain(named["x"]), values)
        is_mixed = mixes_units(expression.arguments, self.kinds)
        if not is_mixed and (undone := through_monotone(expression, values)):
            return self.test(*undone)
        return within(self.number(expression), values)

    def _column_test(self, name: str, values: ValueSet) -> Test:
        kind = self.kinds.get(name)
        if values.labels is None:
            if kind in LEVELLED and values.intervals not in ((), (Interval(),)):
                raise Unsupported(f"it reads the categories of {name} as numbers")
            return within(InputColumn(name, kind or "numeric", is_assumed=kind is None), values)
        if name in self.factors and kind in (None, *LEVELLED):  # A dummy reads it as its factor does.
            kind = column_kinds(self.factors[name]).get(name)
        if kind is None or (kind in ("factor", "ordered") and not isinstance(self.expression, Name)):
            kind = kind_holding(values.labels)
            kind = "character" if kind in LEVELLED else kind
        labels = _as_cells(values.labels, kind)
        if self.unseen_is_missing and name in self.factors and values.inside == values.missing:
            # List the other levels instead, so that a new one goes with the missing values.
            others = [x for x in _as_cells(all_levels(self.factors[name]), kind) if x not in labels]
            labels, values = tuple(others), values._replace(inside=not values.inside)
        return within(InputColumn(name, kind), values._replace(labels=labels))

    def _logical_test(self, call: Call, values: ValueSet) -> Test:
        false, true, missing = holds(values, Vector("logical", np.array([0, 1, np.nan]))).tolist()
        if false != true:
            return self._logical_equals(call, true, missing)
        if missing == true:
            return ALWAYS if missing else NEVER
        both = [self._logical_equals(call, truth, missing) for truth in (True, False)]
        return all_of(both) if missing else any_of(both)

    def _logical_equals(self, call: Call, truth: bool, or_missing: bool) -> Test:
        """The test that a logical function gives `truth`."""
        function, named = call.bare_function, bind(call).named
        x = named["x"]
        if function in ("!", "as.logical"):
            return self.test(self._plain(x), _truth(truth != (function == "!"), or_missing))
        if function in ("&", "|"):
            join = all_of if truth == (function == "&") else any_of
            return join(self.test(side, _truth(truth, or_missing)) for side in call.arguments)
        if function == "is.na":
            if self.kind(x) in LEVELLED:
                return self.test(x, ValueSet(labels=(), inside=truth, missing=truth))
            return self.test(x, ValueSet(missing=True) if truth else ValueSet((Interval(),)))
        if function == "%in%":
            listed = python_values(constant(named["table"]))
            labels = tuple(label for label in listed if label is not None)
            return self.test(x, ValueSet(labels=labels, inside=truth, missing=truth == (None in listed)))
        return self._comparison(x, function if truth else _OPPOSITES[function], named["y"], or_missing)

    def _comparison(self, x: Expression, sign: str, y: Expression, or_missing: bool) -> Test:
        if not columns_in(x):
            x, sign, y = y, _MIRRORED.get(sign, sign), x
        kind = self.kind(x)
        if not columns_in(y):
            value = _single(y)
            if value.missing()[0]:
                return ALWAYS if or_missing else NEVER
            if kind in MOMENTS and value.has_levels:
                value = read_moments(value, kind)
            if sign in ("==", "!=") and (value.has_levels or kind in LEVELLED):
                return self.test(x, ValueSet((), tuple(python_values(value)), sign == "==", or_missing))
            if not value.has_levels and kind not in LEVELLED and (kind, value.kind) != MOMENTS:
                cut = float(value.values[0]) * (_DAY if (value.kind, kind) == MOMENTS else 1)
                return self.test(x, ValueSet(_compared(sign, cut), missing=or_missing))
        left, right = self._in_one_unit(x, y)
        unknown = [Missing(side) for side in (left, right) if or_missing and not isinstance(side, float)]
        return any_of([Compare(left, sign, right), *unknown])

    def _number(self, expression: Expression) -> Operand:
        """An expression's value. Unlike a test, this uses the target's own arithmetic."""
        if self.kind(expression) in LEVELLED:
            raise Unsupported(f"it reads the text {deparse(expression)} as numbers or in order")
        if not columns_in(expression):
            return float(_single(expression).values[0])
        if isinstance(expression, Name):
            return InputColumn(expression.name, self.kinds.get(expression.name, "numeric"))
        assert isinstance(expression, Call)
        result = self._call(expression)
        if isinstance(result, Case) and not self.has_case:
            raise Unsupported(f"it cannot compute {deparse(expression)} inside another function")
        if len(repr(result)) > _LONGEST:
            raise Unsupported("it nests too many operations")
        return result

    def _call(self, call: Call) -> Operand:
        function, (_, listed, named) = call.bare_function, bind(call)
        if function in (*_BRACKETS, "as.numeric", "as.double"):
            return self.number(named["x"])
        if function in _LOGICAL:
            return Case(tuple((self._logical_equals(call, t, False), float(t)) for t in (True, False)))
        if function == "ifelse":
            sides = ((True, named["yes"]), (False, named["no"]))
            return Case(tuple((self.test(named["test"], _truth(t)), self.number(side)) for t, side in sides))
        if function in ("pmin", "pmax"):
            skips = "na.rm" in named and bool(_single(named["na.rm"]).values[0])
            return parallel_extreme(function, list(map(self.number, listed)), skips)
        if function == "as.Date":
            moment = self.number(named["x"])
            days = Apply("/", (moment, _DAY))
            return calculate("floor", [days], self.has_case) if self.kind(named["x"]) == "time" else moment
        arguments = [named[name] for name in ("x", "y", "base", "center", "scale") if name in named]
        operands = self._in_one_unit(*arguments)
        if self.needs_last_bit and function in _ROUNDED and (function, operands[-1]) != ("^", 2.0):
            raise Unsupported(f"its {deparse(call)} may differ in the last bit, and move the rows on a break")
        return calculate(function, operands, self.has_case)

    def _plain(self, expression: Expression) -> Expression:
        if self.kind(expression) in ("factor", "ordered"):
            raise Unsupported(f"it reads the categories of {deparse(expression)} as numbers")
        return expression

    def _in_one_unit(self, *expressions: Expression) -> list[Operand]:
        """The values, with any date in seconds if there is also a time."""
        values = list(map(self.number, expressions))
        if not mixes_units(expressions, self.kinds):
            return values
        pairs = zip(values, map(self.kind, expressions), strict=True)
        return [Apply("*", (value, _DAY)) if kind == "date" else value for value, kind in pairs]


def _reads_other_rows(call: Call) -> bool:
    function, named = call.bare_function, bind(call).named
    if function == "scale":
        options = [named.get(name) for name in ("center", "scale")]
        return any(o is None or columns_in(o) or python_values(constant(o))[0] is True for o in options)
    if function == "cut":
        return bool(columns_in(named["breaks"])) or len(constant(named["breaks"])) == 1
    if function == "%in%":
        return bool(columns_in(named["table"]))
    if function in READS_LABELS:
        return "labels" in named and "levels" not in named
    return function in SUMMARIES


def _as_cells(labels: tuple[Any, ...], kind: Kind) -> tuple[Any, ...]:
    return tuple(map(spell, labels)) if kind in LEVELLED else as_numbers(labels, kind)


def _single(expression: Expression) -> Vector:
    if len(vector := constant(expression)) != 1:
        raise Unsupported(f"{deparse(expression)} is not a single value")
    return vector


def _truth(truth: bool, or_missing: bool = False) -> ValueSet:
    return ValueSet(gaps([_ZERO]) if truth else (_ZERO,), missing=or_missing)


def _compared(sign: str, cut: float) -> tuple[Interval, ...]:
    if sign in ("!=", ">", ">="):
        return gaps(_compared(_OPPOSITES[sign], cut))
    interval = Interval(cut if sign == "==" else -math.inf, cut, has_high=sign != "<")
    return (interval,) if interval.overlap(interval) else ()


def _as_intervals(values: ValueSet, kind: Kind) -> ValueSet:
    if values.labels is None:
        return values
    points = tuple(Interval(x, x) for x in sorted(set(as_numbers(values.labels, kind))))
    return ValueSet(points if values.inside else gaps(points), missing=values.missing)
