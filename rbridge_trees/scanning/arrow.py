"""Pieces from Arrow's batches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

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
