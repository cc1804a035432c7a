"""Sending new rows down a fitted tree."""

from __future__ import annotations

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..rlang.columns.table import as_table
from ..rlang.formulas.new_data import UNKNOWN, categorical, encode
from ..runtime.arguments import match_arg
from ..runtime.compiling import kernel
from ..runtime.threads import map_on_threads, thread_count
from ..scanning.sources import as_lazy
from .coding import bin_values, code_type, limit_codes
from .model import ChaidModel
from .routing import split_routing

_CHUNK = 1 << 16  # Rows that are coded and walked while they stay in the processor's cache.
_CHUNKS_WORTH_THREADS = 4
_LEAF = 0  # The line of codes that a leaf reads. It is all zeros, and leads back to the leaf.


class Scorer:
    """A fit as flat arrays, for scoring many rows.

    New rows are coded into a matrix, with a line for each predictor that the tree uses. Node i reads line
    `reads[i]`, and a row with code c there goes on to the node at position `targets[starts[i] + c]`.
    """

    def __init__(self, fit: ChaidModel) -> None:
        predictors = list(fit.predictors.values())
        used = sorted({node.split.var_index - 1 for node in fit.nodes if node.split})
        line_of = {position: line for line, position in enumerate(used, 1)}
        reads, starts, targets = [], [], list[int]()
        for node in fit.nodes:
            starts.append(len(targets))
            if node.split is None:
                reads.append(_LEAF)
                targets.append(node.id)
            else:
                reads.append(line_of[node.split.var_index - 1])
                by_code, missing, unknown = split_routing(fit, node.split)
                binned = fit.predictors[node.split.var].breaks is not None
                targets += (*by_code, missing) if binned else (unknown, missing, *by_code)
        self._reads, self._starts = np.array(reads, np.uint32), np.array(starts, np.uint64)
        self._targets = np.array(targets, np.uint32) - np.uint32(1)
        self._breaks = {
            i: None if predictors[i].breaks is None else np.array(predictors[i].breaks) for i in used
        }
        # A factor's codes start with unknown and missing, and a number's end with missing.
        self._counts = {
            i: len(predictors[i].categories) - UNKNOWN if breaks is None else len(breaks) + 1
            for i, breaks in self._breaks.items()
        }
        self._code_type = code_type(max(self._counts.values(), default=0))

        self.dist = np.array([node.dist for node in fit.nodes])
        class_of = {level: code for code, level in enumerate(fit.response.levels or ())}
        self.classes = np.array([class_of.get(str(node.prediction), 0) for node in fit.nodes], np.int32)

    def positions(self, columns: list[NDArray[Any]], n_rows: int) -> NDArray[np.int32]:
        """The position of each row's leaf, from the columns that `encode` gives."""
        positions = np.zeros(n_rows, np.uint32)

        def score(start: int) -> None:
            chunk = slice(start, min(start + _CHUNK, n_rows))
            codes = np.zeros((len(self._breaks) + 1, chunk.stop - start), self._code_type)
            for line, (position, breaks) in enumerate(self._breaks.items(), 1):
                if breaks is None:
                    np.subtract(columns[position][chunk], UNKNOWN, out=codes[line], casting="unsafe")
                else:
                    bin_values(columns[position][chunk], breaks, codes[line])
                limit_codes(codes[line], self._counts[position])
            _walk(self._reads, self._starts, self._targets, codes, positions[chunk])

        starts = range(0, n_rows, _CHUNK)
        threads = thread_count(None) if len(starts) >= _CHUNKS_WORTH_THREADS else 0
        map_on_threads(score, starts, threads, label="Predicting")
        return positions.view(np.int32)


@kernel
def _walk(
    reads: NDArray[np.uint32],
    starts: NDArray[np.uint64],
    targets: NDArray[np.uint32],
    codes: NDArray[Any],
    positions: NDArray[np.uint32],
) -> None:
    """Move all rows down a level at a time: unlike following each to its leaf, that takes no branches."""
    moving = reads[0] != _LEAF
    while moving:
        moving = False
        for i in range(len(positions)):
            node = positions[i]
            child = targets[starts[node] + codes[reads[node], i]]
            positions[i] = child
            moving |= reads[child] != _LEAF


def locate(fit: ChaidModel, scorer: Scorer, newdata: Any) -> tuple[pd.Index, NDArray[np.int32]]:
    """The rows' index, and the position in `fit.nodes` of each one's leaf. With None, the training rows'."""
    if newdata is None:
        training = fit.training_rows("Predicting without newdata")
        return training.index.copy(), training.where
    table = as_table(newdata)
    columns = encode(fit.terms.predictors, table, unknown="mark", terms=fit.terms)
    strange = [
        repr(variable.name)
        for variable, codes in zip(fit.terms.predictors, columns, strict=True)
        if variable.has_levels and codes.min(initial=0) == UNKNOWN
    ]
    if strange:
        warnings.warn(
            f"The new data has levels of {', '.join(strange)} that the model never saw. "
            "At a split on such a variable, those rows go to the largest child.",
            stacklevel=4,
        )
    return table.index, scorer.positions(columns, table.n_rows)


def predict(fit: ChaidModel, scorer: Scorer, newdata: Any, type: str) -> pd.Series | pd.DataFrame:
    type = match_arg("type", type, ("response", "prob", "node"))
    response = fit.terms.response
    if type == "prob" and not response.has_levels:
        raise ValueError(f'type="prob" needs a categorical response, but {response.name!r} holds numbers.')
    if (source := as_lazy(newdata)) is not None:
        from ..scanning.predicting import lazy_predictions

        like = _predictions(fit, scorer, type, pd.RangeIndex(0), np.empty(0, np.int32))
        work = partial(_predict_piece, replace(fit, training=None), type)
        return lazy_predictions(source, fit.terms, work, like)
    return _predictions(fit, scorer, type, *locate(fit, scorer, newdata))


def _predict_piece(fit: ChaidModel, type: str, table: Any) -> pd.Series | pd.DataFrame:
    return predict(fit, Scorer(fit), table, type)


def _predictions(
    fit: ChaidModel, scorer: Scorer, type: str, index: pd.Index, positions: NDArray[np.int32]
) -> pd.Series | pd.DataFrame:
    response = fit.terms.response
    if type == "node":
        return pd.Series(np.add(positions, 1, dtype=np.int64), index, name="node", copy=False)
    if type == "prob":
        shares = scorer.dist / scorer.dist.sum(axis=1, keepdims=True)
        classes = pd.Index(list(response.labels or response.levels), tupleize_cols=False)
        return pd.DataFrame(shares.take(positions, axis=0), index, classes, copy=False)
    if response.has_levels:
        values = categorical(response, scorer.classes.take(positions))
        return pd.Series(values, index, name=response.name, copy=False)
    return pd.Series(scorer.dist[:, 0].take(positions), index, name=response.name, copy=False)
