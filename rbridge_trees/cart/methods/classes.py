"""Classification trees: the Gini index or information, with priors and losses."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...rlang.arithmetic.sums import extended_group_sums, extended_row_sums, extended_sum, plain_sum
from ...runtime.arguments import match_arg
from ...runtime.compiling import implements, signed, small_step, unsigned
from ..records import ClassValues
from . import interface as op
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
    Response,
    TallyFacts,
    weight_at,
)
from .parms import checked_loss, checked_prior, named_parms

MAX_CLASSES = 10_000
_MOST_IN_A_BYTE = 255
_CRITERIA = ("gini", "information")


class Classes(NamedTuple):
    cases: Cases
    altered_prior: Floats  # Weights each class in a search, so that losses shape the splits.
    risk_weight: Floats  # Each class's prior over its share of the data.
    loss: Floats  # [true, predicted]
    information: bool  # Whether the impurity is the entropy, and not the Gini index.
    unit_mass: bool  # Whether every altered prior is exactly 1.
    is_pair: tuple[bool, ...]  # Empty unless there are two classes. Its length is known while compiling.


class ClassResponse(Response):
    name = "class"

    def __init__(
        self, codes: NDArray[Any], levels: Sequence[str], weights: Floats | None, parms: Any
    ) -> None:
        k = int(codes.max()) + 1
        if k > MAX_CLASSES:
            raise ValueError(
                f"The response has {k:,} classes, and at most {MAX_CLASSES:,} are supported. "
                "If it is a quantity, make it numeric and use method='anova'."
            )
        super().__init__(codes.astype(np.uint16), weights)
        self.n_channels, self.n_values, self.searches_subsets = k, k + 2, k > 2

        plain_weights = np.bincount(codes, weights).astype(float)
        self._class_weights = plain_weights if weights is None else extended_group_sums(weights, codes, k)
        total = len(codes) if weights is None else plain_sum(weights)
        given = named_parms(parms, ("prior", "loss", "split"))
        if "prior" in given:
            prior = checked_prior(given["prior"], levels, k)
        else:
            prior = self._class_weights / (total if weights is None else extended_sum(self._class_weights))
        loss = checked_loss(given["loss"], levels, k) if "loss" in given else 1 - np.eye(k)
        split = split_number(given.get("split", 1))
        self.parms = {"prior": prior, "loss": loss, "split": split}

        expected_loss = loss * prior[:, None]
        occurs, share = plain_weights > 0, plain_weights / total
        altered = np.cumsum(expected_loss, axis=1)[:, -1].copy()
        np.divide(altered, (plain_sum(expected_loss.ravel()) or 1.0) * share, out=altered, where=occurs)
        self._prior, self._loss, self._altered, self._information = prior, loss, altered, bool(split == 2)
        self._risk_weight = np.divide(prior, share, out=prior.copy(), where=occurs)
        self._unit_mass = bool((altered[occurs] == 1).all())
        self.least_altered = float(altered[occurs].min())

    def kernel_form(self, cases: Cases) -> Classes:
        is_pair = (True,) if self.n_channels == 2 else ()
        return Classes(
            cases, self._altered, self._risk_weight, self._loss, self._information, self._unit_mass, is_pair
        )

    def corrected_form(self, cases: Cases) -> Classes | None:
        if (self._loss == self._loss.T).all():
            return None
        return self.kernel_form(cases)._replace(loss=self._loss.T.copy())

    def least_mass(self) -> float:
        return super().least_mass() * self.least_altered

    def total_mass(self) -> float:
        return float(self._altered @ self._class_weights)

    def most_improvement(self, root_risk: float) -> float:
        return self.total_mass() * math.log(self.n_channels)  # No impurity is more.

    def tally_facts(self) -> TallyFacts | None:
        is_whole = self.has_whole_sums()
        # R's rounding can make a class's weight negative, and so its information NaN.
        if self.n_channels == 1 or (self._information and not is_whole):
            return None
        has_exact_values = is_whole and bool((self._risk_weight[self._class_weights > 0] == 1).all())
        exact = is_whole, has_exact_values, is_whole and self._unit_mass
        return TallyFacts(AMOUNTS + self.n_channels, is_whole, is_whole, 0.0, *exact)

    def reported_y(self) -> Floats:
        return self.y + 1.0

    def has_light_class(self) -> bool:
        """Whether R's probabilities are wrong: it divides by 1 where a class weighs less than that."""
        weights = self._class_weights[self._class_weights > 0]
        return len(weights) > 1 and bool((weights < 1).any())

    def reported_values(self, values: Floats, r_probabilities: bool) -> Floats:
        """Under monotonic constraints, a further value is the second class's bounded probability."""
        values, bounded = values[:, : self.n_values], values[:, self.n_values :]
        weights, totals = values[:, 1:-1], self._class_weights
        divisors = np.maximum(1, totals) if r_probabilities else np.where(totals > 0, totals, 1)
        with np.errstate(all="ignore"):
            scaled = weights * (self._prior / divisors)
            probabilities = scaled / extended_row_sums(scaled)[:, None]
        if bounded.size:
            probabilities = np.hstack([1 - bounded, bounded])
        predicted = values[:, 0].astype(np.intp) - 1
        return ClassValues(predicted, weights, probabilities, values[:, -1] / totals.sum()).to_yval2()

    def held_out_values(self, values: Floats) -> Floats:
        return values[:, : self.n_values]


