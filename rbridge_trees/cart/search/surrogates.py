"""Splits on the other predictors that best imitate the primary."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import signed, small_step, step, unsigned
from ..columns import column_of
from ..methods.interface import Cases, Floats, Positions, SortedColumn, weight_at
from ..predictors import Predictors
from ..records import ABSENT, LEFT, RIGHT
from ..workspace import GrowingTree, Workspace, data_order, list_of, rows_of
from .limits import may_stand_in
from .ranking import rank_candidate
from .scan import block_count
from .surrogate_cuts import SideTotals, best_agreeing_cut, count_in_blocks, side_totals

_LEAST_ADJUSTED = 1e-10
LEFT_WEIGHT, RIGHT_WEIGHT, LEFT_ROWS, RIGHT_ROWS = range(4)  # A level's sums.


@step
def find_surrogates(
    cases: Cases, predictors: Predictors, work: Workspace, tree: GrowingTree, job: Any
) -> None:
    """Rank the current node's surrogates after its competitors, and set its majority side."""
    node = tree.nodes[job.current]
    primary, first, limit = tree.splits[node.first_split].variable, job.n_splits, job.maxsurrogate
    positions, candidate = data_order(predictors, node), tree.splits[first + limit]
    room, all_sides = work.surrogates, work.division.side
    for position in positions:
        room.signed_weight[position] = weight_at(cases, position) * sign_of(all_sides[position])
    primary_order = list_of(work, node, primary) if predictors.about[primary].is_sorted else positions
    placed = side_totals(room.signed_weight, primary_order if len(cases.weight) else positions)
    node.majority_side = majority_side(placed)

    for j in range(len(predictors.x)):
        about = predictors.about[j]
        if j == primary or job.cancelled:
            continue
        if about.is_sorted:
            order = list_of(work, node, j)
            if len(cases.weight):
                present, blocks = side_totals(room.signed_weight, order[::-1]), room.block_counts[:0]
            else:
                blocks = room.block_counts[: block_count(len(order)) + 1]
                present = count_in_blocks(all_sides, order, blocks)
            to_beat = agreement_to_beat(tree, job, present, placed)
            column = SortedColumn(
                order, column_of(predictors.x, j), rows_of(predictors, work), about.has_ties
            )
            agreement = best_agreeing_cut(column, room.signed_weight, present, blocks, to_beat, candidate)
        else:
            sums = room.level_sums[: about.n_levels + 1]
            sum_levels(positions, work.lists[j], room.signed_weight, sums)
            agreement, present = best_agreeing_levels(sums[: about.n_levels], tree.sides[first + limit])
            candidate.ncat = about.n_levels
        if may_stand_in(cases, tree.splits[node.first_split], j, candidate):
            offer_surrogate(tree, job, j, agreement, present, placed)
    job.n_splits += node.nsurrogate


@small_step
def sign_of(side: int) -> int:
    return signed(side == RIGHT) - signed(side == LEFT)


@small_step
def majority_side(placed: SideTotals) -> int:
    return LEFT if placed.left > placed.right else RIGHT if placed.right > placed.left else ABSENT


@small_step
def agreement_to_beat(tree: GrowingTree, job: Any, present: SideTotals, placed: SideTotals) -> float:
    """`placed` totals the rows that the primary places, and `present` those of them with this predictor."""
    base = present if job.surrogatestyle else placed  # The rows that agreement is a share of.
    if tree.nodes[job.current].nsurrogate == job.maxsurrogate:
        return tree.splits[job.n_splits + job.maxsurrogate - 1].improve * (base.left + base.right)
    return max(base.left, base.right)


@small_step
def offer_surrogate(
    tree: GrowingTree, job: Any, variable: int, agreement: float, present: SideTotals, placed: SideTotals
) -> None:
    """Rank the waiting candidate, if it does better than sending every row to the heavier side."""
    node, first, limit = tree.nodes[job.current], job.n_splits, job.maxsurrogate
    base, candidate = present if job.surrogatestyle else placed, tree.splits[first + limit]
    total = base.left + base.right
    agree, majority = agreement / total, max(base.left, base.right) / total
    adjusted = (agree - majority) / (1 - majority)
    if agreement > 0 and adjusted > _LEAST_ADJUSTED:
        candidate.variable, candidate.count, candidate.improve, candidate.adj = variable, 0, agree, adjusted
        node.nsurrogate = rank_candidate(tree.splits, tree.sides, first, node.nsurrogate, limit)


@small_step
def sum_levels(positions: Positions, level_at: Positions, signed_weight: Floats, sums: Floats) -> None:
    """The last row of `sums` gathers the missing."""
    for level in range(len(sums)):
        for k in range(4):
            sums[level, k] = 0.0
    for position in positions:
        rightward = unsigned(signed_weight[position] > 0)
        sums[level_at[position], rightward] += abs(signed_weight[position])
        sums[level_at[position], rightward + unsigned(LEFT_ROWS)] += signed_weight[position] != 0


@small_step
def best_agreeing_levels(sums: Floats, sides: NDArray[np.int8]) -> tuple[float, SideTotals]:
    """Send each level to its heavier side."""
    left = right = agreement = agreeing = disagreeing = 0.0
    for level in range(len(sums)):
        left, right = left + sums[level, LEFT_WEIGHT], right + sums[level, RIGHT_WEIGHT]
    for level in range(len(sums)):
        to_left, to_right = sums[level, LEFT_WEIGHT], sums[level, RIGHT_WEIGHT]
        goes_left = to_left > to_right or (to_left == to_right and left > right)
        sides[level] = ABSENT if to_left + to_right == 0 else LEFT if goes_left else RIGHT
        agreement += to_left if goes_left else to_right
        agreeing += sums[level, LEFT_ROWS if goes_left else RIGHT_ROWS]
        disagreeing += sums[level, RIGHT_ROWS if goes_left else LEFT_ROWS]
    return agreement if agreeing >= 2 and disagreeing >= 2 else 0.0, SideTotals(left, right, 0.0)
