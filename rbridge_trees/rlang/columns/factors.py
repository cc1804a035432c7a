"""Levels: how R spells values, and how it makes factors of them."""

from __future__ import annotations

import datetime as dt
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..text.collation import collation_order
from ..text.formats import as_character
from .vectors import LARGEST_INTEGER, Kind, Vector, recode

_EPOCH = dt.datetime(1970, 1, 1)
_ROWS_WORTH_BYTES = 10_000
_NO_NUMBER = 32  # The byte for missing. Each smaller one costs a search of the column.


def spell(label: Any) -> str:
    """R's `as.character` of one value. Times are spelled in UTC."""
    if isinstance(label, str):
        return label
    if isinstance(label, bool | np.bool_):
        return "TRUE" if label else "FALSE"
    if isinstance(label, numbers.Integral):
        return str(label)
    if isinstance(label, numbers.Real):
        return as_character(float(label))
    if isinstance(label, dt.datetime):
        moment = label.astimezone(dt.UTC) if label.tzinfo else label
        text = moment.replace(tzinfo=None).isoformat(" ", "microseconds")
        return text.rstrip("0").removesuffix(".").removesuffix(" 00:00:00")
    return str(label)


def text_vector(codes: NDArray[Any], texts: Sequence[str]) -> Vector:
    """Text, from codes into its distinct values in any order."""
    order = collation_order(texts)
    ranks = [0] * len(order)
    for rank, position in enumerate(order):
        ranks[position] = rank
    levels = tuple([texts[position] for position in order])
    return Vector("character", recode(codes, ranks), levels, levels)


def text_of(texts: Sequence[str | None]) -> Vector:
    """Text, from a short list of values."""
    distinct: dict[str, int] = {}
    codes = [-1 if text is None else distinct.setdefault(text, len(distinct)) for text in texts]
    return text_vector(np.array(codes, np.int32), list(distinct))


def factor_vector(
    kind: Kind, codes: NDArray[Any], labels: Sequence[Any], levels: Sequence[str] | None = None
) -> Vector:
    """A factor with its levels in the labels' order. Labels that R spells alike share one level."""
    if levels is None:
        levels = [spell(label) for label in labels]
    if len(set(levels)) == len(levels):
        return Vector(kind, codes.astype(np.int32, copy=False), tuple(levels), tuple(labels))
    merged: dict[str, Any] = {}
    for level, label in zip(levels, labels, strict=True):
        merged.setdefault(level, label)
    return Vector(kind, recode(codes, positions_in(list(merged), levels)), tuple(merged), (*merged.values(),))


def as_factor(vector: Vector) -> Vector:
    """R's `as.factor`. Its labels are the user's own kind of value: int, float, bool, date or time."""
    if vector.has_levels:
        kind: Kind = "factor" if vector.kind == "character" else vector.kind
        return Vector(kind, vector.values, vector.levels, vector.labels)
    codes, distinct = _small_whole_codes(vector.values) or pd.factorize(vector.values, sort=True)
    # R holds whole numbers past 32 bits as doubles, and spells them so.
    as_doubles = vector.kind == "integer" and np.abs(distinct).max(initial=0) > LARGEST_INTEGER
    levels = [as_character(value) for value in distinct.tolist()] if as_doubles else None
    return factor_vector("factor", codes, _labels(vector.kind, distinct.tolist()), levels)


def _small_whole_codes(values: NDArray[np.float64]) -> tuple[NDArray[np.int8], NDArray[np.float64]] | None:
    """`pd.factorize` without hashing, for a long column of flags or small whole numbers."""
    if (
        len(values) < _ROWS_WORTH_BYTES
        or not 0 <= np.fmin.reduce(values) <= np.fmax.reduce(values) < _NO_NUMBER
    ):
        return None
    filled = np.fmin(values, _NO_NUMBER)
    if not np.array_equal(small := filled.astype(np.int8), filled):
        return None
    text = small.tobytes()
    distinct = bytes([number for number in range(_NO_NUMBER) if number in text])
    table = bytes.maketrans(distinct + bytes([_NO_NUMBER]), bytes([*range(len(distinct)), 255]))
    return np.frombuffer(text.translate(table), np.int8), np.array(list(distinct), np.float64)


def as_text(vector: Vector) -> Vector:
    """R's `as.character`."""
    if vector.kind == "character":
        return vector
    factor = as_factor(vector).without_unused_levels()
    return text_vector(factor.values, factor.levels)


def python_values(vector: Vector) -> list[Any]:
    """Each element as a Python value, or None."""
    factor = as_factor(vector)
    return [None if code < 0 else factor.labels[code] for code in factor.values.tolist()]


def positions_in(known: Sequence[Any], wanted: Sequence[Any], absent: int = -1) -> list[int]:
    """R's `match`, from 0, among distinct values."""
    position = {value: index for index, value in enumerate(known)}
    return [position.get(value, absent) for value in wanted]


def _labels(kind: Kind, values: list[float]) -> list[Any]:
    if kind == "date":
        return [_EPOCH.date() + dt.timedelta(days=value) for value in values]
    if kind == "time":
        return [_EPOCH + dt.timedelta(seconds=value) for value in values]
    convert = {"integer": int, "logical": bool}.get(kind, float)
    return [convert(value) for value in values]