def split_number(given: Any) -> int:
    """R's `parms$split`: 1 for the Gini index, and 2 for information."""
    if given in (1, 2):
        return int(given)
    return 1 + _CRITERIA.index(match_arg("parms['split']", given, _CRITERIA))


implements(op.move_row, Classes)(op.move_amount)


@implements(op.evaluate_node, Classes)
def _evaluate_node(method: Classes, order: Positions, is_root: bool, values: Floats) -> tuple[float, float]:
    """The values are the predicted class, each class's weight, and the node's weight under the prior."""
    cases, class_weights = method.cases, values[1:-1]
    weight = prior_weight = 0.0
    for k in range(len(class_weights)):
        cases.tally[k, MOVED] = 0.0
    op.move_rows(method, order, 0.0, 0.0, 0.0)
    for k in range(len(class_weights)):
        class_weights[k] = cases.tally[k, MOVED]
    for position in order:
        weight += weight_at(cases, position)
        prior_weight += weight_at(cases, position) * method.risk_weight[cases.y[position]]
    values[-1] = prior_weight
    return weight, choose_class(method, values)


@small_step
def choose_class(method: Classes, values: Floats) -> float:
    """Write the class that costs least, given the classes' weights, and return its cost."""
    class_weights, risk = values[1:-1], np.inf
    for predicted in range(len(class_weights)):
        cost = 0.0
        for true in range(len(class_weights)):
            cost += class_weights[true] * method.loss[true, predicted] * method.risk_weight[true]
        if predicted == 0 or cost < risk:
            risk, values[0] = cost, predicted + 1
    return risk


@implements(op.errors, Classes)
def _errors(method: Classes, row: int, predictions: Floats, losses: Floats) -> None:
    true = method.cases.y[row]
    weight, loss = method.risk_weight[true], method.loss[:, true]  # R reads the matrix transposed.
    first, second = weight * loss[0], weight * loss[len(loss) - 1]
    for i in range(len(predictions)):
        if len(method.is_pair):
            losses[i] = first if predictions[i] == 1 else second
        else:
            losses[i] = weight * loss[unsigned(signed(predictions[i]) - 1)]


@implements(op.node_scale, Classes)
def _node_scale(method: Classes, values: Floats, weight: float, risk: float) -> NodeScale:
    mass = 0.0
    for k in range(op.channels(method)):
        factor = method.altered_prior[k]
        mass += factor * values[k + 1] if factor == 0 or op.is_moderate(factor) else np.inf
    return NodeScale(0.0, 0.0, mass, 0.0, SCORE_TERMS * mass)


@implements(op.gain_per_improvement, Classes)
def _gain_per_improvement(method: Classes, risk: float) -> float:
    return 1.0


@implements(op.channels, Classes)
def _channels(method: Classes) -> int:
    return 2 if len(method.is_pair) else len(method.altered_prior)


@implements(op.channel_factor, Classes)
def _channel_factor(method: Classes, channel: int) -> float:
    return method.altered_prior[channel]


@implements(op.is_logarithmic, Classes)
def _is_logarithmic(method: Classes) -> bool:
    return method.information


@implements(op.row_terms, Classes)
def _row_terms(method: Classes, position: Any, centre: float) -> tuple[int, float, float]:
    k, weight = method.cases.y[position], weight_at(method.cases, position)
    return k, weight, method.altered_prior[k] * weight


@implements(op.recentre, Classes)
def _recentre(method: Classes, mass: float) -> float:
    return 0.0


@implements(op.unsplit_score, Classes)
def _unsplit_score(method: Classes, mass: float) -> float:
    impurity = 0.0
    for k in range(op.channels(method)):
        impurity += mass * _impurity(_share(method, k, REST, mass), method.information)
    return -impurity


@implements(op.score, Classes)
def _score(method: Classes, moved_mass: float, rest_mass: float) -> float:
    impurity = 0.0
    for k in range(op.channels(method)):
        impurity += moved_mass * _impurity(_share(method, k, MOVED, moved_mass), method.information)
        impurity += rest_mass * _impurity(_share(method, k, REST, rest_mass), method.information)
    return -impurity


