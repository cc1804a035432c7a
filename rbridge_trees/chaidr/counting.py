"""The passes over rows: summing each node's response, whole and by category, and moving rows to children.

Rows stay in the data's order, in which R adds them up, and a pass serves all the nodes of a level.
`where[i]` is the number of row i's node, and `slots[node]` is its place among the results, or SKIPPED.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.compiling import kernel, signed, unsigned
from ..runtime.instructions import cell_adder
from .products import vector_times_column
from .running_sums import RUNNING_SUM, add_term, sum_so_far
from .tester import EPSILON

SKIPPED = -1
NODE = np.dtype(
    [
        ("n", np.int64),  # Its rows.
        ("Nf", np.float64),  # Its total freq.
        ("W", np.float64),  # Its total mass.
        ("pure", np.bool_),  # Whether it has one class, or no variance.
        ("weighted", np.bool_),  # Whether some case weight is not 1.
        ("mean_y", np.float64),  # This and the rest are of a continuous response.
        ("plain_mean", np.float64),  # Without weights, as the test of purity has them.
        ("plain_squares", np.float64),
    ],
    align=True,
)
_LARGEST_WHOLE = 2.0**31  # The sum of 2**32 such numbers fits in 64 bits.
_add_totals = cell_adder(4)

Indices = NDArray[np.uint32]
Slots = NDArray[np.int32]


class Rows(NamedTuple):
    """The training rows. `freq` and `mass` are empty if both are 1 throughout."""

    y: NDArray[Any]  # uint32 classes from 0, or float64.
    freq: NDArray[np.float64]
    mass: NDArray[np.float64]  # Weight times freq.


def describe(rows: Rows, where: Indices, slots: Slots, dist: NDArray[np.float64]) -> Any:
    """A NODE for each row of `dist`, which gets its classes' weights, or its mean and standard deviation."""
    nodes = np.zeros(len(dist), NODE)
    if len(rows.mass):
        _add_weights(rows.freq, rows.mass, where, slots, nodes, np.zeros(len(dist), RUNNING_SUM))
    if rows.y.dtype.kind == "f":
        _describe_numbers(rows, where, slots, nodes, dist)
    else:
        _describe_classes(rows, where, slots, nodes, dist)
    return nodes


@kernel
def _add_weights(freq: Any, mass: Any, where: Indices, slots: Slots, nodes: Any, sums: Any) -> None:
    for i in range(len(where)):
        if slots[where[i]] != SKIPPED:
            k = unsigned(slots[where[i]])
            nodes[k].Nf += freq[i]
            nodes[k].weighted |= mass[i] != freq[i]
            add_term(sums[k], mass[i])
    for k in range(len(nodes)):
        nodes[k].W = sum_so_far(sums[k])[0]


def _describe_classes(rows: Rows, where: Indices, slots: Slots, nodes: Any, dist: Any) -> None:
    counts = np.zeros(dist.shape, np.int64)
    _count_rows(rows, where, slots, counts, dist)
    nodes["n"] = counts.sum(axis=1)
    if len(rows.mass) == 0:
        nodes["Nf"], nodes["W"], dist[:] = nodes["n"], nodes["n"], counts
    nodes["pure"] = (dist > 0).sum(axis=1) < 2


@kernel
def _count_rows(rows: Rows, where: Indices, slots: Slots, counts: Any, masses: Any) -> None:
    y, _, mass = rows
    for i in range(len(where)):
        if slots[where[i]] != SKIPPED:
            k, label = unsigned(slots[where[i]]), y[i]
            counts[k, label] += 1
            if len(mass):
                masses[k, label] += mass[i]


def _describe_numbers(rows: Rows, where: Indices, slots: Slots, nodes: Any, dist: Any) -> None:
    (y, _, mass), whole = rows, np.zeros((len(nodes), 2), np.int64)
    if len(mass) == 0 and _add_whole_numbers(y, where, slots, whole):
        counts, totals = whole.T
    else:
        counts, totals = _sums_of_powers(rows, where, slots, np.zeros(len(nodes)), False)
    nodes["n"] = counts
    if len(mass) == 0:
        nodes["Nf"] = nodes["W"] = counts
    nodes["mean_y"] = dist[:, 0] = means = totals / nodes["W"]
    _, squares = _sums_of_powers(rows, where, slots, means, True)
    dist[:, 1] = np.sqrt(squares / np.where(nodes["Nf"] > 1, nodes["Nf"] - 1, np.inf))
    if len(mass):  # The test of purity has no weights.
        _add_plain_squares(y, where, slots, nodes)
        means, squares = nodes["plain_mean"], nodes["plain_squares"]
    nodes["pure"] = (counts == 1) | (
        squares / np.maximum(counts - 1, 1) <= EPSILON * np.maximum(1.0, means * means)
    )


