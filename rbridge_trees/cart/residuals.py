"""Residuals of the training rows: R's `residuals.rpart`."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..runtime.arguments import match_arg
from .model import RpartModel
from .outputs import each_output

Floats = NDArray[np.float64]


def residuals(fit: RpartModel, type: str = "usual") -> Any:
    """A Series on the training rows' index, or a DataFrame for several outputs."""
    type = match_arg("type", type, ("usual", "pearson", "deviance"))
    training = fit.training_rows("residuals()")
    if training.y is None:
        raise ValueError(
            "residuals() needs the response, which this fit did not keep. Fit again with y=True."
        )
    if fit.terms.outputs:
        return pd.concat({one.terms.response.name: residuals(one, type) for one in each_output(fit)}, axis=1)
    y, values, where = training.y, fit.structure.values, training.where
    if fit.method == "class":
        errors = _class_residuals(fit, y.astype(np.intp).ravel() - 1, where, type)
    elif fit.method in ("poisson", "exp"):
        errors = _rate_residuals(y[:, 1], y[:, 0] * values[where, 0], type)
    elif y.size == len(y):
        errors = y.ravel() - values[where, 0]
    else:
        fitted = values if values.shape[1] == y.shape[1] else values[:, :1]
        return pd.DataFrame(y - fitted[where], training.index)
    return pd.Series(errors, training.index, name="residual", copy=False)


def _class_residuals(
    fit: RpartModel, classes: NDArray[np.intp], where: NDArray[np.int32], type: str
) -> Floats:
    values = fit.class_values
    if type == "usual":
        assert fit.parms is not None
        return np.asarray(fit.parms["loss"], float)[classes, values.predicted[where]]
    # These are the figures that R returns. Its help page describes others, with square roots.
    own_class = values.probabilities[where, classes]
    with np.errstate(divide="ignore"):
        return (1 - own_class) / own_class if type == "pearson" else -2 * np.log(own_class)


def _rate_residuals(events: Floats, expected: Floats, type: str) -> Floats:
    """McCullagh and Nelder's, as R's help page promises. R's own, but for the usual, are Inf or NaN."""
    excess = events - expected
    if type == "usual":
        return excess
    with np.errstate(divide="ignore", invalid="ignore"):
        if type == "pearson":
            return np.where(excess == 0, 0, excess / np.sqrt(expected))
        deviance = 2 * (np.where(events > 0, events * np.log(events / expected), 0) - excess)
    return np.sign(excess) * np.sqrt(np.maximum(deviance, 0))
