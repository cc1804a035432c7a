"""xpred_rpart(): cross-validated predictions."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..holders import Holder, refuse_scored_pruning
from .control import checked_xval, folds_by_label
from .crossval import between, held_out_values
from .fit import RpartFit
from .folds import draw_folds, fold_plans, scaled_in_turn
from .grower import grow_trees, root_risk
from .methods.anova import AnovaResponse
from .methods.choice import outputs_response
from .methods.classes import ClassResponse
from .methods.interface import Floats, Response
from .methods.poisson import PoissonResponse
from .methods.user import UserResponse
from .model import rpart_fit
from .options.settling import random_states
from .predictors import checksums
from .problem import Problem
from .tallies.table import coded_problem


def xpred_rpart(
    fit: RpartFit | Holder,
    xval: int | ArrayLike = 10,
    cp: float | ArrayLike | None = None,
    return_all: bool = False,
    *,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame | Floats:
    """R's `xpred.rpart`: each training row's prediction from a tree grown without it, for each `cp`.

    Parameters
    ----------
    fit
        A fit from `rpart`.
    xval
        The number of folds, or each row's fold.
    cp
        The complexities; by default, one within each interval of the cp table.
    return_all
        Return all of a node's values, as an array indexed [row, cp, value]. Several outputs always
        come so, with a value for each.
    seed, n_jobs
        As in `rpart`.

    Returns
    -------
    DataFrame
        A column for each `cp`. As in R, a class is its number, and `cost` is not used.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import rpart, xpred_rpart
    >>> fit = rpart("body_mass ~ .", data=pd.read_csv("docs/examples/penguins.csv"))
    >>> xpred_rpart(fit, cp=[0.1, 0.01], seed=1).shape
    (342, 2)
    """
    refuse_scored_pruning(fit, "xpred_rpart")
    fit = rpart_fit(fit, "xpred_rpart")
    fit.require_whole("xpred_rpart()")
    problem = _problem_of(fit, n_jobs)
    cp = between(fit.cp_rows[:, 0], (1 + fit.cp_rows[0, 0]) / 2) if cp is None else _checked_cp(cp)
    given = checked_xval(xval)
    numbers = given if isinstance(given, int) else folds_by_label(given, problem.index)
    coded, folds = coded_problem(problem, fit.control, meanwhile=lambda: draw_folds(problem, numbers, seed))
    if not folds:
        raise ValueError("xpred_rpart() needs at least two folds.")
    risk = root_risk(problem)
    plans = fold_plans(fit.control.cp * risk, folds, random_states(fit.control, seed, len(folds))[1:])
    trees = grow_trees(problem, fit.control, plans, lambda _: scaled_in_turn(cp * risk, folds), coded)
    predictions = held_out_values(problem, folds, trees, cp * risk, return_all or bool(fit.terms.outputs))
    if predictions.shape[2] > 1:
        return predictions
    return pd.DataFrame(predictions[:, :, 0], problem.index, pd.Index(cp, name="cp"), copy=False)


def _problem_of(fit: RpartFit, n_jobs: int | None) -> Problem:
    """The problem that the fit was grown on, without its costs, which R's `xpred.rpart` ignores."""
    training = fit.training_rows("xpred_rpart()")
    if training.columns is None or training.y is None:
        raise ValueError(
            "xpred_rpart() needs the training data, which this fit does not hold. "
            "Refit with x=True, or on a dense X if it was sparse."
        )
    response = _response(fit, training.y, training.weights)
    problem = Problem(
        fit.terms, training.index, response, training.columns, n_jobs=n_jobs, kept=training.kept
    )
    if training.checksums is not None and training.checksums != checksums(problem.columns):
        raise ValueError(
            "The training data has been changed since the fit. Refit, with x=True to keep a copy."
        )
    return problem


def _checked_cp(cp: Any) -> Floats:
    values = np.ravel(cp)
    if values.dtype.kind not in "iuf" or not len(values) or np.isnan(values).any():
        raise TypeError(f"cp must be one or more numbers, not {cp!r}.")
    return values.astype(float)


def _response(fit: RpartFit, y: Floats, weights: Floats | None) -> Response:
    y, weights = np.array(y), None if weights is None else np.array(weights)
    if fit.terms.outputs or fit.method == "absolute_error":
        return outputs_response(fit.method, fit.terms, y.reshape(len(y), -1), weights, fit.parms)
    if fit.method == "anova":
        return AnovaResponse(y, weights)
    if fit.method == "class":
        return ClassResponse(y.astype(np.int32) - 1, fit.terms.response.levels, weights, fit.parms)
    if fit.method != "user":
        return PoissonResponse(fit.method, y[:, 0].copy(), y[:, 1].copy(), weights, fit.parms)
    if fit.user_method is None:
        raise ValueError("xpred_rpart() needs the method's own functions, which a model from a file lacks.")
    return UserResponse(fit.user_method, y, weights)
