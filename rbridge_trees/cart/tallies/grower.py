"""Growing a coded problem's trees, and finishing them with R's arithmetic."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..growth import continue_growing
from ..methods.interface import Cases, Positions
from ..partition import gather
from ..plans import FIRST_ROOM, Grown, Plan, finished_tree
from ..records import SPLIT
from ..workspace import GrowingTree, doubled, new_tree
from . import nodes  # noqa: F401  It registers the operations that `continue_growing` calls.
from .coding import note_ranks
from .finishing import evaluate_in_order, mark_branches, place_members, rescore, without_pruned
from .layout import TallySpace, new_space
from .refitting import FoldRows, refit
from .table import CodedProblem


class TallyGrower:
    """Grows one tree at a time in each thread, and reuses the memory of those that have finished."""

    def __init__(self, source: CodedProblem, most_held_out: int) -> None:
        self._source, self._most_held_out, self._sorter = source, most_held_out, source.problem.sorter
        self._idle: list[tuple[Any, TallySpace, GrowingTree]] = []
        self._first_splits = np.empty(0, SPLIT)  # Of the reported tree, as it grows.

    def grow(self, plan: Plan, job: NDArray[Any]) -> Grown | None:
        """`job` is an array of one record. Returns None if only lists can tell which tree R grows."""
        source, facts, held_out = self._source, self._source.facts, plan.held_out
        method, work, tree = self._take_room()
        work.held_out[: len(held_out)] = held_out
        job["keeps_pruned"] = plan.is_reported and not facts.has_exact_values
        if plan.is_reported:
            self._first_splits = tree.splits
        while not continue_growing(method, source.table, work, tree, job):
            if (wanted := job["wanted"][0]) < 0:
                tree = doubled(tree)
            else:
                source.put_in_order(wanted)
                job["wanted"], work.ordering.is_ready[wanted] = -1, True
        grown = None
        if not (job["is_unsure"][0] or job["cancelled"][0]):
            grown = self._finish(plan, job, method, work, tree)
        self._idle.append((method, work, tree))
        return grown

    def sort_ahead(self, job: NDArray[Any], has_time: Callable[[], bool]) -> None:
        """Work for one thread while another grows the first tree: what that needs, and then what it may."""
        if not self._source.facts.has_exact_values:
            self._sorter.summing_order()
        waiting = list(self.to_rescore())
        while waiting and has_time():
            used = self._first_splits["variable"][: job["n_splits"][0]].tolist()
            waiting.remove(j := max(waiting, key=used.count))
            self._sorter.list_of(j)

    def to_rescore(self) -> range:
        """The predictors whose improvements from tallies are not R's to the bit."""
        return range(0 if self._source.facts.has_exact_scores else len(self._source.problem.columns))

    def rescore(self, grown: Grown, job: NDArray[Any], j: int) -> None:
        """Give R's improvements to the reported tree's splits on one predictor."""
        tree, table = GrowingTree(grown.nodes, grown.values, grown.splits, grown.sides), self._source.table
        spans = np.empty((len(tree.nodes), 3), np.int64)
        mark_branches(tree.nodes, tree.splits, j, spans)
        if not spans[0, 0]:
            return
        method, work, _ = room = self._take_room()
        rows, by_position = self._sorter.list_of(j), self._row_at
        if not (about := table.coded.about[j])["is_sorted"]:  # A factor's list holds its levels.
            order, by_position = self._position_of[rows < about["n_codes"]], _taken(rows, by_position)
        else:
            order = _taken(self._position_of, rows)
        method, predictors, spare = self._by_position(method), table.orders.predictors, work.ordering.rows
        rescore(method, predictors, j, order, by_position, tree, job, spans, spare, work.candidates)
        self._idle.append(room)

    def _finish(
        self, plan: Plan, job: NDArray[Any], method: Any, work: TallySpace, tree: GrowingTree
    ) -> Grown:
        source, facts = self._source, self._source.facts
        if not plan.is_reported:
            grown = finished_tree(plan, tree, job, source.by_row(work.held.end_nodes, plan.held_out))
            if not facts.has_exact_sums:
                self._refit(method, work, grown)
            return grown
        if not (facts.has_exact_values and facts.has_exact_scores):
            self._place_rows(method, work)
        if job["keeps_pruned"][0]:
            orders = self._position_of, _taken(self._position_of, self._sorter.summing_order())
            roles = np.empty(job["n_nodes"][0], np.int64)
            evaluate_in_order(self._by_position(method), *orders, tree, job, roles, work.ordering.rows)
            without_pruned(tree, job, roles)
            continue_growing(method, source.table, work, tree, job)  # All that is left is to finish it.
        return finished_tree(plan, tree, job, source.by_row(work.training.end_nodes))

    def _place_rows(self, method: Any, work: TallySpace) -> None:
        """Give each row its position in the reported tree, and copy the response into that order."""
        coded = self._source.table.coded
        listed, unit_of = work.training.listed[: len(coded.by_unit)], coded.unit_of
        self._row_at = np.empty_like(unit_of) if len(unit_of) else listed.copy()
        if len(unit_of):
            place_members(listed, coded.unit_cells.cells, unit_of, np.empty_like(listed), self._row_at)
        self._position_of = np.empty_like(self._row_at)
        note_ranks(self._row_at, self._position_of)
        self._placed = [
            _taken(column, self._row_at) if len(column) else column for column in method.cases[:3]
        ]

    def _by_position(self, method: Any) -> Any:
        return method._replace(cases=Cases(*self._placed, *method.cases[3:]))

    def _refit(self, method: Any, work: TallySpace, grown: Grown) -> None:
        order, unit_of = self._sorter.summing_order(), self._source.table.coded.unit_of
        rows = FoldRows(
            self._sorter.data_order, order, unit_of, work.ordering.is_held, work.training.end_nodes
        )
        refit(method, rows, grown, self._source.problem.response)

    def _take_room(self) -> tuple[Any, TallySpace, GrowingTree]:
        try:
            return self._idle.pop()
        except IndexError:
            response, coded = self._source.problem.response, self._source.table.coded
            work = new_space(coded, len(response.y), response.n_channels, self._most_held_out)
            most_levels = int(coded.about["n_codes"][~coded.about["is_sorted"]].max(initial=0))
            tree = new_tree(most_levels, response, FIRST_ROOM)
            return response.kernel_form(response.all_cases()), work, tree


def _taken(values: NDArray[Any], rows: Positions) -> NDArray[Any]:
    """NumPy's `take` would first widen the rows."""
    gather(values, rows, taken := np.empty(len(rows), values.dtype))
    return taken
