"""What a fit remembers of its formula and columns, in order to read new data the same way."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field
from typing import Any, Literal

from ..columns.vectors import LEVELLED, Kind
from .parser import parse
from .syntax import columns_in

Spacing = Literal["any", "whole", "binary"]


@dataclass(frozen=True, slots=True)
class Variable:
    """One term of a formula, with the type that it had in the fit."""

    name: str  # As R's model frame names it: unit sales, log(disp), factor(cyl).
    source: str  # Formula text that computes it: `unit sales`, log(disp).
    kind: Kind
    levels: tuple[str, ...] = ()  # As R spells them, in the order of their codes.
    labels: tuple[Any, ...] = ()  # The user's own value for each level, such as 1 or True.
    spacing: Spacing = "any"  # Whether the training numbers were all whole, or exactly 0 and 1.
    reads: tuple[tuple[str, Kind], ...] = ()  # The columns inside a computed term, with their kinds.
    # Text that only rows outside the fit held. No split has seen it, so it goes as a missing value does.
    unfitted_levels: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that it reads."""
        return _columns_read(self.source)

    @property
    def has_levels(self) -> bool:
        return self.kind in LEVELLED


@dataclass(frozen=True, slots=True)
class Terms:
    """A fit's formula, with `.` written out among the predictors."""

    formula: str  # As R prints it, with any `.` left in place.
    response: Variable  # Numeric for cbind() and Surv(); a class response carries its classes as levels.
    predictors: tuple[Variable, ...]  # In the formula's order, which decides ties.
    offsets: tuple[str, ...] = ()  # The source of each offset's argument.
    durations: tuple[str, ...] = ()  # The predictors' columns that held durations, read as seconds.
    outputs: tuple[Variable, ...] = ()  # The columns of cbind(), where the tree predicts each of them.


@functools.lru_cache(maxsize=4096)
def _columns_read(source: str) -> tuple[str, ...]:
    """A response's source may be `cbind(...)`, which would not pass as a term."""
    return columns_in(parse(source))
