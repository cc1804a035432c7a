"""Regression trees: least squares."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ...runtime.compiling import implements
from . import interface as op
from .interface import MOVED, REST, Cases, Floats, NodeScale, Positions, Response, TallyFacts, weight_at


class Anova(NamedTuple):
    cases: Cases


class AnovaResponse(Response):
    name = "anova"

    def kernel_form(self, cases: Cases) -> Anova:
        return Anova(cases)

    def most_improvement(self, root_risk: float) -> float:
        return 1.0

    def tally_facts(self) -> TallyFacts:
        is_whole, mean = self.has_whole_sums(self.y), float(self.y.mean())
        return TallyFacts(4, self.has_whole_sums(), is_whole, float(round(mean)) if is_whole else mean)

    def is_constant(self) -> bool:
        return bool(self.y[0] == self.y[-1] and (self.y == self.y[0]).all())


@implements(op.evaluate_node, Anova)
def _evaluate_node(method: Anova, order: Positions, is_root: bool, values: Floats) -> tuple[float, float]:
    cases = method.cases
    total = weight = risk = 0.0
    for position in order:
        total += cases.y[position] * weight_at(cases, position)
        weight += weight_at(cases, position)
    mean = total / weight
    for position in order:
        residual = cases.y[position] - mean
        risk += residual * residual * weight_at(cases, position)
    values[0] = mean
    return weight, risk


@implements(op.errors, Anova)
def _errors(method: Anova, row: int, predictions: Floats, losses: Floats) -> None:
    y = method.cases.y[row]
    for i in range(len(predictions)):
        losses[i] = (y - predictions[i]) * (y - predictions[i])


@implements(op.node_scale, Anova)
def _node_scale(method: Anova, values: Floats, weight: float, risk: float) -> NodeScale:
    return NodeScale(values[0], 0.0, weight, weight * abs(values[0]) + math.sqrt(weight * risk), 0.0)


@implements(op.gain_per_improvement, Anova)
def _gain_per_improvement(method: Anova, risk: float) -> float:
    return risk


@implements(op.is_logarithmic, Anova)
def _is_logarithmic(method: Anova) -> bool:
    return False


@implements(op.row_terms, Anova)
def _row_terms(method: Anova, position: Any, centre: float) -> tuple[int, float, float]:
    weight = weight_at(method.cases, position)
    return 0, (method.cases.y[position] - centre) * weight, weight


@implements(op.recentre, Anova)
def _recentre(method: Anova, mass: float) -> float:
    tally = method.cases.tally
    mean = tally[0, REST] / mass
    tally[0, REST] = 0.0
    return mean


@implements(op.unsplit_score, Anova)
def _unsplit_score(method: Anova, mass: float) -> float:
    total = method.cases.tally[0, REST]
    return total * total / mass


@implements(op.score, Anova)
def _score(method: Anova, moved_mass: float, rest_mass: float) -> float:
    moved, rest = method.cases.tally[0, MOVED], method.cases.tally[0, REST]
    return moved * moved / moved_mass + rest * rest / rest_mass


@implements(op.moved_go_left, Anova)
def _moved_go_left(method: Anova, moved_mass: float, rest_mass: float, by_level: bool) -> bool:
    moved, rest = method.cases.tally[0, MOVED], method.cases.tally[0, REST]
    return not moved / moved_mass > rest / rest_mass if by_level else moved < rest


@implements(op.level_rank, Anova)
def _level_rank(method: Anova, amount: float, mass: float) -> float:
    return amount / mass
