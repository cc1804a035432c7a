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
from ..workspace import Workspace, doubled, new_tree, new_workspace
from .candidates import CandidateSpace
from .frontier import Frontier, continue_splitting
from .limits import NOTE, PREDICTOR, STATE, LimitedCases, Limits
from .replay import Replay


class OptionGrower:
    """As `ListGrower`, for a control that `fitted_options` has settled."""

    def __init__(self, problem: Problem, control: RpartControl, most_held_out: int) -> None:
        self._problem, self._control, self._most_held_out = problem, control, most_held_out
        self._idle: list[tuple[Any, Workspace]] = []

    def grow(self, plan: Plan, job: NDArray[Any]) -> Grown:
        problem, response, held_out = self._problem, self._problem.response, plan.held_out
        lists, p = Lists(problem.sorter.all(problem.threads), response.all_cases()), len(problem.columns)
        try:
            cases, work = self._idle.pop()
        except IndexError:
            cases, work = (
                response.empty_cases(),
                new_workspace(lists.predictors, response, self._most_held_out),
            )
        method = response.kernel_form(LimitedCases(*cases, self._limits(job["random_state"][0])))  # type: ignore[arg-type,call-arg]
        n_levels, kept_lengths = (
            len(work.search.level_order),
            len(work.lists) * bool(self._control.max_leaf_nodes),
        )
        k = response.n_channels
        room = CandidateSpace(np.zeros(k), np.ones((n_levels, AMOUNTS + 1)), np.zeros((2, k)))
        urn, made = np.tile(np.arange(p), (2, 1)), new_tree(n_levels, response, FIRST_ROOM)
        places, lengths = np.zeros((2, FIRST_ROOM), np.int64), np.zeros((FIRST_ROOM, kept_lengths), np.uint32)
        frontier = Frontier(np.zeros(FIRST_ROOM, NOTE), places[0], places[1], lengths)
        work.held_out[: len(held_out)] = held_out
        while not continue_splitting(method, lists, work, room, urn, frontier, made, job):
            made, frontier = doubled(made), doubled(frontier)

        rows = work.held_out if len(held_out) else work.lists[p]
        replay = Replay(made, frontier.notes, np.empty(len(made.nodes), np.int64), rows, work.end_nodes)
        tree = new_tree(n_levels, response, len(made.nodes))
        job["n_nodes"] = job["n_splits"] = job["current"] = 0
        while not continue_growing(0, 0, replay, tree, job):
            tree = doubled(tree)
        end_nodes = work.end_nodes.take(held_out) if len(held_out) else work.end_nodes.copy()
        grown = finished_tree(plan, tree, job, end_nodes)
        self._idle.append((cases, work))
        if self._control.monotonic_cst and response.name == "class":
            bounded = frontier.notes["value"][replay.source[: len(grown.nodes)]]
            return grown._replace(values=np.column_stack([grown.values, bounded]))
        return grown

    def _limits(self, random_state: int) -> Limits:
        control, variables = self._control, self._problem.terms.predictors
        state, predictors = np.zeros(1, STATE), np.zeros(len(variables), PREDICTOR)
        state["is_monotone"], state["max_leaves"] = bool(control.monotonic_cst), control.max_leaf_nodes or 0
        state["max_features"] = control.max_features or len(variables) * control.is_random
        state["cuts_at_random"], state["random"] = control.splitter == "random", random_state
        state["orders_levels"] = bool(control.order_levels)
        state["weight_fraction"] = control.min_weight_fraction_leaf
        signs, ordered = control.options.get("monotonic_cst", {}), control.options.get("order_levels", ())
        predictors["sign"] = [signs.get(variable.name, 0) for variable in variables]
        predictors["orders_levels"] = [variable.name in ordered for variable in variables]
        predictors["is_drawn"] = True
        return Limits(state, predictors)
