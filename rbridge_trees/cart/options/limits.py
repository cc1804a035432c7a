"""Which candidates the options allow, and the bounds that keep a tree monotone.

docs/internals.md explains why these bounds hold for every row.
"""

from __future__ import annotations

from collections import namedtuple
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import implements, small_step, step
from ..methods.interface import MOVED, REST, Cases, Floats
from ..search import limits as hook
from ..workspace import GrowingTree
from .values import group_value, group_weight, impose_value, node_value

# One tree's options, and the state of the search in hand.
STATE = np.dtype(
    [
        ("is_monotone", np.int64),  # Whether any predictor has a constraint.
        ("max_leaves", np.int64),  # 0 to grow depth first, without a limit.
        ("max_features", np.int64),  # 0 if nothing is drawn.
        ("cuts_at_random", np.int64),
        ("orders_levels", np.int64),  # Of any factor.
        ("weight_fraction", np.float64),
        ("least_weight", np.float64),  # Of a leaf: that fraction of the root's.
        ("random", np.int64),  # The generator's 32 bits.
        ("sign", np.int64),  # The constraint on the predictor in hand.
        ("lower", np.float64),  # The bounds of the node in hand.
        ("upper", np.float64),
        ("cached_rows", np.int64),  # A branch with no more rows has all its values read ahead.
        ("read_ahead", np.float64),  # Their sum, which keeps the compiler from dropping those reads.
        ("n_leaves", np.int64),
        ("n_untried", np.int64),  # The sizes of `Frontier.untried` and `Frontier.heap`.
        ("n_waiting", np.int64),
    ],
    align=True,
)

PREDICTOR = np.dtype(
    [
        ("sign", np.int64),  # 1 if predictions must rise with it, -1 if they must fall, or 0.
        ("orders_levels", np.int64),  # Whether its levels are ordered by a principal component.
        ("is_drawn", np.int64),  # For the node in hand.
        ("cut_draw", np.int64),  # The random number that places its cut there.
        ("cut", np.float64),  # That cut, for a sorted predictor,
        ("n_below", np.int64),  # and how many entries of its list are below it.
        ("n_open", np.int64),  # How many values from `n_below` on that count may still have.
    ],
    align=True,
)

# What is kept of each node, beside its GROWING_NODE.
NOTE = np.dtype(
    [
        ("lower", np.float64),  # Bounds on its value, and on all those below it.
        ("upper", np.float64),
        ("value", np.float64),  # Within them.
        ("is_pure", np.int64),  # Whether it had no risk before its value was bounded.
        ("n_constant", np.int64),  # How many predictors its ancestors found to be constant.
        ("gain", np.float64),  # Of its primary split.
        ("is_split", np.int64),  # Whether that split is in the tree, and not just waiting for its turn.
    ],
    align=True,
)


class Limits(NamedTuple):
    state: NDArray[Any]  # One STATE.
    predictors: NDArray[Any]  # Of PREDICTOR.


# A method around these is a type of its own to Numba, so it has its own compiled search.
LimitedCases = namedtuple("LimitedCases", (*Cases._fields, "limits"))  # type: ignore[misc]


@implements(hook.takes_part, LimitedCases)
def _takes_part(cases: Any, j: int) -> bool:
    predictor = cases.limits.predictors[j]
    cases.limits.state[0].sign = predictor.sign
    return predictor.is_drawn != 0 and predictor.orders_levels == 0


@implements(hook.allows, LimitedCases)
def _allows(cases: Any, method: Any, centre: float, moved_mass: float, rest_mass: float) -> bool:
    state = cases.limits.state[0]
    if state.least_weight > 0:
        lighter = min(group_weight(method, MOVED, moved_mass), group_weight(method, REST, rest_mass))
        if lighter < state.least_weight:
            return False
    if state.sign == 0:
        return True
    below, above = (
        group_value(method, MOVED, centre, moved_mass),
        group_value(method, REST, centre, rest_mass),
    )
    low, high = (below, above) if state.sign > 0 else (above, below)
    return state.lower <= low <= high <= state.upper


@implements(hook.may_stand_in, LimitedCases)
def _may_stand_in(cases: Any, primary: Any, j: int, surrogate: Any) -> bool:
    """A constrained predictor may only choose between children that are bounded apart in its direction."""
    predictors = cases.limits.predictors
    sign = predictors[j].sign
    return sign == 0 or sign * surrogate.ncat == predictors[primary.variable].sign * primary.ncat


@step
def bound_children(method: Any, tree: GrowingTree, notes: NDArray[Any], k: int) -> None:
    """They inherit the node's bounds. A constrained split also parts them, midway between their values."""
    node, note = tree.nodes[k], notes[k]
    for child in (node.left, node.right):
        value = node_value(method, tree.values[child])
        notes[child].value = value if value == value else note.value  # A child may have no mass.
        notes[child].lower, notes[child].upper = note.lower, note.upper
    primary = tree.splits[node.first_split]
    direction = method.cases.limits.predictors[primary.variable].sign * primary.ncat
    if direction:
        left, right = notes[node.left], notes[node.right]
        middle = _within(left.value / 2 + right.value / 2, note)
        if direction < 0:  # The left child is the lower.
            left.upper = right.lower = middle
        else:
            left.lower = right.upper = middle
    for child in (node.left, node.right):
        settle_value(method, tree.values[child], tree.nodes[child], notes[child])


@step
def settle_value(method: Any, values: Floats, node: Any, note: Any) -> None:
    note.value = _within(note.value, note)
    impose_value(method, values, node, note.value)


@small_step
def _within(value: float, note: Any) -> float:
    return min(max(value, note.lower), note.upper)
