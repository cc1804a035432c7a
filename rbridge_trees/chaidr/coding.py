"""Turning a predictor's column into codes from 0: its levels, or bins of equal weight, and then missing."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..rlang.columns.vectors import Vector
from ..rlang.formulas.deparse import quote_name
from ..runtime.compiling import MIXER, kernel, read_only, small_step, unsigned
from .records import Predictor
from .steering import Bins

MOST_CATEGORIES = 5000  # Merging holds a p for each pair of them.
_MOST_TO_COMPARE = 32  # Up to here, comparing a block of values with every break beats a binary search.
_BLOCK = 2048  # Values that are compared with every break while they stay in the processor's cache.
_FEWEST_TO_TALLY = 10_000  # Rows.
_SLOT_BITS = 13
_MOST_TALLIED = 1500  # Distinct values. Past this, too many share a slot.


class CodedPredictor(NamedTuple):
    predictor: Predictor
    codes: NDArray[Any]  # By training row, from 0. Always below `predictor.ncat`: kernels check no bounds.


def code_type(codes: int) -> type[np.unsignedinteger[Any]]:
    return np.uint8 if codes <= 256 else np.uint32


def code_predictor(name: str, vector: Vector, mass: NDArray[np.float64] | None, bins: Bins) -> CodedPredictor:
    """`mass` is each row's weight times its frequency, where that is not always 1."""
    if vector.has_levels:
        missing = bool(vector.values.min() < 0)
        predictor = Predictor(
            name, "ordinal" if vector.kind == "ordered" else "nominal", vector.levels, None, missing
        )
    else:
        if isinstance(bins, int):
            breaks, missing = _quantile_breaks(vector.values, mass, bins)
        else:
            breaks, missing = np.array([*bins, np.inf]), bool(vector.missing().any())
        predictor = Predictor(name, "ordinal", (), tuple(breaks.tolist()), missing)
    codes = codes_of(predictor, vector.values)
    if predictor.ncat > MOST_CATEGORIES:
        check_categories(predictor, np.count_nonzero(np.bincount(codes)))
    return CodedPredictor(
        predictor, codes if predictor.ncat > 1 else np.broadcast_to(np.uint8(0), len(codes))
    )


def codes_of(predictor: Predictor, values: NDArray[Any]) -> NDArray[Any]:
    """From a factor's int32 codes, or from numbers."""
    codes = np.empty(len(values), code_type(predictor.ncat))
    if predictor.breaks is None:
        codes[:] = values  # Unsigned, missing is above every level, and so gets the last code.
    else:
        bin_values(values, np.array(predictor.breaks, np.float64), codes)
    limit_codes(codes, predictor.ncat)
    return codes


def check_categories(predictor: Predictor, found: Any) -> None:
    """`found` is how many of its codes occur."""
    if found > MOST_CATEGORIES:
        way_out = (
            f"Group its levels, or leave it out with - {quote_name(predictor.name)}"
            if predictor.breaks is None
            else "Lower n_bins, or its entry in bins"
        )
        raise ValueError(
            f"{predictor.name!r} has {found} categories, and chaid merges at most {MOST_CATEGORIES}. "
            f"{way_out}."
        )


def limit_codes(codes: NDArray[Any], count: int) -> None:
    """Hold codes below `count`. Any may stray if another thread writes to the user's column."""
    codes.clip(codes.dtype.type(0), codes.dtype.type(count - 1), codes)  # Ten times as fast as `minimum`.


def bin_values(values: NDArray[np.float64], breaks: NDArray[np.float64], codes: NDArray[Any]) -> None:
    """Write each value's bin to `codes`, and one past the last bin for NaN."""
    if len(breaks) > _MOST_TO_COMPARE:
        codes[:] = np.where(np.isnan(values), len(breaks), np.searchsorted(breaks[:-1], values))
    else:
        _count_breaks_below(read_only(values), breaks, codes)


@kernel
def _count_breaks_below(
    values: NDArray[np.float64], breaks: NDArray[np.float64], codes: NDArray[Any]
) -> None:
    for start in range(0, len(values), _BLOCK):
        block, bins = values[start : start + _BLOCK], codes[start : start + _BLOCK]
        for i in range(len(block)):
            bins[i] = len(breaks) if block[i] != block[i] else 0
        for b in range(len(breaks) - 1):
            limit = breaks[b]
            for i in range(len(block)):
                bins[i] += block[i] > limit


