"""One view of pandas, Polars and Arrow tables, and of dicts of columns."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ...runtime.arguments import suggestion
from .factors import as_factor
from .matching import match_names
from .reading import as_vector, index_items, is_polars_categorical
from .vectors import Vector


class Table:
    """Named columns of equal length. A column is read when it is first asked for, and then kept."""

    __slots__ = ("_column_at", "_positions", "_vectors", "index", "n_rows", "names", "own_index")

    def __init__(
        self, names: Iterable[Any], index: pd.Index, column_at: Callable[[int], Any], own_index: bool = False
    ) -> None:
        self.names = tuple(map(str, names))
        self.index = index
        self.own_index = index if own_index else None  # The user's labels, which a Series must agree with.
        self.n_rows = len(index)
        self._column_at = column_at
        self._vectors: dict[str, Vector] = {}
        self._positions: dict[str, int | None] = {name: at for at, name in enumerate(self.names)}
        if len(self._positions) < len(self.names):
            self._positions |= {name: None for name, count in Counter(self.names).items() if count > 1}

    @classmethod
    def of(cls, vectors: Mapping[str, Vector], index: pd.Index) -> Table:
        return cls(vectors, index, list(vectors.values()).__getitem__)

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def column(self, name: str) -> Any:
        """As the user's table holds it."""
        return self._column_at(self._position(name))

    def vector(self, name: str) -> Vector:
        vector = self._vectors.get(name)
        if vector is None:
            vector = self._vectors[name] = as_vector(self.column(name), name)
        return vector

    def with_vectors(self, vectors: Mapping[str, Vector]) -> Table:
        """A table in which these stand in for the columns of the same names."""
        changed = copy.copy(self)
        changed._vectors = {**self._vectors, **vectors}
        return changed

    def with_column(self, name: str, vector: Vector) -> Table:
        """A table with one more column, at its end."""
        column_at, last = self._column_at, len(self.names)
        names, is_labelled = (*self.names, name), self.own_index is not None
        wider = Table(names, self.index, lambda at: vector if at == last else column_at(at), is_labelled)
        return wider.with_vectors(self._vectors)

    def answering_to(self, wanted: Iterable[str], reserved: Iterable[str] = ()) -> Table:
        """A table in which a column also goes by a wanted name that it alone fits, such as `unit.sales`."""
        wanted = list(wanted)
        if all(name in self._positions for name in wanted):
            return self
        changed = copy.copy(self)
        matches = match_names(wanted, self.names, reserved).items()
        changed._positions = {name: found[0] for name, found in matches if len(found) == 1} | self._positions
        changed._vectors = dict(self._vectors)
        return changed

    def take(self, rows: NDArray[Any]) -> Table:
        """The rows under a mask, or at positions from 0. Only the columns asked for are ever read."""
        return Table(self.names, self.index[rows], lambda at: self.vector(self.names[at]).take(rows))

    def missing(self, name: str) -> NDArray[np.bool_]:
        """Which of a column's cells are missing, whatever it holds."""
        column = self.column(name)
        if isinstance(column, Vector):
            return column.missing()
        if isinstance(column, list | tuple):
            column = pd.Series(column, dtype=object)
        elif hasattr(column, "is_null") and not isinstance(column, pd.Series):
            column = column.to_pandas()
        return np.asarray(pd.isna(column))

    def _position(self, name: str) -> int:
        if name not in self._positions:
            shown = ", ".join(map(repr, self.names[:8])) + (", ..." if len(self.names) > 8 else "")
            advice = suggestion(name, self.names) or f" Its columns are [{shown}]."
            raise ValueError(f"The data has no column {name!r}.{advice}")
        position = self._positions[name]
        if position is None:
            raise ValueError(f"The data has more than one column named {name!r}. Rename or drop the others.")
        return position


def as_table(data: Any) -> Table:
    """A pandas, Polars (eager or lazy) or Arrow table, or a dict of columns, as a `Table`."""
    if isinstance(data, pd.DataFrame):
        return Table(index_items(data.columns), data.index, _pandas_reader(data), own_index=True)
    if isinstance(data, Table):
        return data
    if isinstance(data, Mapping):
        return _from_mapping(data)
    return _from_foreign(data)


def native_rows(data: Any, positions: NDArray[np.intp]) -> Any:
    """These rows of a pandas, Polars or Arrow table or column, or of an array, in its own type."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return data.take(positions)
    if isinstance(data, np.ndarray):
        return data[positions]
    import narwhals as nw

    table = nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
    if not isinstance(table, nw.DataFrame | nw.Series):
        raise TypeError(f"Rows are taken from a table, a column or an array, not a {type(data).__name__}.")
    return table[positions].to_native()


def _pandas_reader(data: pd.DataFrame) -> Callable[[int], Any]:
    # A Series costs more to build than a small column costs to fit. The shortcut is private, so optional.
    shortcut = getattr(data, "_get_column_array", None)
    return shortcut or (lambda position: data.iloc[:, position])


def _from_mapping(data: Mapping[Any, Any]) -> Table:
    """Series must share one index, so that no rows are paired by accident. Scalars alone make one row."""
    columns = list(data.values())
    if all(map(pd.api.types.is_scalar, columns)):
        columns = [[value] for value in columns]
    lengths = [len(column) if pd.api.types.is_list_like(column) else 1 for column in columns]
    for name, length in zip(data, lengths, strict=True):
        if length != lengths[0]:
            first = next(iter(data))
            raise ValueError(f"Columns differ in length: {first!r} has {lengths[0]} and {name!r} {length}.")
    indexes = [column.index for column in columns if isinstance(column, pd.Series)]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise ValueError("The data's Series have different indexes. Align them with pd.DataFrame(data).")
    index = indexes[0] if indexes else pd.RangeIndex(max(lengths, default=0))
    return Table(data, index, columns.__getitem__, own_index=bool(indexes))


def _arrow_column(data: Any, position: int) -> Any:
    field, column = data.schema.field(position), data.column(position)
    return as_factor(as_vector(column.cast("string"), field.name)) if is_polars_categorical(field) else column


def _from_foreign(data: Any) -> Table:
    import narwhals as nw

    if isinstance(data, pa.Table | pa.RecordBatch):
        return Table(data.column_names, pd.RangeIndex(data.num_rows), partial(_arrow_column, data))
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        return as_table(frame.collect().to_native())
    if not isinstance(frame, nw.DataFrame):
        advice = (
            "Take one row as a table with data.iloc[[i]], or one column with data[[name]]."
            if isinstance(data, pd.Series)
            else "Make one with pd.DataFrame(...) or pd.read_csv(...)."
        )
        raise TypeError(
            "The data must be a pandas, Polars or Arrow table, or a dict of columns, "
            f"not {type(data).__name__}. {advice}"
        )
    if not frame.implementation.is_polars():
        return as_table(frame.to_arrow())
    return Table(frame.columns, pd.RangeIndex(len(frame)), frame.to_native().to_series)
