"""Deciding whether tallies suit a problem, and laying it out for them."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import flag, kernel
from ...runtime.threads import map_on_threads
from ..control import RpartControl
from ..methods import interface as op
from ..methods.cells import cell_risk, write_values
from ..methods.interface import MASS, Floats, NodeScale, Positions, Response, TallyFacts
from ..problem import Problem
from ..sorting import list_members
from . import coding
from .counting import add_rows, count_units, note_total
from .layout import CODE_FACTS, WIDTHS, Coded, Orders, Table, UnitCells, new_cells

T = TypeVar("T")


class Limits(NamedTuple):
    """Where tallies are faster than lists. The tree is the same either way."""

    least_rows: int = 2500
    least_node_rows: float = 6  # In the smallest nodes that cp, maxdepth and minsplit leave to be searched.
    most_values: int = 4096  # A predictor with more is coded by ranges,
    ranges: tuple[int, int] = (160, 1024)  # of which it has more in a larger table with larger nodes.
    most_ranged_share: float = 0.5  # Of the predictors.
    most_codes_per_row: float = 12  # A predictor's mean number of codes, over the rows in such a node.
    most_distinct_share: float = 0.8  # Rows are merged if no more of a sample of them differ.
    most_values_per_row: float = 0.1  # Of the table. This lowers `most_values` for a small one.
    large_node_rows: int = 500  # With folds, such nodes and narrow cells, every predictor may be ranged.


LIMITS = Limits()
_MOST_PLACES = 2**16 - 1
_LEAST_SHARED_ROWS = 20_000  # Fewer are coded before a thread would start.


class CodedProblem:
    """A problem's `Table`, in which each of R's orders is filled when it is first wanted."""

    def __init__(
        self, problem: Problem, facts: TallyFacts, codes: coding.Codes, values: list[Any], n_ranges: int
    ) -> None:
        """`codes` and `values` are `code_values`'. The predictors that it gave up on are coded by ranges."""
        self.problem, self.facts, (p, n) = problem, facts, codes.shape
        self._ranks, self._summing_order = np.empty((p + 1, n), np.uint32), np.empty(n, np.uint32)
        self._is_ranked, self._has_members, self._lock = [False] * (p + 1), False, threading.Lock()
        ranged = [j for j in range(p) if values[j] is None]

        for j in ranged:
            values[j] = coding.code_ranges(problem.columns[j], self._rank(j), n_ranges, codes[j])
        coded = _count(problem, facts, codes, values, ranged)
        members, starts = np.empty(len(coded.unit_of), np.uint32), np.zeros(len(coded.by_unit) + 2, np.int64)
        orders = Orders(problem.sorter.so_far(), self._summing_order, self._ranks, members, starts)
        self.table = Table(coded, orders)

    def put_in_order(self, j: int) -> None:
        """Fill in a predictor's order or, past the last predictor, the order of summing."""
        self._rank(j)
        with self._lock:
            if not self._has_members:
                list_members(
                    self.table.coded.unit_of, self.table.orders.member_starts, self.table.orders.members
                )
            self._has_members = True

    def by_row(self, by_unit: NDArray[Any], rows: Positions | None = None) -> NDArray[Any]:
        """A new array, for these rows or for all."""
        unit_of = self.table.coded.unit_of
        if len(unit_of):
            return by_unit.take(unit_of if rows is None else unit_of.take(rows))
        return by_unit.copy() if rows is None else by_unit.take(rows)

    def _rank(self, j: int) -> Positions:
        sorter, is_summing = self.problem.sorter, j == len(self.problem.columns)
        in_order = sorter.summing_order() if is_summing else sorter.list_of(j)
        with self._lock:
            if not self._is_ranked[j] and (is_summing or sorter.so_far().about[j]["is_sorted"]):
                coding.note_ranks(in_order, self._ranks[j])
                if is_summing:
                    self._summing_order[:] = in_order
            self._is_ranked[j] = True
        return in_order


def coded_problem(
    problem: Problem, control: RpartControl, meanwhile: Callable[[], T]
) -> tuple[CodedProblem | None, T]:
    """None where lists must or should grow every tree; and the result of other work, for a spare thread."""
    lay_out = _code_predictors(problem, control)
    if lay_out is None:
        return None, meanwhile()
    tasks: list[Callable[[], Any]] = [meanwhile, lay_out]
    result, coded = map_on_threads(operator.call, tasks, _threads(problem), label="Coding", brief=True)
    return coded, result


def _threads(problem: Problem) -> int:
    return problem.threads * (len(problem.index) >= _LEAST_SHARED_ROWS)


