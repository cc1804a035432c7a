"""The absolute deviations from the median on both sides of every cut of some rows, in about linear time.

The rows are linked in rising order of value, and leave one at a time. Each moves the median by a link or so.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import signed, step, unsigned
from .interface import MOVED, Cases, Floats, Positions, weight_at

RESOLUTION = 2.0**-40  # Sums that differ by less than this share of the whole count as equal.
_FEW_ROWS = 48  # Up to here, sorting by insertion is faster.
_DIGIT_BITS = 9

_LINK = np.dtype([("lower", np.uint32), ("higher", np.uint32), ("weight", np.float64)], align=True)


class Ranking(NamedTuple):
    """Room for sorting some rows by an output."""

    ranks: Positions  # [output, row], among all the rows.
    keys: NDArray[np.uint64]  # Two lists, of a rank above a position.
    starts: NDArray[np.int64]  # For each digit.
    rising: Positions  # The result.


class Chain(NamedTuple):
    """A node's rows by their places in rising order, from 1. A link without weight closes each end."""

    size: NDArray[np.int64]  # One number: the node's rows.
    links: NDArray[Any]
    places: Positions  # Of the rows that are searched, in their order.
    deviations: Floats  # These three are by group (MOVED or REST), and by the row after which the cut lies.
    medians: Floats
    weights: Floats


def new_ranking(ranks: Positions) -> Ranking:
    n = ranks.shape[1]
    starts = np.empty(1 << _DIGIT_BITS, np.int64)
    return Ranking(ranks, np.empty((2, n), np.uint64), starts, np.empty(n, np.uint32))


def new_chain(n: int) -> Chain:
    return Chain(np.zeros(1, np.int64), np.empty(n + 2, _LINK), np.empty(n, np.uint32), *np.empty((3, 2, n)))


@step
def sort_by_rank(room: Ranking, output: int, rows: NDArray[np.int64], order: Positions) -> None:
    """Write the positions in `order` to `room.rising`. `rows` has the row at each position."""
    n, starts = len(order), room.starts
    keys, spare = room.keys[0][:n], room.keys[1][:n]
    for i in range(n):
        keys[i] = unsigned(room.ranks[output, rows[order[i]]]) << unsigned(32) | unsigned(order[i])
    if n <= _FEW_ROWS:
        for i in range(1, n):
            key, at = keys[i], i
            while at and keys[at - 1] > key:
                keys[at], at = keys[at - 1], at - 1
            keys[at] = key
    bits, mask = 0, unsigned(len(starts) - 1)
    while n > _FEW_ROWS and (room.ranks.shape[1] - 1) >> bits:
        shift, total = unsigned(32 + bits), 0
        for digit in range(len(starts)):
            starts[digit] = 0
        for key in keys:
            starts[key >> shift & mask] += 1
        for digit in range(len(starts)):
            starts[digit], total = total, total + starts[digit]
        for key in keys:
            spare[starts[key >> shift & mask]] = key
            starts[key >> shift & mask] += 1
        keys, spare, bits = spare, keys, bits + _DIGIT_BITS
    for i in range(n):
        room.rising[i] = keys[i] & unsigned(0xFFFFFFFF)


@step
def measure_groups(chain: Chain, value: Floats, cases: Cases, order: Positions, group: int) -> float:
    """Fill in one group's figures for each cut, and return the deviations of all the rows.

    `value` is by place, and has the extremes again at its ends. Each row has a positive weight.
    """
    links, n, end = chain.links, len(order), unsigned(chain.size[0] + 1)
    for place in range(end + unsigned(1)):
        links[place].weight = 0.0
    for i in range(n):
        links[chain.places[i]].weight = weight_at(cases, order[i])
    # The excess is the weight at or below `at`, less the weight above it.
    at, below, excess = unsigned(0), unsigned(0), 0.0
    for place in range(unsigned(1), end + unsigned(1)):
        if links[place].weight > 0 or place == end:
            links[place].lower, links[below].higher, below = below, place, place
            excess -= links[place].weight
    weight = -excess
    while excess < 0 and links[at].higher != end:
        at = unsigned(links[at].higher)
        excess += 2 * links[at].weight
    whole = 0.0
    for place in range(end):
        whole += abs(value[place] - value[at]) * links[place].weight

    total = whole
    deviations, medians, weights = chain.deviations[group], chain.medians[group], chain.weights[group]
    slack = 2 * RESOLUTION * weight
    for i in range(n - 1):
        cut = unsigned(n - 2 - i if group == MOVED else i)
        place = unsigned(chain.places[cut + unsigned(group == MOVED)])
        link = links[place]
        links[link.lower].higher, links[link.higher].lower = link.higher, link.lower
        total -= abs(value[place] - value[at]) * link.weight
        excess += link.weight * (2 * signed(place > at) - 1)
        weight -= link.weight
        link.weight = 0.0  # If it was the median, one of these loops now leaves it.
        while at and excess >= 2 * links[at].weight - slack:
            excess -= 2 * links[at].weight
            total -= (value[at] - value[links[at].lower]) * excess
            at = unsigned(links[at].lower)
        while excess < -slack and links[at].higher != end:
            total += (value[links[at].higher] - value[at]) * excess
            at = unsigned(links[at].higher)
            excess += 2 * links[at].weight
        upper = unsigned(links[at].higher) if excess <= slack else at
        deviations[cut], medians[cut], weights[cut] = total, value[at] / 2 + value[upper] / 2, weight
    return whole
