"""Several outputs in one tree: least squares for numbers, and the Gini index or information for classes.

Gains and risks are summed over the outputs. In the shared search a row adds an amount for each output:
`(y - mean) w` to a number's channel, or `w` to its class's.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import implements, small_step, unsigned
from . import interface as op
from .classes import MAX_CLASSES, split_number
from .interface import (
    ABS_DEVIATION,
    AMOUNTS,
    COUNT,
    MASS,
    MOVED,
    REST,
    SCORE_TERMS,
    Cases,
    FactorColumn,
    Floats,
    NodeScale,
    Positions,
    weight_at,
)
from .outputs import OutputsResponse
from .parms import named_parms

_LEAST_CHANNELS = 3  # With fewer, the search would order a factor's levels by the first channel alone.


class Several(NamedTuple):
    cases: Cases
    outputs: Floats  # [row, output]: a number, or a class from 1.
    terms: Floats  # [position, output]: a number's amount, or a class's channel.
    first_channel: NDArray[np.int64]  # Of each output, and lastly the number of channels in use.
    classifies: bool
    information: bool
    fitted: Floats  # The values of a fold's nodes, while its errors are added.


class SeveralResponse(OutputsResponse):
    searches_subsets = True

    def __init__(self, outputs: Floats, n_classes: Sequence[int], weights: Floats | None, parms: Any) -> None:
        """`n_classes` is empty for numbers. Otherwise a node's values end with each class's weight."""
        super().__init__(outputs, weights)
        if sum(n_classes) > MAX_CLASSES:
            raise ValueError(
                f"The outputs have {sum(n_classes):,} classes in all, and at most {MAX_CLASSES:,} are "
                "supported. If they are quantities, use method='anova'."
            )
        self.name = "class" if n_classes else "anova"
        self._first_channel = np.cumsum([0, *(n_classes or [1] * self.n_outputs)])
        self.n_channels = max(int(self._first_channel[-1]), _LEAST_CHANNELS)
        self.n_values += sum(n_classes)
        if n_classes:
            given = named_parms(parms, ("prior", "loss", "split"))
            if given.keys() - {"split"}:
                raise ValueError("A tree with several outputs takes no prior or loss. Give weights instead.")
            self.parms = {"split": split_number(given.get("split", 1))}

    def kernel_form(self, cases: Cases) -> Several:
        terms, kinds = np.empty_like(self.outputs), (self.name == "class", self.parms == {"split": 2})
        return Several(cases, self.outputs, terms, self._first_channel, *kinds, np.empty((0, 0)))


@implements(op.evaluate_node, Several, inline=False)
def _evaluate_node(method: Several, order: Positions, is_root: bool, values: Floats) -> tuple[float, float]:
    """It also writes the rows' `terms`, for the search."""
    cases, terms, n_outputs, weight, risk = method.cases, method.terms, method.terms.shape[1], 0.0, 0.0
    for k in range(len(values)):
        values[k] = 0.0
    fitted, risks, class_weights = values[:n_outputs], values[n_outputs:], values[2 * n_outputs :]
    for position in order:
        row, row_weight = cases.y[position], weight_at(cases, position)
        weight += row_weight
        for j in range(n_outputs):
            if method.classifies:
                terms[position, j] = method.first_channel[j] + method.outputs[row, j] - 1
                class_weights[unsigned(terms[position, j])] += row_weight
            else:
                terms[position, j] = method.outputs[row, j]
                fitted[j] += terms[position, j] * row_weight
    for j in range(n_outputs):
        if method.classifies:
            own, commonest = class_weights[method.first_channel[j] : method.first_channel[j + 1]], 0
            for k in range(len(own)):
                commonest = k if own[k] > own[commonest] else commonest
            fitted[j], risks[j] = commonest + 1, weight - own[commonest]
        else:
            mean, squares = fitted[j] / weight, 0.0
            for position in order:
                residual = terms[position, j] - mean
                terms[position, j] = residual * weight_at(cases, position)
                squares += residual * terms[position, j]
            fitted[j], risks[j] = mean, squares
        risk += risks[j]
    return weight, risk


@implements(op.errors, Several)
def _errors(method: Several, row: int, predictions: Floats, losses: Floats) -> None:
    for i in range(len(predictions)):
        losses[i] = 0.0
        for j in range(method.outputs.shape[1]):
            residual = method.outputs[row, j] - method.fitted[unsigned(predictions[i]), j]
            losses[i] += (residual != 0) if method.classifies else residual * residual


@implements(op.node_scale, Several)
def _node_scale(method: Several, values: Floats, weight: float, risk: float) -> NodeScale:
    if method.classifies:
        return NodeScale(0.0, 0.0, weight, 0.0, SCORE_TERMS * weight * method.outputs.shape[1])
    # Amounts stay about the node's means, so a gain is also a difference of scores, none above the risk.
    return NodeScale(0.0, 0.0, weight, math.sqrt(weight * risk), SCORE_TERMS * risk)


