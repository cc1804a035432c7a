"""R's order for a numeric predictor. Its sort is unstable, and the order of equal values decides rounding."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..runtime.compiling import kernel, signed, small_step, step, unsigned

Floats = NDArray[np.float64]
Rows = NDArray[np.uint32]

_STABLE_UP_TO = 11  # R sorts so many values by insertion.
_BLOCK = 64  # Values that a cursor looks over at a time,
_LEAST_FOR_BLOCKS = 24  # in a range longer than this.
_SAMPLE = 2048  # Values that are checked for ties before NumPy's sort is tried.
_LONGEST_MOVE = 32  # Among equal shortened keys, past which that attempt is given up.
_SIGN = np.uint64(1 << 63)


def sort_present(x: Floats, present: int, rows: Rows, ties_as_r: bool = True) -> tuple[int, bool]:
    """Write the rows that are not NaN in order of `x`. Returns their number, and if values may repeat."""
    if present > _SAMPLE and (not ties_as_r or _looks_distinct(x)):
        is_sorted, has_ties = _sort_packed(x, rows[:present], ties_as_r)
        if is_sorted:
            return present, has_ties
    sort_all(x, rows)
    return keep_present(x, rows, rows) if present < len(x) else present, True


def sort_all(x: Floats, rows: Rows) -> None:
    """Write all the rows in R's order of `x`, in which NaN counts as 0."""
    _quicksort(x, np.empty(len(x)), rows, np.empty((64, 2), np.int64), np.empty((2, _BLOCK), np.uint32))


@kernel
def keep_present(x: Floats, rows: Rows, kept: Rows) -> int:
    """Copy the rows that are not NaN, and count them anew: another thread may have written to `x`."""
    count = 0
    for row in rows:
        kept[count] = row
        count += x[row] == x[row]
    return count


