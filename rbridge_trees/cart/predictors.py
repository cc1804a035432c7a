"""The predictors as the kernels take them, sorted once and shared by every tree of a fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..rlang.compiling import kernel, unsigned
from ..rlang.terms import Variable
from ..rlang.threads import map_on_threads
from .sorting import keep_present, sort_all, sort_present

LIST = np.dtype(
    [
        ("length", np.int64),
        ("n_levels", np.int64),  # 0 for a number.
        ("cost", np.float64),
        ("is_sorted", np.bool_),
        ("has_ties", np.bool_),
        ("has_missing", np.bool_),
        ("checksum", np.uint64),
    ],
    align=True,
)


class Predictors(NamedTuple):
    """Each predictor has a list, which a node's children inherit in order.

    A number's list is sorted: it holds its non-missing rows. A factor's holds each row's level, with
    `n_levels` for missing. After these comes the list of row numbers and then, if the first predictor is
    a number with missing values, its list with every row in it.
    """

    x: NDArray[np.float64]  # [predictor, row]; NaN where missing or infinite.
    lists: NDArray[np.uint32]
    about: NDArray[Any]  # Of LIST.
    figures_list: int  # The list in whose order a node's own figures are summed.


def prepare_predictors(
    variables: Sequence[Variable], columns: Sequence[NDArray[Any]], cost: Sequence[float] | None, threads: int
) -> Predictors:
    p, n = len(columns), len(columns[0])
    x, lists = np.empty((p, n)), np.empty((p + 2, n), np.uint32)
    lists[p] = np.arange(n, dtype=np.uint32)

    def prepare(j: int) -> tuple[Any, ...]:
        variable, n_levels = variables[j], len(variables[j].levels)
        if variable.has_levels:
            codes = np.require(columns[j], np.int32, ["C", "W"])
            _read_levels(codes, n_levels, variable.kind == "ordered", x[j], lists[j])
        else:
            x[j] = columns[j]
        present, checksum = _blank_infinities(x[j])
        price = 1.0 if cost is None else cost[j]
        if variable.has_levels and variable.kind != "ordered":
            return n, n_levels, price, False, True, present < n, checksum
        if j == 0 and present < n:
            sort_all(x[j], lists[p + 1])
            keep_present(x[j], lists[p + 1], lists[j])
            has_ties = True
        else:
            has_ties = sort_present(x[j], present, lists[j])
        return present, 0, price, True, has_ties, present < n, checksum

    about = map_on_threads(prepare, range(p), threads, label="Sorting")
    about.append((n, 0, 1.0, False, False, False, 0))
    first_length, _, _, first_is_sorted, *_ = about[0]
    figures_list = p if not first_is_sorted else 0 if first_length == n else p + 1
    if figures_list > p:
        about.append((n, 0, 1.0, True, True, False, 0))
    return Predictors(x, lists[: len(about)], np.array(about, LIST), figures_list)


@kernel
def _read_levels(
    codes: NDArray[np.int32], n_levels: int, ordered: bool, x: NDArray[Any], levels: NDArray[Any]
) -> None:
    """An ordered factor is fitted as the number of its level, from 1."""
    for row in range(len(codes)):
        x[row] = codes[row] + ordered if codes[row] >= 0 else np.nan
        levels[row] = codes[row] if codes[row] >= 0 else n_levels


@kernel
def _blank_infinities(x: NDArray[np.float64]) -> tuple[int, int]:
    """Returns how many values are left, and a checksum of them."""
    present, checksum = 0, unsigned(0)
    for row in range(len(x)):
        finite = abs(x[row]) < np.inf
        x[row] = x[row] if finite else np.nan
        present += finite
        checksum += unsigned(np.float64(x[row]).view(np.uint64)) ^ unsigned(row)
    return present, checksum
