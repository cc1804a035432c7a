"""Bringing a piece's rows down to the nodes that a pass is for. Workers remember nothing between passes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import flag, signed, small_step, step, unsigned
from ...runtime.instructions import never_inline
from ..methods.interface import Positions
from ..records import LEFT, RIGHT, SPLIT
from ..routing import MISSING, is_placed, last_resort, side_of
from ..workspace import MAX_DEPTH, NO_PARENT
from .coding import BY_VALUE, Coding, Piece
from .drafts import NO_FOLD, Draft, Splits

BLOCK = 16_384  # Rows that go down all the trees together, while they stay in cache.
UNMARKED = -1

STOP = np.dtype(
    [
        ("parent", np.int64),  # Its place among the stops, or NO_PARENT.
        ("is_right", np.int64),
        ("fold", np.int64),  # These two are its root's.
        ("is_held_out", np.int64),
        ("is_divided", np.int64),
        ("first_split", np.int64),  # The primary, which its surrogates follow.
        ("nsurrogate", np.int64),
        ("usesurrogate", np.int64),
        ("majority_side", np.int64),
        ("mark", np.int64),  # What is noted for each row that reaches it, or UNMARKED.
    ],
    align=True,
)


class Routes(NamedTuple):
    """Some nodes and their ancestors, tree by tree, in preorder."""

    stops: NDArray[Any]  # Of STOP.
    splits: NDArray[Any]
    sides: NDArray[np.int8]


class Room(NamedTuple):
    """For one block of rows."""

    rows: Positions  # Each stop's lie together.
    rightward: Positions
    unplaced: Positions
    edges: NDArray[np.int64]  # For each stop: where its five runs begin, and where they end.


def routes_to(
    reached: Iterable[Draft], divided: Iterable[Draft], usesurrogate: int
) -> tuple[Routes, dict[Draft, int]]:
    """Also returns each node's place among the stops."""
    roots: dict[Draft, Draft] = {}
    to_divide = set(divided)

    def root_of(node: Draft) -> Draft:
        if node not in roots:
            roots[node] = root_of(node.parent) if node.parent else node
            to_divide.update([node.parent] if node.parent else [])
        return roots[node]

    trees = {root: k for k, root in enumerate(dict.fromkeys(map(root_of, reached)))}
    nodes = sorted(
        roots, key=lambda n: (trees[roots[n]], n.number << MAX_DEPTH + 1 - n.number.bit_length(), n.number)
    )
    places, stops, splits, count = {node: k for k, node in enumerate(nodes)}, [], [], 0
    for node in nodes:
        own = [node.primary, *([node.surrogates] if node.surrogates else [])] if node in to_divide else []
        n_own, root = sum(len(some.records) for some in own), roots[node]
        parent, used = places[node.parent] if node.parent else NO_PARENT, usesurrogate * bool(node.surrogates)
        tree = root.fold, root.is_held_out
        stops.append(
            (parent, node.number % 2, *tree, bool(own), count, n_own - 1, used, node.majority_side, UNMARKED)
        )
        splits += own
        count += n_own
    return Routes(np.array(stops, STOP), *joined(splits)), places


def joined(splits: list[Splits]) -> Splits:
    """One table, in which each split on a factor points to its own row of sides."""
    if not splits:
        return Splits()
    records = np.frombuffer(bytearray(b"".join([some.records.tobytes() for some in splits])), SPLIT)
    records["index"] = np.where(records["ncat"] > 1, np.arange(1, len(records) + 1), records["index"])
    return Splits(records, np.concatenate([some.sides for some in splits]))


def new_room(routes: Routes) -> Room:
    rows, rightward, unplaced = (np.empty(BLOCK + 1, np.uint32) for _ in range(3))
    return Room(rows, rightward, unplaced, np.empty((len(routes.stops), 6), np.int64))


@step
def reach_stop(
    piece: Piece, coding: Coding, routes: Routes, k: int, block: tuple[int, int], room: Room, uses: Any
) -> None:
    """List the block's rows that reach a stop, and divide them if that is wanted."""
    stop, edges = routes.stops[k], room.edges[k]
    if stop.parent == NO_PARENT:
        count = unsigned(0)
        for row in range(block[0], block[1]):
            room.rows[count] = row
            count += unsigned(stop.fold == NO_FOLD or (piece.folds[row] == stop.fold) == stop.is_held_out)
        edges[0], edges[5] = 0, count
    else:
        above = room.edges[stop.parent]
        edges[0], edges[5] = (above[3], above[5]) if stop.is_right else (above[0], above[2])
    if not stop.is_divided:
        return
    rows, primary = room.rows[edges[0] : edges[5]], routes.splits[stop.first_split]
    n_left, n_right, n_unplaced = _direct(piece, coding, primary, routes.sides, rows, room)
    edges[1], edges[4] = edges[0] + n_left, edges[5] - n_right
    _copy(room.rightward[:n_right], rows[len(rows) - n_right :])
    n_staying, left, right = 0, edges[1], edges[4]
    for row in room.unplaced[:n_unplaced]:
        side = _side_of_unplaced(piece, coding, routes, stop, row, uses)
        if side == LEFT:
            room.rows[left], left = row, left + 1
        elif side == RIGHT:
            room.rows[right - 1], right = row, right - 1
        else:
            room.rightward[n_staying], n_staying = row, n_staying + 1
    _copy(room.rightward[:n_staying], room.rows[left:])
    edges[2], edges[3] = left, right


@step
def _direct(
    piece: Piece, coding: Coding, split: Any, sides: NDArray[np.int8], rows: Positions, room: Room
) -> tuple[int, int, int]:
    """Move the rows that go left to the front, and list the others in `room`."""
    never_inline()
    n_left = n_right = n_unplaced = unsigned(0)
    j, ranged = unsigned(split.variable), coding.ranged[split.variable]
    for row in rows:
        side = unsigned(side_of(split, sides, _value(piece, coding, j, ranged, row)))
        if is_placed(side):
            # Written to both lists, and kept by one: a branch here would be mispredicted half the time.
            rows[n_left] = room.rightward[n_right] = row
            goes_right = side >> unsigned(1)  # LEFT is 1 and RIGHT 3.
            n_left, n_right = n_left + unsigned(1) - goes_right, n_right + goes_right
        else:
            room.unplaced[n_unplaced], n_unplaced = row, n_unplaced + unsigned(1)
    return signed(n_left), signed(n_right), signed(n_unplaced)


@small_step
def _side_of_unplaced(piece: Piece, coding: Coding, routes: Routes, stop: Any, row: Any, uses: Any) -> int:
    if not stop.usesurrogate:
        return MISSING
    for k in range(stop.first_split, stop.first_split + stop.nsurrogate + 1):
        j = routes.splits[k].variable
        side = side_of(
            routes.splits[k], routes.sides, _value(piece, coding, unsigned(j), coding.ranged[j], row)
        )
        if is_placed(side):
            uses[k] += 1
            return side
        if k == stop.first_split and side != MISSING and not stop.is_held_out:
            return side  # A row of weight 0 stays, if its level is absent from the others.
    return last_resort(stop, stop, flag(stop.is_held_out))


@small_step
def _value(piece: Piece, coding: Coding, j: int, ranged: int, row: Any) -> float:
    return coding.low[piece.places[row, j]] if ranged == BY_VALUE else piece.x[row, unsigned(ranged)]


@small_step
def _copy(source: Positions, target: Positions) -> None:
    for i in range(len(source)):
        target[i] = source[i]
