"""Once tallies have found a tree: the figures that it reports or predicts with, summed again in R's order."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import kernel, signed, small_step, step, unsigned
from ..columns import column_of
from ..growth import settle_complexity
from ..methods import interface as op
from ..methods.interface import Positions
from ..predictors import Predictors
from ..records import NO_CHILD
from ..workspace import GrowingTree
from .layout import Candidates, TallySpace
from .primary import replay

# A node is in the tree; or is pruned, but counts in the complexity that a leaf reports; or leaves no trace.
_KEPT, _COUNTED, _UNSEEN = range(3)


@step
def divide_rows(rows: Positions, place_of_row: Positions, right: Any, spare: Positions) -> tuple[int, int]:
    """Put a node's rows in its children's order, keeping R's within each. Returns how many each child has."""
    middle, stop = np.uint32(right.unit_start), np.uint32(right.unit_start + right.n_units)
    n_left = n_right = unsigned(0)
    last = len(spare) - 1  # The rows that stay wait at the far end.
    for row in rows:
        place = place_of_row[row]
        if place >= stop:
            spare[last], last = row, last - 1
            continue
        rows[n_left] = spare[n_right] = row
        n_left, n_right = n_left + unsigned(place < middle), n_right + unsigned(place >= middle)
    others = rows[signed(n_left) :]
    for i in range(signed(n_right)):
        others[i] = spare[i]
    for i in range(signed(n_right), len(others)):
        others[i] = spare[len(spare) - 1 - (i - signed(n_right))]
    return signed(n_left), signed(n_right)


@kernel
def evaluate_in_order(
    method: Any,
    data_order: Positions,
    place_of_row: Positions,
    work: TallySpace,
    tree: GrowingTree,
    jobs: NDArray[Any],
    roles: NDArray[np.int64],
) -> None:
    """Give R's figures to a reported tree that has kept its pruned branches.

    `work.summed_rows` has all the rows, in R's order of summing. Each node's role is written in `roles`.
    """
    job = jobs[0]
    nodes = tree.nodes[: job.n_nodes]
    for k in range(len(nodes)):
        node, roles[k] = nodes[k], _role(nodes, roles, k, job.alpha)
        if roles[k] == _UNSEEN:
            continue
        rows = work.summed_rows[node.start : node.start + node.n]
        node.wt, node.dev = op.evaluate_node(method, rows if k else data_order, k == 0, tree.values[k])
        if node.left != NO_CHILD and _role(nodes, roles, node.left, job.alpha) != _UNSEEN:
            divide_rows(rows, place_of_row, nodes[node.right], work.ordering.rows)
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
    rows: Positions,
    place_of_row: Positions,
    tree: GrowingTree,
    jobs: NDArray[Any],
    spans: NDArray[np.int64],
    spare: Positions,
    room: Candidates,
) -> None:
    """Give R's improvement to each primary and competitor on one predictor.

    `rows` are those that have the predictor, in R's order. `spans` has a row for each node, which comes in as
    whether any split at or below it needs this, and is then used for its rows' start and count.
    """
    job, x = jobs[0], column_of(predictors.x, j)
    spans[0, 1], spans[0, 2] = 0, len(rows)
    for k in range(len(tree.nodes)):
        node, (is_wanted, start, count) = tree.nodes[k], spans[k]
        if not is_wanted:
            continue
        own = rows[start : start + count]
        for at in range(node.first_split, node.first_split + node.ncompete + 1):
            split = tree.splits[at]
            if split.variable != j:
                continue
            scale = op.node_scale(method, tree.values[k], node.wt, node.dev)
            span = _cuts_at(x, own, split.index, job.minbucket) if split.ncat <= 1 else (0, 0)
            gain = replay(method, predictors, room, own, j, span, scale, job, split, tree.sides[at])
            split.improve = gain / op.gain_per_improvement(method, node.dev) / predictors.about[j].cost
        if spans[node.left, 0] or spans[node.right, 0]:
            n_left, n_right = divide_rows(own, place_of_row, tree.nodes[node.right], spare)
            spans[node.left, 1], spans[node.left, 2] = start, n_left
            spans[node.right, 1], spans[node.right, 2] = start + n_left, n_right


@small_step
def _cuts_at(x: Any, rows: Positions, cut: float, minbucket: int) -> tuple[int, int]:
    """The first and last row that a cut may follow. A midpoint can round to either value, or overflow."""
    below, above = 0, len(rows)
    while below < above:
        middle = (below + above) // 2
        below, above = (middle + 1, above) if x[rows[middle]] < cut else (below, middle)
    while above < len(rows) and x[rows[above]] == cut:
        above += 1
    if abs(cut) == np.inf:
        below, above = 0, len(rows)
    return max(below, minbucket) - 1, min(above, len(rows) - minbucket) - 1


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
