"""The groups within which rows are drawn."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...rlang.columns.vectors import Vector
from ...rlang.functions.categories import cut
from ...rlang.functions.summaries import quantiles
from ...runtime.arguments import number

Rows = NDArray[np.intp]  # Positions, from 0.


def rows_by_code(codes: NDArray[Any]) -> list[Rows]:
    """The rows of each code that occurs, by rising code and in the data's order."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def other_rows(rows: Rows, n: int) -> Rows:
    is_other = np.ones(n, bool)
    is_other[rows] = False
    return np.flatnonzero(is_other)


def quantile_bins(values: NDArray[np.float64], probs: NDArray[np.float64]) -> Vector:
    """R's `cut` at the distinct quantiles, both ends included. A constant column is one bin."""
    edges = np.unique(quantiles(values[~np.isnan(values)], probs))
    edges = np.append(edges, np.inf) if len(edges) == 1 else edges
    true = Vector("logical", np.ones(1))
    return cut(Vector("numeric", values), Vector("numeric", edges), include_lowest=true)


def resample_count(name: str, value: Any) -> int:
    return int(number(name, value, 1, 100_000))


def numbered(stem: str, count: int) -> list[str]:
    """Fold01 to Fold10, say: padded so that they sort."""
    return [f"{stem}{at:0{len(str(count))}}" for at in range(1, count + 1)]
