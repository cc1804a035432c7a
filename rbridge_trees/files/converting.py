"""From a batch of cells to a DataFrame."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.threads import map_on_threads, thread_count
from .columns import ColumnReader, ColumnType
from .dialect import Dialect
from .levels import are_codes
from .numbers import NumberReader
from .source import CellError, Source

Cells: TypeAlias = pa.Table | pa.RecordBatch
Wanted = Mapping[str, tuple[int, ColumnType]]  # Each column's position and type, by its name.

_ROWS_FOR_DECIMAL_MARK = 1000
_CELLS_WORTH_THREADS = 200_000


class Converter:
    """Turns a source's cells into values, batch after batch and always in the same way."""

    def __init__(self, source: Source, dialect: Dialect, wanted: Wanted, top: Cells) -> None:
        """`top` is the first batch."""
        tops = [] if source.typed else top.slice(0, _ROWS_FOR_DECIMAL_MARK).columns
        self.source, self.numbers = source, NumberReader.for_file(tops, source.sep, dialect)
        self._reader = functools.partial(ColumnReader, source, dialect, self.numbers)
        self._readers = [self._reader(name, *column) for name, column in wanted.items()]

    def frame(self, cells: Cells, rows: Sequence[int] | np.ndarray) -> pd.DataFrame:
        """The wanted columns' values. `rows` are the cells' positions among the file's data rows."""

        def read(reader: ColumnReader) -> Any:
            try:
                return reader.read(pa.chunked_array(cells.column(reader.position)))
            except CellError as error:
                return error  # Raised below, so that any number of threads reports the same fault.

        threads = thread_count(None) if len(cells) * len(self._readers) > _CELLS_WORTH_THREADS else 0
        results = map_on_threads(read, self._readers, threads, label="Reading")
        values = {reader.name: result for reader, result in zip(self._readers, results, strict=True)}
        for name, result in values.items():
            if isinstance(result, CellError):
                place = self.source.place(int(rows[result.row]))
                raise ValueError(f"{self.source.name}, {place}, column {name!r}: {result}")
        return pd.DataFrame(values, pd.RangeIndex(len(cells)), copy=False)

    def reconsider_text(self) -> None:
        for reader in self._readers:
            reader.reconsider_text()

    def typing_every_column(self) -> Callable[[pa.RecordBatch], list[pa.Array]]:
        """A function that gives every batch the same types, which a first pass over the file finds.

        A column is text if it is wanted so, or if any other type would lose or refuse one of its cells.
        """
        as_text = {each.position for each in self._readers if each.wanted.kind == "character"}
        kinds = (ColumnType(from_model=True), ColumnType("character", from_model=True))
        readers = [self._reader("", at, kinds[at in as_text]) for at in range(len(self.source.header))]
        types = [pa.null()] * len(readers)
        for batch in self.source.batches():
            for at, cells in enumerate(batch.columns):
                if (wider := _widened(types[at], readers[at], cells)) is None:
                    readers[at] = self._reader("", at, kinds[True])
                types[at] = wider or pa.string()
        types = [{pa.null(): pa.string(), pa.int32(): pa.int64()}.get(found, found) for found in types]
        return lambda batch: [each.values(batch[at]).cast(types[at]) for at, each in enumerate(readers)]


def _widened(so_far: pa.DataType, reader: ColumnReader, cells: pa.Array) -> pa.DataType | None:
    """The type that holds these cells too, or None if only text does."""
    try:
        values = reader.values(cells)
        found = values.type if values.null_count < len(values) else pa.null()
        if found in (pa.int32(), pa.float64()) and are_codes(pc.utf8_trim_whitespace(cells)):
            return None
        schemas = [pa.schema({"": each}) for each in (so_far, found)]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except (CellError, pa.ArrowTypeError):
        return None
