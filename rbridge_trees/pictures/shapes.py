"""Labels and boxes, and the stack of them that makes one node. Lengths are in points, and y runs down."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from .colours import WHITE
from .content import NodeContent
from .style import ASIDE, BOLD, GREY, PLAIN, SMALL, Font, Look

_PAD = 5.0  # Between a box's sides and its text, at `space=1`. It is half as much above and below.
_RADIUS = 5.0  # Of a box's corners, at `round=1`.
_MOST_RADIUS = 2.5  # In pads. A wider curve would cut the text's corners.
_BAR_HEIGHT, _NARROWEST_BOX = 5.0, 30.0
_WIDTH_ALLOWANCE = 1.04  # Text drawn on pixels comes out a little wider than its outline.


class Label(NamedTuple):
    """One line of text, centred on x and y. Without a colour it takes the picture's."""

    x: float
    y: float
    width: float
    text: str
    font: Font
    colour: str = ""


class Box(NamedTuple):
    """A rectangle from its top left corner: a node's box, or a patch of a class's colour."""

    x: float
    y: float
    width: float
    height: float
    fill: str
    border: str = WHITE  # Like the fill, it is empty for none.
    radius: float = 0.0  # Of the corners.
    is_node: bool = False  # Only a node's box casts a shadow.

    @property
    def outline(self) -> list[tuple[float, float]]:
        """Points all the way round, clockwise from the bottom right corner and back."""
        left, top = self.x + self.radius, self.y + self.radius
        right, bottom = self.x + self.width - self.radius, self.y + self.height - self.radius
        points = [
            (x + self.radius * math.cos(angle), y + self.radius * math.sin(angle))
            for quarter, (x, y) in enumerate([(right, bottom), (left, bottom), (left, top), (right, top)])
            for angle in (math.radians(90 * quarter + step) for step in range(0, 91, 15))
        ]
        return [*dict.fromkeys(points), points[0]]


@dataclass
class Stack:
    """Parts set one under another, centred on x = 0 from y = 0."""

    labels: list[Label] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    swatches: list[Box] = field(default_factory=list)  # Patches of a class's colour, in bars and legends.
    width: float = 0.0
    height: float = 0.0

    def write(self, lines: Iterable[str], font: Font, colour: str = "") -> None:
        for line in filter(None, lines):
            width = text_width(line, font)
            self.labels.append(Label(0.0, self.height + font.line_height / 2, width, line, font, colour))
            self.width = max(self.width, width)
            self.height += font.line_height

    def place(self, other: Stack, x: float, y: float) -> None:
        """Copy in the parts of `other`, with its top centre at x and y."""
        self.labels += (label._replace(x=label.x + x, y=label.y + y) for label in other.labels)
        for mine, theirs in ((self.boxes, other.boxes), (self.swatches, other.swatches)):
            mine += (box._replace(x=box.x + x, y=box.y + y) for box in theirs)

    def append(self, other: Stack, gap: float = 0.0) -> None:
        if other.height:
            top = self.height + (gap if self.height else 0.0)
            self.place(other, 0.0, top)
            self.width, self.height = max(self.width, other.width), top + other.height


def text_width(text: str, font: Font) -> float:
    return _measure(text, font.properties()) * _WIDTH_ALLOWANCE


@lru_cache(maxsize=4096)
def _measure(text: str, properties: FontProperties) -> float:
    return float(text_to_path.get_text_width_height_descent(text, properties, ismath=False)[0])


def written(lines: Iterable[str], font: Font, colour: str = "") -> Stack:
    stack = Stack()
    stack.write(lines, font, colour)
    return stack


def branch_stack(content: NodeContent) -> Stack:
    """What is written on the branch that leads to a node."""
    stack = written([content.answer], ASIDE)
    stack.append(_split_label(content.condition, content.condition_look))
    stack.width += 2 * _PAD * bool(stack.labels)  # Without a border, neighbours would read as one phrase.
    return stack


def node_stack(content: NodeContent, split_first: bool) -> Stack:
    """A node's number, box and split."""
    split = _split_label(content.split, content.split_look)
    stack = Stack()
    for word, colour in content.flags:
        stack.append(
            _split_label([word], Look(Font(SMALL.size, "bold"), WHITE, colour, "", 1.0, 0.6)), gap=1.0
        )
    if split_first:
        stack.append(split)
    stack.append(_box(content) if content.box else written([content.number], ASIDE), gap=2.0)
    stack.append(written(content.under, SMALL), gap=2.0)
    if not split_first:
        stack.append(split, gap=3.0)
    stack.append(written(content.note, ASIDE), gap=0.0 if content.split else 2.0)
    return stack


