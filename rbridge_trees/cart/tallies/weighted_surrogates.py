"""With fractional weights, R's order of summing can decide between surrogates. This repeats its sums."""

from __future__ import annotations

from typing import Any

from ...runtime.compiling import step
from ..columns import column_of
from ..methods.interface import SortedColumn, weight_at
from ..routing import side_of
from ..search.surrogate_cuts import SideTotals, best_agreeing_cut, side_totals
from ..search.surrogates import agreement_to_beat, best_agreeing_levels, offer_surrogate, sign_of, sum_levels
from ..workspace import GrowingTree
from .layout import Table, TallySpace, units_of, value_of
from .ordering import order_present_rows, order_rows


@step
def weigh_sides(method: Any, table: Table, work: TallySpace, tree: GrowingTree, node: Any) -> SideTotals:
    """Note each row's signed weight, and return R's totals of those that the primary places."""
    room, primary, unit_of = work.ordering, tree.splits[node.first_split], table.coded.unit_of
    data_order = table.orders.predictors.lists[len(table.coded.about)]
    rows = room.rows[: order_rows(table.orders, room, units_of(work.training, node), data_order, data_order)]
    for i, row in enumerate(rows):
        unit = unit_of[row] if len(unit_of) else row
        side = side_of(primary, tree.sides, value_of(table, primary.variable, unit))
        room.in_data_order[i] = row
        room.signed_weight[row] = weight_at(method.cases, row) * sign_of(side)
    if table.coded.about[primary.variable].is_sorted:
        rows = room.rows[: order_present_rows(table, work, node, primary.variable)]
    return side_totals(room.signed_weight, rows)


@step
def replay_surrogate(
    table: Table, work: TallySpace, tree: GrowingTree, job: Any, j: int, placed: SideTotals
) -> None:
    """Offer one predictor's best surrogate, from R's own sums."""
    node, predictors, room = tree.nodes[job.current], table.orders.predictors, work.ordering
    about, signed_weight, slot = predictors.about[j], room.signed_weight, job.n_splits + job.maxsurrogate
    sums = work.candidates.sums[: about.n_levels + 1]
    if about.is_sorted:
        order = room.rows[: order_present_rows(table, work, node, j)]
        rows = predictors.lists[len(table.coded.about)]
        column = SortedColumn(order, column_of(predictors.x, j), rows, about.has_ties)
        present = side_totals(signed_weight, order[::-1])
        to_beat = agreement_to_beat(tree, job, present, placed)
        agreement = best_agreeing_cut(column, signed_weight, present, sums[:0], to_beat, tree.splits[slot])
    else:
        sum_levels(room.in_data_order[: node.n], predictors.lists[j], signed_weight, sums)
        agreement, present = best_agreeing_levels(sums[: about.n_levels], tree.sides[slot])
        tree.splits[slot].ncat = about.n_levels
    offer_surrogate(tree, job, j, agreement, present, placed)
