"""Growing one tree under the options, from sorted lists."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..control import RpartControl
from ..growth import continue_growing
from ..lists import Lists
from ..methods.interface import AMOUNTS
from ..plans import FIRST_ROOM, Grown, Plan, finished_tree
from ..problem import Problem
from ..workspace import GrowingTree, Workspace, doubled, new_tree, new_workspace
from .candidates import CandidateSpace
from .frontier import Frontier, continue_splitting
from .limits import NOTE, PREDICTOR, STATE, LimitedCases, Limits
from .replay import Replay

_CACHED_CELLS = 12_000  # Each takes a line of cache.
_MOST_FIRST_ROOM = 2**15  # Nodes.


class OptionGrower:
    """As `ListGrower`, for a control that `fitted_options` has settled."""

    def __init__(self, problem: Problem, control: RpartControl, most_held_out: int) -> None:
        self._problem, self._control, self._most_held_out = problem, control, most_held_out
        self._idle: list[Workspace] = []

    def grow(self, plan: Plan, job: NDArray[Any]) -> Grown:
        problem, response, held_out = self._problem, self._problem.response, plan.held_out
        lists = Lists(problem.sorter.all(problem.threads), response.all_cases())
        try:
            work = self._idle.pop()
        except IndexError:
            work = new_workspace(lists.predictors, response, self._most_held_out)
        work.held_out[: len(held_out)] = held_out
        made, notes = self._split(lists, work, job)

        rows = work.held_out if len(held_out) else work.lists[len(problem.columns)]
        replay = Replay(made, notes, np.empty(len(made.nodes), np.int64), rows, work.end_nodes)
        tree = new_tree(made.sides.shape[1], response, len(made.nodes))
        job["n_nodes"] = job["n_splits"] = job["current"] = 0
        while not continue_growing(0, 0, replay, tree, job):  # It needs neither a method nor data.
            tree = doubled(tree)
        end_nodes = work.end_nodes.take(held_out) if len(held_out) else work.end_nodes.copy()
        grown = finished_tree(plan, tree, job, end_nodes)
        self._idle.append(work)
        if self._control.monotonic_cst and response.name == "class":
            bounded = notes["value"][replay.source[: len(grown.nodes)]]
            return grown._replace(values=np.column_stack([grown.values, bounded]))
        return grown

    def _split(self, lists: Lists, work: Workspace, job: NDArray[Any]) -> tuple[GrowingTree, NDArray[Any]]:
        """The unpruned tree, and its nodes' notes."""
        response, n_levels = self._problem.response, len(work.search.level_order)
        cases: Any = LimitedCases._make([*response.empty_cases(), self._limits(job["random_state"][0])])
        # Nothing is pruned yet, so the tree may be large. Memory that is never touched costs nothing.
        size = min(max(len(work.end_nodes) // (4 + n_levels), FIRST_ROOM), _MOST_FIRST_ROOM)
        method, made = response.kernel_form(cases), new_tree(n_levels, response, size)
        room = CandidateSpace(
            totals=np.zeros(response.n_channels),
            ranks=np.ones((n_levels, AMOUNTS + 1)),
            axes=np.zeros((2, response.n_channels)),
        )
        frontier = Frontier(
            notes=np.zeros(size, NOTE),
            untried=np.zeros(size, np.int64),
            heap=np.zeros(size, np.int64),
            lengths=np.zeros((size, len(work.lists) if self._control.max_leaf_nodes else 0), np.uint32),
        )
        urn = np.tile(np.arange(len(self._problem.columns)), (2, 1))
        while not continue_splitting(method, lists, work, room, urn, frontier, made, job):
            made, frontier = doubled(made), doubled(frontier)
        return made, frontier.notes

    def _limits(self, random_state: int) -> Limits:
        control, variables = self._control, self._problem.terms.predictors
        state, predictors = np.zeros(1, STATE), np.zeros(len(variables), PREDICTOR)
        state["is_monotone"], state["max_leaves"] = bool(control.monotonic_cst), control.max_leaf_nodes or 0
        state["max_features"] = control.max_features or len(variables) * control.is_random
        state["cuts_at_random"], state["random"] = control.splitter == "random", random_state
        state["cached_rows"] = _CACHED_CELLS // len(variables)
        state["orders_levels"] = bool(control.order_levels)
        state["weight_fraction"] = control.min_weight_fraction_leaf
        signs, ordered = control.options.get("monotonic_cst", {}), control.options.get("order_levels", ())
        predictors["sign"] = [signs.get(variable.name, 0) for variable in variables]
        predictors["orders_levels"] = [variable.name in ordered for variable in variables]
        predictors["is_drawn"] = True
        return Limits(state, predictors)
