"""Where everything in a tree's picture goes. Lengths are in points, and y runs down.

Heights are settled first. Then, from the leaves up, sibling subtrees are pushed together until their
outlines would touch (Reingold and Tilford's method), so that nothing can overlap.
A sideways tree is laid out upright too, with each node's extents exchanged, and is then mirrored into place.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..tree import Tree
from .content import NodeContent, TreeContent, lines_of, tree_content
from .options import Options
from .outline import chosen_outline
from .shapes import Stack, branch_stack, legend_stack, node_stack, sideways_stacks, written
from .style import SMALL

MOST_LEAVES = 500

_GAP, _SIDEWAYS_GAP = 9.0, 3.0  # Between neighbours.
_STEM, _DROP, _SLOPE = 4.0, 8.0, 16.0  # From a node to its fork, on to its children, and more if slanted.
_LONGEST_BRANCH = 160.0  # The root's extra length where depth shows the fall in risk.
_STRIP = 2.0  # An outline is a left and a right edge for each strip of this height.
_BORDER = 6.0  # Around the whole picture.
_NARROWEST_NOTES = 340.0  # The legend and footnotes get this width, however narrow the tree.

Point = tuple[float, float]


class Scene(NamedTuple):
    """A finished picture, from (0, 0) at the top left."""

    parts: Stack  # All the text and boxes.
    branches: list[list[Point]]  # Each is a line through its points.
    centres: dict[int, Point]  # Of each node, by position in the tree.
    width: float
    height: float


class _Block(NamedTuple):
    """A stack, with its extents in the upright layout."""

    stack: Stack
    height: float  # Along the branch.
    reach: tuple[float, float]  # To the left and the right of the branch.

    @classmethod
    def upright(cls, stack: Stack) -> _Block:
        return cls(stack, stack.height, (stack.width / 2, stack.width / 2))

    @classmethod
    def sideways(cls, stack: Stack, middle: float) -> _Block:
        return cls(stack, stack.width, (middle, stack.height - middle))


@dataclass
class _Placement:
    """Where one node goes."""

    content: NodeContent
    branch: _Block  # The text on the branch that leads to it.
    body: _Block  # Its box and split.
    children: list[_Placement] = field(default_factory=list)
    x: float = 0.0  # Relative to the parent's x, until `_set_widths` has placed every node.
    branch_top: float = 0.0  # The y at which `branch` starts.
    top: float = 0.0  # The y at which `body` starts.
    fork: float = 0.0  # Where the branches to the children part.

    @property
    def bottom(self) -> float:
        return self.top + self.body.height

    @property
    def fall_in_risk(self) -> float:
        fall = self.content.node.risk - sum(child.content.node.risk for child in self.children)
        return fall if self.children and fall > 0 else 0.0


def lay_out(tree: Tree, options: Options) -> Scene:
    _refuse_too_large(tree, options)
    return arrange(tree_content(tree, options), options, options["type"] == 1 and tree.is_binary)


def arrange(whole: TreeContent, options: Options, split_first: bool = False) -> Scene:
    """With `split_first`, a node's split stands over its box."""
    by_position = {
        position: _Placement(content, *_blocks(content, split_first, options["sideways"]))
        for position, content in whole.nodes.items()
    }
    placements = list(by_position.values())
    for placed in placements:
        placed.children = [by_position[child] for child in placed.content.children]
    _set_heights(placements, options)
    left, right = _set_widths(placements, options)
    return _compose(whole, placements, left, right, options)


def _blocks(content: NodeContent, split_first: bool, sideways: bool) -> tuple[_Block, _Block]:
    if not sideways:
        return _Block.upright(branch_stack(content)), _Block.upright(node_stack(content, split_first))
    branch, body, middle = sideways_stacks(content)
    return _Block.sideways(branch, branch.height / 2), _Block.sideways(body, middle)


def _refuse_too_large(tree: Tree, options: Options) -> None:
    leaves, depth = tree.leaves_by_depth[-1], tree.depth_within(MOST_LEAVES)
    if options["root"] is not None or options["collapse"]:
        if (ends := [*chosen_outline(tree, options).values()].count(())) > MOST_LEAVES:
            raise ValueError(
                f"This part of the tree has {ends:,} leaves, and a picture holds at most {MOST_LEAVES}. "
                "Draw less of it, with max_depth or a lower root."
            )
    elif leaves > MOST_LEAVES and (options["max_depth"] is None or options["max_depth"] > depth):
        raise ValueError(
            f"This tree has {leaves:,} leaves, and a picture holds at most {MOST_LEAVES}. "
            f"Draw its top with max_depth={depth} or less, or make the tree smaller."
        )


