"""What `compare` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .tolerances import EXACT, Tolerance

_LINES_SHOWN = 12


@dataclass(frozen=True, slots=True)
class Difference:
    """One value on which two fits disagree."""

    section: str
    node: int | None  # As the first fit numbers it. None for what belongs to no node.
    field: str
    a: Any
    b: Any
    item: str = ""  # Which one, where a field has many: "surrogate 2", "row 17", "level 'red'".

    def __str__(self) -> str:
        place = [self.section if self.node is None else f"node {self.node}", self.item, self.field]
        return f"{', '.join(filter(None, place))}: {self.a!r} against {self.b!r}"


@dataclass(frozen=True, slots=True)
class Section:
    """The totals for one part of a fit."""

    name: str
    compared: int = 0
    differing: int = 0
    largest_difference: float = 0.0  # Among the section's numbers, whether or not they match.
    largest_relative_difference: float = 0.0
    tolerance: Tolerance = EXACT  # The widest that applied.
    not_compared: str | None = None  # Why, if the section was left out.


@dataclass(frozen=True, slots=True, repr=False)
class Comparison:
    """True if two fits match. `differences` starts where the trees first diverge, and its effects follow."""

    engine: str
    differences: tuple[Difference, ...]
    sections: dict[str, Section]

    @property
    def matches(self) -> bool:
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
        return "\n".join(lines)
