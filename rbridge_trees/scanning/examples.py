"""A few rows that stand for the whole table.

A model frame learns little from its rows: each term's kind, levels and spacing. The first row to show each such
fact is kept, and the model frame of those rows has the terms of the whole table.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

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
    facts: dict[Hashable, int] = {}
    for name, vector in columns.items():
        declared = vector.levels if vector.kind in ("factor", "ordered") else ()
        blank = is_blank(vector)
        row = 0 if blank else int(vector.missing().argmin()) if vector.take(np.arange(1)).missing()[0] else 0
        facts[name, vector.kind, vector.is_duration, declared, blank] = row
    found: dict[int, list[tuple[Hashable, int]]] = {}
    for stage, frame in enumerate(stages):
        if frame is not None:
            if id(frame) not in found:
                shown, rows = zip(*_facts(frame), strict=True)
                found[id(frame)] = list(zip(shown, frame.index.take(list(rows)).tolist(), strict=True))
            facts.update(((stage, fact), row) for fact, row in found[id(frame)])
    is_selected = np.full(len(next(iter(columns.values()))), stages[-1] is stages[0] is not None)
    if stages[-1] is not None and stages[-1] is not stages[0]:
        is_selected[stages[-1].index] = True
    return Examples(part, columns, is_selected, facts).showing(facts)


def too_many_levels(name: str) -> ValueError:
    return ValueError(
        f"{name!r} has over {MOST_LEVELS:,} levels, which is too many for data in parts. "
        f"If it names the rows, leave it out of the formula."
    )


def _facts(frame: ModelFrame) -> Iterator[tuple[Hashable, int]]:
    yield "a row", 0
    terms = frame.terms
    single = [(terms.response, frame.response[0])] if frame.response_form == "single" else []
    response = single or [(Variable(terms.response.name, "", "numeric"), frame.response[0])]
    for variable, vector in (*response, *zip(terms.predictors, frame.predictors, strict=True)):
        if len(vector.levels) > MOST_LEVELS:
            raise too_many_levels(variable.name)
        shown = _levels(vector) if vector.has_levels else _numbers(vector.values, bool(variable.reads))
        yield from (((variable.name, fact), row) for fact, row in shown)


def _levels(vector: Vector) -> Iterator[tuple[str, int]]:
    first = np.full(len(vector.levels) + 1, -1)
    for codes in (vector.values[:_ROWS_TRIED_FIRST], vector.values):
        first[codes[::-1]] = np.arange(len(codes) - 1, -1, -1)
        if first[:-1].min(initial=0) >= 0:
            break
    return ((level, row) for level, row in zip(vector.levels, first.tolist(), strict=False) if row >= 0)


def _numbers(values: NDArray[np.float64], is_computed: bool) -> Iterator[tuple[str, int]]:
    tests = {"a fraction": np.floor(values) < values}
    if not tests["a fraction"].any():
        tests["beyond 0 and 1"] = (values > 1) | (values < 0)
        if not tests["beyond 0 and 1"].any():
            tests |= {"0": values == 0, "1": values == 1}
    if is_computed:  # Arithmetic on integers gives doubles once a result is this large.
        tests["past 32 bits"] = np.abs(values) > LARGEST_INTEGER
    return ((fact, row) for fact, passes in tests.items() if passes[row := int(passes.argmax())])
