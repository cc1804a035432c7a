"""R's `model.frame`: a formula's variables, computed from a table."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..columns.alignment import refuse_index, refuse_reordered
from ..columns.reading import as_vector
from ..columns.table import Table, as_table
from ..columns.vectors import DESCRIPTIONS, Vector
from ..functions.conversions import as_numeric
from ..functions.operators import WHOLE
from .deparse import deparse
from .evaluate import evaluate_column, with_fitted_values
from .formula import Term, expand_formula, response_parts, term_of
from .syntax import Name, columns_in
from .terms import Spacing, Terms, Variable

ResponseForm = Literal["single", "cbind", "surv"]


@dataclass(frozen=True, slots=True)
class ModelFrame:
    """The values of a formula's terms, row by row, before incomplete rows are dropped."""

    terms: Terms
    index: pd.Index  # The rows' labels in the user's table.
    n_rows: int
    response: tuple[Vector, ...]  # One vector; those of cbind(); or Surv()'s time and 0/1 status.
    response_form: ResponseForm
    predictors: Sequence[Vector]  # Parallel to terms.predictors.
    offset: NDArray[np.float64] | None  # The sum of the offsets.
    removed: tuple[Vector, ...]  # The `- x` variables, which R counts when it drops incomplete rows.
    per_row: dict[str, NDArray[np.float64]]  # Arguments such as the weights, by name.

    def take(self, rows: Any) -> ModelFrame:
        """The rows under a mask, or at 0-based positions.

        Text keeps only the levels that are left, in `terms` too: R makes its factors after dropping rows.
        """
        rows = np.asarray(rows)
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        return self._changed(lambda vector: vector.take(rows), self.index.take(rows))

    def _changed(self, change: Callable[[Vector], Vector], index: pd.Index) -> ModelFrame:
        response, predictors = tuple(map(change, self.response)), tuple(map(change, self.predictors))
        left = replace(_refreshed(self.terms.response, response[0]), unfitted_levels=())
        right = tuple(map(_refreshed, self.terms.predictors, predictors))
        terms = replace(self.terms, response=left, predictors=right)
        offset = None if self.offset is None else change(Vector("numeric", self.offset)).values
        per_row = {name: change(Vector("numeric", values)).values for name, values in self.per_row.items()}
        removed = tuple(map(change, self.removed))
        form = self.response_form
        return ModelFrame(terms, index, len(index), response, form, predictors, offset, removed, per_row)


def model_frame(
    formula: str,
    data: Any,
    *,
    per_row: Mapping[str, Any] = {},
    subset: Any = None,
    interactions: bool = False,
    outputs: bool = False,
) -> ModelFrame:
    """Compute a formula's variables on all the rows, and then take the `subset`. Incomplete rows stay.

    `per_row` holds arguments such as weights: each None, one number per row, or a column's name.
    `subset` is a mask, a column's name, or R's row numbers (from 1; negative to leave out).
    With `interactions`, the formula may cross variables. Each is still one predictor of the frame.
    With `outputs`, the columns of cbind() are variables of their own, and keep their kinds.
    """
    if not isinstance(formula, str):
        raise TypeError(f"The formula must be text such as 'y ~ .', not {type(formula).__name__}.")
    table = as_table(data)
    if table.n_rows == 0:
        raise ValueError("The data has no rows.")
    expanded = expand_formula(formula, table.names, interactions)
    if expanded.repeats_response:
        warnings.warn(f"The response {expanded.response.name} was dropped from the predictors.", stacklevel=3)
    form, response = _response(expanded.response, table, outputs)
    predictors = tuple([evaluate_column(term.expression, table) for term in expanded.predictors])
    variables = tuple([_variable(*pair, table) for pair in zip(expanded.predictors, predictors, strict=True)])
    read = dict.fromkeys(name for variable in variables for name in dict(variable.reads) or [variable.name])
    terms = Terms(
        expanded.text,
        _variable(_only_column(expanded.response), response[0], table)
        if form == "single"
        else Variable(expanded.response.name, expanded.response.source, "numeric"),
        variables,
        tuple([_source(term, table) for term in expanded.offsets]),
        tuple([name for name in read if name in table and table.vector(name).is_duration]),
        _outputs(expanded.response, response, table) if outputs and form == "cbind" else (),
    )
    offset = None
    for term in expanded.offsets:
        values = _numbers(evaluate_column(term.expression, table), f"offset({term.source})")
        offset = values if offset is None else offset + values
    given = {name: row_numbers(name, value, table) for name, value in per_row.items() if value is not None}
    removed = tuple([_removed(term, table) for term in expanded.removed])
    frame = ModelFrame(terms, table.index, table.n_rows, response, form, predictors, offset, removed, given)
    return frame if subset is None else _subset(frame, subset, table)


