"""A fold's fitted values, summed again in R's order.

A row adds to each node above it. The largest nodes have a *lane* each, and take every row in vector
additions, as its terms times 1 or 0. Adding 0 changes no sum.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import kernel, signed, small_step, step, unsigned
from ...runtime.instructions import never_inline
from ..methods import interface as op
from ..methods.cells import write_values
from ..methods.interface import AMOUNTS, MASS, Floats, Positions, Response
from ..plans import Grown

_MOST_LANES = 96
_BATCH = 512  # Rows; a multiple of four.


class FoldRows(NamedTuple):
    data_order: Positions
    summing_order: Positions
    unit_of: Positions  # Empty unless the table is merged.
    is_held: NDArray[np.bool_]  # By row.
    end_nodes: NDArray[np.int32]  # By unit.


class _Lanes(NamedTuple):
    of_node: NDArray[np.int64]  # -1 for a node without one. The last entry serves the held-out rows.
    reaches: Floats  # [lane, lane]: 1 if the first's rows are among the second's. Then a row of zeros.
    sums: Floats  # [column of a cell, lane]
    of_row: Positions  # For a batch of rows: the lane of the lowest node above each,
    terms: Floats  # and [column of a cell, row]: what it adds.


def refit(method: Any, rows: FoldRows, tree: Grown, response: Response) -> None:
    """Write R's values into the tree."""
    count, width = len(tree.nodes), AMOUNTS + response.n_channels
    largest = (-tree.nodes["n"]).argsort(kind="stable")[
        1 : _MOST_LANES + 1
    ]  # Parents first, but not the root.
    n_lanes = len(largest) + -len(largest) % 8
    of_node, reaches = np.full(count + 1, -1), np.zeros((n_lanes + 1, n_lanes))
    of_node[largest], of_node[0], of_node[count] = np.arange(len(largest)), n_lanes, n_lanes
    batch = np.empty(_BATCH, np.uint32), np.empty((width, _BATCH))
    lanes = _Lanes(of_node, reaches, np.zeros((width, n_lanes)), *batch)
    _refit(method, rows, tree.nodes, lanes, np.zeros((count, width)), tree.values)


@kernel
def _refit(
    method: Any, rows: FoldRows, nodes: NDArray[Any], lanes: _Lanes, cells: Floats, values: Floats
) -> None:
    for k in range(1, len(nodes)):
        above = k if lanes.of_node[k] >= 0 else 0
        while above:
            lanes.reaches[lanes.of_node[k], lanes.of_node[above]], above = 1.0, nodes[above].parent
    terms, cases = lanes.terms, method.cases
    # Several classes need no mass, and without weights or times it is the number of rows.
    needs_mass = op.channels(method) == 1 and len(cases.weight) + len(cases.time) > 0
    for start in range(0, len(rows.is_held), _BATCH):
        _load_terms(
            method, rows.data_order[start : start + _BATCH], terms
        )  # The root is summed in that order.
        for column in range(len(terms)):
            if column >= AMOUNTS or (column == MASS and needs_mass):
                cells[0, column] = _add_kept(
                    cells[0, column], terms[column], rows.is_held[start : start + _BATCH]
                )
        batch = rows.summing_order[start : start + _BATCH]
        _load_terms(method, batch, terms)
        _climb_to_lanes(batch, rows, nodes, lanes, cells)
        for column in range(len(terms)):
            if column >= AMOUNTS or (column == MASS and needs_mass):
                _add_to_lanes(lanes.of_row, terms[column], lanes.reaches, lanes.sums[column])
    for k in range(len(nodes)):
        for column in range(len(terms) if k and lanes.of_node[k] >= 0 else 0):
            cells[k, column] = lanes.sums[column, lanes.of_node[k]]
        cells[k, MASS] = cells[k, MASS] if needs_mass else nodes[k].n
        write_values(method, cells[k], 0.0, k == 0, values[k])


@step
def _load_terms(method: Any, batch: Positions, terms: Floats) -> None:
    """A short batch is padded with zeros."""
    for column in range(len(terms) if op.channels(method) > 1 or len(batch) < _BATCH else 0):
        for i in range(_BATCH):
            terms[column, i] = 0.0
    for i in range(len(batch)):
        channel, amount, terms[MASS, i] = op.row_terms(method, batch[i], 0.0)
        terms[AMOUNTS + channel, i] = amount


@small_step
def _add_kept(total: float, terms: Floats, is_held: NDArray[np.bool_]) -> float:
    for i in range(len(is_held)):
        total += terms[i] * (1 - signed(is_held[i]))
    return total


@step
def _climb_to_lanes(
    batch: Positions, rows: FoldRows, nodes: NDArray[Any], lanes: _Lanes, cells: Floats
) -> None:
    """Add each row to the small nodes above it, and note the lane at which those end."""
    never_inline()
    of_node, of_row, terms = lanes.of_node, lanes.of_row, lanes.terms
    for i in range(len(batch)):
        row = batch[i]
        end = signed(rows.end_nodes[rows.unit_of[row] if len(rows.unit_of) else row])
        of_row[i] = end + (len(nodes) - end) * signed(rows.is_held[row])
    for i in range(len(batch)):
        k = unsigned(of_row[i])
        while of_node[k] < 0:
            for column in range(len(terms)):
                cells[k, column] += terms[column, i]
            k = unsigned(nodes[k].parent)
        of_row[i] = of_node[k]
    for i in range(len(batch), _BATCH):
        of_row[i] = 0


@step
def _add_to_lanes(of_row: Positions, terms: Floats, reaches: Floats, sums: Floats) -> None:
    """Four rows at a time, so that the sums wait less for memory."""
    never_inline()
    for i in range(0, _BATCH, 4):
        a, b, c, d = (
            reaches[of_row[i]],
            reaches[of_row[i + 1]],
            reaches[of_row[i + 2]],
            reaches[of_row[i + 3]],
        )
        p, q, r, s = terms[i], terms[i + 1], terms[i + 2], terms[i + 3]
        for lane in range(len(sums)):
            sums[lane] = sums[lane] + a[lane] * p + b[lane] * q + c[lane] * r + d[lane] * s
