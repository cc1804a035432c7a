"""What `compare` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .tolerances import EXACT, Tolerance

_LINES_SHOWN = 12


@dataclass(frozen=True, slots=True)
class Difference:
    """One value on which two fits disagree."""

    section: str  # Such as "surrogates" or "cp table".
    node: int | None  # As the first fit numbers it. None for what belongs to no node.
    field: str  # Such as "cut" or "improve".
    a: Any  # The first fit's value.
    b: Any  # The second's.
    item: str = ""  # Which one, where a field has many: "surrogate 2", "row 17", "level 'red'".

    def __str__(self) -> str:
        place = [self.section if self.node is None else f"node {self.node}", self.item, self.field]
        return f"{', '.join(filter(None, place))}: {self.a!r} against {self.b!r}"


@dataclass(frozen=True, slots=True)
class Section:
    """The totals for one part of a fit."""

    name: str
    compared: int = 0  # How many values were compared.
    differing: int = 0  # How many of them differ.
    largest_difference: float = 0.0  # Among the section's numbers, whether or not they match.
    largest_relative_difference: float = 0.0
    tolerance: Tolerance = EXACT  # The widest that applied.
    not_compared: str | None = None  # Why, if the section was left out.


@dataclass(frozen=True, slots=True, repr=False)
class Comparison:
    """What `compare` found. It is true if the two fits match.

    Attributes
    ----------
    engine : str
        "rpart" or "chaid".
    differences : tuple of Difference
        They start where the trees first diverge. The effects of that follow.
    sections : dict of Section
        The totals for each part of a fit.
    departures : pair of tuples of str
        What each fit uses that R lacks.

    Examples
    --------
    >>> import pandas as pd
    >>> import rbridge_trees as rt
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rt.rpart("species ~ .", penguins, seed=1)
    >>> result = rt.compare(fit, fit)
    >>> result.matches, result.not_compared
    (True, {'predictions': 'no newdata was given'})
    """

    engine: str
    differences: tuple[Difference, ...]
    sections: dict[str, Section]
    departures: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())

    @property
    def matches(self) -> bool:
        """Whether every compared value matches."""
        return not self.differences

    @property
    def first(self) -> Difference | None:
        """The first divergence."""
        return self.differences[0] if self.differences else None

    @property
    def not_compared(self) -> dict[str, str]:
        """The reason for each section that was left out."""
        return {name: section.not_compared for name, section in self.sections.items() if section.not_compared}

    def __bool__(self) -> bool:
        return self.matches

    def __repr__(self) -> str:
        compared = sum(section.compared for section in self.sections.values())
        differing = sum(section.differing for section in self.sections.values())
        if self.matches:
            lines = [f"The {self.engine} fits match in all {compared:,} values compared."]
        else:
            lines = [f"The {self.engine} fits differ in {differing:,} of {compared:,} values compared:"]
            lines += [f"  {difference}" for difference in self.differences[:_LINES_SHOWN]]
            if differing > _LINES_SHOWN:
                counts = (f"{s.name} {s.differing:,}" for s in self.sections.values() if s.differing)
                lines.append(f"  ... By section: {', '.join(counts)}.")
        lines += [f"Not compared: {name} ({reason})." for name, reason in self.not_compared.items()]
        for which, used in zip(("first", "second"), self.departures, strict=True):
            if used:
                lines.append(f"The {which} fit uses {', '.join(used)}, which R lacks.")
        return "\n".join(lines)
