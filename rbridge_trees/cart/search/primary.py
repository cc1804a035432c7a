"""Trying every predictor in a node, for the primary split and its competitors."""

from __future__ import annotations

from typing import Any

from ...runtime.compiling import implements, slicing_step, small_step
from ..columns import column_of
from ..methods import interface as op
from ..methods.absolute import Absolute
from ..methods.anova import Anova
from ..methods.classes import Classes
from ..methods.interface import Cases, FactorColumn, Positions, SortedColumn
from ..methods.poisson import Poisson
from ..methods.several import Several
from ..predictors import Predictors
from ..workspace import GrowingTree, Workspace, data_order, list_of, rows_of
from .absolute import best_median_cut, best_median_levels
from .bounds import rounding_bound
from .cuts import best_cut
from .levels import best_levels
from .limits import takes_part
from .ranking import offer_split

implements(op.cut_gain, Anova, Classes, Poisson, Several)(best_cut)
implements(op.levels_gain, Anova, Classes, Poisson, Several, inline=False)(best_levels)
implements(op.cut_gain, Absolute)(best_median_cut)
implements(op.levels_gain, Absolute, inline=False)(best_median_levels)


@small_step
def find_primary(method: Any, predictors: Predictors, work: Workspace, tree: GrowingTree, job: Any) -> int:
    """Rank the current node's best splits from `job.n_splits` on, and return how many there are."""
    node, first, limit, count = tree.nodes[job.current], job.n_splits, job.maxcompete + 1, 0
    candidate = tree.splits[first + limit]
    scale = op.node_scale(method, tree.values[job.current], node.wt, node.dev)
    rounding = rounding_bound(scale, node.n, job.least_mass * job.minbucket)
    op.prepare_blocks(method, node.start, node.start + node.n, scale)
    room = work.search  # Named inside the loop, it would be copied at each turn.
    unit = op.gain_per_improvement(method, node.dev)

    for j in range(len(predictors.x)):
        if not takes_part(method.cases, j):
            continue
        about = predictors.about[j]
        # A predictor matters only if it enters the list, or raises the largest improvement.
        to_beat = tree.splits[first + limit - 1].improve * about.cost if count == limit else 0.0
        to_beat = unit * min(to_beat, job.largest_improvement)
        order = searched_rows(method.cases, predictors, work, node, j, job.has_zero_weights)
        if about.is_sorted:
            column = SortedColumn(
                order, column_of(predictors.x, j), rows_of(predictors, work), about.has_ties
            )
            gain = op.cut_gain(
                method, column, room.block_sums, scale, rounding, job.minbucket, to_beat, candidate
            )
        else:
            factor = FactorColumn(
                order, work.lists[j], room.level_sums[: about.n_levels], room.level_counts, room.level_order
            )
            gain = op.levels_gain(method, factor, scale, job, to_beat, tree.sides[first + limit])
            candidate.ncat = about.n_levels
        count = offer_split(tree, job, count, j, len(order), gain / unit, about.cost)
        if job.cancelled:
            return 0
    if count:
        primary = tree.splits[first]
        job.weakest_primary = min(
            job.weakest_primary, primary.improve * predictors.about[primary.variable].cost
        )
    return count


@slicing_step
def searched_rows(
    cases: Cases, predictors: Predictors, work: Workspace, node: Any, j: int, has_zero_weights: bool
) -> Positions:
    """The predictor's list without its missing and zero-weight rows."""
    about, level_at, kept = predictors.about[j], work.lists[j], 0
    order = list_of(work, node, j) if about.is_sorted else data_order(predictors, node)
    missing_levels = about.has_missing and not about.is_sorted
    if not (has_zero_weights or missing_levels):
        return order
    for position in order:
        work.search.searched[kept] = position
        kept += (op.weight_at(cases, position) > 0) & (
            not missing_levels or level_at[position] < about.n_levels
        )
    return work.search.searched[:kept]
