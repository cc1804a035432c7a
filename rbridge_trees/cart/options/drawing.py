"""Drawing a node's predictors and cuts, with the random numbers that scikit-learn's trees use."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import small_step, step, unsigned
from ..columns import column_of
from ..methods.interface import weight_at
from ..predictors import Predictors
from ..search.primary import searched_rows
from ..workspace import Workspace, list_of, rows_of

LARGEST_DRAW = 2**31 - 1
_WORD = 2**32 - 1


def generator_states(seed: int, count: int) -> list[int]:
    """For a fit's own tree, and then for its folds'. The first is scikit-learn's for this `random_state`."""
    return [max(state, 1) for state in np.random.RandomState(seed % 2**32).randint(LARGEST_DRAW, size=count)]


@small_step
def draw(state: Any) -> int:
    """From 0 to LARGEST_DRAW, by Marsaglia's xorshift."""
    bits = state.random
    bits ^= (bits << 13) & _WORD
    bits ^= bits >> 17
    state.random = bits ^ ((bits << 5) & _WORD)
    return state.random & LARGEST_DRAW


@step
def draw_predictors(
    cases: Any,
    predictors: Predictors,
    work: Workspace,
    node: Any,
    job: Any,
    urn: NDArray[np.int64],
    known: int,
) -> int:
    """Draw `max_features` predictors without replacement, and more until one of them varies in the node.

    `urn[0]` starts with the `known` predictors that an ancestor found constant. `urn[1]` has those in the
    order in which they were found, which other nodes rely on. Returns how many are known now.
    """
    state, facts, order = cases.limits.state[0], cases.limits.predictors, urn[0]
    for j in range(len(facts)):
        facts[j].is_drawn = False
    # `order` holds: the known constants, drawn and then undrawn; new constants; the undrawn; the drawn.
    n_draws, known_drawn, constant, undrawn_end = 0, 0, known, len(order)
    while constant < undrawn_end and (n_draws < state.max_features or undrawn_end == len(order)):
        n_draws += 1
        at = known_drawn + draw(state) % (known - known_drawn + undrawn_end - constant)
        if at < known:
            place, known_drawn = known_drawn, known_drawn + 1
        else:
            at += constant - known
            if _varies(cases, predictors, work, node, order[at], job):
                place = undrawn_end = undrawn_end - 1
                facts[order[at]].is_drawn = True
                facts[order[at]].cut_draw = draw(state) if state.cuts_at_random else 0
            else:
                place, constant = constant, constant + 1
        order[at], order[place] = order[place], order[at]
    for at in range(constant):
        order[at] = urn[1, at] = urn[1, at] if at < known else order[at]
    return constant


@step
def read_ahead(predictors: Predictors, work: Workspace, node: Any) -> float:
    """Bring a small branch's values into cache at once, which is quicker than missing each in turn."""
    rows, total = rows_of(predictors, work)[node.start : node.start + node.n], 0.0
    for j in range(len(predictors.x)):
        x = column_of(predictors.x, j)
        for row in rows:
            total += x[row]
    return total


@step
def place_cuts(cases: Any, predictors: Predictors, work: Workspace, node: Any, minbucket: int) -> None:
    """Put each drawn cut between the node's least and greatest values, and count the rows below it.

    The values are seldom in cache. So all the lists are bisected in step, and their reads overlap.
    A count that leaves a side under `minbucket` is only taken far enough to show that.
    """
    all_facts, rows = cases.limits.predictors, rows_of(predictors, work)
    for j in range(len(all_facts)):
        facts, order, x = all_facts[j], list_of(work, node, j), column_of(predictors.x, j)
        facts.n_open = 0
        if facts.is_drawn and predictors.about[j].is_sorted:
            first, last = 0, len(order) - 1
            while weight_at(cases, order[first]) == 0:
                first += 1
            while weight_at(cases, order[last]) == 0:
                last -= 1
            least, greatest = x[rows[order[first]]], x[rows[order[last]]]
            cut = (greatest - least) * facts.cut_draw / LARGEST_DRAW + least
            facts.cut = cut if cut < greatest else least
            facts.n_below, facts.n_open = minbucket - 1, len(order) - 2 * minbucket + 3
    most_open = node.n - 2 * minbucket + 3
    while most_open > 1:
        most_open -= most_open // 2
        for j in range(len(all_facts)):
            facts = all_facts[unsigned(j)]
            if facts.n_open > 1:
                half = facts.n_open // 2
                position = work.lists[unsigned(j), unsigned(node.start + facts.n_below + half - 1)]
                facts.n_below += half * (column_of(predictors.x, j)[rows[position]] < facts.cut)
                facts.n_open -= half


@small_step
def _varies(cases: Any, predictors: Predictors, work: Workspace, node: Any, j: int, job: Any) -> bool:
    order = searched_rows(cases, predictors, work, node, j, job.has_zero_weights)
    if len(order) < 2:
        return False
    if predictors.about[j].is_sorted:
        x, rows = column_of(predictors.x, j), rows_of(predictors, work)
        return not predictors.about[j].has_ties or x[rows[order[0]]] != x[rows[order[len(order) - 1]]]
    level_at, at = work.lists[j], 1
    while at < len(order) and level_at[order[at]] == level_at[order[0]]:
        at += 1
    return at < len(order)
