"""`rpart` on a table in parts: survey it, code it, grow all the trees together, and assemble the fit."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...scanning.frames import Kept, Survey, survey
from ...scanning.parts import Source
from ..arguments import no_rows_left, usable_rows
from ..control import RpartControl, refuse_options
from ..crossval import CrossValidation, table_thresholds
from ..fit import RpartFit
from ..folds import fold_numbers, folds_of, scaled_in_turn
from ..grower import is_near, new_jobs
from ..methods.interface import Floats
from ..model import CloseCall
from ..plans import Plan
from ..problem import Problem
from ..problem import prepare as prepare_in_memory
from ..steps import Growth, assemble, grow, refuse_extreme_risk
from .coding import code_piece
from .crossval import cross_validate
from .drafts import ALL, Draft, Request, Task
from .growing import TreeGrower
from .limits import LIMITS
from .passes import Passes
from .problem import ScannedProblem, prepare
from .settling import Settled, settle
from .survey import Summary, join_summaries, summarise

MAX_FOLDS = 255


def fit_source(
    formula: str,
    source: Source,
    action: str,
    cost: Any,
    control: RpartControl,
    seed: int | None,
    n_jobs: int | None,
    reporting: dict[str, Any],
    may_gather: bool = True,
) -> tuple[RpartFit, Problem]:
    """`reporting` is for `assemble`, and has the rest of `rpart`'s arguments."""
    refuse_options(control.options, "A fit on data in parts")
    method, parms = reporting["method"], reporting["parms"]
    found = survey(
        formula,
        source,
        per_row={"weights": reporting["weights"]},
        subset=reporting["subset"],
        select=partial(usable_rows, action=action),
        summarise=partial(summarise, method, parms, LIMITS.most_values),
        add=join_summaries,
        n_jobs=n_jobs,
    )
    if not found.n_selected:
        raise no_rows_left(found.terms, action)
    if found.n_rows * len(found.terms.predictors) > LIMITS.in_memory_cells * may_gather:
        return _fit_on_parts(found, prepare(found, parms, cost), control, seed, reporting)
    problem = prepare_in_memory(found.gathered(), method, parms, cost, action, n_jobs)
    return replace(assemble(grow(problem, None, control, seed), **reporting), training=None), problem


def _fit_on_parts(
    found: Survey[Summary],
    problem: ScannedProblem,
    control: RpartControl,
    seed: int | None,
    reporting: dict[str, Any],
) -> tuple[RpartFit, Problem]:
    fold_of, n_folds = _folds(control.xval, found.n_selected, seed)
    with found.keep(
        partial(code_piece, problem.coding, problem.summary.method, problem.classes), fold_of
    ) as kept:
        forest = _Forest(problem, kept, control, n_folds)
        trees = forest.grow()
        problem, root, tree = forest.problem, trees[0].drafts[0], trees[0].tree
        rowless = Problem(problem.terms, pd.RangeIndex(0), problem.response, (), problem.cost)
        close_calls = {(k, *call) for k, settled in enumerate(trees) for call in settled.close_calls}

        def validate(cp: Floats) -> CrossValidation:
            thresholds = table_thresholds(cp)
            for k, cuts in enumerate(scaled_in_turn(thresholds, forest.folds), 1):
                nodes, error = trees[k].tree.nodes, forest.jobs["complexity_error"][k]
                close_calls.update([(k, 1, "pruning")] * is_near(nodes["complexity"], cuts, error))
            return cross_validate(
                problem, kept, forest.folds, trees[1:], control.usesurrogate, root.weight, thresholds
            )

        growth = Growth(rowless, control, seed, root.risk, tree, forest.folds, [])
        fit = assemble(growth, validate=validate if len(trees) > 1 else None, y=False, **reporting)
    return replace(
        fit,
        training=None,
        n_dropped=found.n_rows - found.n_selected,
        close_calls=tuple(map(CloseCall._make, sorted(close_calls))),
        rounding_nodes=tuple(sorted({node for fold, node, _ in close_calls if not fold})),
    ), rowless


def _folds(xval: int | tuple[int, ...], n: int, seed: int | None) -> tuple[NDArray[np.uint8] | None, int]:
    """Each row's fold, and how many there are."""
    if (min(xval, n) if isinstance(xval, int) else len(set(xval))) > MAX_FOLDS:
        raise ValueError(f"On parts, xval can give at most {MAX_FOLDS} folds.")
    fold_of = fold_numbers(xval, n, None, seed, np.uint8)
    return (fold_of, int(fold_of.max()) + 1) if fold_of.any() else (None, 0)


class _Forest:
    """The fit's own tree, and then its folds'."""

    def __init__(self, problem: ScannedProblem, kept: Kept, control: RpartControl, n_folds: int) -> None:
        coding, layout, basis = problem.coding, problem.layout, problem.layout.root_basis
        self._passes = Passes(kept, coding, layout, problem.new_method(), control.usesurrogate)
        counted = [Draft(fold=fold, is_held_out=True) for fold in range(n_folds)] or [Draft()]
        parts = [
            reply.cells for reply in self._passes.replies([Request(node, ALL, basis) for node in counted])
        ]
        whole = np.sum(parts, axis=0)
        self._roots = [Draft(), *(Draft(fold=fold) for fold in range(n_folds))]
        self._starts = [(basis, whole), *((basis, whole - held_out) for held_out in parts[:n_folds])]
        self.problem = problem = problem.with_totals(whole)
        plans = [Plan(0.0, is_reported=True), *[Plan(0.0)] * n_folds]
        self.jobs = new_jobs(problem.response, len(problem.costs), control, plans)
        self.jobs["least_mass"], self._cp = problem.least_mass, control.cp
        most_nodes = LIMITS.most_nodes // len(plans)
        self._growers = [
            TreeGrower(problem, self._passes, self.jobs[k : k + 1], most_nodes) for k in range(len(plans))
        ]

    def grow(self) -> list[Settled]:
        """Without a split in the first tree there is nothing to validate, and it is returned alone."""
        for k in range(len(self._roots)):
            self._passes.start(self._describe_root(k))
        self._passes.finish()
        own, *others = self._roots
        refuse_extreme_risk(own.risk, bool(others))
        self.folds = folds_of(
            [np.empty(0, np.uint32)] * len(others), [root.weight for root in others], own.weight
        )
        alpha = self._cp * own.risk
        self.jobs["alpha"] = [alpha, *scaled_in_turn(alpha, self.folds)]
        for grower, root in zip(self._growers, self._roots, strict=True):
            self._passes.start(grower.grow(root, *self._starts.pop(0), np.inf, 0.0))
        self._passes.finish()

        trees: list[Settled] = []
        problem, most_levels = self.problem, self.problem.empty_splits(0).sides.shape[1]
        for k, root in enumerate(self._roots):
            # R carries the largest improvement from tree to tree.
            self.jobs["largest_improvement"][k] = self.jobs["largest_improvement"].max()
            trees.append(
                settle(root, self.jobs[k : k + 1], problem.costs, most_levels, problem.has_exact_scores)
            )
            if len(trees[0].drafts) == 1:
                break
        return trees

    def _describe_root(self, k: int) -> Task:
        self._starts[k] = yield from self._growers[k].describe(self._roots[k], *self._starts[k])
