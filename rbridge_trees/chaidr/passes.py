"""All that growth asks of the rows, and its answers for rows that are in memory. See also `scanned/`."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from itertools import accumulate, chain
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..runtime.threads import map_on_threads
from .choice import Chosen, Unfinished
from .counting import Indices, Rows, Slots, count_classes, count_numbers, descend, describe
from .joint import JointCodes
from .search import WORTH_THREADS, Counted, Layout

_MOST_TOGETHER = 16  # Predictors that are counted in one pass over the rows.
_FEWEST_JOINT = 20_000  # Rows that are worth joint codes...
_WORTH_JOINT = 400  # ...if there are so many for each node and class, to repay summing the margins.
_CACHE_LINE = 64  # Bytes.

# From some nodes' totals and their NODEs, each one's split or the reason why it has none.
Decide = Callable[[Counted, Any, Unfinished], list[Chosen | str]]


class Descent(NamedTuple):
    """How rows move down one level, as `descend` takes it."""

    reads: Indices
    starts: Indices
    targets: Indices


class Passes(Protocol):
    """The rows of a growing tree. Its nodes are numbered from 0, level by level."""

    where: Indices  # The node of each row that is in memory.

    @property
    def rounding_nodes(self) -> Collection[int]:
        """Those at which R's order of additions might have led to another choice."""

    def describe(self, slots: Slots, dist: NDArray[np.float64]) -> Any:
        """As `counting.describe`."""

    def splits(self, slots: Slots, nodes: Any, decide: Decide, unfinished: Unfinished) -> list[Chosen | str]:
        """Count these nodes' rows by category, and `decide`."""

    def descend(self, descent: Descent) -> None: ...


class RowsInMemory:
    """Rows in the data's order, so that every sum is R's. `codes` has a line for each predictor."""

    rounding_nodes = ()

    def __init__(self, rows: Rows, codes: NDArray[Any], layout: Layout, threads: int) -> None:
        self.rows = Rows._make(np.require(column, requirements=["C", "W"]) for column in rows)
        self.codes, self.where = codes, np.zeros(len(rows.y), np.uint32)
        self._layout, self._threads = layout, threads
        self._joint: dict[tuple[int, int], JointCodes] = {}  # By a pass's first predictor, and their number.

    def describe(self, slots: Slots, dist: NDArray[np.float64]) -> Any:
        return describe(self.rows, self.where, slots, dist)

    def splits(self, slots: Slots, nodes: Any, decide: Decide, unfinished: Unfinished) -> list[Chosen | str]:
        return decide(self.count(slots, nodes), nodes, unfinished)

    def descend(self, descent: Descent) -> None:
        descend(self.where, self.codes, *descent)

    def count(self, slots: Slots, nodes: Any) -> Counted:
        ncats, classes, width = self._layout
        kernel = count_classes if classes else count_numbers
        n_rows = int(nodes["n"].sum())
        is_joint = (
            classes
            and not len(self.rows.mass)
            and n_rows > max(_FEWEST_JOINT, _WORTH_JOINT * classes * len(nodes))
        )
        threads = self._threads if n_rows * len(ncats) > WORTH_THREADS * (3 if is_joint else 1) else 0
        passes = max(threads, math.ceil(len(ncats) / _MOST_TOGETHER))
        together = math.ceil(len(ncats) / passes)

        def count(start: int) -> Counted:
            *firsts, total = accumulate(ncats[start : start + together], initial=0)
            tables = _aligned_zeros(len(nodes), total, width)
            codes, places = self.codes[start : start + together], np.array(firsts, np.uint32)
            if is_joint:
                if (start, together) not in self._joint:
                    self._joint[start, together] = JointCodes(codes, ncats[start : start + together])
                self._joint[start, together].count(self.rows.y, self.where, slots, places, tables)
            else:
                kernel(self.rows, self.where, slots, nodes, codes, places, classes, tables)
            return [(tables, first) for first in firsts]

        return list(chain(*map_on_threads(count, range(0, len(ncats), together), threads, label="Counting")))


def _aligned_zeros(*shape: int) -> NDArray[np.float64]:
    """Adding to four totals at once is slow where they straddle two cache lines."""
    room = np.zeros(math.prod(shape) + _CACHE_LINE // 8)
    return room[-room.ctypes.data % _CACHE_LINE // 8 :][: math.prod(shape)].reshape(shape)
