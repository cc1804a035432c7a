"""Choosing the method, and checking the response for it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...rlang.arithmetic import libm
from ...rlang.columns.factors import as_factor
from ...rlang.columns.vectors import Vector
from ...rlang.formulas.model_frame import ModelFrame
from ...rlang.formulas.terms import Terms, Variable
from ...runtime.arguments import match_arg
from .absolute import AbsoluteResponse
from .anova import AnovaResponse
from .classes import ClassResponse
from .interface import Floats, Response
from .poisson import PoissonResponse
from .several import SeveralResponse
from .survival import rescaled_time
from .user import UserResponse

METHODS = ("anova", "poisson", "class", "exp", "absolute_error")
_FOR_OUTPUTS = ("anova", "class", "absolute_error")


def takes_outputs(method: Any) -> bool:
    """Whether the method reads the columns of cbind() as several outputs."""
    return isinstance(method, str) and _method_named(method) in _FOR_OUTPUTS


def choose_response(
    frame: ModelFrame, method: Any, parms: Any, weights: Floats | None
) -> tuple[Response, Terms]:
    """The response set up for the method, and the terms with the classes of a classification tree."""
    terms, name, columns = frame.terms, frame.terms.response.name, frame.response
    if frame.offset is not None and not np.isfinite(frame.offset).all():
        raise ValueError(
            "The offset has missing or infinite values. Drop those rows, or use na_action='na_omit'."
        )
    if method is not None and not isinstance(method, str):
        y = np.column_stack([_numbers(column, name, text_too=True) for column in columns])
        response = UserResponse.start(method, y, frame.offset, parms, weights)
        described = replace(terms.response, kind="numeric", levels=response.method.ylevels, labels=())
        return response, replace(terms, response=described)
    method = method_name(frame, method)
    if terms.outputs:
        return _several_outputs(frame, method, parms, weights)
    if len(columns) > (1 if method in _FOR_OUTPUTS else 2):
        raise ValueError(
            f"The response {name} has {len(columns)} columns, too many for method {method!r}. "
            "Several outputs need rpart(), rows in memory, and method 'anova', 'class' or 'absolute_error'."
        )
    if method == "class":
        if frame.offset is not None:
            raise ValueError("A classification tree cannot have an offset. Remove it from the formula.")
        if not columns[0].has_levels:
            _numbers(columns[0], name)
        classes = as_factor(columns[0])
        described = replace(terms.response, kind=classes.kind, levels=classes.levels, labels=classes.labels)
        return ClassResponse(classes.values, classes.levels, weights, parms), replace(
            terms, response=described
        )

    *time, y = (_numbers(column, name) for column in columns)
    if method in ("anova", "absolute_error"):
        y = y if frame.offset is None else y - frame.offset
        return AnovaResponse(y, weights) if method == "anova" else AbsoluteResponse(
            y[:, None], weights
        ), terms
    exposure = time[0] if time else np.ones(len(y))
    if not (exposure > 0).all():
        raise ValueError(f"The times in {name} must be above 0; the least is {exposure.min():g}.")
    if (y < 0).any():
        raise ValueError(f"The event counts in {name} cannot be negative; the least is {y.min():g}.")
    if method == "exp":
        if frame.response_form != "surv":
            raise ValueError(f"Method 'exp' needs a response written as Surv(time, status), not {name}.")
        if not y.any():
            raise ValueError(f"{name} has no events, so there is no hazard to model.")
        exposure = rescaled_time(exposure, y)
    if frame.offset is not None:
        exposure = exposure * libm.apply("exp", frame.offset)
    return PoissonResponse(method, exposure, y, weights, parms), terms


def outputs_response(method: str, terms: Terms, y: Floats, weights: Floats | None, parms: Any) -> Response:
    """For a method that R lacks. `y` has a column for each output, in which a class is its number."""
    if method == "absolute_error":
        return AbsoluteResponse(y, weights)
    return SeveralResponse(
        y, [len(output.levels) for output in terms.outputs if output.levels], weights, parms
    )


def _several_outputs(
    frame: ModelFrame, method: str, parms: Any, weights: Floats | None
) -> tuple[Response, Terms]:
    if frame.offset is not None:
        raise ValueError("A tree with several outputs cannot have an offset. Remove it from the formula.")
    outputs, columns = [], []
    for output, column in zip(frame.terms.outputs, frame.response, strict=True):
        if not column.has_levels:
            _numbers(column, output.name)
        elif method != "class":
            raise TypeError(f"The output {output.name} holds classes, which need method='class'.")
        column = as_factor(column) if method == "class" else column
        outputs.append(replace(output, kind=column.kind, levels=column.levels, labels=column.labels))
        columns.append(column.values + float(column.has_levels))
    response = Variable(frame.terms.response.name, frame.terms.response.source, "numeric")
    terms = replace(frame.terms, response=response, outputs=tuple(outputs))
    return outputs_response(method, terms, np.column_stack(columns), weights, parms), terms


def _method_named(method: str) -> str:
    return match_arg("method", "anova" if method == "a" else method, METHODS)  # In R, "a" is enough.


def method_name(frame: ModelFrame, method: Any) -> str:
    """By default it follows from the response."""
    if method is not None:
        return _method_named(method) if isinstance(method, str) else "user"
    if frame.response_form == "surv":
        return "exp"
    if frame.response[0].has_levels:
        return "class"
    return "poisson" if len(frame.response) > 1 else "anova"


def _numbers(column: Vector, name: str, text_too: bool = False) -> Floats:
    """A copy of the values. As in R, a factor stands for its level numbers."""
    if column.kind == "character" and not text_too:
        raise TypeError(f"The response {name} is text, which needs method='class', or converting to numbers.")
    if column.has_levels:
        return column.values + 1.0
    if not np.isfinite(column.values).all():
        raise ValueError(f"The response {name} has infinite values. Drop those rows, or set them to missing.")
    return np.array(column.values)
