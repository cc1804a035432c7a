"""Probe rows: made-up rows on the edges of a tree, where the data itself seldom falls.

Each is a training row with some cells changed, so that it reaches the split that it tests. None is shown.
"""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Generic

import numpy as np
import pandas as pd

from ..rlang.columns.table import Table
from ..rlang.columns.vectors import Vector
from ..rlang.formulas.deparse import quote_name
from ..rlang.formulas.new_data import encode
from ..rlang.formulas.terms import Variable
from ..tree import Node, Rule
from .subject import F, Facts, Subject

MOST_CELLS = 2_000_000
MOST_NODES = 2000
_ROUNDS, _STEPS = 6, 512  # Each round narrows a crossing 512-fold: in all, past the 53 bits of a double.

Cells = dict[str, float]  # By column: a number or a level's code, and NaN for missing.


def probe_rows(subject: Subject[F]) -> tuple[Table, Facts]:
    """The rows, and what they cover.

    First each variable is missing. Then, from the largest node down, come each rule's edges and its variable
    missing.
    """
    maker = _Maker(subject)
    inner = sorted((node for node in subject.tree.nodes if node.split), key=lambda node: -node.rows)
    probes = [(0, maker.blank(variable)) for variable in subject.fit.terms.predictors]
    probes.append((0, dict.fromkeys(subject.training.names, math.nan)))
    probed = 0
    while probed < min(len(inner), MOST_NODES) and len(probes) * len(subject.training.names) < MOST_CELLS:
        probes += maker.for_node(inner[probed])
        probed += 1
    facts = {"rows": len(probes), "splits": len(inner), "splits_probed": probed}
    return maker.table(probes), facts | {"terms_not_probed": sorted(maker.unreached)}


class _Maker(Generic[F]):
    def __init__(self, subject: Subject[F]) -> None:
        self._subject, self._source = subject, subject.training
        predictors = subject.fit.terms.predictors
        self._reads = {v.name: [name for name in v.columns if name in self._source] for v in predictors}
        # A new number in the x of factor(x) would be a level that the model refuses.
        self._fixed = {name for v in predictors if v.has_levels for name in self._reads[v.name]}
        self._each_level = functools.cache(self._level_cells)
        self._order_of = functools.cache(lambda name: subject.columns[name].argsort())
        self.unreached: set[str] = set()

    def blank(self, variable: Variable) -> Cells:
        return dict.fromkeys(self._reads[variable.name], math.nan)

    def for_node(self, node: Node) -> Iterator[tuple[int, Cells]]:
        """A surrogate is reached by a row that lacks the variables of the rules before it."""
        assert node.split is not None
        base, lacking = int(self._subject.rows_in(node)[0]), Cells()
        for rule in node.split.rules:
            yield from ((base, lacking | cells) for cells in self._edges(rule))
            lacking = lacking | self.blank(rule[0].variable)
            yield base, lacking

    def table(self, probes: list[tuple[int, Cells]]) -> Table:
        bases = np.array([base for base, _ in probes])
        edits: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for row, (_, cells) in enumerate(probes):
            for name, value in cells.items():
                edits[name].append((row, value))

        def column(name: str) -> Vector:
            vector = self._source.vector(name)
            values = vector.values[bases]
            if edits[name]:
                rows, cells = map(np.array, zip(*edits[name], strict=True))
                values[rows] = np.nan_to_num(cells, nan=-1) if vector.has_levels else cells
            is_whole = vector.kind != "integer" or not (np.floor(values) < values).any()
            return replace(vector, values=values, kind=vector.kind if is_whole else "numeric")

        names = self._source.names
        return Table(names, pd.RangeIndex(1, len(probes) + 1), lambda at: column(names[at]))

    def _edges(self, rule: Rule) -> Iterator[Cells]:
        variable = rule[0].variable
        if variable.has_levels or variable.kind == "logical":
            yield from self._each_level(variable.name)
            return
        ends = {end for side in rule for interval in side.intervals for end in interval[:2]}
        reads = self._reads[variable.name]
        is_free = not self._fixed.intersection(reads)
        for cut in sorted(filter(math.isfinite, ends)):
            if is_free and variable.source == quote_name(variable.name):
                around = math.nextafter(cut, -math.inf), cut, math.nextafter(cut, math.inf)
                yield from ({variable.name: x} for x in around)
            else:
                yield from self._either_side(variable, cut, is_free)

    def _level_cells(self, name: str) -> list[Cells]:
        variable = next(v for v in self._subject.fit.terms.predictors if v.name == name)
        is_declared = variable.source == quote_name(name) and variable.kind in ("factor", "ordered")
        if is_declared and self._source.vector(name).levels == variable.levels:
            return [{name: code} for code in range(len(variable.levels))]  # Also those that no row has.
        distinct, firsts = np.unique(self._subject.columns[name], return_index=True)
        return [self._cells_of(variable, row) for row in firsts[distinct >= 0]]

    def _cells_of(self, variable: Variable, row: int) -> Cells:
        return {name: self._source.vector(name).values[row] for name in self._reads[variable.name]}

    def _either_side(self, variable: Variable, cut: float, is_free: bool) -> list[Cells]:
        """For a term such as log(x): the nearest rows on each side, and the crossing between them."""
        values, order = self._subject.columns[variable.name], self._order_of(variable.name)
        above = int(np.searchsorted(values, cut, sorter=order))
        low, high = (self._cells_of(variable, row) for row in order.take([above - 1, above], mode="clip"))
        kinds = {name: self._source.vector(name).kind for name in low}
        if not is_free or not set(kinds.values()) <= {"numeric", "integer", "date", "time"}:
            self.unreached.add(variable.name)
            return [low, high]
        nearest = [low, high]
        for _ in range(_ROUNDS):
            steps = {name: np.linspace(low[name], high[name], _STEPS + 1) for name in low}
            vectors = [Vector("numeric" if kinds[x] == "integer" else kinds[x], steps[x]) for x in steps]
            line = Table(steps, pd.RangeIndex(_STEPS + 1), vectors.__getitem__)
            first = max(1, int((encode([variable], line, unknown="mark")[0] >= cut).argmax()))
            low, high = ({name: steps[name][at] for name in steps} for at in (first - 1, first))
        return [*nearest, low, high]
