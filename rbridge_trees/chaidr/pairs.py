"""Finding the two groups that are most alike, with each pair tested once."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.compiling import small_step, step
from .ceilings import p_ceiling
from .grouping import Grouping, pair_p, place_of
from .tester import ANOVA, PEARSON

_PAIR = np.dtype([("p", np.float64), ("exact", np.bool_)])  # Unless `exact`, p is an upper bound.


class Pairs(NamedTuple):
    """Each pair's p. Where a bound is cheaper, p is exact only for a pair that may be the most alike."""

    bounds: Any  # Of _PAIR, by first and second group. An ordinal group is first in one pair only.
    highest: NDArray[np.float64]  # By group: no pair in which it is first has a larger p.


def new_pairs(most_groups: int, most_nominal_groups: int) -> Pairs:
    return Pairs(np.empty((most_groups, most_nominal_groups), _PAIR), np.empty(most_groups))


@step
def score_pairs(grouping: Grouping, pairs: Pairs, group: int, with_all: bool) -> None:
    """Test a new group with all that it may join, or else only with those after it in the chain."""
    slots, test = grouping.slots, grouping.tester.test
    # Past two classes, an ordinal predictor has too few pairs to gain by a bound on Pearson's p.
    is_worth_bounding = test.classes == 2 or not grouping.state.ordinal
    exact = not (test.kind == ANOVA or (test.kind == PEARSON and not test.first_weight and is_worth_bounding))
    place = 0
    while slots[place].chained != group:
        place += 1
    start = max(place - 1, 0) if grouping.state.ordinal else 0
    pairs.highest[group] = -1.0
    for other_place in range(start if with_all else place, _partners_end(grouping, place)):
        if other_place != place and not grouping.tester.test.cancelled:
            first, second = slots[min(place, other_place)].chained, slots[max(place, other_place)].chained
            pair = _pair(grouping, pairs, first, second)
            if exact:
                pair.p = _p_in_list_order(grouping, first, second)
            else:
                pair.p = p_ceiling(grouping.tester, first, second)
            pair.exact = exact
            pairs.highest[first] = max(pairs.highest[first], pair.p)


@step
def most_alike_pair(grouping: Grouping, pairs: Pairs, floor: float) -> tuple[int, int, float]:
    """The first pair with the largest p, and that p. If no p is above `floor`, any pair and some such p."""
    slots, highest = grouping.slots, pairs.highest
    while True:
        place, top = 0, highest[slots[0].chained]
        for other_place in range(1, grouping.state.groups - 1):
            if highest[slots[other_place].chained] > top:
                place, top = other_place, highest[slots[other_place].chained]
        first, second = slots[place].chained, slots[place + 1].chained
        p = _pair(grouping, pairs, first, second).p
        for other_place in range(place + 2, _partners_end(grouping, place)):
            other = slots[other_place].chained
            if pairs.bounds[first, other].p > p:
                second, p = other, pairs.bounds[first, other].p
        pair = _pair(grouping, pairs, first, second)
        if pair.p < highest[first]:
            highest[first] = pair.p
        elif pair.exact or pair.p <= floor or grouping.tester.test.cancelled:
            return first, second, pair.p
        else:
            pair.p = _p_in_list_order(grouping, first, second)
            pair.exact = True


@small_step
def _p_in_list_order(grouping: Grouping, first: int, second: int) -> float:
    """The two rows' order affects R's rounding, and resplitting can put an ordinal's list out of order."""
    if grouping.state.ordinal and place_of(grouping, first) > place_of(grouping, second):
        first, second = second, first
    return pair_p(grouping.tester, first, second)


@small_step
def _partners_end(grouping: Grouping, place: int) -> int:
    """One past the last place in the chain with which this one may merge."""
    return min(place + 2, grouping.state.groups) if grouping.state.ordinal else grouping.state.groups


@small_step
def _pair(grouping: Grouping, pairs: Pairs, first: int, second: int) -> Any:
    return pairs.bounds[first, 0 if grouping.state.ordinal else second]
