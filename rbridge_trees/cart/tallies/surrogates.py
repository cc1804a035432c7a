"""Surrogates from the tallies of the primary's two sides.

Whole weights add alike in any order. With others, the tallies only choose the predictors to search in R's.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import small_step, step
from ..columns import column_of
from ..methods.cells import cell_weight
from ..methods.interface import COUNT, Floats
from ..records import LEFT
from ..routing import is_placed, side_of
from ..search.bounds import error_share
from ..search.surrogate_cuts import JUST_UNDER, SideTotals
from ..search.surrogates import (
    LEFT_ROWS,
    LEFT_WEIGHT,
    RIGHT_ROWS,
    RIGHT_WEIGHT,
    agreement_to_beat,
    best_agreeing_levels,
    majority_side,
    offer_surrogate,
)
from ..workspace import GrowingTree
from .layout import Table, TallySpace, cell_of, for_node, units_of, value_of, within
from .ordering import Column, open_ranges, order_open_rows
from .weighted_surrogates import replay_surrogate, weigh_sides

# A cut may also lie beside a row that the primary cannot place, so a number has other last two sums.
PLACED_ROWS, ALL_ROWS = LEFT_ROWS, RIGHT_ROWS


@small_step
def find_surrogates(
    method: Any, table: Table, work: TallySpace, tree: GrowingTree, job: Any, left: Floats, right: Floats
) -> None:
    """Rank the current node's surrogates after its competitors, and set its majority side."""
    node, coded, slot = tree.nodes[job.current], table.coded, job.n_splits + job.maxsurrogate
    primary, parent, last = tree.splits[node.first_split], for_node(work.tallies, node), len(left) - 1
    placed = SideTotals(cell_weight(method, left[last]), cell_weight(method, right[last]), 0.0)
    if not coded.facts.has_whole_weights:
        placed = weigh_sides(method, table, work, tree, node)
    node.majority_side = majority_side(placed)
    error = error_share(len(left) + 2 * len(work.ordering.is_held)) * cell_weight(method, coded.whole[last])
    for j in range(len(coded.about)):
        about, candidate, span = coded.about[j], tree.splits[slot], for_node(work.spans, node)[j]
        if j == primary.variable:
            continue
        sums = work.candidates.sums[: span[1] - span[0]]
        tallies = within(parent, about, span), within(left, about, span), within(right, about, span)
        present = _sum_sides(method, tallies, about.is_sorted, sums)
        column = sums, within(coded.low, about, span), within(coded.high, about, span)
        to_beat = agreement_to_beat(tree, job, present, placed) * JUST_UNDER
        if not coded.facts.has_whole_weights:
            if _most_agreement(column, present, about.is_sorted) >= to_beat - 2 * error:
                replay_surrogate(table, work, tree, job, j, placed)
            continue
        if not about.is_sorted:
            agreement, present = best_agreeing_levels(sums, tree.sides[slot])
            candidate.ncat = about.n_codes
        else:
            agreement = best_cut_of_cells(column, present, to_beat, candidate)
            to_beat, is_open = max(to_beat, agreement * JUST_UNDER), work.ordering.is_open[span[0] :]
            if about.is_ranged and mark_agreeing_ranges(column, present, to_beat, is_open):
                n_rows = order_open_rows(table, work.ordering, units_of(work.training, node), j)
                rows, opened = work.ordering.rows[:n_rows], work.opened
                n_cells = open_ranges(column, is_open, rows, column_of(table.orders.predictors.x, j), opened)
                for i in range(n_rows):
                    side = side_of(primary, tree.sides, value_of(table, primary.variable, rows[i]))
                    weight = cell_weight(method, cell_of(work.unit_cells, rows[i]))
                    _add_row(opened.cells[opened.cell_of[i]], side, weight)
                column = opened.cells[:n_cells], opened.low[:n_cells], opened.high[:n_cells]
                agreement = best_cut_of_cells(column, present, to_beat, candidate)
        offer_surrogate(tree, job, j, agreement, present, placed)
    job.n_splits += node.nsurrogate


