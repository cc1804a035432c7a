"""What a grower is asked for, and what it gives back."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .methods.interface import Floats, Positions
from .workspace import GrowingTree

FIRST_ROOM = 256  # Nodes; a tree that needs more has its room doubled.


class Plan(NamedTuple):
    """One tree to grow. As in R's folds, it has the whole problem's priors and order of rows."""

    alpha: float  # A split must save more risk than this.
    held_out: Positions = np.empty(0, np.uint32)  # Rising rows that it is not grown on, but routes.
    is_reported: bool = False  # Whether it is the fit's own tree, which lists competitors and surrogates.
    random_state: int = 0  # For the options that draw.


class Grown(NamedTuple):
    """A finished tree, with its nodes in the order in which they grew."""

    nodes: NDArray[Any]  # Of GROWING_NODE.
    values: Floats  # A row for each node, as `evaluate_node` writes it.
    held_out: Positions
    end_nodes: NDArray[np.int32]  # Where each held-out row ends or, with none held out, each row.
    splits: Any = None  # These two are `GrowingTree`'s, kept only for a reported tree.
    sides: Any = None


def finished_tree(plan: Plan, tree: GrowingTree, job: NDArray[Any], end_nodes: NDArray[np.int32]) -> Grown:
    n_nodes = job["n_nodes"].item()
    nodes, values = _copied(tree.nodes[:n_nodes]), tree.values[:n_nodes].copy()
    if not plan.is_reported:
        return Grown(nodes, values, plan.held_out, end_nodes)
    n_splits = job["n_splits"].item()
    splits, sides = _copied(tree.splits[:n_splits]), tree.sides[:n_splits].copy()
    return Grown(nodes, values, plan.held_out, end_nodes, splits, sides)


def _copied(records: NDArray[Any]) -> NDArray[Any]:
    """NumPy copies records field by field, which is slower than the growth of a small tree."""
    return np.frombuffer(records.view(np.uint8).copy(), records.dtype)
