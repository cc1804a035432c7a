"""R's cross-validation folds: which rows each holds out, and how its complexities are scaled."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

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
    fold_of, weights = _fold_numbers(problem, xval, seed), problem.response.weights
    if not fold_of.any():
        return []
    starts, rows = np.zeros(fold_of.max() + 3, np.int64), np.empty(len(fold_of), np.uint32)
    list_members(fold_of, starts, rows)
    sums = np.zeros(len(starts) - 2)
    if weights is not None:
        _training_weights(fold_of, weights, sums)
    folds, previous = [], len(rows) if weights is None else plain_sum(weights)
    for number, (start, stop) in enumerate(pairwise(starts[:-1].tolist())):
        training = len(rows) - (stop - start) if weights is None else float(sums[number])
        if not training:
            raise ValueError(
                "One fold holds all the weight, which leaves nothing to grow its tree on. Set xval=0."
            )
        folds.append(Fold(rows[start:stop], training / previous))
        previous = training
    return folds


def scaled_in_turn(complexity: Any, folds: list[Fold]) -> Iterator[Any]:
    """The complexity for each fold. R multiplies by each step in turn, and the rounding matters."""
    for fold in folds:
        complexity = complexity * fold.step
        yield complexity


def fold_plans(alpha: float, folds: list[Fold], random_states: list[int]) -> list[Plan]:
    turns = zip(scaled_in_turn(alpha, folds), folds, random_states, strict=True)
    return [Plan(scaled, fold.held_out, False, state) for scaled, fold, state in turns]


def _fold_numbers(problem: Problem, xval: int | tuple[int, ...], seed: Seed) -> Positions:
    """Each row's fold, from 0. Given folds may also cover the rows that `na_action` dropped."""
    n, kept = len(problem.index), problem.kept
    if isinstance(xval, int):
        return (
            stream(seed).shuffled(np.arange(n, dtype=np.uint32) % np.uint32(min(xval, n)))
            if xval
            else np.empty(0, np.uint32)
        )
    if len(xval) != n and (kept is None or len(xval) != len(kept)):
        raise ValueError(f"xval gives folds for {len(xval)} rows, but the fit has {n}.")
    return np.unique(xval if len(xval) == n else np.array(xval)[kept], return_inverse=True)[1].astype(
        np.uint32
    )


@kernel
def _training_weights(fold_of: Positions, weights: Floats, sums: Floats) -> None:
    """Each fold's, summed in the data's order."""
    for row in range(len(weights)):
        fold, weight = fold_of[row], weights[row]
        for number in range(len(sums)):
            sums[number] += weight * (number != fold)
