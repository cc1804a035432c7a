"""Parting a merged group in two again, where the parts differ enough."""

from __future__ import annotations

import math

from ..runtime.compiling import flag, small_step, step
from .grouping import Grouping, chain_groups, pair_p, place_of, total_group
from .pairs import Pairs, score_pairs

_MOST_MEMBERS = 12  # Of a nominal group, which then has 2047 bipartitions.


@step
def resplit(grouping: Grouping, pairs: Pairs, group: int, alpha: float) -> bool:
    """Take the first most significant bipartition: its first part keeps the place, the second goes last."""
    state, slots, scratch = grouping.state, grouping.slots, grouping.scratch
    members = total_group(grouping, group)
    if members < 3 or (members > _MOST_MEMBERS and not state.ordinal):
        return False
    for i in range(members):
        scratch[i].resplit_member = scratch[i].member
    p, part = _best_bipartition(grouping, members)
    if p > alpha:
        for i in range(members):
            slots[scratch[i].resplit_member].group = group
        return False
    one = other = group  # Each part goes by its lowest member.
    for i in range(members - 1, -1, -1):
        if _holds(part, i, members, state.ordinal):
            one = scratch[i].resplit_member
        else:
            other = scratch[i].resplit_member
    _assign_parts(grouping, members, part, one, other)
    slots[place_of(grouping, group)].listed = one
    slots[state.groups].listed = other
    state.groups += 1
    chain_groups(grouping)
    for new_group in (other, one):
        score_pairs(grouping, pairs, new_group, flag(True))
    return True


@step
def _best_bipartition(grouping: Grouping, members: int) -> tuple[float, int]:
    """The smallest p, and its first part: an ordinal group's count of lowest members, or else a bit mask."""
    one, other = grouping.state.categories, grouping.state.categories + 1
    best_p, best_part = math.inf, 0
    for size in range(1, members if grouping.state.ordinal else members // 2 + 1):
        last = first = size
        if not grouping.state.ordinal:
            # The first member is the top bit, so that counting down lists the parts in lexical order.
            first, last = (1 << members) - 1, 1 << (members - 1) if 2 * size == members else 1
        for part in range(first, last - 1, -1):
            if (grouping.state.ordinal or _bits_set(part) == size) and not grouping.tester.test.cancelled:
                _assign_parts(grouping, members, part, one, other)
                p = pair_p(grouping.tester, one, other)
                if p < best_p:
                    best_p, best_part = p, part
    return best_p, best_part


@step
def _assign_parts(grouping: Grouping, members: int, part: int, one: int, other: int) -> None:
    """Give the members of `part` to group `one`, and the rest to `other`."""
    slots, scratch = grouping.slots, grouping.scratch
    for i in range(members):
        slots[scratch[i].resplit_member].group = (
            one if _holds(part, i, members, grouping.state.ordinal) else other
        )
    for group in (one, other):
        total_group(grouping, group)


@small_step
def _holds(part: int, member: int, members: int, ordinal: bool) -> bool:
    return member < part if ordinal else (part >> (members - 1 - member)) & 1 == 1


@small_step
def _bits_set(mask: int) -> int:
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count
