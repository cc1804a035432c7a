"""A node's primary split and its competitors, from exact sums."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import kernel
from ..methods import interface as op
from ..methods.interface import AMOUNTS, COUNT, Floats, NodeScale
from ..search.bounds import error_share
from ..search.ranking import NEGLIGIBLE
from ..tallies.findings import NodeSums, find_cut, find_levels, mark_ranges
from ..tallies.layout import FINDING
from .coding import BY_VALUE
from .columns import Column, slices_of, with_ties_equal
from .drafts import ALL, Draft, Request, Splits, Task
from .exact_sums import Basis, with_exact_totals
from .problem import ScannedProblem

_TIE = 1e-12  # Gains that differ by no more than this share are taken to be equal.
_MOST_MASS_RATIO = 1e4  # Our own masses are exact, so even a light group's gain is accurate.


class _LevelRoom(NamedTuple):
    sums: Floats
    level_order: NDArray[np.int64]


class PrimarySearch:
    def __init__(
        self,
        problem: ScannedProblem,
        method: Any,
        job: NDArray[Any],
        node: Draft,
        basis: Basis,
        tally: Floats,
    ) -> None:
        self._problem, self._method, self._job, self._node, self._basis = problem, method, job, node, basis
        coding, p = problem.coding, len(problem.costs)
        total, tally = problem.layout.total(tally, coding), problem.layout.narrowed(tally)
        self.columns = [Column.of(tally[coding.places_of(j)], coding, j) for j in range(p)]
        self.missing = tally[coding.firsts[1:] - 1]
        scale, self.gain_per_improvement = _scale(method, node.values, node.weight, node.risk)
        lightest = float(job["least_mass"][0] * job["minbucket"][0])
        own_scale = scale._replace(mass=min(scale.mass, _MOST_MASS_RATIO * lightest))
        self._own = NodeSums(total, own_scale, 0, basis.centre, True)
        self._as_r = NodeSums(
            total, own_scale if problem.has_exact_masses else scale, node.n, basis.centre, False
        )
        # R takes fractions off a class's weight. If that leaves less than 0, the cut has no information.
        self._weights_may_go_negative = problem.classes and not problem.has_exact_risks and method.information
        self._findings, self._splits = np.zeros(p, FINDING), problem.empty_splits(p)
        for j in range(p):
            self._search(j, self._own, self._findings, self._splits)

    def refine(self, n_wanted: int) -> Task:
        """Slice ranges until the best splits of so many predictors are certain."""
        problem, costs = self._problem, self._problem.costs
        ranged = np.flatnonzero(problem.coding.ranged != BY_VALUE).tolist()
        while ranged:
            gains, requests = self._findings["gain"], []
            last_place = np.sort(gains / costs)[-min(n_wanted, len(gains))] * (1 - _TIE)
            for j in ranged:
                if (is_open := self._ranges_that_reach(j, max(gains[j], last_place * costs[j]))).any():
                    column = self.columns[j]
                    slices = slices_of(column, is_open, column.cells[:, COUNT], j, problem, False)
                    requests.append(Request(self._node, ALL, self._basis, slices))
            if not requests:
                return
            for (*_, sliced), (cells, extremes, _) in zip(requests, (yield requests), strict=True):
                assert sliced
                j = sliced.variable
                self.columns[j] = self.columns[j].with_slices(
                    sliced, problem.layout.narrowed(cells), extremes
                )
                self._search(j, self._own, self._findings, self._splits)

    def best(self, count: int) -> Splits:
        """The best splits of so many predictors, falling. Improvements are not yet divided by costs."""
        costs, gains = self._problem.costs, self._findings["gain"]
        if not self._problem.has_exact_scores:
            tolerances = _TIE * gains + error_share(0) * self._own.scale.score_size / op.SCORE_TERMS
            equalled = with_ties_equal(gains / costs, tolerances / costs)
            gains = np.where(equalled == gains / costs, gains, equalled * costs)
        records = self._splits.records
        records["variable"], records["count"] = np.arange(len(gains)), self._findings["n_rows"]
        with np.errstate(all="ignore"):
            records["improve"] = gains / self.gain_per_improvement
        order = (-records["improve"] / costs).argsort(kind="stable")[:count]
        return self._splits.take(order[gains[order] > 0])

    def close_calls(self, listed: Splits, count: int, largest: float) -> set[str]:
        """Whether R's rounding could change the primary, and whether a competitor.

        `listed` are the `count` best splits. R has seen an improvement of `largest` before it comes here.
        """
        if self._problem.has_exact_scores:
            return set()
        costs, p = self._problem.costs, len(self._findings)
        findings, scratch = np.zeros(p, FINDING), self._problem.empty_splits(p)
        for j in range(p):
            self._search(j, self._as_r, findings, scratch)
        least, found = NEGLIGIBLE * largest * self.gain_per_improvement, set()
        variables, others = listed.records["variable"].tolist(), set(range(p))
        for place in range(min(count, len(variables) + 1)):
            to_beat, is_sure, error = least, True, 0.0
            if place < len(variables):
                others.remove(j := variables[place])
                if findings["high"][j] <= least:
                    break
                to_beat, error = findings["low"][j] / costs[j], findings["error"][j]
                is_sure = findings["is_sure"][j] and not self._hides(j, findings["low"][j] - error)
                if self._weights_may_go_negative and self._empties_a_class(listed.take([place])):
                    is_sure = False
            bars = to_beat * costs if place < len(variables) else np.full(p, least)
            has_rival = any(findings["high"][k] > bars[k] or self._hides(k, bars[k] - error) for k in others)
            if has_rival or not is_sure:
                found.add("competitor" if place else "split")
        return found

    def _empties_a_class(self, split: Splits) -> bool:
        column = self.columns[split.records["variable"][0]]
        weights, goes_left = column.cells[:, AMOUNTS:][:, : len(self._method.loss)], column.goes_left(split)
        return bool((weights[goes_left].any(axis=0) != weights[~goes_left].any(axis=0)).any())

    def _hides(self, j: int, gain: float) -> bool:
        return self._problem.coding.ranged[j] != BY_VALUE and bool(self._ranges_that_reach(j, gain).any())

    def _search(self, j: int, sums: NodeSums, findings: NDArray[Any], splits: Splits) -> None:
        column = self.columns[j]
        if self._weights_may_go_negative:
            column = column._replace(cells=with_exact_totals(column.cells))
        arguments = self._method, *_own_total(sums, column), self._job, findings[j : j + 1]
        if self._problem.is_unordered(j):
            room = _LevelRoom(np.empty_like(column.cells), np.empty(len(column.cells), np.int64))
            _search_levels(*arguments, room, splits.sides[j])
            splits.records["ncat"][j] = len(column.cells)
        else:
            _search_cuts(*arguments, splits.records[j : j + 1])

    def _ranges_that_reach(self, j: int, gain: float) -> NDArray[np.bool_]:
        """Those in which, or next to which, a cut that `minbucket` allows may have this gain."""
        column, minbucket = self.columns[j], self._job["minbucket"][0]
        counts, is_open = column.cells[:, COUNT], np.zeros(len(column.low), bool)
        after = counts.cumsum()
        if after[-1:].sum() < 2 * minbucket:
            return is_open
        blocks = np.empty((len(counts) + 1, column.cells.shape[1]))
        _mark(self._method, *_own_total(self._own, column), self._job, float(gain), blocks, is_open)
        return is_open & (after >= minbucket) & (after - counts <= after[-1] - minbucket)


def _own_total(sums: NodeSums, column: Column) -> tuple[NodeSums, Column, Floats]:
    """As if no row lacked the predictor. Taking those off the node's total could lose the others' digits."""
    total = column.cells.sum(axis=0)
    return sums._replace(total=total), column, np.zeros_like(total)


@kernel
def _scale(method: Any, values: Floats, weight: float, risk: float) -> tuple[NodeScale, float]:
    return op.node_scale(method, values, weight, max(risk, 0.0)), op.gain_per_improvement(method, risk)


@kernel
def _search_cuts(
    method: Any, sums: NodeSums, column: Column, missing: Floats, jobs: Any, findings: Any, splits: Any
) -> None:
    find_cut(method, sums, column, missing, jobs[0], 0.0, findings[0], splits[0])


@kernel
def _search_levels(
    method: Any,
    sums: NodeSums,
    column: Column,
    missing: Floats,
    jobs: Any,
    findings: Any,
    room: Any,
    sides: Any,
) -> None:
    find_levels(method, sums, column.cells, missing, jobs[0], 0.0, findings[0], room, sides)


@kernel
def _mark(
    method: Any,
    sums: NodeSums,
    column: Column,
    missing: Floats,
    jobs: Any,
    gain: float,
    blocks: Floats,
    is_open: Any,
) -> None:
    mark_ranges(method, sums, column, missing, sums.total, jobs[0], gain, blocks, is_open)