def row_argument(name: str, value: Any, table: Table) -> Vector:
    """An argument with one value per row, given as such or as a column's name."""
    if isinstance(value, str):
        try:
            return table.vector(value)
        except ValueError as error:
            raise ValueError(f"{name}={value!r}: {error}") from None
    vector = as_vector(value, name)
    if len(vector) != table.n_rows:
        raise ValueError(f"{name} has {len(vector)} values, but the data has {table.n_rows} rows.")
    refuse_reordered(name, value, "the data", table.own_index)
    return vector


def row_numbers(name: str, value: Any, table: Table) -> NDArray[np.float64]:
    """A `row_argument` that must hold numbers."""
    return _numbers(row_argument(name, value, table), name)


def _source(term: Term, table: Table) -> str:
    if isinstance(term.expression, Name):
        return term.source
    expression = with_fitted_values(term.expression, table)
    return term.source if expression is term.expression else deparse(expression, exact=True)


def _variable(term: Term, vector: Vector, table: Table) -> Variable:
    inside = () if isinstance(term.expression, Name) else columns_in(term.expression)
    reads = tuple([(name, table.vector(name).kind) for name in inside if name in table])
    source = _source(term, table)
    return Variable(term.name, source, vector.kind, vector.levels, vector.labels, spacing_of(vector), reads)


def _refreshed(variable: Variable, vector: Vector) -> Variable:
    if variable.has_levels and variable.levels is vector.levels:
        return variable
    unfitted = (*variable.unfitted_levels, *sorted(set(variable.levels) - set(vector.levels)))
    return replace(
        variable,
        levels=vector.levels,
        labels=vector.labels,
        spacing=spacing_of(vector),
        unfitted_levels=unfitted,
    )


def spacing_of(vector: Vector) -> Spacing:
    """Whether the numbers are all whole, or just 0 and 1. The first few usually show that they are not."""
    if vector.has_levels:
        return "any"
    values, could_be_binary = vector.values, True
    for value in values[:8].tolist():
        if value % 1 > 0:
            return "any"
        could_be_binary &= not (value > 1 or value < 0)
    if vector.kind not in WHOLE and (np.floor(values) < values).any():
        return "any"
    return "binary" if could_be_binary and _limits(values) == (0, 1) else "whole"


def _limits(values: NDArray[np.float64]) -> tuple[float, float]:
    return np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)


def _numbers(vector: Vector, name: str) -> NDArray[np.float64]:
    if vector.has_levels:
        raise TypeError(f"{name} must hold numbers, not {DESCRIPTIONS[vector.kind]}.")
    return vector.values


def _only_column(response: Term) -> Term:
    """`cbind(y)` is computed as `y` is."""
    (part,) = response_parts(response.expression)[1]
    return response if part is response.expression else Term(part, response.name, term_of(part).source)


def _outputs(response: Term, vectors: tuple[Vector, ...], table: Table) -> tuple[Variable, ...]:
    parts = list(map(term_of, response_parts(response.expression)[1]))
    if len({part.name for part in parts}) < len(parts):
        raise ValueError(f"The response {response.name} has an output twice.")
    return tuple([_variable(*pair, table) for pair in zip(parts, vectors, strict=True)])


