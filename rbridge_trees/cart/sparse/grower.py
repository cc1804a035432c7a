"""Growing by the lists' own kernel, which pauses at each node for the few columns that matter there."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...rlang.columns.sparse import SparseColumns
from ..columns import rows_by_address
from ..growth import continue_growing
from ..lists import Lists
from ..methods.interface import Positions
from ..plans import FIRST_ROOM, Grown, Plan, finished_tree
from ..predictors import LIST_FACTS, Predictors
from ..problem import Problem
from ..search.ranking import NEGLIGIBLE
from ..sorting import sort_all
from ..workspace import AFTER_SEARCH, AT_NEXT_NODE, BEFORE_SEARCH, doubled, new_tree, new_workspace
from .screen import Indices, Scores, cell_blocks, joined

_NO_COLUMNS = np.empty(0, np.intp)
_KEPT_LISTS = 2  # The rows' numbers and the order of summing, which the kernel divides between children.


class SparseGrower:
    """What the trees of one sparse problem share. Threads may grow them at once."""

    def __init__(self, problem: Problem, columns: SparseColumns) -> None:
        self.problem, self.columns, self.blocks = problem, columns, cell_blocks(columns.matrix)
        self.cost = np.array(problem.cost or np.ones(len(columns)))
        self.displaced = cache(self._displaced)

    def grow(self, plan: Plan, job: NDArray[Any]) -> Grown:
        """`job` is an array of one record."""
        return _Tree(self, plan, job).grow()

    def _displaced(self, j: int) -> tuple[Positions, Positions]:
        """The rows that R's sort of a column moves, and their new places. It leaves most zeros alone."""
        x, data_order = self.columns[j].values, self.problem.sorter.data_order
        x[np.isinf(x)] = np.nan
        sort_all(x, order := np.empty_like(data_order))
        is_moved = order != data_order
        return order[is_moved], data_order[is_moved]


