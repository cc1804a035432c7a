"""The cut of a numeric predictor that agrees most with the primary split."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import signed, small_step
from ..methods.interface import Floats, Positions, SortedColumn
from ..records import LEFT, RIGHT
from .scan import block_size, value_at, values_differ

JUST_UNDER = 1 - 1e-12  # So that a cut that only equals a known agreement is still found, if it is earlier.


class SideTotals(NamedTuple):
    """Totals of the positive-weight rows that the primary places."""

    left: float  # The weight that it sends left,
    right: float  # and right.
    rows: float


@small_step
def side_totals(signed_weight: Floats, order: Positions) -> SideTotals:
    totals = SideTotals(0.0, 0.0, 0.0)
    for i in range(len(order)):
        totals = _with_row(totals, signed_weight[order[i]])
    return totals


@small_step
def count_in_blocks(side: NDArray[np.uint8], order: Positions, blocks: Floats) -> SideTotals:
    """Without weights: note the left-goers and right-goers before each block, and return their totals."""
    size, left, right = block_size(len(order)), 0, 0
    blocks[0, 0] = blocks[0, 1] = 0.0
    for block in range(len(blocks) - 1):
        counts = 0  # A byte for each side's code. A block has under 256 rows.
        for position in order[block * size : (block + 1) * size]:
            counts += 1 << 8 * signed(side[position])
        left, right = left + (counts >> 8 * LEFT & 255), right + (counts >> 8 * RIGHT & 255)
        blocks[block + 1, 0], blocks[block + 1, 1] = left, right
    return SideTotals(float(left), float(right), float(left + right))


@small_step
def best_agreeing_cut(
    column: SortedColumn,
    signed_weight: Floats,
    present: SideTotals,
    blocks: Floats,
    to_beat: float,
    split: Any,
) -> float:
    """Write the best cut and return its agreement, or 0 if none beats both `to_beat` and the heavier side.

    `present` totals the rows that have this predictor. Without weights, `blocks` holds `count_in_blocks`'
    counts. Those are exact in any order, so most rows then need no second look.
    """
    n = len(column.order)
    size = block_size(n) if len(blocks) else max(n, 1)
    best, at = max(present.left, present.right, to_beat * JUST_UNDER), -1
    for block in range(1, len(blocks) - 1):
        passed = _before(blocks, block)
        agreement = max(present.left - passed.left + passed.right, present.right - passed.right + passed.left)
        if agreement > best and _is_candidate(column, block * size - 1, passed, present):
            best = agreement * JUST_UNDER

    for block in range((n + size - 1) // size):
        start, stop, passed = block * size, min((block + 1) * size, n - 1), SideTotals(0.0, 0.0, 0.0)
        if len(blocks):
            passed, after = _before(blocks, block), _before(blocks, block + 1)
            ceiling = max(present.left - passed.left + after.right, present.right - passed.right + after.left)
            if ceiling <= best or not values_differ(column, start, stop):
                continue
        left_ahead, right_ahead = present.left - passed.left, present.right - passed.right
        for offset, position in enumerate(column.order[start:stop]):
            row = _with_row(SideTotals(0.0, 0.0, 0.0), signed_weight[position])
            left_ahead, right_ahead = left_ahead - row.left, right_ahead - row.right
            passed = _with_row(passed, signed_weight[position])
            # The agreement if the low values go right, and if they go left.
            low_right, low_left = left_ahead + passed.right, passed.left + right_ahead
            if max(low_right, low_left) > best and _is_candidate(column, start + offset, passed, present):
                split.ncat = 1 if low_right > best else -1
                best, at = low_right if low_right > best else low_left, start + offset
    if at < 0:
        return 0.0
    split.index = (value_at(column, at) + value_at(column, at + 1)) / 2
    return best


@small_step
def _is_candidate(column: SortedColumn, last: int, passed: SideTotals, present: SideTotals) -> bool:
    return 2 <= passed.rows <= present.rows - 2 and values_differ(column, last, last + 1)


@small_step
def _before(blocks: Floats, block: int) -> SideTotals:
    return SideTotals(blocks[block, 0], blocks[block, 1], blocks[block, 0] + blocks[block, 1])


@small_step
def _with_row(totals: SideTotals, signed_weight: float) -> SideTotals:
    rightward = (abs(signed_weight) + signed_weight) * 0.5  # Exactly the weight or 0, without a branch.
    return SideTotals(
        totals.left + (rightward - signed_weight),
        totals.right + rightward,
        totals.rows + (signed_weight != 0),
    )
