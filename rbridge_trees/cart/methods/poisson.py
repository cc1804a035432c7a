"""Event-rate trees: the Poisson deviance, with rates shrunk towards the root's."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...runtime.arguments import match_arg, number
from ...runtime.compiling import implements, small_step
from . import interface as op
from .interface import (
    MOVED,
    REST,
    SCORE_TERMS,
    Cases,
    Floats,
    NodeScale,
    Positions,
    Response,
    TallyFacts,
    weight_at,
)
from .parms import named_parms

RATE, EVENTS, TIME = 0, 1, 2  # A node's values.
_ERRORS = ("deviance", "sqrt")


class Poisson(NamedTuple):
    cases: Cases
    prior_events: float  # Added to each node's events, and `prior_time` to its time, to shrink its rate.
    prior_time: Floats  # One number, taken anew at each tree's root.
    square_root_error: bool  # Whether held-out rows are scored on square roots, and not by the deviance.


class PoissonResponse(Response):
    n_values = 3

    def __init__(self, name: str, time: Floats, events: Floats, weights: Floats | None, parms: Any) -> None:
        super().__init__(events, weights)
        self.name, self.time = name, time
        given = named_parms(
            parms if isinstance(parms, Mapping | None) else {"shrink": parms}, ("shrink", "method")
        )
        error = given.get("method", 1)
        self._error = (
            error if error in (1, 2) else 1 + _ERRORS.index(match_arg("parms['method']", error, _ERRORS))
        )
        self._shrink = number("parms['shrink']", given.get("shrink", 2 - self._error), least=0)
        self.parms = {"shrink": self._shrink, "method": int(self._error)}

    def kernel_form(self, cases: Cases) -> Poisson:
        prior_events = 1 / (self._shrink * self._shrink) if self._shrink > 0 else 0.0
        return Poisson(cases, prior_events, np.zeros(1), bool(self._error == 2))

    def least_mass(self) -> float:
        return super().least_mass() * float(self.time.min())

    def total_mass(self) -> float:
        return float((self.time if self.weights is None else self.time * self.weights).sum())

    def most_improvement(self, root_risk: float) -> float:
        return root_risk

    def tally_facts(self) -> TallyFacts:
        return TallyFacts(6, self.has_whole_sums(), self.has_whole_sums(self.y, self.time))

    def reported_y(self) -> Floats:
        return np.column_stack([self.time, self.y])

    def reported_values(self, values: Floats, r_probabilities: bool) -> Floats:
        return values[:, :TIME].copy()


@implements(op.evaluate_node, Poisson)
def _evaluate_node(method: Poisson, order: Positions, is_root: bool, values: Floats) -> tuple[float, float]:
    cases = method.cases
    events = time = weight = deviance = 0.0
    for position in order:
        events += cases.y[position] * weight_at(cases, position)
        time += cases.time[position] * weight_at(cases, position)
        weight += weight_at(cases, position)
    rate = shrunken_rate(method, events, time, is_root, values)
    for position in order:
        count, expected = cases.y[position], rate * cases.time[position]
        row_weight = weight_at(cases, position)
        deviance -= (expected - count) * row_weight
        if count > 0 and row_weight > 0:
            deviance += (count * math.log(expected / count)) * row_weight
    return weight, -2 * deviance


@small_step
def shrunken_rate(method: Poisson, events: float, time: float, is_root: bool, values: Floats) -> float:
    """Write a node's values, and return the first."""
    if is_root:
        method.prior_time[0] = method.prior_events / (events / time) if method.prior_events else 0.0
    rate = (events + method.prior_events) / (time + method.prior_time[0])
    values[RATE], values[EVENTS], values[TIME] = rate, events, time
    return rate


@implements(op.errors, Poisson)
def _errors(method: Poisson, row: int, predictions: Floats, losses: Floats) -> None:
    start = 0
    while start < len(predictions):  # One logarithm for each run of equal rates.
        stop, loss = start + 1, _error(method, row, predictions[start])
        losses[start] = loss
        while stop < len(predictions) and predictions[stop] == predictions[start]:
            losses[stop], stop = loss, stop + 1
        start = stop


@small_step
def _error(method: Poisson, row: int, rate: float) -> float:
    count, expected = method.cases.y[row], rate * method.cases.time[row]
    if method.square_root_error:
        residual = math.sqrt(count) - math.sqrt(expected)
        return residual * residual
    return -2 * (count - expected + (count * math.log(expected / count) if count > 0 else 0.0))


@implements(op.node_scale, Poisson)
def _node_scale(method: Poisson, values: Floats, weight: float, risk: float) -> NodeScale:
    events, time = values[EVENTS], values[TIME]
    return NodeScale(0.0, events / time, time, 0.0, SCORE_TERMS * events + abs(_log_likelihood(events, time)))


@implements(op.gain_per_improvement, Poisson)
def _gain_per_improvement(method: Poisson, risk: float) -> float:
    return 0.5


@implements(op.is_logarithmic, Poisson)
def _is_logarithmic(method: Poisson) -> bool:
    return True


@implements(op.row_terms, Poisson)
def _row_terms(method: Poisson, position: Any, centre: float) -> tuple[int, float, float]:
    weight = weight_at(method.cases, position)
    return 0, method.cases.y[position] * weight, method.cases.time[position] * weight


@implements(op.recentre, Poisson)
def _recentre(method: Poisson, mass: float) -> float:
    return 0.0


@implements(op.unsplit_score, Poisson)
def _unsplit_score(method: Poisson, mass: float) -> float:
    return _log_likelihood(method.cases.tally[0, REST], mass)


@implements(op.score, Poisson)
def _score(method: Poisson, moved_mass: float, rest_mass: float) -> float:
    tally = method.cases.tally
    return _log_likelihood(tally[0, MOVED], moved_mass) + _log_likelihood(tally[0, REST], rest_mass)


@implements(op.moved_go_left, Poisson)
def _moved_go_left(method: Poisson, moved_mass: float, rest_mass: float, by_level: bool) -> bool:
    return method.cases.tally[0, MOVED] / moved_mass < method.cases.tally[0, REST] / rest_mass


@implements(op.level_rank, Poisson)
def _level_rank(method: Poisson, amount: float, mass: float) -> float:
    return -amount / mass


@small_step
def _log_likelihood(events: float, time: float) -> float:
    rate = events / time
    return events * math.log(rate) if rate > 0 else 0.0
