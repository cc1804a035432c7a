"""The first step of a fit: from a model frame to a checked problem, on which any number of trees can grow."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..rlang.columns.sparse import SparseColumns
from ..rlang.formulas.model_frame import ModelFrame
from ..rlang.formulas.terms import Terms
from ..runtime.threads import thread_count
from .arguments import checked_cost, checked_weights, complete_rows, subset_levels
from .methods.choice import choose_response
from .methods.interface import Response
from .predictors import Sorter

_SMALL_CELLS = 4000  # A fit of no more is over before a thread would start,
_FEW_LEVELS = 12  # unless it tries all subsets of more levels than this.
_BRIEF_CELLS = 10_000_000  # Times the classes. With no more, one of R's trees takes a second or two at most.
_MOST_CELLS_AT_ONCE = 500_000_000  # Each thread has its own lists, at four bytes a cell.


class _Origin(NamedTuple):
    """What a problem was prepared from. The frame has only the rows that `na_action` kept."""

    frame: ModelFrame
    method: Any
    parms: Any


@dataclass(frozen=True, eq=False)
class Problem:
    """The rows to fit, set up for one method."""

    terms: Terms
    index: pd.Index
    response: Response
    columns: tuple[NDArray[Any], ...]  # Each predictor's numbers or level codes.
    cost: tuple[float, ...] | None = None
    n_jobs: int | None = None
    kept: NDArray[np.bool_] | None = None  # Among the rows that `na_action` saw, if it dropped any.
    padded_index: pd.Index | None = None  # Those rows' index, after `na_exclude`.
    origin: _Origin | None = None
    sparse: SparseColumns | None = None  # If set, `columns` has only the first, which orders R's sums.
    ties_as_r: bool = True  # Whether equal values are sorted into R's order, which is slower.

    @cached_property
    def threads(self) -> int:
        """0 runs a small job in the caller's thread. A long one runs apart, so that Ctrl-C is heard."""
        if self.sparse:  # Its trees grow mostly in Python, so more threads would only add memory.
            return 1
        threads, cells = thread_count(self.n_jobs), len(self.index) * len(self.columns)
        if self.response.name == "user":  # A user's functions need not be safe to call from several threads.
            return 1
        if self.is_brief and cells <= _SMALL_CELLS:
            return 0
        return threads if self.n_jobs else min(threads, max(2, _MOST_CELLS_AT_ONCE // cells))

    @cached_property
    def is_brief(self) -> bool:
        """Whether Ctrl-C can wait for a tree to be done."""
        levels = subset_levels(self.terms.predictors, self.columns, self.response).values()
        is_small = len(self.index) * len(self.columns) * self.response.n_channels <= _BRIEF_CELLS
        return is_small and max(levels, default=0) <= _FEW_LEVELS and self.response.name != "user"

    @property
    def sorter(self) -> Sorter:
        """Shared by all the problem's trees. `cached_property` could give two threads one each."""
        if "_sorter" not in (kept := vars(self)):
            kept.setdefault("_sorter", Sorter(self.terms.predictors, self.columns, self.cost, self.ties_as_r))
        return kept["_sorter"]

    def take(self, rows: NDArray[np.integer]) -> Problem:
        """The problem of these rows alone, with their own priors and their own order among equal values."""
        if self.origin is None:
            raise ValueError("Only a problem from prepare() can be resampled.")
        frame, method, parms = self.origin
        return prepare(frame.take(rows), method, parms, self.cost, "na_pass", self.n_jobs)


def prepare(
    frame: ModelFrame,
    method: Any = None,
    parms: Any = None,
    cost: Any = None,
    na_action: str = "na_rpart",
    n_jobs: int | None = None,
) -> Problem:
    """Drop incomplete rows, and check the rest. The frame's `per_row` may hold `weights`."""
    kept = complete_rows(frame, na_action)
    used = frame if kept is None else frame.take(kept)
    response, terms = choose_response(used, method, parms, checked_weights(used))
    sparse = used.predictors if isinstance(used.predictors, SparseColumns) else None
    return Problem(
        terms=terms,
        index=used.index,
        response=response,
        columns=tuple([vector.values for vector in (sparse[:1] if sparse else used.predictors)]),
        cost=checked_cost(cost, terms),
        n_jobs=n_jobs,
        kept=kept,
        padded_index=frame.index if na_action == "na_exclude" else None,
        origin=_Origin(used, method, parms),
        sparse=sparse,
    )
