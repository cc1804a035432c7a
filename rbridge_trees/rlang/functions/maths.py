"""R's mathematical functions on vectors."""

from __future__ import annotations

import functools
import math

import numpy as np
import pandas as pd

from ..columns.vectors import Kind, Vector, per_level
from ..text import formats
from .operators import MOMENTS, WHOLE, Floats, common_length, numbers, scalar

# IEEE arithmetic fixes these results, so NumPy's are R's.
_EXACT = {
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sign": np.sign,
    "floor": np.floor,
    "ceiling": np.ceil,
    "trunc": np.trunc,
}
_TRIGONOMETRIC = ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh")
ELEMENTWISE = (*_EXACT, "log2", "log10", "log1p", "exp", "expm1", *_TRIGONOMETRIC)


def elementwise(name: str, x: Vector) -> Vector:
    if name in _EXACT:
        return Vector("integer" if name == "abs" and x.kind in WHOLE else "numeric", _EXACT[name](numbers(x)))
    return Vector("numeric", _from_c(name, numbers(x)))


def _from_c(name: str, values: Floats) -> Floats:
    from ..arithmetic.libm import apply

    return apply(name, values)


def log(x: Vector, base: Vector | None = None) -> Vector:
    if base is None:
        return elementwise("log", x)
    common_length(x, base)
    values, bases = numbers(x), numbers(base)
    logs = _from_c("log", values) / _from_c("log", bases)
    for special in (2, 10):
        if (bases == special).any():
            logs = np.where(bases == special, _from_c(f"log{special}", values), logs)
    return Vector("numeric", logs)


def round_to(x: Vector, digits: Vector | None = None) -> Vector:
    places = math.floor(min(max(scalar(digits, "digits", 0), -308), 308) + 0.5)
    return Vector(x.kind if x.kind in MOMENTS else "numeric", formats.round_each(numbers(x), places))


def signif(x: Vector, digits: Vector | None = None) -> Vector:
    codes, distinct = pd.factorize(numbers(x))
    kept = round(scalar(digits, "digits", 6))
    return Vector("numeric", per_level(codes, [formats.signif(value, kept) for value in distinct.tolist()]))


def common_kind(*vectors: Vector) -> Kind:
    """The kind that holds all these vectors' numbers."""
    kinds = {vector.kind for vector in vectors}
    if kinds >= set(MOMENTS):
        raise TypeError("it mixes dates with times. Use as.Date() on the times.")
    order: tuple[Kind, ...] = (*MOMENTS, "numeric", "integer")
    return next((kind for kind in order if kind in kinds), "logical")


def parallel(strict: np.ufunc, skipping: np.ufunc, *vectors: Vector, na_rm: Vector | None = None) -> Vector:
    """`pmin` and `pmax`, from the functions that keep and that skip missing values."""
    common_length(*vectors)
    choose = skipping if scalar(na_rm, "na.rm", False) else strict
    values = functools.reduce(choose, map(numbers, vectors))
    kind = common_kind(*vectors)
    return Vector("integer" if kind == "logical" else kind, values)
