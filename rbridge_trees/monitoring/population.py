"""A table's rows counted by period: by leaf, by group of each variable's values, and by new level."""

from __future__ import annotations

from collections import Counter
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..evaluation.scores import Floats
from ..explaining.inputs import Inputs
from ..rlang.columns.factors import as_factor
from ..rlang.columns.matching import UNKNOWN
from ..rlang.columns.table import Table
from ..rlang.formulas.evaluate import evaluate_column
from ..rlang.formulas.parser import parse_expression
from ..rlang.formulas.terms import Variable
from ..scanning.quantiles import Ranges, distinct_values
from ..tables.outcomes import per_row
from ..tree import Tree
from .periods import Periods

_MOST_LEVELS = 20  # Rarer levels are pooled, since the index grows with the number of sparse groups.

# How a variable's values are spread: a factor's rows by level, or a number's ranges.
Spread = NDArray[np.intp] | Ranges
Groups = NDArray[Any]  # A factor's group for each code, or the edges between a number's groups.


class Population(NamedTuple):
    """Rows, each as often as its frequency says. The arrays are by period, and the lists by predictor."""

    totals: Floats
    by_node: Floats  # And by the node in which they end.
    incomplete: Floats  # Those that lack some predictor.
    new: Floats  # Those with some level that the model lacks.
    lacking: list[Floats]
    unknown: list[Floats]
    by_group: list[Floats]  # And by the group of their value.
    level_rows: list[NDArray[np.intp]]  # By level instead, whatever the period and the frequency.
    new_levels: list[Counter[tuple[int, str]]]  # By period and level.


class Rows:
    """A table in memory, read and routed once."""

    def __init__(self, tree: Tree, table: Table, freq: Any, periods: Periods) -> None:
        self.tree, self.table, self.periods, self.inputs = tree, table, periods, Inputs(tree, table)
        self.positions = tree.route(list(self.inputs.values.values()))
        self.counts = row_counts(table, freq)
        self.totals = self._count(True)

    def spreads(self, period: int) -> list[Spread]:
        """Of each predictor, in one period's rows."""
        rows = (self.periods.codes == period) & (self.counts > 0)
        samples = ((variable, self.inputs.values[variable.name][rows]) for variable in self.inputs.predictors)
        return [
            _level_rows(of, sample) if of.has_levels else distinct_values(sample) for of, sample in samples
        ]

    def population(self, groups: list[Groups]) -> Population:
        variables = self.inputs.predictors
        values = [self.inputs.values[variable.name] for variable in variables]
        lacking = list(map(self._lacking, variables))
        unknown = [(own == UNKNOWN) & of.has_levels for of, own in zip(variables, values, strict=True)]
        return Population(
            self.totals,
            self._tally(self.positions, len(self.tree.nodes)),
            self._count(reduce(np.logical_or, lacking)),
            self._count(reduce(np.logical_or, unknown)),
            list(map(self._count, lacking)),
            list(map(self._count, unknown)),
            list(map(self._by_group, variables, values, groups)),
            list(map(_level_rows, variables, values)),
            list(map(self._new_levels, variables, unknown)),
        )

    def _count(self, chosen: Any) -> Floats:
        """By period."""
        return np.bincount(self.periods.codes, self.counts * chosen, len(self.periods.labels)).astype(float)

    def _tally(self, groups: NDArray[np.integer], size: int) -> Floats:
        """Periods by groups."""
        counts = np.bincount(self.periods.codes * size + groups, self.counts, len(self.periods.labels) * size)
        return counts.astype(float).reshape(-1, size)

    def _lacking(self, variable: Variable) -> NDArray[np.bool_]:
        """Also where a recipe fills the value in."""
        values = self.inputs.values[variable.name]
        missing = values == -1 if variable.has_levels else np.isnan(values)
        if variable.source != variable.name and variable.columns == (variable.name,):
            missing |= self.table.vector(variable.name).missing()
        return missing

    def _by_group(self, variable: Variable, values: NDArray[Any], groups: Groups) -> Floats:
        """Missing values have their own group, as do new levels."""
        if variable.has_levels:
            return self._tally(groups.take(values), _MOST_LEVELS + 3)
        places = np.where(np.isnan(values), len(groups) + 1, groups.searchsorted(values))
        return self._tally(places, len(groups) + 2)

    def _new_levels(self, variable: Variable, unknown: NDArray[np.bool_]) -> Counter[tuple[int, str]]:
        if not (is_new := unknown & (self.counts > 0)).any():
            return Counter()
        term = parse_expression(variable.source)
        factor = as_factor(evaluate_column(term, self.table.answering_to(variable.columns)))
        size = len(factor.levels)
        cells, places = np.unique(
            self.periods.codes[is_new] * size + factor.values[is_new], return_inverse=True
        )
        pairs = zip(cells.tolist(), np.bincount(places, self.counts[is_new]).tolist(), strict=True)
        return Counter({(cell // size, factor.levels[cell % size]): int(count) for cell, count in pairs})


def row_counts(table: Table, freq: Any) -> Floats:
    counts = np.rint(per_row("freq", freq, table))
    return np.where(counts > 0, counts, 0.0)


def _level_rows(variable: Variable, codes: NDArray[Any]) -> NDArray[np.intp]:
    if not variable.has_levels:
        return np.empty(0, np.intp)
    return np.bincount(codes[codes >= 0], minlength=len(variable.levels))


def decile_places(ranges: Ranges) -> NDArray[np.intp]:
    """The range that holds each of the nine deciles."""
    rows = ranges.cumulative[-1:]
    return ranges.cumulative.searchsorted((np.outer(rows, np.arange(1, 10)).ravel() - 1) // 10, "right")


def groups_of(spread: Spread) -> Groups:
    """The commonest levels, or the tenths of the numbers."""
    if not isinstance(spread, Ranges):
        ranks = np.argsort(np.argsort(-spread, kind="stable"))
        return np.append(np.minimum(ranks, _MOST_LEVELS), (_MOST_LEVELS + 1, _MOST_LEVELS + 2))
    places, rows = decile_places(spread), np.diff(spread.cumulative, prepend=0)
    # A value that fills a tenth has a group to itself, or a column that is nearly all 1 could never shift.
    deciles, is_common = spread.highs[places], 10 * rows[places] >= rows.sum()
    return np.union1d(deciles, np.nextafter(deciles[is_common], -np.inf))