def _quantile_breaks(
    values: NDArray[np.float64], mass: NDArray[np.float64] | None, n_bins: int
) -> tuple[NDArray[np.float64], bool]:
    """Each bin's largest value, and whether any value is missing."""
    if len(values) >= _FEWEST_TO_TALLY and (distinct := _distinct_with_mass(values, mass)):
        values, mass = distinct
    if mass is None:
        ordered, cumulative = np.sort(values), np.empty(0)
        ordered = ordered[: np.searchsorted(ordered, np.nan)]
    else:
        # A copy, as argsort can crash on memory that another thread writes to. A NaN would slow it.
        known = ~np.isnan(values)
        ordered, mass = values[known], mass[known]
        order = np.argsort(ordered)
        ordered, cumulative = ordered.take(order), mass.take(order).cumsum()
    return bin_ends(ordered, cumulative, n_bins), len(ordered) < len(values)


def bin_ends(
    ordered: NDArray[np.float64], cumulative: NDArray[np.float64], n_bins: int
) -> NDArray[np.float64]:
    """Each bin's largest value, from values in order and the mass up to each."""
    breaks = np.empty(min(n_bins + 1, len(ordered)))
    return breaks[: _close_bins(ordered, cumulative, n_bins, breaks)] + 0.0


def _distinct_with_mass(values: NDArray[np.float64], mass: NDArray[np.float64] | None) -> Any:
    """The distinct values and the mass of each, or None if they are many. Tallying is faster than sorting."""
    (keys, counts), totals = np.zeros((2, 1 << _SLOT_BITS), np.uint64), np.zeros(1 << _SLOT_BITS)
    given = read_only(np.empty(0) if mass is None else mass)
    if not _tally(read_only(values).view(np.uint64), given, keys, counts, totals):
        return None
    used = (counts != 0).nonzero()[0]
    return keys[used].view(np.float64), counts[used].astype(np.float64) if mass is None else totals[used]


@kernel
def _tally(values: Any, mass: NDArray[np.float64], keys: Any, counts: Any, totals: Any) -> bool:
    """Fill a hash table, whose keys are the values' bits. Return whether they all found room."""
    distinct = 0
    for i in range(len(values)):
        key = values[i]
        slot = (key ^ key >> np.uint64(32)) * MIXER >> np.uint64(64 - _SLOT_BITS)
        while keys[slot] != key:
            if counts[slot] == 0:
                keys[slot] = key
                distinct += 1
                if distinct > _MOST_TALLIED:
                    return False
            else:
                slot = unsigned((slot + np.uint64(1)) & np.uint64((1 << _SLOT_BITS) - 1))
        counts[slot] += np.uint64(1)
        if len(mass):
            totals[slot] += mass[i]
    return True


@kernel
def _close_bins(
    ordered: NDArray[np.float64], cumulative: NDArray[np.float64], n_bins: int, breaks: NDArray[np.float64]
) -> int:
    """Bisect for the end of each bin in turn. Without `cumulative` weights, every row weighs the same."""
    count = start = 0
    while start < len(ordered):
        number = _bin_number(ordered, cumulative, n_bins, start)
        beyond = len(ordered)
        while beyond - start > 1:
            middle = (start + beyond) // 2
            if _bin_number(ordered, cumulative, n_bins, middle) > number:
                beyond = middle
            else:
                start = middle
        breaks[count] = ordered[start]
        count += 1
        start = beyond
    return count


@small_step
def _bin_number(
    ordered: NDArray[np.float64], cumulative: NDArray[np.float64], n_bins: int, last: int
) -> float:
    """chaidr's number for a value's bin, from the share of the mass in values up to `ordered[last]`."""
    beyond = len(ordered)
    while beyond - last > 1:
        middle = (last + beyond) // 2
        if ordered[middle] > ordered[last]:
            beyond = middle
        else:
            last = middle
    share = cumulative[last] / cumulative[-1] if len(cumulative) else beyond / len(ordered)
    return max(1.0, np.ceil(n_bins * share - 1e-8))
