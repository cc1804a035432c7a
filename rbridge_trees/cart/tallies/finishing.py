"""Once tallies have found a tree: the figures that it reports, summed again in R's order.

Rows get positions at which each node's lie together. A list of positions then divides without a look-up,
and a small node's response is in cache however large the table is.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import flag, kernel, signed, small_step, step, unsigned
from ..columns import column_of
from ..growth import settle_complexity
from ..methods import interface as op
from ..methods.interface import COUNT, Floats, Positions, SortedColumn
from ..predictors import Predictors
from ..records import NO_CHILD
from ..search.scan import value_at
from ..workspace import GrowingTree
from .layout import Candidates
from .primary import replay

# A node is in the tree; or is pruned, but counts in the complexity that a leaf reports; or leaves no trace.
_KEPT, _COUNTED, _UNSEEN = range(3)


@kernel
def place_members(
    listed: Positions, cells: Floats, unit_of: Positions, next_of_unit: Positions, row_at: Positions
) -> None:
    """List a merged table's rows in the order of their units."""
    count = 0
    for unit in listed:
        next_of_unit[unit], count = count, count + signed(cells[unit, COUNT])
    for row in range(len(unit_of)):
        position = next_of_unit[unit_of[row]]
        row_at[position], next_of_unit[unit_of[row]] = row, position + 1


@step
def _divide(order: Positions, right: Any, spare: Positions) -> tuple[int, int]:
    """Put a node's left child's positions first and then its right child's, in order, and count each."""
    middle, stop = np.uint32(right.start), np.uint32(right.start + right.n)
    n_left = n_right = unsigned(0)
    for position in order:
        order[n_left] = spare[n_right] = position
        n_left, n_right = n_left + unsigned(position < middle), n_right + unsigned(position >= middle)
        n_right -= unsigned(position >= stop)  # That row stays in the node.
    others = order[signed(n_left) :]
    for i in range(signed(n_right)):
        others[i] = spare[i]
    return signed(n_left), signed(n_right)


@kernel
def evaluate_in_order(
    method: Any,
    data_order: Positions,
    summing_order: Positions,
    tree: GrowingTree,
    jobs: NDArray[Any],
    roles: NDArray[np.int64],
    spare: Positions,
) -> None:
    """Give R's figures to a reported tree that has kept its pruned branches, and write each node's role.

    `method` has its cases by position. The orders list all the positions, and the second is used up.
    """
    job = jobs[0]
    nodes = tree.nodes[: job.n_nodes]
    for k in range(len(nodes)):
        node, roles[k] = nodes[k], _role(nodes, roles, k, job.alpha)
        if roles[k] == _UNSEEN:
            continue
        order = summing_order[node.start : node.start + node.n]
        node.wt, node.dev = op.evaluate_node(method, order if k else data_order, k == 0, tree.values[k])
        if node.left != NO_CHILD and _role(nodes, roles, node.left, job.alpha) != _UNSEEN:
            _divide(order, nodes[node.right], spare)
    for k in range(len(nodes) - 1, -1, -1):
        node = nodes[k]
        node.branch_risk, node.branch_splits = node.dev, 0
        if node.left != NO_CHILD and roles[node.left] != _UNSEEN:
            settle_complexity(node, nodes[node.left], nodes[node.right], job)


@small_step
def _role(nodes: NDArray[Any], roles: NDArray[np.int64], k: int, alpha: float) -> int:
    parent = nodes[k].parent
    if k == 0 or nodes[parent].complexity > alpha:
        return roles[parent] if k else _KEPT
    return _COUNTED if roles[parent] == _KEPT else _UNSEEN


