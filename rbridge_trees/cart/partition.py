"""Dividing a node's rows between its children.

Rows get new positions, so that each child's lie together, still in the data's order. That keeps a small
node's response in cache however large the table is.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..rlang.compiling import small_step, step
from .methods.interface import Cases, Positions
from .predictors import Predictors
from .records import ABSENT, LEFT, RIGHT
from .routing import MISSING, follow_surrogates, is_placed, side_of
from .workspace import Tree, Workspace, rows_of


@step
def apply_primary(
    rows: Positions, x: NDArray[np.float64], split: Any, sides: NDArray[np.int8], side: Any
) -> int:
    """Write each row's side, and return how many the split cannot place."""
    values, placed = x[split.variable], 0
    for i in range(len(rows)):
        side[i] = side_of(split, sides, values[rows[i]])
        placed += is_placed(side[i])
    return len(rows) - placed


@step
def place_the_rest(
    rows: Positions, x: NDArray[np.float64], tree: Tree, job: Any, held_out: bool, side: Any
) -> None:
    """Place rows by the surrogates and then the majority, as far as `usesurrogate` allows."""
    node = tree.nodes[job.current]
    last_resort = node.majority if job.usesurrogate == 2 else ABSENT
    if held_out and job.usesurrogate == 2 and last_resort == ABSENT:
        last_resort = RIGHT
    for i in range(len(rows)):
        if side[i] == MISSING or (held_out and side[i] == ABSENT):
            side[i], used = follow_surrogates(node, tree.splits, tree.sides, x, rows[i])
            if used < 0:
                side[i] = last_resort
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
    for i in range(len(side)):
        goes_left, goes_right = np.int64(side[i] == LEFT), np.int64(side[i] == RIGHT)
        stays = 1 - goes_left - goes_right
        destination[i] = (left & -goes_left) | (right & -goes_right) | (stay & -stays)
        left, right, stay = left + goes_left, right + goes_right, stay + stays
    return n_left, n_right


@step
def move_values(
    source: Positions, destination: Positions, start: int, spare: Positions, target: Positions
) -> None:
    """Move values that are held by position, from `start` on. The source may lie in the target."""
    for i in range(len(source)):
        spare[destination[i]] = source[i]
    _copy(spare[start : start + len(source)], target[start:])


@step
def divide_sorted(
    source: Positions,
    destination: Positions,
    bounds: tuple[int, int, int],
    spare: Positions,
    target: Positions,
) -> tuple[int, int]:
    """Filter a sorted list into the children's, which span `bounds`. Returns their lengths."""
    start, middle, stop = bounds
    left, right = np.uint64(start), np.uint64(0)
    right_start, right_size = np.uint32(middle), np.uint32(stop - middle)
    for position in source:
        new = destination[position]
        # Written to both lists, and kept by one: a branch here would be mispredicted half the time.
        target[left] = spare[right] = new
        left += np.uint64(new < right_start)
        right += np.uint64(np.uint32(new - right_start) < right_size)
    _copy(spare[:right], target[middle:])
    return np.int64(left) - start, np.int64(right)


@small_step
def load_cases(
    source: Cases, cases: Cases, predictors: Predictors, work: Workspace, start: int, stop: int
) -> None:
    rows = rows_of(predictors, work)[start:stop]
    _gather(source.y, rows, cases.y[start:])
    _gather(source.time, rows, cases.time[start:])
    _gather(source.weight, rows, cases.weight[start:])


@step
def _gather(source: NDArray[Any], rows: Positions, target: NDArray[Any]) -> None:
    if len(source):
        for i in range(len(rows)):
            target[i] = source[rows[i]]


@small_step
def _copy(source: Positions, target: Positions) -> None:
    for i in range(len(source)):
        target[i] = source[i]
