"""A node's primary split and its competitors, from its tally. R's arithmetic decides only the near ties."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import flag, small_step, step
from ..columns import column_of
from ..growth import WAITING
from ..methods import interface as op
from ..methods.interface import FactorColumn, Floats, NodeScale, Positions, SortedColumn
from ..predictors import Predictors
from ..search.bounds import rounding_bound
from ..search.cuts import score_cuts
from ..search.ranking import NEGLIGIBLE, offer_split
from ..workspace import GrowingTree
from .counting import count_opened
from .findings import NodeSums, find_cut, find_levels, mark_ranges
from .layout import Candidates, Table, TallySpace, for_node, units_of, within
from .ordering import open_ranges, order_open_rows, order_present_rows, order_rows

_EPSILON = float(np.finfo(float).eps)


@small_step
def find_primary(method: Any, table: Table, work: TallySpace, tree: GrowingTree, job: Any) -> int:
    """Rank the current node's best splits from `job.n_splits` on. Returns how many there are, or WAITING."""
    node, about, room = tree.nodes[job.current], table.coded.about, work.candidates
    scale = op.node_scale(method, tree.values[job.current], node.wt, node.dev)
    unit, is_exact = op.gain_per_improvement(method, node.dev), table.coded.facts.has_exact_scores
    # No gain exceeds the node's risk and score size together, so R ignores none that is above this.
    counts_surely = 4 * NEGLIGIBLE * max(job.largest_improvement * unit, node.dev + scale.score_size)
    likeliest = tree.splits[tree.nodes[node.parent].first_split].variable if node.depth else 0
    to_beat = _search_tally(method, table, work, node, job, scale, counts_surely, likeliest)

    for j in range(len(about)):
        finding = room.findings[j]
        finding.matters = finding.high > 0 and finding.high >= to_beat
        if is_exact or not finding.matters:
            continue
        if finding.is_sure and finding.low > counts_surely and not _has_rival(room.findings, about, j):
            continue
        if not work.ordering.is_ready[j]:
            job.wanted = j
            return WAITING
        rows = work.ordering.rows[: order_present_rows(table, work, node, j)]
        cuts = finding.first, finding.last
        predictors, split, sides = table.orders.predictors, room.splits[j], room.sides[j]
        by_row = predictors.lists[len(about) if about[j].is_sorted else j]
        finding.gain = replay(method, predictors, room, rows, by_row, j, cuts, scale, job, split, sides)
        finding.error = 0.0

    unit_error = job.complexity_error / 6 / unit if unit == node.dev else 0.0
    if unit_error:  # An improvement is a share of a risk that is not quite R's.
        job.is_unsure |= not 0 < unit_error < 0.1
        if _division_may_tie(room.findings, about):
            if not work.ordering.is_ready[len(about)]:
                job.wanted = len(about)
                return WAITING
            unit = op.gain_per_improvement(method, _exact_risk(method, table, work, tree, job))
    return _rank_findings(room, about, tree, job, unit, unit_error)


@small_step
def _rank_findings(
    room: Candidates, about: NDArray[Any], tree: GrowingTree, job: Any, unit: float, unit_error: float
) -> int:
    slot, count = job.n_splits + job.maxcompete + 1, 0
    for j in range(len(about)):
        finding = room.findings[j]
        if not finding.matters:
            continue
        tree.splits[slot] = room.splits[j]
        for level in range(0 if about[j].is_sorted else about[j].n_codes):
            tree.sides[slot, level] = room.sides[j, level]
        if finding.gain > 0 and finding.high * (1 + 2 * unit_error) > job.largest_improvement * unit:
            job.largest_error = max(job.largest_error, finding.error / finding.gain + 2 * unit_error)
        least = NEGLIGIBLE * job.largest_improvement * unit
        job.is_unsure |= abs(finding.gain - least) < least * 2 * unit_error
        count = offer_split(tree, job, count, j, finding.n_rows, finding.gain / unit, about[j].cost)
    if count:
        primary = tree.splits[job.n_splits]
        job.weakest_primary = min(job.weakest_primary, primary.improve * about[primary.variable].cost)
    return count


@step
def _division_may_tie(findings: NDArray[Any], about: NDArray[Any]) -> bool:
    """Whether two gains are so close that the last bit of the risk that divides them can order them."""
    for j in range(len(about)):
        for other in range(j * findings[j].matters):
            gain, other_gain = findings[j].gain / about[j].cost, findings[other].gain / about[other].cost
            are_alike = findings[j].gain == findings[other].gain and about[j].cost == about[other].cost
            if findings[other].matters and not are_alike and abs(gain - other_gain) <= 8 * _EPSILON * gain:
                return True
    return False


