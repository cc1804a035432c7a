"""Reading one column of NumPy, pandas, Arrow or Polars values as an R vector."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray
from pandas.api.types import infer_dtype

from .factors import as_factor, as_text, factor_vector, text_vector
from .vectors import Kind, Vector, per_level

_NUMBER_KINDS: dict[str, Kind] = {"f": "numeric", "i": "integer", "u": "integer", "b": "logical"}
_OBJECT_KINDS: dict[str, Kind] = {
    "boolean": "logical",
    "integer": "integer",
    "floating": "numeric",
    "mixed-integer-float": "numeric",
    "decimal": "numeric",
}
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_ROWS_WORTH_A_KERNEL = 50_000


def as_vector(values: Any, name: str) -> Vector:
    """Any one-dimensional array, Series or sequence as R would hold it. `name` is for errors."""
    if isinstance(values, np.ndarray):
        return _from_numpy(values, name)
    if isinstance(values, ExtensionArray):
        return _from_pandas(values, name)
    if isinstance(values, Vector):
        return values
    if isinstance(values, pd.Series | pd.Index):
        return as_vector(values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array, name)
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return _from_arrow(values, name)
    if type(values).__module__.partition(".")[0] == "polars" and hasattr(values, "dtype"):
        return _from_polars(values, name)
    if isinstance(values, str | bytes | Mapping | Set) or not hasattr(values, "__len__"):
        raise TypeError(f"{name!r} must be a sequence with one value per row, not {type(values).__name__}.")
    return _from_numpy(np.asarray(values, None if hasattr(values, "__array__") else object), name)


def index_items(index: pd.Index) -> list[Any]:
    """`index.tolist()`, without pandas' costly checks where the items are text held by Arrow."""
    dtype = index.dtype
    if isinstance(dtype, pd.StringDtype) and dtype.storage == "pyarrow":
        items: Any = index.array
        return items.__arrow_array__().to_pylist()
    return index.tolist()


def is_polars_categorical(field: Any) -> bool:
    """Whether Polars wrote this Arrow field from a Categorical, whose dictionary is in no set order."""
    return any(key.startswith(b"_PL_CATEGORICAL") for key in field.metadata or ())


def distinct_texts(cells: Any) -> tuple[NDArray[Any], pa.Array]:
    """Each cell's code, or -1 if it is null, and the distinct cells in their order of appearance."""
    if cells.type != pa.string_view() and (numbered := _numbered(cells)):
        codes, first_rows = numbered
        top = cells[: first_rows.max(initial=0) + 1]
        return codes, pa.chunked_array(top.take(first_rows)).combine_chunks()
    return _arrow_codes(cells.dictionary_encode())


def _numbered(cells: Any) -> tuple[NDArray[np.int32], NDArray[np.int64]] | None:
    if len(cells) < _ROWS_WORTH_A_KERNEL:
        return None
    from .hashing import number_texts

    return number_texts(cells)


def _unsupported(name: str, contents: object) -> TypeError:
    return TypeError(
        f"{name!r} holds {contents} values. Convert it to numbers, booleans, text, categories, "
        "dates or times, or leave it out."
    )


def _from_numpy(values: NDArray[Any], name: str) -> Vector:
    if values.ndim != 1:
        if values.shape[1:] != (1,):
            raise ValueError(f"{name!r} must have one value per row, but its shape is {values.shape}.")
        values = np.asarray(values)[:, 0]
    if type(values) is not np.ndarray:
        plain = _from_numpy(np.asarray(values), name)
        return plain.blanked(np.ma.getmaskarray(values)).take(np.arange(len(values)))
    code = values.dtype.kind
    if code in _NUMBER_KINDS:
        return Vector(_NUMBER_KINDS[code], values.astype(np.float64, copy=False))
    if code in "Mm":
        return _from_ticks(values)
    if code in "OUT":
        return _from_objects(values.astype(object, copy=False), name)
    raise _unsupported(name, values.dtype)


def _from_ticks(values: NDArray[Any]) -> Vector:
    """Dates in days; times and durations in seconds, to the same bits whatever their unit."""
    values = values.astype(values.dtype.newbyteorder("="), copy=False)  # They are viewed as integers below.
    unit, multiple = np.datetime_data(values.dtype)
    is_moment = values.dtype.kind == "M"
    if is_moment and unit in ("Y", "M", "W", "D"):
        return Vector("date", np.where(np.isnat(values), np.nan, values.astype("M8[D]").view(np.int64)))
    if unit not in _TICKS_PER_SECOND or multiple != 1:
        unit, values = "us", values.astype(f"{values.dtype.kind}8[us]")
    whole, ticks = np.divmod(values.view(np.int64), _TICKS_PER_SECOND[unit])
    seconds = whole + ticks / _TICKS_PER_SECOND[unit]
    seconds[np.isnat(values)] = np.nan
    return Vector("time" if is_moment else "numeric", seconds, is_duration=not is_moment)