class _Tree:
    """One growing tree. The kernel sees the columns in hand as if they were all the predictors."""

    def __init__(self, shared: SparseGrower, plan: Plan, jobs: NDArray[Any]) -> None:
        sorter, response, n = shared.problem.sorter, shared.problem.response, len(shared.problem.index)
        self._shared, self._plan, self._jobs, self._job = shared, plan, jobs, jobs[0]
        self._response, self._method = response, response.kernel_form(response.empty_cases())
        self._tree, self._places = new_tree(0, response, FIRST_ROOM), sorter.data_order.copy()
        # There is room for the columns before the kept lists. Only a node's own part of it is ever touched.
        self._x, self._at_root = np.empty((0, n)), np.stack([sorter.data_order, sorter.summing_order()])
        self._kept_about = np.array([(n, 0, 1.0, sort, sort, False) for sort in (False, True)], LIST_FACTS)
        self._predictors = Predictors(rows_by_address(self._x), self._at_root, self._kept_about, 1)
        self._work = new_workspace(self._predictors, response, len(plan.held_out))
        self._lists = self._work.lists
        self._work.held_out[:] = plan.held_out

    def grow(self) -> Grown:
        job, held_out = self._job, self._plan.held_out
        done = self._run(BEFORE_SEARCH)
        while not done:
            done = self._try_node()
        end_nodes = self._work.end_nodes.take(held_out) if len(held_out) else self._work.end_nodes
        job["pause"] = 0
        return finished_tree(self._plan, self._tree, self._jobs, end_nodes)

    def _run(self, pause: int) -> bool:
        """Run the kernel to that pause. Returns True if the tree is done, or cancelled.

        The kernel also stops when the tree is full. It sets `n_ranked` only at a pause.
        """
        self._job["pause"], self._job["n_ranked"] = pause, -1
        lists = Lists(self._predictors, self._response.all_cases())
        while not continue_growing(self._method, lists, self._work, self._tree, self._jobs):
            if self._job["n_ranked"] >= 0:
                return False
            self._tree = doubled(self._tree)
        return True

    def _try_node(self) -> bool:
        """Search the current node, and go on to the next that needs a search."""
        job, first = self._job, int(self._job["n_splits"])
        node, limit, before = self._tree.nodes[job["current"]], job["maxcompete"] + 1, self._jobs.copy()
        rows = self._lists[-_KEPT_LISTS, node["start"] : node["start"] + node["n"]]
        weighted = rows[self._response.weights[rows] > 0] if job["has_zero_weights"] else rows  # type: ignore[index]
        scores = self._improvements(weighted, node)
        costs = self._shared.cost[scores.columns]
        priced = Scores(scores.columns, scores.lower / costs, scores.upper / costs)
        chosen = np.union1d(priced.contenders(limit), scores.contenders(1))  # R notes the largest, unpriced.
        while True:  # R's score can fall short of the exact one, and then more columns have a chance.
            self._supply(chosen, rows, node)
            if self._run(AFTER_SEARCH):
                return True
            # Undo what this search noted, since it may be run again on more columns.
            for name in ("largest_improvement", "weakest_primary"):
                job[name] = before[name][0]
            to_beat = self._tree.splits["improve"][first + limit - 1] if job["n_ranked"] == limit else 0.0
            wider = np.union1d(chosen, priced.columns[priced.upper >= to_beat])
            if len(wider) == len(chosen):
                break
            chosen = wider
        if job["n_ranked"] and job["maxsurrogate"]:
            surrogates = self._surrogates(weighted, chosen, self._tree.splits[first])
            if len(surrogates):
                self._supply(chosen := np.union1d(chosen, surrogates), rows, node)
        done = self._run(AT_NEXT_NODE)
        variables = self._tree.splits["variable"][first : job["n_splits"]]
        variables[:] = chosen[variables]  # From places among the chosen to columns of X.
        return done

    def _improvements(self, rows: Positions, node: Any) -> Scores:
        """Bounds on the best improvement of each column that might split the node."""
        job, y = self._job, self._response.y[rows]
        if not len(rows) or ((y == y[0]).all() and not node["dev"]):
            return Scores(_NO_COLUMNS, np.empty(0), np.empty(0))
        values = self._tree.values[job["current"]]
        scores = joined(cells.gains(self._response, rows, node, values, job) for cells in self._shared.blocks)
        return scores.where(scores.upper > NEGLIGIBLE * job["largest_improvement"])

    def _surrogates(self, rows: Positions, chosen: Indices, primary: Any) -> Indices:
        """The columns that might be kept as surrogates. A fold's tree needs none for a complete column."""
        job, column = self._job, chosen[primary["variable"]]
        if not job["is_reported"] and np.isfinite(self._shared.columns.stored(column)[1]).all():
            return _NO_COLUMNS
        x = self._x[primary["variable"], rows]
        rows, is_below = rows[~np.isnan(x)], x[~np.isnan(x)] < primary["index"]
        scores = joined(
            cells.agreements(self._response, rows, is_below, job) for cells in self._shared.blocks
        )
        return scores.where(scores.columns != column).contenders(job["maxsurrogate"])

    def _supply(self, chosen: Indices, rows: Positions, node: Any) -> None:
        """Give the kernel these columns' values and lists, for the current node alone."""
        count, start, shared = len(chosen), node["start"], self._shared
        if count > len(self._x):
            self._make_room(2 * count)
        lists, lengths = self._lists[-count - _KEPT_LISTS :], np.zeros((len(self._work.lengths), count), int)
        held = self._work.held_out[node["held_start"] : node["held_start"] + node["n_held"]]
        for slot, j in enumerate(chosen.tolist()):
            x, (stored_rows, values) = self._x[slot], shared.columns.stored(j)
            x[rows] = x[held] = 0.0
            x[stored_rows] = np.where(np.isinf(values), np.nan, values)
            moved, places = shared.displaced(j)
            self._places[moved] = places
            order = self._places[rows].argsort(kind="stable")
            self._places[moved] = moved
            order = order[~np.isnan(x[rows])[order]]
            lists[slot, start : start + len(order)], lengths[:, slot] = start + order, len(order)
        about = np.array([(0, 0, cost, True, True, False) for cost in shared.cost[chosen]], LIST_FACTS)
        at_root, about = (
            self._at_root[-len(lists) :],
            np.concatenate([about, self._kept_about], dtype=LIST_FACTS),
        )
        self._predictors = Predictors(rows_by_address(self._x[:count]), at_root, about, count + 1)
        lengths = np.hstack([lengths, self._work.lengths[:, -_KEPT_LISTS:]])
        self._work = self._work._replace(lists=lists, lengths=lengths)
        if node["depth"]:
            self._tree.nodes["lists_divided"][node["parent"]] = True

    def _make_room(self, count: int) -> None:
        n = self._x.shape[1]
        lists, at_root = np.empty((2, count + _KEPT_LISTS, n), np.uint32)
        lists[count:], at_root[count:] = self._lists[-_KEPT_LISTS:], self._at_root[-_KEPT_LISTS:]
        self._x, self._lists, self._at_root = np.empty((count, n)), lists, at_root
