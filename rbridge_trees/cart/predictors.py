"""The predictors as the kernels take them, sorted once and shared by every tree of a fit."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..rlang.formulas.terms import Variable
from ..runtime.compiling import MIXER, kernel, read_only
from ..runtime.threads import map_on_threads
from .columns import Columns
from .sorting import keep_present, sort_all, sort_present

LIST_FACTS = np.dtype(
    [
        ("length", np.int64),  # Of the list at the root.
        ("n_levels", np.int64),  # 0 for a number.
        ("cost", np.float64),  # What its improvements are divided by.
        ("is_sorted", np.bool_),  # True for a number or an ordered factor.
        ("has_ties", np.bool_),  # False only if all the values differ.
        ("has_missing", np.bool_),
    ],
    align=True,
)


class Predictors(NamedTuple):
    """Each predictor has a list, which a node's children inherit in order.

    A number's list is sorted: it holds its non-missing rows. A factor's holds each row's level, with
    `n_levels` for missing. After these comes the list of row numbers and then, if the first predictor is
    a number with missing values, its list with every row in it.
    """

    x: Columns  # NaN where missing or infinite.
    lists: NDArray[np.uint32]  # A row for each list.
    about: NDArray[Any]  # Of LIST_FACTS, for each list.
    summing_list: int  # The list in whose order a node's weight, value and risk are summed.


class Sorter:
    """Makes each predictor's list when it is first wanted. Threads may share it."""

    def __init__(
        self,
        variables: Sequence[Variable],
        columns: Sequence[NDArray[Any]],
        cost: Sequence[float] | None,
        ties_as_r: bool = True,
    ) -> None:
        p, n = len(columns), len(columns[0])
        self._variables, self._x, self._cost = variables, list(columns), cost or [1.0] * p
        self._ties_as_r = ties_as_r
        self._locks, self._is_done = [threading.Lock() for _ in range(p)], [False] * p
        self._about = np.zeros(p + 2, LIST_FACTS)
        self._about[p:] = [(n, 0, 1.0, False, False, False), (n, 0, 1.0, True, True, False)]
        self._addresses, self._lists = np.zeros(p, np.int64), np.empty((p + 2, n), np.uint32)
        self.data_order = self._lists[p]
        self.data_order[:] = np.arange(n, dtype=np.uint32)

    def so_far(self) -> Predictors:
        """Only the lists that have been made may be read, and only while this sorter lives."""
        p, first = len(self._x), self._about[0]
        summing_list = p if not first["is_sorted"] else p + 1 if first["has_missing"] else 0
        count = max(p, summing_list) + 1
        return Predictors(self._addresses, self._lists[:count], self._about[:count], summing_list)

    def all(self, threads: int) -> Predictors:
        if not all(self._is_done):
            map_on_threads(self.list_of, range(len(self._x)), threads, label="Sorting", brief=True)
        return self.so_far()

    def summing_order(self) -> NDArray[np.uint32]:
        """All the rows, in the order in which R sums a node's weight, value and risk."""
        if self._variables[0].has_levels and self._variables[0].kind != "ordered":
            return self.data_order
        self.list_of(0)
        return self._lists[self.so_far().summing_list]

    def list_of(self, j: int) -> NDArray[np.uint32]:
        with self._locks[j]:
            if not self._is_done[j]:
                self._about[j] = self._make_list(j)
                self._addresses[j], self._is_done[j] = self._x[j].ctypes.data, True
        return self._lists[j, : self._about["length"][j]]

    def _make_list(self, j: int) -> tuple[Any, ...]:
        variable, x, lists, price = self._variables[j], self._x[j], self._lists, self._cost[j]
        n, n_levels = len(x), len(variable.levels)
        if variable.has_levels:
            codes, x = np.require(x, np.int32, ["C", "W"]), np.empty(n)
            _read_levels(codes, n_levels, variable.kind == "ordered", x, lists[j])
        present, infinite = _survey(x := read_only(x))
        self._x[j] = x = read_only(np.where(np.isinf(x), np.nan, x)) if infinite else x
        if variable.has_levels and variable.kind != "ordered":
            return n, n_levels, price, False, True, present < n
        if j == 0 and present < n:
            sort_all(x, lists[-1])
            present, has_ties = keep_present(x, lists[-1], lists[j]), True
        else:
            present, has_ties = sort_present(x, present, lists[j], self._ties_as_r)
        return present, 0, price, True, has_ties, present < n


def checksums(columns: Sequence[NDArray[Any]]) -> tuple[int, ...]:
    """They show whether the caller has since changed a column."""
    return tuple([_checksum(read_only(column, None).view(np.uint32)) for column in columns])


@kernel
def _read_levels(
    codes: NDArray[np.int32], n_levels: int, ordered: bool, x: NDArray[Any], levels: NDArray[Any]
) -> None:
    """An ordered factor is fitted as the number of its level, from 1."""
    for row in range(len(codes)):
        x[row] = codes[row] + ordered if codes[row] >= 0 else np.nan
        levels[row] = codes[row] if codes[row] >= 0 else n_levels


@kernel
def _survey(x: NDArray[np.float64]) -> tuple[int, int]:
    """How many values are finite, and how many infinite."""
    finite = infinite = 0
    for row in range(len(x)):
        finite += abs(x[row]) < np.inf
        infinite += abs(x[row]) == np.inf
    return finite, infinite


@kernel
def _checksum(words: NDArray[np.uint32]) -> Any:
    """Of the words and their order."""
    checksum = np.uint64(0)
    for i in range(len(words)):
        bits = (np.uint64(words[i]) + np.uint64(i) * MIXER) * MIXER
        bits = (bits ^ (bits >> np.uint64(32))) * MIXER
        checksum += bits ^ (bits >> np.uint64(32))
    return checksum
