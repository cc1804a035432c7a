"""The memory in which a tree grows. Kernels allocate nothing, so all of it is laid out here."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..runtime.compiling import slicing_step
from .methods.interface import AMOUNTS, Floats, Positions, Response
from .predictors import Predictors
from .records import NODE, SPLIT

Arrays = TypeVar("Arrays", bound=NamedTuple)

NO_PARENT = -1
MAX_DEPTH = 30
BEFORE_SEARCH, AFTER_SEARCH, AT_NEXT_NODE = 1, 2, 3  # Where lists pause for `sparse/`.
BATCH = 2048  # Rows whose new positions are looked up together.

GROWING_NODE = np.dtype(
    [
        *((name, NODE[name]) for name in NODE.names or ()),
        ("parent", np.int64),  # Its place among the nodes, or NO_PARENT.
        ("depth", np.int64),
        ("start", np.int64),  # Its rows' first position. They are the left child's, the right's, the rest.
        ("unit_start", np.int64),  # Likewise for its units, which are its rows unless equal ones are merged,
        ("n_units", np.int64),
        ("held_start", np.int64),  # and for its held-out units.
        ("n_held", np.int64),
        ("stage", np.int64),  # 0 until it is tried for a split; 1 and 2 while its children grow.
        ("ceiling", np.float64),  # R's upper bound on its complexity, which can stop growth early.
        ("budget", np.float64),  # Unless its branch can cost less, it or an ancestor will be pruned.
        ("least_cost", np.float64),  # Of any pruning of its branch: the leaves' risk, and the splits' price.
        ("improvement", np.float64),  # Its primary's,
        ("largest_so_far", np.float64),  # and the job's largest once it was searched.
        ("branch_risk", np.float64),  # The total risk of the leaves below it,
        ("branch_splits", np.int64),  # and the number of splits there.
        ("majority_side", np.int64),  # Where its split sends more weight: LEFT, RIGHT, or ABSENT on a tie.
        ("lists_divided", np.int64),  # Whether its children have all their predictors' lists yet.
    ],
    align=True,
)

# One tree's settings and progress. Python reads and writes it while the kernel runs.
JOB = np.dtype(
    [
        ("alpha", np.float64),  # A split must save more risk than this: cp times the root's risk.
        ("split_price", np.float64),  # Just under alpha; or 0, to search even the nodes that are doomed.
        ("n_held", np.int64),  # How many rows are held out.
        ("is_reported", np.int64),  # If not, surrogates are sought only where a row needs them.
        ("minsplit", np.int64),  # These seven are rpart.control's.
        ("minbucket", np.int64),
        ("maxdepth", np.int64),
        ("maxcompete", np.int64),
        ("maxsurrogate", np.int64),
        ("usesurrogate", np.int64),
        ("surrogatestyle", np.int64),
        ("random_state", np.int64),  # For `options/drawing.py`.
        ("least_mass", np.float64),  # No row that takes part in a search has less.
        ("has_zero_weights", np.int64),
        (
            "keeps_pruned",
            np.int64,
        ),  # Whether a pruned branch stays below its node, for `tallies/finishing.py`.
        ("largest_improvement", np.float64),  # So far. R ignores improvements that are tiny beside it.
        ("largest_error", np.float64),  # The share by which that may differ from R's, if it is from tallies.
        ("weakest_primary", np.float64),  # The least improvement of a split that was adopted.
        ("complexity_error", np.float64),  # The most by which one from tallies may differ from R's.
        ("is_unsure", np.int64),  # Whether tallies met a choice that only lists can make.
        ("wanted", np.int64),  # The predictor that tallies are waiting to have sorted, or -1.
        ("pause", np.int64),  # Where lists are next to pause, or 0.
        ("n_ranked", np.int64),  # The splits that the current node had at the last pause.
        ("current", np.int64),  # The node in hand; NO_PARENT once the tree is done.
        ("reached", np.int64),  # That node's first position, as a measure of progress.
        ("n_nodes", np.int64),
        ("n_splits", np.int64),
        ("cancelled", np.int64),  # Set by Python, to stop the kernel.
    ],
    align=True,
)


class GrowingTree(NamedTuple):
    """Children come after their parent, and splits are in preorder."""

    nodes: NDArray[Any]  # Of GROWING_NODE.
    values: Floats  # A row for each node, as `evaluate_node` writes it.
    splits: NDArray[Any]  # Of SPLIT.
    sides: NDArray[np.int8]  # A row for each split, with each level's side; only a factor's is used.


class Division(NamedTuple):
    """Room for dividing a node's rows between its children."""

    side: NDArray[np.uint8]  # By position: LEFT, RIGHT, or a code for a row that stays.
    destination: Positions  # By position: the row's new one.
    held_side: NDArray[np.uint8]  # Those two again, for the node's held-out rows.
    held_destination: Positions
    in_transit: Positions  # A list's entries, on their way to their new places.
    batch: Positions  # Some entries' new positions.