def _looks_distinct(x: Floats) -> bool:
    sample = np.sort(x[:: len(x) // _SAMPLE])
    return not (sample[1:] == sample[:-1]).any()


def _sort_packed(x: Floats, rows: Rows, stops_at_tie: bool) -> tuple[bool, bool]:
    """Without ties any sort gives R's order. NumPy's is fastest on integers that carry their row number."""
    keys, row_mask = np.empty(len(x), np.uint64), np.uint64((1 << len(x).bit_length()) - 1)
    _pack(x, row_mask, keys)
    keys.sort()
    return _unpack(keys[: len(rows)], row_mask, x, rows, stops_at_tie)  # NaN comes last.


@kernel
def _pack(x: Floats, row_mask: np.uint64, keys: NDArray[np.uint64]) -> None:
    """Keys that sort as the values do, with their last bits replaced by the row."""
    for row in range(len(x)):
        bits = np.float64(x[row] if x[row] == x[row] else np.inf).view(np.uint64)
        rising = _SIGN - (bits ^ _SIGN) if bits & _SIGN else bits | _SIGN
        keys[row] = (rising & ~row_mask) | np.uint64(row)


@kernel
def _unpack(
    keys: NDArray[np.uint64], row_mask: np.uint64, x: Floats, rows: Rows, stops_at_tie: bool
) -> tuple[bool, bool]:
    """Read the rows off, ordering those with equal shortened keys. Returns if it finished, and met a tie."""
    run, has_ties = 0, False
    for i in range(len(keys)):
        row, at = keys[i] & row_mask, i
        if i and (keys[i] ^ keys[i - 1]) > row_mask:
            run = i
        while at > run and x[rows[at - 1]] > x[row]:
            rows[at] = rows[at - 1]
            at -= 1
        has_ties = has_ties or (at > run and x[rows[at - 1]] == x[row])
        if i - at > _LONGEST_MOVE or (has_ties and stops_at_tie):
            return False, has_ties
        rows[at] = row
    return True, has_ties


@kernel
def _quicksort(x: Floats, keys: Floats, rows: Rows, pending: NDArray[np.int64], stops: Rows) -> None:
    for row in range(len(x)):
        keys[row], rows[row] = x[row] if x[row] == x[row] else 0.0, row
    pending[0, 0], pending[0, 1], depth = 0, len(x) - 1, 1
    while depth:
        depth -= 1
        first, last = pending[depth, 0], pending[depth, 1]
        while last - first >= _STABLE_UP_TO:
            low, high = _divide(keys[first : last + 1], rows[first : last + 1], stops)
            low, high = first + low, first + high
            if low - first < last - high:  # The longer part waits, which keeps the stack shallow.
                pending[depth, 0], pending[depth, 1], last = high, last, low
            else:
                pending[depth, 0], pending[depth, 1], first = first, low, high
            depth += 1
        _insertion_sort(keys[first : last + 1], rows[first : last + 1])


@small_step
def _divide(keys: Floats, rows: Rows, stops: Rows) -> tuple[int, int]:
    """One partition of R's quicksort. What remains to sort is `..low` and `high..`."""
    last = len(keys) - 1
    a, b, c = keys[0], keys[last], keys[last // 2]
    pivot = max(min(a, b), min(max(a, b), c))
    low, high = _exchange_in_blocks(keys, rows, pivot, stops) if last > _LEAST_FOR_BLOCKS else (0, last)
    while low < high:
        while keys[unsigned(low)] < pivot:
            low += 1
        while keys[unsigned(high)] > pivot:
            high -= 1
        if low < high:
            _exchange(keys, rows, unsigned(low), unsigned(high))
            low, high = low + 1, high - 1
    while low > 0 and keys[unsigned(low)] >= pivot:
        low -= 1
    while high < last and keys[unsigned(high)] <= pivot:
        high += 1
    return low, high


@step
def _exchange_in_blocks(keys: Floats, rows: Rows, pivot: float, stops: Rows) -> tuple[int, int]:
    """The same exchanges while the cursors are far apart, with their stops listed first to avoid branches."""
    low, high = 0, len(keys) - 1
    low_seen, high_seen = 0, len(keys)
    low_next = low_count = high_next = high_count = 0
    while high_seen - low_seen >= 2:
        block = min(_BLOCK, (high_seen - low_seen) // 2)
        if low_next == low_count:
            low_next = low_count = 0
            for i in range(low_seen, low_seen + block):
                stops[0, unsigned(low_count)] = i
                low_count += keys[unsigned(i)] >= pivot
            low_seen += block
        if high_next == high_count:
            high_next = high_count = 0
            for i in range(high_seen - 1, high_seen - 1 - block, -1):
                stops[1, unsigned(high_count)] = i
                high_count += keys[unsigned(i)] <= pivot
            high_seen -= block
        pairs = min(low_count - low_next, high_count - high_next)
        for k in range(pairs):
            _exchange(keys, rows, stops[0, unsigned(low_next + k)], stops[1, unsigned(high_next + k)])
        low_next, high_next = low_next + pairs, high_next + pairs
        if pairs:
            low, high = signed(stops[0, low_next - 1]) + 1, signed(stops[1, high_next - 1]) - 1
    return low, high


@small_step
def _exchange(keys: Floats, rows: Rows, low: int, high: int) -> None:
    """R leaves equal values where they are."""
    change = (rows[low] ^ rows[high]) * np.uint32(keys[low] != keys[high])
    keys[low], keys[high] = keys[high], keys[low]
    rows[low] ^= change
    rows[high] ^= change


@small_step
def _insertion_sort(keys: Floats, rows: Rows) -> None:
    for i in range(1, len(keys)):
        key, row, at = keys[i], rows[i], i
        while at > 0 and keys[at - 1] > key:
            keys[at], rows[at] = keys[at - 1], rows[at - 1]
            at -= 1
        keys[at], rows[at] = key, row


@kernel
def list_members(group_of: Rows, starts: NDArray[np.int64], members: Rows) -> None:
    """List the rows group by group. `starts` comes in as zeros, two more than there are groups."""
    for group in group_of:
        starts[group + 2] += 1
    for group in range(2, len(starts)):
        starts[group] += starts[group - 1]
    for row in range(len(group_of)):
        place = starts[group_of[row] + 1]
        members[unsigned(place)], starts[group_of[row] + 1] = row, place + 1
