"""A picture of one class: its rate in each node, and that rate's index against the root's."""

from __future__ import annotations

import math

import numpy as np
from matplotlib.colors import to_hex

from ..tables.rounding import percent
from ..tables.wording import shortened
from ..tree import Node, Tree
from .colours import WHITE, palette_scale
from .options import Options

_LEAST_RATIO = 0.1  # Any lower rate, such as 0, takes the colour of this one.
_LEGEND_PLACES = (-1, -0.5, 0, 0.5, 1)


class TargetRates:
    """Stands in for `NodeText` and `NodeColours`. Rates are the training rows' own, whatever the priors.

    Colour follows the index's logarithm, from the whole tree's lowest through 100 to its highest. So a node
    has one colour in every picture of a part of the tree.
    """

    def __init__(self, tree: Tree, options: Options) -> None:
        if not tree.classes:
            raise ValueError("target names a class, but this tree does not predict one class. Leave it out.")
        self._root, self._class = tree.nodes[0], tree.class_position(options["target"])
        self._name = shortened(tree.classes, options["varlen"])[self._class]
        self._response = options["variable_labels"].get(tree.terms.response.name, tree.terms.response.name)
        self._overall = self._rate(self._root)
        if not self._overall:
            raise ValueError(f"No training row is of the class {self._name!r}, so it has no rate to show.")
        ratios = [self._rate(node) / self._overall for node in tree.nodes]
        self._ends = max(float(np.nanmin(ratios)), _LEAST_RATIO), float(np.nanmax(ratios))
        self._scale = palette_scale(options["box_palette"], default="BuRd")

    def label(self, node: Node) -> str:
        rate, rows = self._rate(node), round(node.count)
        return f"{percent(rate) if rate == rate else 'no weight'}\n{rows:,} row{'s' * (rows != 1)}"

    def key(self) -> str:
        share = "share" if math.isclose(self._root.weight, self._root.count) else "weighted share"
        return (
            f"Nodes show: the {share} with {self._response} = {self._name}; rows. "
            f"Index 100 is the overall {percent(self._overall)}."
        )

    def detail(self, node: Node) -> str:
        rate = self._rate(node)
        return f"{self._name}: {percent(rate)}, index {100 * rate / self._overall:.0f}"

    def fill(self, node: Node) -> str:
        ratio = max(self._rate(node) / self._overall, _LEAST_RATIO)
        if math.isnan(ratio):
            return WHITE
        end = self._ends[ratio > 1]
        return self._colour(math.log(ratio) / (abs(math.log(end)) or 1))

    def legend(self) -> list[tuple[str, str]]:
        """Some points along the scale."""
        entries: dict[int, tuple[str, str]] = {}
        for place in sorted(_LEGEND_PLACES, key=abs):
            ratio = self._ends[place > 0] ** abs(place)
            text = f"index {'≤ ' if ratio == _LEAST_RATIO else ''}{100 * ratio:,.0f}"
            entries.setdefault(round(100 * ratio), (text, self._colour(place)))
        return [entries[index] for index in sorted(entries)]

    def _colour(self, place: float) -> str:
        return to_hex(self._scale((1 + place) / 2))

    def _rate(self, node: Node) -> float:
        total = sum(node.class_weights)
        return node.class_weights[self._class] / total if total else math.nan
