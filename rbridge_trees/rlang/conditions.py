"""Sets of one variable's values: what a branch of a tree asks of a row."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from .terms import Variable


class Interval(NamedTuple):
    """Numbers from `low` to `high`. `has_low` and `has_high` say whether each end belongs to it."""

    low: float = -math.inf
    high: float = math.inf
    has_low: bool = True
    has_high: bool = True

    @property
    def bounded_below(self) -> bool:
        return self.low > -math.inf or not self.has_low

    @property
    def bounded_above(self) -> bool:
        return self.high < math.inf or not self.has_high

    def overlap(self, other: Interval) -> Interval | None:
        low, lacks_low = max((self.low, not self.has_low), (other.low, not other.has_low))
        high, has_high = min((self.high, self.has_high), (other.high, other.has_high))
        is_empty = low > high or (low == high and (lacks_low or not has_high))
        return None if is_empty else Interval(low, high, not lacks_low, has_high)


@dataclass(frozen=True, slots=True)
class Condition:
    """Met by a value in one of `intervals`, by a level among `codes`, or by a missing value if `missing`.

    Numbers are as R holds them: logicals 0 and 1, dates in days and times in seconds since 1970.
    """

    variable: Variable
    intervals: tuple[Interval, ...] = ()  # In rising order, and apart.
    codes: tuple[int, ...] = ()  # Places in `variable.levels`, rising.
    missing: bool = False

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(self.variable.levels[code] for code in self.codes)

    def __and__(self, other: Condition) -> Condition:
        overlaps = (mine.overlap(theirs) for mine in self.intervals for theirs in other.intervals)
        codes = sorted(set(self.codes).intersection(other.codes))
        missing = self.missing and other.missing
        return Condition(self.variable, tuple(filter(None, overlaps)), tuple(codes), missing)


def joined(conditions: Iterable[Condition]) -> list[Condition]:
    """The same demands as one condition for each variable, in the order of first mention."""
    by_name: dict[str, Condition] = {}
    for condition in conditions:
        name = condition.variable.name
        by_name[name] = by_name[name] & condition if name in by_name else condition
    return list(by_name.values())
