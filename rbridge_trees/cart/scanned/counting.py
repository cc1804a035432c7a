"""What a worker does in a pass: it answers a batch of requests from one piece."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import kernel, signed, small_step, step, unsigned
from ...scanning.frames import Arrays
from ..methods.cells import add_row
from ..methods.interface import COUNT, Floats, Positions, weight_at
from ..tallies.counting import add_cell, clear
from ..tallies.layout import WIDTHS, new_cells
from .coding import Coding, Piece, kernel_forms
from .drafts import ALL, RANGE, Reply, Request
from .exact_sums import CellLayout
from .routes import BLOCK, UNMARKED, Room, Routes, new_room, reach_stop, routes_to

_WHOLE_TALLY = -1
_AT_ONCE = 256  # Rows whose cells are made before any is added.
_ROUNDER = 1.5 * 2.0**52  # Adding this many quanta, and taking them off, rounds to a whole number of them.

ORDER = np.dtype(
    [
        ("stop", np.int64),
        ("first_run", np.int64),  # These two are the request's selection.
        ("last_edge", np.int64),
        ("centre", np.float64),
        ("first_cell", np.int64),  # Where its reply begins, in the cells,
        ("first_slice", np.int64),  # and in the extremes.
        ("variable", np.int64),  # _WHOLE_TALLY, or the predictor that is sliced. The rest are its `Slices`'.
        ("first_range", np.int64),
        ("first_code", np.int64),  # Its place in `Batch.first_range`.
        ("counts_weightless", np.int64),
    ],
    align=True,
)


class Batch(NamedTuple):
    """A pass's requests, as flat arrays."""

    routes: Routes
    orders: NDArray[Any]  # Of ORDER, one for each request, in the order of their stops.
    rounders: Floats  # [order, limb, column]
    ranges: NDArray[Any]
    first_range: NDArray[np.int32]
    all_rows: int  # The column that counts rows of any weight.
    shape: tuple[int, int, int]  # The numbers of cells and of slices, and a cell's width.


def cells_of(request: Request, coding: Coding) -> int:
    return request.slices.n_cells if request.slices else coding.firsts[-1]


def batch_of(
    requests: Sequence[Request], coding: Coding, layout: CellLayout, usesurrogate: int
) -> tuple[Batch, list[tuple[slice, slice, slice]]]:
    """Also returns where each request's reply will lie in the batch's."""
    divided = [request.node for request in requests if request.rows != ALL]
    routes, stop_of = routes_to([request.node for request in requests], divided, usesurrogate)
    orders, spans, ranges, first_range = [], [], [np.empty(0, RANGE)], [np.empty(0, np.int32)]
    n_cells = n_slices = n_ranges = n_codes = 0
    for request in requests:
        node, rows, basis, slices = request
        size, sliced = cells_of(request, coding), (_WHOLE_TALLY, 0, 0, False)
        if slices:
            sliced = slices.variable, n_ranges, n_codes, slices.counts_weightless
            ranges.append(slices.ranges)
            first_range.append(slices.first_range)
            n_ranges, n_codes = n_ranges + len(slices.ranges), n_codes + len(slices.first_range)
        orders.append((stop_of[node], *rows, basis.centre, n_cells, n_slices, *sliced))
        stop = routes.stops[stop_of[node]]
        surrogates = slice(stop["first_split"] + 1, stop["first_split"] + 1 + stop["nsurrogate"])
        spans.append(
            (slice(n_cells, n_cells + size), slice(n_slices, n_slices + size * bool(slices)), surrogates)
        )
        n_cells, n_slices = spans[-1][0].stop, spans[-1][1].stop
    table, quanta = np.array(orders, ORDER), np.array([request.basis.quanta for request in requests])
    by_stop, shape = table["stop"].argsort(), (int(n_cells), int(n_slices), layout.width)
    sliced_arrays = np.concatenate(ranges, dtype=RANGE), np.concatenate(first_range)
    return Batch(
        routes, table[by_stop], _ROUNDER * quanta[by_stop], *sliced_arrays, layout.all_rows, shape
    ), spans


def answer(batch: Batch, coding: Coding, method: Any, arrays: Arrays) -> Reply:
    (n_cells, n_slices, width), (piece, method) = batch.shape, kernel_forms(arrays, method)
    uses = np.zeros(len(batch.routes.splits), np.int64)
    reply = Reply(new_cells(n_cells, width), np.full((n_slices, 2), np.inf), uses)
    chosen = np.empty((2, BLOCK + 1), np.uint32)
    _count(method, piece, coding, batch, new_room(batch.routes), chosen, new_cells(_AT_ONCE, width), reply)
    return reply


def add_replies(total: Reply, other: Reply) -> Reply:
    cells = np.require(total.cells, requirements="W")
    cells += other.cells
    return Reply(cells, np.minimum(total.extremes, other.extremes), total.uses + other.uses)


def marks_of(routes: Routes, coding: Coding, piece: Piece) -> NDArray[np.int32]:
    """For each row, the mark of the last marked stop that it reaches, or UNMARKED."""
    marks = np.full(len(piece.places), UNMARKED, np.int32)
    _mark(piece, coding, routes, new_room(routes), np.zeros(len(routes.splits), np.int64), marks)
    return marks


