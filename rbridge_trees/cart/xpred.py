"""xpred_rpart(): cross-validated predictions."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .control import checked_xval
from .crossval import between, draw_folds, fold_scales, held_out_values, scaled_in_turn
from .fit import RpartFit
from .grower import Grower, threads_for
from .methods.anova import AnovaResponse
from .methods.classes import ClassResponse
from .methods.interface import Floats, Response
from .methods.poisson import PoissonResponse
from .methods.user import UserResponse
from .predictors import prepare_predictors
from .text.common import check_fit


def xpred_rpart(
    fit: RpartFit,
    xval: Any = 10,
    cp: Any = None,
    return_all: bool = False,
    *,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> Any:
    """R's `xpred.rpart`: each training row's prediction from a tree grown without it, for each `cp`.

    Args:
        fit: A fit from `rpart`.
        xval: The number of folds, or each row's fold.
        cp: The complexities; by default, one within each interval of the cp table.
        return_all: Return all of a node's values, as an array indexed [row, cp, value].
        seed: The same as `set.seed(seed)` just before the call.
        n_jobs: The number of threads.

    Returns:
        A DataFrame with a column for each `cp`. As in R, a class is its number, and `cost` is not used.
    """
    check_fit(fit, "xpred_rpart")
    training = fit.training_rows("xpred_rpart()")
    if training.columns is None or training.y is None:
        raise ValueError(
            "xpred_rpart() needs the training data, which this fit does not hold. Refit with x=True."
        )
    cp = between(fit.cp_rows[:, 0], (1 + fit.cp_rows[0, 0]) / 2) if cp is None else _checked_cp(cp)
    folds = draw_folds(checked_xval(xval), len(training.index), training.kept, seed)
    if not len(folds):
        raise ValueError("xpred_rpart() needs at least two folds.")

    response, variables = _response(fit, training.y, training.weights), fit.terms.predictors
    most_levels = response.searches_subsets * max(len(variable.levels) for variable in variables)
    threads = threads_for(response, len(variables), most_levels, n_jobs)
    predictors = prepare_predictors(variables, training.columns, None, threads)
    if training.checksums is not None and (training.checksums != predictors.about["checksum"]).any():
        raise ValueError(
            "The training data has been changed since the fit. Refit, with x=True to keep a copy."
        )
    grower = Grower(predictors, response, fit.control, folds, threads)
    scales = fold_scales(folds, response.weights)
    trees = grower.grow(dict(scaled_in_turn(fit.control.cp * grower.root_risk, scales)))
    predictions = held_out_values(grower, trees, cp * grower.root_risk, scales, return_all)
    if predictions.shape[2] > 1:
        return predictions
    return pd.DataFrame(predictions[:, :, 0], training.index, pd.Index(cp, name="cp"), copy=False)


def _checked_cp(cp: Any) -> Floats:
    values = np.ravel(cp)
    if values.dtype.kind not in "iuf" or not len(values) or np.isnan(values).any():
        raise TypeError(f"cp must be one or more numbers, not {cp!r}.")
    return values.astype(float)


def _response(fit: RpartFit, y: Floats, weights: Floats | None) -> Response:
    y, weights = np.array(y), None if weights is None else np.array(weights)
    if fit.method == "anova":
        return AnovaResponse(y, weights)
    if fit.method == "class":
        return ClassResponse(y.astype(np.int32) - 1, fit.terms.response.levels, weights, fit.parms)
    if fit.method != "user":
        return PoissonResponse(fit.method, y[:, 0].copy(), y[:, 1].copy(), weights, fit.parms)
    if fit.user_method is None:
        raise ValueError("xpred_rpart() needs the method's own functions, which a model from a file lacks.")
    return UserResponse(fit.user_method, y, weights)
