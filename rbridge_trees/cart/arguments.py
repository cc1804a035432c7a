"""Checking rpart's rows, weights and costs, and writing its call as R would show it."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..rlang.formulas.calls import RCode, r_arguments, r_call
from ..rlang.formulas.deparse import quote_text
from ..rlang.formulas.model_frame import ModelFrame
from ..rlang.formulas.terms import Terms, Variable
from ..runtime.arguments import number, suggestion
from .control import DEFAULT_CONTROL, R_CONTROLS, RpartControl
from .incomplete import Mask, rows_to_keep
from .methods.interface import Floats, Response
from .search.levels import MAX_SUBSET_LEVELS

MAX_ROWS = 2**31 - 1
NO_WEIGHT = "All the weights are 0."


def complete_rows(frame: ModelFrame, action: str) -> Mask | None:
    """`usable_rows`, of which there must be some."""
    kept = usable_rows(frame, action)
    if kept is not None and not kept.any():
        raise no_rows_left(frame.terms, action)
    return kept


def no_rows_left(terms: Terms, action: str) -> ValueError:
    return ValueError(
        f"No rows are left: each lacks {terms.response.name} or the predictors that {action} asks for."
    )


def usable_rows(frame: ModelFrame, action: str) -> Mask | None:
    """The rows to fit, or None for all. Every variable that the call mentions counts, as in R."""
    terms = frame.terms
    if not terms.predictors:
        raise ValueError(f"The formula {terms.formula} has no predictors.")
    if frame.n_rows > MAX_ROWS:
        raise ValueError(f"The data has {frame.n_rows:,} rows; at most {MAX_ROWS:,} are supported.")
    response = [(terms.response.name, column.missing()) for column in frame.response]
    numbers = {**frame.per_row, **({} if frame.offset is None else {"offset": frame.offset})}
    others = itertools.chain(
        ((name, np.isnan(values)) for name, values in numbers.items()),
        (
            (variable.name, vector.missing())
            for variable, vector in zip(terms.predictors, frame.predictors, strict=True)
        ),
        (("A column removed by the formula", vector.missing()) for vector in frame.removed),
    )
    if action == "na_pass" and any(missing.any() for _, missing in response):
        raise ValueError(f"The response {terms.response.name} has missing values, which na_pass would keep.")
    return rows_to_keep(action, response, others)


def checked_weights(frame: ModelFrame) -> Floats | None:
    """A copy of `valid_weights`, of which some must be above 0."""
    weights = valid_weights(frame)
    if weights is not None and not weights.any():
        raise ValueError(NO_WEIGHT)
    return None if weights is None else np.array(weights)


def valid_weights(frame: ModelFrame) -> Floats | None:
    weights = frame.per_row.get("weights")
    if weights is None:
        return None
    for fault, wrong in (
        ("missing", np.isnan(weights)),
        ("negative", weights < 0),
        ("infinite", np.isinf(weights)),
    ):
        if wrong.any():
            first = frame.index[wrong].tolist()[0]
            raise ValueError(f"weights has {wrong.sum()} {fault} values, the first in row {first!r}.")
    return weights


def checked_cost(cost: Any, terms: Terms) -> tuple[float, ...] | None:
    """One cost for each predictor, from a sequence, or a dict or Series by name in which 1 is the default."""
    if cost is None:
        return None
    names = [variable.name for variable in terms.predictors]
    if isinstance(cost, Mapping) or (isinstance(cost, pd.Series) and cost.index.inferred_type == "string"):
        for name in dict(cost):
            if name not in names:
                raise ValueError(f"cost names {name!r}, which is not a predictor.{suggestion(name, names)}")
        cost = [cost.get(name, 1) for name in names]
    costs = tuple([number("Each cost", value) for value in np.array(cost, object).ravel()])
    if len(costs) != len(names):
        raise ValueError(f"cost has {len(costs)} values, but the formula has {len(names)} predictors.")
    if not all(0 < value < np.inf for value in costs):
        raise ValueError("Each cost must be above 0 and finite.")
    return costs


def subset_levels(
    variables: Sequence[Variable], columns: Sequence[NDArray[Any]], response: Response
) -> dict[str, int]:
    """For each factor whose every subset R's search would try, how many levels it has."""
    counts = {}
    for j, variable in enumerate(variables):
        if response.searches_subsets and variable.has_levels and variable.kind != "ordered":
            present = len(variable.levels)
            if present > MAX_SUBSET_LEVELS:
                codes = columns[j] if response.weights is None else columns[j][response.weights > 0]
                present = int(np.count_nonzero(np.bincount(codes + 1)[1:]))
            counts[variable.name] = present
    return counts


def rpart_call(formula: str, control: RpartControl, **given: Any) -> str:
    """The call in R's syntax, with only those controls that are not R's defaults."""
    named = () if control is DEFAULT_CONTROL else R_CONTROLS
    changed = {name: control[name] for name in named if control[name] != DEFAULT_CONTROL[name]}
    if control.minbucket == round(control.minsplit / 3):
        changed.pop("minbucket", None)
    else:
        changed = {"minsplit": control.minsplit, "minbucket": control.minbucket} | changed
    changed |= control.options
    if isinstance(factors := control.order_levels, tuple):
        changed["order_levels"] = RCode(f"c({', '.join(map(quote_text, factors))})")
    shown = RCode(f"rpart.control({', '.join(r_arguments(changed))})") if changed else None
    return r_call("rpart", formula, **given, control=shown)
