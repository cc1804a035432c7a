"""What a node's tally says of one predictor: its best split, and how sure it is that R finds the same."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import flag, signed, small_step, step, unsigned
from ...runtime.instructions import lowest_bit
from ..methods import interface as op
from ..methods.cells import cell_deviation, cell_mass, is_direction_sure
from ..methods.interface import ABS_DEVIATION, AMOUNTS, COUNT, MASS, MOVED, REST, Floats, NodeScale
from ..records import ABSENT, LEFT
from ..search.bounds import RoundingBound, error_share, margin, may_reach, rounding_bound
from ..search.levels import divide_levels, level_additions
from ..search.scan import Best, Search, consider, no_candidate
from ..search.screen import gain_ceiling
from .ordering import Column

_WORD = 64  # Bits.
_LIGHT = 1 / 8  # A row with less of the mean mass makes it worth finding a group's least mass from the cells.


class NodeSums(NamedTuple):
    """A node's total, and what bounds the rounding in its tally."""

    total: Floats
    scale: NodeScale
    additions: int
    centre: float  # Amounts are taken about this value.
    is_exact: bool  # Whether scores are R's to the bit.


@step
def find_cut(
    method: Any,
    sums: NodeSums,
    column: Column,
    missing: Floats,
    job: Any,
    to_beat: float,
    finding: Any,
    split: Any,
) -> None:
    """The best cut between a predictor's cells, which `column` gives with their least and greatest values."""
    (cells, low, high), tally = column, method.cases.tally
    n, minbucket = _start_finding(sums, missing, job, finding), job.minbucket
    while n >= 2 * minbucket:
        lightest = _lightest_end(method, sums, cells, job, minbucket)
        search, scale = _open_search(method, sums, missing, sums.additions, lightest)
        if search.rounding.absolute == np.inf and not sums.is_exact:
            finding.high = np.inf
            return
        best, moved, rows, best_cell, has_direction = no_candidate(search, to_beat), 0.0, 0, 0, True
        start, occupied = -_WORD, np.uint64(0)
        while occupied or start + _WORD < len(cells):
            if not occupied:
                start += _WORD
                occupied = _occupied(cells[start : start + _WORD])
                continue
            at, occupied = start + lowest_bit(occupied), occupied & (occupied - np.uint64(1))
            cell = cells[unsigned(at)]
            mass = cell_mass(method, cell)
            for channel in range(op.channels(method)):
                amount = cell[AMOUNTS + channel] - search.centre * mass
                tally[channel, MOVED] += amount
                tally[channel, REST] -= amount
            moved, rows = moved + mass, rows + signed(cell[COUNT])
            rest = search.mass - moved
            if may_reach(method, moved, rest, best.cutoff) and minbucket <= rows <= n - minbucket:
                best = consider(method, search, best, rows - 1, moved, rest, flag(False))
                if best.at == rows - 1:
                    best_cell, has_direction = at, _has_direction(method, search, scale, moved, rest)
        if best.first_rival < 0:
            return
        # The rivals leave more rows on each side than `minbucket` does, so their rounding is less.
        fewest = min(best.first_rival + 1, n - best.last_rival - 1)
        if best.first_rival < best.last_rival and fewest > 2 * minbucket and not sums.is_exact:
            minbucket = fewest
            continue
        rounding = rounding_bound(scale, sums.additions, _lightest_end(method, sums, cells, job, fewest))
        _finish_finding(sums, search, best, rounding, has_direction, finding)
        finding.first, finding.last = best.first_rival, best.last_rival
        if best.at >= 0:
            following = best_cell + 1
            while cells[following, COUNT] == 0:
                following += 1
            split.ncat, split.index = -1 if best.moved_go_left else 1, (high[best_cell] + low[following]) / 2
        return


