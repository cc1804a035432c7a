"""The search for least absolute error. A median does not follow from totals, so no bound screens it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import signed, small_step, step
from ..methods.absolute import Absolute
from ..methods.interface import (
    AMOUNTS,
    COUNT,
    MASS,
    MOVED,
    REST,
    FactorColumn,
    Floats,
    NodeScale,
    Positions,
    SortedColumn,
    weight_at,
)
from ..methods.medians import RESOLUTION, measure_groups, sort_by_rank
from ..records import ABSENT, LEFT, RIGHT
from .limits import allows
from .scan import value_at, values_differ


def best_median_cut(
    method: Absolute,
    column: SortedColumn,
    sums: Floats,
    scale: NodeScale,
    rounding: Any,
    minbucket: int,
    to_beat: float,
    split: Any,
) -> float:
    n = len(column.order)
    if n < 2 * minbucket or not values_differ(column, 0, n - 1):
        return 0.0
    _find_gains(method, column.order)
    best, unit = 0.0, _gain_step(scale)
    for i in range(minbucket - 1, n - minbucket):
        if method.gains[i] > best + unit and values_differ(column, i, i + 1) and _is_allowed(method, i):
            best, split.ncat = method.gains[i], -1 if _moved_go_left(method, i) else 1
            split.index = (value_at(column, i) + value_at(column, i + 1)) / 2
    return np.rint(best / unit) * unit


def best_median_levels(
    method: Absolute,
    factor: FactorColumn,
    scale: NodeScale,
    job: Any,
    to_beat: float,
    sides: NDArray[np.int8],
) -> float:
    """The levels move in the order of their medians, by each output in turn."""
    best, unit, n = 0.0, _gain_step(scale), len(factor.order)
    if n < 2 * job.minbucket:
        return 0.0
    for j in range(len(method.place)):
        levels = factor.level_order[: _order_levels(method, factor, j)]
        ends, count, n_moved, moved_side = factor.counts[:, 0], 0, 0, LEFT
        for level in levels:
            ends[level], count = count, count + signed(factor.sums[level, COUNT])
        for position in factor.order:
            method.grouped[ends[factor.level_at[position]]] = position
            ends[factor.level_at[position]] += 1
        _find_gains(method, method.grouped[:n])
        for k, level in enumerate(levels):
            i = ends[level] - 1
            if (
                job.minbucket <= i + 1 <= n - job.minbucket
                and method.gains[i] > best + unit
                and _is_allowed(method, i)
            ):
                best, n_moved, moved_side = (
                    method.gains[i],
                    k + 1,
                    LEFT if _moved_go_left(method, i) else RIGHT,
                )
        if n_moved:
            for level in range(len(factor.sums)):
                sides[level] = ABSENT
            for k, level in enumerate(levels):
                sides[level] = moved_side if k < n_moved else LEFT + RIGHT - moved_side
    return np.rint(best / unit) * unit


@step
def _order_levels(method: Absolute, factor: FactorColumn, j: int) -> int:
    """List the levels that occur by their lower median and then their mean, and return their number."""
    cases, sums, levels, count = method.cases, factor.sums, factor.level_order, 0
    for level in range(len(sums)):
        sums[level, MASS] = sums[level, COUNT] = sums[level, AMOUNTS] = 0.0
    for position in factor.order:
        level, weight = factor.level_at[position], weight_at(cases, position)
        sums[level, MASS] += weight
        sums[level, COUNT] += 1.0
        sums[level, AMOUNTS] += method.value[j, method.place[j, position]] * weight
    for level in range(len(sums)):
        sums[level, AMOUNTS] /= sums[level, MASS]  # Now the mean,
        sums[level, MASS] *= 0.5 - RESOLUTION  # and the weight that is still to pass before the median.
    sort_by_rank(method.ranking, j, cases.y, factor.order)
    latest, first_equal = np.nan, 0
    for position in method.ranking.rising[: len(factor.order)]:
        level = factor.level_at[position]
        sums[level, MASS] -= weight_at(cases, position)
        if sums[level, MASS] <= 0:
            sums[level, MASS], median, at = np.inf, method.value[j, method.place[j, position]], count
            latest, first_equal = median, first_equal if median == latest else count
            while at > first_equal and sums[levels[at - 1], AMOUNTS] > sums[level, AMOUNTS]:
                levels[at], at = levels[at - 1], at - 1
            levels[at], count = level, count + 1
    return count


@step
def _find_gains(method: Absolute, order: Positions) -> None:
    """Fill `gains` for the rows in this order. The chain is left with the first output's groups."""
    chain = method.chain
    for i in range(len(order)):
        method.gains[i] = 0.0
    for j in range(len(method.place) - 1, -1, -1):
        for i in range(len(order)):
            chain.places[i] = method.place[j, order[i]]
        whole = 0.0
        for group in range(2):
            whole = measure_groups(chain, method.value[j], method.cases, order, group)
        for i in range(len(order) - 1):
            method.gains[i] += whole - chain.deviations[MOVED, i] - chain.deviations[REST, i]


@small_step
def _is_allowed(method: Absolute, i: int) -> bool:
    """The options read the two medians from the tally."""
    cases, chain = method.cases, method.chain
    cases.tally[0, MOVED], cases.tally[0, REST] = chain.medians[MOVED, i], chain.medians[REST, i]
    return allows(cases, method, 0.0, chain.weights[MOVED, i], chain.weights[REST, i])


@small_step
def _moved_go_left(method: Absolute, i: int) -> bool:
    return method.chain.medians[MOVED, i] <= method.chain.medians[REST, i]


@small_step
def _gain_step(scale: NodeScale) -> float:
    """Cuts often tie. So that the first wins, and not the luckiest in rounding, gains count in whole steps.

    A step is a power of two, so that whole numbers stay whole.
    """
    return math.ldexp(RESOLUTION, math.frexp(scale.score_size)[1])
