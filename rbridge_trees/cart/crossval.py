"""The errors and predictions of held-out rows, at each of a falling series of complexities."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..rlang.arithmetic.sums import plain_sum
from ..runtime.compiling import kernel, signed, small_step
from ..runtime.threads import map_on_threads
from .complexity import Steps, becomes_leaf, find_split_steps
from .folds import Fold, scaled_in_turn
from .methods import interface as op
from .methods.interface import Floats, Positions, Response
from .plans import Grown
from .problem import Problem
from .workspace import NO_PARENT

_THRESHOLDS_AT_ONCE = 640  # Their totals stay in the fastest cache.
_RECENT = 128
_LEAST_SHARED_ROWS = 20_000


class CrossValidation(NamedTuple):
    """`xerror` and `xstd` for each row of the cp table, not yet divided by the root's risk."""

    as_in_r: Floats  # Without folds, it has no columns.
    corrected: Floats | None = None  # Only where R's are wrong,
    faults: tuple[str, ...] = ()  # for these causes.


class ErrorTotals(NamedTuple):
    """For each threshold."""

    errors: Floats  # Weighted, as are their squares.
    squares: Floats
    latest: Floats  # The error of the last row that was held out.


def cross_validate(problem: Problem, folds: list[Fold], trees: list[Grown], cp: Floats) -> CrossValidation:
    """`cp` is the table's first column, not yet divided by the root's risk."""
    if not trees:
        return CrossValidation(np.zeros((len(cp), 2 if folds else 0)))
    weights = problem.response.weights
    total_weight = len(problem.index) if weights is None else plain_sum(weights)
    totals = partial(_held_out_errors, problem, folds, trees, table_thresholds(cp))
    return with_corrections(problem.response, total_weight, totals)


def with_corrections(
    response: Response, total_weight: float, totals: Callable[[Any, bool], tuple[Floats, Floats, bool]]
) -> CrossValidation:
    """`totals` takes a kernel form, and whether to repeat R's fault with rows that cannot be routed.

    It gives the sums of the errors and of their squares, and whether there was such a row.
    """

    def table(errors: Floats, squares: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.array([errors, np.sqrt(squares - errors * errors / total_weight)]).T

    cases = response.all_cases()
    method, corrected_method = response.kernel_form(cases), response.corrected_form(cases)
    errors, squares, unrouted = totals(method, True)
    faults = ("asymmetric loss",) * (corrected_method is not None) + ("unrouted rows",) * unrouted
    corrected = table(*totals(corrected_method or method, False)[:2]) if faults else None
    return CrossValidation(table(errors, squares), corrected, faults)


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
) -> tuple[Floats, Floats, bool]:
    at_once = _THRESHOLDS_AT_ONCE
    if len(problem.response.time) >= _LEAST_SHARED_ROWS:  # Threads can share their logarithms.
        at_once = min(at_once, -(-len(thresholds) // max(problem.threads, 1)))

    def add_folds(start: int) -> tuple[Floats, bool]:
        some, unrouted = thresholds[start : start + at_once], False
        totals = np.zeros((3, len(some)))
        rows = ErrorTotals(totals[0], totals[1], totals[2])
        for tree, scaled in zip(trees, scaled_in_turn(some, folds), strict=True):
            form, values = problem.response.scoring_form(method, tree.values)
            scored = tree if values is tree.values else tree._replace(values=values)
            unrouted |= add_fold_errors(form, scored, scaled, as_r, rows)[1]
        return totals, unrouted

    starts = range(0, len(thresholds), at_once)
    parts = map_on_threads(add_folds, starts, problem.threads, label="Scoring", brief=True)
    totals = parts[0][0] if len(parts) == 1 else np.concatenate([some for some, _ in parts], axis=1)
    return totals[0], totals[1], any(unrouted for _, unrouted in parts)


def add_fold_errors(
    method: Any, tree: Grown, thresholds: Floats, as_r: bool, totals: ErrorTotals
) -> tuple[Steps, bool]:
    """Returns the first threshold at which each node is split, and whether any row could not be routed."""
    (nodes, values, rows, end_nodes), split_from = tree[:4], np.empty(len(tree.nodes), np.int64)
    recent = np.empty(_RECENT, np.int64), np.empty((_RECENT, len(thresholds)))
    return split_from, _add_errors(
        method, nodes, values, thresholds, split_from, rows, end_nodes, as_r, totals, recent
    )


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
    totals: ErrorTotals,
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
