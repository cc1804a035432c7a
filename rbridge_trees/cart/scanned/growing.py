"""Growing one tree's drafts. Each node is a task, which waits for a pass whenever it needs more sums."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import flag, kernel
from ..methods.cells import cell_risk, cell_weight, write_values
from ..methods.interface import AMOUNTS, COUNT, Floats
from ..records import ABSENT
from ..search.bounds import error_share
from ..search.ranking import NEGLIGIBLE
from .drafts import ALL, PLACED_LEFT, PLACED_RIGHT, REST_LEFT, REST_RIGHT, UNPLACED, Draft, Request, Task
from .exact_sums import Basis
from .limits import LIMITS
from .passes import Passes
from .primary import PrimarySearch
from .problem import ScannedProblem
from .surrogates import SurrogateSearch


class TreeGrower:
    def __init__(self, problem: ScannedProblem, passes: Passes, job: NDArray[Any], most_nodes: int) -> None:
        """`job` is an array of one record. Its alpha may wait until the root has been described."""
        self._problem, self._passes, self.job, self.method = problem, passes, job, problem.new_method()
        self._layout, self._nodes_left, self._control = problem.layout, most_nodes, job[0]

    def describe(self, node: Draft, basis: Basis, tally: Floats) -> Task:
        """Work out a node's figures from its wide tally. Returns the basis and the tally to go on with."""
        while True:
            total = self._layout.total(tally, self._problem.coding)
            node.n, node.values = int(total[self._layout.all_rows]), np.empty(self._problem.response.n_values)
            figures = _figures(self.method, total, basis.centre, node.parent is None, node.n, node.values)
            node.weight, node.risk, node.risk_error = figures
            if not (closer := self._layout.closer_basis(basis, total, node.values[0], node.risk)):
                break
            basis, ((tally, *_),) = closer, (yield [Request(node, ALL, closer)])
        if self._problem.has_exact_risks:
            node.risk_error = 0.0
        elif self._problem.classes and self._has_close_classes(total, node.risk_error):
            node.close_calls += ("class",)
        node.risk = max(node.risk, 0.0)
        return basis, tally

    def grow(self, node: Draft, basis: Basis, tally: Floats, ceiling: float, largest: float) -> Task:
        """Split a node that has been described, and start its children.

        `ceiling` is at least R's. `largest` is the largest improvement among its ancestors.
        """
        control, most_saved = self._control, min(node.risk, ceiling)
        is_too_deep = node.number.bit_length() > control["maxdepth"]
        may_save = most_saved > control["alpha"] - (node.risk_error if node.risk else 0.0)
        if node.n < control["minsplit"] or is_too_deep or not may_save:
            return
        if not node.risk and self._is_pure(tally):  # Only a cp below 0 comes here.
            node.close_calls += ("split",) * (not self._layout.is_whole)
            return
        search = PrimarySearch(self._problem, self.method, self.job, node, basis, tally)
        yield from search.refine(1)
        node.primary = search.best(1)
        improvement = node.primary.records["improve"].sum()
        self._passes.start(self._list_candidates(node, search, largest))
        if not improvement > NEGLIGIBLE * largest:
            return
        self._nodes_left -= 2
        if self._nodes_left < 0:
            raise ValueError(
                f"The trees have more than {LIMITS.most_nodes:,} nodes in all. "
                "Raise cp or minsplit, or lower maxdepth."
            )
        node.children = Draft(node, 2 * node.number), Draft(node, 2 * node.number + 1)
        smaller, n_unplaced = self._sizes(node, search)
        del search
        tallies = yield from self._divide(node, basis, tally, smaller, n_unplaced)
        for child, own in zip(node.children, tallies, strict=True):
            # R's ceiling for the right child needs the left branch. The left child's is never lower.
            limits = most_saved - control["alpha"] + 2 * node.risk_error, max(largest, improvement)
            self._passes.start(self._describe_and_grow(child, basis, own, *limits))

    def _describe_and_grow(
        self, node: Draft, basis: Basis, tally: Floats, ceiling: float, largest: float
    ) -> Task:
        basis, tally = yield from self.describe(node, basis, tally)
        yield from self.grow(node, basis, tally, ceiling, largest)

    def _list_candidates(self, node: Draft, search: PrimarySearch, largest: float) -> Task:
        count = self._control["maxcompete"] + 1
        # In a list of two, R's result depends on entries that it has since dropped.
        count = len(self._problem.costs) if count == 2 else count
        yield from search.refine(count)
        listed = search.best(count)
        node.close_calls += tuple(sorted(search.close_calls(listed, count, largest)))
        node.candidates = listed.take(listed.records["variable"].argsort())

    def _sizes(self, node: Draft, search: PrimarySearch) -> tuple[int, int]:
        """The side to which the primary sends fewer rows, as 0 or 1, and how many it cannot place."""
        (split,), (sides,) = node.primary
        column, all_rows = search.columns[split["variable"]], self._layout.all_rows
        n_unplaced, counts = search.missing[split["variable"], all_rows], column.cells[:, all_rows]
        if split["ncat"] > 1:
            n_unplaced += counts[sides[: len(counts)] == ABSENT].sum()
        return int(2 * counts[column.goes_left(node.primary)].sum() > counts.sum()), int(n_unplaced)

    def _divide(self, node: Draft, basis: Basis, tally: Floats, smaller: int, n_unplaced: int) -> Task:
        """Returns the children's wide tallies. Only the smaller side is counted."""
        control = self._control
        counted = [(PLACED_LEFT, PLACED_RIGHT)[smaller], *[UNPLACED] * bool(n_unplaced)]
        replies = yield [Request(node, rows, basis) for rows in counted]
        fewer, unplaced = replies[0].cells, replies[1].cells if n_unplaced else np.zeros_like(tally)
        left, right = (fewer, tally - unplaced - fewer)[:: 1 - 2 * smaller]
        places_rows = control["usesurrogate"] > 0 and n_unplaced > 0
        if control["maxsurrogate"] and (control["is_reported"] or self._may_need_surrogates(node)):
            tallies = [self._layout.narrowed(some) for some in (left, right, unplaced)]
            search = SurrogateSearch(self._problem, self.job, node, basis, tallies).run()
            if not places_rows:
                self._passes.start(search)
                return left, right
            yield from search
            to_left, to_right = yield [Request(node, REST_LEFT, basis), Request(node, REST_RIGHT, basis)]
            assert node.surrogates
            node.surrogates.records["count"] = to_left.uses
            return left + to_left.cells, right + to_right.cells
        return left, right

    def _may_need_surrogates(self, node: Draft) -> bool:
        """Whether the primary may fail to place a row, held-out ones included."""
        (split,), (sides,) = node.primary
        lacks_levels = (sides[: max(split["ncat"], 0)] == ABSENT).any() and split["ncat"] > 1
        return bool(
            self._control["usesurrogate"] and (lacks_levels or self._problem.has_gaps[split["variable"]])
        )

    def _is_pure(self, tally: Floats) -> bool:
        """For a node without risk. Under a loss matrix, such a node may still hold several classes."""
        total = self._layout.total(tally, self._problem.coding)
        return bool(np.count_nonzero(total[AMOUNTS : AMOUNTS + self._problem.response.n_channels]) <= 1)

    def _has_close_classes(self, total: Floats, error: float) -> bool:
        weights = total[AMOUNTS : AMOUNTS + len(self.method.risk_weight)] * self.method.risk_weight
        costs = np.sort(weights @ self.method.loss)
        return len(costs) > 1 and bool(total[COUNT]) and bool(costs[1] - costs[0] <= error)


@kernel
def _figures(
    method: Any, total: Floats, centre: float, is_root: bool, n: int, values: Floats
) -> tuple[float, float, float]:
    """Write a node's values, and return its weight, its risk, and how far R's risk may be from that."""
    write_values(method, total, centre, flag(is_root), values)
    risk, error = cell_risk(method, total, values, total, total, error_share(n) / 2)
    return cell_weight(method, total), risk, error
