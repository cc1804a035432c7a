"""Growing one tree, depth first, and cutting it back as it grows. Written once, for every method.

A node's sums come from sorted lists (`lists.py`) or from tallies (`tallies/`). Each source implements the
four operations below for its own workspace.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..runtime.compiling import kernel, operation, small_step, step
from .records import ABSENT, NO_CHILD
from .workspace import NO_PARENT, GrowingTree

WAITING = -1  # In place of a count of splits: the search needs Python to prepare a predictor first.


@operation
def add_root(work: Any, method: Any, data: Any, tree: GrowingTree, job: Any) -> None:
    """Start a tree on the rows that are not held out."""
    raise NotImplementedError


@operation
def evaluate(work: Any, method: Any, data: Any, tree: GrowingTree, job: Any, k: int) -> None:
    """Work out a new node's weight, risk and fitted values."""
    raise NotImplementedError


@operation
def try_split(work: Any, method: Any, data: Any, tree: GrowingTree, job: Any) -> int:
    """Give the current node its splits and children. Returns how many splits were ranked, or WAITING."""
    raise NotImplementedError


@operation
def note_end_nodes(work: Any, data: Any, nodes: NDArray[Any], job: Any) -> None:
    """Note where the rows end in the finished tree."""
    raise NotImplementedError


@kernel
def continue_growing(method: Any, data: Any, work: Any, tree: GrowingTree, jobs: NDArray[Any]) -> bool:
    """Carry on with `jobs[0]`. Returns True when it is done, and False for more room or for `job.wanted`."""
    job, nodes = jobs[0], tree.nodes
    evaluated = job.n_nodes
    if job.n_nodes == 0:
        add_root(work, method, data, tree, job)
    while job.current != NO_PARENT and not (job.cancelled or job.is_unsure):
        for k in range(evaluated, job.n_nodes):
            evaluate(work, method, data, tree, job, k)
        evaluated = job.n_nodes
        node = nodes[job.current]
        if node.stage == 0:
            job.reached, node.budget = node.start, _budget(nodes, node, job)
            if not has_room(tree, job):
                return False
            if may_split(node, job) and not is_doomed(node, 0.0, job):
                largest, weakest, job.weakest_primary = job.largest_improvement, job.weakest_primary, np.inf
                n_ranked = try_split(work, method, data, tree, job)
                node.improvement, job.weakest_primary = job.weakest_primary, weakest  # Until it is settled.
                node.largest_so_far = job.largest_improvement
                if n_ranked == WAITING:
                    return False
                if n_ranked:
                    nodes[node.left].ceiling = _most_saved(node) - job.alpha
                if job.largest_improvement != largest:
                    _note_call(_most_saved(node), job.alpha, job)
        _advance(nodes, job)
        evaluated = min(evaluated, job.n_nodes)  # A branch may have been pruned.
    if job.current == NO_PARENT and not job.keeps_pruned:
        finish_tree(work, data, nodes[: job.n_nodes], job)
    return True


@step
def finish_tree(work: Any, data: Any, nodes: NDArray[Any], job: Any) -> None:
    """Cap each complexity by its parent's, and note where the rows end."""
    for k in range(1, len(nodes)):
        if nodes[k].complexity > nodes[nodes[k].parent].complexity:
            nodes[k].complexity = nodes[nodes[k].parent].complexity
    note_end_nodes(work, data, nodes, job)


@small_step
def has_room(tree: GrowingTree, job: Any) -> bool:
    """For one more node's children and splits, and for a candidate."""
    splits_wanted = job.n_splits + job.maxcompete + job.maxsurrogate + 2
    return job.n_nodes + 2 <= len(tree.nodes) and splits_wanted <= len(tree.splits)


@small_step
def _most_saved(node: Any) -> float:
    return node.dev if node.dev < node.ceiling or node.parent == NO_PARENT else node.ceiling


@small_step
def may_split(node: Any, job: Any) -> bool:
    """Whether a node is large and shallow enough, and may save enough risk.

    Where rounding leaves that open, a fold's node is tried. If it is pruned, R has a leaf either way.
    """
    if node.n < job.minsplit or node.depth >= job.maxdepth:
        return False
    if job.is_reported or not job.alpha > 100 * job.complexity_error:
        _note_call(_most_saved(node), job.alpha, job)
    return _most_saved(node) > job.alpha - job.complexity_error


@small_step
def _budget(nodes: NDArray[Any], node: Any, job: Any) -> float:
    """What is left of its parent's, after one split and the least that its sibling can cost."""
    if node.parent == NO_PARENT:
        return node.dev
    parent = nodes[node.parent]
    sibling = (
        nodes[parent.left].least_cost if node.number % 2 else min(nodes[parent.right].dev, job.split_price)
    )
    left_over = parent.budget - job.split_price - sibling
    return node.dev if node.dev < left_over else left_over


