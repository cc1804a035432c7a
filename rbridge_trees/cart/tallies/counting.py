"""Adding rows to cells, and cells to tallies."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import kernel, small_step, step, unsigned
from ...runtime.instructions import cell_adder, never_inline, prefetch
from ..methods.cells import add_row
from ..methods.interface import COUNT, Floats, Positions
from .layout import WIDTHS, Spans, UnitCells, cell_of, within

_LOOK_AHEAD = 24  # Units. A node's are scattered over the table, so each would otherwise wait for memory.
_LEAST_GAP = 16  # Cells. Fewer are quicker to pass over than to skip.
_add_narrow, _add_middling, _add_wide = map(cell_adder, WIDTHS)


@kernel
def add_rows(
    method: Any, rows: Positions, unit_of: Positions, centre: float, sign: float, cells: Floats
) -> None:
    for row in rows:
        add_row(method, row, centre, sign, cells[unit_of[row] if len(unit_of) else row])


@kernel
def count_units(units: Positions, by_unit: NDArray[np.uint16], cells: UnitCells, tally: Floats) -> None:
    """Add each unit's cell to those of its codes."""
    never_inline()
    for i in range(len(units)):
        coming, unit = units[unsigned(min(i + _LOOK_AHEAD, len(units) - 1))], units[i]
        _prefetch_cell(cells, coming)
        prefetch(by_unit[coming])
        add_cell(tally, by_unit[unit], cell_of(cells, unit))


@small_step
def _prefetch_cell(cells: UnitCells, unit: Any) -> None:
    if len(cells.of_unit):
        prefetch(cells.of_unit[unit:])
    else:
        prefetch(cells.cells[unit])


@step
def count_opened(rows: Positions, places: Positions, cells: UnitCells, opened: Floats) -> None:
    """Add each row's cell to that of its value."""
    never_inline()
    for i in range(len(rows)):
        _prefetch_cell(cells, rows[unsigned(min(i + _LOOK_AHEAD, len(rows) - 1))])
        source, target = cell_of(cells, rows[i]), opened[places[i]]
        for k in range(0, len(source), WIDTHS[0]):
            for lane in range(WIDTHS[0]):
                target[unsigned(k + lane)] += source[unsigned(k + lane)]


@small_step
def add_cell(cells: Floats, places: NDArray[Any], cell: Floats) -> None:
    """To each of the cells at these places."""
    if len(cell) == WIDTHS[0]:
        _add_narrow(cells, places, cell)
    elif len(cell) == WIDTHS[1]:
        _add_middling(cells, places, cell)
    else:
        _add_wide(cells, places, cell)


@kernel
def note_total(about: NDArray[Any], spans: Spans, tally: Floats) -> None:
    """Write a tally's last cell. Any predictor's cells add up to it, so take the one with the fewest."""
    j, total = 0, len(tally) - 1
    for other in range(len(about)):
        j = other if spans[other, 1] - spans[other, 0] < spans[j, 1] - spans[j, 0] else j
    copy_cell(tally[about[j].first + about[j].n_codes], tally[total])
    for cell in within(tally, about[j], spans[j]):
        for k in range(len(cell)):
            tally[total, k] += cell[k]


@step
def narrow_spans(about: NDArray[Any], tally: Floats, wider: Spans, spans: Spans) -> None:
    """Leave out the empty cells at each end of a number's. A factor keeps all its levels."""
    for j in range(len(about)):
        start, stop, cells = wider[j, 0], wider[j, 1], tally[about[j].first :]
        while about[j].is_sorted and start < stop and cells[start, COUNT] == 0:
            start += 1
        while about[j].is_sorted and start < stop and cells[stop - 1, COUNT] == 0:
            stop -= 1
        spans[j, 0], spans[j, 1] = start, stop


@step
def list_runs(about: NDArray[Any], spans: Spans, runs: Spans) -> int:
    """Write the ranges of places that cover these spans and the missing values, and return how many."""
    count = 0
    for j in range(len(about)):
        first, missing = about[j].first, about[j].first + about[j].n_codes
        for start, stop in ((first + spans[j, 0], first + spans[j, 1]), (missing, missing + 1)):
            if count == 0 or start > runs[count - 1, 1] + _LEAST_GAP:
                runs[count, 0], count = start, count + 1
            runs[count - 1, 1] = stop
    return count


@step
def clear(cells: Floats) -> None:
    flat = cells.flat
    for i in range(cells.size):
        flat[i] = 0.0


@step
def subtract(whole: Floats, part: Floats, rest: Floats) -> None:
    """`rest` may be either of the others."""
    a, b, difference = whole.flat, part.flat, rest.flat
    for i in range(rest.size):
        difference[i] = a[i] - b[i]


@small_step
def copy_cell(source: Floats, target: Floats) -> None:
    for k in range(len(source)):
        target[k] = source[k]
