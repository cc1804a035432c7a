"""The columns that caret and tidymodels hand to rpart, and the way back to the user's own."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..cart.fit import RpartFit
from ..cart.incomplete import rows_to_keep
from ..rlang.columns.factors import as_factor
from ..rlang.columns.table import Table, as_table
from ..rlang.columns.vectors import Vector
from ..rlang.formulas.deparse import quote_name
from ..rlang.formulas.formula import expand_formula
from ..rlang.formulas.model_frame import ModelFrame, model_frame, row_argument, spacing_of
from ..rlang.formulas.model_matrix import matrix_columns, scaled
from ..rlang.formulas.new_data import encode
from ..rlang.formulas.syntax import columns_in
from ..rlang.formulas.terms import Variable
from ..rlang.functions.summaries import mean, variance
from .rows.groups import Rows

OUTCOME = ".outcome"  # caret's name for a response that comes apart from the predictors.
SCALED_KINDS = ("numeric", "integer")


class Design(NamedTuple):
    frame: ModelFrame  # What the trees grow on. Classes are a factor, so every resample has the same ones.
    originals: tuple[Variable, ...]  # The formula's own variables, before any became dummies.
    n_rows: int  # Of the user's table,
    n_columns: int  # and how many of its columns the formula's right side mentions.

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for a regression."""
        return self.frame.response[0].levels

    def for_users(self, fit: RpartFit) -> RpartFit:
        """The fit, refusing as R does any level that a factor behind its dummies never had."""
        names = {variable.name for variable in fit.terms.predictors}
        return fit.checking([v for v in self.originals if v.has_levels and v.name not in names])


def from_formula(
    formula: str, data: Any, weights: Any, subset: Any, na_action: str, is_workflow: bool = False
) -> Design:
    """Through R's `model.matrix`. A tidymodels workflow has no intercept, and leaves factors as they are."""
    table = as_table(data)
    frame = model_frame(formula, table, per_row={"weights": weights}, subset=subset, interactions=True)
    if frame.response_form != "single" or frame.offset is not None:
        raise ValueError(
            "Tuning needs one outcome, of classes or numbers, and no offset. Use rpart() and best_cp()."
        )
    variables = (frame.terms.response, *frame.terms.predictors)
    pairs = zip(variables, (*frame.response, *frame.predictors), strict=True)
    missing = [(variable.name, vector.missing()) for variable, vector in pairs]
    missing += [("A column removed by the formula", vector.missing()) for vector in frame.removed]
    kept = rows_to_keep(na_action, missing[:1], missing[1:])
    frame = frame if kept is None else frame.take(kept)
    if not frame.n_rows:
        raise ValueError(f"No rows are left after {na_action}.")

    expanded, originals = expand_formula(formula, table.names, True), frame.terms.predictors
    intercept = expanded.has_intercept and not is_workflow
    columns = matrix_columns(originals, expanded.products, intercept, keep_factors=is_workflow)
    # The same columns, with each variable named by its place: these can be computed from the frame alone.
    places = [Variable(f"v{at}", f"v{at}", v.kind, v.levels, v.labels) for at, v in enumerate(originals)]
    computed = matrix_columns(places, expanded.products, intercept, keep_factors=is_workflow)
    vectors = [
        Vector(column.kind if column.has_levels else "numeric", values, column.levels, column.labels)
        for column, values in zip(columns, _computed(computed, places, frame), strict=True)
    ]
    columns = [replace(column, spacing=spacing_of(x)) for column, x in zip(columns, vectors, strict=True)]
    if not columns:
        raise ValueError("The formula makes no columns: its factors each have a single level.")
    terms = replace(frame.terms, predictors=tuple(columns))
    frame = _with_classes(replace(frame, terms=terms, predictors=tuple(vectors), removed=()))
    right_side = expanded.predictors + expanded.removed
    mentioned = {name for term in right_side for name in columns_in(term.expression)}
    return Design(frame, originals, table.n_rows, len(mentioned))


def _computed(columns: list[Variable], places: list[Variable], frame: ModelFrame) -> Iterator[NDArray[Any]]:
    """Each column's values. A factor's own dummies are computed for each level, and then looked up."""
    table = Table([place.name for place in places], frame.index, frame.predictors.__getitem__)
    for read, run in groupby(columns, lambda column: () if column.has_levels else column.columns):
        if len(read) == 1 and (factor := table.vector(*read)).has_levels:
            codes = np.append(np.arange(len(factor.levels)), -1).astype(np.int32)  # Missing is last.
            levels = Table.of(dict.fromkeys(read, replace(factor, values=codes)), pd.RangeIndex(len(codes)))
            rows = factor.values.astype(np.intp)
            yield from (values[rows] for values in encode(list(run), levels, unknown="error"))
        else:
            yield from encode(list(run), table, unknown="error")


def from_columns(x: Any, y: Any, weights: Any) -> Design:
    """caret's other interface, which passes factors and missing values straight to rpart."""
    table, own_name = as_table(x), getattr(y, "name", None)
    name = own_name if isinstance(own_name, str) and own_name and own_name not in table else OUTCOME
    with_outcome = table.with_column(name, row_argument("y", y, table))
    frame = model_frame(f"{quote_name(name)} ~ .", with_outcome, per_row={"weights": weights})
    return Design(_with_classes(frame), frame.terms.predictors, table.n_rows, len(table.names))


def _with_classes(frame: ModelFrame) -> ModelFrame:
    (outcome,), response = frame.response, frame.terms.response
    if not outcome.has_levels and outcome.kind != "logical":
        return frame
    classes = as_factor(outcome)
    response = replace(response, kind=classes.kind, levels=classes.levels, labels=classes.labels)
    return replace(frame, terms=replace(frame.terms, response=response), response=(classes,))


def standardised(frame: ModelFrame, rows: Rows | slice, steps: Collection[str]) -> ModelFrame:
    """caret's "center" and "scale", by these rows' figures. A row that lies on a cut can change sides."""
    variables, vectors = list(frame.terms.predictors), list(frame.predictors)
    for at, vector in enumerate(frame.predictors if steps else ()):
        if vector.kind in SCALED_KINDS:
            values = vector.values[rows]
            values = values[~np.isnan(values)]
            centre = mean(values) if "center" in steps and len(values) else 0.0
            spread = np.sqrt(variance(values)) if "scale" in steps else 1.0
            spread = spread if spread > 0 else 1.0
            variables[at] = scaled(variables[at], centre, spread)
            vectors[at] = Vector("numeric", (vector.values - centre) / spread)
    return replace(frame, terms=replace(frame.terms, predictors=tuple(variables)), predictors=tuple(vectors))
