"""The page's pictures."""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping
from dataclasses import replace

import matplotlib

from ..evaluation.holdout import Evaluation
from ..pictures.charts import plot_importance
from ..pictures.colours import BLACK, WHITE
from ..pictures.content import NodeContent, lines_of, tree_content
from ..pictures.layout import MOST_LEAVES
from ..pictures.options import read_options
from ..pictures.parts import lay_out_in_parts
from ..pictures.style import to_svg
from ..tables.rounding import percent, significant
from ..tables.wording import describe_path
from ..tree import Node, Tree
from .disclosure import WITHHELD, Disclosure
from .page import image
from .subject import F, Facts, Subject

_MOST_BYTES = 1_500_000
_FONT_SIZE = 12  # Charts stand two abreast on a printed page, at little over half their size.
_RED, _AMBER = "#a8261d", "#8a5a00"  # As in page.css.
_WRAP = 24  # Characters in a line of a box.


def draw_figures(subject: Subject[F], disclosure: Disclosure[F], evaluation: Evaluation | None) -> Facts:
    """Data URLs by name. `tree` is a function, since its marks have to wait for the comparison."""
    with matplotlib.rc_context({"font.size": _FONT_SIZE, "legend.fontsize": "small"}):
        drawn = subject.charts()
        if disclosure.tree.importance:
            drawn["importance"] = to_svg(plot_importance, disclosure.tree, 12)
        if evaluation is not None:
            drawn |= _holdout_charts(evaluation)
    images = {name: image(svg) for name, svg in drawn.items() if len(svg) <= _MOST_BYTES}
    return images | {"tree": functools.partial(_draw_tree, disclosure)}


def _holdout_charts(result: Evaluation) -> dict[str, str]:
    """As SVG, by name."""

    tables = {"calibration": result.calibration, "deciles": result.deciles, "survival": result.survival}
    kinds = [kind for kind, table in tables.items() if table is not None and len(table)]
    drawn = {kind: to_svg(result.plot, kind) for kind in kinds}
    if result.scores is not None:
        drawn |= {kind: to_svg(result.scores.plot, kind) for kind in ("roc", "ks")}
    return drawn


def _draw_tree(disclosure: Disclosure[F], marks: Mapping[str, Collection[int]], target: str | None) -> Facts:
    """The whole tree, in parts. `marks` has the numbers of the nodes that get each flag.

    A box gives the probability of the class `target` or, without one, of the class that it predicts.
    """
    tree = disclosure.tree
    depth, flagged = tree.depth_within(MOST_LEAVES), {word: set(nodes) for word, nodes in marks.items()}

    def edit(content: NodeContent) -> NodeContent:
        node, look = content.node, content.box_look
        rows = f"{node.rows:,} row{'s' * (node.rows != 1)}"
        flags = tuple(
            (word, _AMBER if word == "tie" else _RED) for word, nodes in flagged.items() if node.id in nodes
        )
        if disclosure.hides(node):  # Its colour and bar would tell as much as its text.
            blank = look._replace(fill=WHITE, ink=BLACK)
            return replace(content, box=(WITHHELD, rows), bar=(), box_look=blank, flags=flags)
        return replace(content, box=(*lines_of(_fitted(tree, node, target), _WRAP), rows), flags=flags)

    options = read_options(
        {"max_depth": depth}, nn=True, yesno=2, fallen_leaves=False, extra=0, label_len=1000
    )
    parts = lay_out_in_parts(tree, options, edit)
    root = tree_content(tree, options | {"max_depth": 0})
    return {
        "parts": [part._asdict() | {"rule": describe_path(tree, part.top)} for part in parts],
        "legend": root.legend,
        "depth": depth,
        "most_leaves": MOST_LEAVES,
    }


def _fitted(tree: Tree, node: Node, target: str | None) -> str:
    if tree.classes:
        name = node.label if target is None else target
        return f"{node.label}\nP({name}) = {percent(node.probabilities[tree.classes.index(name)])}"
    if node.events is None:
        return significant(node.prediction, 4)
    return f"{significant(node.prediction, 4)}\n{significant(node.events, 4)} event{'s' * (node.events != 1)}"
