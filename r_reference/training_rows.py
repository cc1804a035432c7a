"""Finding again, in the user's table, the rows on which a fit was grown."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbridge_trees.rlang.evaluate import evaluate_column
from rbridge_trees.rlang.formula import response_parts
from rbridge_trees.rlang.model_frame import row_argument
from rbridge_trees.rlang.new_data import encode
from rbridge_trees.rlang.parser import parse
from rbridge_trees.rlang.table import Table, as_table
from rbridge_trees.rlang.terms import Variable
from rbridge_trees.rlang.vectors import Vector
from rbridge_trees.tree import view


@dataclass(frozen=True)
class TrainingRows:
    response: list[Vector]  # One column, or those of cbind() or Surv().
    columns: list[Vector]  # The predictors.
    weights: NDArray[np.float64] | None  # An rpart fit's weights, or a chaid fit's frequencies.
    where: NDArray[np.int32]


def training_rows(fit: Any, data: Any, weights: Any = None, freq: Any = None) -> TrainingRows:
    tree, table = view(fit), as_table(data)
    response, columns = _response(fit.terms.response, table), _encoded(fit.terms.predictors, table)
    weights, freq = (
        None if given is None else row_argument(name, given, table).values
        for name, given in (("weights", weights), ("freq", freq))
    )
    usable = ~np.any([column.missing() for column in response], axis=0)
    usable &= ~np.all([column.missing() for column in columns], axis=0)
    if tree.engine == "chaid":
        freq = None if freq is None else np.rint(freq)
        for values in (weights, freq):
            usable &= True if values is None else values > 0
        weights = freq
    expected = tree.nodes[0].rows
    rows = next((rows for rows in _candidates(fit, table, usable, columns) if len(rows) == expected), None)
    if rows is None:
        raise ValueError(
            f"The fit was grown on {expected} rows, but data has {usable.sum()} that it could use. "
            "Give the training rows, with the same weights and frequencies."
        )
    columns = [column.take(rows) for column in columns]
    positions = tree.positions(_rows_of(table, rows, tree.columns))[1]
    chosen = None if weights is None else weights[rows]
    return TrainingRows([column.take(rows) for column in response], columns, chosen, positions)


def _candidates(fit: Any, table: Table, usable: NDArray[np.bool_], columns: list[Vector]) -> Iterator[Any]:
    """The rows that the engines keep by default, those that `subset` kept, and those that `na_omit` keeps."""
    yield np.flatnonzero(usable)
    if fit.training and table.index.is_unique:
        rows = table.index.get_indexer(fit.training.index)
        if (rows >= 0).all() and usable[rows].all():
            yield rows
    yield np.flatnonzero(usable & ~np.any([column.missing() for column in columns], axis=0))


def _rows_of(table: Table, rows: NDArray[np.intp], names: tuple[str, ...]) -> Table:
    return Table(names, table.index[rows], lambda at: table.vector(names[at]).take(rows))


def _response(variable: Variable, table: Table) -> list[Vector]:
    if variable.has_levels:
        return _encoded((variable,), table)
    return [evaluate_column(part, table) for part in response_parts(parse(variable.source))[1]]


def _encoded(variables: tuple[Variable, ...], table: Table) -> list[Vector]:
    """Text becomes a factor of the fit's levels. A level found only in rows that were dropped is missing."""
    return [
        Vector("ordered" if variable.kind == "ordered" else "factor", np.maximum(values, -1), variable.levels)
        if variable.has_levels
        else Vector("numeric", values)
        for variable, values in zip(variables, encode(variables, table, unknown="mark"), strict=True)
    ]
