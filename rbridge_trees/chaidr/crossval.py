"""A tree's risk on its own rows, and on rows that each fold's tree did not see."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..rlang.columns.factors import as_factor
from ..rlang.columns.table import as_table
from ..rlang.columns.vectors import recode
from ..rlang.formulas.model_frame import row_argument
from ..rlang.formulas.new_data import UNKNOWN
from ..rlang.random.sampling import Seed, stream
from ..runtime.threads import map_on_threads
from .control import whole_number
from .fit import ChaidFit
from .prediction import Scorer
from .problem import Problem
from .records import Risk, Risks
from .sample import counts_and_mass
from .steps import assemble, grow

Folds = NDArray[Any]  # Each usable row's fold, from 0. None is empty.


def draw_folds(problem: Problem, data: Any, xval: Any, seed: Seed) -> Folds | None:
    """So many random folds, drawn as rpart's are, or those that `xval` gives each row of `data`."""
    if isinstance(xval, str) or np.ndim(xval):
        given = problem.used(as_factor(row_argument("xval", xval, as_table(data))).values)
        if given.min() < 0:
            raise ValueError("xval must give a fold to every row that the fit uses, but some are missing.")
        folds: Folds = np.unique(given, return_inverse=True)[1]
    elif count := min(whole_number("xval", xval, least=0), len(problem.y)):
        folds = stream(seed).shuffled(np.arange(len(problem.y), dtype=np.uint32) % np.uint32(count))
    else:
        return None
    if not folds.any():
        raise ValueError(
            "Cross-validation needs at least two folds that have rows. Raise xval, or set xval=0."
        )
    return folds


def with_risks(fit: ChaidFit, problem: Problem, folds: Folds) -> ChaidFit:
    """Each fold's tree is the fit of the other rows, with bins of their own."""
    rows, count = problem.used(np.arange(problem.frame.n_rows)), int(folds.max()) + 1
    held_out = np.empty(len(folds))

    def predict_fold(fold: int) -> None:
        is_out = folds == fold
        tree = assemble(grow(problem, rows[~is_out], fit.control))
        held_out[is_out] = _predictions(tree, problem)[_leaves(tree, problem, rows[is_out])]

    map_on_threads(predict_fold, range(count), problem.threads, label="Cross-validating")
    own = _predictions(fit, problem)[fit.training_rows("Cross-validation").where]
    return replace(fit, risks=Risks(_risk(problem, own), _risk(problem, held_out), count))


def _leaves(tree: ChaidFit, problem: Problem, rows: NDArray[np.intp]) -> NDArray[np.int32]:
    columns = []
    for vector, predictor in zip(problem.frame.predictors, tree.predictors.values(), strict=True):
        if predictor.breaks is None:  # The fold's tree may know fewer levels.
            factor, code_of = as_factor(vector), {level: at for at, level in enumerate(predictor.categories)}
            codes = [code_of.get(level, UNKNOWN) for level in factor.levels]
            columns.append(recode(factor.values[rows], codes))
        else:
            columns.append(vector.values[rows])
    return Scorer(tree).positions(columns, len(rows))


def _predictions(tree: ChaidFit, problem: Problem) -> NDArray[np.float64]:
    """Each node's mean, or its class's code in the whole problem."""
    code_of = dict[str | float, int]({level: code for code, level in enumerate(problem.y.levels)})
    return np.array([code_of.get(node.prediction, node.prediction) for node in tree.nodes], float)


def _risk(problem: Problem, predicted: NDArray[np.float64]) -> Risk:
    """The weighted mean loss. A frequency stands for that many rows, and so narrows the standard error."""
    y = problem.y.values
    if problem.costs is not None:
        loss = problem.costs[y, predicted.astype(np.intp)]
    else:
        loss = (y != predicted) * 1.0 if problem.y.has_levels else (y - predicted) ** 2
    amounts = counts_and_mass(problem.frame.per_row)
    counts, mass = (problem.used(of) if len(of) else np.ones(len(y)) for of in amounts)
    shares = mass / mass.sum()
    mean = float((shares * loss).sum())
    if not 0 < mean < math.inf:
        return Risk(mean, mean)
    return Risk(mean, mean * math.sqrt(((shares * (loss / mean - 1)) ** 2 / counts).sum()))