def _from_objects(values: NDArray[Any], name: str) -> Vector:
    """Where rows share a few objects, each is read once. Their addresses tell them apart."""
    if len(values) < _ROWS_WORTH_A_KERNEL or len(set(map(id, values[:1000]))) > 900:
        return _from_each_object(values, name)
    ends = np.arange(0, values.nbytes + 1, values.itemsize, dtype=np.int64)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(values.tobytes())]
    if not (numbered := _numbered(pa.Array.from_buffers(pa.large_binary(), len(values), buffers))):
        return _from_each_object(values, name)
    codes, first_rows = numbered
    distinct = _from_each_object(values[first_rows], name)
    return replace(distinct, values=distinct.values.take(codes))


def _from_each_object(values: NDArray[Any], name: str) -> Vector:
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:
        raise _unsupported(name, "nested") from None
    if len(distinct) == 0:
        return Vector("logical", np.full(len(values), np.nan))  # As R's NA is.
    contents = infer_dtype(distinct)
    if contents == "string":
        return text_vector(codes, [str.__str__(text) for text in distinct])
    if contents in _OBJECT_KINDS:
        return Vector(_OBJECT_KINDS[contents], per_level(codes, distinct))
    if contents == "date" and not any(isinstance(value, dt.datetime) for value in distinct):
        each = _from_ticks(distinct.astype("M8[D]"))
    elif contents in ("date", "datetime", "datetime64"):
        each = _from_pandas(pd.to_datetime(distinct, utc=True).array, name)
    elif contents in ("timedelta", "timedelta64"):
        each = _from_ticks(pd.to_timedelta(distinct).to_numpy())
    elif contents == "time":
        clock = [t.hour * 3600 + t.minute * 60 + t.second + t.microsecond / 1e6 for t in distinct]
        each = Vector("numeric", np.array(clock))
    else:
        types = sorted({type(value).__name__ for value in distinct})
        raise _unsupported(name, ("mixed " if len(types) > 1 else "") + " and ".join(types))
    return Vector(each.kind, per_level(codes, each.values), is_duration=each.is_duration)


def _from_pandas(values: Any, name: str) -> Vector:
    if isinstance(values, pd.Categorical):
        kind: Kind = "ordered" if values.ordered else "factor"
        return factor_vector(kind, values.codes, index_items(values.categories))
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        return _from_arrow(values.__arrow_array__(), name)
    dtype = values.dtype
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _from_ticks(values.tz_convert(None).to_numpy())
    if dtype.kind in _NUMBER_KINDS:
        return Vector(_NUMBER_KINDS[dtype.kind], values.to_numpy(np.float64, na_value=np.nan))
    return _from_numpy(np.asarray(values), name)


def _from_polars(values: Any, name: str) -> Vector:
    import polars as pl

    if values.dtype == pl.Object:
        return as_vector(values.to_list(), name)
    if values.dtype == pl.Categorical:  # It declares no levels, and its codes depend on other columns.
        return as_factor(as_text(_from_arrow(values.to_arrow(), name)))
    return _from_arrow(values.to_arrow(), name)


def _from_arrow(values: Any, name: str) -> Vector:
    types, datatype = pa.types, values.type
    if types.is_string(datatype) or types.is_large_string(datatype) or types.is_string_view(datatype):
        codes, texts = distinct_texts(values)
        return text_vector(codes, texts.to_pylist())
    if types.is_dictionary(datatype):
        codes, labels = _arrow_codes(values)
        return factor_vector("ordered" if datatype.ordered else "factor", codes, labels.to_pylist())
    if types.is_boolean(datatype):
        return Vector("logical", values.cast(pa.float64()).to_numpy(zero_copy_only=False))
    if types.is_date64(datatype):
        values = values.cast(pa.date32())
    if types.is_nested(datatype):
        raise _unsupported(name, datatype)
    vector = _from_numpy(values.to_numpy(zero_copy_only=False), name)
    return Vector("integer", vector.values) if types.is_integer(datatype) else vector


def _arrow_codes(values: Any) -> tuple[NDArray[Any], pa.Array]:
    if isinstance(values, pa.ChunkedArray):
        chunks = values.chunks or [pa.nulls(0, values.type)]
        values = chunks[0] if len(chunks) == 1 else values.combine_chunks()
    known, indices = values.dictionary, values.indices
    if known.null_count:
        known = known.drop_null()
        indices = pc.index_in(values.dictionary_decode(), known)
    codes = indices.cast("int32").fill_null(-1) if indices.null_count else indices
    return codes.to_numpy(), known