@small_step
def is_doomed(node: Any, children_cost: float, job: Any) -> bool:
    """Whether R surely prunes a split of this node whose children cost so much: see docs/internals.md."""
    is_priced = job.split_price > 0 and job.complexity_error < job.alpha - job.split_price
    return is_priced and node.budget <= job.split_price + children_cost


@small_step
def _note_call(a: float, b: float, job: Any) -> None:
    """Note whether R's rounding could put these two in the other order."""
    job.is_unsure |= job.complexity_error != 0 and not abs(a - b) > job.complexity_error


@step
def add_node(
    nodes: NDArray[Any], job: Any, parent: int, number: int, rows: tuple[int, int], held: tuple[int, int]
) -> int:
    """`rows` and `held` are each a start and a count. Returns the new node's place."""
    node = nodes[job.n_nodes]
    node.number, node.parent = number, parent
    node.depth = 0 if parent == NO_PARENT else nodes[parent].depth + 1
    (node.start, node.n), (node.held_start, node.n_held) = rows, held
    node.unit_start, node.n_units = rows
    node.left = node.right = NO_CHILD
    node.stage = node.lists_divided = node.first_split = node.ncompete = node.nsurrogate = 0
    node.majority_side = ABSENT
    job.n_nodes += 1
    return job.n_nodes - 1


@step
def _advance(nodes: NDArray[Any], job: Any) -> None:
    """Leave the current node for its left child, then its right child, then its parent."""
    node = nodes[job.current]
    node.stage += 1
    job.current, node.least_cost = node.parent, node.dev
    if node.left == NO_CHILD:
        node.complexity, node.branch_risk, node.branch_splits = job.alpha, node.dev, 0
    elif node.stage == 1:
        job.current = node.left
    elif node.stage == 2:
        left = nodes[node.left]
        most_saved = max((node.dev - left.branch_risk) / (left.branch_splits + 1), node.dev - left.dev)
        nodes[node.right].ceiling = min(node.ceiling if node.depth else node.dev, most_saved) - job.alpha
        job.current = node.right
    else:
        cost = job.split_price + nodes[node.left].least_cost + nodes[node.right].least_cost
        node.least_cost = node.dev if node.dev < cost else cost
        settle_complexity(node, nodes[node.left], nodes[node.right], job)
        # Whether R ignores a fold's split is of no account if it is pruned, and has left no trace.
        is_traceless = node.complexity <= job.alpha and node.largest_so_far == job.largest_improvement
        if not (is_traceless and job.split_price):
            job.weakest_primary = min(job.weakest_primary, node.improvement)
        if node.complexity <= job.alpha and not job.keeps_pruned:  # Its nodes and splits are the last ones.
            job.n_nodes, job.n_splits = node.left, node.first_split
            node.left = node.right = NO_CHILD
            node.first_split = node.ncompete = node.nsurrogate = 0


@step
def settle_complexity(node: Any, left: Any, right: Any, job: Any) -> None:
    """The risk saved per split, counting as a leaf any child that would be pruned before this node."""
    weaker, stronger = (left, right) if right.complexity > left.complexity else (right, left)
    _total_branches(node, left, right)
    for child in (weaker, stronger):
        if child.branch_splits:
            _note_call(node.complexity, child.complexity, job)
        if not node.complexity > child.complexity:
            break
        child.branch_risk, child.branch_splits = child.dev, 0
        _total_branches(node, left, right)
    _note_call(node.complexity, job.alpha, job)
    if node.complexity <= job.alpha:  # The branch is pruned.
        node.branch_risk, node.branch_splits = node.dev, 0
    else:
        _note_call(_most_saved(node), job.alpha, job)


@small_step
def _total_branches(node: Any, left: Any, right: Any) -> None:
    node.branch_risk = left.branch_risk + right.branch_risk
    node.branch_splits = left.branch_splits + right.branch_splits + 1
    node.complexity = (node.dev - node.branch_risk) / node.branch_splits


@step
def mark_end_nodes(
    nodes: NDArray[Any], entries: NDArray[np.uint32], held_out: bool, end_nodes: NDArray[np.int32]
) -> None:
    """For the held-out entries, or else the others, each node's of which lie together."""
    for k in range(len(nodes)):
        start, stop = _span(nodes[k], held_out)
        if nodes[k].left != NO_CHILD:  # Only those that neither child took.
            start = _span(nodes[nodes[k].right], held_out)[1]
        for entry in entries[start:stop]:
            end_nodes[entry] = k


@small_step
def _span(node: Any, held_out: bool) -> tuple[int, int]:
    start, count = (node.held_start, node.n_held) if held_out else (node.unit_start, node.n_units)
    return start, start + count
