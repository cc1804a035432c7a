"""The arrays that the kernels share, and those that each thread has to itself."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import slicing_step, small_step
from ..columns import column_of
from ..methods.interface import Floats, NodeScale, Positions, TallyFacts
from ..predictors import Predictors
from ..records import SPLIT
from ..workspace import MAX_DEPTH

Spans = NDArray[np.int64]  # A start and a stop in each row.

WIDTHS = (4, 8, 16)  # A cell is padded to one of these, so that it can be added as a vector.

CODE_FACTS = np.dtype(
    [
        ("first", np.int64),  # Its first code's place in a tally.
        ("n_codes", np.int64),  # One more follows them, for missing values.
        ("cost", np.float64),
        ("is_sorted", np.bool_),  # True for a number or an ordered factor.
        ("is_ranged", np.bool_),  # Whether a code may stand for a range of values.
    ],
    align=True,
)

# What the tallies say of a predictor's best split in a node.
FINDING = np.dtype(
    [
        ("gain", np.float64),
        ("error", np.float64),  # The most by which that differs from R's, if the split is sure.
        ("low", np.float64),  # R's gain lies between these two. `high` is 0 if the predictor cannot matter.
        ("high", np.float64),
        ("is_sure", np.int64),  # Whether R would take this very split on this predictor.
        ("matters", np.int64),  # Whether it may be among the node's best.
        ("n_rows", np.int64),  # Those that have the predictor.
        ("first", np.int64),  # R's cut follows one of these rows, in sorted order.
        ("last", np.int64),
    ],
    align=True,
)


class UnitCells(NamedTuple):
    """What each unit adds to a tally. Rows with the same response may share a cell, to save memory."""

    cells: Floats
    of_unit: Positions  # Empty if each unit has its own.


class Coded(NamedTuple):
    """A problem in codes. A *unit* is a row or, in a merged table, all the rows with the same codes."""

    about: NDArray[Any]  # Of CODE_FACTS, for each predictor.
    by_predictor: NDArray[np.uint16]  # [predictor, unit]: the code.
    by_unit: NDArray[np.uint16]  # [unit, predictor]: the code's place in a tally.
    low: Floats  # By place in a tally: the least and the greatest value. NaN for missing.
    high: Floats
    unit_of: Positions  # By row. Empty unless the table is merged.
    unit_cells: UnitCells
    whole: Floats  # The tally of all the units. As in every tally, the last cell is their total.
    spans: Spans  # For each predictor: 0, and its number of codes.
    scale: NodeScale  # Of all the rows, which sets the rounding in a tally that comes from subtraction.
    facts: TallyFacts


class Orders(NamedTuple):
    """R's order of the rows. A predictor's part is filled in when it is first wanted."""

    predictors: Predictors
    summing_order: Positions  # Of all the rows, as R sums a node's weight, value and risk.
    ranks: Positions  # [predictor, row]: the row's place in its sorted list. Last, in `summing_order`.
    members: Positions  # In a merged table: the rows, unit by unit,
    member_starts: NDArray[np.int64]  # and where each unit's begin.


class Table(NamedTuple):
    """What all the trees of a fit share."""

    coded: Coded
    orders: Orders


class Units(NamedTuple):
    """One tree's training units, or its held-out ones."""

    listed: Positions  # Each node's lie together.
    rightward: Positions  # While a node is divided: those that go right,
    unplaced: Positions  # and those that the primary cannot place.
    end_nodes: NDArray[np.int32]  # By unit.


class Ordering(NamedTuple):
    """Room for putting some of a node's rows in R's order."""

    is_ready: NDArray[np.bool_]  # For each row of `Orders.ranks`: whether this thread has seen it filled.
    is_held: NDArray[np.bool_]  # By row.
    is_open: NDArray[np.bool_]  # By code: whether its rows are wanted.
    marks: NDArray[np.uint64]  # A bit for each rank, all clear between uses.
    rows: Positions
    in_data_order: Positions  # These two serve surrogates, and are empty if the weights are whole numbers.
    signed_weight: Floats  # By row, as in `SurrogateSpace`.


class Opened(NamedTuple):
    """A predictor's cells, with some of its ranges opened into a cell for each value."""

    cells: Floats
    low: Floats
    high: Floats
    values: Floats  # For each of the opened rows, in order: its value,
    cell_of: Positions  # and its cell.


