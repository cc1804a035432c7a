"""Applying R's rule of growth to a tree's drafts: `growth.py` runs as ever, and finds each split ready."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import implements, signed, small_step
from .. import growth
from ..growth import add_node, continue_growing
from ..methods.interface import Floats
from ..plans import Grown
from ..records import NO_CHILD, SPLIT
from ..search.ranking import offer_split
from ..workspace import GROWING_NODE, NO_PARENT, GrowingTree
from .drafts import Draft, Splits
from .routes import joined

_IMPROVEMENT_ERROR = 0.25  # As a share. An improvement that is less certain is a close call already.

_DRAFT = np.dtype(
    [
        ("n", np.int64),
        ("wt", np.float64),
        ("dev", np.float64),
        ("left", np.int64),  # Its left child's place among the drafts, or NO_CHILD. The right one follows it.
        ("variable", np.int64),  # Of its primary.
        ("first_split", np.int64),  # Its candidates, and then its surrogates.
        ("n_candidates", np.int64),
        ("nsurrogate", np.int64),
    ],
    align=True,
)


class _Drafts(NamedTuple):
    """A growing node's `start` is its place among these."""

    nodes: NDArray[Any]  # Of _DRAFT.
    splits: Splits
    costs: Floats


class Settled(NamedTuple):
    tree: Grown
    drafts: list[Draft]  # For each of its nodes.
    close_calls: set[tuple[int, str]]  # Each is a node's number, and a choice.


def settle(root: Draft, job: NDArray[Any], costs: Floats, most_levels: int, is_exact: bool) -> Settled:
    """`is_exact` says whether the improvements are R's to the bit."""
    drafts = [root]
    for draft in drafts:
        drafts += draft.children
    work = _as_arrays(drafts, costs, most_levels)
    n_splits = len(work.splits.records) + job["maxcompete"][0] + job["maxsurrogate"][0] + 2
    room = np.zeros(n_splits, SPLIT), np.zeros((n_splits, most_levels), np.int8)
    tree = GrowingTree(np.zeros(len(drafts) + 2, GROWING_NODE), np.empty((0, 0)), *room)
    job["complexity_error"] = 6 * max(draft.risk_error for draft in drafts)
    job["largest_error"], unsure = 0.0 if is_exact else _IMPROVEMENT_ERROR, set()
    while True:
        continue_growing((), (), work, tree, job)
        if job["is_unsure"][0]:
            unsure.add(_last_visited(tree.nodes, job["current"][0]))
        job["is_unsure"] = False
        if job["current"][0] == NO_PARENT:
            break
    nodes, n_splits = tree.nodes[: job["n_nodes"][0]], job["n_splits"][0]
    kept = [drafts[k] for k in nodes["start"]]
    values, nowhere = np.array([draft.values for draft in kept]), np.empty(0, np.int32)
    grown = Grown(
        nodes, values, nowhere.view(np.uint32), nowhere, tree.splits[:n_splits], tree.sides[:n_splits]
    )
    unsure.update(nodes["number"][_has_close_complexity(nodes, job["complexity_error"][0])].tolist())
    return Settled(grown, kept, _close_calls(drafts, nodes, unsure))


def _as_arrays(drafts: list[Draft], costs: Floats, most_levels: int) -> _Drafts:
    rows, splits, n_splits, n_nodes = [], [Splits(sides=np.empty((0, most_levels), np.int8))], 0, 1
    for draft in drafts:
        own = [draft.candidates, *([draft.surrogates] if draft.surrogates else [])] if draft.children else []
        sizes = [*(len(some.records) for some in own), 0, 0][:2]
        split = (n_nodes, draft.primary.records["variable"][0]) if own else (NO_CHILD, 0)
        rows.append((draft.n, draft.weight, draft.risk, *split, n_splits, *sizes))
        splits += own
        n_splits, n_nodes = n_splits + sum(sizes), n_nodes + len(draft.children)
    return _Drafts(np.array(rows, _DRAFT), joined(splits), costs)


