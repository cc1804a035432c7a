"""Where everything in a tree's picture goes. Lengths are in points, and y runs down.

Heights are settled first. Then, from the leaves up, sibling subtrees are pushed together until their
outlines would touch (Reingold and Tilford's method), so that nothing can overlap.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..tree import Tree
from .cards import Card, Deck, depth_within, leaves_by_depth, lines_of, make_deck
from .options import Options
from .shapes import SMALL, Stack, branch_stack, legend_stack, node_stack, written

MOST_LEAVES = 500

_GAP = 9.0  # Between neighbours.
_STEM, _DROP, _SLOPE = 4.0, 8.0, 16.0  # From a node to its fork, on to its children, and more if slanted.
_LONGEST_BRANCH = 160.0  # The root's extra length where depth shows the fall in risk.
_STRIP = 2.0  # An outline is a left and a right edge for each strip of this height.
_BORDER = 6.0
_NARROWEST_NOTES = 340.0

Point = tuple[float, float]


class Scene(NamedTuple):
    """A finished picture, from (0, 0) at the top left."""

    parts: Stack
    branches: list[list[Point]]
    centres: dict[int, Point]  # Of each node, by position in the tree.
    width: float
    height: float


@dataclass
class _Spot:
    card: Card
    branch: Stack
    body: Stack
    x: float = 0.0  # From the parent's, until all are known.
    branch_top: float = 0.0
    top: float = 0.0
    fork: float = 0.0  # Where the branches to the children part.

    @property
    def bottom(self) -> float:
        return self.top + self.body.height


def lay_out(tree: Tree, options: Options) -> Scene:
    _refuse_too_large(tree, options)
    deck = make_deck(tree, options)
    is_bold = options.type in (3, 4) and tree.engine == "rpart"
    split_first = options.type == 1 and tree.engine == "rpart"
    spots = {
        position: _Spot(card, branch_stack(card, is_bold), node_stack(card, split_first))
        for position, card in deck.cards.items()
    }
    _set_heights(spots, options)
    left, right = _set_widths(spots, options)
    return _compose(deck, spots, left, right, options)


def _refuse_too_large(tree: Tree, options: Options) -> None:
    leaves, depth = leaves_by_depth(tree)[-1], depth_within(tree, MOST_LEAVES)
    if leaves > MOST_LEAVES and (options.max_depth is None or options.max_depth > depth):
        smaller = "prune it" if tree.engine == "rpart" else "grow a smaller tree"
        raise ValueError(
            f"This tree has {leaves:,} leaves, and a picture holds at most {MOST_LEAVES}. "
            f"Draw its top with max_depth={depth} or less, or {smaller}."
        )


def _set_heights(spots: dict[int, _Spot], options: Options) -> None:
    levels = defaultdict(list)
    for spot in spots.values():
        levels[spot.card.node.depth].append(spot)
    extra = {} if options.uniform else _lengths_by_risk(spots)
    drop = _DROP + _SLOPE * (options.branch < 1)

    for level in levels.values():
        # Nodes of one depth line up, unless their branches differ in length.
        branch_room = max(spot.branch.height for spot in level)
        for spot in level:
            spot.top = spot.branch_top + (branch_room + _STEM if branch_room else 0.0)
        body_room = max((spot.body.height for spot in level if spot.card.children), default=0.0)
        for spot in level:
            spot.fork = spot.top + body_room + _STEM
            for child in spot.card.children:
                spots[child].branch_top = spot.fork + drop + extra.get(spot.card.node.position, 0.0)
    if options.fallen_leaves:
        leaves = [spot for spot in spots.values() if not spot.card.children]
        floor = max(leaf.top for leaf in leaves)
        for leaf in leaves:
            leaf.top = floor


def _lengths_by_risk(spots: dict[int, _Spot]) -> dict[int, float]:
    falls = {
        position: spot.card.node.risk - sum(spots[child].card.node.risk for child in spot.card.children)
        for position, spot in spots.items()
        if spot.card.children
    }
    largest = max(falls.values(), default=0.0)
    return {position: _LONGEST_BRANCH * fall / largest for position, fall in falls.items() if fall > 0}


def _set_widths(spots: dict[int, _Spot], options: Options) -> tuple[float, float]:
    """Set every x, with the root's at 0, and return the tree's left and right edges."""
    strips = math.ceil(max(spot.bottom for spot in spots.values()) / _STRIP) + 2
    outlines: dict[int, NDArray[np.float64]] = {}  # How far a subtree reaches to the left and to the right.
    for position, spot in reversed(spots.items()):
        outline = np.full((2, strips), -np.inf)
        children = [spots[child] for child in spot.card.children]
        for index, child in enumerate(children):
            reach = outlines.pop(child.card.node.position)
            if index:
                touching = (
                    (outline[1] + reach[0]).max() if options.compress else outline[1].max() + reach[0].max()
                )
                child.x = touching + _GAP
            np.maximum(outline, reach + np.array([[-child.x], [child.x]]), out=outline)
        if children:
            middle = children[-1].x / 2
            outline += np.array([[middle], [-middle]])
            for child in children:
                child.x -= middle
            _cover(outline, spot.fork, children[0].branch_top, 2 * middle)
        _cover(outline, spot.branch_top, spot.fork if children else spot.top, 0.0)
        _cover(outline, spot.branch_top, spot.branch_top + spot.branch.height, spot.branch.width)
        _cover(outline, spot.top, spot.bottom, spot.body.width)
        outlines[position] = outline

    for spot in spots.values():
        for child_position in spot.card.children:
            spots[child_position].x += spot.x
    return -float(outlines[0][0].max()), float(outlines[0][1].max())


def _cover(outline: NDArray[np.float64], top: float, bottom: float, width: float) -> None:
    strips = outline[:, max(int(top / _STRIP) - 1, 0) : int(bottom / _STRIP) + 2]
    np.maximum(strips, width / 2, out=strips)


def _compose(deck: Deck, spots: dict[int, _Spot], left: float, right: float, options: Options) -> Scene:
    room = max(right - left, _NARROWEST_NOTES)
    characters = int(room / (0.58 * SMALL.size))
    legend = legend_stack(deck.legend, room)
    notes = written((line for note in deck.footnotes for line in lines_of(note, characters)), SMALL)
    tree_height = max(spot.bottom for spot in spots.values())
    inner_width = max(right - left, legend.width, notes.width)
    border = _BORDER + options.margin * min(inner_width, tree_height)
    width = inner_width + 2 * border

    parts = Stack()
    parts.place(legend, width / 2, border)
    dx, dy = (width - left - right) / 2, border + (legend.height + _GAP if legend.height else 0.0)
    branches = []
    for spot in spots.values():
        parts.place(spot.branch, spot.x + dx, spot.branch_top + dy)
        parts.place(spot.body, spot.x + dx, spot.top + dy)
        for line in _branches(spot, [spots[child] for child in spot.card.children], options.branch):
            branches.append([(x + dx, y + dy) for x, y in line])
    bottom = dy + tree_height + (_GAP if notes.height else 0.0)
    parts.place(notes, width / 2, bottom)
    centres = {position: (spot.x + dx, (spot.top + spot.bottom) / 2 + dy) for position, spot in spots.items()}
    return Scene(parts, branches, centres, width, bottom + notes.height + border)


def _branches(parent: _Spot, children: list[_Spot], shoulder: float) -> list[list[Point]]:
    """The lines from a node to its children. They break off where a label stands."""
    lines = [[(parent.x, parent.bottom), (parent.x, parent.fork)]] if children else []
    for child in children:
        corner = parent.x + shoulder * (child.x - parent.x)
        lines.append([(parent.x, parent.fork), (corner, parent.fork), (child.x, child.branch_top)])
        lines.append([(child.x, child.branch_top + child.branch.height), (child.x, child.top)])
    return lines
