"""A node's surrogates, from the tallies of the rows that its primary sends each way, or cannot place."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import kernel
from ..methods.interface import COUNT, Floats
from ..search.bounds import error_share
from ..search.surrogate_cuts import JUST_UNDER, SideTotals
from ..search.surrogates import (
    LEFT_ROWS,
    LEFT_WEIGHT,
    RIGHT_ROWS,
    RIGHT_WEIGHT,
    best_agreeing_levels,
    majority_side,
    offer_surrogate,
)
from ..tallies.surrogates import ALL_ROWS, PLACED_ROWS, best_cut_of_cells, mark_agreeing_ranges
from ..workspace import GROWING_NODE, GrowingTree
from .coding import BY_VALUE
from .columns import Column, slices_of, with_ties_equal
from .drafts import PLACED_LEFT, PLACED_RIGHT, UNPLACED, Draft, Request, Splits, Task
from .exact_sums import Basis
from .problem import ScannedProblem

_TIE = 1e-13  # Agreements that differ by no more than this share are taken to be equal.
_SELECTIONS = (PLACED_LEFT, PLACED_RIGHT, UNPLACED)


class SurrogateSearch:
    def __init__(
        self, problem: ScannedProblem, job: NDArray[Any], node: Draft, basis: Basis, tallies: list[Floats]
    ) -> None:
        """`tallies` have ordinary cells, one for each of the three selections."""
        self._problem, self._job, self._node, self._basis = problem, job, node, basis
        coding, p = problem.coding, len(problem.costs)
        self._others = [j for j in range(p) if j != node.primary.records["variable"][0]]
        self._selections = _SELECTIONS[: 2 + bool(tallies[2].any())]
        self._columns = {
            j: Column.of(self._sides([tally[coding.places_of(j)] for tally in tallies], j), coding, j)
            for j in self._others
        }
        left, right = (tally[: coding.firsts[1], problem.layout.weight].sum() for tally in tallies[:2])
        self._placed, self._splits = SideTotals(left, right, 0.0), problem.empty_splits(p)
        self._agreements, self._present = np.zeros(p), np.zeros((p, 3))
        for j in self._others:
            self._search(j)

    def run(self) -> Task:
        """Give the node its surrogates and its majority side."""
        problem, node = self._problem, self._node
        ranged = [j for j in self._others if problem.coding.ranged[j] != BY_VALUE]
        while True:
            surrogates, side = self._ranked()
            sliced = []
            for j in ranged:
                if (is_open := self._ranges_that_reach(j, self._to_beat(j, surrogates) * JUST_UNDER)).any():
                    column = self._columns[j]
                    sliced.append(slices_of(column, is_open, column.cells[:, ALL_ROWS], j, problem, True))
            if not sliced:
                break
            replies = iter(
                (yield [Request(node, rows, self._basis, s) for s in sliced for rows in self._selections])
            )
            for slices in sliced:
                own, j = [next(replies) for _ in self._selections], slices.variable
                cells = self._sides([problem.layout.narrowed(reply.cells) for reply in own], j)
                extremes = np.minimum.reduce([reply.extremes for reply in own])
                self._columns[j] = self._columns[j].with_slices(slices, cells, extremes)
                self._search(j)
        node.surrogates, node.majority_side = surrogates, side
        if not problem.layout.has_whole_weights and self._is_close(surrogates):
            node.close_calls += ("surrogate",)

    def _sides(self, cells: list[Floats], j: int) -> Floats:
        """The sums that the search for surrogates takes."""
        layout, (left, right, *_) = self._problem.layout, cells
        sums = np.empty((len(left), 4))
        sums[:, LEFT_WEIGHT], sums[:, RIGHT_WEIGHT] = left[:, layout.weight], right[:, layout.weight]
        if self._problem.is_unordered(j):
            sums[:, LEFT_ROWS], sums[:, RIGHT_ROWS] = left[:, COUNT], right[:, COUNT]
        else:
            sums[:, PLACED_ROWS] = left[:, COUNT] + right[:, COUNT]
            sums[:, ALL_ROWS] = sum(some[:, layout.all_rows] for some in cells)
        return sums

    def _search(self, j: int) -> None:
        column, (records, sides) = self._columns[j], self._splits
        if self._problem.is_unordered(j):
            self._agreements[j], self._present[j] = _agreeing_levels(column.cells, sides[j])
            records["ncat"][j] = len(column.cells)
        else:
            self._present[j] = column.cells[:, [LEFT_WEIGHT, RIGHT_WEIGHT, PLACED_ROWS]].sum(axis=0)
            self._agreements[j] = _agreeing_cut(column, SideTotals(*self._present[j]), records[j : j + 1])

    def _totals(self) -> Floats:
        """For each predictor, the weight that its agreement is a share of."""
        if self._job["surrogatestyle"][0]:
            return self._present[:, 0] + self._present[:, 1]
        return np.full(len(self._present), self._placed.left + self._placed.right)

    def _ranked(self) -> tuple[Splits, int]:
        agreements, limit = self._agreements, self._job["maxsurrogate"][0]
        if not self._problem.layout.has_whole_weights:
            totals = np.maximum(self._totals(), np.finfo(float).tiny)
            shares = with_ties_equal(agreements / totals, np.full(len(totals), _TIE))
            agreements = np.where(shares == agreements / totals, agreements, shares * totals)
        ranked = self._problem.empty_splits(limit + 1)
        tree = GrowingTree(np.zeros(1, GROWING_NODE), np.empty((0, 0)), *ranked)
        side = _rank(tree, self._job, self._splits, agreements, self._present, self._placed)
        return ranked.take(np.arange(tree.nodes["nsurrogate"][0])), side

    def _to_beat(self, j: int, ranked: Splits) -> float:
        """The agreement below which a cut of this predictor cannot matter."""
        limit, least = self._job["maxsurrogate"][0], self._agreements[j]
        if not self._job["surrogatestyle"][0]:
            least = max(least, self._placed.left, self._placed.right)
        # In a list of two, R's result depends on entries that it has since dropped.
        if len(ranked.records) == limit != 2:
            least = max(least, ranked.records["improve"][-1] * self._totals()[j])
        return least

    def _ranges_that_reach(self, j: int, agreement: float) -> NDArray[np.bool_]:
        column = self._columns[j]
        is_open = np.empty(len(column.low), bool)
        _mark(column, SideTotals(*self._present[j]), float(agreement), is_open)
        # Rows that the primary cannot place change no agreement, so only the first cut among them counts.
        used = np.flatnonzero(column.cells[:, ALL_ROWS])
        is_placed = column.cells[used, PLACED_ROWS] > 0
        is_open[used] &= is_placed | np.append(False, is_placed[:-1])
        return is_open

    def _is_close(self, ranked: Splits) -> bool:
        """Whether R's rounding of the weights could change the surrogates or the majority side."""
        share, (left, right, _) = error_share(self._node.n), self._placed
        error = share * (left + right)
        if abs(left - right) <= error:
            return True
        totals = np.maximum(self._totals(), error)
        shares, listed = self._agreements / totals, ranked.records["variable"].tolist()
        if self._job["maxsurrogate"][0] == 2:
            listed = np.flatnonzero(self._agreements).tolist()
        for j in listed:
            cells, margin = self._columns[j].cells, error / totals[j] + error / totals
            leaning = cells[:, LEFT_WEIGHT] - cells[:, RIGHT_WEIGHT]
            is_used = cells[:, LEFT_WEIGHT] + cells[:, RIGHT_WEIGHT] > 0
            if np.count_nonzero((abs(shares - shares[j]) <= margin) & (shares > 0)) > 1:
                return True
            if self._problem.is_unordered(j):
                if (abs(leaning[is_used]) <= error).any():
                    return True
                continue
            passed = leaning[is_used].cumsum()
            agreements = np.concatenate([self._present[j, 0] - passed, self._present[j, 1] + passed])
            if np.count_nonzero(abs(agreements - self._agreements[j]) <= error) > 1:
                return True
        ranged = (j for j in self._others if self._problem.coding.ranged[j] != BY_VALUE)
        return any(self._ranges_that_reach(j, self._to_beat(j, ranked) - error).any() for j in ranged)


@kernel
def _agreeing_levels(sums: Floats, sides: NDArray[np.int8]) -> tuple[float, SideTotals]:
    return best_agreeing_levels(sums, sides)


@kernel
def _agreeing_cut(column: Column, present: SideTotals, splits: NDArray[Any]) -> float:
    return best_cut_of_cells(column, present, 0.0, splits[0])


@kernel
def _mark(column: Column, present: SideTotals, agreement: float, is_open: NDArray[np.bool_]) -> None:
    mark_agreeing_ranges(column, present, agreement, is_open)


@kernel
def _rank(
    tree: GrowingTree,
    jobs: NDArray[Any],
    splits: Splits,
    agreements: Floats,
    present: Floats,
    placed: SideTotals,
) -> int:
    """Offer each predictor's best split in turn, and return the majority side."""
    job = jobs[0]
    for j in range(len(agreements)):
        tree.splits[job.maxsurrogate] = splits.records[j]
        for level in range(splits.sides.shape[1]):
            tree.sides[job.maxsurrogate, level] = splits.sides[j, level]
        offer_surrogate(tree, job, j, agreements[j], SideTotals(present[j, 0], present[j, 1], 0.0), placed)
    return majority_side(placed)
