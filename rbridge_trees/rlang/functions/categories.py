"""R's functions that sort values into categories: `factor`, `cut` and `%in%`."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from ..columns.factors import as_factor, factor_vector, positions_in, python_values
from ..columns.vectors import Kind, Vector, recode
from .conversions import MAX_SEQUENCE
from .operators import MOMENTS, Floats, numbers, read_moments, scalar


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


def factor(
    x: Vector,
    levels: Vector | None = None,
    labels: Vector | None = None,
    exclude: Vector | None = None,
    ordered: Vector | None = None,
) -> Vector:
    if exclude is not None:  # In R it also makes NA a level.
        raise ValueError('exclude is not supported. Give levels, or use ifelse(is.na(x), "missing", x).')
    found = as_factor(x).without_unused_levels()
    codes, declared = found.values, dict(zip(found.levels, found.labels, strict=True))
    if levels is not None:
        declared = _declared_levels(x.kind, declared, levels)
        codes = recode(codes, positions_in(list(declared), found.levels))
    kind: Kind = "ordered" if scalar(ordered, "ordered", x.kind == "ordered") else "factor"
    if labels is None:
        return factor_vector(kind, codes, list(declared.values()), list(declared))
    if len(labels) == 1 and len(declared) != 1:
        stem = _spellings(labels)[0]
        return factor_vector(kind, codes, [f"{stem}{i + 1}" for i in range(len(declared))])
    return _labelled(kind, codes, len(declared), labels)


def _declared_levels(kind: Kind, present: dict[str, Any], levels: Vector) -> dict[str, Any]:
    """The label of each level given. Numbers take the column's type: R's `c(0, 1)` is always double."""
    levels = levels.take(~levels.missing())
    if kind == "integer" and levels.kind == "numeric" and (levels.values % 1 == 0).all():
        levels = Vector("integer", levels.values)
    given = as_factor(levels)
    if len(np.unique(given.values)) < len(given):
        raise ValueError("a level is given twice.")
    are_doubles = kind == "numeric" and not levels.has_levels
    labels = [float(label) if are_doubles else label for label in given.labels]
    if present and given.levels and set(given.levels) <= present.keys():
        labels = [present[level] for level in given.levels]
    return {given.levels[code]: labels[code] for code in given.values.tolist()}


def relevel(x: Vector, ref: Vector) -> Vector:
    if x.kind != "factor":
        raise TypeError("it needs unordered categories. Use factor() first.")
    wanted = positions_in(x.levels, _spellings(ref)) if ref.has_levels else [int(scalar(ref, "ref", 1)) - 1]
    if len(wanted) != 1 or not 0 <= wanted[0] < len(x.levels):
        raise ValueError("ref must be one of the levels.")
    order = wanted + [code for code in range(len(x.levels)) if code != wanted[0]]
    codes = recode(x.values, np.argsort(order).tolist())
    return factor_vector("factor", codes, [x.labels[i] for i in order], [x.levels[i] for i in order])


def _labelled(kind: Kind, codes: Any, count: int, labels: Vector) -> Vector:
    if len(labels) != count or labels.missing().any():
        raise ValueError(f"there are {count} levels, so labels needs {count} values, none of them NA.")
    own = python_values(labels)
    if labels.kind == "numeric" and all(label.is_integer() for label in own):
        own = list(map(int, own))  # R reads c(0, 1) as doubles, where a user means whole numbers.
    return factor_vector(kind, codes, own, [str(level) for level in _spellings(labels)])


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
    closed_right = bool(scalar(right, "right", True))
    closed_ends = bool(scalar(include_lowest, "include.lowest", False))
    count = len(edges) - 1
    codes = np.searchsorted(edges, values, "left" if closed_right else "right") - 1
    if closed_ends:
        codes[values == edges[0]], codes[values == edges[-1]] = 0, count - 1
    codes[codes == count] = -1
    kind: Kind = "ordered" if scalar(ordered_result, "ordered_result", False) else "factor"
    if labels is None:
        digits = int(min(max(scalar(dig_lab, "dig.lab", 3), 1), 22))
        return factor_vector(kind, codes, _interval_names(edges, digits, closed_right, closed_ends))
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
    shown = [" Inf" if text == "Inf" and shown[0] == "-Inf" else text for text in shown]
    names = [f"({a},{b}]" if closed_right else f"[{a},{b})" for a, b in itertools.pairwise(shown)]
    if closed_ends:
        end = 0 if closed_right else -1
        names[end] = f"[{names[end][1:-1]}]"
    return names
