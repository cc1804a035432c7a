"""Undoing a term's outer functions, so that `log(x) < 2` is exported as a test on `x` itself.

The answer comes from the code that `predict` runs. It is therefore exact, whatever the target's own `log`
or `round` does in the last bit, and whether or not it has one.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import compress, pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..conditions import Interval, gaps
from ..rlang.columns.factors import python_values, spell
from ..rlang.columns.table import Table
from ..rlang.columns.vectors import Vector
from ..rlang.formulas.evaluate import evaluate_column, evaluate_vector
from ..rlang.formulas.functions import bind
from ..rlang.formulas.syntax import Call, Expression, Name, columns_in
from .logic import ValueSet

# Functions that never change direction, with the numbers on which they have a value.
_MONOTONE = {
    **dict.fromkeys(("log", "log2", "log10", "sqrt"), Interval(low=0.0)),
    "log1p": Interval(low=-1.0),
    **dict.fromkeys(("exp", "expm1", "atan", "sinh", "tanh", "scale"), Interval()),
    **dict.fromkeys(("floor", "ceiling", "trunc", "round", "signif", "sign", "+", "-", "*", "/"), Interval()),
    **dict.fromkeys(("asin", "acos"), Interval(-1.0, 1.0)),
    "as.integer": Interval(math.nextafter(-(2.0**31), 0), math.nextafter(2.0**31, 0)),
}
_PROBES = 256  # How many doubles each round of the search tries at once.


def evaluate(expression: Expression, columns: Mapping[str, Vector], n_rows: int) -> Vector:
    return evaluate_column(expression, Table.of(columns, pd.RangeIndex(n_rows)))


def constant(expression: Expression) -> Vector:
    """The value, of any length, of an expression that reads no column."""
    with np.errstate(all="ignore"):
        return evaluate_vector(expression, Table.of({}, pd.RangeIndex(1)))


def holds(values: ValueSet, vector: Vector) -> NDArray[np.bool_]:
    """Which elements are in the set."""
    if values.labels is None:
        found = np.zeros(len(vector), bool)
        for interval in values.intervals:
            found |= _is_not_below(vector.values, interval) & ~_is_above(vector.values, interval)
    else:
        spellings = set(map(spell, values.labels))
        listed = [value in values.labels or spell(value) in spellings for value in python_values(vector)]
        found = np.array(listed) == values.inside
    return np.where(vector.missing(), values.missing, found)


def _is_not_below(numbers: Any, interval: Interval) -> Any:
    """Which numbers are in the interval or above it."""
    return numbers >= interval.low if interval.has_low else numbers > interval.low


def _is_above(numbers: Any, interval: Interval) -> Any:
    """Which numbers are above the interval."""
    return numbers > interval.high if interval.has_high else numbers >= interval.high


def _only_input(expression: Expression) -> Expression | None:
    """A call's one argument that reads columns, if it has just one."""
    inputs = [a for a in expression.arguments if columns_in(a)] if isinstance(expression, Call) else []
    return inputs[0] if len(inputs) == 1 else None


def _applied(expression: Expression, inner: Expression, vector: Vector) -> Vector:
    """The expression's value where `inner`, its only part that reads columns, has these values."""

    def substituted(part: Expression) -> Expression:
        if part is not inner and isinstance(part, Call):
            return replace(part, arguments=tuple(map(substituted, part.arguments)))
        return Name("x") if part is inner else part

    return evaluate(substituted(expression), {"x": vector}, len(vector))


def through_categories(expression: Expression, values: ValueSet) -> tuple[Expression, ValueSet] | None:
    """For any function of `cut(x, breaks)` or `factor(x, levels)`: `x`, and its values that give `values`."""
    call = expression
    while isinstance(call, Call) and (inner := _only_input(call)) is not None:
        named = bind(call).named
        if named.get("x") is inner and "breaks" in named and len(breaks := constant(named["breaks"])) > 1:
            return inner, _through_breaks(expression, inner, breaks, values)
        if named.get("x") is inner and "levels" in named:
            return inner, _through_levels(expression, inner, constant(named["levels"]), values)
        call = inner
    return None


