"""Splits on the other predictors that best imitate the primary."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...rlang.compiling import small_step, step
from ..methods.interface import Cases, Floats, Positions, weight_at
from ..predictors import Predictors
from ..records import ABSENT, LEFT, RIGHT
from ..workspace import Tree, Workspace, data_order, list_of, rows_of
from .ranking import admit
from .scan import Column, value_at, values_differ

_LEAST_ADJUSTED = 1e-10
_LEFT_WEIGHT, _RIGHT_WEIGHT, _LEFT_ROWS, _RIGHT_ROWS = range(4)  # A level's sums.


class Directed(NamedTuple):
    """Totals of the positive-weight rows that the primary places."""

    left: float
    right: float
    rows: int


@step
def find_surrogates(cases: Cases, predictors: Predictors, work: Workspace, tree: Tree, job: Any) -> None:
    """Rank the current node's surrogates after its competitors, and set its majority side."""
    node = tree.nodes[job.current]
    primary, first, limit = tree.splits[node.first_split].variable, job.n_splits, job.maxsurrogate
    positions, candidate = data_order(predictors, node), tree.splits[first + limit]
    for position in positions:
        side = work.side[position]
        work.pull[position] = weight_at(cases, position) * (np.int64(side == RIGHT) - np.int64(side == LEFT))
    whole = _directed(
        work.pull, list_of(work, node, primary) if predictors.about[primary].is_sorted else positions
    )
    node.majority = LEFT if whole.left > whole.right else RIGHT if whole.right > whole.left else ABSENT

    for j in range(len(predictors.x)):
        about = predictors.about[j]
        if j == primary or job.cancelled:
            continue
        if about.is_sorted:
            column = Column(
                list_of(work, node, j), predictors.x[j], rows_of(predictors, work), about.has_ties
            )
            in_any_order = len(column.order) == node.n and not len(cases.weight)
            own = whole if in_any_order else _directed(work.pull, column.order[::-1])
            agreement = _best_cut(column, work.pull, own, candidate)
        else:
            sums = work.sums[: about.n_levels + 1]
            agreement, own = _best_levels(
                positions, work.lists[j], work.pull, sums, tree.sides[first + limit]
            )
            candidate.ncat = about.n_levels
        base = own if job.surrogatestyle else whole
        total = base.left + base.right
        agree, majority = agreement / total, max(base.left, base.right) / total
        adjusted = (agree - majority) / (1 - majority)
        if agreement > 0 and adjusted > _LEAST_ADJUSTED:
            candidate.variable, candidate.count, candidate.improve, candidate.adj = j, 0, agree, adjusted
            node.nsurrogate = admit(tree.splits, tree.sides, first, node.nsurrogate, limit)
    job.n_splits += node.nsurrogate


@small_step
def _directed(pull: Floats, order: Positions) -> Directed:
    left = right = 0.0
    rows = 0
    for i in range(len(order)):
        left += _leftward(pull[order[i]])
        right += _leftward(-pull[order[i]])
        rows += pull[order[i]] != 0
    return Directed(left, right, rows)


@small_step
def _best_cut(column: Column, pull: Floats, own: Directed, split: Any) -> float:
    """Write the cut that agrees most, if one beats sending all rows one way, and return its agreement."""
    order = column.order
    best, at = max(own.left, own.right), -1
    left_ahead, right_ahead, left_passed, right_passed, passed = own.left, own.right, 0.0, 0.0, 0
    for i in range(len(order) - 1):
        left, right = _leftward(pull[order[i]]), _leftward(-pull[order[i]])
        left_ahead, left_passed = left_ahead - left, left_passed + left
        right_ahead, right_passed = right_ahead - right, right_passed + right
        passed += pull[order[i]] != 0
        low_right, low_left = left_ahead + right_passed, left_passed + right_ahead
        if (
            (low_right > best or low_left > best)
            and 2 <= passed <= own.rows - 2
            and values_differ(column, i, i + 1)
        ):
            split.ncat = 1 if low_right > best else -1
            best, at = low_right if low_right > best else low_left, i
    if at < 0:
        return 0.0
    split.index = (value_at(column, at) + value_at(column, at + 1)) / 2
    return best


@small_step
def _best_levels(
    positions: Positions, level_at: Positions, pull: Floats, sums: Floats, sides: NDArray[np.int8]
) -> tuple[float, Directed]:
    """Send each level to its heavier side. The last row of `sums` gathers the missing."""
    for level in range(len(sums)):
        for k in range(4):
            sums[level, k] = 0.0
    for position in positions:
        rightward = np.uint64(pull[position] > 0)
        sums[level_at[position], rightward] += abs(pull[position])
        sums[level_at[position], rightward + np.uint64(_LEFT_ROWS)] += pull[position] != 0

    left = right = agreement = agreeing = disagreeing = 0.0
    for level in range(len(sums) - 1):
        left, right = left + sums[level, _LEFT_WEIGHT], right + sums[level, _RIGHT_WEIGHT]
    for level in range(len(sums) - 1):
        to_left, to_right = sums[level, _LEFT_WEIGHT], sums[level, _RIGHT_WEIGHT]
        goes_left = to_left > to_right or (to_left == to_right and left > right)
        sides[level] = ABSENT if to_left + to_right == 0 else LEFT if goes_left else RIGHT
        agreement += to_left if goes_left else to_right
        agreeing += sums[level, _LEFT_ROWS if goes_left else _RIGHT_ROWS]
        disagreeing += sums[level, _RIGHT_ROWS if goes_left else _LEFT_ROWS]
    return agreement if agreeing >= 2 and disagreeing >= 2 else 0.0, Directed(left, right, 0)


@small_step
def _leftward(pull: float) -> float:
    return (abs(pull) - pull) * 0.5
