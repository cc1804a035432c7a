"""R's functions that build vectors or change their kind: `c`, `ifelse`, `factor`, `cut`, `as.numeric`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .factors import as_factor, as_text, factor_vector, positions_in, text_vector
from .maths import common_kind
from .operators import MOMENTS, Floats, common_length, numbers, read_moments, read_number, scalar, truth
from .vectors import LARGEST_INTEGER, SECONDS_PER_DAY, Kind, Vector, per_level, recode

MAX_SEQUENCE = 1_000_000

_TRUTHS = {
    **dict.fromkeys(("TRUE", "true", "True", "T"), 1),
    **dict.fromkeys(("FALSE", "false", "False", "F"), 0),
}


def as_numeric(x: Vector) -> Vector:
    if x.kind == "character":
        return Vector("numeric", per_level(x.values, [read_number(level) for level in x.levels]))
    return Vector("numeric", numbers(x, codes=True))


def as_integer(x: Vector) -> Vector:
    values = np.trunc(as_numeric(x).values)
    return Vector("integer", np.where(np.abs(values) <= LARGEST_INTEGER, values, np.nan))


def as_logical(x: Vector) -> Vector:
    if x.has_levels:
        return Vector("logical", per_level(x.values, [_TRUTHS.get(level, np.nan) for level in x.levels]))
    return Vector("logical", truth(x))


def as_date(x: Vector) -> Vector:
    if x.has_levels:
        return read_moments(x, "date")
    return Vector("date", np.floor(x.values / SECONDS_PER_DAY) if x.kind == "time" else x.values)


def sequence(x: Vector, y: Vector) -> Vector:
    """`x:y`."""
    first, last = scalar(x, "Each end", 0), scalar(y, "Each end", 0)
    values = _steps(first, last, 1 if first <= last else -1)
    return Vector("integer" if first.is_integer() else "numeric", values)


def stepped_sequence(to: Vector, by: Vector | None = None, **start: Vector) -> Vector:
    """`seq`, whose first parameter's name, `from`, is a keyword in Python."""
    if by is None:
        return sequence(start["from"], to)
    last, step = scalar(to, "to", 0), scalar(by, "by", 1)
    values = _steps(scalar(start["from"], "from", 0), last, step)
    return Vector("numeric", np.minimum(values, last) if step > 0 else np.maximum(values, last))


def _steps(first: float, last: float, step: float) -> Floats:
    if step == 0 or not 0 <= (last - first) / step < MAX_SEQUENCE:
        raise ValueError(f"a sequence must reach its end within {MAX_SEQUENCE:,} values.")
    return first + np.arange(int((last - first) / step + 1e-10) + 1, dtype=np.float64) * step


def combine(*vectors: Vector) -> Vector:
    """`c`."""
    if not any(vector.has_levels for vector in vectors):
        return Vector(common_kind(*vectors), np.concatenate([vector.values for vector in vectors]))
    texts = [as_text(vector) for vector in vectors]
    code_of = {level: code for code, level in enumerate(dict.fromkeys(t for v in texts for t in v.levels))}
    codes = [recode(text.values, [code_of[level] for level in text.levels]) for text in texts]
    return text_vector(np.concatenate(codes), list(code_of))


def if_else(test: Vector, yes: Vector, no: Vector) -> Vector:
    """As in R, a factor gives its level numbers, and a date or time its plain number."""
    if common_length(test, yes, no) != len(test):
        raise ValueError("the test must have one value per row.")
    chosen = as_logical(test).values
    yes, no = (v if v.kind not in ("factor", "ordered", *MOMENTS) else as_numeric(v) for v in (yes, no))
    rows = np.arange(len(test))
    places = np.where(chosen == 1, rows % max(1, len(yes)), len(yes) + rows % max(1, len(no)))
    picked = combine(yes, no).take(places).blanked(np.isnan(chosen))
    return picked.without_unused_levels() if picked.has_levels else picked


def is_in(x: Vector, table: Vector) -> Vector:
    """`%in%`, which is never missing: a missing value is in a table that holds NA."""
    if x.kind in MOMENTS and table.has_levels:
        table = read_moments(table, x.kind)
    if x.has_levels or table.has_levels:
        x, wanted = as_factor(x), set(_spellings(table))
        found = np.array([level in wanted for level in (*x.levels, None)]).take(x.values)
    else:
        found = np.isin(x.values, table.values) | (x.missing() & table.missing().any())
    return Vector("logical", found.astype(np.float64))


def _spellings(vector: Vector) -> list[str | None]:
    found = as_factor(vector)
    return [None if code < 0 else found.levels[code] for code in found.values.tolist()]


def _own_values(vector: Vector) -> list[Any]:
    """The Python value of each element. R reads `c(0, 1)` as doubles, where a user means whole numbers."""
    found = as_factor(vector)
    labels = found.labels
    if vector.kind == "numeric" and all(label.is_integer() for label in labels):
        labels = tuple(map(int, labels))
    return [None if code < 0 else labels[code] for code in found.values.tolist()]


