"""Growing from each predictor's sorted list, with R's arithmetic throughout."""

from __future__ import annotations

from typing import Any, NamedTuple

from numpy.typing import NDArray

from ..runtime.compiling import flag, implements, signed, small_step, step
from . import growth
from .growth import WAITING, add_node, continue_growing, mark_end_nodes
from .methods import interface as op
from .methods.interface import Cases
from .partition import (
    assign_positions,
    direct_held_rows,
    direct_rows,
    divide_sorted,
    load_cases,
    move_values,
    place_the_rest,
)
from .plans import FIRST_ROOM, Grown, Plan, finished_tree
from .predictors import Predictors
from .problem import Problem
from .records import LEFT, RIGHT
from .search.primary import find_primary
from .search.surrogates import find_surrogates
from .workspace import (
    AFTER_SEARCH,
    BEFORE_SEARCH,
    NO_PARENT,
    GrowingTree,
    Workspace,
    data_order,
    doubled,
    list_lengths,
    list_of,
    new_tree,
    new_workspace,
    rows_of,
)


class Lists(NamedTuple):
    """What all the trees of a fit share."""

    predictors: Predictors
    cases: Cases  # In the data's order.


class ListGrower:
    """Grows one tree at a time in each thread, and reuses the memory of those that have finished."""

    def __init__(self, problem: Problem, most_held_out: int) -> None:
        self._problem, self._most_held_out = problem, most_held_out
        self._idle: list[tuple[Any, Lists, Workspace, GrowingTree]] = []

    def grow(self, plan: Plan, job: NDArray[Any]) -> Grown:
        """`job` is an array of one record."""
        response, held_out = self._problem.response, plan.held_out
        try:
            method, lists, work, tree = self._idle.pop()
        except IndexError:
            method = response.kernel_form(response.empty_cases())
            lists = Lists(self._problem.sorter.all(self._problem.threads), response.all_cases())
            work = new_workspace(lists.predictors, response, self._most_held_out)
            tree = new_tree(len(work.search.level_order), response, FIRST_ROOM)
        work.held_out[: len(held_out)] = held_out
        while not continue_growing(method, lists, work, tree, job):
            tree = doubled(tree)
        response.raise_failure()
        end_nodes = work.end_nodes.take(held_out) if len(held_out) else work.end_nodes.copy()
        grown = finished_tree(plan, tree, job, end_nodes)
        self._idle.append((method, lists, work, tree))
        return grown


@implements(growth.add_root, Workspace, inline=False)
def _add_root(work: Workspace, method: Any, data: Lists, tree: GrowingTree, job: Any) -> None:
    """Make the root as if by a split of all the rows, which sends the held-out ones right."""
    predictors, nodes = data.predictors, tree.nodes
    room, n = work.division, len(work.end_nodes)
    for row in range(n):
        room.side[row] = LEFT
    for row in work.held_out[: job.n_held]:
        room.side[row] = RIGHT
    n_kept, n_held = assign_positions(room.side, signed(0), room.destination)
    root = add_node(nodes, job, signed(NO_PARENT), signed(1), (signed(0), n_kept), (signed(0), n_held))
    lengths = list_lengths(work, nodes[root])
    for j in range(len(predictors.lists)):
        source = predictors.lists[j][: predictors.about[j].length]
        if predictors.about[j].is_sorted:
            lengths[j], _ = divide_sorted(source, room, (signed(0), n_kept, n_kept, n), work.lists[j])
        else:
            move_values(source, room.destination, signed(0), room.in_transit, work.lists[j])
            lengths[j] = n_kept


@implements(growth.evaluate, Workspace)
def _evaluate(work: Workspace, method: Any, data: Lists, tree: GrowingTree, job: Any, k: int) -> None:
    node, predictors = tree.nodes[k], data.predictors
    load_cases(data.cases, method.cases, predictors, work, node.start, node.start + node.n)
    # Summed in the first predictor's order: R's rounding decides ties.
    in_data_order = k == 0 or not predictors.about[predictors.summing_list].is_sorted
    order = data_order(predictors, node) if in_data_order else list_of(work, node, predictors.summing_list)
    node.wt, node.dev = op.evaluate_node(method, order, k == 0, tree.values[k])


