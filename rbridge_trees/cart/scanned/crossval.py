"""The held-out rows' errors, in one pass over the parts."""

from __future__ import annotations

from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...scanning.frames import Arrays, Kept
from ..crossval import CrossValidation, ErrorTotals, add_fold_errors, with_corrections
from ..folds import Fold, scaled_in_turn
from ..methods.interface import Floats
from ..plans import Grown
from ..sorting import list_members
from .coding import Coding, kernel_forms
from .counting import marks_of
from .problem import ScannedProblem
from .routes import Routes, routes_to
from .settling import Settled


class _Errors(NamedTuple):
    """Of some consecutive rows of one fold, at each threshold.

    R gives a row that it cannot route the errors of the row before it, which may lie in another piece.
    """

    errors: Floats
    squares: Floats
    latest: Floats  # The last error that these rows set,
    has_latest: NDArray[np.bool_]  # if they set any.
    waiting: Floats  # The weight of the rows that come before the first such.
    has_unrouted: bool

    def followed_by(self, later: _Errors) -> _Errors:
        carried = np.where(later.waiting > 0, self.latest, 0.0)
        return _Errors(
            self.errors + later.errors + later.waiting * carried,
            self.squares + later.squares + later.waiting * carried * carried,
            np.where(later.has_latest, later.latest, self.latest),
            self.has_latest | later.has_latest,
            self.waiting + later.waiting * ~self.has_latest,
            self.has_unrouted or later.has_unrouted,
        )


def cross_validate(
    problem: ScannedProblem,
    kept: Kept,
    folds: list[Fold],
    settled: list[Settled],
    usesurrogate: int,
    total_weight: float,
    thresholds: Floats,
) -> CrossValidation:
    for _, drafts, _ in settled:
        drafts[0].is_held_out = True
    routes, stop_of = routes_to([draft for fold in settled for draft in fold.drafts], (), usesurrogate)
    routes.stops["usesurrogate"] = usesurrogate  # Even without surrogates, a held-out row has a last resort.
    for _, drafts, _ in settled:
        routes.stops["mark"][[stop_of[draft] for draft in drafts]] = np.arange(len(drafts))
    trees = [fold.tree._replace(splits=None, sides=None) for fold in settled]
    cuts = list(scaled_in_turn(thresholds, folds))

    def totals(method: Any, as_r: bool) -> tuple[Floats, Floats, bool]:
        work = partial(_piece_errors, routes, problem.coding, trees, cuts, method, as_r)
        total = reduce(_Errors.followed_by, kept.total(work, _fold_by_fold, "Cross-validating"))
        return total.errors, total.squares, total.has_unrouted

    return with_corrections(problem.response, total_weight, totals)


def _fold_by_fold(earlier: list[_Errors], later: list[_Errors]) -> list[_Errors]:
    return list(map(_Errors.followed_by, earlier, later))


def _piece_errors(
    routes: Routes,
    coding: Coding,
    trees: list[Grown],
    cuts: list[Floats],
    method: Any,
    as_r: bool,
    arrays: Arrays,
) -> list[_Errors]:
    piece, method = kernel_forms(arrays, method)
    end_nodes, results = marks_of(routes, coding, piece), []
    starts, rows = np.zeros(len(trees) + 2, np.int64), np.empty(len(end_nodes), np.uint32)
    list_members(piece.folds.astype(np.uint32), starts, rows)
    for fold, (tree, thresholds) in enumerate(zip(trees, cuts, strict=True)):
        held_out, count = rows[starts[fold] : starts[fold + 1]], len(thresholds)
        tree = tree._replace(held_out=held_out, end_nodes=end_nodes[held_out])
        totals = ErrorTotals(*np.zeros((3, count)))
        split_from, has_unrouted = add_fold_errors(method, tree, thresholds, as_r, totals)
        # How many thresholds each row or one before it gives an error of its own.
        reached = np.maximum.accumulate(split_from[tree.end_nodes]) if as_r else np.full(len(held_out), count)
        weights = method.cases.weight[held_out] if len(method.cases.weight) else None
        waiting = np.bincount(reached, weights, count + 1).cumsum()[:count].astype(float)
        has_latest = np.arange(count) < reached[-1:].sum()
        results.append(_Errors(*totals, has_latest, waiting, bool(has_unrouted)))
    return results