@kernel
def rescore(
    method: Any,
    predictors: Predictors,
    j: int,
    order: Positions,
    by_position: Positions,
    tree: GrowingTree,
    jobs: NDArray[Any],
    spans: NDArray[np.int64],
    spare: Positions,
    room: Candidates,
) -> None:
    """Give R's improvement to each primary and competitor on one predictor.

    `order` has the positions that have the predictor, in R's order. `by_position` is as for `replay`.
    `spans` has a row for each node, which comes in as whether any split at or below it needs this, and is
    then used for its start and count in `order`.
    """
    job, x = jobs[0], column_of(predictors.x, j)
    spans[0, 1], spans[0, 2] = 0, len(order)
    for k in range(len(tree.nodes)):
        node, (is_wanted, start, count) = tree.nodes[k], spans[k]
        if not is_wanted:
            continue
        own = order[start : start + count]
        for at in range(node.first_split, node.first_split + node.ncompete + 1):
            split = tree.splits[at]
            if split.variable != j:
                continue
            scale = op.node_scale(method, tree.values[k], node.wt, node.dev)
            span = (
                _cuts_at(SortedColumn(own, x, by_position, flag(True)), split.index, job.minbucket)
                if split.ncat <= 1
                else (0, 0)
            )
            gain = replay(
                method, predictors, room, own, by_position, j, span, scale, job, split, tree.sides[at]
            )
            split.improve = gain / op.gain_per_improvement(method, node.dev) / predictors.about[j].cost
        if spans[node.left, 0] or spans[node.right, 0]:
            n_left, n_right = _divide(own, tree.nodes[node.right], spare)
            spans[node.left, 1], spans[node.left, 2] = start, n_left
            spans[node.right, 1], spans[node.right, 2] = start + n_left, n_right


@small_step
def _cuts_at(column: SortedColumn, cut: float, minbucket: int) -> tuple[int, int]:
    """The first and last row that a cut may follow. A midpoint can round to either value, or overflow."""
    below = 0
    n = above = len(column.order)
    while below < above:
        middle = (below + above) // 2
        below, above = (middle + 1, above) if value_at(column, middle) < cut else (below, middle)
    while above < n and value_at(column, above) == cut:
        above += 1
    if abs(cut) == np.inf:
        below, above = 0, n
    return max(below, minbucket) - 1, min(above, n - minbucket) - 1


@kernel
def mark_branches(nodes: NDArray[Any], splits: NDArray[Any], j: int, spans: NDArray[np.int64]) -> None:
    """Note whether each node, or one below it, lists a predictor as its primary or a competitor."""
    for k in range(len(nodes) - 1, -1, -1):
        node = nodes[k]
        spans[k, 0] = node.left != NO_CHILD and (spans[node.left, 0] or spans[node.right, 0])
        for at in range(node.first_split, node.first_split + (node.ncompete + 1) * (node.left != NO_CHILD)):
            spans[k, 0] |= splits[at].variable == j


def without_pruned(tree: GrowingTree, job: NDArray[Any], roles: NDArray[np.int64]) -> None:
    """Close up the tree, as if its branches had been dropped when they were pruned."""
    kept = np.flatnonzero(roles == _KEPT)
    nodes, places = tree.nodes[kept], np.full(len(roles) + 1, NO_CHILD)
    places[kept] = np.arange(len(kept))
    for link in ("parent", "left", "right"):
        nodes[link] = places[nodes[link]]
    is_split = nodes["left"] != NO_CHILD
    for count in ("ncompete", "nsurrogate"):
        nodes[count] *= is_split
    # Splits stay in preorder.
    sizes = (1 + nodes["ncompete"] + nodes["nsurrogate"]) * is_split
    used = np.sort(np.repeat(nodes["first_split"] - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum()))
    nodes["first_split"] = used.searchsorted(nodes["first_split"]) * is_split
    splits = tree.splits[used]
    splits["index"] = np.where(splits["ncat"] > 1, np.arange(1, len(used) + 1), splits["index"])
    tree.nodes[: len(kept)], tree.values[: len(kept)] = nodes, tree.values[kept]
    tree.splits[: len(used)], tree.sides[: len(used)] = splits, tree.sides[used]
    job["n_nodes"], job["n_splits"], job["keeps_pruned"] = len(kept), len(used), False