class Candidates(NamedTuple):
    """Room for searching a node."""

    findings: NDArray[Any]  # Of FINDING, for each predictor,
    splits: NDArray[Any]  # with its best split,
    sides: NDArray[np.int8]  # and that split's side for each level.
    leaders: Floats  # The best improvements that are assured so far, falling.
    sums: Floats  # A row for each of one predictor's codes, and two more.
    level_counts: NDArray[np.int64]  # These two are as in `SearchSpace`.
    level_order: NDArray[np.int64]


class TallySpace(NamedTuple):
    """All that one thread writes to, apart from the tree."""

    tallies: Floats  # For the nodes on the current path and their siblings,
    spans: Spans  # and for each predictor the codes in use there. The cells of others hold rubbish.
    runs: Spans  # One node's spans as places, joined where they lie close.
    unit_cells: UnitCells  # Without the held-out rows.
    held_out: Positions  # Rising rows.
    training: Units
    held: Units
    side_of_code: NDArray[np.uint8]
    ordering: Ordering
    opened: Opened
    candidates: Candidates


def new_cells(*shape: int) -> Floats:
    """Cells of zeros, none of which straddles two of the processor's cache lines."""
    size = int(np.prod(shape))
    memory = np.zeros(size + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + size].reshape(shape)


def new_space(coded: Coded, n_rows: int, n_channels: int, most_held_out: int) -> TallySpace:
    n_units, width, about, shared = len(coded.by_unit), coded.whole.shape[1], coded.about, coded.unit_cells
    most_codes, p = int(about["n_codes"].max()), len(about)
    n_opened = (n_rows + most_codes) * bool(about["is_ranged"].any())
    n_weighed = 0 if coded.facts.has_whole_weights else n_rows
    low, high, values = np.empty((3, n_opened))
    return TallySpace(
        tallies=new_cells(2 * MAX_DEPTH + 2, *coded.whole.shape),
        spans=np.empty((2 * MAX_DEPTH + 2, p, 2), np.int64),
        runs=np.empty((2 * p, 2), np.int64),
        unit_cells=shared._replace(cells=new_cells(n_units, width)) if len(coded.unit_of) else shared,
        held_out=np.empty(most_held_out, np.uint32),
        training=_new_units(n_units, n_units),
        held=_new_units(most_held_out, n_units),
        side_of_code=np.empty(most_codes + 1, np.uint8),
        ordering=Ordering(
            is_ready=np.append(about["is_ranged"], False),
            is_held=np.empty(n_rows, np.bool_),
            is_open=np.empty(most_codes + 1, np.bool_),
            marks=np.zeros(n_rows // 64 + 1, np.uint64),
            rows=np.empty(n_rows + 1, np.uint32),
            in_data_order=np.empty(n_weighed, np.uint32),
            signed_weight=np.empty(n_weighed),
        ),
        opened=Opened(np.empty((n_opened, width)), low, high, values, np.empty(n_opened, np.uint32)),
        candidates=Candidates(
            findings=np.empty(p, FINDING),
            splits=np.empty(p, SPLIT),
            sides=np.empty((p, most_codes), np.int8),
            leaders=np.empty(p + 1),
            sums=np.empty((most_codes + 2, width)),
            level_counts=np.empty((most_codes, n_channels), np.int64),
            level_order=np.empty(most_codes, np.int64),
        ),
    )


def _new_units(most: int, n_units: int) -> Units:
    listed, rightward, unplaced = (np.empty(most + 1, np.uint32) for _ in range(3))
    return Units(listed, rightward, unplaced, np.empty(n_units, np.int32))


@slicing_step
def for_node(by_slot: NDArray[Any], node: Any) -> NDArray[Any]:
    """A node's tally, or its spans."""
    return by_slot[2 * node.depth + node.number % 2]


@slicing_step
def within(by_place: NDArray[Any], about: Any, span: Spans) -> NDArray[Any]:
    """One predictor's part of a tally, or of `low` or `high`."""
    return by_place[about.first + span[0] : about.first + span[1]]


@slicing_step
def cell_of(unit_cells: UnitCells, unit: Any) -> Floats:
    return unit_cells.cells[unit_cells.of_unit[unit] if len(unit_cells.of_unit) else unit]


@slicing_step
def units_of(units: Units, node: Any) -> Positions:
    return units.listed[node.unit_start : node.unit_start + node.n_units]


@small_step
def value_of(table: Table, j: int, unit: Any) -> float:
    """As `side_of` takes it."""
    if table.coded.about[j].is_ranged:
        return column_of(table.orders.predictors.x, j)[unit]
    return table.coded.low[table.coded.by_unit[unit, j]]
