"""One predictor's cells in one node. Ranges that may hold the best cut are sliced, pass by pass."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...scanning.quantiles import ranks_of
from ..methods.interface import Floats
from ..records import LEFT
from .coding import Coding
from .drafts import RANGE, Slices, Splits
from .limits import LIMITS
from .problem import ScannedProblem

_LEAST_SLICES = 4
_SLICES_PER_ROW = 8  # So that few rows share one.


class Column(NamedTuple):
    """Cells by rising value, each with bounds on its values."""

    cells: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, cells: Floats, coding: Coding, j: int) -> Column:
        return cls(cells, coding.low[coding.places_of(j)], coding.high[coding.places_of(j)])

    def take(self, which: NDArray[np.bool_] | NDArray[np.intp]) -> Column:
        return Column(self.cells[which], self.low[which], self.high[which])

    def goes_left(self, split: Splits) -> NDArray[np.bool_]:
        """For each cell, by one split on this predictor."""
        (record,), (sides,) = split
        if record["ncat"] > 1:
            return sides[: len(self.low)] == LEFT
        return (self.low < record["index"]) == (record["ncat"] < 0)

    def with_slices(self, slices: Slices, cells: Floats, extremes: Floats) -> Column:
        """The sliced ranges make way for those of their slices that hold rows."""
        kept = self.take(~np.isin(self.low, slices.ranges["low"]))
        added = Column(cells, extremes[:, 0], -extremes[:, 1]).take(extremes[:, 0] < np.inf)
        both = Column._make(map(np.concatenate, zip(kept, added, strict=True)))
        if len(both.low) > LIMITS.most_column_cells:
            raise ValueError(
                f"More than {LIMITS.most_column_cells:,} cuts of one predictor are about equally good in one "
                "node. Round the predictors that have many distinct values, or raise cp."
            )
        return both.take(both.low.argsort(kind="stable"))


def slices_of(
    column: Column,
    is_open: NDArray[np.bool_],
    n_rows: Floats,
    j: int,
    problem: ScannedProblem,
    counts_weightless: bool,
) -> Slices:
    """Cut the open ranges, which hold so many rows. Those that one pass has no room for stay open."""
    coding, layout = problem.coding, problem.layout
    # A node may ask for three selections of each ranged predictor.
    room = max(LIMITS.pass_bytes // (8 * layout.width * 3 * coding.n_ranged), _LEAST_SLICES)
    opened = np.flatnonzero(is_open)[: room // _LEAST_SLICES]
    each = np.clip(min(room, 64 * LIMITS.most_slices) // len(opened), _LEAST_SLICES, LIMITS.most_slices)
    wanted = np.minimum(each, _SLICES_PER_ROW * n_rows[opened])
    ranges, low, high = np.empty(len(opened), RANGE), column.low[opened], column.high[opened]
    spans = (ranks_of(high) - ranks_of(low)).view(np.uint64)
    shifts = np.maximum(np.frexp(spans / wanted)[1], 0)
    counts = (spans >> shifts.astype(np.uint64)).astype(np.int64) + 1
    ranges["low"], ranges["high"], ranges["shift"] = low, high, shifts
    ranges["first_cell"] = counts.cumsum() - counts
    starts = np.append(coding.low[coding.places_of(j)], [np.inf, np.inf])
    return Slices(j, ranges, low.searchsorted(starts).astype(np.int32), int(counts.sum()), counts_weightless)


def with_ties_equal(values: Floats, tolerances: Floats) -> Floats:
    """Values that only our own rounding tells apart are made equal, so that the earlier predictor wins."""
    equalled, leader = values.copy(), np.inf
    for j in (-values).argsort(kind="stable"):
        if values[j] > 0:
            equalled[j] = leader = leader if leader - values[j] <= tolerances[j] else values[j]
    return equalled