def _through_breaks(expression: Expression, inner: Expression, breaks: Vector, values: ValueSet) -> ValueSet:
    edges = sorted({-math.inf, *breaks.values[~breaks.missing()].tolist(), math.inf})
    points = [Interval(edge, edge) for edge in edges]
    pieces = sorted([*points, *(Interval(low, high, False, False) for low, high in pairwise(edges))])
    samples = Vector("numeric", np.array([*(math.nextafter(x.low, x.high) for x in pieces), np.nan]))
    *held, missing = holds(values, _applied(expression, inner, samples))
    others = [piece for piece, is_held in zip(pieces, held, strict=True) if not is_held]
    return ValueSet(gaps(others), missing=bool(missing))


def _through_levels(expression: Expression, inner: Expression, levels: Vector, values: ValueSet) -> ValueSet:
    rows = np.append(np.flatnonzero(~levels.missing()), 0)
    samples = levels.take(rows).blanked(np.arange(len(rows)) == len(rows) - 1)
    *held, missing = holds(values, _applied(expression, inner, samples)).tolist()
    # Any other value is missing to the factor.
    labels = compress(python_values(samples), np.not_equal(held, missing))
    return ValueSet(labels=tuple(labels), inside=not missing, missing=missing)


def through_monotone(call: Call, values: ValueSet) -> tuple[Expression, ValueSet] | None:
    """For a function that never changes direction: its argument, and the numbers that give `values`."""
    inner = _only_input(call)
    if inner is None or (domain := _monotone_domain(call, inner)) is None:
        return None

    def image(numbers: Any) -> NDArray[np.float64]:
        return _applied(call, inner, Vector("numeric", np.asarray(numbers))).values

    first, last = image([domain.low, domain.high])
    if not (first < last or first > last) or np.isnan(image([max(domain.low, 0.0), 1.0])).any():
        return None  # As for x * 0 and x * Inf.
    found = [_preimage(image, domain, interval, first < last) for interval in values.intervals]
    intervals = [*filter(None, found), *(gaps([domain]) if values.missing else ())]
    wanted = ValueSet(gaps(gaps(sorted(intervals))), missing=values.missing)
    is_even_power = call.function == "^" and domain.low == 0 and not np.isnan(image([-1.0])[0])
    return Call("abs", (inner,)) if is_even_power else inner, wanted


def _monotone_domain(call: Call, inner: Expression) -> Interval | None:
    function, named = call.bare_function, bind(call).named
    if named.get("x") is not inner:
        return Interval() if function in ("+", "-", "*", "^") else None
    if function == "^":
        power = constant(named["y"]).values[0]
        if power % 2 == 1:
            return Interval() if power > 0 else None
        return None if power == 2 else Interval(low=0.0)  # A square is a product, exact in any target.
    return _MONOTONE.get(function)


def _preimage(
    image: Callable[[Any], Any], domain: Interval, wanted: Interval, rises: bool
) -> Interval | None:
    """The doubles in `domain` that the monotone function `image` maps into `wanted`."""
    enters, leaves = (_is_not_below, _is_above) if rises else (_is_above, _is_not_below)
    low, end = _rank(domain.low), _rank(domain.high) + 1
    start = _first_passing(lambda numbers: enters(image(numbers), wanted) == rises, low, end)
    stop = _first_passing(lambda numbers: leaves(image(numbers), wanted) == rises, start, end)
    if start == stop:
        return None
    (low_end, has_low), (high_end, has_high) = _shorter_end(start, start - 1), _shorter_end(stop - 1, stop)
    return Interval(low_end, high_end, has_low, has_high)


def _first_passing(passes: Callable[[Any], Any], start: int, stop: int) -> int:
    """The first rank from `start` that passes, or else `stop`. All ranks after it must pass too."""
    while start < stop:
        ranks = range(start, stop, -((start - stop) // _PROBES))
        failed = len(ranks) - int(passes(list(map(_number, ranks))).sum())
        start = ranks[failed - 1] + 1 if failed else start
        stop = ranks[failed] if failed < len(ranks) else stop
    return start


def _shorter_end(inside: int, outside: int) -> tuple[float, bool]:
    """An end of an interval as its last number or as the next one, whichever is shorter to write."""
    closed, open_ = _number(inside), _number(outside)
    is_shorter = math.isfinite(closed) and len(repr(open_)) < len(repr(closed))
    return (open_, False) if is_shorter else (closed, True)


def _rank(number: float) -> int:
    """A number's place among all doubles."""
    bits = struct.unpack("Q", struct.pack("d", abs(number)))[0]
    return -bits if number < 0 else bits


def _number(rank: int) -> float:
    return math.copysign(struct.unpack("d", struct.pack("Q", abs(rank)))[0], rank)
