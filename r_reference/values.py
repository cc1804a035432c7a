"""Python values as R's, and back.

| Python | R |
|---|---|
| None | NULL; within a vector, NA |
| number, bool, str; a list or array of them | a vector (Python's ints become doubles, as R's literals are) |
| 2-D array | a matrix |
| dict; any other list | a list |
| Series, Categorical | a vector, factor, Date or POSIXct |
| pandas, Polars or Arrow table | a data frame |

Coming back, a vector is an array (a list, for text), a named one a Series, and one of length 1 a scalar
unless it is wrapped in `I()`. Integers and logicals with NA become floats.
"""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rbridge_trees.rlang.columns.reading import as_vector
from rbridge_trees.rlang.columns.table import Table, as_table
from rbridge_trees.rlang.columns.vectors import LARGEST_INTEGER, Vector
from rbridge_trees.rlang.serialization.streams import NA_INTEGER

# (R's type, cells, attributes), or None for NULL: all that the worker sees.
Packed = tuple[str, Any, dict[str, Any]] | None

_NA_REAL = np.uint64(0x7FF00000000007A2).view(np.float64)  # R tells NA from NaN by these bits.
_SCALARS = (numbers.Real, np.bool_, str, type(None))
_CLASSES = {
    "factor": ["factor"],
    "ordered": ["ordered", "factor"],
    "date": ["Date"],
    "time": ["POSIXct", "POSIXt"],
}


@dataclass(frozen=True, slots=True)
class RObject:
    """What R's `keep(x)` returns: x, serialised, for later calls to take as an input."""

    serialised: bytes = field(repr=False)


def pack(value: Any) -> Packed:
    """A Python value, ready for R."""
    if value is None:
        return None
    if isinstance(value, RObject):
        return "object", value.serialised, {}
    if isinstance(value, bytes):
        return "raw", value, {}
    if isinstance(value, _SCALARS):
        return _pack_scalars([value])
    if isinstance(value, Vector):
        return _pack_column(value)
    if isinstance(value, Mapping):
        return "list", [pack(item) for item in value.values()], {"names": _text(value)}
    if isinstance(value, list | tuple | range):
        if all(isinstance(item, _SCALARS) for item in value):
            return _pack_scalars(list(value))
        return "list", [pack(item) for item in value], {}
    if isinstance(value, np.ndarray):
        return _pack_array(value)
    if isinstance(value, pd.Series | pd.Categorical | pd.Index):
        return _pack_column(as_vector(value, "An input"))
    return _pack_frame(as_table(value))


def _text(cells: Any) -> Packed:
    texts = [None if cell is None else str(cell) for cell in cells]
    if any("\0" in text for text in texts if text):
        raise ValueError("R's text cannot hold a NUL character. Remove it from the data.")
    return "character", texts, {}


def _pack_scalars(cells: list[Any]) -> Packed:
    present = [cell for cell in cells if cell is not None]
    if any(isinstance(cell, str) for cell in present):
        return _text(cells)
    logical = bool(cells) and all(isinstance(cell, bool | np.bool_) for cell in present)
    return _pack_column(Vector("logical" if logical else "numeric", np.array(cells, np.float64)))


def _pack_array(array: NDArray[Any]) -> Packed:
    cells = array.ravel(order="F")
    kind = array.dtype.kind
    if kind in "iu" and np.all((cells > NA_INTEGER) & (cells < -NA_INTEGER)):
        packed: Any = "integer", cells.astype(np.int32), {}
    elif kind in "biuf":
        packed = _pack_column(Vector("logical" if kind == "b" else "numeric", cells.astype(np.float64)))
    else:
        packed = _pack_column(as_vector(cells, "An input"))
    if array.ndim > 1:
        packed[2]["dim"] = pack(np.array(array.shape))
    return packed


def _pack_column(column: Vector) -> Packed:
    kind, cells = column.kind, column.values
    attributes: dict[str, Any] = {"class": _text(_CLASSES[kind])} if kind in _CLASSES else {}
    if kind in ("character", "factor", "ordered"):
        codes = np.where(cells < 0, NA_INTEGER, cells + 1).astype(np.int32, copy=False)
        factor = "integer", codes, {"levels": _text(column.levels), "class": _text(["factor"])} | attributes
        # Text travels as codes, for speed. R spells it out, and so sorts the levels itself.
        return ("text", factor, {}) if kind == "character" else factor
    missing = np.isnan(cells)
    if kind == "logical" or (kind == "integer" and not (np.abs(cells) > LARGEST_INTEGER).any()):
        return kind, np.where(missing, NA_INTEGER, cells).astype(np.int32), {}
    return "double", np.where(missing, _NA_REAL, cells), attributes


def _pack_frame(frame: Table) -> Packed:
    row_names = np.array([NA_INTEGER, -frame.n_rows] if frame.n_rows else [], np.int32)  # R's short form.
    attributes: dict[str, Any] = {
        "names": _text(frame.names),
        "class": _text(["data.frame"]),
        "row.names": ("integer", row_names, {}),
    }
    return "list", [_pack_column(frame.vector(name)) for name in frame.names], attributes


def unpack(packed: Packed) -> Any:
    """An R value, as Python's."""
    if packed is None:
        return None
    kind, cells, attributes = packed
    if kind in ("object", "raw"):
        return RObject(cells) if kind == "object" else cells
    names, classes = _attribute(attributes, "names"), _attribute(attributes, "class") or ()
    if "data.frame" in classes:
        return pd.DataFrame(dict(enumerate(map(_unpack_cells, cells)))).set_axis(names, axis="columns")
    values = _unpack_cells(packed)
    if kind == "list":
        return values if names is None else dict(zip(names, values, strict=True))
    if "dim" in attributes:
        return np.asarray(values).reshape(_attribute(attributes, "dim"), order="F")
    if names is not None:
        return pd.Series(values, names)
    if len(values) == 1 and "AsIs" not in classes:
        return values[0].item() if isinstance(values[0], np.number | np.bool_) else values[0]
    return values


def _attribute(attributes: dict[str, Any], name: str) -> Any:
    return attributes[name][1] if name in attributes else None


def _unpack_cells(packed: Any) -> Any:
    kind, cells, attributes = packed
    if kind == "list":
        return [unpack(item) for item in cells]
    if kind == "character":
        return list(cells)
    classes = _attribute(attributes, "class") or ()
    missing = np.isnan(cells) if kind == "double" else cells == NA_INTEGER
    if "factor" in classes:
        codes, levels = np.where(missing, 0, cells) - 1, _attribute(attributes, "levels")
        return pd.Categorical.from_codes(codes, levels, ordered="ordered" in classes)
    if kind != "double" and not missing.any() and "Date" not in classes:
        return cells.astype(bool if kind == "logical" else np.int64)
    values = np.where(missing, np.nan, cells)  # R's NA is a signalling NaN, which makes NumPy warn.
    if "Date" in classes:
        return np.floor(values).astype("datetime64[D]")
    return np.round(values * 1e6).astype("datetime64[us]") if "POSIXct" in classes else values
