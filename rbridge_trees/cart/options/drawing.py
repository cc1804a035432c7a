"""Drawing a node's predictors and cuts, with the random numbers that scikit-learn's trees use."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import small_step, step
from ..columns import column_of
from ..predictors import Predictors
from ..search.primary import searched_rows
from ..workspace import Workspace, rows_of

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


@small_step
def _varies(cases: Any, predictors: Predictors, work: Workspace, node: Any, j: int, job: Any) -> bool:
    order = searched_rows(cases, predictors, work, node, j, job.has_zero_weights)
    if len(order) < 2:
        return False
    if predictors.about[j].is_sorted:
        x, rows = column_of(predictors.x, j), rows_of(predictors, work)
        return x[rows[order[0]]] != x[rows[order[len(order) - 1]]]
    level_at, at = work.lists[j], 1
    while at < len(order) and level_at[order[at]] == level_at[order[0]]:
        at += 1
    return at < len(order)
