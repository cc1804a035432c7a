"""R's arithmetic, comparisons and logic on vectors, and the coercions that they share."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..arithmetic.extended import Floats, extended
from ..columns.factors import as_factor, positions_in
from ..columns.vectors import DESCRIPTIONS, LARGEST_INTEGER, SECONDS_PER_DAY, Kind, Vector, per_level
from ..text.collation import collation_ranks

_DECIMAL = re.compile(
    r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity)", re.IGNORECASE
)
_HEXADECIMAL = re.compile(r"[-+]?0x[0-9a-f]{1,200}", re.IGNORECASE)
_MOMENT = re.compile(r"\s*(\d{4})[-/](\d\d?)[-/](\d\d?)(?: +(\d\d?):(\d\d?)(?::(\d\d?(?:\.\d+)?))?)?")
WHOLE: tuple[Kind, ...] = ("integer", "logical")
MOMENTS: tuple[Kind, ...] = ("date", "time")


def numbers(vector: Vector, *, codes: bool = False) -> Floats:
    """A vector's numbers; with `codes`, a factor's level numbers from 1."""
    if not vector.has_levels:
        return vector.values
    if codes or vector.missing().all():
        return per_level(vector.values, np.arange(1, len(vector.levels) + 1))
    raise TypeError(f"it needs numbers, not {DESCRIPTIONS[vector.kind]}. Convert the column first.")


def scalar(vector: Vector | None, name: str, default: float) -> float:
    if vector is None:
        return default
    if len(vector) != 1 or vector.has_levels or not np.isfinite(vector.values[0]):
        raise ValueError(f"{name} must be a single number, TRUE or FALSE.")
    return float(vector.values[0])


def common_length(*vectors: Vector) -> int:
    """Single values are repeated. R would also recycle longer ones, which in a formula is a slip."""
    lengths = {len(vector) for vector in vectors} - {1}
    if len(lengths) > 1:
        shown = " and ".join(map(str, sorted(lengths)))
        raise ValueError(f"its parts have {shown} values. To test for one of several values, use %in%.")
    return lengths.pop() if lengths else 1


def read_number(text: str) -> float:
    """R's `as.numeric` of one text: NaN unless it is a number."""
    text = text.strip()
    if _HEXADECIMAL.fullmatch(text):
        return float.fromhex(text)
    return float(text) if _DECIMAL.fullmatch(text) else np.nan


def read_moments(text: Vector, kind: Kind) -> Vector:
    """Text such as 2024-01-31 or 2024/01/31 12:30, as dates or as times in UTC."""
    values = []
    for level in text.levels:
        if not (match := _MOMENT.match(level)):
            raise ValueError(f"{level!r} is not a date. Write it as 2024-01-31.")
        year, month, day, hour, minute, second = (float(part or 0) for part in match.groups())
        days = pd.Timestamp(int(year), int(month), int(day)).timestamp() / SECONDS_PER_DAY
        values.append(days if kind == "date" else days * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second)
    return Vector(kind, per_level(text.values, values))


def _power(x: Floats, y: Floats) -> Floats:
    if len(y) == 1 and y[0] == 2:
        return x * x
    from ..arithmetic.libm import power

    return power(x, y)


def _remainder(x: Floats, y: Floats) -> Floats:
    """R corrects the rounded quotient in extended precision, so 1 %% 0.1 is not C's `fmod`."""
    rest = extended(x) - extended(y) * np.floor(x / y)
    rest -= (rest / y).floor() * y
    return np.where((np.abs(y) > 2**63) & (np.abs(x) <= np.abs(y)), np.mod(x, y), rest.nearest)


def _quotient(x: Floats, y: Floats) -> Floats:
    ratio = x / y
    rest = extended(x) - extended(y) * np.floor(ratio)
    whole = ((rest / y).floor() + np.floor(ratio)).nearest
    return np.where(np.abs(ratio) < 1, np.floor_divide(x, y), np.where(np.abs(ratio) <= 2**63, whole, ratio))


ARITHMETIC: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": _power,
    "%%": _remainder,
    "%/%": _quotient,
}
COMPARISONS: dict[str, np.ufunc] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def arithmetic(sign: str, x: Vector, y: Vector | None = None) -> Vector:
    if y is None:
        return Vector("integer" if x.kind in WHOLE else "numeric", -numbers(x) if sign == "-" else numbers(x))
    common_length(x, y)
    if x.kind in MOMENTS or y.kind in MOMENTS:
        return _moment_arithmetic(sign, x, y)
    values = ARITHMETIC[sign](numbers(x), numbers(y))
    if x.kind not in WHOLE or y.kind not in WHOLE or sign in "/^":
        return Vector("numeric", values)
    values[np.isinf(values)] = np.nan
    return Vector("numeric" if (np.abs(values) > LARGEST_INTEGER).any() else "integer", values)


def _moment_arithmetic(sign: str, x: Vector, y: Vector) -> Vector:
    """A date or time moves by days or seconds. The gap between two is in those units too."""
    both_moments = x.kind in MOMENTS and y.kind in MOMENTS
    if not ((sign == "+" and not both_moments) or (sign == "-" and x.kind in MOMENTS)):
        raise TypeError("dates and times can only be shifted or subtracted. Use as.numeric() first.")
    if both_moments:
        return Vector("numeric", np.subtract(*_comparable(x, y, by_order=True)))
    return Vector(x.kind if x.kind in MOMENTS else y.kind, ARITHMETIC[sign](numbers(x), numbers(y)))


def compare(sign: str, x: Vector, y: Vector) -> Vector:
    common_length(x, y)
    left, right = _comparable(x, y, by_order=sign not in ("==", "!="))
    is_missing = np.isnan(left) | np.isnan(right)
    return Vector("logical", np.where(is_missing, np.nan, COMPARISONS[sign](left, right)))


def _comparable(x: Vector, y: Vector, by_order: bool) -> tuple[Floats, Floats]:
    """Numbers that compare as the two vectors do."""
    if x.kind in MOMENTS and y.has_levels:
        y = read_moments(y, x.kind)
    elif y.kind in MOMENTS and x.has_levels:
        x = read_moments(x, y.kind)
    if {x.kind, y.kind} == set(MOMENTS):
        x, y = (Vector("time", v.values * SECONDS_PER_DAY) if v.kind == "date" else v for v in (x, y))
    if not x.has_levels and not y.has_levels:
        return x.values, y.values
    if by_order and "factor" in (x.kind, y.kind):
        raise TypeError("these categories have no order. Use ordered(), or %in%.")
    left, right = as_factor(x), as_factor(y)
    levels = left.levels + right.levels
    if by_order and "ordered" in (x.kind, y.kind):
        ranks = positions_in(x.levels if x.kind == "ordered" else y.levels, levels)
        if -1 in ranks:
            raise ValueError(f"{levels[ranks.index(-1)]!r} is not one of the levels.")
    else:
        ranks = collation_ranks(levels) if by_order else positions_in(levels, levels)
    return per_level(left.values, ranks), per_level(right.values, ranks[len(left.levels) :])


def truth(vector: Vector) -> Floats:
    """1 where a number is not zero, 0 where it is, and NaN where it is missing."""
    return np.abs(np.sign(numbers(vector)))


def negate(x: Vector) -> Vector:
    return Vector("logical", 1 - truth(x))


def both(x: Vector, y: Vector) -> Vector:
    common_length(x, y)
    left, right = truth(x), truth(y)
    return Vector("logical", np.where((left == 0) | (right == 0), 0.0, left * right))


def either(x: Vector, y: Vector) -> Vector:
    return negate(both(negate(x), negate(y)))
