"""The doubles that R reads from decimal text on x86-64.

R gathers a number's digits and scales them in 64 bits, and then rounds to 53. So it can miss the nearest
double, and a cut between two values then falls elsewhere.
"""

from __future__ import annotations

import functools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..rlang.arithmetic.extended import Extended, extended

_EXACT_DIGITS = 19  # As many as always fit in 64 bits.
_LARGEST_POWER = 280  # Past this, `Extended` runs out of range.


def holds_any(cells: pa.Array, *letters: bytes) -> bool:
    """False if no cell has any of these letters. Far quicker than a search cell by cell."""
    characters = bytes(cells.buffers()[2] or b"")
    return any(letter in characters for letter in letters)


def rounded_as_in_r(cells: pa.Array, nearest: pa.Array) -> pa.Array:
    """R's double for each cell, given the nearest one."""
    text = pc.ascii_lower(cells.fill_null("0"))
    powers = np.zeros(len(text))
    if holds_any(text, b"e"):
        parts = pc.split_pattern(text, "e")
        scientific = pc.list_value_length(parts).to_numpy() == 2
        powers[scientific] = pc.list_element(parts.filter(pa.array(scientific)), 1).cast(pa.float64())
        text = pc.list_element(parts, 0)
    point, length = pc.find_substring(text, ".").to_numpy(), pc.binary_length(text).to_numpy()
    powers -= np.where(point < 0, 0, length - point - 1)
    values = np.array(nearest.to_numpy(zero_copy_only=False))
    # With four decimals or fewer, no short number lies close enough to halfway between doubles to be moved.
    may_move = ((powers < -4) | (powers > 0) | (length > _EXACT_DIGITS)) & (values != 0)
    rows = np.flatnonzero(may_move & (abs(powers) <= _LARGEST_POWER) & (abs(values) < 10.0**_LARGEST_POWER))
    digits = pc.ascii_ltrim(pc.replace_substring(text.take(rows), ".", ""), "+-0")
    powers, extra = powers[rows].astype(int), (pc.binary_length(digits).to_numpy() - _EXACT_DIGITS).clip(0)

    order = np.lexsort((powers, extra))
    starts = np.flatnonzero(np.diff(powers[order]) | np.diff(extra[order])) + 1
    for alike in filter(len, np.split(order, starts)):  # These take the same steps.
        scaled = _scaled(digits.take(alike), int(extra[alike[0]]), int(powers[alike[0]]))
        values[rows[alike]] = np.copysign(scaled, values[rows[alike]])
    return pa.array(values)


def _whole(digits: pa.Array, start: int = 0, count: int = _EXACT_DIGITS) -> np.ndarray:
    return pc.binary_slice(digits.cast(pa.binary()), start, start + count).cast(pa.uint64()).to_numpy()


def _scaled(digits: pa.Array, extra_digits: int, power: int) -> np.ndarray:
    number = extended(_whole(digits))
    for at in range(_EXACT_DIGITS, _EXACT_DIGITS + extra_digits):
        number = number * 10.0 + _whole(digits, at, 1)
    return (number / _power_of_ten(-power) if power < 0 else number * _power_of_ten(power)).nearest


@functools.cache
def _power_of_ten(power: int) -> Extended:
    """By repeated squaring, whose roundings past 10**27 give R's results."""
    product, square = extended(1.0), extended(10.0)
    for bit in range(power.bit_length()):
        product, square = product * square if power >> bit & 1 else product, square * square
    return product
