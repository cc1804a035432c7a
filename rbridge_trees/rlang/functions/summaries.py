"""R's summaries of a whole column, accumulated in R's order and precision."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..arithmetic.extended import Extended, extended
from ..columns.vectors import Vector
from .maths import common_kind
from .operators import MOMENTS, Floats, numbers, scalar


def _total(values: Floats | Extended) -> Extended:
    from ..arithmetic.sums import unrounded_sum

    return unrounded_sum(values)


def mean(values: Floats) -> Any:
    """R's `mean` of a vector, or of each column of a matrix."""
    first = _total(values) / len(values)
    refined = first + _total(extended(values) - first) / len(values)
    return np.where(np.isfinite(first.nearest), refined.nearest, first.nearest)[()]


def _median(values: Floats) -> float:
    if len(values) == 0:
        return np.nan
    middle = [(len(values) - 1) // 2, len(values) // 2]
    return mean(np.partition(values, middle)[middle])


def variance(values: Floats) -> Any:
    """R's `var` of a vector, or of each column of a matrix."""
    if len(values) < 2:
        return np.full(values.shape[1:], np.nan)[()]
    deviations = extended(values) - mean(values)
    return (_total(deviations * deviations) / (len(values) - 1)).nearest


_BY_NAME: dict[str, Callable[[Floats], Any]] = {
    "min": lambda values: values.min(initial=np.inf),
    "max": lambda values: values.max(initial=-np.inf),
    "sum": lambda values: _total(values).nearest,
    "mean": mean,
    "median": _median,
    "var": variance,
    "sd": lambda values: np.sqrt(variance(values)),
}


SUMMARIES = (*_BY_NAME, "quantile")  # The functions whose value depends on all the rows.


def _present(values: Floats, na_rm: Vector | None) -> Floats | None:
    """The values to summarise, or None if a missing one makes the answer missing."""
    missing = np.isnan(values)
    return None if missing.any() and not scalar(na_rm, "na.rm", False) else values[~missing]


def of(name: str, *vectors: Vector, na_rm: Vector | None = None) -> Vector:
    values = _present(np.concatenate([numbers(vector) for vector in vectors]), na_rm)
    kind = common_kind(*vectors)
    if kind not in MOMENTS or name in ("var", "sd", "sum"):
        kind = "numeric"
    return Vector(kind, np.array([np.nan if values is None else _BY_NAME[name](values)], np.float64))


def quantile(x: Vector, probs: Vector | None = None, na_rm: Vector | None = None) -> Vector:
    values = _present(numbers(x), na_rm)
    if values is None:
        raise ValueError("the column has missing values. Add na.rm = TRUE.")
    shares = np.linspace(0, 1, 5) if probs is None else numbers(probs)
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError("probs must lie between 0 and 1.")
    return Vector(x.kind if x.kind in MOMENTS else "numeric", quantiles(values, shares))


def quantiles(values: Floats, probs: Floats) -> Floats:
    """R's default quantiles, type 7, with its arithmetic: NumPy's rounds differently."""
    values = np.sort(values) if len(values) else np.array([np.nan])
    places = 1 + (len(values) - 1) * probs
    low, high = values[np.floor(places).astype(int) - 1], values[np.ceil(places).astype(int) - 1]
    part = places - np.floor(places)
    return np.where(low == high, low, (1 - part) * low + part * high)


def scaling(x: Vector, center: Vector | None = None, scale: Vector | None = None) -> tuple[float, float]:
    """What `scale` subtracts, and what it then divides by."""
    values = numbers(x)[~x.missing()]
    centre = _choice(center, "center", float((_total(values) / len(values)).nearest), 0.0)
    deviations = values - centre
    spread = np.sqrt(_total(deviations * deviations).nearest / max(1, len(values) - 1))
    return centre, _choice(scale, "scale", float(spread), 1.0)


def _choice(option: Vector | None, name: str, if_true: float, if_false: float) -> float:
    if option is None or option.kind == "logical":
        return if_true if scalar(option, name, True) else if_false
    if len(option) != 1:
        raise ValueError(f"{name} must be a single number, TRUE or FALSE.")
    return float(numbers(option)[0])


def scale(x: Vector, center: Vector | None = None, scale: Vector | None = None) -> Vector:
    centre, spread = scaling(x, center, scale)
    return Vector("numeric", (numbers(x) - centre) / spread)
