"""Moving rows across a cut, one at a time, and keeping the best candidate."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...runtime.compiling import small_step, step
from ..methods import interface as op
from ..methods.interface import MOVED, REST, Positions, SortedColumn
from .bounds import RoundingBound, margin, may_reach
from .limits import allows


class Search(NamedTuple):
    """What holds for all the candidates on one predictor."""

    centre: float  # Amounts are taken about this value.
    mass: float  # Of all the rows that are searched.
    unsplit_score: float  # A candidate's gain is its score less this.
    rounding: RoundingBound


class Best(NamedTuple):
    """The best candidate so far."""

    score: float
    at: int  # The last row that moved, or a factor's turn; -1 while there is no candidate.
    moved_go_left: bool
    cutoff: float  # A gain below this cannot matter.
    first_rival: int  # The first and last candidates that are within rounding of the best.
    last_rival: int


@small_step
def block_size(n: int) -> int:
    """How many of a list's `n` rows to sum at a time. `workspace.py` leaves room for that many blocks."""
    return 16 if n < 1024 else 32 if n < 8192 else 64 if n < 131072 else 128


@small_step
def block_count(n: int) -> int:
    return (n + block_size(n) - 1) // block_size(n)


@small_step
def value_at(column: SortedColumn, i: int) -> float:
    return column.x[column.rows[column.order[i]]]


@small_step
def values_differ(column: SortedColumn, i: int, j: int) -> bool:
    return not column.has_ties or value_at(column, i) != value_at(column, j)


@step
def open_search(method: Any, order: Positions, rounding: RoundingBound) -> Search:
    """Total the rows in R's order, with none moved."""
    tally = method.cases.tally
    for channel in range(op.channels(method)):
        tally[channel, MOVED] = tally[channel, REST] = 0.0
    total_mass, _ = op.move_rows(method, order, 0.0, 0.0, 0.0)
    for channel in range(op.channels(method)):
        tally[channel, MOVED], tally[channel, REST] = 0.0, tally[channel, MOVED]
    centre = op.recentre(method, total_mass)
    return Search(centre, total_mass, op.unsplit_score(method, total_mass), rounding)


@small_step
def no_candidate(search: Search, to_beat: float) -> Best:
    """The start of a search in which only a gain above `to_beat` is of interest."""
    return Best(search.unsplit_score, -1, False, to_beat - margin(search.rounding, to_beat), -1, -1)


@small_step
def consider(
    method: Any, search: Search, best: Best, at: int, moved: float, rest: float, by_level: bool
) -> Best:
    """Score the tally's groups, which have these masses. Only a strictly better score displaces the best."""
    score = op.score(method, moved, rest)
    gain = score - search.unsplit_score
    if gain < best.cutoff or not allows(method.cases, method, search.centre, moved, rest):
        return best
    first_rival = at if best.first_rival < 0 else best.first_rival
    if not score > best.score:
        return Best(best.score, best.at, best.moved_go_left, best.cutoff, first_rival, at)
    cutoff = gain - 2 * margin(search.rounding, gain)
    if cutoff > best.score - search.unsplit_score:
        first_rival = at
    cutoff = cutoff if cutoff > best.cutoff else best.cutoff
    return Best(score, at, op.moved_go_left(method, moved, rest, by_level), cutoff, first_rival, at)


@step
def scan(
    method: Any, column: SortedColumn, search: Search, best: Best, span: tuple[int, int, int], moved: float
) -> Best:
    """Move the rows from `start` up to `stop`, considering the cut after each one from `first` on.

    The tally holds the totals before `start`, and `moved` is the mass of those rows.
    """
    start, first, stop = span
    moved, rest = op.move_rows(method, column.order[start:first], search.centre, moved, search.mass - moved)
    for offset, position in enumerate(column.order[first:stop]):
        moved, rest = op.move_row(method, position, search.centre, moved, rest)
        i = first + offset
        if may_reach(method, moved, rest, best.cutoff) and values_differ(column, i, i + 1):
            best = consider(method, search, best, i, moved, rest, False)
    return best
