"""Reading the pieces of one Parquet file or one text file."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ..files.columns import ColumnType
from ..files.converting import Converter
from ..files.dialect import Dialect
from ..files.names import column_names
from ..files.opening import open_source
from ..files.reading import checked_batches, written_rows
from ..files.source import Source
from ..rlang.columns.factors import as_factor, as_text
from ..rlang.columns.reading import as_vector, is_polars_categorical
from .arrow import plain, regrouped
from .parts import Columns, piece_rows

Cells = tuple[int, dict[str, Any]]  # A piece's number of rows, and its columns.
_TEXT = (pa.string(), pa.large_string(), pa.string_view())


class ParquetFile:
    def __init__(self, path: Path, dialect: Dialect) -> None:
        self.path, self._dialect = path, dialect
        with self._opened() as file:
            schema, footer = file.schema_arrow, file.metadata
        index = (schema.pandas_metadata or {}).get("index_columns", ())
        self.names = [name for name in schema.names if name not in index]
        self.sorted_factors = {field.name for field in schema if is_polars_categorical(field)}
        self._text = {field.name for field in schema if field.type in _TEXT}
        self._group_rows = [footer.row_group(at).num_rows for at in range(footer.num_row_groups)]

    def stretches(self, n_rows: int) -> list[Any]:
        """Runs of row groups of about this many rows, which threads can read side by side."""
        runs: list[list[int]] = []
        room = 0
        for group, size in enumerate(self._group_rows):
            if size > room:
                runs.append([])
                room = n_rows
            if size:
                runs[-1].append(group)
                room -= size
        return runs

    def pieces(self, groups: list[int], columns: Columns, declared: Columns, n_rows: int) -> Iterator[Cells]:
        converted = [name for name in columns if name in declared or self._dialect.na]
        as_saved = [name for name in columns if name not in converted]
        as_codes = [name for name in as_saved if name in self._text and columns[name].kind != "any"]
        done, size = sum(self._group_rows[: groups[0]]), sum(self._group_rows[group] for group in groups)
        n_rows = math.ceil(size / math.ceil(size / n_rows))  # Pieces of equal size.
        with self._opened(as_codes) as file:
            batches = file.iter_batches(n_rows, groups, list(columns), use_threads=False)
            for table in regrouped(batches, n_rows):
                cells = {name: self._column(table[name], name, name in as_codes) for name in as_saved}
                if converted:
                    given = table.select(converted)
                    frame = as_declared(given, str(self.path), self._dialect, declared, done)
                    cells |= {name: frame[name] for name in converted}
                yield len(table), cells
                done += len(table)

    def _column(self, cells: pa.ChunkedArray, name: str, is_text: bool) -> Any:
        if name in self.sorted_factors:
            return as_factor(as_vector(cells.cast(pa.string()), name))
        return as_text(as_vector(cells, name)) if is_text else plain(cells)

    @contextlib.contextmanager
    def _opened(self, as_codes: list[str] | None = None) -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(
                self.path,
                read_dictionary=as_codes,
                buffer_size=1 << 20,
                pre_buffer=False,
                coerce_int96_timestamp_unit="us",  # Nanoseconds wrap round outside the years 1678 to 2262.
                page_checksum_verification=True,
            ) as file:
                yield file
        except (OSError, pa.ArrowInvalid) as error:
            if getattr(error, "errno", None):
                raise
            problem = f"{self.path} cannot be read as Parquet ({str(error).strip()})."
            raise ValueError(f"{problem} It may be damaged or cut short.") from None


class TextFile:
    sorted_factors: frozenset[str] = frozenset()

    def __init__(self, path: Path, dialect: Dialect) -> None:
        self.path, self._dialect = path, dialect
        with open_source(path, dialect) as source:
            # Spreadsheets leave empty columns without a name, which are no part of the table.
            unnamed = [at for at, name in enumerate(source.header) if not name.strip() and not source.typed]
            top = next(source.batches()) if unnamed else pa.table({})
            self._spacers = [at for at in unnamed if not len(written_rows(source, top.select([at])))]
            left_out = {*source.row_labels, *self._spacers}
            self._positions = {at: name for at, name in column_names(source).items() if at not in left_out}
        self.names = list(self._positions.values())

    def stretches(self, n_rows: int) -> list[Any]:
        """Text is read from its start."""
        return [None]

    def pieces(self, _: None, columns: Columns, declared: Columns, n_rows: int) -> Iterator[Cells]:
        types = {**columns, **declared}
        wanted = {name: (at, types[name]) for at, name in self._positions.items() if name in columns}
        with open_source(self.path, self._dialect) as source:
            batches = checked_batches(source, self._dialect, source.batches())
            done, converter = 0, None
            for table in regrouped(batches, min(n_rows, piece_rows(len(source.header)))):
                if len(strays := written_rows(source, table.select(self._spacers))) and self._spacers:
                    place = source.place(done + int(strays[0]))
                    raise ValueError(f"{source.name}, {place}: a column without a name has a value. Name it.")
                if len(rows := written_rows(source, table)):
                    written = table.take(rows) if len(rows) < len(table) else table
                    converter = converter or Converter(source, self._dialect, wanted, written)
                    frame = converter.frame(written, done + rows)
                    # Taken for text on the word of its first cells, a column of numbers would pass unseen.
                    converter.reconsider_text()
                    yield len(rows), {name: frame[name] for name in wanted}
                done += len(table)


class _TypedCells(Source):
    typed = True

    def __init__(self, name: str, header: list[str]) -> None:
        self.name, self.header = name, header


def as_declared(cells: pa.Table, name: str, dialect: Dialect, declared: Columns, start: int) -> pd.DataFrame:
    """Typed cells, from row `start` of a file, as `read_table` gives them with the same options."""
    names = cells.column_names
    wanted = {column: (at, declared.get(column, ColumnType())) for at, column in enumerate(names)}
    converter = Converter(_TypedCells(name, names), dialect, wanted, cells)
    return converter.frame(cells, range(start, start + len(cells)))
