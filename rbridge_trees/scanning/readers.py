"""Reading the pieces of one Parquet file or one text file."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..files.columns import ColumnType
from ..files.converting import Converter
from ..files.dialect import Dialect
from ..files.names import column_names
from ..files.opening import open_source
from ..files.reading import checked_batches, written_rows
from ..rlang.columns.factors import as_factor, as_text
from ..rlang.columns.reading import as_vector, is_polars_categorical
from .arrow import plain, regrouped
from .parts import Columns, piece_rows

Cells = tuple[int, dict[str, Any]]  # A piece's number of rows, and its columns.
_TEXT = (pa.string(), pa.large_string(), pa.string_view())


class ParquetFile:
    def __init__(self, path: Path, dialect: Dialect, declared: Columns) -> None:
        self.path, self.dialect, self.declared = path, dialect, declared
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
            if size > room or not runs:
                runs.append([])
                room = n_rows
            runs[-1].append(group)
            room -= size
        return runs

    def pieces(self, groups: list[int], columns: Columns, n_rows: int) -> Iterator[Cells]:
        converted = {
            name: self.declared.get(name, ColumnType())
            for name in columns
            if name in self.declared or self.dialect.na
        }
        as_codes = [
            name
            for name, of in columns.items()
            if name in self._text and of.kind != "any" and name not in converted
        ]
        size = sum(self._group_rows[group] for group in groups)
        n_rows = -(-size // -(-size // n_rows)) if size else n_rows  # Pieces of equal size.
        with contextlib.ExitStack() as stack:
            file = stack.enter_context(self._opened(as_codes))
            source = stack.enter_context(open_source(self.path, self.dialect)) if converted else None
            done, converter = sum(self._group_rows[: groups[0]]), None
            for table in regrouped(
                file.iter_batches(n_rows, groups, list(columns), use_threads=False), n_rows
            ):
                cells = {
                    name: self._column(table, name, name in as_codes)
                    for name in columns
                    if name not in converted
                }
                if source is not None:
                    wanted = {name: (source.header.index(name), of) for name, of in converted.items()}
                    converter = converter or Converter(source, self.dialect, wanted, table)
                    placed = [
                        table[name] if name in converted else pa.nulls(len(table)) for name in source.header
                    ]
                    frame = converter.frame(pa.table(placed, source.header), range(done, done + len(table)))
                    cells |= {name: frame[name] for name in converted}
                yield len(table), cells
                done += len(table)

    def _column(self, table: pa.Table, name: str, is_text: bool) -> Any:
        if name in self.sorted_factors:
            return as_factor(as_vector(table[name].cast(pa.string()), name))
        return as_text(as_vector(table[name], name)) if is_text else plain(table[name])

    @contextlib.contextmanager
    def _opened(self, as_codes: list[str] | None = None) -> Iterator[pq.ParquetFile]:
        try:
            # Spark's INT96 times default to nanoseconds, which wrap round outside the years 1678 to 2262.
            with pq.ParquetFile(
                self.path,
                read_dictionary=as_codes,
                buffer_size=1 << 20,
                pre_buffer=False,
                coerce_int96_timestamp_unit="us",
                page_checksum_verification=True,
            ) as file:
                yield file
        except (OSError, pa.ArrowInvalid) as error:
            if getattr(error, "errno", None):
                raise
            raise ValueError(
                f"{self.path} cannot be read as Parquet ({str(error).strip()}). It may be damaged."
            ) from None


class TextFile:
    sorted_factors: frozenset[str] = frozenset()

    def __init__(self, path: Path, dialect: Dialect, declared: Columns) -> None:
        self.path, self.dialect, self.declared = path, dialect, declared
        with open_source(path, dialect) as source:
            self._positions = {
                at: name for at, name in column_names(source).items() if at not in source.row_labels
            }
        self.names = list(self._positions.values())

    def stretches(self, n_rows: int) -> list[Any]:
        """Text is read from its start."""
        return [None]

    def pieces(self, _: None, columns: Columns, n_rows: int) -> Iterator[Cells]:
        types: Mapping[str, ColumnType] = {**columns, **self.declared}
        wanted = {name: (at, types[name]) for at, name in self._positions.items() if name in columns}
        with open_source(self.path, self.dialect) as source:
            batches = checked_batches(source, self.dialect, source.batches())
            done, converter = 0, None
            for table in regrouped(batches, min(n_rows, piece_rows(len(source.header)))):
                rows = written_rows(source, table)
                if len(rows):
                    written = table.take(rows) if len(rows) < len(table) else table
                    converter = converter or Converter(source, self.dialect, wanted, written)
                    yield len(rows), dict(converter.frame(written, done + rows).items())  # type: ignore[arg-type]
                done += len(table)
