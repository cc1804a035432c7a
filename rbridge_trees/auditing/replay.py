"""The ways in which R scripts draw training rows, replayed from a seed."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..rlang.columns.vectors import Vector
from ..rlang.random.sampling import Stream
from ..workflows.rows.caret import create_data_partition
from ..workflows.rows.catools import sample_split
from ..workflows.rows.groups import other_rows
from ..workflows.rows.rsample import initial_split
from .subject import Positions

_SAMPLE_KINDS = {"Rejection": "", "Rounding": ", drawn as before R 3.6"}
_USUAL_SHARES = (*(percent / 100 for percent in range(5, 100, 5)), 1 / 3, 2 / 3)
_EARLIER_FITS = 3  # The most that may have drawn folds between the split and the saved fit.

Draw = Callable[[Stream], Any]  # Gives positions from 0.


def replays(seed: int, y: Vector, size: int) -> Iterator[tuple[str, Positions, Stream]]:
    """Each draw of `size` rows, in words and as positions, and R's stream after it. `y` is the response."""
    for kind, remark in _SAMPLE_KINDS.items():
        for name, draw in _draws(y, size):
            stream, rows = Stream(seed, kind), np.arange(0)
            with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
                rows = draw(stream)  # Where this is refused, R could not have drawn so either.
            if len(rows) == size:
                yield f"{name} after set.seed({seed}){remark}", rows, stream


def fold_draws(seed: int, after_splits: list[Stream], n_rows: int) -> Iterator[Positions]:
    """The shuffles from which rpart may have dealt its folds, the likeliest first."""
    streams = [*after_splits, *(Stream(seed, kind) for kind in _SAMPLE_KINDS)]
    for _ in range(1 + _EARLIER_FITS):
        yield from (stream.sample_indices(n_rows) for stream in streams)


def _draws(y: Vector, size: int) -> Iterator[tuple[str, Draw]]:
    n = len(y)
    yield "sample() with replacement", lambda stream: stream.sample_indices(n, size, replace=True)
    if size > n:
        return
    # rsample's unstratified split and dplyr's samples are this first one too.
    yield "sample()", lambda stream: stream.sample_indices(n, size)
    yield "sample(), sorted,", lambda stream: np.sort(stream.sample_indices(n, size))
    yield "leaving out a sample()", lambda stream: other_rows(stream.sample_indices(n, n - size), n)
    yield "the start of a shuffle", lambda stream: stream.sample_indices(n)[:size]
    yield "the end of a shuffle", lambda stream: stream.sample_indices(n)[n - size :]
    yield "order(runif())", lambda stream: np.argsort(stream.uniform(n))[:size]
    # Whatever its threshold, a mask takes the lowest or highest numbers. So do rbinom and sample(prob = ).
    yield "a random mask", lambda stream: np.sort(np.argsort(stream.uniform(n))[:size])
    yield "a random mask", lambda stream: np.sort(np.argsort(-stream.uniform(n))[:size])
    yield "a random mask", lambda stream: np.flatnonzero(stream.sample_indices(2, n, replace=True) == 0)
    yield "a random mask", lambda stream: np.flatnonzero(stream.sample_indices(2, n, replace=True) == 1)
    strata = pd.Categorical.from_codes(y.values, pd.Index(y.levels)) if y.has_levels else y.values
    slack = 0.01 + max(len(y.levels), 5) / n  # Each stratum's share is rounded.
    for share in dict.fromkeys([*_USUAL_SHARES, round(size / n, 2)]):
        if abs(share - size / n) <= slack:
            yield from _stratified_draws(strata, share)


def _stratified_draws(y: Any, p: float) -> Iterator[tuple[str, Callable[[Any], Any]]]:
    table = pd.DataFrame({"y": y})
    yield "caTools' sample.split()", lambda seed: np.flatnonzero(sample_split(y, p, seed=seed))
    yield "caret's createDataPartition()", lambda seed: create_data_partition(y, 1, p, False, seed=seed) - 1
    yield "rsample's initial_split()", lambda seed: initial_split(table, p, "y", seed=seed).training_rows
