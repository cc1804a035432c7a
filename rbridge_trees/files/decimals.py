"""Reading a long column's plain decimals in one pass, as the doubles that R reads."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..runtime.compiling import kernel, signed, small_step, unsigned

_MINUS, _POINT, _ZERO = b"-.0"
_MOST_PLACES = 22  # Up to here, a double holds a power of ten exactly.
_TENS = np.array([float(10**places) for places in range(_MOST_PLACES + 1)])
_FIVES = 5 ** np.arange(_MOST_PLACES + 1, dtype=np.uint64)
_FULL = np.uint64(10**18)  # One more digit might not fit in 64 bits.
_LEADING_BIT = 1 << 52


def plain_decimals(cells: pa.ChunkedArray) -> NDArray[np.float64]:
    """The values of cells such as -12.345. NaN for any other cell, and for a few that are left undecided."""
    values, done = np.empty(len(cells)), 0
    for chunk in filter(len, cells.chunks):
        _, offsets, characters = chunk.buffers()
        ends = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
        text = np.frombuffer(characters or b"", np.uint8)
        ends.flags.writeable = text.flags.writeable = False
        _read(text, ends, values[done : done + len(chunk)])
        done += len(chunk)
    if cells.null_count:
        values[cells.is_null().to_numpy()] = np.nan
    return values


@kernel
def _read(text: NDArray[np.uint8], ends: NDArray[np.int32], values: NDArray[np.float64]) -> None:
    for row in range(len(values)):
        start, end = signed(ends[row]), signed(ends[row + 1])
        is_negative = start < end and text[unsigned(start)] == _MINUS
        start += is_negative
        whole, point, at = np.uint64(0), -1, start
        while at < end:
            digit = signed(text[unsigned(at)]) - _ZERO
            if 0 <= digit <= 9 and whole < _FULL:
                whole = whole * np.uint64(10) + np.uint64(digit)
            elif digit == _POINT - _ZERO and point < 0:
                point = at
            else:
                break
            at += 1
        places = end - point - 1 if point >= 0 else 0
        is_plain = at == end and end - start > (point >= 0) and places <= _MOST_PLACES
        values[row] = _quotient(whole, places) * (1 - 2 * is_negative) if is_plain else np.nan


@small_step
def _quotient(whole: np.uint64, places: int) -> float:
    """R's double for `whole / 10**places`, or NaN if that is huge or next to a power of two.

    R rounds it to 64 bits first. Within 2**-12 of a last bit from halfway between two doubles, that gives
    the half itself, which then goes to the even double.
    A guess m * 2**e is off by (whole * 2**(-e - places) - m * 5**places) / 5**places last bits.
    That numerator is small, so 64-bit integers give it although they wrap round.
    """
    guess = np.float64(whole) / _TENS[places]
    if whole == 0 or (places <= 4 and whole < np.uint64(_LEADING_BIT)):  # As in `rounded_as_in_r`.
        return guess
    bits = np.float64(guess).view(np.int64)
    m, shift = bits % _LEADING_BIT + _LEADING_BIT, 1075 - bits // _LEADING_BIT - places
    scaled = whole << np.uint64(shift) if 0 <= shift < 64 else np.uint64(0)
    five, numerator = signed(_FIVES[places]), np.uint64(scaled - np.uint64(m) * _FIVES[places]).view(np.int64)
    off = numerator / five
    steps = signed(np.rint(off))
    if abs(off - steps) >= 0.499:
        below = signed(np.floor(off))
        past_half = 2 * (signed(numerator) - below * five) - five  # Over 2 * five, in last bits.
        is_half = abs(past_half) * 2**11 <= five
        steps = below + signed((m + below) % 2 == 1 if is_half else past_half > 0)
    if shift < 0 or not _LEADING_BIT < m + steps < 2 * _LEADING_BIT:
        return np.nan
    return np.int64(bits + steps).view(np.float64)