@step
def _most_agreement(column: Column, present: SideTotals, is_sorted: bool) -> float:
    """A bound on the agreement of any split of these cells."""
    (cells, low, high), before, most = column, SideTotals(0.0, 0.0, 0.0), 0.0
    for code in range(len(cells)):
        after = _with_cell(before, cells[code])
        if not is_sorted:
            most += max(cells[code, LEFT_WEIGHT], cells[code, RIGHT_WEIGHT])
        elif low[code] < high[code]:
            most = max(most, max(_agreements(present, before, after)))
        elif 2 <= after.rows <= present.rows - 2:
            most = max(most, max(_agreements(present, after, after)))
        before = after
    return most


@step
def _sum_sides(
    method: Any, tallies: tuple[Floats, Floats, Floats], is_sorted: bool, sums: Floats
) -> SideTotals:
    (parent, left, right), present = tallies, SideTotals(0.0, 0.0, 0.0)
    for code in range(len(sums)):
        cell, n_left, n_right = sums[code], left[code, COUNT], right[code, COUNT]
        cell[LEFT_WEIGHT] = cell_weight(method, left[code])
        cell[RIGHT_WEIGHT] = cell_weight(method, right[code])
        cell[LEFT_ROWS], cell[RIGHT_ROWS] = n_left, n_right
        if is_sorted:
            cell[PLACED_ROWS], cell[ALL_ROWS] = n_left + n_right, parent[code, COUNT]
        present = _with_cell(present, cell)
    return present


@small_step
def _add_row(cell: Floats, side: int, weight: float) -> None:
    cell[ALL_ROWS] += 1
    if is_placed(side):
        cell[LEFT_WEIGHT if side == LEFT else RIGHT_WEIGHT] += weight
        cell[PLACED_ROWS] += 1


@step
def best_cut_of_cells(column: Column, present: SideTotals, to_beat: float, split: Any) -> float:
    """Write the best cut between the cells and return its agreement, or 0 if none is good enough."""
    (cells, low, high), passed = column, SideTotals(0.0, 0.0, 0.0)
    best, agreement, previous = max(present.left, present.right, to_beat), 0.0, 0
    for at in range(len(cells)):
        low_right, low_left = _agreements(present, passed, passed)
        if max(low_right, low_left) > best and cells[at, ALL_ROWS] and 2 <= passed.rows <= present.rows - 2:
            split.ncat, split.index = 1 if low_right > best else -1, (high[previous] + low[at]) / 2
            agreement = best = low_right if low_right > best else low_left
        passed, previous = _with_cell(passed, cells[at]), at if cells[at, ALL_ROWS] else previous
    return agreement


@small_step
def mark_agreeing_ranges(
    column: Column, present: SideTotals, to_beat: float, is_open: NDArray[np.bool_]
) -> bool:
    (cells, low, high), before, found = column, SideTotals(0.0, 0.0, 0.0), False
    for code in range(len(cells)):
        after = _with_cell(before, cells[code])
        low_right, low_left = _agreements(present, before, after)
        may_beat = max(low_right, low_left) > max(present.left, present.right, to_beat)
        is_open[code] = may_beat and cells[code, ALL_ROWS] > 0 and low[code] < high[code]
        before, found = after, found | is_open[code]
    return found


@small_step
def _agreements(present: SideTotals, before: SideTotals, after: SideTotals) -> tuple[float, float]:
    """The most that a cut between two places can agree, if the low values go right, and if they go left."""
    return present.left - before.left + after.right, present.right - before.right + after.left


@small_step
def _with_cell(totals: SideTotals, cell: Floats) -> SideTotals:
    return SideTotals(
        totals.left + cell[LEFT_WEIGHT], totals.right + cell[RIGHT_WEIGHT], totals.rows + cell[PLACED_ROWS]
    )
