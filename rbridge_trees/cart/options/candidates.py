"""Splits that R's search does not make: random ones, and those along a principal component of the levels."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import implements, operation, small_step, step
from ..methods import interface as op
from ..methods.absolute import Absolute
from ..methods.anova import Anova
from ..methods.classes import Classes
from ..methods.interface import AMOUNTS, COUNT, MASS, MOVED, REST, FactorColumn, Floats, Positions
from ..methods.poisson import Poisson
from ..methods.several import Several
from ..predictors import Predictors
from ..records import ABSENT, LEFT, RIGHT
from ..search.bounds import RoundingBound
from ..search.levels import sort_by_rank, total_levels
from ..search.primary import searched_rows
from ..search.ranking import offer_split
from ..search.scan import Best, Search, consider, no_candidate, open_search
from ..workspace import GrowingTree, Workspace, data_order, list_of
from .drawing import draw

_MOST_ITERATIONS = 200  # For the principal component,
_SETTLED = 1e-12  # which is found once the cosine of its last turn is so near 1.


class CandidateSpace(NamedTuple):
    """Room for making them."""

    totals: Floats  # Each channel's, over all the node's rows.
    ranks: Floats  # Shaped like the levels' sums, for `sort_by_rank`: a mass of 1, and a score as the amount.
    axes: Floats  # Two rows, with a number for each class: the principal component, and its next estimate.


@operation
def offer_candidates(
    method: Any, predictors: Any, work: Any, room: Any, tree: Any, job: Any, count: int
) -> int:
    """Rank them among the `count` splits that the current node has, and return the new count."""
    raise NotImplementedError


@implements(offer_candidates, Absolute)
def _offer_none(method: Any, predictors: Any, work: Any, room: Any, tree: Any, job: Any, count: int) -> int:
    return count


@implements(offer_candidates, Anova, Classes, Poisson, Several, inline=False)
def _offer_from_totals(
    method: Any,
    predictors: Predictors,
    work: Workspace,
    room: CandidateSpace,
    tree: GrowingTree,
    job: Any,
    count: int,
) -> int:
    limits, node, waiting = method.cases.limits, tree.nodes[job.current], job.n_splits + job.maxcompete + 1
    state, candidate, unit = limits.state[0], tree.splits[waiting], op.gain_per_improvement(method, node.dev)
    whole, tally = open_search(method, data_order(predictors, node), _no_bound()), method.cases.tally
    for k in range(op.channels(method)):
        room.totals[k] = tally[k, REST]
    for j in range(len(predictors.x)):
        facts, about = limits.predictors[j], predictors.about[j]
        if not (facts.is_drawn and (state.cuts_at_random or facts.orders_levels)):
            continue
        state.sign = facts.sign
        order = searched_rows(method.cases, predictors, work, node, j, job.has_zero_weights)
        if len(order) < 2 * job.minbucket:
            continue
        for k in range(op.channels(method)):
            tally[k, MOVED], tally[k, REST] = 0.0, room.totals[k]
        search = whole if len(order) == node.n else open_search(method, order, _no_bound())
        if about.is_sorted:
            n_below = facts.n_below
            if job.has_zero_weights:  # Those rows are in the list, but not in `order`.
                for position in list_of(work, node, j)[: facts.n_below]:
                    n_below -= op.weight_at(method.cases, position) == 0
            if not job.minbucket <= n_below <= len(order) - job.minbucket:
                continue
            best = _score_cut(method, order, n_below, search)
            candidate.ncat, candidate.index = -1 if best.moved_go_left else 1, facts.cut
            gain = best.score - search.unsplit_score
        else:
            space = work.search
            factor = FactorColumn(
                order,
                work.lists[j],
                space.level_sums[: about.n_levels],
                space.level_counts,
                space.level_order,
            )
            gain = _divide_in_order(
                method, factor, search, room, facts.cut_draw, job.minbucket, tree.sides[waiting]
            )
            candidate.ncat = about.n_levels
        if state.cuts_at_random:  # R ignores a tiny improvement, but a random cut may well have one.
            job.largest_improvement = 0.0
        count = offer_split(tree, job, count, j, len(order), gain / unit, about.cost)
    return count


@small_step
def _no_bound() -> RoundingBound:
    return RoundingBound(0.0, 0.0, 0.0, np.inf)


@small_step
def _score_cut(method: Any, order: Positions, below: int, search: Search) -> Best:
    """The cut with so many rows below it. Only the smaller side is summed."""
    n, tally = len(order), method.cases.tally
    fewer = order[:below] if 2 * below <= n else order[below:]
    moved, rest = op.move_rows(method, fewer, search.centre, 0.0, search.mass)
    if 2 * below > n:
        moved, rest = rest, moved
        for k in range(op.channels(method)):
            tally[k, MOVED], tally[k, REST] = tally[k, REST], tally[k, MOVED]
    return _consider(method, search, no_candidate(search, 0.0), below, moved, rest, False)


@small_step
def _consider(
    method: Any, search: Search, best: Best, at: int, moved: float, rest: float, by_level: bool
) -> Best:
    """Subtraction may leave a class a weight just under 0, whose information would be NaN."""
    tally = method.cases.tally
    for k in range(op.channels(method) * op.is_logarithmic(method)):
        tally[k, MOVED], tally[k, REST] = max(tally[k, MOVED], 0.0), max(tally[k, REST], 0.0)
    return consider(method, search, best, at, moved, rest, by_level)


@step
def _divide_in_order(
    method: Any,
    factor: FactorColumn,
    search: Search,
    room: CandidateSpace,
    drawn: int,
    minbucket: int,
    sides: NDArray[np.int8],
) -> float:
    """Write each level's side, and return the gain. Both the order and the cut may be random."""
    state, sums, tally = method.cases.limits.state[0], factor.sums, method.cases.tally
    total_levels(method, factor, search.centre)
    n_present = 0
    for level in range(len(sums)):
        sides[level] = ABSENT
        factor.level_order[n_present] = level
        n_present += sums[level, COUNT] > 0
    present = factor.level_order[:n_present]
    if n_present < 2:
        return 0.0
    if state.cuts_at_random:
        for level in present:
            room.ranks[level, AMOUNTS] = draw(state)
    else:
        _score_levels(method, sums, present, search.mass, room)
    sort_by_rank(method, room.ranks, present)

    best, moved, moved_rows = no_candidate(search, 0.0), 0.0, 0.0
    for turn in range(n_present - 1):
        level_sums = sums[present[turn]]
        for channel in range(op.channels(method)):
            tally[channel, MOVED] += level_sums[AMOUNTS + channel]
            tally[channel, REST] -= level_sums[AMOUNTS + channel]
        moved, moved_rows = moved + level_sums[MASS], moved_rows + level_sums[COUNT]
        is_tried = not state.cuts_at_random or turn == drawn % (n_present - 1)
        if is_tried and minbucket <= moved_rows <= len(factor.order) - minbucket:
            best = _consider(method, search, best, turn, moved, search.mass - moved, True)
    for turn in range(n_present):
        sides[present[turn]] = LEFT if (turn <= best.at) == best.moved_go_left else RIGHT
    return best.score - search.unsplit_score