def factor(
    x: Vector,
    levels: Vector | None = None,
    labels: Vector | None = None,
    exclude: Vector | None = None,
    ordered: Vector | None = None,
) -> Vector:
    found = as_factor(x).without_unused_levels()
    declared: Sequence[tuple[Any, Any]] = list(zip(found.levels, found.labels, strict=True))
    if levels is not None:
        if x.kind == "integer" and levels.kind == "numeric" and (levels.values % 1 == 0).all():
            levels = Vector("integer", levels.values)  # Or 100000 would not match 1e+05.
        own = dict(declared)
        pairs = zip(_spellings(levels), _own_values(levels), strict=True)
        declared = [(level, own.get(level, label)) for level, label in pairs]
        if len({type(label) for level, label in declared if level is not None}) > 1:
            declared = list(zip(_spellings(levels), _own_values(levels), strict=True))
    left_out = {None, *([] if exclude is None else _spellings(exclude))}
    spellings = [level for level, _ in declared if level not in left_out]
    if len(set(spellings)) < len(spellings):
        raise ValueError("a level is given twice.")
    codes = recode(found.values, positions_in(spellings, found.levels))
    kind: Kind = "ordered" if scalar(ordered, "ordered", x.kind == "ordered") else "factor"
    if labels is None:
        return factor_vector(
            kind, codes, [label for level, label in declared if level not in left_out], spellings
        )
    if len(labels) == 1 and len(spellings) != 1:
        return factor_vector(kind, codes, [f"{_spellings(labels)[0]}{i + 1}" for i in range(len(spellings))])
    return _labelled(kind, codes, len(spellings), labels)


def _labelled(kind: Kind, codes: Any, count: int, labels: Vector) -> Vector:
    if len(labels) != count or labels.missing().any():
        raise ValueError(f"there are {count} levels, so labels needs {count} values, none of them NA.")
    return factor_vector(kind, codes, _own_values(labels), [str(level) for level in _spellings(labels)])


def ordered(x: Vector, **options: Vector) -> Vector:
    return factor(x, **options, ordered=Vector("logical", np.ones(1)))


def cut(
    x: Vector,
    breaks: Vector,
    labels: Vector | None = None,
    include_lowest: Vector | None = None,
    right: Vector | None = None,
    dig_lab: Vector | None = None,
    ordered_result: Vector | None = None,
) -> Vector:
    if x.kind in MOMENTS:
        raise TypeError("it needs numbers. Use as.numeric() on dates and times first.")
    values = numbers(x)
    edges = _even_breaks(values, scalar(breaks, "breaks", 0)) if len(breaks) == 1 else numbers(breaks)
    edges = np.sort(edges[~np.isnan(edges)])
    if len(edges) < 2 or (edges[1:] == edges[:-1]).any():
        raise ValueError("breaks must be two or more distinct numbers.")
    closed_right, closed_ends = (
        bool(scalar(right, "right", True)),
        scalar(include_lowest, "include.lowest", False),
    )
    count = len(edges) - 1
    codes = np.searchsorted(edges, values, "left" if closed_right else "right") - 1
    if closed_ends:
        codes[values == edges[0]], codes[values == edges[-1]] = 0, count - 1
    codes[codes == count] = -1
    kind: Kind = "ordered" if scalar(ordered_result, "ordered_result", False) else "factor"
    if labels is None:
        digits = int(min(max(scalar(dig_lab, "dig.lab", 3), 1), 22))
        return factor_vector(kind, codes, _interval_names(edges, digits, closed_right, bool(closed_ends)))
    if labels.kind == "logical" and labels.values.tolist() == [0]:
        return Vector("integer", np.where(codes < 0, np.nan, codes + 1))
    return _labelled(kind, codes, count, labels)


def _even_breaks(values: Floats, count: float) -> Floats:
    """Equal intervals, with the outer limits moved out by a thousandth of the range."""
    if not 2 <= count <= MAX_SEQUENCE:
        raise ValueError(f"the number of intervals must be between 2 and {MAX_SEQUENCE:,}.")
    low, high = np.fmin.reduce(values, initial=math.nan), np.fmax.reduce(values, initial=math.nan)
    margin = ((high - low) or abs(low) or 1) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, int(count) + 1)
    return np.concatenate([[low - margin], np.linspace(low, high, int(count) + 1)[1:-1], [high + margin]])


def _interval_names(edges: Floats, least_digits: int, closed_right: bool, closed_ends: bool) -> list[str]:
    for digits in range(least_digits, max(12, least_digits) + 1):
        shown = [f"{edge + 0:.{digits}g}".replace("inf", "Inf") for edge in edges.tolist()]
        if len(set(shown)) == len(shown):
            break
    else:
        return [f"Range_{number}" for number in range(1, len(edges))]
    shown = [" Inf" if text == "Inf" else text for text in shown]
    names = [f"({a},{b}]" if closed_right else f"[{a},{b})" for a, b in itertools.pairwise(shown)]
    if closed_ends:
        end = 0 if closed_right else -1
        names[end] = f"[{names[end][1:-1]}]"
    return names
