"""Cheap bounds that rule a candidate out before it is scored with R's arithmetic.

Each built-in gain is a sum over channels of a convex function of the channel's *deviation*: its amount in
the moved group, less what that group's mass would lead one to expect. docs/internals.md derives the bounds.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ...runtime.compiling import allow_in_kernels, small_step
from ..methods import interface as op
from ..methods.interface import MOVED, REST, NodeScale, is_moderate

_EPSILON = float(np.finfo(float).eps)


class RoundingBound(NamedTuple):
    """How far two computations of one gain can differ, whatever their order of additions: see `margin`."""

    running_total: float  # The most that a running total can be off by, as a share of the whole.
    per_gain: float  # From the error in the groups' masses.
    per_root_of_gain: float  # From the error in their amounts, where the gain is a square of these.
    absolute: float  # Infinite where no bound holds, so that nothing is ruled out.


def error_share(additions: int) -> float:
    """The most that a total can be off by, as a share of the sum of its terms' sizes."""
    return 4 * _EPSILON * (additions + 8)


allow_in_kernels(error_share)


@small_step
def rounding_bound(scale: NodeScale, additions: int, lightest_group: float) -> RoundingBound:
    """The bound for totals of this many additions, where no group has less mass than `lightest_group`."""
    running_total = error_share(additions)
    per_gain = running_total * scale.mass / lightest_group
    sizes_are_moderate = (
        is_moderate(lightest_group)
        and is_moderate(scale.mass)
        and is_moderate(scale.amount_size + scale.score_size)
    )
    if not (sizes_are_moderate and per_gain < 0.25):  # Products may underflow, or a group's mass be lost.
        return RoundingBound(running_total, 0.0, 0.0, np.inf)
    root_error = running_total * scale.amount_size / math.sqrt(lightest_group)
    absolute = root_error * root_error + running_total * scale.score_size
    return RoundingBound(running_total, per_gain, 2 * root_error, absolute)


@small_step
def margin(rounding: RoundingBound, gain: float) -> float:
    return rounding.per_gain * gain + rounding.per_root_of_gain * math.sqrt(abs(gain)) + rounding.absolute


@small_step
def may_reach(method: Any, moved_mass: float, rest_mass: float, cutoff: float) -> bool:
    """False only if the gain of the tally's two groups is below the cutoff."""
    tally, mass, total = method.cases.tally, moved_mass + rest_mass, 0.0
    if not op.is_logarithmic(method):
        for channel in range(op.channels(method)):
            deviation = tally[channel, MOVED] * rest_mass - tally[channel, REST] * moved_mass
            deviation *= op.channel_factor(method, channel)
            total += deviation * deviation
        # Where nothing may be ruled out, the cutoff is -inf, and rounding may have made a mass negative.
        return not total < cutoff * abs(mass * moved_mass * rest_mass)
    moved_share, rest_share = moved_mass / mass, rest_mass / mass
    for channel in range(op.channels(method)):
        amount = tally[channel, MOVED] + tally[channel, REST]
        if amount > 0:
            deviation = tally[channel, MOVED] - amount * moved_share
            ceiling = divergence_ceiling(deviation, amount * moved_share, amount * rest_share)
            total += op.channel_factor(method, channel) * ceiling
    return not total < cutoff


@small_step
def divergence_ceiling(deviation: float, moved_expected: float, rest_expected: float) -> float:
    """At least `divergence`, without logarithms, and close to it for small deviations."""
    moved = max(2 * moved_expected + min(deviation, 0.0), moved_expected)
    rest = max(2 * rest_expected - max(deviation, 0.0), rest_expected)
    return deviation * deviation * (moved + rest) / (moved * rest)


@small_step
def divergence(deviation: float, moved_expected: float, rest_expected: float) -> float:
    """A channel's part in a log-likelihood ratio. It falls as either expectation rises."""
    moved, rest = moved_expected + deviation, rest_expected - deviation
    moved_part = moved * math.log(moved / moved_expected) if moved > 0 else 0.0
    return moved_part + (rest * math.log(rest / rest_expected) if rest > 0 else 0.0)