@small_step
def _exact_risk(method: Any, table: Table, work: TallySpace, tree: GrowingTree, job: Any) -> float:
    node, orders, p = tree.nodes[job.current], table.orders, len(table.coded.about)
    ranks, in_order = orders.ranks[p], orders.summing_order
    if node.depth == 0:
        ranks = in_order = orders.predictors.lists[p]
    n_rows = order_rows(orders, work.ordering, units_of(work.training, node), ranks, in_order)
    return op.evaluate_node(method, work.ordering.rows[:n_rows], flag(False), tree.values[job.n_nodes])[1]


@step
def replay(
    method: Any,
    predictors: Predictors,
    room: Candidates,
    order: Positions,
    by_position: Positions,
    j: int,
    span: tuple[int, int],
    scale: NodeScale,
    job: Any,
    split: Any,
    sides: NDArray[np.int8],
) -> float:
    """R's own search of a predictor, given its positions in R's order. A cut is sought only within the span.

    `by_position` has the rows for a sorted predictor, and the levels for a factor.
    """
    about = predictors.about[j]
    if about.is_sorted:
        column = SortedColumn(order, column_of(predictors.x, j), by_position, about.has_ties)
        rounding = rounding_bound(scale, len(order), job.least_mass * job.minbucket)
        return score_cuts(method, column, rounding, span[0], span[1], 0.0, split)
    sums = room.sums[: about.n_levels]
    factor = FactorColumn(order, by_position, sums, room.level_counts, room.level_order)
    return op.levels_gain(method, factor, scale, job, 0.0, sides)


@small_step
def _search_tally(
    method: Any,
    table: Table,
    work: TallySpace,
    node: Any,
    job: Any,
    scale: NodeScale,
    counts_surely: float,
    first: int,
) -> float:
    """Write each predictor's finding, and return the gain below which a predictor cannot matter.

    The search starts with predictor `first`, as a good one early saves work on the others.
    """
    coded, facts, room = table.coded, table.coded.facts, work.candidates
    tally, p = for_node(work.tallies, node), len(coded.about)
    if facts.has_exact_sums:
        additions = len(tally) + (0 if facts.has_exact_scores else node.n)
    else:
        scale, additions = coded.scale, len(tally) + 2 * len(work.ordering.is_held)
    sums = NodeSums(tally[len(tally) - 1], scale, additions, facts.centre, facts.has_exact_scores)
    leaders, to_beat, least_cost = room.leaders[: job.maxcompete + 1], 0.0, np.inf
    for place in range(len(leaders)):
        leaders[place] = 0.0
    for j in range(p):
        least_cost = min(least_cost, coded.about[j].cost)

    # Ranges are opened only in a second round, when there is most to beat.
    for turn in range(2 * p):
        is_opening, j = turn >= p, (first + turn) % p
        about, finding, span = coded.about[j], room.findings[j], for_node(work.spans, node)[j]
        if (is_opening and not about.is_ranged) or job.cancelled:
            continue
        cells, missing = within(tally, about, span), tally[about.first + about.n_codes]
        if about.is_sorted:
            column, least = (cells, within(coded.low, about, span), within(coded.high, about, span)), to_beat
            if is_opening:
                least, whole = max(to_beat, finding.low), coded.whole[len(tally) - 1]
                is_open, opened = work.ordering.is_open[span[0] :], work.opened
                if not mark_ranges(method, sums, column, missing, whole, job, least, room.sums, is_open):
                    continue
                n_rows = order_open_rows(table, work.ordering, units_of(work.training, node), j)
                rows, x = work.ordering.rows[:n_rows], column_of(table.orders.predictors.x, j)
                n_cells = open_ranges(column, is_open, rows, x, opened)
                count_opened(rows, opened.cell_of, work.unit_cells, opened.cells)
                column = opened.cells[:n_cells], opened.low[:n_cells], opened.high[:n_cells]
            find_cut(method, sums, column, missing, job, least, finding, room.splits[j])
        else:
            find_levels(method, sums, cells, missing, job, to_beat, finding, room, room.sides[j])
            room.splits[j].ncat = about.n_codes
        # In a list of two, R's result depends on entries that it has since dropped.
        if not is_opening and finding.low > counts_surely and len(leaders) != 2:
            _insert(leaders, finding.low / about.cost)
            to_beat = leaders[len(leaders) - 1] * least_cost * (1 - 1e-12)
    return np.inf if job.cancelled else to_beat


@small_step
def _insert(falling: Floats, value: float) -> None:
    for place in range(len(falling)):
        if value > falling[place]:
            falling[place], value = value, falling[place]


@small_step
def _has_rival(findings: NDArray[Any], about: NDArray[Any], j: int) -> bool:
    """Whether rounding could change this predictor's place beside another's."""
    low, high, found = findings[j].low / about[j].cost, findings[j].high / about[j].cost, flag(False)
    for other in range(len(findings)):
        cost = about[other].cost
        found |= other != j and findings[other].high / cost >= low and findings[other].low / cost <= high
    return found
