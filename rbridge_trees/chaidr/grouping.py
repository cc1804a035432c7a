"""The groups into which one predictor's categories are gathered, in one node.

Categories are numbered from 0 among those that the node holds, and a group goes by the number of its lowest
member. Groups stand in a list, whose order becomes the children's.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..rlang.arithmetic.sums import ZERO, plus
from ..runtime.compiling import signed, small_step, step
from .significance import Result, run_test
from .tester import ANOVA, COUNT, Tester, record_type

ABSENT = -1  # For a code that no row of the node has.
SPARE_GROUPS = 2  # Room after the real groups, for the two parts that resplitting tries.

_STATE = record_type(
    [
        ("categories", np.int64),  # How many take part so far: a floating missing comes in late.
        ("groups", np.int64),  # How many are in the list.
        ("ordinal", np.bool_),  # Whether only neighbours may merge.
    ]
)
_SLOT = np.dtype(
    [
        ("group", np.int64),  # By category: its group.
        ("listed", np.int64),  # By place in the list: the group there.
        ("chained", np.int64),  # The groups in the order that pairs them: for an ordinal, by lowest code.
        ("cases", np.float64),  # By group: its total freq.
    ]
)
_SCRATCH = np.dtype(
    [
        ("member", np.int64),  # The categories of the group that was last summed.
        ("resplit_member", np.int64),  # The categories of the group that is being resplit.
        ("merged_first", np.int64),  # The pairs that Exhaustive CHAID has merged, in order.
        ("merged_second", np.int64),
    ]
)


class Grouping(NamedTuple):
    state: Any  # One _STATE.
    slots: Any  # Of _SLOT.
    scratch: Any  # Of _SCRATCH.
    table: NDArray[np.float64]  # The totals of each category, laid out as `tester.totals` is.
    tester: Tester  # Its `totals` are the groups'.


def new_grouping(tester: Tester) -> Grouping:
    slots, scratch = np.empty(len(tester.totals), _SLOT), np.empty(len(tester.totals), _SCRATCH)
    state = np.zeros(1, _STATE)[0]
    return Grouping(state, slots, scratch, np.empty_like(tester.totals), tester)


@step
def take_categories(grouping: Grouping, by_code: NDArray[np.float64], numbers: NDArray[np.int16]) -> int:
    """Take in a node's totals, and give each code its category's number or ABSENT. Return their count."""
    count = 0
    for code in range(len(numbers)):
        present = False
        for column in range(by_code.shape[1]):
            grouping.table[count, column] = by_code[code, column]
            present |= by_code[code, column] != 0
        numbers[code] = count if present else ABSENT
        count += present
    return count


@step
def start_apart(grouping: Grouping) -> None:
    """Make each category a group of its own."""
    grouping.state.groups = 0
    for category in range(grouping.state.categories):
        add_category(grouping, category)


@step
def add_category(grouping: Grouping, category: int) -> None:
    """Put a category last in the list, as a group of its own."""
    slots = grouping.slots
    slots[category].group = grouping.scratch[0].member = category
    slots[grouping.state.groups].listed = slots[grouping.state.groups].chained = category
    grouping.state.groups += 1
    _total_members(grouping, category, signed(1))


@step
def total_group(grouping: Grouping, group: int) -> int:
    """Sum a group afresh, in the order of its codes. Return its number of categories."""
    members = signed(0)
    for category in range(grouping.state.categories):
        grouping.scratch[members].member = category
        members += grouping.slots[category].group == group
    _total_members(grouping, group, members)
    return members


@step
def _total_members(grouping: Grouping, group: int, members: int) -> None:
    slots, totals, test = grouping.slots, grouping.tester.totals, grouping.tester.test
    cases = 0.0
    for column in range(totals.shape[1]):
        counts = column == COUNT or (test.kind != ANOVA and column < test.classes)
        total = ZERO
        for i in range(members):
            term = grouping.table[grouping.scratch[i].member, column]
            total = (total[0] + term, 0.0) if counts or i == 0 else plus(total, term)  # Exact either way.
        totals[group, column] = total[0]
        if counts:
            cases += total[0]
    slots[group].cases = cases


@step
def join(grouping: Grouping, first: int, second: int) -> int:
    """Merge two groups into one that stands in the first's place, and return it."""
    slots = grouping.slots
    merged = min(first, second)
    for category in range(grouping.state.categories):
        if slots[category].group == first or slots[category].group == second:
            slots[category].group = merged
    listed = chained = 0
    for place in range(grouping.state.groups):
        group = slots[place].listed
        slots[listed].listed = merged if group == first else group
        listed += group != second
        group = slots[place].chained
        slots[chained].chained = merged if group == first else group
        chained += group != second
    grouping.state.groups -= 1
    total_group(grouping, merged)
    return merged


@step
def chain_groups(grouping: Grouping) -> None:
    """Derive the pairing order from the list."""
    slots = grouping.slots
    for place in range(grouping.state.groups):
        group = slots[place].listed
        while grouping.state.ordinal and place > 0 and slots[place - 1].chained > group:
            slots[place].chained = slots[place - 1].chained
            place -= 1
        slots[place].chained = group


@small_step
def pair_p(tester: Tester, first: int, second: int) -> float:
    tester.rows[0].group = first
    tester.rows[1].group = second
    return run_test(tester, 2)[3]


@small_step
def place_of(grouping: Grouping, group: int) -> int:
    """Where a group stands in the list."""
    place = 0
    while grouping.slots[place].listed != group:
        place += 1
    return place


@small_step
def test_groups(grouping: Grouping) -> Result:
    """`run_test` of all the groups."""
    for place in range(grouping.state.groups):
        grouping.tester.rows[place].group = grouping.slots[place].listed
    return run_test(grouping.tester, grouping.state.groups)
