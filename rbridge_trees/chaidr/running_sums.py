"""R's `sum` of a long column, a term at a time, with most of the work in whole numbers.

Between two powers of two, a sum of 64 bits moves in whole units of its last bit. Adding a term is then
rounding it to units, and only a step past a power of two needs the general `plus`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..rlang.arithmetic.extended import Pair, leading_bit, two_sum
from ..rlang.arithmetic.sums import plus
from ..runtime.compiling import signed, small_step, step

RUNNING_SUM = np.dtype(  # Zeros at first.
    [
        ("start", np.float64),  # The sum is `start + units * unit`.
        ("units", np.int64),
        ("unit", np.float64),
        ("per_unit", np.float64),  # 1 / unit. Where that overflows, every term takes the general way.
        ("fewest", np.int64),  # `units` stays strictly between these two.
        ("most", np.int64),
    ]
)
_MOST_UNITS = 2.0**62  # Two numbers below it add without overflow.
_SPARE_BITS = 11  # Those of the 64 that a double lacks.
_SMALLEST_DOUBLE = 5e-324


@small_step
def add_term(running: Any, term: float) -> None:
    share = term * running.per_unit
    if abs(share) < _MOST_UNITS:
        whole = np.rint(share)
        # A tie goes to the even sum: up, and then down if that is odd.
        units = running.units + (signed(whole) + (share - whole == 0.5))
        units &= ~signed(abs(share - whole) == 0.5)
        if running.fewest < units < running.most:
            running.units = units
            return
    _add_and_restart(running, term)


@step
def sum_so_far(running: Any) -> Pair:
    coarse = (abs(running.units) >> _SPARE_BITS << _SPARE_BITS) * (1 if running.units > 0 else -1)
    return two_sum(running.start + coarse * running.unit, (running.units - coarse) * running.unit)


@step
def _add_and_restart(running: Any, term: float) -> None:
    nearest, rest = plus(sum_so_far(running), term)
    top = leading_bit(nearest)
    if abs(nearest) == top and rest != 0 and (rest < 0) != (nearest < 0):  # Just under a power of two.
        top /= 2
    low, high = (top, 2 * top) if nearest > 0 else (-2 * top, -top)
    unit = max(top * 2.0**-63, _SMALLEST_DOUBLE)
    running.start, running.units, running.unit = nearest, signed(rest / unit), unit
    running.per_unit = 1 / unit
    running.fewest = signed(max((low - nearest) / unit, -_MOST_UNITS))
    running.most = signed(min((high - nearest) / unit, _MOST_UNITS))