@kernel
def _mark(piece: Piece, coding: Coding, routes: Routes, room: Room, uses: Any, marks: Any) -> None:
    for start in range(0, len(marks), BLOCK):
        for k in range(len(routes.stops)):
            reach_stop(piece, coding, routes, k, (start, min(start + BLOCK, len(marks))), room, uses)
            if routes.stops[k].mark != UNMARKED:
                for row in room.rows[room.edges[k, 0] : room.edges[k, 5]]:
                    marks[row] = routes.stops[k].mark


@kernel
def _count(
    method: Any,
    piece: Piece,
    coding: Coding,
    batch: Batch,
    room: Room,
    chosen: Any,
    cells: Floats,
    reply: Reply,
) -> None:
    n = len(piece.places)
    for start in range(0, n, BLOCK):
        reached = 0
        for at in range(len(batch.orders)):
            order = batch.orders[at]
            for k in range(reached, order.stop + 1):
                reach_stop(piece, coding, batch.routes, k, (start, min(start + BLOCK, n)), room, reply.uses)
            reached, edges, tally = order.stop + 1, room.edges[order.stop], reply.cells[order.first_cell :]
            rows, slices = room.rows[edges[order.first_run] : edges[order.last_edge]], chosen[1]
            if order.variable != _WHOLE_TALLY:
                count = _find_slices(piece, coding, batch, order, rows, chosen[0], slices)
                rows = chosen[0][:count]
                _note_extremes(method.cases, piece.x, coding, order, rows, slices, reply.extremes)
            for first in range(0, len(rows), _AT_ONCE):
                some = rows[first : first + _AT_ONCE]
                _make_cells(method, some, order.centre, batch.all_rows, cells[: len(some)])
                _cut_into_limbs(batch.rounders[at], cells[: len(some)])
                for i in range(len(some)):
                    if order.variable == _WHOLE_TALLY:
                        _add_wide(tally, piece.places[some[i]], cells[i])
                    else:
                        _add_wide(tally, slices[first + i : first + i + 1], cells[i])


@step
def _make_cells(method: Any, rows: Positions, centre: float, all_rows: int, cells: Floats) -> None:
    clear(cells)
    for i in range(len(rows)):
        add_row(method, rows[i], centre, 1.0, cells[i])
        if all_rows != COUNT:
            cells[i, all_rows], cells[i, COUNT] = 1.0, weight_at(method.cases, rows[i]) > 0


@step
def _cut_into_limbs(rounders: Floats, cells: Floats) -> None:
    """A single limb is for whole numbers, which need no rounding."""
    limbs, columns = rounders.shape
    for limb in range(limbs if limbs > 1 else 0):
        for column in range(columns):
            rounder = rounders[limb, column]
            at, following = unsigned(limb * columns + column), unsigned(columns)
            for i in range(len(cells)):
                term = cells[i, at]
                cells[i, at] = rounded = (term + rounder) - rounder
                if limb + 1 < limbs:
                    cells[i, at + following] = term - rounded


@small_step
def _add_wide(tally: Floats, places: NDArray[Any], cell: Floats) -> None:
    if len(cell) <= WIDTHS[-1]:
        add_cell(tally, places, cell)
        return
    for place in places:
        for column in range(len(cell)):
            tally[place, column] += cell[column]


@step
def _find_slices(
    piece: Piece,
    coding: Coding,
    batch: Batch,
    order: Any,
    rows: Positions,
    found: Positions,
    slices: Positions,
) -> int:
    """List the rows that lie in one of the order's ranges, with their slices. Returns how many there are."""
    j, first_range = order.variable, batch.first_range[order.first_code :]
    ranges = batch.ranges[order.first_range :]
    first_place, column, count = coding.firsts[j], unsigned(coding.ranged[j]), 0
    for row in rows:
        code = unsigned(piece.places[row, unsigned(j)] - first_place)
        below, above = first_range[code], first_range[code + unsigned(1)]
        if below == above:
            continue
        value = piece.x[row, column]
        while above - below > 1:
            middle = (below + above) >> 1
            below, above = (middle, above) if ranges[middle].low <= value else (below, middle)
        span = ranges[below]
        if span.low <= value <= span.high:
            offset = (_rank(value) - _rank(span.low)) >> unsigned(span.shift)
            found[count], slices[count], count = row, span.first_cell + signed(offset), count + 1
    return count


@step
def _note_extremes(
    cases: Any, x: Floats, coding: Coding, order: Any, rows: Positions, slices: Positions, extremes: Floats
) -> None:
    for i in range(len(rows)):
        if order.counts_weightless or weight_at(cases, rows[i]) > 0:
            value, ends = x[rows[i], coding.ranged[order.variable]], extremes[order.first_slice + slices[i]]
            ends[0], ends[1] = min(ends[0], value), min(ends[1], -value)


_SIGN = np.uint64(1 << 63)


@small_step
def _rank(value: float) -> Any:
    """A double's place among all doubles."""
    bits = np.float64(value + 0.0).view(np.uint64)
    return ~bits if bits & _SIGN else bits | _SIGN
