"""Getting back from codes to rows in R's order, for a near tie or a range that may hold the best cut."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import flag, signed, small_step, step, unsigned
from ...runtime.instructions import lowest_bit, never_inline
from ..methods.interface import Floats, Positions
from .counting import clear, copy_cell
from .layout import Opened, Ordering, Orders, Table, TallySpace, for_node, units_of

Column = tuple[Floats, Floats, Floats]  # A predictor's cells, with each one's least and greatest value.


@step
def order_present_rows(table: Table, work: TallySpace, node: Any, j: int) -> int:
    """`order_rows` for one predictor, of a node's training rows that have it."""
    room, span = work.ordering, for_node(work.spans, node)[j]
    for code in range(span[0], span[1]):
        room.is_open[code] = True
    return order_open_rows(table, room, units_of(work.training, node), j)


@small_step
def order_open_rows(table: Table, room: Ordering, units: Positions, j: int) -> int:
    """`order_rows` for one predictor, of the units whose codes are open."""
    lists, about = table.orders.predictors.lists, table.coded.about
    room.is_open[about[j].n_codes] = False
    n_open = _keep_open(units, table.coded.by_predictor[j], room.is_open, room.rows)
    ranks, in_order = table.orders.ranks[j], lists[j]
    if not about[j].is_sorted:
        ranks = in_order = lists[len(about)]
    return order_rows(table.orders, room, room.rows[:n_open], ranks, in_order)


@small_step
def order_rows(
    orders: Orders, room: Ordering, units: Positions, ranks: Positions, in_order: Positions
) -> int:
    """List the units' training rows in `room.rows` by rank, and return how many there are."""
    first, last = _mark_ranks(units, orders.members, orders.member_starts, ranks, room.is_held, room.marks)
    return _read_marks(room.marks[first : last + 1], in_order[64 * first :], room.rows)


@step
def open_ranges(column: Column, is_open: NDArray[np.bool_], rows: Positions, x: Any, opened: Opened) -> int:
    """Copy a predictor's cells, but replace the open ranges by an empty cell for each of these rows' values.

    Returns the number of cells. The caller adds each row to its own.
    """
    for i in range(len(rows)):  # In a loop of their own, the reads from memory overlap.
        opened.values[i], opened.cell_of[i] = x[rows[i]], 0  # Safe even if another thread writes to `x`.
    (cells, low, high), count, i = column, 0, 0
    for code in range(len(cells)):
        if not is_open[code]:
            copy_cell(cells[code], opened.cells[count])
            opened.low[count], opened.high[count], count = low[code], high[code], count + 1
            continue
        first, previous = count, np.nan
        while i < len(rows) and opened.values[i] <= high[code]:
            count, previous = count + (opened.values[i] != previous), opened.values[i]
            opened.low[unsigned(count - 1)] = opened.high[unsigned(count - 1)] = previous
            opened.cell_of[i], i = count - 1, i + 1
        clear(opened.cells[first:count])
    return count


@step
def _keep_open(
    units: Positions, codes: NDArray[np.uint16], is_open: NDArray[np.bool_], kept: Positions
) -> int:
    never_inline()
    count = unsigned(0)
    for unit in units:
        kept[count] = unit
        count += unsigned(is_open[codes[unit]])
    return signed(count)


@step
def _mark_ranks(
    units: Positions,
    members: Positions,
    starts: NDArray[np.int64],
    ranks: Positions,
    is_held: NDArray[np.bool_],
    marks: NDArray[np.uint64],
) -> tuple[int, int]:
    """Ranks are sorted by setting a bit for each and reading them off. Returns the first and last word."""
    never_inline()
    span = len(marks) - 1, signed(0)
    if len(members):
        for unit in units:
            for row in members[starts[unit] : starts[unit + 1]]:
                span = _mark(ranks[row], not is_held[row], marks, span)
    else:
        for row in units:
            span = _mark(ranks[row], flag(True), marks, span)
    return span


@small_step
def _mark(rank: Any, is_wanted: bool, marks: NDArray[np.uint64], span: tuple[int, int]) -> tuple[int, int]:
    word = signed(rank >> 6)
    marks[unsigned(word)] |= np.uint64(is_wanted) << np.uint64(rank & 63)
    return min(span[0], word), max(span[1], word)


@step
def _read_marks(marks: NDArray[np.uint64], in_order: Positions, rows: Positions) -> int:
    never_inline()
    count = unsigned(0)
    for at in range(len(marks)):
        word, marks[at] = marks[at], 0
        while word:
            rows[count] = in_order[unsigned(64 * at + lowest_bit(word))]
            word, count = word & (word - np.uint64(1)), count + unsigned(1)
    return signed(count)
