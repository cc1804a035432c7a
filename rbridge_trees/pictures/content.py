"""What a picture says and shows for each node, whichever library draws it."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

from pandas.api.types import is_list_like

from ..tables.rounding import significant
from ..tree import Node, Tree
from .colours import NodeColours, text_colour
from .node_text import NodeText, significant_digits
from .options import Options
from .outline import chosen_outline
from .split_text import SplitText
from .style import GREY, PLAIN, Font, Look
from .target import TargetRates

Lines = tuple[str, ...]
_Labeller = Literal["node_fun", "split_fun"]

_WRAP = 30  # Characters in a line of a label.
_INNER_WRAP, _LEAF_WRAP = 26, 44  # Sideways, a leaf has a row to itself, and an inner node only a column.
_NO_BREAK = "\0"  # Stands for a space at which a line must not break.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class NodeContent:
    """A node's parts, from top to bottom. Any of the texts may be empty."""

    node: Node
    children: tuple[int, ...]  # Those that are drawn, by position in the tree.
    answer: str  # yes or no, on the branch that leads here.
    condition: Lines  # The values, on the branch that leads here.
    number: str  # The node's id.
    box: Lines  # The text inside the box.
    bar: tuple[tuple[float, str], ...]  # Each class's probability and colour.
    under: Lines  # The text under the box.
    split: Lines  # The split's question, or its variable.
    note: Lines  # The split's p-value, or how many leaves are not drawn.
    box_look: Look
    split_look: Look
    condition_look: Look
    flags: tuple[tuple[str, str], ...] = ()  # Words that stand out over the box, each on its colour.

    @property
    def title(self) -> str:
        return self.number and f"node {self.number}"


@dataclass(frozen=True, slots=True)
class TreeContent:
    """All that a picture of a tree holds."""

    nodes: dict[int, NodeContent]  # By position in the tree, in preorder.
    legend: tuple[tuple[str, str], ...]  # Each class's name and colour.
    footnotes: Lines


def tree_content(tree: Tree, options: Options) -> TreeContent:
    outline = chosen_outline(tree, options)
    top, *_ = nodes = [tree.nodes[position] for position in outline]
    writer = ContentWriter(tree, nodes, options)
    contents = {node.position: writer.content(node, outline[node.position], node is top) for node in nodes}

    footnotes = [options["sub"]] if options["sub"] else []
    if options["legend"] and not options["node_fun"]:
        footnotes.insert(0, writer.node_text.key())
    if top.parent is not None:
        footnotes.append(f"The branch from node {top.id}, where {writer.way_to(top)}.")
    if len(nodes) < len(tree.nodes):
        is_top = options["root"] is None and not options["collapse"]
        extent = f"Drawn to depth {options['max_depth']}. " if is_top else ""
        footnotes.append(f"{extent}The whole tree has {len(tree.leaves):,} leaves.")
    is_shaded = (
        options["box_col"] is None and len({content.box_look.fill for content in contents.values()}) > 1
    )
    legend = ((printable(name), colour) for name, colour in writer.node_colours.legend())
    return TreeContent(
        contents,
        tuple(legend) if options["legend"] and (writer.has_bars or is_shaded) else (),
        tuple(line for note in footnotes for line in lines_of(str(note), 4 * _WRAP)),
    )


def printable(text: str) -> str:
    """With control characters, which no font or XML file can hold, as escapes. Line breaks stay."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def lines_of(text: str, width: int | None = None) -> Lines:
    """Wrap text: between a list's items where they fit, and never within a comparison or interval."""
    width = width or max(_WRAP, math.isqrt(8 * len(text)))  # A long label grows in width too.
    text = re.sub(r" ([<>≤≥]) ", f"{_NO_BREAK}\\1{_NO_BREAK}", printable(text))
    pieces = re.split(r"(, | = |; |\n)", re.sub(r"([(\[][^\s,]+,) (?=[^\s,]+[)\]])", f"\\1{_NO_BREAK}", text))
    pieces[::2] = (piece.replace(" ", _NO_BREAK) if len(piece) < width else piece for piece in pieces[::2])
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    lines = "".join(pieces).split("\n")
    return tuple(part.replace(_NO_BREAK, " ") for line in lines for part in wrapper.wrap(line))


def _at(values: Any, node: Node) -> Any:
    """A node's value of an option. As in R, a list that is too short is repeated."""
    return values[node.position % len(values)]


