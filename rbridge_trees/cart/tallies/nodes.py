"""The operations of `growth.py`, on tallies: starting a tree, evaluating a node and dividing its units."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import flag, implements, signed, small_step, step, unsigned
from ...runtime.instructions import never_inline
from .. import growth
from ..growth import add_node, is_doomed, mark_end_nodes
from ..methods.cells import cell_risk, cell_weight, write_best_values, write_values
from ..methods.interface import COUNT, Floats, Positions
from ..records import LEFT, RIGHT
from ..routing import MISSING, is_placed, last_resort, side_of
from ..search.bounds import error_share
from ..workspace import NO_PARENT, GrowingTree
from .counting import add_rows, clear, copy_cell, count_units, list_runs, narrow_spans, note_total, subtract
from .layout import (
    Coded,
    Spans,
    Table,
    TallySpace,
    UnitCells,
    Units,
    cell_of,
    for_node,
    units_of,
    value_of,
    within,
)
from .primary import find_primary
from .surrogates import find_surrogates

Counts = tuple[int, int, int]  # Of the units that go left, that go right, and that are not placed.


class _Rule(NamedTuple):
    """A primary or a surrogate."""

    split: Any
    sides: NDArray[np.int8]  # `GrowingTree`'s.
    side_of_code: NDArray[np.uint8]  # From `_note_sides`.


@implements(growth.add_root, TallySpace, inline=False)
def _add_root(work: TallySpace, method: Any, data: Table, tree: GrowingTree, job: Any) -> None:
    coded, held_out, is_held = data.coded, work.held_out[: job.n_held], work.ordering.is_held
    for row in range(len(is_held)):
        is_held[row] = False
    for row in held_out:
        is_held[row] = True
    training, held = work.training.listed, work.held.listed
    is_merged, n_units, n_held = len(coded.unit_of) > 0, 0, 0
    cells, all_cells = work.unit_cells.cells, coded.unit_cells.cells
    if is_merged:
        for unit in range(len(cells)):
            copy_cell(all_cells[unit], cells[unit])
        add_rows(method, held_out, coded.unit_of, coded.facts.centre, -1.0, cells)
    for unit in range(len(cells) if is_merged else 0):
        training[unsigned(n_units)] = held[unsigned(n_held)] = unit
        n_units += cells[unit, COUNT] > 0
        n_held += cells[unit, COUNT] < all_cells[unit, COUNT]
    if not is_merged:
        n_units, n_held = _list_kept(is_held, training), len(held_out)
        for i in range(n_held):
            held[i] = held_out[i]

    root = add_node(tree.nodes, job, signed(NO_PARENT), signed(1), (signed(0), n_units), (signed(0), n_held))
    tally = for_node(work.tallies, tree.nodes[root])
    clear(tally)
    count_units(training[:n_units] if is_merged else held[:n_held], coded.by_unit, work.unit_cells, tally)
    if not is_merged:
        subtract(coded.whole, tally, tally)


@implements(growth.evaluate, TallySpace)
def _evaluate(work: TallySpace, method: Any, data: Table, tree: GrowingTree, job: Any, k: int) -> None:
    node, coded, facts, values = tree.nodes[k], data.coded, data.coded.facts, tree.values[k]
    tally, spans = for_node(work.tallies, node), for_node(work.spans, node)
    wider = for_node(work.spans, tree.nodes[node.parent]) if k else coded.spans
    narrow_spans(coded.about, tally, wider, spans)
    note_total(coded.about, spans, tally)
    total = tally[len(tally) - 1]
    node.n, node.wt = total[COUNT], cell_weight(method, total)
    if k:  # A right child comes just after its sibling.
        node.start = tree.nodes[node.parent].start + tree.nodes[k - 1].n * (node.number % 2)
    write_values(method, total, facts.centre, k == 0, values)
    node.dev, error = _risk(method, coded, work, total, values)
    # A complexity is off by at most three nodes' errors, and two complexities may be compared.
    if not (facts.has_exact_risks or 6 * error <= job.complexity_error):
        job.complexity_error = 6 * error if error == error else np.inf


@implements(growth.try_split, TallySpace)
def _try_split(work: TallySpace, method: Any, data: Table, tree: GrowingTree, job: Any) -> int:
    n_ranked = find_primary(method, data, work, tree, job)
    if n_ranked <= 0:
        return n_ranked
    node, primary = tree.nodes[job.current], tree.splits[job.n_splits]
    about, span = data.coded.about[primary.variable], for_node(work.spans, node)[primary.variable]
    _note_sides(data.coded, primary, tree.sides, work.side_of_code)
    if node.budget <= 3 * job.split_price:  # Otherwise nothing that its children can cost will doom it.
        cells, cost = within(for_node(work.tallies, node), about, span), 0.0
        for side in (LEFT, RIGHT):
            _sum_side(cells, work.side_of_code[span[0] :], side, work.candidates.sums[0])
            risk = _least_risk(method, data.coded, work, work.candidates.sums[0], tree.values[job.n_nodes])
            cost += min(risk, job.split_price) if risk > 0 else 0.0
        if is_doomed(node, cost, job):
            return 0
    _split(method, data, work, tree, job, n_ranked)
    return n_ranked


@implements(growth.note_end_nodes, TallySpace)
def _note_end_nodes(work: TallySpace, data: Table, nodes: NDArray[Any], job: Any) -> None:
    if job.is_reported or not data.coded.facts.has_exact_sums:  # A fold's are needed only to refit it.
        mark_end_nodes(nodes, work.training.listed, flag(False), work.training.end_nodes)
    mark_end_nodes(nodes, work.held.listed, flag(True), work.held.end_nodes)


@step
def _list_kept(is_held: NDArray[np.bool_], kept: Positions) -> int:
    never_inline()
    count = unsigned(0)
    for row in range(len(is_held)):
        kept[count] = row
        count += unsigned(not is_held[row])
    return signed(count)


@small_step
def _split(method: Any, table: Table, work: TallySpace, tree: GrowingTree, job: Any, n_ranked: int) -> None:
    """Adopt the ranked splits, and give the current node its children and their tallies."""
    node, coded = tree.nodes[job.current], table.coded
    node.first_split, node.ncompete = job.n_splits, n_ranked - 1
    job.n_splits += n_ranked
    primary = tree.splits[node.first_split]
    spans, units = for_node(work.spans, node), units_of(work.training, node)
    held = work.held.listed[node.held_start : node.held_start + node.n_held]
    rule, none = _Rule(primary, tree.sides, work.side_of_code), (signed(0), signed(0), signed(0))
    counts = _direct(table, rule, units, units, work.training, none)
    held_counts = _direct(table, rule, held, held, work.held, none)
    _relist(units, work.training, counts)

    left, right = work.tallies[2 * node.depth + 2], work.tallies[2 * node.depth + 3]
    runs = work.runs[: list_runs(coded.about, spans, work.runs)]
    _count_sides(
        coded.by_unit, work.unit_cells, units, counts, runs, (for_node(work.tallies, node), left, right)
    )
    needs_surrogates = counts[2] + held_counts[2] > 0 and job.usesurrogate > 0
    if job.maxsurrogate > 0 and (job.is_reported or needs_surrogates):
        note_total(coded.about, spans, left)
        note_total(coded.about, spans, right)
        find_surrogates(method, table, work, tree, job, left, right)
    if needs_surrogates:
        before = counts
        counts, held_counts = _place_the_rest(table, work, tree, job, (units, held), (counts, held_counts))
        count_units(units[before[0] : counts[0]], coded.by_unit, work.unit_cells, left)
        count_units(work.training.rightward[before[1] : counts[1]], coded.by_unit, work.unit_cells, right)
        _relist(units, work.training, counts)
    _relist(held, work.held, held_counts)

    start, held_start = node.unit_start, node.held_start
    for k in range(2):
        own, held_out = (start, counts[k]), (held_start, held_counts[k])
        child = add_node(tree.nodes, job, job.current, 2 * node.number + k, own, held_out)
        start, held_start = start + counts[k], held_start + held_counts[k]
    node.left, node.right = child - 1, child


@step
def _note_sides(coded: Coded, split: Any, sides: Any, side_of_code: NDArray[np.uint8]) -> None:
    """A range that holds the cut is left undecided, as missing values are."""
    about = coded.about[split.variable]
    low, high = coded.low[about.first :], coded.high[about.first :]
    for code in range(about.n_codes + 1):
        side = side_of(split, sides, low[code])
        side_of_code[code] = side if side == side_of(split, sides, high[code]) else MISSING


@small_step
def _risk(method: Any, coded: Coded, work: TallySpace, cell: Floats, values: Floats) -> tuple[float, float]:
    whole, share = (
        coded.whole[len(coded.whole) - 1],
        error_share(len(coded.whole) + len(work.ordering.is_held)) / 2,
    )
    return cell_risk(method, cell, values, cell if coded.facts.has_exact_sums else whole, whole, share)


@small_step
def _least_risk(method: Any, coded: Coded, work: TallySpace, cell: Floats, values: Floats) -> float:
    """Of a child that has these rows, and perhaps some that the codes leave undecided."""
    write_best_values(method, cell, coded.facts.centre, values)
    risk, error = _risk(method, coded, work, cell, values)
    return risk - error if cell[COUNT] else 0.0


@small_step
def _sum_side(cells: Floats, side_of_cell: NDArray[np.uint8], side: int, total: Floats) -> None:
    for k in range(len(total)):
        total[k] = 0.0
    for at in range(len(cells)):
        if side_of_cell[at] == side:
            for k in range(len(total)):
                total[k] += cells[at, k]


@small_step
def _direct(
    table: Table, rule: _Rule, waiting: Positions, units: Positions, room: Units, counts: Counts
) -> Counts:
    """Add the waiting units that go left to those at the front of `units`, and list the others in `room`."""
    (n_left, n_right, _), j = counts, rule.split.variable
    lists = units[n_left:], room.rightward[n_right:], room.unplaced
    more = _direct_by_code(waiting, table.coded.by_predictor[j], rule.side_of_code, *lists)
    undecided = room.unplaced[: more[2] * table.coded.about[j].is_ranged]
    counts = n_left + more[0], n_right + more[1], more[2] - len(undecided)
    for unit in undecided:
        counts = _send(unit, side_of(rule.split, rule.sides, value_of(table, j, unit)), units, room, counts)
    return counts


@step
def _direct_by_code(
    units: Positions,
    codes: NDArray[np.uint16],
    side_of_code: NDArray[np.uint8],
    left: Positions,
    right: Positions,
    rest: Positions,
) -> Counts:
    never_inline()
    n_left = n_right = n_rest = unsigned(0)
    for unit in units:
        side = unsigned(side_of_code[codes[unit]])
        if is_placed(side):
            # Written to both lists, and kept by one: a branch here would be mispredicted half the time.
            left[n_left] = right[n_right] = unit
            goes_right = side >> unsigned(1)  # LEFT is 1 and RIGHT 3.
            n_left, n_right = n_left + unsigned(1) - goes_right, n_right + goes_right
        else:
            rest[n_rest], n_rest = unit, n_rest + unsigned(1)
    return signed(n_left), signed(n_right), signed(n_rest)


@small_step
def _send(unit: Any, side: int, units: Positions, room: Units, counts: Counts) -> Counts:
    n_left, n_right, n_unplaced = counts
    if side == LEFT:
        units[n_left] = unit
    elif side == RIGHT:
        room.rightward[n_right] = unit
    else:
        room.unplaced[n_unplaced] = unit
    return n_left + (side == LEFT), n_right + (side == RIGHT), n_unplaced + (not is_placed(side))


@step
def _relist(units: Positions, room: Units, counts: Counts) -> None:
    """Put the right-goers after the left-goers, and then the rest."""
    n_left, n_right, n_unplaced = counts
    right, rest = units[n_left:], units[n_left + n_right :]
    for i in range(n_right):
        right[i] = room.rightward[i]
    for i in range(n_unplaced):
        rest[i] = room.unplaced[i]


@step
def _count_sides(
    by_unit: NDArray[np.uint16],
    cells: UnitCells,
    units: Positions,
    counts: Counts,
    runs: Spans,
    tallies: tuple[Floats, ...],
) -> None:
    """Only the smaller side is counted. The larger is what remains of the parent."""
    (n_left, n_right, n_unplaced), (parent, left, right) = counts, tallies
    smaller, larger = (left, right) if n_left < n_right else (right, left)
    for start, stop in runs:
        clear(smaller[start:stop])
        clear(larger[start : stop if n_unplaced else start])
    fewer = units[:n_left] if n_left < n_right else units[n_left : n_left + n_right]
    count_units(fewer, by_unit, cells, smaller)
    count_units(units[n_left + n_right :], by_unit, cells, larger)
    for start, stop in runs:
        if n_unplaced:
            subtract(parent[start:stop], larger[start:stop], larger[start:stop])
        subtract((larger if n_unplaced else parent)[start:stop], smaller[start:stop], larger[start:stop])


@small_step
def _place_the_rest(
    table: Table,
    work: TallySpace,
    tree: GrowingTree,
    job: Any,
    both_units: tuple[Positions, Positions],
    both_counts: tuple[Counts, Counts],
) -> tuple[Counts, Counts]:
    """Place the training units and the held-out ones by each surrogate in turn, and then by the majority."""
    node, (units, held), (counts, held_counts) = tree.nodes[job.current], both_units, both_counts
    first = node.first_split + node.ncompete + 1
    for k in range(first, first + node.nsurrogate):
        if counts[2] + held_counts[2] == 0:
            break
        rule, waiting = _Rule(tree.splits[k], tree.sides, work.side_of_code), work.training.unplaced
        _note_sides(table.coded, rule.split, rule.sides, rule.side_of_code)
        n_rows = _rows_in(waiting[: counts[2] * job.is_reported], work.unit_cells)
        counts = _direct(table, rule, waiting[: counts[2]], units, work.training, counts)
        rule.split.count += n_rows - _rows_in(waiting[: counts[2] * job.is_reported], work.unit_cells)
        held_counts = _direct(table, rule, work.held.unplaced[: held_counts[2]], held, work.held, held_counts)
    return (
        _send_the_rest(last_resort(node, job, flag(False)), units, work.training, counts),
        _send_the_rest(last_resort(node, job, flag(True)), held, work.held, held_counts),
    )


@step
def _send_the_rest(side: int, units: Positions, room: Units, counts: Counts) -> Counts:
    waiting, counts = room.unplaced[: counts[2]], (counts[0], counts[1], 0)
    for unit in waiting:
        counts = _send(unit, side, units, room, counts)
    return counts


@small_step
def _rows_in(units: Positions, cells: UnitCells) -> int:
    count = 0
    for unit in units:
        count += signed(cell_of(cells, unit)[COUNT])
    return count