@implements(op.prepare_blocks, Several)
def _prepare_blocks(method: Several, start: int, stop: int, scale: NodeScale) -> None:
    pass


@implements(op.gain_per_improvement, Several)
def _gain_per_improvement(method: Several, risk: float) -> float:
    return 1.0 if method.classifies else risk


@implements(op.channels, Several)
def _channels(method: Several) -> int:
    return len(method.cases.tally)


@implements(op.channel_factor, Several)
def _channel_factor(method: Several, channel: int) -> float:
    return 1.0


@implements(op.is_logarithmic, Several)
def _is_logarithmic(method: Several) -> bool:
    return method.information


@implements(op.row_terms, Several)
def _row_terms(method: Several, position: Any, centre: float) -> tuple[int, float, float]:
    """Those of the first output. The search takes only the mass from here."""
    channel, amount = _term(method, position, 0)
    return channel, amount, weight_at(method.cases, position)


@implements(op.move_row, Several)
def _move_row(
    method: Several, position: Any, centre: float, moved: float, rest: float
) -> tuple[float, float]:
    for j in range(method.terms.shape[1]):
        channel, amount = _term(method, position, j)
        method.cases.tally[channel, MOVED] += amount
        method.cases.tally[channel, REST] -= amount
    return moved + weight_at(method.cases, position), rest - weight_at(method.cases, position)


@implements(op.move_rows, Several, inline=False)
def _move_rows(
    method: Several, order: Positions, centre: float, moved: float, rest: float
) -> tuple[float, float]:
    for position in order:
        moved, rest = op.move_row(method, position, centre, moved, rest)
    return moved, rest


@implements(op.recentre, Several)
def _recentre(method: Several, mass: float) -> float:
    return 0.0


@implements(op.unsplit_score, Several)
def _unsplit_score(method: Several, mass: float) -> float:
    return _group_score(method, REST, mass)


@implements(op.score, Several)
def _score(method: Several, moved_mass: float, rest_mass: float) -> float:
    return _group_score(method, MOVED, moved_mass) + _group_score(method, REST, rest_mass)


@implements(op.moved_go_left, Several)
def _moved_go_left(method: Several, moved_mass: float, rest_mass: float, by_level: bool) -> bool:
    """The left child has the lower mean of the first output, or of its classes' numbers."""
    moved = rest = 0.0
    for k in range(method.first_channel[1]):
        moved += method.cases.tally[k, MOVED] * (k + 1)
        rest += method.cases.tally[k, REST] * (k + 1)
    return moved * rest_mass < rest * moved_mass


@implements(op.level_rank, Several)
def _level_rank(method: Several, amount: float, mass: float) -> float:
    return amount / mass


@implements(op.sum_block, Several)
def _sum_block(method: Several, order: Positions, scale: NodeScale, sums: Floats) -> None:
    """ABS_DEVIATION is the largest of the numeric outputs'."""
    amounts, largest = sums[AMOUNTS:], 0.0
    for k in range(op.channels(method)):
        amounts[k] = 0.0
    for j in range(method.terms.shape[1]):
        if method.classifies:
            for position in order:
                amounts[unsigned(method.terms[position, j])] += weight_at(method.cases, position)
        else:
            total = absolute = 0.0
            for position in order:
                total, absolute = total + method.terms[position, j], absolute + abs(method.terms[position, j])
            amounts[j], largest = total, max(largest, absolute)
    sums[MASS] = op.total_mass(method, order) if len(method.cases.weight) else len(order)
    sums[ABS_DEVIATION] = largest


@implements(op.sum_levels, Several)
def _sum_levels(method: Several, factor: FactorColumn, centre: float) -> None:
    sums = factor.sums
    for position in factor.order:
        level = factor.level_at[position]
        sums[level, MASS] += weight_at(method.cases, position)
        sums[level, COUNT] += 1.0
        for j in range(method.terms.shape[1]):
            channel, amount = _term(method, position, j)
            sums[level, AMOUNTS + channel] += amount


@implements(op.absolute_deviation, Several)
def _absolute_deviation(
    method: Several, channel: int, amount: float, mass: float, noted: float, rate: float, node_rate: float
) -> float:
    return amount + rate * (mass - 2 * amount) if method.classifies else noted + abs(rate) * mass


@small_step
def _term(method: Several, position: Any, j: int) -> tuple[int, float]:
    """One output's channel and amount."""
    term = method.terms[position, j]
    return (int(term), weight_at(method.cases, position)) if method.classifies else (j, term)


@small_step
def _group_score(method: Several, group: int, mass: float) -> float:
    """Minus the group's impurity, but for a part that no split changes."""
    total = 0.0
    for k in range(op.channels(method)):
        amount = method.cases.tally[k, group]
        if not method.information:
            total += amount * amount
        elif amount > 0:
            total += amount * math.log(amount / mass)
    return total if method.information else total / mass
