"""One column's type, and its cells as values of that type."""

from __future__ import annotations

import contextlib
import warnings
from typing import Any, Literal, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..rlang.columns.reading import as_vector, distinct_texts
from ..rlang.columns.vectors import LEVELLED, Kind
from .dates import DateReader, read_durations, resembles_dates
from .dialect import Dialect
from .levels import are_codes, as_levels, as_logical, composed, lookalikes, not_logical
from .numbers import NumberReader
from .source import CellError, Source, refuse

_MISSING = ("", "NA")
_VALUES_TRIED_AS_DATES = 200
_CELLS_TRIED_FOR_REPEATS = 2000


class ColumnType(NamedTuple):
    """What is known of a column before it is read. With no `kind`, its cells decide."""

    kind: Kind | Literal["any"] | None = None  # "any" is for a column whose missing cells alone matter.
    levels: tuple[str, ...] = ()  # In their order, if the user or the model gives them.
    from_model: bool = False  # Then a cell that is none of the levels is left for the model to judge.


class ColumnReader:
    """Reads one column, batch after batch. It keeps the type that the first batch with values shows."""

    def __init__(
        self, source: Source, dialect: Dialect, numbers: NumberReader, name: str, at: int, wanted: ColumnType
    ) -> None:
        self.position, self.name, self.wanted = at, name, wanted
        self.numbers, self.typed, self._saved_as = numbers, source.typed, source.saved_as.get(at)
        self._kind = wanted.kind or ("factor" if self._saved_as == "factor" else None)
        self._dates = DateReader(dialect.date_format)
        self._declared_missing = tuple(dialect.na)
        usual = source.missing if self.typed else _MISSING
        self._missing_text, self._coding = (*dialect.na, *usual * dialect.default_na), source.codings.get(at)
        self._text_advice = "" if wanted.from_model else f", or --text {name!r} if the column holds labels"

    def read(self, cells: pa.ChunkedArray) -> Any:
        """The values, as something that a DataFrame takes for a column. Text that repeats is read once."""
        top = cells[:_CELLS_TRIED_FOR_REPEATS]
        if not self.typed and len(top.unique()) < 0.9 * len(top):
            codes, distinct = distinct_texts(cells)
            with contextlib.suppress(CellError):  # It is met again below, where its row is known.
                values = self._column(distinct, pa.array(codes))
                if values.dtype == "str" and values.equals(distinct.to_pandas()):
                    return cells.to_pandas()
                return pd.Series(pd.Series(values).values.take(codes), copy=False)
        # A spelling of missing that the user declares may be a number.
        is_plain_text = not (self.typed or self._saved_as or self._declared_missing)
        if is_plain_text and self._kind in (None, "numeric"):
            numbers = self.numbers.read_untrimmed(cells, _tidied)
            if numbers is not None:
                self._kind = "numeric"
                return numbers
        return self._column(cells.combine_chunks()).copy()  # Arrow's memory is read-only.

    def reconsider_text(self) -> None:
        """If the cells so far were taken for text, let the next batch show its own type."""
        if self.wanted.kind is None and self._kind == "character":
            self._kind = None

    def _column(self, cells: pa.Array, codes: pa.Array | None = None) -> Any:
        """With `codes`, the cells are the distinct ones, and these say which of them each row has."""
        if self._coding is not None:
            cells = self._coding.decoded(cells, self._kind, self.wanted.levels, self._missing_text)
        # A model matches typed values to its levels by itself.
        if self.wanted.levels and (_is_text(cells) or not self.wanted.from_model):
            return self._known_levels(cells)
        values = self.values(cells, codes)
        if self._kind not in ("factor", "ordered"):
            return _to_pandas(values.cast(pa.int64()) if values.type == pa.int32() else values)
        levels = as_vector(values, self.name).levels if _is_text(values) else None
        if levels and self._kind == "ordered":
            example = f"{self.name}={','.join(levels[:5])}"
            raise ValueError(f"Give the order of the levels in {self.name!r}, as in --ordered {example!r}.")
        return pd.Categorical(_to_pandas(values), levels, ordered=self._kind == "ordered" or None)

    def values(self, cells: pa.Array, codes: pa.Array | None = None) -> pa.Array:
        """The values in Arrow's types, before any are made levels."""
        keeps_its_levels = self._kind in (None, "factor", "ordered") and not self._saved_as
        if pa.types.is_dictionary(cells.type) and not keeps_its_levels:
            cells = cells.dictionary_decode()
        return self._from_text(cells.cast(pa.string()), codes) if _is_text(cells) else self._from_typed(cells)

    def _known_levels(self, cells: pa.Array) -> pd.Categorical:
        missing = self._missing_text if _is_text(cells) else (*self._missing_text, "nan")
        numbers = self.numbers if _is_text(cells) else NumberReader(".", (".",), ())
        cells, levels = cells.cast(pa.string()), self.wanted.levels
        factor = as_levels(cells, levels, missing, numbers)
        problem = f"is not among the levels given ({', '.join(levels)}). Add it, or give it to --na."
        refuse(cells, pa.array((factor.codes >= len(levels)) & (not self.wanted.from_model)), problem)
        return factor.as_ordered() if self._kind == "ordered" else factor

    def _from_typed(self, cells: pa.Array) -> pa.Array:
        if pa.types.is_nested(cells.type):
            return cells
        if pa.types.is_decimal(cells.type):
            cells = cells.cast(pa.string()).cast(pa.float64())
        cells = _blanked(cells, self._declared_missing, padded=True)
        if self._kind == "character" or (self._kind == "date" and pa.types.is_integer(cells.type)):
            return self._from_text(_blanked(cells.cast(pa.string()), ("nan",)))
        return cells

    def _from_text(self, cells: pa.Array, codes: pa.Array | None = None) -> pa.Array:
        if self.typed and self._kind in (None, "any", *LEVELLED):
            return _blanked(cells, self._missing_text, padded=True)
        trimmed = pc.utf8_trim_whitespace(cells)
        present = _blanked(trimmed, self._declared_missing + _MISSING)
        if self._saved_as in ("time of day", "duration") and self._kind in (None, "numeric"):
            durations = read_durations(present, self._text_advice)
            return durations if self._saved_as == "duration" else durations.view(pa.time64("us"))
        if self._kind in ("numeric", "integer"):
            return self._numbers(present)
        if self._kind in ("date", "time"):
            return self._dates.read(present, self._text_advice)
        if self._kind == "logical":
            return self._logicals(present)
        if self._kind is None and (values := self._inferred(present, codes)) is not None:
            return values
        # A factor of numbers has its levels in their order, as in R.
        is_factor = self._kind in ("factor", "ordered") and present.null_count < len(present)
        if is_factor and not are_codes(present) and (values := self.numbers.read(present)) is not None:
            return values
        text = composed(_blanked(trimmed, self._missing_text))
        if self.wanted == ColumnType() and (alike := lookalikes(text)):
            warnings.warn(
                f"Column {self.name!r} has both {alike[0]!r} and {alike[1]!r}. As in R, they are two levels. "
                f"If they are one, mend the file; if not, give --text {self.name!r}.",
                stacklevel=2,
            )
        return text

    def _inferred(self, cells: pa.Array, codes: pa.Array | None) -> pa.Array | None:
        """The column as whatever it looks like, or None for text."""
        if cells.null_count == len(cells):
            return pa.nulls(len(cells), pa.float64())
        if (numbers := self.numbers.read(cells)) is not None:
            self._kind = "numeric"
            return numbers
        values = pc.unique(cells.drop_null())
        # A lone F is likelier a sex than a falsehood.
        if not not_logical(values).true_count and values.to_pylist() not in (["F"], ["T"]):
            self._kind = "logical"
            return as_logical(cells)
        if resembles_dates(values[:_VALUES_TRIED_AS_DATES]):
            self._kind = "date"
            return self._dates.read(cells, self._text_advice)
        if self.numbers.resembles(cells, codes):
            raise self.numbers.refusal(cells, self._text_advice)
        self._kind = "character"
        return None

    def _numbers(self, cells: pa.Array) -> pa.Array:
        if (numbers := self.numbers.read(cells)) is not None:
            return numbers
        if not_logical(cells).true_count:
            raise self.numbers.refusal(cells, self._text_advice)
        return as_logical(cells)

    def _logicals(self, cells: pa.Array) -> pa.Array:
        cells = pc.replace_substring_regex(cells, r"^1(\.0)?$", "TRUE")
        cells = pc.replace_substring_regex(cells, r"^0(\.0)?$", "FALSE")
        refuse(cells, not_logical(cells), "is not TRUE or FALSE. Mend it, or give --na if it means missing.")
        return as_logical(cells)


def _is_text(cells: pa.Array) -> bool:
    return cells.type in (pa.string(), pa.large_string(), pa.string_view())


def _tidied(cells: pa.Array) -> pa.Array:
    return _blanked(pc.utf8_trim_whitespace(cells), _MISSING)


def _blanked(cells: pa.Array, missing: tuple[str, ...], padded: bool = False) -> pa.Array:
    if not missing:
        return cells
    text = cells.cast(pa.string())
    is_missing = pc.is_in(pc.utf8_trim_whitespace(text) if padded else text, pa.array(missing))
    return pc.if_else(is_missing, None, cells) if is_missing.true_count else cells


def _to_pandas(values: pa.Array) -> Any:
    if pa.types.is_date(values.type):
        return pd.arrays.ArrowExtensionArray(values)
    nullable = {pa.int32(): pd.Int32Dtype(), pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    return values.to_pandas(types_mapper=nullable.get if values.null_count else None)
