"""Predictions that wait until they are asked for: of a table in parts, or of a Polars expression."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from ..files.needs import model_needs
from ..rlang.columns.matching import match_names
from ..rlang.columns.table import as_table
from ..rlang.formulas.terms import Terms
from .arrow import plain_table
from .parts import Columns, Source

Predictions = pd.Series | pd.DataFrame
Predict = Callable[[Any], Predictions]  # For a table in memory. It must pickle.

NEW_COLUMN = "prediction"  # Not the response's name, since the table may hold the response too.


def lazy_predictions(source: Any, terms: Terms, predict: Predict, like: Predictions) -> Any:
    """`source` comes from `as_lazy`. `like` is the result for no rows."""
    if not isinstance(source, Source):
        return _as_expression(source, partial(_as_new_columns, predict), _named(like))
    columns = matching_columns(source, model_needs(terms.predictors), terms)
    if source.adds_columns:
        return source.map(columns, partial(_as_new_columns, predict), _named(like))
    result = source.map(columns, predict, like)
    return _numbered(result) if isinstance(result, Iterator) else result


def matching_columns(source: Source, needs: Columns, terms: Terms) -> Columns:
    """The source's columns that a fit takes for these, as `unit sales` for `unit.sales`."""
    reserved = [name for variable in (terms.response, *terms.predictors) for name in variable.columns]
    found = match_names(list(needs), source.names, reserved)
    return source.wanted(
        {source.names[places[0]] if len(places) == 1 else name: needs[name] for name, places in found.items()}
    )


def _numbered(pieces: Iterable[Predictions]) -> Iterator[Predictions]:
    """On the rows' numbers in the whole table, from 0."""
    end = 0
    for piece in pieces:
        start, end = end, end + len(piece)
        yield piece.set_axis(pd.RangeIndex(start, end))


def _named(predictions: Predictions) -> pd.DataFrame:
    if isinstance(predictions, pd.Series):
        return predictions.to_frame(NEW_COLUMN)
    labels = (label if isinstance(label, tuple) else (label,) for label in predictions.columns)
    return predictions.set_axis(["_".join(map(str, (NEW_COLUMN, *label))) for label in labels], axis=1)


def _as_new_columns(predict: Predict, table: Any) -> pd.DataFrame:
    return _named(predict(table))


def _as_expression(columns: Any, predict: Predict, like: pd.DataFrame) -> Any:
    import polars as pl

    def as_struct(predictions: Any) -> Any:
        return pl.DataFrame(plain_table(predictions)).to_struct()

    predicted = pl.struct(columns).map_batches(
        lambda rows: as_struct(predict(as_table(rows.struct.unnest()))),
        return_dtype=as_struct(like).dtype,
        is_elementwise=True,
    )
    return predicted.struct.unnest()
