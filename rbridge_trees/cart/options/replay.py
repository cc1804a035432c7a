"""R's growth over splits that are already made. It prunes by `cp`, and leaves the tree in R's order."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import implements, signed, step
from .. import growth
from ..methods.interface import Positions
from ..workspace import NO_PARENT, GrowingTree


class Replay(NamedTuple):
    made: GrowingTree  # As `frontier.py` left it,
    notes: NDArray[Any]  # with its nodes' notes.
    source: NDArray[np.int64]  # For each node of the new tree, its place in that one.
    rows: Positions  # The held-out rows or, with none, all of them. Each node's lie together.
    end_nodes: NDArray[np.int32]


@implements(growth.add_root, Replay)
def _add_root(work: Replay, method: Any, data: Any, tree: GrowingTree, job: Any) -> None:
    _add_copy(work, tree.nodes, job, signed(NO_PARENT), signed(0))


@implements(growth.evaluate, Replay)
def _evaluate(work: Replay, method: Any, data: Any, tree: GrowingTree, job: Any, k: int) -> None:
    source = work.source[k]
    tree.nodes[k].wt, tree.nodes[k].dev = work.made.nodes[source].wt, work.made.nodes[source].dev
    for at in range(len(tree.values[k])):
        tree.values[k, at] = work.made.values[source, at]


@implements(growth.try_split, Replay)
def _try_split(work: Replay, method: Any, data: Any, tree: GrowingTree, job: Any) -> int:
    node, made, source = tree.nodes[job.current], work.made, work.source[job.current]
    if not work.notes[source].is_split:
        return 0
    model = made.nodes[source]
    node.first_split, node.ncompete, node.nsurrogate = job.n_splits, model.ncompete, model.nsurrogate
    for at in range(model.first_split, model.first_split + 1 + model.ncompete + model.nsurrogate):
        tree.splits[job.n_splits] = made.splits[at]
        if made.splits[at].ncat > 1:
            tree.splits[job.n_splits].index = job.n_splits + 1
            for level in range(made.splits[at].ncat):
                tree.sides[job.n_splits, level] = made.sides[at, level]
        job.n_splits += 1
    node.left = _add_copy(work, tree.nodes, job, job.current, model.left)
    node.right = _add_copy(work, tree.nodes, job, job.current, model.right)
    return 1 + node.ncompete


@implements(growth.note_end_nodes, Replay)
def _note_end_nodes(work: Replay, data: Any, nodes: NDArray[Any], job: Any) -> None:
    growth.mark_end_nodes(nodes, work.rows, job.n_held > 0, work.end_nodes)


@step
def _add_copy(work: Replay, nodes: NDArray[Any], job: Any, parent: int, source: int) -> int:
    model, work.source[job.n_nodes] = work.made.nodes[source], source
    rows, held = (model.start, model.n), (model.held_start, model.n_held)
    return growth.add_node(nodes, job, parent, model.number, rows, held)