@step
def find_levels(
    method: Any,
    sums: NodeSums,
    cells: Floats,
    missing: Floats,
    job: Any,
    to_beat: float,
    finding: Any,
    room: Any,
    sides: NDArray[np.int8],
) -> None:
    """The best division of a factor's levels. `room` is the thread's `Candidates`."""
    n, levels = _start_finding(sums, missing, job, finding), room.sums[: len(cells)]
    additions = sums.additions + level_additions(method, len(cells))
    # R may put levels of nearly equal rank in another order. No order beats the best without `minbucket`.
    order_is_open = op.channels(method) <= 2 and not sums.is_exact
    minbucket = 1 if order_is_open else job.minbucket
    lightest = _lightest_level(method, sums, cells, job)
    while n >= 2 * job.minbucket:
        search, scale = _open_search(
            method, sums, missing, additions, max(lightest, job.least_mass * minbucket)
        )
        if search.rounding.absolute == np.inf and not sums.is_exact:
            finding.high = np.inf
            return
        n_present = 0
        for level in range(len(cells)):
            n_present += cells[level, COUNT] > 0
            levels[level, MASS], levels[level, COUNT] = cell_mass(method, cells[level]), cells[level, COUNT]
            for k in range(AMOUNTS, AMOUNTS + op.channels(method)):
                levels[level, k] = cells[level, k] - search.centre * levels[level, MASS]
        best = divide_levels(method, levels, room.level_order, search, job, minbucket, to_beat, sides)
        if best.first_rival < 0:
            return
        left, right, left_rows = _load_sides(method, levels, sides)
        is_allowed = best.at >= 0 and job.minbucket <= left_rows <= n - job.minbucket
        if order_is_open and minbucket == 1:
            # An allowed cut needs only the levels beside it to be sure of their places.
            order = room.level_order[:n_present]
            beside = (best.at - 1, best.at) if is_allowed else (0, n_present)
            if not _ranks_differ(method, levels, order, beside, search.rounding.running_total, scale):
                is_allowed = False
            elif not is_allowed and job.minbucket > 1:
                minbucket = job.minbucket
                continue
        is_clear = is_allowed and _has_direction(method, search, scale, left, right)
        _finish_finding(sums, search, best, search.rounding, is_clear, finding)
        finding.low = finding.low if is_allowed else 0.0
        return


@step
def mark_ranges(
    method: Any,
    sums: NodeSums,
    column: Column,
    missing: Floats,
    whole: Floats,
    job: Any,
    to_beat: float,
    blocks: Floats,
    is_open: NDArray[np.bool_],
) -> bool:
    """Mark each range in which or next to which a cut may reach `to_beat`. Returns whether there is one."""
    (cells, low, high), lightest, found = column, job.least_mass * job.minbucket, False
    search, scale = _open_search(method, sums, missing, sums.additions, lightest)
    any_cutoff = to_beat - 2 * margin(search.rounding, to_beat)
    rate = (sums.total[AMOUNTS] - missing[AMOUNTS]) / search.mass
    for k in range(blocks.shape[1]):
        blocks[0, k] = 0.0
    for code in range(len(cells)):
        cell, before, after = cells[code], blocks[code], blocks[code + 1]
        mass = cell_mass(method, cell)
        after[MASS] = before[MASS] + mass
        after[ABS_DEVIATION] = cell_deviation(method, cell, rate, whole, search.rounding.running_total)
        for k in range(AMOUNTS, AMOUNTS + op.channels(method)):
            after[k] = before[k] + (cell[k] - search.centre * mass)
    blocks, rate = blocks[: len(cells) + 1], rate - search.centre
    for code in range(len(cells)):
        is_open[code] = cells[code, COUNT] > 0 and low[code] < high[code]
        ceiling = gain_ceiling(method, blocks, code, rate, lightest, flag(False)) if is_open[code] else 0.0
        is_open[code] &= not ceiling < any_cutoff
        if is_open[code]:  # Its own cuts leave heavier groups, so their rounding is less.
            beside = min(blocks[code, MASS], blocks[len(cells), MASS] - blocks[code + 1, MASS])
            rounding = rounding_bound(scale, sums.additions, max(lightest, beside - _mass_error(sums)))
            cutoff = to_beat - 2 * margin(rounding, to_beat)
            # The quick bound on logarithms stays loose however narrow a range.
            if op.is_logarithmic(method) and not ceiling < cutoff:
                ceiling = gain_ceiling(method, blocks, code, rate, lightest, flag(True))
            is_open[code] = not ceiling < cutoff
        found |= is_open[code]
    return found


@step
def _lightest_end(method: Any, sums: NodeSums, cells: Floats, job: Any, n_rows: int) -> float:
    """The least mass on either side of a cut between cells that leaves so many rows on each."""
    lightest = np.inf if _has_light_row(method, sums, job) else 0.0
    for from_last in range(2 if lightest else 0):
        rows = mass = 0.0
        for at in range(len(cells)):
            cell = cells[len(cells) - 1 - at if from_last else at]
            rows, mass = rows + cell[COUNT], mass + cell_mass(method, cell)
            if rows >= n_rows:
                break
        lightest = min(lightest, mass)
    return max(job.least_mass * n_rows, lightest - _mass_error(sums))


@small_step
def _lightest_level(method: Any, sums: NodeSums, cells: Floats, job: Any) -> float:
    lightest = np.inf if _has_light_row(method, sums, job) else 0.0
    for level in range(len(cells) if lightest else 0):
        if cells[level, COUNT] > 0:
            lightest = min(lightest, cell_mass(method, cells[level]))
    return lightest - _mass_error(sums)


