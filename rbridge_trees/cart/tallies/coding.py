"""Coding the predictors, and merging the rows whose codes are all the same."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...rlang.formulas.terms import Variable
from ...runtime.compiling import MIXER, kernel, read_only, unsigned
from ..methods.interface import Floats, Positions

Codes = NDArray[np.uint16]
Words = NDArray[np.uint64]

_SAMPLED = 16  # One row in so many shows whether merging will pay.
_ALL_BUT_SIGN, _INFINITY = np.uint64(2**63 - 1), np.float64(np.inf).view(np.uint64)


class Values(NamedTuple):
    """The least and the greatest value of each of a predictor's codes."""

    low: Floats
    high: Floats


def code_values(variable: Variable, column: NDArray[Any], most: int, codes: Codes) -> Values | None:
    """Give each level or value a code, in rising order, with missing last. None for too many values."""
    if variable.has_levels:
        _code_levels(read_only(column, np.int32), len(variable.levels), codes)
        values: Floats = np.arange(len(variable.levels), dtype=float) + (variable.kind == "ordered")
        return Values(values, values)
    return code_numbers(column, most, codes)


def code_numbers(column: Floats, most: int, codes: Codes) -> Values | None:
    slots = np.full(1 << (4 * most).bit_length() - 1, np.nan)
    if not _hash_values(read_only(column).view(np.uint64), most, slots.view(np.uint64), codes):
        return None
    used = np.flatnonzero(slots == slots)
    used, code_of_slot = used[slots[used].argsort()], np.empty(len(slots), np.uint16)
    code_of_slot[used] = np.arange(len(used))
    _recode(code_of_slot, codes)
    values = slots[used][slots[used] < np.inf]
    return Values(values, values)


def code_ranges(column: Floats, in_order: Positions, n_ranges: int, codes: Codes) -> Values:
    """Give a code to each of some ranges, which hold about as many rows each."""
    low, high = np.empty(2 * n_ranges + 2), np.empty(2 * n_ranges + 2)
    count = _code_ranges(read_only(column), in_order, -(-len(in_order) // n_ranges), codes, low, high)
    return Values(low[:count], high[:count])


def merge_rows(codes: Codes, sizes: list[int], most_distinct_share: float) -> tuple[Positions, Codes]:
    """Each row's unit and each unit's codes; or nothing and the rows' codes, where too few rows repeat."""
    n, unmerged = codes.shape[1], (np.empty(0, np.uint32), codes)
    if not most_distinct_share or math.prod(sizes) >= 2**63:
        return unmerged
    radices, sample = np.array(sizes), codes[:, ::_SAMPLED].copy()
    _join_codes(sample, radices, keys := np.zeros(sample.shape[1], np.int64))
    if (n_sampled := len(pd.unique(keys))) > most_distinct_share * len(keys):
        return unmerged
    _join_codes(codes, radices, keys := np.zeros(n, np.int64))
    unit_of, distinct = pd.factorize(keys, size_hint=4 * n_sampled)
    places = np.cumprod([1, *sizes[:0:-1]])[::-1]
    return unit_of.astype(np.uint32), (distinct // places[:, None] % radices[:, None]).astype(np.uint16)


@kernel
def place_codes(by_predictor: Codes, firsts: NDArray[np.int64], by_unit: Codes) -> None:
    for start in range(0, len(by_unit), 1024):  # In pieces that stay in cache.
        for j in range(len(firsts)):
            codes, places = by_predictor[j, start : start + 1024], by_unit[start : start + 1024]
            for i in range(len(codes)):
                places[i, j] = codes[i] + firsts[j]


@kernel
def note_ranks(in_order: Positions, ranks: Positions) -> None:
    for rank in range(len(in_order)):
        ranks[in_order[rank]] = rank


@kernel
def _code_levels(levels: NDArray[np.int32], n_levels: int, codes: Codes) -> None:
    for row in range(len(levels)):
        codes[row] = levels[row] if levels[row] >= 0 else n_levels


@kernel
def _hash_values(x: Words, most: int, slots: Words, codes: Codes) -> bool:
    """Give each double, as its bits, one of the slots, which come in as NaN. Infinity stands for missing."""
    mask, empty, count = unsigned(len(slots) - 1), slots[0], 0
    for row in range(len(x)):
        bits, size = x[row], x[row] & _ALL_BUT_SIGN
        if not 0 < size < _INFINITY:
            bits = min(size, _INFINITY)  # This also makes 0 of -0.
        slot = unsigned((bits ^ (bits >> np.uint64(32))) * MIXER >> np.uint64(48)) & mask
        while slots[slot] != bits:
            if slots[slot] != empty:
                slot = (slot + unsigned(1)) & mask
            elif count > most:
                return False
            else:
                slots[slot], count = bits, count + 1
        codes[row] = slot
    return True


@kernel
def _recode(new_codes: Codes, codes: Codes) -> None:
    for row in range(len(codes)):
        codes[row] = new_codes[codes[row]]


@kernel
def _code_ranges(x: Floats, in_order: Positions, size: int, codes: Codes, low: Floats, high: Floats) -> int:
    n, start, count = len(in_order), 0, 0
    for row in range(len(codes)):
        codes[row] = len(low)
    while start < n and count < len(low):
        stop = min(start + size, n)
        last = x[in_order[stop - 1]]
        if x[in_order[start]] < last == x[in_order[min(stop + size, n - 1)]] and stop < n:
            while x[in_order[stop - 1]] == last:  # A common value gets a code to itself.
                stop -= 1
        while stop < n and x[in_order[stop]] == x[in_order[stop - 1]]:
            stop += 1
        for row in in_order[start:stop]:
            codes[row] = count
        low[count], high[count] = x[in_order[start]], x[in_order[stop - 1]]
        start, count = stop, count + 1
    for row in range(len(codes)):
        codes[row] = min(codes[row], count)
    return count


@kernel
def _join_codes(codes: Codes, radices: NDArray[np.int64], keys: NDArray[np.int64]) -> None:
    for j in range(len(radices)):
        for row in range(len(keys)):
            keys[row] = keys[row] * radices[j] + codes[j, row]