@implements(growth.try_split, Workspace)
def _try_split(work: Workspace, method: Any, data: Lists, tree: GrowingTree, job: Any) -> int:
    if job.pause == BEFORE_SEARCH:
        job.n_ranked = 0
        return WAITING
    complete_lists(data.predictors, work, tree.nodes, job.current)
    n_ranked = find_primary(method, data.predictors, work, tree, job)
    if job.pause == AFTER_SEARCH:
        job.n_ranked = n_ranked
        return WAITING
    if job.pause:
        job.pause = BEFORE_SEARCH
    if n_ranked:
        adopt_splits(method.cases, data.predictors, work, tree, job, n_ranked)
    return n_ranked


@implements(growth.note_end_nodes, Workspace)
def _note_end_nodes(work: Workspace, data: Lists, nodes: NDArray[Any], job: Any) -> None:
    """For the held-out rows or, with none, for all."""
    rows = work.held_out if job.n_held else rows_of(data.predictors, work)
    mark_end_nodes(nodes, rows, job.n_held > 0, work.end_nodes)


@small_step
def complete_lists(predictors: Predictors, work: Workspace, nodes: NDArray[Any], k: int) -> None:
    """Put off until a node is searched, as it is the costly part and leaves do not need it."""
    parent = nodes[k].parent
    if parent != NO_PARENT and not nodes[parent].lists_divided:
        _divide_lists(predictors, work, nodes, parent, flag(False))


@small_step
def adopt_splits(
    cases: Cases, predictors: Predictors, work: Workspace, tree: GrowingTree, job: Any, n_ranked: int
) -> None:
    """Adopt the ranked splits, and give the current node its children."""
    node = tree.nodes[job.current]
    node.first_split, node.ncompete = job.n_splits, n_ranked - 1
    job.n_splits += n_ranked

    start, primary, room = node.start, tree.splits[node.first_split], work.division
    rows, side = rows_of(predictors, work)[start : start + node.n], room.side[start : start + node.n]
    held = work.held_out[node.held_start : node.held_start + node.n_held]
    held_side = room.held_side[: node.n_held]
    unplaced = direct_rows(predictors, work, node, primary, tree.sides)
    unplaced += direct_held_rows(held, predictors.x, primary, tree.sides, held_side)
    needs_surrogates = unplaced > 0 and job.usesurrogate > 0
    if job.maxsurrogate > 0 and (job.is_reported or needs_surrogates):
        find_surrogates(cases, predictors, work, tree, job)
    if needs_surrogates:
        place_the_rest(rows, predictors.x, tree, job, flag(False), side)
        place_the_rest(held, predictors.x, tree, job, flag(True), held_side)

    n_left, n_right = assign_positions(side, start, room.destination[start:])
    held_left, held_right = assign_positions(held_side, node.held_start, room.held_destination)
    move_values(held, room.held_destination, node.held_start, room.in_transit, work.held_out)
    left, right = (node.held_start, held_left), (node.held_start + held_left, held_right)
    node.left = add_node(tree.nodes, job, job.current, 2 * node.number, (start, n_left), left)
    node.right = add_node(tree.nodes, job, job.current, 2 * node.number + 1, (start + n_left, n_right), right)
    _divide_lists(predictors, work, tree.nodes, job.current, flag(True))


@step
def _divide_lists(
    predictors: Predictors, work: Workspace, nodes: NDArray[Any], parent: int, for_evaluation: bool
) -> None:
    """Divide between the children the two lists that `_evaluate` needs, or else all the others."""
    node, room = nodes[parent], work.division
    left, right = nodes[node.left], nodes[node.right]
    left_lengths, right_lengths = list_lengths(work, left), list_lengths(work, right)
    for j in range(len(work.lists)):
        if (j == len(predictors.x) or j == predictors.summing_list) != for_evaluation:
            continue
        source = list_of(work, node, j)
        if predictors.about[j].is_sorted:
            bounds = left.start, right.start, right.start + right.n, node.start + node.n
            left_lengths[j], right_lengths[j] = divide_sorted(source, room, bounds, work.lists[j])
        else:
            move_values(source, room.destination[node.start :], node.start, room.in_transit, work.lists[j])
            left_lengths[j], right_lengths[j] = left.n, right.n
    node.lists_divided = not for_evaluation
