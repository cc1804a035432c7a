"""The operations that anova and poisson have in common."""

from __future__ import annotations

from typing import Any

from ...runtime.compiling import implements, unsigned
from . import interface as op
from .anova import Anova
from .interface import ABS_DEVIATION, AMOUNTS, MASS, MOVED, REST, FactorColumn, Floats, NodeScale, Positions
from .poisson import Poisson

implements(op.move_row, Anova, Poisson)(op.move_amount)


@implements(op.channels, Anova, Poisson)
def _channels(method: Any) -> int:
    return 1


@implements(op.channel_factor, Anova, Poisson)
def _channel_factor(method: Any, channel: int) -> float:
    return 1.0


@implements(op.move_rows, Anova, Poisson)
def _move_rows(
    method: Any, order: Positions, centre: float, moved: float, rest: float
) -> tuple[float, float]:
    tally = method.cases.tally
    moved_amount, rest_amount = tally[0, MOVED], tally[0, REST]
    for position in order:
        _, amount, mass = op.row_terms(method, position, centre)
        moved_amount, rest_amount = moved_amount + amount, rest_amount - amount
        moved, rest = moved + mass, rest - mass
    tally[0, MOVED], tally[0, REST] = moved_amount, rest_amount
    return moved, rest


@implements(op.prepare_blocks, Anova, Poisson)
def _prepare_blocks(method: Any, start: int, stop: int, scale: NodeScale) -> None:
    for position in range(unsigned(start), unsigned(stop)):
        _, amount, mass = op.row_terms(method, position, scale.centre)
        method.cases.deviation[position] = amount - scale.rate * mass


@implements(op.sum_block, Anova, Poisson)
def _sum_block(method: Any, order: Positions, scale: NodeScale, sums: Floats) -> None:
    """Even and odd rows have their own totals, as in `total_mass`."""
    deviation, is_odd = method.cases.deviation, len(order) % 2
    even, odd = 0.0, deviation[order[len(order) - 1]] * is_odd
    even_absolute, odd_absolute = 0.0, abs(odd)
    for pair in range(len(order) // 2):
        first, second = deviation[order[2 * pair]], deviation[order[2 * pair + 1]]
        even, even_absolute = even + first, even_absolute + abs(first)
        odd, odd_absolute = odd + second, odd_absolute + abs(second)
    has_unit_mass = len(method.cases.weight) == len(method.cases.time) == 0
    mass = len(order) if has_unit_mass else op.total_mass(method, order)
    sums[MASS], sums[ABS_DEVIATION], sums[AMOUNTS] = (
        mass,
        even_absolute + odd_absolute,
        even + odd + scale.rate * mass,
    )


@implements(op.sum_levels, Anova, Poisson)
def _sum_levels(method: Any, factor: FactorColumn, centre: float) -> None:
    op.add_to_levels(method, factor, centre)


@implements(op.absolute_deviation, Anova, Poisson)
def _absolute_deviation(
    method: Any, channel: int, amount: float, mass: float, noted: float, rate: float, node_rate: float
) -> float:
    return noted + abs(rate - node_rate) * mass