@small_step
def _score_levels(
    method: Any, sums: Floats, levels: NDArray[np.int64], mass: float, room: CandidateSpace
) -> None:
    """Project each level's class shares on their first principal component, with levels weighted by mass.

    The method is Coppersmith, Hong and Hosking's (1999). Power iteration starts from the level that
    deviates most, and never forms the covariance matrix.
    """
    axis, following, largest = room.axes[0], room.axes[1], -1.0
    for level in levels:
        size = 0.0
        for k in range(len(axis)):
            following[k] = _deviation(method, sums[level], k, mass)
            size += following[k] * following[k] * sums[level, MASS]
        if size > largest:
            largest = size
            _turn_to(following, axis)
    for _ in range(_MOST_ITERATIONS):
        for k in range(len(axis)):
            following[k] = 0.0
        for level in levels:
            score = 0.0
            for k in range(len(axis)):
                score += _deviation(method, sums[level], k, mass) * axis[k]
            room.ranks[level, AMOUNTS] = score
            for k in range(len(axis)):
                following[k] += _deviation(method, sums[level], k, mass) * score * sums[level, MASS] / mass
        if not _turn_to(following, axis) < 1 - _SETTLED:
            break


@small_step
def _deviation(method: Any, level_sums: Floats, k: int, mass: float) -> float:
    """A level's share of a class, less that of all the rows, which are in the tally's REST column."""
    if level_sums[MASS] == 0:
        return 0.0
    share = level_sums[AMOUNTS + k] / level_sums[MASS] - method.cases.tally[k, REST] / mass
    return op.channel_factor(method, k) * share


@step
def _turn_to(direction: Floats, axis: Floats) -> float:
    """Make the axis a unit vector in this direction, or 0. Returns the cosine of the turn, or NaN."""
    length = product = 0.0
    for k in range(len(axis)):
        length, product = length + direction[k] * direction[k], product + direction[k] * axis[k]
    length = math.sqrt(length)
    for k in range(len(axis)):
        axis[k] = direction[k] / length if length else 0.0
    return product / length