def _code_predictors(problem: Problem, control: RpartControl) -> Callable[[], CodedProblem] | None:
    """Returns the rest of the work, which takes one thread."""
    n, variables, response = len(problem.index), problem.terms.predictors, problem.response
    node_rows = max(control.cp * n, n / 2**control.maxdepth, control.minsplit / 4)
    if n < LIMITS.least_rows or node_rows < LIMITS.least_node_rows or control.options or problem.sparse:
        return None
    has_zeros = not response.least_mass() or (response.weights is not None and not response.weights.all())
    facts = None if has_zeros else response.tally_facts()
    if facts is None or facts.width > max(WIDTHS) or max(len(v.levels) for v in variables) >= _MOST_PLACES:
        return None
    codes = np.empty((len(variables), n), np.uint16)
    most_values = min(LIMITS.most_values, int(LIMITS.most_values_per_row * n))

    def code_by_values(j: int) -> coding.Values | None:
        values = coding.code_values(variables[j], problem.columns[j], most_values, codes[j])
        if values is None:  # Its ranges need its order, and so do lists.
            problem.sorter.list_of(j)
        return values

    values = map_on_threads(
        code_by_values, range(len(variables)), _threads(problem), label="Coding", brief=True
    )
    n_ranges = int(np.clip(min(2 * node_rows, 1.4 * n**0.5), *LIMITS.ranges))
    ranges_pay = control.xval and node_rows >= LIMITS.large_node_rows and facts.width <= min(WIDTHS)
    most_ranged = len(values) * (1 if ranges_pay else LIMITS.most_ranged_share)
    places = sum(2 * n_ranges + 3 if v is None else len(v.low) + 1 for v in values)
    most_places = min(_MOST_PLACES, LIMITS.most_codes_per_row * len(values) * max(node_rows, 20))
    if sum(v is None for v in values) > most_ranged or places > most_places:
        return None
    return partial(CodedProblem, problem, facts, codes, values, n_ranges)


def _count(
    problem: Problem, facts: TallyFacts, codes: coding.Codes, values: list[coding.Values], ranged: list[int]
) -> Coded:
    """Merge equal rows if that pays, and make the tally of them all."""
    response, rows = problem.response, problem.sorter.data_order
    sizes, about = [len(v.low) + 1 for v in values], np.zeros(len(codes), CODE_FACTS)
    about["n_codes"], about["first"] = np.subtract(sizes, 1), np.cumsum([0, *sizes[:-1]])
    about["is_sorted"] = [v.kind == "ordered" or not v.has_levels for v in problem.terms.predictors]
    about["is_ranged"][ranged], about["cost"] = True, problem.cost or 1.0
    low, high = (np.concatenate([part for v in values for part in (v[k], [np.nan])]) for k in (0, 1))
    spans = np.array([(0, size - 1) for size in sizes])

    unit_of, codes = coding.merge_rows(codes, sizes, 0 if ranged else LIMITS.most_distinct_share)
    n_units, width = codes.shape[1], min(width for width in WIDTHS if width >= facts.width)
    by_unit, whole = np.empty(codes.shape[::-1], np.uint16), new_cells(sum(sizes) + 1, width)
    coding.place_codes(codes, about["first"].copy(), by_unit)
    method = response.kernel_form(response.all_cases())
    shared, counted = (unit_of[:0], rows) if len(unit_of) else _shared_responses(response, rows)
    unit_cells = UnitCells(
        new_cells(int(shared[counted].max()) + 1 if len(shared) else n_units, width), shared
    )
    add_rows(method, counted, shared if len(shared) else unit_of, facts.centre, 1.0, unit_cells.cells)
    count_units(rows[:n_units], by_unit, unit_cells, whole)
    note_total(about, spans, whole)
    scale = _whole_scale(method, whole[-1], facts.centre, np.empty(response.n_values))
    return Coded(about, codes, by_unit, low, high, unit_of, unit_cells, whole, spans, scale, facts)


def _shared_responses(response: Response, rows: Positions) -> tuple[Positions, Positions]:
    """The number of each row's response, and a row with each. If rows cannot share: none, and all rows."""
    if response.weights is not None or (response.time != response.time[:1]).any():
        return rows[:0], rows
    codes = response.y
    if response.name != "class":
        codes = np.empty(len(rows), np.uint16)
        if coding.code_numbers(response.y, LIMITS.most_values, codes) is None:
            return rows[:0], rows
    cell_of, examples = codes.astype(np.uint32), np.full(int(codes.max()) + 1, len(rows), np.uint32)
    coding.note_ranks(cell_of, examples)
    return cell_of, examples[examples < len(rows)]


@kernel
def _whole_scale(method: Any, total: Floats, centre: float, values: Floats) -> NodeScale:
    write_values(method, total, centre, flag(True), values)
    risk, error = cell_risk(method, total, values, total, total, 1e-6)  # Generous, as only its size matters.
    return op.node_scale(method, values, total[MASS], risk + error)