def _box(content: NodeContent) -> Stack:
    ink = content.box_look.ink
    stack = written([content.title], ASIDE, ink)
    stack.write(content.box[:1], BOLD, ink)
    stack.write(content.box[1:], PLAIN, ink)
    stack.width = inner = max(stack.width, _NARROWEST_BOX)
    stack.append(_bar(content, inner))
    return _boxed(stack, content.box_look, is_node=True)


def _bar(content: NodeContent, width: float) -> Stack:
    stack, left = Stack(width=width, height=_BAR_HEIGHT + 3.5) if content.bar else Stack(), -width / 2
    for share, colour in content.bar:
        if share > 0:
            stack.swatches.append(Box(left, 1.5, share * width, _BAR_HEIGHT, colour))
            left += share * width
    return stack


def sideways_stacks(content: NodeContent) -> tuple[Stack, Stack, float]:
    """A node's branch and body, and how far down the body its branches meet it.

    The box has one line. A leaf's condition is on its branch, and an inner node's is over its box.
    """
    ink, condition = content.box_look.ink, _split_label(content.condition, content.condition_look)
    parts = [written([content.title], ASIDE, ink if content.box else "")]
    parts += (written([line], PLAIN if at else BOLD, ink) for at, line in enumerate(content.box))
    if not content.children:
        parts.append(_bar(content, _NARROWEST_BOX))
    box = _in_a_row(parts)
    extras = _in_a_row([*(written([line], SMALL) for line in content.under), written(content.note, ASIDE)])
    if content.box:
        if content.children:  # As wide as the text over and under it, so that the branches reach it.
            box.width = max(box.width, condition.width - 2 * _PAD, extras.width - 2 * _PAD)
        box = _boxed(box, content.box_look, is_node=True)
    if not content.children or not content.box:
        condition.width += _PAD * bool(condition.labels)
        return condition, (body := _in_a_row([box, extras])), body.height / 2
    body = Stack()
    body.append(condition)
    body.append(box, gap=1.0)
    middle = body.height - box.height / 2
    body.append(extras, gap=1.0)
    return Stack(), body, middle


def _in_a_row(stacks: Iterable[Stack]) -> Stack:
    shown = [stack for stack in stacks if stack.height]
    width = max(sum(stack.width + _PAD for stack in shown) - _PAD, 0.0)
    row, left = Stack(width=width, height=max((stack.height for stack in shown), default=0.0)), -width / 2
    for stack in shown:
        row.place(stack, left + stack.width / 2, (row.height - stack.height) / 2)
        left += stack.width + _PAD
    return row


def _split_label(lines: Iterable[str], look: Look) -> Stack:
    stack = written(lines, look.font, look.ink)
    return _boxed(stack, look) if stack.labels and (look.fill or look.border) else stack


def _boxed(inside: Stack, look: Look, is_node: bool = False) -> Stack:
    pad = _PAD * max(look.space, 0.5)  # With less, text drawn on pixels would touch the border.
    width, height = inside.width + 2 * pad, inside.height + pad
    radius = min(_RADIUS * look.rounding, _MOST_RADIUS * pad, width / 2, height / 2)
    box = Box(-width / 2, 0.0, width, height, look.fill, look.border, radius, is_node)
    stack = Stack(boxes=[box], width=width, height=height)
    stack.place(inside, 0.0, pad / 2)
    return stack


def legend_stack(entries: Iterable[tuple[str, str]], most_width: float) -> Stack:
    """A swatch and a name for each class, in as many rows as it takes."""
    side, gap = 9.0, 12.0
    rows = [Stack()]
    for name, colour in entries:
        text = name.replace("\n", " ")
        width = text_width(text, PLAIN)
        if rows[-1].width and rows[-1].width + gap + 1.5 * side + width > most_width:
            rows.append(Stack())
        row = rows[-1]
        left = row.width + gap if row.width else 0.0
        row.width, row.height = left + 1.5 * side + width, PLAIN.line_height + 2
        row.swatches.append(Box(left, (row.height - side) / 2, side, side, colour, GREY))
        row.labels.append(Label(row.width - width / 2, row.height / 2, width, text, PLAIN))
    legend = Stack()
    for row in rows:
        legend.place(row, -row.width / 2, legend.height)
        legend.width, legend.height = max(legend.width, row.width), legend.height + row.height
    return legend
