"""What growing from tallies asks of a built-in method.

A *cell* holds the sums of some rows. Cells add, so a node's figures follow from its rows' cell:

    method    MASS      COUNT   AMOUNTS                 then
    anova     w         rows    (y - centre) w          (y - centre)² w
    class     w         rows    w, for each class
    poisson   time w    rows    events w                w; events log(time / events) w; that term's size
"""

from __future__ import annotations

import math
from typing import Any

from ...runtime.compiling import flag, implements, operation, small_step
from . import interface as op
from .anova import Anova
from .classes import Classes, choose_class, mean_classes
from .interface import AMOUNTS, COUNT, MASS, Floats
from .poisson import Poisson, shrunken_rate

SQUARES = WEIGHT = AMOUNTS + 1
LOGS, LOG_SIZES = AMOUNTS + 2, AMOUNTS + 3


@operation
def add_row(method: Any, row: Any, centre: float, sign: float, cell: Floats) -> None:
    """Add a row to a cell or, with a sign of -1, take it out."""
    raise NotImplementedError


@operation
def cell_mass(method: Any, cell: Floats) -> float:
    raise NotImplementedError


@operation
def cell_weight(method: Any, cell: Floats) -> float:
    raise NotImplementedError


@operation
def write_values(method: Any, cell: Floats, centre: float, is_root: bool, values: Floats) -> None:
    """What `evaluate_node` writes, from MASS and AMOUNTS. Given R's sums, it gives R's values."""
    raise NotImplementedError


@operation
def cell_risk(
    method: Any, cell: Floats, values: Floats, source: Floats, whole: Floats, error_share: float
) -> tuple[float, float]:
    """A node's risk, and how far it may be from R's.

    The cell's mass and amounts are off by at most this share of `source`'s, and its other sums of `whole`'s.
    """
    raise NotImplementedError


@operation
def write_best_values(method: Any, cell: Floats, centre: float, values: Floats) -> None:
    """Those with the least risk, which then bounds that of any node with these rows among its own."""
    raise NotImplementedError


@operation
def cell_deviation(method: Any, cell: Floats, rate: float, whole: Floats, error_share: float) -> float:
    """The ABS_DEVIATION of a cell's rows about a rate, or more."""
    raise NotImplementedError


@small_step
def _add_terms(method: Any, row: Any, centre: float, sign: float, cell: Floats) -> float:
    channel, amount, mass = op.row_terms(method, row, centre)
    cell[MASS] += sign * (amount if op.channels(method) > 1 else mass)
    cell[COUNT] += sign
    cell[AMOUNTS + channel] += sign * amount
    return sign * amount


@implements(cell_mass, Anova, Poisson)
@implements(cell_weight, Anova, Classes)
def _first_column(method: Any, cell: Floats) -> float:
    return cell[MASS]


@implements(add_row, Anova)
def _add_number(method: Anova, row: Any, centre: float, sign: float, cell: Floats) -> None:
    cell[SQUARES] += _add_terms(method, row, centre, sign, cell) * (method.cases.y[row] - centre)


@implements(write_values, Anova)
def _write_mean(method: Anova, cell: Floats, centre: float, is_root: bool, values: Floats) -> None:
    values[0] = (cell[AMOUNTS] + centre * cell[MASS]) / cell[MASS]


@implements(cell_risk, Anova)
def _sum_of_squares(
    method: Anova, cell: Floats, values: Floats, source: Floats, whole: Floats, error_share: float
) -> tuple[float, float]:
    shift = cell[AMOUNTS] / cell[MASS]
    # R's risk is too large by the mass times the square of its mean's error.
    mean_error = error_share * (abs(values[0]) + math.sqrt(whole[SQUARES] / cell[MASS]))
    error = (
        error_share * 2 * (whole[SQUARES] + shift * shift * source[MASS])
        + cell[MASS] * mean_error * mean_error
    )
    return cell[SQUARES] - shift * cell[AMOUNTS], error


@implements(cell_deviation, Anova)
def _deviation_of_numbers(
    method: Anova, cell: Floats, rate: float, whole: Floats, error_share: float
) -> float:
    squares = cell[SQUARES] - rate * (2 * cell[AMOUNTS] - rate * cell[MASS])
    squares += error_share * 2 * (whole[SQUARES] + rate * rate * whole[MASS])
    return math.sqrt((cell[MASS] + error_share * whole[MASS]) * squares)  # By Cauchy and Schwarz.


