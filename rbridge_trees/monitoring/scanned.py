"""What `monitor` asks of a table in parts. Each answer is one read, and is added up from the pieces' own."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ..evaluation.pooling import Pool, add_pools, columns_for, pool_cases, without_rows
from ..explaining.inputs import Inputs
from ..rlang.columns.table import Table, as_table
from ..rlang.text.collation import collation_order
from ..scanning.examples import MOST_LEVELS
from ..scanning.parts import Arrays, Part, Source, changed, naming
from ..scanning.quantiles import Ranges, as_arrays, narrowed
from ..tables.outcomes import usable_cases
from ..tree import Tree
from .outcomes import NO_OUTCOME_YET, has_outcomes, why_no_outcome_columns
from .periods import UNDATED, Periods, check_count, period_column, read_periods
from .population import Groups, Population, Rows, Spread, decile_places, row_counts

T = TypeVar("T")
_NO_VALUE = pd.Series([None])


class _Found(NamedTuple):
    """The periods that some pieces hold."""

    totals: Counter[Any]  # By label.
    examples: dict[Any, pd.Series]  # By label: one value of `by` in that period.
    lengths: set[str | None]  # Each piece's `every`. They differ if only some pieces' text is all dates.
    has_outcomes: bool


class _Reading(NamedTuple):
    """All that a worker needs. The public methods are each one read's work on a piece."""

    tree: Tree
    by: str | None
    every: str | None
    freq: str | None
    labels: tuple[Any, ...] = ()  # All the periods, once they are known.

    def found(self, with_outcomes: bool, table: Table) -> _Found:
        (labels, codes, _, every), column = self._periods(table), period_column(table, self.by)
        totals = np.bincount(codes, row_counts(table, self.freq), len(labels)).tolist()
        rows = np.zeros(len(labels), np.intp)
        rows[codes] = np.arange(len(codes))
        examples = {label: column.take([row]) for label, row in zip(labels, rows, strict=True)}
        examples = {label: of for label, of in examples.items() if of.notna().all()}
        has_some = with_outcomes and has_outcomes(self.tree, table)
        return _Found(
            Counter(dict(zip(labels, totals, strict=True))),
            examples,
            {every} if examples else set(),
            has_some,
        )

    def spreads(self, period: int, part: Part, tables: Iterator[Table], _: Any) -> Iterator[Arrays]:
        with naming(part.name):
            for table in tables:
                found = dict(enumerate(self._rows(table).spreads(period)))
                levels = {f"levels {at}": of for at, of in found.items() if not isinstance(of, Ranges)}
                yield levels | as_arrays({at: of for at, of in found.items() if isinstance(of, Ranges)})

    def population(self, groups: list[Groups], table: Table) -> Population:
        return self._rows(table).population(groups)

    def pool(self, weights: str | None, table: Table) -> Pool:
        rows = self._rows(table)
        cases = usable_cases(self.tree, table, weights, self.freq, None, rows.positions)
        return Pool(pool_cases(self.tree, cases, rows.periods.codes[cases.rows]), {})

    def _periods(self, table: Table) -> Periods:
        if period_column(table, self.by).isna().all():
            return Periods([UNDATED], np.zeros(table.n_rows, np.intp), "", None)
        return read_periods(table, self.by, self.every)

    def _rows(self, table: Table) -> Rows:
        own, place = self._periods(table), {label: at for at, label in enumerate(self.labels)}
        if place.keys() < {*place, *own.labels}:
            raise changed("The data")
        codes = np.array([place[label] for label in own.labels], np.intp)[own.codes]
        return Rows(self.tree, table, self.freq, own._replace(labels=list(self.labels), codes=codes))


