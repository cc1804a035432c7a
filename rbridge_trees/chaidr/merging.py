"""Merging one predictor's categories, in each node of a level, into its candidate split there."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.compiling import flag, kernel, signed, small_step, step
from .control import ChaidControl
from .grouping import (
    ABSENT,
    Grouping,
    add_category,
    chain_groups,
    join,
    pair_p,
    place_of,
    start_apart,
    take_categories,
    test_groups,
    total_group,
)
from .pairs import Pairs, most_alike_pair, score_pairs
from .resplitting import resplit

_ROUNDS_PER_CATEGORY = 10
_NO_GROUP = -1
_TestedPair = tuple[float, int, int]  # p, and the two groups.

# A predictor's candidate split is tested as merged, and again once its groups have reached `min_child`.
AS_MERGED, AS_SIZED = range(2)
CANDIDATE = np.dtype(
    [
        ("groups", np.int64),  # 0 if there is no split.
        ("p", np.float64),
        ("statistic", np.float64),
        ("df", np.float64),
        ("error_df", np.float64),  # The F test's; otherwise 0.
        ("categories", np.int64),  # How many the node holds.
        ("floating", np.bool_),  # Whether one of them is an ordinal predictor's missing.
        ("unconverged", np.bool_),  # Whether some fit of expected counts in this stage reached `max_iter`.
        ("cycled", np.bool_),  # Whether merging and resplitting undid each other until the rounds ran out.
    ],
    align=True,
)
PREDICTOR = np.dtype(
    [
        ("first", np.int64),  # Its first code's place in the tables.
        ("ncat", np.int64),
        ("ordinal", np.bool_),
        ("floats", np.bool_),  # Whether its last code is an ordinal predictor's missing.
    ],
    align=True,
)


class Rules(NamedTuple):
    """The settings that merging needs, in a form that kernels take."""

    exhaustive: bool
    alpha_merge: float
    alpha_resplit: float | None  # `alpha_split_merge`. With None, resplitting is not even compiled.
    alpha_split: float
    min_segment: float  # 0 for no limit.
    min_child: float


def merge_rules(control: ChaidControl, method: str) -> Rules:
    exhaustive = method == "exhaustive"
    alpha_resplit = control.alpha_split_merge if control.resplit and not exhaustive else None
    sizes = (control.min_segment or 0.0, control.min_child)
    return Rules(exhaustive, control.alpha_merge, alpha_resplit, control.alpha_split, *sizes)


@kernel
def merge_categories(
    rules: Rules,
    grouping: Grouping,
    pairs: Pairs,
    nodes: Any,
    tables: NDArray[np.float64],
    predictors: Any,
    candidates: Any,
    all_places: NDArray[np.int16],
    turn: int,
    turns: int,
) -> None:
    """Fill in `candidates[predictor, node, stage]`, zeros at first, and `all_places[node, first + code]`.

    `predictors` are of PREDICTOR. A code's totals are `tables[node, first + code]`.
    Threads take the pairs of a predictor and a node in turn, and this is one thread's share.
    """
    state, slots, test = grouping.state, grouping.slots, grouping.tester.test
    for task in range(turn, len(predictors) * len(nodes), turns):
        at, node = task // len(nodes), task % len(nodes)
        first, ncat = predictors[at].first, predictors[at].ncat
        places = all_places[node][first : first + ncat]
        categories = take_categories(grouping, tables[node][first:], places)
        if categories < 2 or test.cancelled:
            continue
        state.ordinal, floating = predictors[at].ordinal, predictors[at].floats and places[-1] != ABSENT
        test.weighted, test.unconverged, state.categories = nodes[node].weighted, False, categories - floating
        start_apart(grouping)
        candidates[at, node, AS_MERGED].cycled = _merge_alike(rules, grouping, pairs, rules.alpha_resplit)
        if floating:
            _place_missing(grouping)
        for stage in range(2):
            before = state.groups
            _absorb(grouping, rules.min_segment if stage == AS_MERGED else rules.min_child, floating)
            found = candidates[at, node, stage]
            found.groups = state.groups if state.groups >= 2 else 0
            if found.groups and (stage == AS_MERGED or state.groups < before):
                found.statistic, found.df, found.error_df, found.p = test_groups(grouping)
            found.categories, found.floating, found.unconverged = categories, floating, test.unconverged
            if not found.groups or found.p > rules.alpha_split:  # No adjustment lowers p, so this is final.
                break
        for code in range(ncat if state.groups else 0):
            if places[code] != ABSENT:  # So far it is the category's number.
                places[code] = place_of(grouping, slots[places[code]].group)


@step
def _merge_alike(rules: Rules, grouping: Grouping, pairs: Pairs, alpha_resplit: float | None) -> bool:
    """Merge the most alike pair while it is alike enough. Return whether the rounds ran out first.

    Exhaustive CHAID merges down to two groups, and then goes back to the most significant grouping.
    """
    state, scratch = grouping.state, grouping.scratch
    if state.groups <= 2:
        return False
    for group in range(state.groups):
        score_pairs(grouping, pairs, group, flag(False))
    best_p, best_merges = math.inf, 0
    for merges in range(_ROUNDS_PER_CATEGORY * state.categories):
        overall_p = test_groups(grouping)[3] if rules.exhaustive else 1.0
        if overall_p < best_p:
            best_p, best_merges = overall_p, merges
        if state.groups <= 2 or grouping.tester.test.cancelled:
            break
        first, second, p = most_alike_pair(grouping, pairs, -1.0 if rules.exhaustive else rules.alpha_merge)
        if rules.exhaustive:
            scratch[merges].merged_first, scratch[merges].merged_second = first, second
        elif not p > rules.alpha_merge:
            break
        merged = join(grouping, first, second)
        if alpha_resplit is not None and resplit(grouping, pairs, merged, alpha_resplit):
            continue
        if state.groups > 2:
            score_pairs(grouping, pairs, merged, flag(True))
    else:
        return state.groups > 2
    if rules.exhaustive:
        start_apart(grouping)
        for merge in range(best_merges):
            join(grouping, scratch[merge].merged_first, scratch[merge].merged_second)
    return False


@step
def _place_missing(grouping: Grouping) -> None:
    """Missing joins the group most like it, unless the split is more significant with missing alone."""
    state, slots = grouping.state, grouping.slots
    missing = state.categories
    state.categories += 1
    add_category(grouping, missing)
    p_alone = test_groups(grouping)[3]
    best = (-1.0, slots[0].listed, missing)
    for place in range(state.groups - 1):
        best = _more_alike(grouping, best, slots[place].listed, missing)
    partner = best[1]
    join(grouping, partner, missing)
    if test_groups(grouping)[3] > p_alone:
        add_category(grouping, missing)
        total_group(grouping, partner)


@step
def _absorb(grouping: Grouping, limit: float, floating: bool) -> None:
    """Merge away the groups with fewer cases than `limit`. If one of the last two has, leave no groups."""
    state, slots = grouping.state, grouping.slots
    while state.groups >= 2 and not grouping.tester.test.cancelled:
        small = slots[0].listed
        for place in range(1, state.groups):
            if slots[slots[place].listed].cases < slots[small].cases:
                small = slots[place].listed
        if slots[small].cases >= limit:
            return
        if state.groups == 2:
            state.groups = 0
            return
        missing_group = slots[state.categories - 1].group if floating else _NO_GROUP
        _, first, second = _most_alike_with(grouping, small, missing_group)
        join(grouping, first, second)
        chain_groups(grouping)


@small_step
def _most_alike_with(grouping: Grouping, group: int, missing_group: int) -> _TestedPair:
    """The first pair with the largest p among those that hold `group`. `missing_group` may pair with any."""
    state, slots = grouping.state, grouping.slots
    best, previous, passed = (-1.0, group, group), signed(_NO_GROUP), False
    for place in range(state.groups):
        other = slots[place].chained
        if state.ordinal:
            if other != missing_group:
                if previous != _NO_GROUP and group in (previous, other):
                    best = _more_alike(grouping, best, previous, other)
                previous = other
        elif other == group:
            passed = True
        else:
            best = _more_alike(grouping, best, group if passed else other, other if passed else group)
    for place in range(state.groups if missing_group != _NO_GROUP else 0):
        other = slots[place].listed
        if other != missing_group and group in (missing_group, other):
            best = _more_alike(grouping, best, missing_group, other)
    return best


@step
def _more_alike(grouping: Grouping, best: _TestedPair, first: int, second: int) -> _TestedPair:
    p = pair_p(grouping.tester, first, second)
    return (p, first, second) if p > best[0] else best
