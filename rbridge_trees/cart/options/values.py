"""The number that a monotonic constraint orders, and the weight that a leaf needs, for each method.

That number is a mean, a median, a rate, or the second class's probability.
Several outputs take no constraint. They borrow anova's steps, only so that the kernel compiles.
"""

from __future__ import annotations

import math
from typing import Any

from ...runtime.compiling import implements, operation, small_step
from ..methods import interface as op
from ..methods.absolute import Absolute
from ..methods.anova import Anova
from ..methods.classes import Classes
from ..methods.interface import Floats
from ..methods.poisson import EVENTS, TIME, Poisson
from ..methods.several import Several


@operation
def group_value(method: Any, group: int, centre: float, mass: float) -> float:
    """Of one of the tally's groups."""
    raise NotImplementedError


@operation
def node_value(method: Any, values: Floats) -> float:
    """From what `evaluate_node` wrote."""
    raise NotImplementedError


@operation
def impose_value(method: Any, values: Floats, node: Any, value: float) -> None:
    """Make a node predict this value, and give it the risk of doing so."""
    raise NotImplementedError


@operation
def group_weight(method: Any, group: int, mass: float) -> float:
    """Of one of the tally's groups. For rates, a row's weight is multiplied by its time."""
    raise NotImplementedError


@operation
def node_weight(method: Any, values: Floats, node: Any) -> float:
    """Likewise, of a node."""
    raise NotImplementedError


@implements(group_value, Anova, Several)
def _group_mean(method: Anova, group: int, centre: float, mass: float) -> float:
    return centre + method.cases.tally[0, group] / mass


@implements(group_value, Absolute)
def _group_median(method: Absolute, group: int, centre: float, mass: float) -> float:
    return method.cases.tally[0, group]


@implements(group_value, Poisson)
def _group_rate(method: Poisson, group: int, centre: float, mass: float) -> float:
    return (method.cases.tally[0, group] + method.prior_events) / (mass + method.prior_time[0])


@implements(group_value, Classes)
def _group_probability(method: Classes, group: int, centre: float, mass: float) -> float:
    return _probability(method, method.cases.tally[0, group], method.cases.tally[1, group])


@implements(node_value, Anova, Poisson, Absolute, Several)
def _first_value(method: Any, values: Floats) -> float:
    return values[0]


@implements(node_value, Classes)
def _node_probability(method: Classes, values: Floats) -> float:
    return _probability(method, values[1], values[2])


@small_step
def _probability(method: Classes, first: float, second: float) -> float:
    """Under the priors, from the two classes' weights. Rounding may have left one just under 0."""
    first, second = max(first, 0.0) * method.risk_weight[0], max(second, 0.0) * method.risk_weight[1]
    return second / (first + second)


@implements(impose_value, Anova, Several)
def _impose_mean(method: Anova, values: Floats, node: Any, value: float) -> None:
    if node.wt > 0:
        node.dev += node.wt * (value - values[0]) * (value - values[0])
    values[0] = value


@implements(impose_value, Absolute)
def _impose_median(method: Absolute, values: Floats, node: Any, value: float) -> None:
    values[0], node.dev = value, 0.0
    for position in range(node.start, node.start + node.n):
        node.dev += abs(method.outputs[method.cases.y[position], 0] - value) * op.weight_at(
            method.cases, position
        )


@implements(impose_value, Poisson)
def _impose_rate(method: Poisson, values: Floats, node: Any, value: float) -> None:
    if values[TIME] > 0:
        node.dev += 2 * values[TIME] * (value - values[0])
    if values[EVENTS] > 0:
        node.dev -= 2 * values[EVENTS] * math.log(value / values[0])
    values[0] = value


@implements(impose_value, Classes)
def _impose_probability(method: Classes, values: Floats, node: Any, value: float) -> None:
    """The class follows from the probability alone, so it is monotone too."""
    predicted = int((1 - value) * method.loss[0, 1] < value * method.loss[1, 0])
    other = 1 - predicted
    values[0] = predicted + 1
    node.dev = values[1 + other] * method.loss[other, predicted] * method.risk_weight[other]


@implements(group_weight, Anova, Poisson, Absolute, Several)
def _mass(method: Any, group: int, mass: float) -> float:
    return mass


@implements(group_weight, Classes)
def _weight_of_classes(method: Classes, group: int, mass: float) -> float:
    weight = 0.0
    for k in range(op.channels(method)):
        weight += method.cases.tally[k, group]
    return weight


@implements(node_weight, Anova, Classes, Absolute, Several)
def _weight(method: Any, values: Floats, node: Any) -> float:
    return node.wt


@implements(node_weight, Poisson)
def _exposure(method: Poisson, values: Floats, node: Any) -> float:
    return values[TIME]
