"""Growth's passes over rows that lie in parts.

Counts are exact, so without a continuous response or fractional weights every figure is R's. Other sums are
more precise than R's. A node in which that could change a choice is gathered and summed in R's order, if it
is small. If not, the precise sums decide, and the node is listed.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator
from functools import reduce
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...scanning.parts import Kept
from ..choice import Chosen, Unfinished
from ..counting import NODE, SKIPPED, Rows, Slots
from ..passes import Decide, Descent, RowsInMemory
from ..sample import Sample
from ..search import Counted, layout_of
from ..tester import EPSILON
from .doubts import class_in_doubt, is_same_choice, moved_tables, relative_error
from .pieces import Request
from .summary import Floats
from .sums import add_sums, rounded

MOST_NODE_CELLS = 2_000_000  # In the nodes that one pass gathers.


class RowsInParts:
    """`Passes` over kept pieces. `is_whole` says that every sum of masses is an exact whole number."""

    def __init__(self, kept: Kept, sample: Sample, is_whole: bool) -> None:
        self.where, self.rounding_nodes = np.empty(0, np.uint32), set[int]()
        self._kept, self._layout, self._problem = kept, layout_of(sample), sample.problem
        self._is_exact = is_whole and self._layout.classes > 0
        self._descents: tuple[Descent, ...] = ()

    def descend(self, descent: Descent) -> None:
        self._descents += (descent,)

    def describe(self, slots: Slots, dist: Floats) -> Any:
        nodes, classes = np.zeros(len(dist), NODE), self._layout.classes
        request = Request(self._layout, self._descents, slots, nodes)
        sums = self._kept.total(request.totals, add_sums, f"Describing level {len(self._descents)}")
        sums = sums.reshape(len(nodes), classes or 1, -1, 2)
        if classes:
            dist[:] = rounded(sums[:, :, 2])
        n, freq, mass, weighted, *of_y = rounded(reduce(add_sums, sums.swapaxes(0, 1))).T
        nodes["n"], nodes["Nf"], nodes["W"], nodes["weighted"] = n, freq, mass, weighted > 0
        if classes:
            nodes["pure"] = np.count_nonzero(dist, axis=1) < 2
            doubted = class_in_doubt(dist, nodes, self._problem.costs) & (not self._is_exact)
        else:
            nodes["mean_y"], nodes["plain_mean"] = of_y[0] / mass, of_y[1] / n
            doubted = self._describe_spread(request, dist)
        for places, rows, own_slots in self._gathered(request, doubted):
            own_dist = np.zeros((len(places), dist.shape[1]))
            nodes[places], dist[places] = rows.describe(own_slots, own_dist), own_dist
        return nodes

    def _describe_spread(self, request: Request, dist: Floats) -> NDArray[np.bool_]:
        """Fill in `dist` and purity, as `describe` does in memory. Return whose purity is in doubt."""
        nodes, label = request.nodes, f"Describing level {len(self._descents)}"
        squares, plain_squares = rounded(self._kept.total(request.squares, add_sums, label)).T
        variances = plain_squares / np.maximum(nodes["n"] - 1, 1)
        least = EPSILON * np.maximum(1.0, nodes["plain_mean"] ** 2)
        nodes["pure"], dist[:, 0] = variances <= least, nodes["mean_y"]
        dist[:, 1] = np.sqrt(squares / np.maximum(nodes["Nf"] - 1, 1)) * (nodes["Nf"] > 1)
        return np.abs(variances - least) <= least * relative_error(nodes["n"])

    def splits(self, slots: Slots, nodes: Any, decide: Decide, unfinished: Unfinished) -> list[Chosen | str]:
        request = Request(self._layout, self._descents, slots, nodes)
        label = f"Counting level {len(self._descents)}"
        if self._is_exact:
            tables = self._kept.total(request.whole_tables, operator.add, label)
            return decide(self._counted(tables), nodes, unfinished)
        tables = rounded(self._kept.total(request.tables, add_sums, label))
        outcomes, doubted = decide(self._counted(tables), nodes, unfinished), np.zeros(len(nodes), bool)
        for moved in moved_tables(tables, nodes, self._layout.classes):
            others = decide(self._counted(moved), nodes, Unfinished(set(), set()))
            doubted |= ~np.fromiter(map(is_same_choice, outcomes, others, nodes["n"].tolist()), bool)
        for places, rows, own_slots in self._gathered(request, doubted):
            own = rows.describe(own_slots, np.zeros((len(places), self._layout.classes or 2)))
            for place, outcome in zip(places, rows.splits(own_slots, own, decide, unfinished), strict=True):
                outcomes[place] = outcome
        return outcomes

    def _counted(self, tables: Floats) -> Counted:
        tables = np.require(tables, requirements=["C", "W"])
        return [(tables, first) for first in accumulate(self._layout.ncats[:-1], initial=0)]

    def _gathered(
        self, request: Request, doubted: NDArray[np.bool_]
    ) -> Iterator[tuple[list[int], RowsInMemory, Slots]]:
        """List the large nodes in doubt. Yield the small ones, some at a time: places, rows and slots."""
        numbers = np.flatnonzero(request.slots != SKIPPED)
        cells = request.nodes["n"] * (len(self._layout.ncats) + 1)
        self.rounding_nodes.update(numbers[doubted & (cells > MOST_NODE_CELLS)].tolist())
        waiting = np.flatnonzero(doubted & (cells <= MOST_NODE_CELLS))
        while len(waiting):
            fitting = np.count_nonzero(cells[waiting].cumsum() <= MOST_NODE_CELLS)
            places, waiting = waiting[:fitting], waiting[fitting:]
            slots, own_slots = np.full_like(request.slots, SKIPPED), np.arange(len(places), dtype=np.int32)
            slots[numbers[places]] = own_slots
            pieces = self._kept.total(
                request._replace(slots=slots).rows, operator.iadd, "Gathering near ties"
            )
            y, freq, mass, where, codes = (
                np.concatenate(parts, axis=-1) for parts in zip(*pieces, strict=True)
            )
            rows = RowsInMemory(
                Rows(y, freq, mass), np.ascontiguousarray(codes), self._layout, self._problem.threads
            )
            rows.where = where.astype(np.uint32)
            yield places.tolist(), rows, own_slots
