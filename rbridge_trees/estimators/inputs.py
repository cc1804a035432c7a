"""scikit-learn's X, y and weights as the engines take them, without copying a table or an array."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import assert_all_finite, check_array, column_or_1d

from ..rlang.arithmetic.extended import Floats
from ..rlang.columns.factors import as_factor
from ..rlang.columns.reading import as_vector
from ..rlang.columns.table import Table, as_table
from ..rlang.columns.vectors import DESCRIPTIONS, Vector
from ..rlang.formulas.deparse import quote_name
from ..rlang.formulas.model_frame import ModelFrame, model_frame
from .sparse import made_dense

Categories = Literal["from_dtype"] | Sequence[str] | Sequence[int] | NDArray[Any] | None
ClassWeight = Literal["balanced"] | Mapping[Any, float] | Sequence[Mapping[Any, float]] | None


def is_table(X: Any) -> bool:
    return hasattr(type(X), "columns") or (isinstance(X, Mapping) and not sparse.issparse(X))


def feature_table(X: Any) -> Table:
    """A table as it is, or an array's columns as x0, x1 and so on."""
    if is_table(X):
        table = as_table(X)
        if "" in table:  # R's names are not empty.
            return renamed(table, [name or _free_name("X", table) for name in table.names])
        return table
    if sparse.issparse(X):
        X = made_dense(X, "This function")
    if not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub"):
        if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
            X = np.array(X, object)  # Numbers beside text stay numbers.
        if isinstance(X, np.ma.MaskedArray):
            X = np.where(X.mask, np.nan, X.data)
        X = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    names = [f"x{position}" for position in range(X.shape[1])]

    def column(position: int) -> Vector:
        try:
            return as_vector(X[:, position], names[position])
        except TypeError as error:
            raise TypeError(f"The X argument must be made of strings and numbers. {error}") from None

    return Table(names, pd.RangeIndex(len(X)), column)


def renamed(table: Table, names: Sequence[str]) -> Table:
    return Table(names, table.index, lambda position: table.vector(table.names[position]))


def with_categories(table: Table, chosen: Categories) -> Table:
    """The table with the features that `categorical_features` picks as factors."""
    if chosen is None or (isinstance(chosen, str) and chosen == "from_dtype"):
        return table
    picks, size = np.asarray(chosen), len(table.names)
    if picks.ndim != 1 or (picks.size and picks.dtype.kind not in "biuUO"):
        raise ValueError(
            f"categorical_features must be a list of names, positions or booleans, not {chosen!r}."
        )
    if picks.dtype.kind == "b":
        if len(picks) != size:
            raise ValueError(f"categorical_features has {len(picks)} booleans, but X has {size} features.")
        picks = np.flatnonzero(picks)
    by_position = dict(enumerate(table.names))
    names = [by_position.get(pick, pick) for pick in picks.tolist()]
    if strangers := [name for name in names if name not in table]:
        raise ValueError(
            f"categorical_features has {strangers[0]!r}, which is not the name or position of one of "
            f"X's {size} features. Give positions where X is an array, as it is within BaggingClassifier."
        )
    return table.with_vectors({name: as_factor(table.vector(name)) for name in names})


def frame_of(
    table: Table, outputs: Sequence[Vector], y: Any, per_row: Mapping[str, Floats | None]
) -> ModelFrame:
    """Each output keeps its name in `y`, unless a feature has it."""
    several, names = len(outputs) > 1, []
    given = getattr(y, "columns", [None] * len(outputs)) if several else [getattr(y, "name", None)]
    for j, (name, output) in enumerate(zip(given, outputs, strict=True)):
        name = _free_name(
            name if isinstance(name, str) and name.strip(".") else f"y{j}" if several else "y", table
        )
        table = table.with_column(name, output)
        names.append(quote_name(name))
    response = f"cbind({', '.join(names)})" if several else names[0]
    return model_frame(f"{response} ~ .", table, per_row=per_row, outputs=True)


def targets(y: Any, several: bool) -> list[Vector]:
    """A column for each output. Only if there may be `several` can there be more than one."""
    if several and isinstance(y, list | tuple):
        cells = np.array(y, object)
        y = cells if cells.ndim == 2 and cells.shape[1] > 1 else y
    shape: Any = getattr(y, "shape", ())
    if not several or len(shape) != 2 or shape[1] < 2:
        return [target(y)]
    if sparse.issparse(y):
        raise TypeError("y is a sparse matrix. Convert it with y.toarray().")
    table = feature_table(y)
    return [_complete(table.vector(name)) for name in table.names]


def target(y: Any) -> Vector:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        column_or_1d(y, warn=True)
        y = y.iloc[:, 0]
    elif not hasattr(y, "dtype") or isinstance(y, np.ndarray):
        column = column_or_1d(y, warn=True)
        y = np.array(y, object).ravel() if isinstance(y, list | tuple) else column  # NaN is not "nan".
    return _complete(as_vector(y, "y"))


def _complete(vector: Vector) -> Vector:
    if not vector.has_levels:
        assert_all_finite(vector.values, input_name="y")
    elif vector.missing().any():
        raise ValueError("Input y contains NaN or other missing values. Drop those rows.")
    return vector


def row_weights(name: str, given: Any, n_rows: int) -> Floats | None:
    if given is None:
        return None
    given = np.full(n_rows, given) if np.isscalar(given) else given
    vector = as_vector(given if hasattr(given, "__len__") else np.asarray(given), name)
    if vector.has_levels:
        raise TypeError(f"{name} must hold numbers, not {DESCRIPTIONS[vector.kind]}.")
    if len(vector) != n_rows:
        raise ValueError(f"{name} has {len(vector)} values, but X has {n_rows} rows.")
    if not (vector.values.min() >= 0 and 0 < vector.values.max() < np.inf):
        raise ValueError(f"{name} must be finite and not negative, with at least one weight above zero.")
    return vector.values


def _free_name(name: str, table: Table) -> str:
    while name in table:
        name += "_"
    return name