def _last_visited(nodes: NDArray[Any], current: int) -> int:
    """The number of the node that growth has just left."""
    if current == NO_PARENT:
        return 1
    number, stage = int(nodes["number"][current]), int(nodes["stage"][current])
    return 2 * number + stage - 1 if stage else number // 2


def _has_close_complexity(nodes: NDArray[Any], error: float) -> NDArray[np.intp]:
    """The split nodes that may or may not share a row of the cp table with another branch's."""
    complexity = nodes["complexity"]
    is_own = (complexity != complexity[nodes["parent"]]) | (nodes["parent"] == NO_PARENT)
    own = np.flatnonzero(is_own & (nodes["left"] != NO_CHILD))
    own = own[complexity[own].argsort()]
    close = np.flatnonzero(np.diff(complexity[own]) < error)
    return own[np.union1d(close, close + 1)]


def _close_calls(drafts: list[Draft], nodes: NDArray[Any], unsure: set[int]) -> set[tuple[int, str]]:
    """A close call in a branch that was pruned could have saved it, so it counts against that leaf."""
    is_split = dict(zip(nodes["number"].tolist(), (nodes["left"] != NO_CHILD).tolist(), strict=True))
    calls = [(draft.number, choice) for draft in drafts for choice in draft.close_calls]
    found = set()
    for number, choice in [*calls, *((number, "pruning") for number in unsure)]:
        if is_split.get(number) or (number in is_split and choice == "class"):
            found.add((number, choice))
        elif choice not in ("competitor", "class"):
            while number not in is_split:
                number //= 2
            found.add((number, "pruning"))
    return found


@implements(growth.add_root, _Drafts)
def _add_root(work: _Drafts, method: Any, data: Any, tree: GrowingTree, job: Any) -> None:
    _add(work, tree, job, signed(NO_PARENT), signed(1), signed(0))


@implements(growth.evaluate, _Drafts)
def _evaluate(work: _Drafts, method: Any, data: Any, tree: GrowingTree, job: Any, k: int) -> None:
    pass


@implements(growth.try_split, _Drafts)
def _try_split(work: _Drafts, method: Any, data: Any, tree: GrowingTree, job: Any) -> int:
    node, n_ranked = tree.nodes[job.current], 0
    draft = work.nodes[node.start]
    for k in range(draft.first_split, draft.first_split + draft.n_candidates):
        split = work.splits.records[k]
        _copy(work.splits, k, tree, job.n_splits + job.maxcompete + 1)
        n_ranked = offer_split(
            tree, job, n_ranked, split.variable, split.count, split.improve, work.costs[split.variable]
        )
    if not n_ranked:
        return 0
    if tree.splits[job.n_splits].variable != draft.variable:  # Only a cost can favour a negligible primary.
        job.is_unsure = True
        return 0
    node.first_split, node.ncompete, node.nsurrogate = job.n_splits, n_ranked - 1, draft.nsurrogate
    job.n_splits += n_ranked
    for k in range(draft.nsurrogate):
        _copy(work.splits, draft.first_split + draft.n_candidates + k, tree, job.n_splits + k)
    job.n_splits += draft.nsurrogate
    node.left = _add(work, tree, job, job.current, 2 * node.number, draft.left)
    node.right = _add(work, tree, job, job.current, 2 * node.number + 1, draft.left + 1)
    return n_ranked


@implements(growth.note_end_nodes, _Drafts)
def _note_end_nodes(work: _Drafts, data: Any, nodes: NDArray[Any], job: Any) -> None:
    pass


@small_step
def _add(work: _Drafts, tree: GrowingTree, job: Any, parent: int, number: int, place: int) -> int:
    draft = work.nodes[place]
    k = add_node(tree.nodes, job, parent, number, (place, draft.n), (signed(0), signed(0)))
    tree.nodes[k].wt, tree.nodes[k].dev = draft.wt, draft.dev
    return k


@small_step
def _copy(splits: Splits, source: int, tree: GrowingTree, target: int) -> None:
    tree.splits[target] = splits.records[source]
    if tree.splits[target].ncat > 1:
        tree.splits[target].index = target + 1
        for level in range(splits.sides.shape[1]):
            tree.sides[target, level] = splits.sides[source, level]