def _response(term: Term, table: Table, outputs: bool) -> tuple[ResponseForm, tuple[Vector, ...]]:
    form, parts = response_parts(term.expression)
    vectors = [evaluate_column(part, table) for part in parts]
    if form == "cbind" and not outputs:  # R binds a factor as its level numbers.
        vectors = [as_numeric(part) if part.kind in ("factor", "ordered") else part for part in vectors]
        if any(part.has_levels for part in vectors):
            raise TypeError(
                f"Each column of {term.name} must hold numbers, not text. "
                "For several outputs that are classes, give rpart() method='class'."
            )
        vectors = [Vector("numeric", part.values) for part in vectors]
    elif form == "surv":
        time = _numbers(vectors[0], f"The time in {term.name}")
        vectors = [Vector("numeric", time), Vector("numeric", _status(vectors[1], term.name))]
    return cast(ResponseForm, form), tuple(vectors)


def _status(vector: Vector, name: str) -> NDArray[np.float64]:
    """As in R's `Surv`, a status whose largest value is 2 is coded 1/2."""
    if vector.has_levels:
        raise TypeError(f'The status in {name} must be 0/1, 1/2 or a test, such as status == "dead".')
    status = vector.values - 1 if np.fmax.reduce(vector.values) == 2 else vector.values
    invalid = (status != 0) & (status != 1) & ~np.isnan(status)
    if invalid.any():
        warnings.warn(
            f"The status in {name} is not 0/1 or 1/2. As in R, {invalid.sum()} values count as missing. "
            "To choose the event, compare it, as in status == 2.",
            stacklevel=5,
        )
        return np.where(invalid, np.nan, status)
    return status


def _removed(term: Term, table: Table) -> Vector:
    """Only the missing cells of a removed column matter, so it may hold anything."""
    if isinstance(term.expression, Name) and term.name in table:
        return Vector("logical", np.where(table.missing(term.name), np.nan, 1.0))
    return evaluate_column(term.expression, table)


def subset_argument(subset: Any, table: Table) -> Vector:
    """A mask that fits the table, or row numbers that are yet to be checked."""
    chosen = row_argument("subset", subset, table) if isinstance(subset, str) else as_vector(subset, "subset")
    if chosen.kind == "logical" and len(chosen):
        return row_argument("subset", subset, table)
    if isinstance(subset, str):
        raise TypeError(f"The column {subset!r} must hold booleans to serve as subset.")
    refuse_index("subset", subset)
    return chosen


def _subset(frame: ModelFrame, subset: Any, table: Table) -> ModelFrame:
    chosen = subset_argument(subset, table)
    if chosen.kind == "logical" and len(chosen):
        mask = chosen.values
        if np.isnan(mask).any():  # R keeps such a row with every value missing, and counts it as dropped.
            frame = frame._changed(lambda vector: vector.blanked(np.isnan(mask)), frame.index)
        rows = np.flatnonzero(mask != 0)
    else:
        rows = _row_positions(chosen, table.n_rows)
    if len(rows) == 0:
        raise ValueError("subset selects no rows.")
    return frame.take(rows)


def _row_positions(chosen: Vector, n_rows: int) -> NDArray[np.intp]:
    values = chosen.values
    if chosen.kind not in ("numeric", "integer", "logical") or (values != np.trunc(values)).any():
        raise TypeError("subset must be a boolean mask, a boolean column's name, or whole row numbers.")
    wrong = (values == 0) | (np.abs(values) > n_rows)
    if wrong.any():
        raise ValueError(
            f"subset holds {values[wrong][0]:.0f}, but row numbers run from 1 to {n_rows}, as in R. "
            "Add 1 to positions that count from 0, or give a boolean mask."
        )
    rows = np.abs(values).astype(np.intp) - 1
    if (values > 0).all():
        return rows
    if (values > 0).any():
        raise ValueError("subset mixes rows to keep (positive) with rows to leave out (negative).")
    return np.delete(np.arange(n_rows), rows)
