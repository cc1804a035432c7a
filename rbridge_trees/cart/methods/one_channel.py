"""The operations that anova and poisson have in common."""

from __future__ import annotations

from typing import Any

from ...rlang.compiling import implements
from . import interface as op
from .anova import Anova
from .interface import AMOUNTS, MASS, SWING, Floats, Outlook, Positions
from .poisson import Poisson


@implements(op.channels, Anova, Poisson)
def _channels(method: Any) -> int:
    return 1


@implements(op.channel_scale, Anova, Poisson)
def _channel_scale(method: Any, channel: int) -> float:
    return 1.0


@implements(op.sum_block, Anova, Poisson)
def _sum_block(method: Any, order: Positions, view: Outlook, sums: Floats) -> None:
    total = total_mass = spread = 0.0
    for position in order:
        _, amount, mass = op.parts(method, position, view.centre)
        total += amount
        total_mass += mass
        spread += abs(amount - view.rate * mass)
    sums[MASS], sums[SWING], sums[AMOUNTS] = total_mass, spread, total


@implements(op.swing, Anova, Poisson)
def _swing(
    method: Any, channel: int, amount: float, mass: float, spread: float, rate: float, usual: float
) -> float:
    return spread + abs(rate - usual) * mass