@implements(add_row, Classes)
def _add_class(method: Classes, row: Any, centre: float, sign: float, cell: Floats) -> None:
    _add_terms(method, row, centre, sign, cell)


@implements(cell_mass, Classes)
def _mass_of_classes(method: Classes, cell: Floats) -> float:
    mass = 0.0
    for k in range(op.channels(method)):
        mass += method.altered_prior[k] * cell[AMOUNTS + k]
    return mass


@implements(write_values, Classes)
def _write_class(method: Classes, cell: Floats, centre: float, is_root: bool, values: Floats) -> None:
    values[-1] = 0.0
    for k in range(op.channels(method)):
        values[1 + k] = cell[AMOUNTS + k]
        values[-1] += cell[AMOUNTS + k] * method.risk_weight[k]
    choose_class(method, values)


@implements(cell_risk, Classes)
def _misclassification(
    method: Classes, cell: Floats, values: Floats, source: Floats, whole: Floats, error_share: float
) -> tuple[float, float]:
    size = 0.0
    for true in range(op.channels(method)):
        for predicted in range(op.channels(method)):
            size += source[AMOUNTS + true] * method.loss[true, predicted] * method.risk_weight[true]
    return choose_class(method, values), error_share * size


@implements(cell_deviation, Classes)
def _deviation_of_classes(method: Any, cell: Floats, rate: float, whole: Floats, error_share: float) -> float:
    return 0.0  # `absolute_deviation` needs only the amounts.


@implements(add_row, Poisson)
def _add_events(method: Poisson, row: Any, centre: float, sign: float, cell: Floats) -> None:
    events, cases = _add_terms(method, row, centre, sign, cell), method.cases
    cell[WEIGHT] += sign * op.weight_at(cases, row)
    if events:
        logarithm = math.log(cases.time[row] / cases.y[row])
        cell[LOGS] += events * logarithm
        cell[LOG_SIZES] += events * abs(logarithm)


@implements(cell_weight, Poisson)
def _weight_of_events(method: Poisson, cell: Floats) -> float:
    return cell[WEIGHT]


@implements(write_values, Poisson)
def _write_rate(method: Poisson, cell: Floats, centre: float, is_root: bool, values: Floats) -> None:
    shrunken_rate(method, cell[AMOUNTS], cell[MASS], is_root, values)


@implements(cell_risk, Poisson)
def _deviance(
    method: Poisson, cell: Floats, values: Floats, source: Floats, whole: Floats, error_share: float
) -> tuple[float, float]:
    rate, events = values[0], cell[AMOUNTS]
    logarithm = math.log(rate) if rate > 0 else 0.0
    # Where the events may be rounding alone, so may the logarithm.
    per_event = 2 + abs(logarithm) + op.SCORE_TERMS * (0 != abs(events) < 4 * error_share * source[AMOUNTS])
    size = whole[LOG_SIZES] + source[AMOUNTS] * per_event + abs(rate) * source[MASS]
    return -2 * (events - rate * cell[MASS] + events * logarithm + cell[LOGS]), 2 * error_share * size


@implements(cell_deviation, Poisson)
def _deviation_of_events(method: Any, cell: Floats, rate: float, whole: Floats, error_share: float) -> float:
    return cell[AMOUNTS] + rate * cell[MASS]


@implements(write_best_values, Anova, Classes)
def _write_own_values(method: Any, cell: Floats, centre: float, values: Floats) -> None:
    write_values(method, cell, centre, flag(False), values)


@implements(write_best_values, Poisson)
def _write_unshrunken_rate(method: Poisson, cell: Floats, centre: float, values: Floats) -> None:
    values[0] = cell[AMOUNTS] / cell[MASS]


@operation
def is_direction_sure(method: Any, moved_mass: float, rest_mass: float, mass_error: float) -> bool:
    """Whether `moved_go_left` is R's answer, for a clear gain and masses off by at most this share."""
    raise NotImplementedError


@implements(is_direction_sure, Anova, Poisson)
def _follows_from_gain(method: Any, moved_mass: float, rest_mass: float, mass_error: float) -> bool:
    return True


@implements(is_direction_sure, Classes)
def _mean_classes_differ(method: Classes, moved_mass: float, rest_mass: float, mass_error: float) -> bool:
    if op.channels(method) == 2:
        return True
    moved, rest = mean_classes(method, moved_mass, rest_mass)
    return abs(moved - rest) > 4 * op.channels(method) * mass_error