@small_step
def _has_light_row(method: Any, sums: NodeSums, job: Any) -> bool:
    return job.least_mass * sums.total[COUNT] < _LIGHT * cell_mass(method, sums.total)


@small_step
def _mass_error(sums: NodeSums) -> float:
    return error_share(sums.additions) * sums.scale.mass


@small_step
def _occupied(cells: Floats) -> Any:
    """A bit for each cell that has rows. In a small node, a branch on each would often be mispredicted."""
    bits = np.uint64(0)
    for at in range(len(cells)):
        bits |= np.uint64(cells[at, COUNT] != 0) << np.uint64(at)
    return bits


@small_step
def _start_finding(sums: NodeSums, missing: Floats, job: Any, finding: Any) -> int:
    finding.gain = finding.error = finding.low = finding.high = 0.0
    finding.is_sure, finding.n_rows = False, sums.total[COUNT] - missing[COUNT]
    finding.first, finding.last = job.minbucket - 1, finding.n_rows - job.minbucket - 1
    return finding.n_rows


@small_step
def _finish_finding(
    sums: NodeSums, search: Search, best: Best, rounding: RoundingBound, is_clear: bool, finding: Any
) -> None:
    finding.gain = best.score - search.unsplit_score
    finding.error = error = 0.0 if sums.is_exact else margin(rounding, finding.gain)
    finding.low, finding.high = finding.gain - error, finding.gain + error
    has_no_rival = best.first_rival == best.last_rival and finding.gain > 4 * error
    finding.is_sure = sums.is_exact or (is_clear and has_no_rival)


@step
def _open_search(
    method: Any, sums: NodeSums, missing: Floats, additions: int, lightest: float
) -> tuple[Search, NodeScale]:
    """Start with none of the predictor's rows moved. Also returns the sizes that bound their rounding."""
    tally, scale = method.cases.tally, sums.scale
    mass, amounts = cell_mass(method, sums.total) - cell_mass(method, missing), 0.0
    for channel in range(op.channels(method)):
        tally[channel, MOVED] = 0.0
        tally[channel, REST] = sums.total[AMOUNTS + channel] - missing[AMOUNTS + channel]
        amounts += op.channel_factor(method, channel) * abs(tally[channel, REST])
    # An error in a mass counts in proportion to these rows' rate, which may be far above the table's.
    size = scale.mass * (abs(amounts / mass) + abs(sums.centre))
    if scale.score_size:
        scale = NodeScale(0.0, 0.0, scale.mass, 0.0, scale.score_size + op.SCORE_TERMS * size)
    else:
        scale = NodeScale(0.0, 0.0, scale.mass, scale.amount_size + size, 0.0)
    shift, rounding = op.recentre(method, mass), rounding_bound(scale, additions, lightest)
    return Search(shift, mass, op.unsplit_score(method, mass), rounding), scale


@small_step
def _has_direction(method: Any, search: Search, scale: NodeScale, moved: float, rest: float) -> bool:
    mass_error = search.rounding.running_total * scale.mass / min(moved, rest)
    return is_direction_sure(method, moved, rest, mass_error)


@small_step
def _load_sides(method: Any, levels: Floats, sides: NDArray[np.int8]) -> tuple[float, float, float]:
    """Set the tally to a division of the levels. Returns each side's mass, and the left side's rows."""
    tally, left, right, left_rows = method.cases.tally, 0.0, 0.0, 0.0
    for channel in range(op.channels(method)):
        tally[channel, MOVED] = tally[channel, REST] = 0.0
    for level in range(len(levels)):
        if sides[level] == LEFT:
            left, left_rows = left + levels[level, MASS], left_rows + levels[level, COUNT]
        elif sides[level] != ABSENT:
            right += levels[level, MASS]
        for channel in range(op.channels(method) * (sides[level] != ABSENT)):
            tally[channel, MOVED if sides[level] == LEFT else REST] += levels[level, AMOUNTS + channel]
    return left, right, left_rows


@step
def _ranks_differ(
    method: Any, levels: Floats, order: Any, places: tuple[int, int], error_share: float, scale: NodeScale
) -> bool:
    """Whether rounding cannot move any level into, out of or within these places, both included."""
    first, last = places
    for i in range(len(order) - 1):
        low, low_error = _rank(method, levels[order[min(i, last)]], error_share, scale)
        high, high_error = _rank(method, levels[order[max(i + 1, first)]], error_share, scale)
        if not high - low > low_error + high_error:
            return False
    return True


@small_step
def _rank(method: Any, sums: Floats, error_share: float, scale: NodeScale) -> tuple[float, float]:
    rank = op.level_rank(method, sums[AMOUNTS], sums[MASS])
    size = (scale.amount_size + scale.score_size) / op.channel_factor(method, 0) + abs(rank) * scale.mass
    return rank, error_share * size / sums[MASS]
