"""The errors and predictions of held-out rows, at each of a falling series of complexities."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..rlang.arithmetic.sums import plain_sum
from ..runtime.compiling import kernel, signed, small_step
from ..runtime.threads import map_on_threads
from .complexity import Steps, becomes_leaf, find_split_steps
from .folds import Fold, scaled_in_turn
from .methods import interface as op
from .methods.interface import Floats, Positions
from .plans import Grown
from .problem import Problem
from .workspace import NO_PARENT

_THRESHOLDS_AT_ONCE = 640  # Their totals stay in the fastest cache.
_RECENT = 128


class CrossValidation(NamedTuple):
    """`xerror` and `xstd` for each row of the cp table, not yet divided by the root's risk."""

    as_in_r: Floats  # Without folds, it has no columns.
    corrected: Floats | None = None  # Only where R's are wrong,
    faults: tuple[str, ...] = ()  # for these causes.


class _Totals(NamedTuple):
    """For each threshold."""

    errors: Floats  # Weighted, as are their squares.
    squares: Floats
    latest: Floats  # The error of the last row that was held out.


def cross_validate(problem: Problem, folds: list[Fold], trees: list[Grown], cp: Floats) -> CrossValidation:
    """`cp` is the table's first column, not yet divided by the root's risk."""
    if not trees:
        return CrossValidation(np.zeros((len(cp), 2 if folds else 0)))
    response, thresholds = problem.response, table_thresholds(cp)
    cases = response.all_cases()
    method, corrected_method = response.kernel_form(cases), response.corrected_form(cases)
    errors, unrouted = _held_out_errors(problem, folds, trees, thresholds, method, as_r=True)
    faults = ("asymmetric loss",) * (corrected_method is not None) + ("unrouted rows",) * unrouted
    if not faults:
        return CrossValidation(errors)
    corrected, _ = _held_out_errors(problem, folds, trees, thresholds, corrected_method or method, as_r=False)
    return CrossValidation(errors, corrected, faults)


def table_thresholds(cp: Floats) -> Floats:
    """The complexity at which each row of the cp table is validated."""
    return _falling(between(cp, 10 * cp[0]))


def between(cp: Floats, first: float) -> Floats:
    """`first`, and then the geometric mean of each neighbouring pair."""
    with np.errstate(all="ignore"):
        return np.concatenate([[first], np.sqrt(cp[:-1] * cp[1:])])


def held_out_values(
    problem: Problem, folds: list[Fold], trees: list[Grown], thresholds: Floats, all_values: bool
) -> Floats:
    """[row, threshold, value]: the first value, or all values, of each held-out row's leaf."""
    node_values = problem.response.held_out_values
    width = node_values(trees[0].values).shape[1] if all_values else 1
    predictions = np.empty((len(problem.index), len(thresholds), width))
    for tree, scaled in zip(trees, scaled_in_turn(_falling(thresholds), folds), strict=True):
        leaves = np.empty((len(tree.held_out), len(thresholds)), np.int32)
        _find_leaves(tree.nodes, scaled, np.empty(len(tree.nodes), np.int64), tree.end_nodes, leaves)
        predictions[tree.held_out] = node_values(tree.values)[:, :width][leaves]
    return predictions


def _held_out_errors(
    problem: Problem, folds: list[Fold], trees: list[Grown], thresholds: Floats, method: Any, as_r: bool
) -> tuple[Floats, bool]:
    """`xerror` and `xstd` for each threshold, and whether any row could not be routed."""
    totals, weights = np.zeros((3, len(thresholds))), problem.response.weights
    most_nodes = max([len(tree.nodes) for tree in trees])

    def add_folds(start: int) -> bool:
        span, unrouted = slice(start, start + _THRESHOLDS_AT_ONCE), False
        some, split_from = _Totals(*totals[:, span]), np.empty(most_nodes, np.int64)
        recent = np.empty(_RECENT, np.int64), np.empty((_RECENT, len(some.errors)))
        for tree, scaled in zip(trees, scaled_in_turn(thresholds[span], folds), strict=True):
            nodes, values, rows, end_nodes = tree[:4]
            form, values = problem.response.scoring_form(method, values)
            unrouted |= _add_errors(
                form, nodes, values, scaled, split_from, rows, end_nodes, as_r, some, recent
            )
        return unrouted

    starts = range(0, len(thresholds), _THRESHOLDS_AT_ONCE)
    threads = problem.threads if len(starts) > 1 else 0
    unrouted = any(map_on_threads(add_folds, starts, threads, label="Scoring"))
    errors, squares, _ = totals
    total_weight = len(problem.index) if weights is None else plain_sum(weights)
    with np.errstate(all="ignore"):
        spread = np.sqrt(squares - errors * errors / total_weight)
    return np.array([errors, spread]).T, unrouted


def _falling(thresholds: Floats) -> Floats:
    """A row never climbs back, so only the lowest threshold so far counts."""
    return np.fmin.accumulate(thresholds)


@kernel
def _add_errors(
    method: Any,
    nodes: NDArray[Any],
    values: Floats,
    thresholds: Floats,
    split_from: Steps,
    rows: Positions,
    end_nodes: NDArray[np.int32],
    as_r: bool,
    totals: _Totals,
    recent: tuple[Steps, Floats],
) -> bool:
    """Add a fold's rows one by one, as R does: thresholds with the same errors then tie exactly.

    `recent` is room for some end nodes, and for what each predicts at each threshold.
    """
    find_split_steps(nodes, thresholds, split_from)
    errors, squares, latest = totals
    (ends, predictions), unrouted = recent, False
    _fill(ends, NO_PARENT)
    for at, row in enumerate(rows):
        end = signed(end_nodes[at])
        predicted = predictions[end % _RECENT]
        if ends[end % _RECENT] != end:
            ends[end % _RECENT], k, stop = end, end, len(thresholds)
            while k != NO_PARENT:
                start = becomes_leaf(nodes, split_from, k)
                _fill(predicted[start:stop], values[k, 0])
                k, stop = nodes[k].parent, start
        unrouted |= split_from[end] < len(thresholds)
        # R leaves the previous row's errors in place from where a row cannot be routed.
        op.errors(method, row, predicted[: split_from[end] if as_r else len(thresholds)], latest)
        weight = op.weight_at(method.cases, row)
        if weight > 0:
            for i in range(len(latest)):
                errors[i] += latest[i] * weight
                squares[i] += latest[i] * latest[i] * weight
    return unrouted


@kernel
def _find_leaves(
    nodes: NDArray[Any],
    thresholds: Floats,
    split_from: Steps,
    end_nodes: NDArray[np.int32],
    leaves: NDArray[np.int32],
) -> None:
    find_split_steps(nodes, thresholds, split_from)
    for i in range(len(end_nodes)):
        k, stop = signed(end_nodes[i]), len(thresholds)
        while k != NO_PARENT:
            start = becomes_leaf(nodes, split_from, k)
            _fill(leaves[i][start:stop], k)
            k, stop = nodes[k].parent, start


@small_step
def _fill(target: NDArray[Any], value: Any) -> None:
    for i in range(len(target)):
        target[i] = value
