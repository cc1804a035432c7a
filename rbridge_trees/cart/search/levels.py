"""The best division of a factor's levels."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import small_step, step
from ...runtime.instructions import lowest_bit
from ..methods import interface as op
from ..methods.interface import AMOUNTS, COUNT, MASS, MOVED, REST, FactorColumn, Floats, NodeScale
from ..records import ABSENT, LEFT, RIGHT
from .bounds import may_reach, rounding_bound
from .scan import Best, Search, consider, no_candidate, open_search

MAX_SUBSET_LEVELS = 32


def best_levels(
    method: Any, factor: FactorColumn, scale: NodeScale, job: Any, to_beat: float, sides: NDArray[np.int8]
) -> float:
    """Write each level's side and return the gain. Returns 0 if it is sure not to be above `to_beat`."""
    additions = len(factor.order) + level_additions(method, len(factor.sums))
    search = open_search(
        method, factor.order, rounding_bound(scale, additions, job.least_mass * job.minbucket)
    )
    total_levels(method, factor, search.centre)
    best = divide_levels(method, factor.sums, factor.level_order, search, job, job.minbucket, to_beat, sides)
    return best.score - search.unsplit_score if best.at >= 0 else 0.0


@small_step
def level_additions(method: Any, n_levels: int) -> int:
    """The most times that `divide_levels` adds to a running total."""
    return 1 << min(n_levels, MAX_SUBSET_LEVELS) if op.channels(method) > 2 else n_levels


@step
def divide_levels(
    method: Any,
    sums: Floats,
    level_order: NDArray[np.int64],
    search: Search,
    job: Any,
    minbucket: int,
    to_beat: float,
    sides: NDArray[np.int8],
) -> Best:
    """Write each level's side, given the levels' sums and a tally in which none has moved.

    With up to two classes, levels move in order of rank. With more, every subset is visited, in Gray-code
    order so that one level moves at a time.
    """
    by_subsets, n = op.channels(method) > 2, 0.0
    n_moving = 0
    for level in range(len(sums)):
        n += sums[level, COUNT]
        sides[level] = RIGHT if sums[level, COUNT] else ABSENT
        if sums[level, COUNT] and not (by_subsets and level == len(sums) - 1):  # R never moves that one.
            level_order[n_moving] = level
            n_moving += 1
    moving = level_order[:n_moving]
    if not by_subsets:
        sort_by_rank(method, sums, moving)

    tally, best = method.cases.tally, no_candidate(search, to_beat)
    moved, rest, moved_rows = 0.0, search.mass, 0.0
    for turn in range(1, 1 << n_moving if by_subsets else n_moving):
        which = lowest_bit(turn) if by_subsets else turn - 1
        sign = 1.0 if _has_moved(which, turn, by_subsets) else -1.0
        level_sums = sums[moving[which]]
        for channel in range(op.channels(method)):
            tally[channel, MOVED] += sign * level_sums[AMOUNTS + channel]
            tally[channel, REST] -= sign * level_sums[AMOUNTS + channel]
        moved, rest = moved + sign * level_sums[MASS], rest - sign * level_sums[MASS]
        moved_rows += sign * level_sums[COUNT]
        if minbucket <= moved_rows <= n - minbucket and may_reach(method, moved, rest, best.cutoff):
            best = consider(method, search, best, turn, moved, rest, True)
        if which == 16 and job.cancelled:  # Level 16 moves once in 131,072 turns.
            break
    if best.at < 0:
        return best

    if by_subsets:
        # R marks a level of no mass, as under a prior of 0, absent until it first moves.
        for level in range(len(sums)):
            if sums[level, MASS] == 0:
                sides[level] = ABSENT
    for which in range(n_moving):
        if _has_moved(which, best.at, by_subsets):
            sides[moving[which]] = LEFT
        elif by_subsets and best.at >> which:
            sides[moving[which]] = RIGHT
    if not best.moved_go_left:
        for level in range(len(sums)):
            sides[level] = LEFT + RIGHT - sides[level]
    return best


@small_step
def total_levels(method: Any, factor: FactorColumn, centre: float) -> None:
    sums = factor.sums
    for level in range(len(sums)):
        for k in range(AMOUNTS + op.channels(method)):
            sums[level, k] = 0.0
    op.sum_levels(method, factor, centre)


@small_step
def sort_by_rank(method: Any, sums: Floats, levels: NDArray[np.int64]) -> None:
    """Shell sort. Equal ranks keep the levels' own order."""
    gap = len(levels)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 8 else 1
        for i in range(gap, len(levels)):
            level, at = levels[i], i
            rank = op.level_rank(method, sums[level, AMOUNTS], sums[level, MASS])
            while at >= gap:
                other = levels[at - gap]
                other_rank = op.level_rank(method, sums[other, AMOUNTS], sums[other, MASS])
                if not (other_rank > rank or (other_rank == rank and other > level)):
                    break
                levels[at] = other
                at -= gap
            levels[at] = level


@small_step
def _has_moved(which: int, turn: int, by_subsets: bool) -> bool:
    """Whether this level is in the moved group after so many turns."""
    return ((turn ^ (turn >> 1)) >> which) & 1 == 1 if by_subsets else which < turn
