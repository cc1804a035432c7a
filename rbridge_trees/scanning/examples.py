"""A few rows that stand for the whole table.

A model frame learns little from its rows: each term's kind, levels and spacing. The first row to show each
such fact is kept, and the model frame of those rows has the terms of the whole table.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..rlang.columns.vectors import LARGEST_INTEGER, Vector
from ..rlang.formulas.model_frame import ModelFrame
from ..rlang.formulas.terms import Variable
from .merging import is_blank

MOST_LEVELS = 500_000
_ROWS_TRIED_FIRST = 4096  # They often show all that there is.


class Examples(NamedTuple):
    """Some rows of one piece."""

    part: str
    columns: dict[str, Vector]
    is_selected: NDArray[np.bool_]
    facts: dict[Hashable, int]  # The row that shows each.

    def showing(self, facts: Mapping[Hashable, int]) -> Examples:
        """Only the rows that show these facts."""
        rows, places = np.unique(np.fromiter(facts.values(), np.intp), return_inverse=True)
        columns = {name: vector.take(rows) for name, vector in self.columns.items()}
        return Examples(
            self.part, columns, self.is_selected[rows], dict(zip(facts, places.tolist(), strict=True))
        )


def examples_of(part: str, columns: dict[str, Vector], stages: Sequence[ModelFrame | None]) -> Examples:
    """`stages` are a piece's frame: whole, after `subset`, and selected. Each is None if it has no rows."""
    facts = dict(_type_of(name, vector) for name, vector in columns.items())
    is_left = np.ones(len(next(iter(columns.values()))), bool)
    shown: dict[Hashable, int] = {}
    for stage, frame in enumerate(stages):
        if frame is None or stage == 0 or frame is not stages[stage - 1]:
            shown = {} if frame is None else _facts(frame)
        if (frame.n_rows if frame else 0) < np.count_nonzero(is_left):
            was_left, is_left = is_left, np.zeros_like(is_left)
            is_left[frame.index if frame else []] = True
            facts[stage, "drops a row"] = int((was_left & ~is_left).argmax())
        facts.update(((stage, fact), row) for fact, row in shown.items())
    return Examples(part, columns, is_left, facts).showing(facts)


def refuse_many_levels(counts: Mapping[str, int]) -> None:
    for name, count in counts.items():
        if count > MOST_LEVELS:
            raise ValueError(
                f"{name!r} has over {MOST_LEVELS:,} levels, which is too many for data in parts. "
                "If it names the rows, leave it out of the formula."
            )


def levels_among(facts: Iterable[Any]) -> Iterator[str]:
    """A term's name for each of these facts that is one of its levels, before any rows are dropped."""
    return (fact[1].term for fact in facts if fact[0] == 0 and isinstance(fact[1], _Shown))


class _Shown(NamedTuple):
    term: str
    what: str  # A level, or a sort of number.


def _type_of(name: str, vector: Vector) -> tuple[Hashable, int]:
    declared = vector.levels if vector.kind in ("factor", "ordered") else ()
    row = int(vector.missing().argmin()) if vector.take(np.arange(1)).missing()[0] else 0
    return (name, vector.kind, vector.is_duration, declared, is_blank(vector)), row


def _facts(frame: ModelFrame) -> dict[Hashable, int]:
    """Each with its row in the whole piece."""
    facts: dict[Hashable, int] = {"has a row": 0}
    variables = (frame.terms.response, *frame.terms.predictors)
    for variable, vector in zip(variables, (frame.response[0], *frame.predictors), strict=True):
        refuse_many_levels({variable.name: len(vector.levels)})
        shown = _levels(vector) if vector.has_levels else _numbers(vector, variable)
        facts.update((_Shown(variable.name, what), row) for what, row in shown)
    return dict(zip(facts, frame.index.take(list(facts.values())).tolist(), strict=True))


def _levels(vector: Vector) -> Iterator[tuple[str, int]]:
    first = np.full(len(vector.levels) + 1, -1)
    for codes in (vector.values[:_ROWS_TRIED_FIRST], vector.values):
        first[codes[::-1]] = np.arange(len(codes) - 1, -1, -1)
        if first[:-1].min(initial=0) >= 0:
            break
    return ((level, row) for level, row in zip(vector.levels, first.tolist(), strict=False) if row >= 0)


def _numbers(vector: Vector, variable: Variable) -> Iterator[tuple[str, int]]:
    enough = "a fraction" if variable.spacing == "any" else "beyond 0 and 1"
    for values in (vector.values[:_ROWS_TRIED_FIRST], vector.values):
        tests = {"a fraction": np.floor(values) < values, "beyond 0 and 1": (values > 1) | (values < 0)}
        tests |= {"0": values == 0, "1": values == 1}
        if tests[enough].any():
            break
    if variable.reads:  # Arithmetic on integers gives doubles once a result is this large.
        tests["past 32 bits"] = np.abs(vector.values) > LARGEST_INTEGER
    return ((what, row) for what, passes in tests.items() if passes[row := int(passes.argmax())])