@kernel
def _add_whole_numbers(y: Any, where: Indices, slots: Slots, sums: Any) -> bool:
    """Each node's rows and sum, which R has exactly too. Give up at any other number, or at a large one."""
    for i in range(len(where)):
        if slots[where[i]] != SKIPPED:
            k, term = unsigned(slots[where[i]]), y[i]
            if not (abs(term) < _LARGEST_WHOLE and signed(term) == term):
                return False
            sums[k, 0] += 1
            sums[k, 1] += signed(term)
    return True


def _sums_of_powers(rows: Rows, where: Indices, slots: Slots, means: Any, squared: bool) -> tuple[Any, Any]:
    """Each node's rows and its sum of `mass * y`; or if `squared`, its sum of `mass * (y - mean) ** 2`."""
    counts, totals = np.zeros(len(means), np.int64), np.empty(len(means))
    _add_powers(rows, where, slots, means, squared, np.zeros(len(means), RUNNING_SUM), counts, totals)
    return counts, totals


@kernel
def _add_powers(
    rows: Rows, where: Indices, slots: Slots, means: Any, squared: bool, sums: Any, counts: Any, totals: Any
) -> None:
    y, _, mass = rows
    for i in range(len(where)):
        if slots[where[i]] != SKIPPED:
            k, term = unsigned(slots[where[i]]), y[i]
            if squared:
                term = (term - means[k]) * (term - means[k])
            else:
                counts[k] += 1
            add_term(sums[k], mass[i] * term if len(mass) else term)
    for k in range(len(totals)):
        totals[k] = sum_so_far(sums[k])[0]


@kernel
def _add_plain_squares(y: Any, where: Indices, slots: Slots, nodes: Any) -> None:
    """The mean is summed about the weighted one, so that equal values leave no rounding to speak of."""
    for i in range(len(where)):
        if slots[where[i]] != SKIPPED:
            node = nodes[unsigned(slots[where[i]])]
            node.plain_mean += y[i] - node.mean_y
    for k in range(len(nodes)):
        nodes[k].plain_mean = nodes[k].mean_y + nodes[k].plain_mean / nodes[k].n
    for i in range(len(where)):
        if slots[where[i]] != SKIPPED:
            node = nodes[unsigned(slots[where[i]])]
            node.plain_squares += (y[i] - node.plain_mean) * (y[i] - node.plain_mean)


@kernel
def expected_costs(dist: NDArray[np.float64], costs: NDArray[np.float64], out: NDArray[np.float64]) -> None:
    """`dist %*% costs`, for finite costs."""
    for k in range(len(dist)):
        for predicted in range(len(costs)):
            out[k, predicted] = vector_times_column(dist[k], costs[:, predicted])


@kernel
def count_classes(
    rows: Rows,
    where: Indices,
    slots: Slots,
    nodes: Any,
    codes: Any,
    firsts: Indices,
    classes: int,
    tables: Any,
) -> None:
    """Add each class's count and, where there is room for it, its weight to `tables[slot, firsts[j] + code]`.

    `codes[j]` are a predictor's. With several at once, one's additions need not wait for another's.
    """
    y, freq, mass = rows
    for i in range(len(where)):
        if slots[where[i]] != SKIPPED:
            table, label, count = tables[unsigned(slots[where[i]])], y[i], freq[i] if len(freq) else 1.0
            for j in range(len(codes)):
                table[firsts[j] + codes[j, i], label] += count
            for j in range(len(codes) if table.shape[1] > classes else 0):
                table[firsts[j] + codes[j, i], unsigned(classes + label)] += mass[i]


@kernel
def count_numbers(
    rows: Rows,
    where: Indices,
    slots: Slots,
    nodes: Any,
    codes: Any,
    firsts: Indices,
    classes: int,
    tables: Any,
) -> None:
    """Likewise, the four totals that the F test needs, from COUNT to SQUARES."""
    y, freq, mass = rows
    for i in range(len(where)):
        if slots[where[i]] != SKIPPED:
            k = unsigned(slots[where[i]])
            count, weight = (freq[i], mass[i]) if len(mass) else (1.0, 1.0)
            table, deviation = tables[k], y[i] - nodes[k].mean_y
            terms = count, weight, weight * deviation, weight * deviation * deviation
            for j in range(len(codes)):
                _add_totals(table, firsts[j] + codes[j, i], terms)


@kernel
def descend(where: Indices, codes: Any, reads: Indices, starts: Indices, targets: Indices) -> None:
    """Move each row on to the node `targets[starts[node] + code]`, by its code of predictor `reads[node]`."""
    for i in range(len(where)):
        node = where[i]
        if starts[node]:  # Otherwise the node is a leaf.
            where[i] = targets[starts[node] + codes[reads[node], i]]


@kernel
def renumber(where: Indices, numbers: Indices) -> None:
    """`numbers[where]`, in place. NumPy would first copy `where` to a wider type."""
    for i in range(len(where)):
        where[i] = numbers[where[i]]
