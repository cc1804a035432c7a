"""Regression trees of medians: least absolute error, summed over the outputs.

`search/absolute.py` finds their splits.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...runtime.compiling import implements, unsigned
from . import interface as op
from .interface import (
    Cases,
    Floats,
    NodeScale,
    Positions,
    weight_at,
)
from .medians import RESOLUTION, Chain, Ranking, new_chain, new_ranking, sort_by_rank
from .outputs import OutputsResponse


class Absolute(NamedTuple):
    cases: Cases
    outputs: Floats  # [row, output]
    ranking: Ranking
    place: Positions  # [output, position]: the row's place in the node by rising value, from 1.
    value: Floats  # [output, place]
    chain: Chain
    gains: Floats  # Of the cut after each row that is searched.
    grouped: Positions  # The rows that are searched, level by level.
    fitted: Floats  # The values of a fold's nodes, while its errors are added.


class AbsoluteResponse(OutputsResponse):
    name = "absolute_error"

    def __init__(self, outputs: Floats, weights: Floats | None) -> None:
        super().__init__(outputs, weights)
        self._ranks = np.empty(outputs.T.shape, np.uint32)
        for ranks, column in zip(self._ranks, outputs.T, strict=True):
            ranks[column.argsort(kind="stable")] = np.arange(len(column))

    def kernel_form(self, cases: Cases) -> Absolute:
        n_outputs, n = self._ranks.shape
        return Absolute(
            cases,
            self.outputs,
            new_ranking(self._ranks),
            place=np.empty((n_outputs, n), np.uint32),
            value=np.empty((n_outputs, n + 2)),
            chain=new_chain(n),
            gains=np.empty(n),
            grouped=np.empty(n, np.uint32),
            fitted=np.empty((0, 0)),
        )


@implements(op.evaluate_node, Absolute, inline=False)
def _evaluate_node(method: Absolute, order: Positions, is_root: bool, values: Floats) -> tuple[float, float]:
    """Where a gap between two values halves the weight, the median is their mean."""
    cases, n_outputs, weight, risk = method.cases, method.outputs.shape[1], 0.0, 0.0
    for position in order:
        weight += weight_at(cases, position)
    for j in range(n_outputs):
        sort_by_rank(method.ranking, j, cases.y, order)
        below, low, high, deviations = 0.0, np.nan, np.nan, 0.0
        for position in method.ranking.rising[: len(order)]:
            high = method.outputs[cases.y[position], j]
            low = high if below < weight * (0.5 - RESOLUTION) else low
            below += weight_at(cases, position)
            if below > weight * (0.5 + RESOLUTION):
                break
        values[j] = low / 2 + high / 2
        for position in order:
            deviations += abs(method.outputs[cases.y[position], j] - values[j]) * weight_at(cases, position)
        if n_outputs > 1:
            values[n_outputs + j] = deviations
        risk += deviations
    return weight, risk


@implements(op.errors, Absolute)
def _errors(method: Absolute, row: int, predictions: Floats, losses: Floats) -> None:
    for i in range(len(predictions)):
        losses[i] = 0.0
        for j in range(method.outputs.shape[1]):
            losses[i] += abs(method.outputs[row, j] - method.fitted[unsigned(predictions[i]), j])


@implements(op.node_scale, Absolute)
def _node_scale(method: Absolute, values: Floats, weight: float, risk: float) -> NodeScale:
    return NodeScale(0.0, 0.0, weight, 0.0, risk)


@implements(op.gain_per_improvement, Absolute)
def _gain_per_improvement(method: Absolute, risk: float) -> float:
    return risk


@implements(op.prepare_blocks, Absolute, inline=False)
def _prepare_blocks(method: Absolute, start: int, stop: int, scale: NodeScale) -> None:
    """Sort the node's rows by each output, once for all the predictors."""
    n, rows = stop - start, method.cases.y
    for i in range(n):
        method.grouped[i] = start + i
    for j in range(len(method.place)):
        sort_by_rank(method.ranking, j, rows, method.grouped[:n])
        value = method.value[j]
        for i, position in enumerate(method.ranking.rising[:n]):
            method.place[j, position], value[i + 1] = i + 1, method.outputs[rows[position], j]
        value[0], value[n + 1] = value[1], value[n]
    method.chain.size[0] = n