def _set_heights(placements: list[_Placement], options: Options) -> None:
    levels = defaultdict(list)
    for placed in placements:  # Sideways, lining up would make every level as wide as its widest label.
        node = placed.content.node
        levels[node.position if options["sideways"] else node.depth].append(placed)
    largest_fall = max(placed.fall_in_risk for placed in placements)
    lengthening = 0.0 if options["uniform"] else _LONGEST_BRANCH / (largest_fall or 1)
    drop = _DROP + _SLOPE * (options["branch"] < 1)

    for level in levels.values():
        # Nodes of one depth line up, unless their branches differ in length.
        branch_room = max(placed.branch.height for placed in level)
        for placed in level:
            placed.top = placed.branch_top + (branch_room + _STEM if branch_room else 0.0)
        body_room = max((placed.body.height for placed in level if placed.children), default=0.0)
        for placed in level:
            placed.fork = placed.top + body_room + _STEM
            for child in placed.children:
                child.branch_top = placed.fork + drop + lengthening * placed.fall_in_risk
    if options["fallen_leaves"]:
        leaves = [placed for placed in placements if not placed.children]
        floor = max(leaf.top for leaf in leaves)
        for leaf in leaves:
            leaf.top = floor


def _set_widths(placements: list[_Placement], options: Options) -> tuple[float, float]:
    """Set every x, with the root's at 0, and return the tree's left and right edges."""
    strips = math.ceil(max(placed.bottom for placed in placements) / _STRIP) + 2
    outlines: list[NDArray[np.float64]] = []  # How far each finished subtree reaches, to the left and right.
    for placed in reversed(placements):
        outline, children = np.full((2, strips), -np.inf), placed.children
        for index, child in enumerate(children):
            reach = outlines.pop()  # In reversed preorder, the first child was finished last.
            if index:
                facing = outline[1] + (reach[0] if options["compress"] else reach[0].max())
                child.x = facing.max() + (_SIDEWAYS_GAP if options["sideways"] else _GAP)
            np.maximum(outline, reach + np.array([[-child.x], [child.x]]), out=outline)
        if children:
            middle = children[-1].x / 2
            outline += np.array([[middle], [-middle]])
            for child in children:
                child.x -= middle
            _cover(outline, placed.fork, children[0].branch_top, (middle, middle))
        _cover(outline, placed.branch_top, placed.fork if children else placed.top, (0.0, 0.0))
        _cover(outline, placed.branch_top, placed.branch_top + placed.branch.height, placed.branch.reach)
        _cover(outline, placed.top, placed.bottom, placed.body.reach)
        outlines.append(outline)

    for placed in placements:
        for child in placed.children:
            child.x += placed.x
    return -float(outlines[0][0].max()), float(outlines[0][1].max())


def _cover(outline: NDArray[np.float64], top: float, bottom: float, reach: tuple[float, float]) -> None:
    strips = outline[:, max(int(top / _STRIP) - 1, 0) : int(bottom / _STRIP) + 2]
    np.maximum(strips, np.array(reach)[:, None], out=strips)


def _compose(
    whole: TreeContent, placements: list[_Placement], left: float, right: float, options: Options
) -> Scene:
    sideways, length = options["sideways"], max(placed.bottom for placed in placements)
    tree_width, tree_height = (length, right - left) if sideways else (right - left, length)
    room = max(tree_width, _NARROWEST_NOTES)
    characters = int(room / (0.58 * SMALL.size))
    legend = legend_stack(whole.legend, room)
    notes = written((line for note in whole.footnotes for line in lines_of(note, characters)), SMALL)
    inner_width = max(tree_width, legend.width, notes.width)
    border = _BORDER + options["margin"] * min(inner_width, tree_height)
    width = inner_width + 2 * border
    dx, dy = (width - tree_width) / 2, border + (legend.height + _GAP if legend.height else 0.0)

    def point(x: float, y: float) -> Point:
        return (y + dx, x - left + dy) if sideways else (x - left + dx, y + dy)

    parts = Stack()
    parts.place(legend, width / 2, border)
    branches: list[list[Point]] = []
    for placed in placements:
        for block, top in (placed.branch, placed.branch_top), (placed.body, placed.top):
            top_centre = (placed.x - block.reach[0], top + block.height / 2) if sideways else (placed.x, top)
            parts.place(block.stack, *point(*top_centre))
        branches += ([point(x, y) for x, y in line] for line in _branches(placed, options["branch"]))
    bottom = dy + tree_height + (_GAP if notes.height else 0.0)
    parts.place(notes, width / 2, bottom)
    centres = {p.content.node.position: point(p.x, (p.top + p.bottom) / 2) for p in placements}
    return Scene(parts, branches, centres, width, bottom + notes.height + border)


def _branches(parent: _Placement, shoulder: float) -> list[list[Point]]:
    """The lines from a node to its children. They break off where a label stands."""
    lines = [[(parent.x, parent.bottom), (parent.x, parent.fork)]] if parent.children else []
    for child in parent.children:
        corner = parent.x + shoulder * (child.x - parent.x)
        lines.append([(parent.x, parent.fork), (corner, parent.fork), (child.x, child.branch_top)])
        lines.append([(child.x, child.branch_top + child.branch.height), (child.x, child.top)])
    return lines
