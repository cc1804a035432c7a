"""Merging one predictor's categories, in each node of a level, into the split that it offers there."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..rlang.compiling import kernel, small_step, step
from .control import ChaidControl
from .grouping import Grouping, add_category, chain_groups, join, pair_p, test_groups, total_group
from .pairs import Pairs, likeliest_pair, score_pairs

_ROUNDS_PER_CATEGORY = 10
_MOST_TO_RESPLIT = 12  # Categories in a nominal group: it has 2^11 bipartitions.
_NO_GROUP = -1

_RULES = np.dtype(
    [
        (name, float)
        for name in ("alpha_merge", "alpha_split", "alpha_split_merge", "min_segment", "min_child")
    ]
    + [("exhaustive", np.bool_), ("resplit", np.bool_)],
    align=True,
)
# A predictor's offer in a node is assessed as merged, and again once its groups have reached `min_child`.
AS_MERGED, AS_SIZED = range(2)
GROUPS, STATISTIC, DF, ERROR_DF, P = range(5)


def merge_rules(control: ChaidControl, method: str) -> Any:
    alphas = (control.alpha_merge, control.alpha_split, control.alpha_split_merge)
    sizes = (control.min_segment or 0, control.min_child)
    return np.array([(*alphas, *sizes, method == "exhaustive", control.resplit)], _RULES)[0]


@kernel
def merge_categories(
    rules: Any,
    grouping: Grouping,
    pairs: Pairs,
    bounds: NDArray[np.int64],
    floating: NDArray[np.bool_],
    weighted: NDArray[np.bool_],
    offers: NDArray[np.float64],
    places: NDArray[np.int64],
) -> None:
    """Fill `offers[node, stage]`, zeros where there is none, and give each row of the table its child's place.

    A node's categories are the table's rows from `bounds[node]` up to `bounds[node + 1]`. In a `floating`
    node the last of them is an ordinal predictor's missing.
    """
    of, slots = grouping.of, grouping.slots
    for node in range(len(offers)):
        categories = bounds[node + 1] - bounds[node]
        if categories < 2 or grouping.tester.test.cancelled:
            continue
        grouping.tester.test.weighted = weighted[node]
        of.first_row, of.categories, of.groups = bounds[node], categories - floating[node], 0
        for category in range(of.categories):
            add_category(grouping, category)
        _merge_alike(rules, grouping, pairs)
        if floating[node]:
            _place_missing(grouping)
        for stage in range(2):
            before = of.groups
            _absorb(grouping, rules.min_segment if stage == AS_MERGED else rules.min_child, floating[node])
            if of.groups < 2:
                break
            offer = offers[node, stage]
            offer[GROUPS] = of.groups
            if stage == AS_MERGED or of.groups < before:
                offer[STATISTIC], offer[DF], offer[ERROR_DF], offer[P] = test_groups(grouping)
            if offer[P] > rules.alpha_split:  # No adjustment lowers it, so this offer will not be taken.
                break
        for place in range(of.groups):
            slots[slots[place].listed].member = place
        for category in range(categories):
            places[of.first_row + category] = slots[slots[category].group].member


@step
def _merge_alike(rules: Any, grouping: Grouping, pairs: Pairs) -> None:
    """Merge the likeliest pair while it is alike enough or, exhaustively, to the end and then step back."""
    of, slots = grouping.of, grouping.slots
    if of.groups <= 2:
        return
    for group in range(of.groups):
        score_pairs(grouping, pairs, group, np.bool_(False))
    best_p, best_merges = math.inf, 0
    for merges in range(_ROUNDS_PER_CATEGORY * of.categories):
        overall_p = test_groups(grouping)[3] if rules.exhaustive else 1.0
        if overall_p < best_p:
            best_p, best_merges = overall_p, merges
        if of.groups <= 2 or grouping.tester.test.cancelled:
            break
        first, second, p = likeliest_pair(grouping, pairs)
        if rules.exhaustive:
            slots[merges].first, slots[merges].second = first, second
        elif not p > rules.alpha_merge:
            break
        merged = join(grouping, first, second)
        if not (rules.resplit and not rules.exhaustive and _resplit(grouping, pairs, merged, rules)):
            score_pairs(grouping, pairs, merged, np.bool_(True))
    if rules.exhaustive:
        of.groups = 0
        for category in range(of.categories):
            add_category(grouping, category)
        for merge in range(best_merges):
            join(grouping, slots[merge].first, slots[merge].second)


@step
def _resplit(grouping: Grouping, pairs: Pairs, group: int, rules: Any) -> bool:
    """Part a group in two where that is significant: the first part keeps its place, the second goes last."""
    of, slots = grouping.of, grouping.slots
    members = total_group(grouping, group)
    if members < 3 or (members > _MOST_TO_RESPLIT and not of.ordinal):
        return False
    for i in range(members):
        slots[i].first = slots[i].member
    one, other = of.categories, of.categories + 1
    best_p, best_size, best_mask = math.inf, 0, 0
    for size in range(1, members if of.ordinal else members // 2 + 1):
        # The first member is the mask's top bit, so that counting down lists the parts in lexical order.
        lowest = 1 << (members - 1) if 2 * size == members else 0
        for mask in range(0 if of.ordinal else (1 << members) - 1, -1 if of.ordinal else lowest - 1, -1):
            if of.ordinal or _bits_set(mask) == size:
                _deal(grouping, members, size, mask, one, other)
                p = pair_p(grouping.tester, one, other, True)
                if p < best_p:
                    best_p, best_size, best_mask = p, size, mask
    if not best_p <= rules.alpha_split_merge:
        for i in range(members):
            slots[slots[i].first].group = group
        return False
    for i in range(members - 1, -1, -1):
        if _in_first_part(i, members, best_size, best_mask):
            one = slots[i].first
        else:
            other = slots[i].first
    _deal(grouping, members, best_size, best_mask, one, other)
    for place in range(of.groups):
        if slots[place].listed == group:
            slots[place].listed = one
    slots[of.groups].listed = other
    of.groups += 1
    chain_groups(grouping)
    score_pairs(grouping, pairs, other, np.bool_(True))
    score_pairs(grouping, pairs, one, np.bool_(True))
    return True


@step
def _deal(grouping: Grouping, members: int, size: int, mask: int, one: int, other: int) -> None:
    for i in range(members):
        grouping.slots[grouping.slots[i].first].group = (
            one if _in_first_part(i, members, size, mask) else other
        )
    total_group(grouping, one)
    total_group(grouping, other)


@small_step
def _in_first_part(member: int, members: int, size: int, mask: int) -> bool:
    return member < size if mask == 0 else (mask >> (members - 1 - member)) & 1 == 1


@small_step
def _bits_set(mask: int) -> int:
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count


@step
def _place_missing(grouping: Grouping) -> None:
    """Missing joins the group most like it, unless the split is more significant with missing alone."""
    of, slots = grouping.of, grouping.slots
    missing = of.categories
    of.categories += 1
    add_category(grouping, missing)
    p_alone = test_groups(grouping)[3]
    best_p, host = -1.0, slots[0].listed
    for place in range(of.groups - 1):
        p = pair_p(grouping.tester, slots[place].listed, missing, True)
        if p > best_p:
            best_p, host = p, slots[place].listed
    join(grouping, host, missing)
    if test_groups(grouping)[3] > p_alone:
        add_category(grouping, missing)
        total_group(grouping, host)


@step
def _absorb(grouping: Grouping, limit: float, floating: bool) -> None:
    """Merge away the groups that are smaller than `limit`. If two will not do, leave none."""
    of, slots = grouping.of, grouping.slots
    while of.groups >= 2 and not grouping.tester.test.cancelled:
        small = slots[0].listed
        for place in range(1, of.groups):
            if slots[slots[place].listed].size < slots[small].size:
                small = slots[place].listed
        if slots[small].size >= limit:
            return
        if of.groups == 2:
            of.groups = 0
            return
        candidates = _pairs_holding(
            grouping, small, slots[of.categories - 1].group if floating else _NO_GROUP
        )
        best_p, best = -1.0, 0
        for i in range(candidates):
            p = pair_p(grouping.tester, slots[i].first, slots[i].second, True)
            if p > best_p:
                best_p, best = p, i
        join(grouping, slots[best].first, slots[best].second)
        chain_groups(grouping)


@small_step
def _pairs_holding(grouping: Grouping, group: int, floater: int) -> int:
    """List the pairs that `group` may form, and count them. `floater`, missing's group, pairs with any."""
    of, slots = grouping.of, grouping.slots
    count, previous, passed = 0, _NO_GROUP, False
    for place in range(of.groups):
        other = slots[place].chained
        if not of.ordinal:
            passed |= other == group
            slots[count].first, slots[count].second = (group, other) if passed else (other, group)
            count += other != group
        elif other != floater:
            slots[count].first, slots[count].second = previous, other
            count += previous != _NO_GROUP and (previous == group or other == group)
            previous = other
    for place in range(of.groups if floater != _NO_GROUP else 0):
        other = slots[place].listed
        slots[count].first, slots[count].second = floater, other
        count += other != floater and (floater == group or other == group)
    return count
