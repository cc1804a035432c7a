"""What a node's box says: rpart.plot's `extra`."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from ..tables.wording import SECOND_CLASS, shortened
from ..tree import Node, Tree
from .options import Options

_WITHOUT_CLASS = (5, 7, 11)  # The values of `extra` that leave out the predicted class.
_MOST_LISTED_CLASSES = 6  # Beyond this a row of probabilities is too long to read.


def show_number(value: float, digits: int) -> str:
    """To `digits` significant digits, but with all the digits before the point."""
    if value == 0 or not 1e-4 <= abs(value) < 1e12:
        return f"{value + 0.0:.{digits}g}"
    digits = max(digits, math.floor(math.log10(abs(value))) + 1)
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def output_lines(tree: Tree, node: Node, names: Iterable[str], digits: int) -> list[str]:
    """What a node predicts of each of several outputs."""
    nodes = (one.nodes[node.position] for one in tree.outputs)
    return [
        f"{name}: {own.label or show_number(own.prediction, digits)}"
        for name, own in zip(names, nodes, strict=True)
    ]


def significant_digits(options: Options, default: int) -> int:
    return default if options["digits"] is None else abs(options["digits"]) or 7


class NodeText:
    """Writes each node's label, and the key that explains the labels."""

    def __init__(self, tree: Tree, options: Options) -> None:
        self._tree = tree
        names = [output.name for output in tree.terms.outputs or [tree.terms.response]]
        self._names = [options["variable_labels"].get(name, name) for name in names]
        self._digits = significant_digits(options, 3)
        self._decimals = significant_digits(options, 2)
        self._classes = shortened(tree.classes, options["varlen"])
        self._has_events = tree.nodes[0].events is not None
        extra = _usual_extra(tree) if options["extra"] == "auto" else int(options["extra"])
        self._has_share, self._extra = divmod(extra, 100)
        if not tree.classes and self._extra > 1 + self._has_events:
            raise ValueError(f"extra={extra} needs a classification tree. Try extra=101.")
        if len(tree.classes) == 1 and self._extra in SECOND_CLASS:
            raise ValueError(
                f"extra={extra} shows the second class, and this tree has only one. Try extra=104."
            )

    def label(self, node: Node) -> str:
        return "\n".join(text for text, _ in self._parts(node))

    def key(self) -> str:
        """The meaning of each line of a label."""
        return "Nodes show: " + "; ".join(meaning for _, meaning in self._parts(self._tree.nodes[0]))

    def _parts(self, node: Node) -> list[tuple[str, str]]:
        parts = [] if self._extra in _WITHOUT_CLASS else [self._fitted(node)]
        if self._extra:
            parts.append(self._class_detail(node) if self._classes else self._number_detail(node))
        if self._has_share:
            is_weighted = not math.isclose(self._tree.nodes[0].weight, self._tree.nodes[0].count)
            percent = "<1%" if 0 < node.share <= 0.005 else f"{node.share:.0%}"  # A few rows are not none.
            parts.append((percent, "share of weight" if is_weighted else "share of rows"))
        return parts

    def _fitted(self, node: Node) -> tuple[str, str]:
        tree, response = self._tree, ", ".join(self._names)
        if tree.outputs:
            kind = "predicted" if tree.outputs[0].classes else tree.statistic
            return "\n".join(output_lines(tree, node, self._names, self._digits)), f"{kind} {response}"
        if node.class_index is not None:
            return self._classes[node.class_index], f"predicted {response}"
        text = ", ".join(show_number(value, self._digits) for value in node.values or (node.prediction,))
        if self._has_events:
            return text, "event rate"
        return text, f"{'fitted' if node.values else tree.statistic} {response}"

    def _number_detail(self, node: Node) -> tuple[str, str]:
        rows = show_number(node.count, self._digits)
        if node.events is None:
            return f"n={rows}", "rows"
        events = show_number(node.events, self._digits)
        return (f"{events} / {rows}", "events / rows") if self._extra == 1 else (events, "events")

    def _class_detail(self, node: Node) -> tuple[str, str]:
        assert node.class_index is not None
        extra, right, total = self._extra, node.class_weights[node.class_index], sum(node.class_weights)
        if extra == 1:
            return self._counts(node.class_weights, "  "), "rows of each class"
        if extra == 2:
            return self._counts((right, total), " / "), "right / all"
        if extra == 3:
            return self._counts((total - right, total), " / "), "wrong / all"
        scale, among = (node.share, ", out of all rows") if extra >= 9 else (1.0, "")
        chances = [f"{scale * chance:.{self._decimals}f}" for chance in node.probabilities]
        if extra == 8:
            return chances[node.class_index], "its probability"
        if extra in SECOND_CLASS:
            return chances[1], f"probability of {self._classes[1]}{among}"
        return "  ".join(chance.removeprefix("0") for chance in chances), f"class probabilities{among}"

    def _counts(self, counts: Iterable[float], separator: str) -> str:
        return separator.join(show_number(count, self._digits) for count in counts)


def _usual_extra(tree: Tree) -> int:
    if not tree.classes:
        return 100 if tree.nodes[0].events is None else 101
    return 106 if len(tree.classes) == 2 else 104 if len(tree.classes) <= _MOST_LISTED_CLASSES else 108