class ContentWriter:
    """Writes what any of `nodes` shows. The first of them is the picture's top."""

    def __init__(self, tree: Tree, nodes: Sequence[Node], options: Options) -> None:
        self._tree, self._options, self._top = tree, options, nodes[0]
        rates = None if options["target"] is None else TargetRates(tree, options)
        self.node_text = rates or NodeText(tree, options)
        self.node_colours = rates or NodeColours(tree, nodes, options["box_palette"])
        self.has_bars = options["show_bar"] and not rates
        # Labelling functions get a label for every node, as in R, even where not all are drawn.
        self._labelled = tree.nodes if options["node_fun"] or options["split_fun"] else nodes
        self._split_text = SplitText(tree, [*tree.path(self._top), *self._labelled], options)
        # A split shows as a variable with values on its branches, as a yes-or-no question, or as neither.
        # A sideways picture has neither: each node comes with its whole condition.
        self._names_variables = (options["type"] == 5 or not tree.is_binary) and not options["sideways"]
        self._asks_questions = options["type"] <= 2 and not (self._names_variables or options["sideways"])

        settings = significant_digits(options, 2), options["varlen"]
        self._boxes = self._labels("node_fun", self.node_text.label, *settings)
        self._conditions = self._labels("split_fun", self._condition, *settings, options["faclen"])

    def content(self, node: Node, children: tuple[int, ...], is_top: bool) -> NodeContent:
        options = self._options
        box = _at(options["prefix"], node) + self._boxes[node.position] + _at(options["suffix"], node)
        lines = lines_of(box, 2 * _WRAP) if not children or options["type"] in (1, 2, 4) else ()
        in_box = 1 if options["under"] else len(lines)
        bar_colours = [colour for _, colour in self.node_colours.legend()] if self.has_bars and lines else []
        width = (_INNER_WRAP if children else _LEAF_WRAP) if options["sideways"] else None
        parent = self._tree.nodes[node.parent or 0]
        return NodeContent(
            node,
            children,
            answer="" if is_top else self._answer(node),
            condition=() if is_top or self._asks_questions else lines_of(self._branch(node), width),
            number=str(node.id) if options["nn"] else "",
            box=lines[:in_box],
            bar=tuple(zip(node.probabilities, bar_colours, strict=False)),
            under=lines[in_box:],
            split=lines_of(self._split(node)) if children else (),
            note=lines_of(self._note(node, bool(children))),
            box_look=self._box_look(node),
            split_look=self._split_look(node, is_bold=True),
            condition_look=self._split_look(parent, options["type"] in (3, 4) and self._tree.is_binary),
        )

    def way_to(self, node: Node) -> str:
        return "; ".join(
            self._split_text.full(step.condition) for step in self._tree.path(node) if step.condition
        )

    def _box_look(self, node: Node) -> Look:
        options = self._options
        fill = _at(options["box_col"] or [self.node_colours.fill(node)], node)
        ink = _at(options["col"] or [text_colour(fill)], node)
        border = _at(options["border_col"] or options["col"] or [GREY], node)
        return Look(PLAIN, ink, fill, border, _at(options["round"], node), _at(options["space"], node))

    def _split_look(self, node: Node, is_bold: bool) -> Look:
        options = self._options
        face = _at(options["split_font"] or [1 + is_bold], node)  # R's 1 to 4: plain, bold, italic, both.
        size = PLAIN.size * _at(options["split_cex"], node)
        font = Font(size, "bold" if face in (2, 4) else "normal", "italic" if face > 2 else "normal")
        fill, border = _at(options["split_box_col"], node), _at(options["split_border_col"], node)
        rounding, space = _at(options["split_round"], node), _at(options["space"], node)
        return Look(font, fill and text_colour(fill), fill, border, rounding, space)

    def _branch(self, node: Node) -> str:
        """The condition that leads to `node`, as it is shown."""
        text, options = self._conditions[node.position], self._options
        return text and _at(options["split_prefix"], node) + text + _at(options["split_suffix"], node)

    def _labels(self, name: _Labeller, write: Callable[[Node], str], *settings: int) -> dict[int, str]:
        nodes = self._labelled
        labels: Any = [write(node) for node in nodes]
        if rewrite := self._options[name]:
            result = rewrite(self._tree.fit, labels, *settings)
            labels = list(result) if is_list_like(result) else [result]
        if len(labels) != len(nodes):
            raise ValueError(f"{name} must return a label for each of {len(nodes)} nodes, not {len(labels)}.")
        return {node.position: str(label) for node, label in zip(nodes, labels, strict=True)}

    def _is_first_child(self, node: Node) -> bool:
        return node.parent is not None and self._tree.nodes[node.parent].children[0] == node.position

    def _condition(self, node: Node) -> str:
        if node.condition is None:
            return ""
        is_right = not (self._asks_questions or self._options["sideways"] or self._is_first_child(node))
        is_clipped = self._names_variables or (is_right and self._options["clip_right_labs"])
        return (self._split_text.clipped if is_clipped else self._split_text.full)(node.condition)

    def _answer(self, node: Node) -> str:
        yesno = self._options["yesno"]
        if not self._asks_questions or not yesno or (yesno == 1 and node.depth > self._top.depth + 1):
            return ""
        return "yes" if self._is_first_child(node) else "no"

    def _split(self, node: Node) -> str:
        assert node.split
        if self._names_variables:
            return self._split_text.name(node.split.variable)
        return self._branch(self._tree.nodes[node.children[0]]) if self._asks_questions else ""

    def _note(self, node: Node, is_open: bool) -> str:
        if node.children and not is_open:
            below = takewhile(lambda other: other.depth > node.depth, self._tree.nodes[node.position + 1 :])
            return f"{sum(not other.children for other in below):,} leaves"
        if not node.split or not node.split.test:
            return ""
        p_value = node.split.test.p_value
        return f"p = {significant(p_value, 2)}" if p_value >= 1e-300 else "p < 1e-300"
