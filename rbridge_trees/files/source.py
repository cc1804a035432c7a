"""A file's cells as they were saved, whatever its format."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..rlang.columns.factors import positions_in, spell
from ..rlang.columns.vectors import LEVELLED

# What a format may record of a column whose cells it hands over as text.
SavedAs = Literal["factor", "time of day", "duration"]


class Source:
    """A table that is read in batches, so that it may be larger than memory."""

    name: str  # What messages call the file.
    header: list[str]  # As saved, with "" over a column that has no name.
    cells: pa.Table  # Of a format that is read whole. Any other overrides `batches`.
    header_row = 0  # The header's line or row, from 1, in a format that has one.
    header_options = ""  # What to give if the wrong record was taken for the header.
    row_labels: Collection[int] = ()  # Columns that hold R's row names or a pandas index.
    sep = ","  # Between its cells, and so between those of text output.
    typed = False  # Whether the format records column types. If not, every cell is text.
    has_spacer_rows = False  # Whether a row of empty cells is layout, as an empty line of text is.
    missing: tuple[str, ...] = ()  # The text that is missing by default, in a format that records types.
    index: pd.Index | None = None  # The rows' names, if they are to label a DataFrame's rows.
    # These three go by the column's position.
    saved_as: Mapping[int, SavedAs] = {}
    codings: Mapping[int, Coding] = {}
    variable_labels: Mapping[int, str | None] = {}

    def batches(self) -> Iterator[pa.RecordBatch]:
        """The data rows, with a column for each of `header`. Each call starts again, and gives a batch."""
        yield from self.cells.to_batches() or [empty_batch(self.cells.schema)]

    def table(self) -> pa.Table:
        """All the batches together."""
        return pa.Table.from_batches(self.batches())

    def place(self, row: int) -> str:
        """Where a user finds the data row at this position, such as "line 12"."""
        return f"row {self.header_row + row + 1}"


class CellError(ValueError):
    """A cell that cannot be read. The reader adds the file, the line and the column."""

    def __init__(self, cells: pa.Array, at_fault: pa.Array, problem: str) -> None:
        self.row: int = pc.index(at_fault, True).as_py()
        super().__init__(f"{str(cells[self.row].as_py())[:60]!r} {problem}")


def refuse(cells: pa.Array, at_fault: pa.Array, problem: str) -> None:
    """Raise `CellError` if any cell is at fault."""
    if at_fault.true_count:
        raise CellError(cells, at_fault, problem)


def empty_batch(schema: pa.Schema) -> pa.RecordBatch:
    return pa.record_batch([pa.nulls(0, field.type) for field in schema], schema=schema)


def text_batch(rows: list[list[str]], width: int) -> pa.RecordBatch:
    columns = zip(*rows, strict=True) if rows else [()] * width
    return pa.record_batch([pa.array(cells, pa.string()) for cells in columns], list(map(str, range(width))))


class Coding(NamedTuple):
    """What a file says of one column's codes, which are numbers or text."""

    labels: Mapping[Any, str]  # By code.
    missing: Sequence[tuple[Any, Any]] = ()  # The first and last code of each user-missing range.
    ordered: bool = False  # Whether the file calls the column ordinal.

    def decoded(
        self, cells: pa.Array, kind: str | None, levels: Sequence[str], na: Collection[str]
    ) -> pa.Array:
        """A factor or the codes, as suits the `kind` and `levels` wanted. `na` spells more missing codes."""

        def is_valid(code: Any) -> bool:
            is_declared = bool(na) and (spell(code) in na or self.labels.get(code) in na)
            return code == code and not is_declared and not any(a <= code <= b for a, b in self.missing)

        labels = {code: label for code, label in self.labels.items() if is_valid(code)}
        present = set(filter(is_valid, pc.unique(cells.drop_null()).to_pylist()))
        if levels:  # A model may have been fitted on the codes.
            as_factor = not set(levels).isdisjoint(labels.values())
        else:
            as_factor = self._are_levels(labels, present) if kind in (None, "any") else kind in LEVELLED
        codes = sorted({*labels, *present})
        places = pc.index_in(cells, pa.array(codes or pa.array([], cells.type)))
        if not (as_factor and labels):
            return pc.if_else(places.is_valid(), cells, None)
        names = [labels.get(code) or spell(code) for code in codes]
        distinct = list(dict.fromkeys(names))  # Codes that share a label are one level.
        indices = pa.array(positions_in(distinct, names), pa.int32()).take(places)
        return pa.DictionaryArray.from_arrays(indices, distinct, ordered=self.ordered)

    def _are_levels(self, labelled: Collection[Any], present: set[Any]) -> bool:
        """Not if labels only mark a few special values of a measurement, as 999 does among ages."""
        span_a_scale = self.ordered and labelled and all(min(labelled) <= x <= max(labelled) for x in present)
        is_text = any(isinstance(code, str) for code in labelled)
        return bool(span_a_scale or is_text or 2 * len(present.intersection(labelled)) > len(present))