@implements(op.moved_go_left, Classes)
def _moved_go_left(method: Classes, moved_mass: float, rest_mass: float, by_level: bool) -> bool:
    moved_mean, rest_mean = mean_classes(method, moved_mass, rest_mass)
    return moved_mean < rest_mean


@small_step
def mean_classes(method: Classes, moved_mass: float, rest_mass: float) -> tuple[float, float]:
    moved_mean = rest_mean = 0.0
    for k in range(op.channels(method)):
        moved_mean += _share(method, k, MOVED, moved_mass) * k
        rest_mean += _share(method, k, REST, rest_mass) * k
    return moved_mean, rest_mean


@implements(op.level_rank, Classes)
def _level_rank(method: Classes, amount: float, mass: float) -> float:
    return amount / mass


@implements(op.move_rows, Classes, inline=False)
def _move_rows(
    method: Classes, order: Positions, centre: float, moved: float, rest: float
) -> tuple[float, float]:
    cases, altered = method.cases, method.altered_prior
    if not _counts_in_a_word(method):
        for position in order:
            moved, rest = op.move_row(method, position, centre, moved, rest)
        return moved, rest
    for start in range(0, len(order), _MOST_IN_A_BYTE):
        some = order[start : start + _MOST_IN_A_BYTE]
        counts = _count(cases.y, some)
        for k in range(op.channels(method)):
            cases.tally[k, MOVED] += _count_of(counts, k)
            cases.tally[k, REST] -= _count_of(counts, k)
        if method.unit_mass:
            moved, rest = moved + len(some), rest - len(some)
        else:
            for position in some:
                moved, rest = moved + altered[cases.y[position]], rest - altered[cases.y[position]]
    return moved, rest


@implements(op.prepare_blocks, Classes)
def _prepare_blocks(method: Classes, start: int, stop: int, scale: NodeScale) -> None:
    pass


@implements(op.sum_block, Classes)
def _sum_block(method: Classes, order: Positions, scale: NodeScale, sums: Floats) -> None:
    class_weights, mass = sums[AMOUNTS:], 0.0
    if _counts_in_a_word(method):
        counts = _count(method.cases.y, order)
        for k in range(op.channels(method)):
            class_weights[k] = _count_of(counts, k)
    else:
        for k in range(op.channels(method)):
            class_weights[k] = 0.0
        for position in order:
            class_weights[method.cases.y[position]] += weight_at(method.cases, position)
    for k in range(op.channels(method)):
        mass += method.altered_prior[k] * class_weights[k]
    sums[MASS], sums[ABS_DEVIATION] = mass, 0.0


@implements(op.sum_levels, Classes)
def _sum_levels(method: Classes, factor: FactorColumn, centre: float) -> None:
    if len(method.cases.weight):
        op.add_to_levels(method, factor, centre)
        return
    # Adding to an integer in memory is several times faster than adding to a float.
    y, level_at, sums, counts = method.cases.y, factor.level_at, factor.sums, factor.counts
    for level in range(len(sums)):
        for k in range(op.channels(method)):
            counts[level, k] = 0
    for position in factor.order:
        counts[level_at[position], y[position]] += 1
    for level in range(len(sums)):
        for k in range(op.channels(method)):
            sums[level, AMOUNTS + k] = counts[level, k]
            sums[level, COUNT] += counts[level, k]
        sums[level, MASS] = sums[level, COUNT] if method.unit_mass else 0.0
    if not method.unit_mass:
        for position in factor.order:
            sums[level_at[position], MASS] += method.altered_prior[y[position]]


@implements(op.absolute_deviation, Classes)
def _absolute_deviation(
    method: Classes, channel: int, amount: float, mass: float, noted: float, rate: float, node_rate: float
) -> float:
    # The class's own rows each add w * (1 - rate * its prior), and the others rate * their mass.
    return amount + rate * (mass - 2 * method.altered_prior[channel] * amount)


@small_step
def _counts_in_a_word(method: Classes) -> bool:
    """Without weights a class's total is a count, exact in any order, and eight of them fit in a register."""
    return len(method.cases.weight) == 0 and op.channels(method) <= 8


@small_step
def _count(y: NDArray[np.uint16], order: Positions) -> int:
    """The classes' counts among at most 255 rows, a byte for each."""
    counts = unsigned(0)
    for position in order:
        counts += unsigned(1) << unsigned(8 * y[position])
    return counts


@small_step
def _count_of(counts: int, k: int) -> int:
    return signed(counts >> unsigned(8 * k)) & _MOST_IN_A_BYTE


@small_step
def _share(method: Classes, k: int, group: int, mass: float) -> float:
    return method.altered_prior[k] * method.cases.tally[k, group] / mass


@small_step
def _impurity(share: float, information: bool) -> float:
    if information:
        return 0.0 if share == 0 else -share * math.log(share)
    return share * (1 - share)
