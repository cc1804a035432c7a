"""A data frame in an .rds or .RData file. Nothing in the file is run."""

from __future__ import annotations

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ..rlang.columns.vectors import SECONDS_PER_DAY
from ..rlang.serialization.parsing import Type, parse_r_file
from ..rlang.serialization.values import RValue
from ..runtime.damage import Damaged, require
from .dialect import Dialect
from .source import Coding, Source


class RData(Source):
    typed = True

    def __init__(self, path: Path, name: str, dialect: Dialect) -> None:
        try:
            with path.open("rb") as file:
                parsed = parse_r_file(file)[0]
        except Damaged as error:
            raise OSError(error) from None
        except ValueError as error:  # The rest of its message is advice about models.
            raise ValueError(f"Cannot read {name}. {str(error).partition('. ')[0]}.") from None
        frame = _chosen(RValue(parsed, name), dialect.name)
        labels = frame.row_names()
        columns, count = frame.items(), 0 if labels is None else len(labels)
        self.name, self.header = name, [title for title, _ in columns]
        arrays = [_cells(column, count) for _, column in columns]
        self.variable_labels = {at: _label(column) for at, (_, column) in enumerate(columns)}
        self.codings = {at: _coding(x) for at, (_, x) in enumerate(columns) if x.inherits("haven_labelled")}
        if labels is not None and not np.array_equal(labels, np.arange(1, count + 1)):
            self.index, self.row_labels = pd.Index(labels[: dialect.rows]), [len(arrays)]
            self.header, arrays = [*self.header, ""], [*arrays, pa.array(labels)]
        self.cells = pa.table(arrays, self.header)[: dialect.rows]


def _chosen(top: RValue, wanted: str | None) -> RValue:
    """The file's data frame, or one of those in its workspace or list."""
    if top.inherits("data.frame") and wanted is None:
        return top
    objects = {"": top} if top.attribute("class") else top.named
    frames = {name: value for name, value in objects.items() if value.inherits("data.frame")}
    if wanted in frames or (wanted is None and len(frames) == 1):
        return frames[wanted or next(iter(frames))]
    if frames:
        choice = f"Give --data-object (name=), one of {sorted(frames)}"
        problem = "several data frames" if wanted is None else f"no data frame called {wanted!r}"
        raise ValueError(f"{top.place} holds {problem}. {'Leave out the name' if '' in frames else choice}.")
    classes = sorted({name for value in objects.values() for name in value.attribute("class").texts()[:1]})
    raise ValueError(
        f"{top.place} holds no data frame{f', but an object of class {classes[0]}' if classes else ''}. "
        "Give a model as MODEL, --r-model or to read_rds(). In R, save other data with as.data.frame()."
    )


def _cells(column: RValue, count: int) -> pa.Array:
    if column.has_numbers and len(column) == count:
        return _numbers(column)
    if column.type is Type.STR and len(column) == count:
        try:
            return pa.array(column.cells(), pa.string())
        except UnicodeError:
            raise ValueError(
                f"{column.place} is in an unknown encoding. In R, mend it with iconv()."
            ) from None
    warnings.warn(f"{column.place} is not a plain vector, and is read as empty lists.", stacklevel=2)
    return pa.array([[]] * count, pa.list_(pa.string()))  # No tree takes these.


def _numbers(column: RValue) -> pa.Array:
    """A difftime stays in its own units, which is how R's trees count it."""
    values = column.numbers()
    if column.inherits("integer64"):  # Its doubles' bits are integers.
        whole = column._vector(np.ndarray).view(np.int64)
        return pa.array(whole, mask=whole == np.iinfo(np.int64).min)
    if column.inherits("factor"):
        levels = pa.array(column.attribute("levels").levels(), pa.string())
        codes = pa.array(values - 1, from_pandas=True).cast(pa.int32())
        require(not ((values < 1) | (values > len(levels))).any(), f"{column.place} has an unknown level")
        return pa.DictionaryArray.from_arrays(codes, levels, ordered=column.inherits("ordered"))
    if column.inherits("Date") or column.inherits("POSIXct"):
        if np.isinf(values).any():
            raise ValueError(f"{column.place} has an infinite date. In R, make it NA.")
        if column.inherits("Date") and not (np.floor(values) < values).any():
            return pa.array(values, from_pandas=True).cast(pa.int32()).cast(pa.date32())
        ticks = np.rint(values * (SECONDS_PER_DAY if column.inherits("Date") else 1) * 1e6)
        return pa.array(ticks, from_pandas=True).cast(pa.int64()).cast(pa.timestamp("us"))
    to = {Type.LGL: pa.bool_(), Type.INT: pa.int64()}.get(column.type, pa.float64())
    return pa.array(values, from_pandas=True).cast(to)


def _label(column: RValue) -> str:
    label = column.attribute("label")
    return label.texts(na="")[0] if label.type is Type.STR and len(label) == 1 else ""


def _coding(column: RValue) -> Coding:
    def codes(name: str) -> tuple[str, ...] | tuple[float, ...]:
        values = column.attribute(name)
        return values.texts(na="") if column.type is Type.STR else values.number_tuple()

    labels = dict(zip(codes("labels"), column.attribute("labels").attribute("names").texts(), strict=False))
    ranges = [(ends[0], ends[-1]) for ends in [codes("na_range")] if ends]
    return Coding(labels, [*ranges, *((code, code) for code in codes("na_values"))])
