"""Exact quantiles of columns in parts, without sorting a whole column.

Each piece keeps its own distinct values in order. A pass asks for the mass up to some trial edges. The next
pass divides only the ranges that hold a wanted quantile, until each of those is one value.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .parts import Arrays, Kept

Floats = NDArray[np.float64]

_MOST_EDGES = 1 << 18  # In a pass, over all the columns.
_FEWEST_STEPS, _MOST_STEPS = 8, 4096  # Into which a pass divides a range.


class Ranges(NamedTuple):
    """A column's values, as ranges in rising order."""

    highs: Floats  # The largest value of each.
    cumulative: NDArray[np.int64]  # The mass up to it.


Wanted = Callable[[Ranges], NDArray[np.intp]]  # The places of the ranges that must be single values.


class _Reached(NamedTuple):
    """For each edge. Where there is no such value, it is NaN."""

    mass: NDArray[np.int64]  # Of the values up to it.
    last: Floats  # The largest of those values.
    following: Floats  # The smallest value above it.


def distinct_values(values: Floats, mass: NDArray[np.int64] | None = None) -> Ranges:
    """Of values in memory, but for NaN. Masses are whole numbers, so that no order of adding can matter."""
    known = ~np.isnan(values)
    if mass is None:
        values = np.sort(values[known])
        running = np.arange(1, len(values) + 1)
    else:
        order = np.argsort(values := values[known])
        values, running = values[order], mass[known][order].cumsum()
    is_last = values != np.append(values[1:], np.nan)
    return Ranges(values[is_last], running[is_last])


def as_arrays(columns: Mapping[int, Ranges]) -> Arrays:
    """What a piece keeps of its `distinct_values`, for `narrowed`."""
    arrays: Arrays = {}
    for key, (values, cumulative) in columns.items():
        arrays[f"values {key}"] = np.concatenate([[np.nan], values, [np.nan]])
        arrays[f"mass {key}"] = np.append(0, cumulative)
    return arrays


def narrowed(kept: Kept, wanted: Mapping[int, Wanted], label: str) -> dict[int, Ranges]:
    """Each column's ranges, once those that are wanted are single values."""
    found: dict[int, Ranges] = {}
    settled = dict.fromkeys(wanted, np.array([-np.inf, np.inf]))  # Edges that every later pass needs.
    unsettled = {key: ends[None] for key, ends in settled.items()}  # The two ends of each range to divide.
    while unsettled:
        steps = int(np.clip(_MOST_EDGES // sum(map(len, unsettled.values())), _FEWEST_STEPS, _MOST_STEPS))
        edges = {key: np.union1d(settled[key], _divided(ends, steps)) for key, ends in unsettled.items()}
        unsettled = {}
        for key, (mass, last, following) in kept.total(partial(_reach, edges), _add, label).items():
            starts = np.flatnonzero((last != np.append(np.nan, last[:-1])) & ~np.isnan(last))
            highs, lows = last[starts], np.where(starts > 0, following[starts - 1], -np.inf)
            found[key] = Ranges(highs, mass[starts])
            places = wanted[key](found[key]) if len(highs) else starts
            settled[key] = np.concatenate([[-np.inf, np.inf], highs[places], highs[places[places > 0] - 1]])
            if len(wide := np.unique(places[lows[places] < highs[places]])):
                unsettled[key] = np.column_stack([lows[wide], highs[wide]])
    return found


def _divided(ends: Floats, steps: int) -> Floats:
    """Edges that part each range evenly among the doubles, so that any scale takes only a few passes."""
    lows, highs = ranks_of(ends).T[:, :, None]
    widths = (highs - lows).view(np.uint64)
    offsets = (widths // np.uint64(steps) + np.uint64(1)) * np.arange(steps, dtype=np.uint64)
    return _reordered(lows + np.minimum(offsets, widths).view(np.int64)).view(np.float64).ravel()


def ranks_of(values: Floats) -> NDArray[np.int64]:
    """Each double's place among all doubles. A gap between two may need all the bits of a uint64."""
    return _reordered((values + 0.0).view(np.int64))


def _reordered(bits: NDArray[np.int64]) -> NDArray[np.int64]:
    """From doubles' bits to whole numbers in the same order, or back."""
    return bits ^ ((bits >> 63) & np.iinfo(np.int64).max)


def _reach(edges: Mapping[int, Floats], arrays: Arrays) -> dict[int, _Reached]:
    found = {}
    for key, own in edges.items():
        values = arrays[f"values {key}"]
        count = np.searchsorted(values[1:-1], own, side="right")
        found[key] = _Reached(arrays[f"mass {key}"][count], values[count], values[count + 1])
    return found


def _add(one: dict[int, _Reached], other: dict[int, _Reached]) -> dict[int, _Reached]:
    return {
        key: _Reached(a.mass + b.mass, np.fmax(a.last, b.last), np.fmin(a.following, b.following))
        for (key, a), b in zip(one.items(), other.values(), strict=True)
    }
