"""R's cross-validation folds: which rows each holds out, and how its complexities are scaled."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..rlang.arithmetic.sums import plain_sum
from ..rlang.random.sampling import Seed, stream
from ..runtime.compiling import kernel
from .methods.interface import Floats, Positions
from .plans import Plan
from .problem import Problem
from .sorting import list_members


class Fold(NamedTuple):
    held_out: Positions  # Rising.
    step: float  # Its training weight over the previous fold's, or at first over the total.


def draw_folds(problem: Problem, xval: int | tuple[int, ...], seed: Seed) -> list[Fold]:
    """So many random folds, or those that `xval` gives each row. Fewer than two make an empty list."""
    n, weights = len(problem.index), problem.response.weights
    fold_of = fold_numbers(xval, n, problem.kept, seed, np.uint32)
    if not fold_of.any():
        return []
    starts, rows = np.zeros(fold_of.max() + 3, np.int64), np.empty(n, np.uint32)
    list_members(fold_of, starts, rows)
    held_out = [rows[start:stop] for start, stop in pairwise(starts[:-1].tolist())]
    if weights is None:
        return folds_of(held_out, [n - len(held) for held in held_out], n)
    _training_weights(fold_of, weights, sums := np.zeros(len(held_out)))
    return folds_of(held_out, sums.tolist(), plain_sum(weights))


def folds_of(held_out: list[Positions], training_weights: list[float], total_weight: float) -> list[Fold]:
    if not all(training_weights):
        raise ValueError(
            "One fold holds all the weight, which leaves nothing to grow its tree on. Set xval=0."
        )
    steps = [training / previous for previous, training in pairwise([total_weight, *training_weights])]
    return list(map(Fold, held_out, steps))


def scaled_in_turn(complexity: Any, folds: list[Fold]) -> Iterator[Any]:
    """The complexity for each fold. R multiplies by each step in turn, and the rounding matters."""
    for fold in folds:
        complexity = complexity * fold.step
        yield complexity


def fold_plans(alpha: float, folds: list[Fold], random_states: list[int]) -> list[Plan]:
    turns = zip(scaled_in_turn(alpha, folds), folds, random_states, strict=True)
    return [Plan(scaled, fold.held_out, False, state) for scaled, fold, state in turns]


def fold_numbers(
    xval: int | tuple[int, ...], n: int, kept: NDArray[np.bool_] | None, seed: Seed, dtype: type[np.integer]
) -> NDArray[Any]:
    """Each row's fold, from 0. Given folds may also cover the rows that `na_action` dropped."""
    if isinstance(xval, int):
        if not xval:
            return np.empty(0, dtype)
        return stream(seed).shuffled(
            np.arange(min(xval, n), dtype=dtype)[None].repeat(-(-n // xval), 0).ravel()[:n]
        )
    if len(xval) != n and (kept is None or len(xval) != len(kept)):
        raise ValueError(f"xval gives folds for {len(xval)} rows, but the fit has {n}.")
    return np.unique(xval if len(xval) == n else np.array(xval)[kept], return_inverse=True)[1].astype(dtype)


@kernel
def _training_weights(fold_of: Positions, weights: Floats, sums: Floats) -> None:
    """Each fold's, summed in the data's order."""
    for row in range(len(weights)):
        fold, weight = fold_of[row], weights[row]
        for number in range(len(sums)):
            sums[number] += weight * (number != fold)