class SearchSpace(NamedTuple):
    """Room for trying one predictor in one node."""

    searched: Positions  # The predictor's list, without its missing and zero-weight rows.
    block_sums: Floats  # A row for each block of a sorted list.
    level_sums: Floats  # A row for each level of a factor.
    level_counts: NDArray[np.int64]  # A row for each level, with its number of rows in each class.
    level_order: NDArray[np.int64]  # The levels, in the order in which they move.


class SurrogateSpace(NamedTuple):
    """Room for holding one predictor against the primary split."""

    signed_weight: Floats  # By position: the weight of a row sent right, minus that if left, else 0.
    block_counts: Floats  # For each block of a sorted list, the rows before it that go left and right.
    level_sums: Floats  # For each level, the weight and the rows that go left and right.


class Workspace(NamedTuple):
    """All that one thread writes to, apart from the tree and its copy of the response."""

    lists: Positions  # The predictors' lists, holding positions where theirs hold rows.
    lengths: NDArray[np.int64]  # Of each list, for the nodes on the current path and their siblings.
    held_out: Positions  # The held-out rows, with each node's together.
    end_nodes: NDArray[np.int32]  # By row: the node in which it ends.
    division: Division
    search: SearchSpace
    surrogates: SurrogateSpace


def new_tree(most_levels: int, response: Response, n_nodes: int) -> GrowingTree:
    n_splits = 4 * n_nodes
    return GrowingTree(
        np.empty(n_nodes, GROWING_NODE),
        np.empty((n_nodes, response.n_values)),
        np.empty(n_splits, SPLIT),
        np.empty((n_splits, most_levels), np.int8),
    )


def doubled(arrays: Arrays) -> Arrays:
    larger = [np.empty((2 * len(array), *array.shape[1:]), array.dtype) for array in arrays]
    for array, target in zip(arrays, larger, strict=True):  # As bytes: NumPy copies records field by field.
        target[: len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return arrays._make(larger)


def new_workspace(predictors: Predictors, response: Response, most_held_out: int) -> Workspace:
    n_lists, n = predictors.lists.shape
    n_levels, width = int(predictors.about["n_levels"].max()), AMOUNTS + response.n_channels
    n_blocks = max(n // 128, min(n // 16, 2048)) + 3  # Enough for any list, under `block_size`.
    return Workspace(
        lists=np.empty((n_lists, n), np.uint32),
        lengths=np.empty((2 * MAX_DEPTH + 2, n_lists), np.int64),
        held_out=np.empty(most_held_out, np.uint32),
        end_nodes=np.empty(n, np.int32),
        division=Division(
            side=np.empty(n, np.uint8),
            destination=np.empty(n, np.uint32),
            held_side=np.empty(most_held_out, np.uint8),
            held_destination=np.empty(most_held_out, np.uint32),
            in_transit=np.empty(n, np.uint32),
            batch=np.empty(BATCH, np.uint32),
        ),
        search=SearchSpace(
            searched=np.empty(n, np.uint32),
            block_sums=np.empty((n_blocks, width)),
            level_sums=np.empty((n_levels, width)),
            level_counts=np.empty((n_levels, response.n_channels), np.int64),
            level_order=np.empty(n_levels, np.int64),
        ),
        surrogates=SurrogateSpace(np.empty(n), np.empty((n_blocks, 2)), np.empty((n_levels + 1, 4))),
    )


@slicing_step
def list_lengths(work: Workspace, node: Any) -> NDArray[np.int64]:
    return work.lengths[2 * node.depth + node.number % 2]


@slicing_step
def list_of(work: Workspace, node: Any, which: int) -> Positions:
    return work.lists[which][node.start : node.start + list_lengths(work, node)[which]]


@slicing_step
def rows_of(predictors: Predictors, work: Workspace) -> Positions:
    """The row at each position."""
    return work.lists[len(predictors.x)]


@slicing_step
def data_order(predictors: Predictors, node: Any) -> Positions:
    """A node's positions, which follow the data's order."""
    return predictors.lists[len(predictors.x)][node.start : node.start + node.n]
