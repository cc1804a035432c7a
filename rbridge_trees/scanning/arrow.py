"""Pieces from Arrow's batches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa


def regrouped(batches: Iterable[pa.RecordBatch], n_rows: int) -> Iterator[pa.Table]:
    """Tables of this many rows, and a last one of fewer, however the batches were cut."""
    held: list[pa.RecordBatch] = []
    room = n_rows
    for batch in batches:
        while len(batch):
            held.append(batch.slice(0, room))
            batch, room = batch.slice(len(held[-1])), room - len(held[-1])
            if not room:
                yield pa.Table.from_batches(held)
                held, room = [], n_rows
    if held:
        yield pa.Table.from_batches(held)


def plain(cells: Any) -> Any:
    """Decimals as their nearest doubles, which Arrow's own cast can miss."""
    return cells.cast(pa.string()).cast(pa.float64()) if pa.types.is_decimal(cells.type) else cells


def plain_table(values: Any) -> pa.Table:
    """A pandas result for Spark or Polars. Categories become their values."""
    table = pa.Table.from_pandas(pd.DataFrame(values).rename(columns=str), preserve_index=False)
    types = [each.value_type if pa.types.is_dictionary(each) else each for each in table.schema.types]
    types = [pa.string() if each == pa.large_string() else each for each in types]
    return table.cast(pa.schema(zip(table.column_names, types, strict=True)))