class RowsInParts:
    """Like `Rows`, but its `periods` and `inputs` hold no row."""

    def __init__(self, tree: Tree, source: Source, by: Any, every: str | None, freq: Any) -> None:
        self.tree, self.inputs, self._source = tree, Inputs(tree, None), source
        self._columns = columns_for(tree, source, False, by=by, freq=freq)
        self.unmeasured = why_no_outcome_columns(tree, source.header)
        reading, may_measure = _Reading(without_rows(tree), by, every, freq), self.unmeasured is None
        columns = columns_for(tree, source, may_measure, by=by, freq=freq)
        found = source.total(columns, partial(reading.found, may_measure), partial(_add_found, by), "Periods")
        if found is None:
            raise ValueError("The data has no rows.")
        if may_measure and not found.has_outcomes:
            self.unmeasured = NO_OUTCOME_YET
        self.periods = _all_periods(found, by, every)
        self.totals = np.array([found.totals[label] for label in self.periods.labels], float)
        self._reading = reading._replace(labels=tuple(self.periods.labels))

    def spreads(self, period: int) -> list[Spread]:
        variables = list(enumerate(self.inputs.predictors))
        factors = [at for at, variable in variables if variable.has_levels]
        with self._source.keeping(self._columns, partial(self._reading.spreads, period), {}, None) as kept:
            wanted = {at: decile_places for at, _ in variables if at not in factors}
            found = dict[int, Spread](narrowed(kept, wanted, "Deciles"))
            found |= zip(factors, kept.total(partial(_level_rows, factors), _add_each, "Levels"), strict=True)
        return [found[at] for at, _ in variables]

    def population(self, groups: list[Groups]) -> Population:
        found = self._total(
            self._columns, partial(self._reading.population, groups), _add_populations, "Counting"
        )
        if (found.totals != self.totals).any():
            raise changed("The data")
        return found._replace(new_levels=list(map(_in_order, found.new_levels)))

    def pool(self, weights: Any) -> Pool:
        _, by, _, freq, _ = self._reading
        columns = columns_for(self.tree, self._source, True, by=by, weights=weights, freq=freq)
        return self._total(columns, partial(self._reading.pool, weights), add_pools, "Outcomes")

    def _total(self, columns: Any, work: Callable[[Table], T], add: Callable[[T, T], T], label: str) -> T:
        if (total := self._source.total(columns, work, add, label)) is None:
            raise changed("The data")
        return total


def _add_found(by: str, one: _Found, other: _Found) -> _Found:
    one.totals.update(other.totals)
    check_count(len(examples := other.examples | one.examples), by)
    return _Found(one.totals, examples, one.lengths | other.lengths, one.has_outcomes or other.has_outcomes)


def _all_periods(found: _Found, by: str | None, every: str | None) -> Periods:
    """From one value in each."""
    if len(found.lengths) > 1:
        raise ValueError(f"{by!r} holds dates in some parts, and other values in others. Give it one type.")
    examples: list[Any] = list(found.examples.values()) or [_NO_VALUE]
    if all(isinstance(each.dtype, pd.CategoricalDtype) for each in examples):
        examples = [pd.Series(union_categoricals(examples, ignore_order=True))]
    periods = read_periods(as_table({by or "": pd.concat(examples, ignore_index=True)}), by, every)
    return periods._replace(labels=list(dict.fromkeys([*periods.labels, *found.totals])))


def _level_rows(factors: list[int], arrays: Arrays) -> list[Any]:
    return [arrays[f"levels {at}"].copy() for at in factors]


def _add_each(one: list[Any], other: list[Any]) -> list[Any]:
    return list(map(operator.iadd, one, other))


def _add_populations(one: Population, other: Population) -> Population:
    pairs: Iterator[tuple[Any, Any]] = zip(one, other, strict=True)
    total = Population._make(_add_each(a, b) if isinstance(a, list) else a + b for a, b in pairs)
    if max(map(len, total.new_levels)) > MOST_LEVELS:
        raise ValueError(
            f"A predictor has over {MOST_LEVELS:,} new levels, which is too many for data in parts."
        )
    return total


def _in_order(counts: Counter[tuple[int, str]]) -> Counter[tuple[int, str]]:
    """By level, whichever part held it first."""
    keys = list(counts)
    return Counter({keys[at]: counts[keys[at]] for at in collation_order([level for _, level in keys])})
