"""Splitting nodes in scikit-learn's order: best first, or depth first with the lower values first.

Nothing is pruned here. `replay.py` then takes the tree through R's growth, which applies `cp`.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import flag, kernel, signed, small_step, step
from .. import growth
from ..lists import Lists, adopt_splits, complete_lists
from ..methods import interface as op
from ..search.primary import find_primary
from ..workspace import GrowingTree, Workspace, list_lengths
from .candidates import CandidateSpace, offer_candidates
from .drawing import draw_predictors, place_cuts, read_ahead
from .limits import bound_children, settle_value
from .values import node_value, node_weight


class Frontier(NamedTuple):
    """Each of these has a row for each node that the tree has room for."""

    notes: NDArray[Any]  # Of NOTE.
    untried: NDArray[np.int64]  # A stack of the nodes that are still to be searched.
    heap: NDArray[np.int64]  # The nodes whose splits wait for their turn, with the greatest gain on top.
    lengths: NDArray[np.uint32]  # Of its lists, for best first: the workspace has those of one path only.


@kernel
def continue_splitting(
    method: Any,
    data: Lists,
    work: Workspace,
    room: CandidateSpace,
    urn: NDArray[np.int64],
    frontier: Frontier,
    tree: GrowingTree,
    jobs: NDArray[Any],
) -> bool:
    """Carry on with `jobs[0]`. Returns True when it is done, and False for more room."""
    job, state, notes = jobs[0], method.cases.limits.state[0], frontier.notes
    if job.n_nodes == 0:
        _start(method, data, work, frontier, tree, job)
    while not job.cancelled and state.n_leaves != state.max_leaves:
        if state.n_untried:
            if not growth.has_room(tree, job):
                return False
            state.n_untried -= 1
            k = job.current = frontier.untried[state.n_untried]
            if not _try(method, data, work, room, urn, notes, tree, job):
                job.reached += tree.nodes[k].n
                continue
            if state.max_leaves:
                _swap_lengths(work, frontier, tree.nodes, k, flag(False))
                _push(frontier, state, k)
                continue
        elif state.n_waiting:
            k = _pop(frontier, state)
            _swap_lengths(work, frontier, tree.nodes, k, flag(True))
        else:
            break
        node, notes[k].is_split = tree.nodes[k], True
        lower = node.right if tree.splits[node.first_split].ncat == 1 else node.left
        frontier.untried[state.n_untried] = node.left + node.right - lower
        frontier.untried[state.n_untried + 1] = lower
        state.n_untried += 2
        state.n_leaves += 1
    return True


@small_step
def _start(
    method: Any, data: Lists, work: Workspace, frontier: Frontier, tree: GrowingTree, job: Any
) -> None:
    state, root, note = method.cases.limits.state[0], tree.nodes[0], frontier.notes[0]
    growth.add_root(work, method, data, tree, job)
    _evaluate(method, data, work, frontier.notes, tree, job, signed(0))
    root.ceiling, note.lower, note.upper, note.n_constant = np.inf, -np.inf, np.inf, 0
    if state.is_monotone:
        note.value = node_value(method, tree.values[0])
        settle_value(method, tree.values[0], root, note)
    state.least_weight = state.weight_fraction * node_weight(method, tree.values[0], root)
    frontier.untried[0], state.n_untried, state.n_waiting, state.n_leaves = 0, 1, 0, 1


@step
def _evaluate(
    method: Any, data: Lists, work: Workspace, notes: NDArray[Any], tree: GrowingTree, job: Any, k: int
) -> None:
    growth.evaluate(work, method, data, tree, job, k)
    notes[k].is_pure, notes[k].is_split = tree.nodes[k].dev == 0, False


@small_step
def _try(
    method: Any,
    data: Lists,
    work: Workspace,
    room: CandidateSpace,
    urn: NDArray[np.int64],
    notes: NDArray[Any],
    tree: GrowingTree,
    job: Any,
) -> bool:
    """Give the current node its splits and its evaluated children, if it has a split."""
    k, state, predictors = job.current, method.cases.limits.state[0], data.predictors
    node, note = tree.nodes[k], notes[k]
    is_light = (
        node.n < 2 * job.minbucket or node_weight(method, tree.values[k], node) < 2 * state.least_weight
    )
    if is_light or note.is_pure or not growth.may_split(node, job):
        return False
    complete_lists(predictors, work, tree.nodes, k)
    n_constant, state.lower, state.upper = note.n_constant, note.lower, note.upper
    if state.max_features:
        n_constant = draw_predictors(method.cases, predictors, work, node, job, urn, n_constant)
    if state.cuts_at_random:
        if k and node.n <= state.cached_rows < tree.nodes[node.parent].n:
            state.read_ahead = read_ahead(predictors, work, node)
        place_cuts(method.cases, predictors, work, node, job.minbucket)
    n_ranked = 0 if state.cuts_at_random else find_primary(method, predictors, work, tree, job)
    if state.cuts_at_random or state.orders_levels:
        n_ranked = offer_candidates(method, predictors, work, room, tree, job, n_ranked)
    if not n_ranked:
        return False
    adopt_splits(method.cases, predictors, work, tree, job, n_ranked)
    note.gain = tree.splits[node.first_split].improve * op.gain_per_improvement(method, node.dev)
    for child in (node.left, node.right):
        _evaluate(method, data, work, notes, tree, job, child)
        # R's ceiling for a left child. Its ceiling for a right child is no higher.
        tree.nodes[child].ceiling = min(node.dev, node.ceiling) - job.alpha
        notes[child].n_constant = 0 if state.max_leaves else n_constant
    if state.is_monotone:
        bound_children(method, tree, notes, k)
    return True


@step
def _swap_lengths(work: Workspace, frontier: Frontier, nodes: NDArray[Any], k: int, restore: bool) -> None:
    """Put by the lengths of a node's lists and of its children's, or restore them."""
    for which in (k, nodes[k].left, nodes[k].right):
        in_use, kept = list_lengths(work, nodes[which]), frontier.lengths[which]
        for j in range(len(kept)):
            in_use[j] = kept[j] = kept[j] if restore else in_use[j]


@small_step
def _push(frontier: Frontier, state: Any, k: int) -> None:
    heap, notes, at = frontier.heap, frontier.notes, state.n_waiting
    state.n_waiting += 1
    while at and notes[heap[(at - 1) // 2]].gain < notes[k].gain:
        heap[at], at = heap[(at - 1) // 2], (at - 1) // 2
    heap[at] = k


@small_step
def _pop(frontier: Frontier, state: Any) -> int:
    state.n_waiting -= 1
    heap, notes, size = frontier.heap, frontier.notes, state.n_waiting
    top, last, at = heap[0], heap[size], 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and notes[heap[child + 1]].gain > notes[heap[child]].gain
        if not notes[heap[child]].gain > notes[last].gain:
            break
        heap[at], at = heap[child], child
    heap[at] = last
    return top
