"""Dividing a node's rows between its children.

Rows get new positions, so that each child's lie together, still in the data's order. That keeps a small
node's response in cache however large the table is.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..runtime.compiling import kernel, signed, small_step, step, unsigned
from .columns import Columns, column_of
from .methods.interface import Cases, Positions
from .predictors import Predictors
from .records import ABSENT, LEFT, RIGHT
from .routing import MISSING, follow_surrogates, is_placed, last_resort, side_of
from .workspace import BATCH, Division, GrowingTree, Workspace, list_of, rows_of

_FITS_IN_CACHE = 130_000  # Rows.


@small_step
def direct_rows(
    predictors: Predictors, work: Workspace, node: Any, split: Any, sides: NDArray[np.int8]
) -> int:
    """Write the side of each of the node's rows, and return how many the split cannot place.

    It reads the predictor's list, which is in cache, and not its values, which are not.
    """
    all_sides = work.division.side
    side, listed = all_sides[node.start : node.start + node.n], list_of(work, node, split.variable)
    if split.ncat > 1:
        level_sides, placed = sides[unsigned(split.index - 1)], 0
        for i in range(len(side)):
            side[i] = level_sides[listed[i]] if listed[i] < split.ncat else MISSING
            placed += is_placed(side[i])
        return node.n - placed
    x, rows, low, high = column_of(predictors.x, split.variable), rows_of(predictors, work), 0, len(listed)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if x[rows[listed[middle]]] < split.index else (low, middle)
    for i in range(len(side)):
        side[i] = MISSING
    lower_side = LEFT if split.ncat < 0 else RIGHT
    for position in listed[:low]:
        all_sides[position] = lower_side
    for position in listed[low:]:
        all_sides[position] = LEFT + RIGHT - lower_side
    return node.n - len(listed)


@small_step
def direct_held_rows(rows: Positions, x: Columns, split: Any, sides: NDArray[np.int8], side: Any) -> int:
    """The same for held-out rows, which are in no list."""
    values, placed = column_of(x, split.variable), 0
    for i in range(len(rows)):
        side[i] = side_of(split, sides, values[rows[i]])
        placed += is_placed(side[i])
    return len(rows) - placed


@step
def place_the_rest(
    rows: Positions, x: Columns, tree: GrowingTree, job: Any, held_out: bool, side: Any
) -> None:
    """Place rows by the surrogates and then the majority, as far as `usesurrogate` allows."""
    node = tree.nodes[job.current]
    for i in range(len(rows)):
        if side[i] == MISSING or (held_out and side[i] == ABSENT):
            side[i], used = follow_surrogates(
                node.first_split + node.ncompete, node.nsurrogate, tree.splits, tree.sides, x, rows[i]
            )
            if used < 0:
                side[i] = last_resort(node, job, held_out)
            elif not held_out:
                tree.splits[used].count += 1


@step
def assign_positions(side: NDArray[np.uint8], start: int, destination: Positions) -> tuple[int, int]:
    """Number the rows from `start`: the left-goers, the right-goers, then those that stay."""
    n_left = n_right = 0
    for i in range(len(side)):
        n_left += side[i] == LEFT
        n_right += side[i] == RIGHT
    left, right, stay = start, start + n_left, start + n_left + n_right
    for i in range(len(side)):  # Without branches, but for the rare row that stays.
        if is_placed(side[i]):
            goes_right = signed(side[i] >> 1)  # LEFT is 1 and RIGHT 3.
            destination[i] = left + (right - left) * goes_right
            left, right = left + 1 - goes_right, right + goes_right
        else:
            destination[i], stay = stay, stay + 1
    return n_left, n_right


@step
def move_values(
    source: Positions, destination: Positions, start: int, in_transit: Positions, target: Positions
) -> None:
    """Move values that are held by position, from `start` on. The source may lie in the target."""
    for i in range(len(source)):
        in_transit[destination[i]] = source[i]
    _copy(in_transit[start : start + len(source)], target[start:])


@small_step
def divide_sorted(
    source: Positions, room: Division, bounds: tuple[int, int, int, int], target: Positions
) -> tuple[int, int]:
    """Filter a sorted list into the children's, and return their lengths.

    `bounds` are where the left child, the right child and the rows that stay begin, and where they end.
    """
    start, middle, stop, end = bounds
    n_left = _split_below(source, room, middle, target[start:])
    others, n_right = room.in_transit[: len(source) - n_left], 0
    if stop == end:
        _copy(others, target[middle:])
        return n_left, len(others)
    if stop > middle:  # Rare: some rows stay in the node.
        for position in others:
            if position < stop:
                target[middle + n_right] = position
                n_right += 1
    return n_left, n_right


@small_step
def _split_below(source: Positions, room: Division, limit: int, below: Positions) -> int:
    """Renumber a list. New positions under `limit` go to `below`, and the others are left in transit."""
    destination, others, looked_up = room.destination, room.in_transit, room.batch
    count, bound, is_large = unsigned(0), np.uint32(limit), len(source) > _FITS_IN_CACHE
    for start in range(0, len(source), BATCH):
        batch = source[start : start + BATCH]
        if is_large:  # In a loop of their own, the reads from memory overlap.
            for i in range(len(batch)):
                looked_up[i] = destination[batch[i]]
        for i in range(len(batch)):
            new = looked_up[i] if is_large else destination[batch[i]]
            # Written to both lists, and kept by one: a branch here would be mispredicted half the time.
            below[count] = others[unsigned(start + i) - count] = new
            count += unsigned(new < bound)
    return signed(count)


@small_step
def load_cases(
    source: Cases, cases: Cases, predictors: Predictors, work: Workspace, start: int, stop: int
) -> None:
    """Copy the response of the rows at these positions, from the data's order."""
    rows = rows_of(predictors, work)[start:stop]
    gather(source.y, rows, cases.y[start:])
    gather(source.time, rows, cases.time[start:])
    gather(source.weight, rows, cases.weight[start:])


@kernel
def gather(source: NDArray[Any], rows: Positions, target: NDArray[Any]) -> None:
    if len(source):
        for i in range(len(rows)):
            target[i] = source[rows[i]]


@small_step
def _copy(source: Positions, target: Positions) -> None:
    for i in range(len(source)):
        target[i] = source[i]
