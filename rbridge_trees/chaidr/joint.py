"""Counting classes by several predictors' codes at once. Plain counts are the same in any order.

Predictors of few codes share a line of joint codes, so a row takes one addition for them all. Each
predictor's own counts are then margins of the joint ones.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..runtime.compiling import kernel, unsigned
from .counting import SKIPPED, Indices, Slots

_MOST_JOINT = 256  # Codes in a shared line, so that they fit in a byte.


class JointCodes:
    """Some predictors, of which `codes` has a line for each."""

    def __init__(self, codes: NDArray[Any], ncats: Sequence[int]) -> None:
        lines: list[list[int]] = []  # The predictors in each.
        sizes: list[int] = []
        for at in sorted(range(len(ncats)), key=lambda at: -ncats[at]):
            roomy = (line for line, size in enumerate(sizes) if size * ncats[at] <= _MOST_JOINT)
            if (line := next(roomy, len(lines))) == len(lines):
                lines, sizes = [*lines, []], [*sizes, 1]
            lines[line].append(at)
            sizes[line] *= ncats[at]
        *starts, self._cells = accumulate(sizes, initial=0)
        self._starts, self._codes = starts, np.empty_like(codes[: len(lines)])
        self._digits = np.empty((len(ncats), 4), np.int64)  # As `_add_margins` reads them.
        for joint, members, start, size in zip(self._codes, lines, starts, sizes, strict=True):
            joint[:] = codes[members[0]]
            for at in members[1:]:
                joint *= ncats[at]
                joint += codes[at]
            run = size
            for at in members:
                run //= ncats[at]
                self._digits[at] = start, size, ncats[at], run

    def count(self, y: Indices, where: Indices, slots: Slots, firsts: Indices, tables: Any) -> None:
        """As `count_classes`, for rows without weights or frequencies."""
        # Skipped rows are counted too, in a table before the others: that is cheaper than a branch.
        counts = np.zeros((len(tables) + 1, tables.shape[2], self._cells), np.uint32)
        offsets = (slots - SKIPPED).astype(np.uint64) * np.uint64(counts[0].size)
        for codes, start in zip(self._codes, self._starts, strict=True):
            _count_line(y, where, offsets, codes, np.uint64(self._cells), counts.ravel()[start:])
        _add_margins(counts[1:], self._digits, firsts, tables)


@kernel
def _count_line(y: Indices, where: Indices, offsets: Any, codes: Any, cells: Any, counts: Indices) -> None:
    for i in range(len(where)):
        counts[offsets[where[i]] + y[i] * cells + codes[i]] += 1


@kernel
def _add_margins(counts: Any, digits: Any, firsts: Indices, tables: Any) -> None:
    """A predictor's code is a digit of its line's code: it stays the same for `run` cells at a time."""
    for node in range(len(counts)):
        for label in range(counts.shape[1]):
            for at in range(len(digits)):
                start, size, ncat, run = digits[at, 0], digits[at, 1], digits[at, 2], digits[at, 3]
                own = counts[node, label][start : start + size]
                for code in range(ncat):
                    total = 0
                    for first in range(code * run, size, ncat * run):
                        for cell in range(first, first + run):
                            total += own[unsigned(cell)]
                    tables[node, firsts[at] + code, label] = total
