"""A tree in plotly, with each node's rule on hover."""

from __future__ import annotations

import base64
import html
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

import matplotlib
from matplotlib.axes import Axes

from ..rlang.formulas.terms import Variable
from ..tables.rounding import percent, significant
from ..tables.wording import describe
from ..tree import Fit, Node, Tree, described_view
from .colours import BLACK, WHITE
from .content import lines_of, printable
from .layout import Scene, lay_out
from .node_text import output_lines, show_number
from .options import DotOptions, Options, read_options
from .style import GREY, resize_own_figure, to_svg
from .target import TargetRates
from .tree_plot import POINTS_PER_INCH, draw_scene

if TYPE_CHECKING:
    import plotly.graph_objects as go

_LEAST_VIEW = 800, 450  # In points, so that a small tree does not swell to fill the window.
_HOVER_PIXELS = 60  # From a node's centre.
_TITLE_PIXELS, _TOOLBAR_PIXELS = 56, 28
_HOVER_WIDTH, _MOST_HOVER_LINES = 70, 4  # For one condition.
_MOST_HOVER_CLASSES = 12


def tree_plotly(
    fit: Fit,
    palette: Any = None,
    label_len: int | None = None,
    *,
    legend: bool = True,
    **options: Unpack[DotOptions],
) -> go.Figure:
    """A tree as a plotly figure that fits its window and zooms by the wheel. Hover for a node's rule.

    Parameters
    ----------
    fit : RpartFit or ChaidFit
    palette : optional
        A colour for each class, or the name of a scale.
    label_len : int, optional
        The most characters in a list of levels.
    legend, **options
        As in `rpart_plot`.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.rpart("species ~ .", pd.read_csv("docs/examples/penguins.csv"))
    >>> rt.rpart_plotly(fit).write_html("tree.html")
    """
    from .zoomable import ZoomableFigure

    tree = described_view(fit)
    given = {"palette": palette, "label_len": label_len, "legend": legend, **options}
    chosen = read_options(given, nn=True)
    scene = lay_out(tree, chosen)
    rates = None if chosen["target"] is None else TargetRates(tree, chosen)
    zoom = chosen["cex"] * chosen["tweak"]
    spare_x = max(_LEAST_VIEW[0] / zoom - scene.width, 0) / 2
    spare_y = max(_LEAST_VIEW[1] / zoom - scene.height, 0) / 2
    xs, ys = (-spare_x, scene.width + spare_x), (scene.height + spare_y, -spare_y)
    unseen = {"mode": "lines", "line": {"width": 0}}  # plotly would leave a margin around markers.
    # The axes fit themselves to this line, again whenever the window changes.
    diagonal = {"name": "extent", "x": xs, "y": ys, "hoverinfo": "skip"}
    nodes = {
        "name": "nodes",
        "x": [x for x, _ in scene.centres.values()],
        "y": [y for _, y in scene.centres.values()],
        "hovertext": [_hover(tree, tree.nodes[at], chosen["variable_labels"], rates) for at in scene.centres],
        "hoverinfo": "text",
    }
    place = {"xref": "x", "yref": "y", "x": 0, "y": 0, "sizex": scene.width, "sizey": scene.height}
    layout = {
        "template": "none",
        "title": {"text": _escape(str(chosen["main"] or ""))},
        "margin": {"l": 0, "r": 0, "b": 0, "t": _TITLE_PIXELS if chosen["main"] else _TOOLBAR_PIXELS},
        "xaxis": {"visible": False},
        "yaxis": {"visible": False, "autorange": "reversed", "scaleanchor": "x"},
        "images": [{"source": _image(scene, chosen), "layer": "below", **place}],
        "hoverlabel": {"align": "left", "bgcolor": WHITE, "bordercolor": GREY, "font": {"color": BLACK}},
        "hoverdistance": _HOVER_PIXELS,
        "showlegend": False,
        "dragmode": "pan",
        # The first is plotly 7's button that uploads the chart.
        "modebar": {"remove": ["sendChartToCloud", "select2d", "lasso2d"]},
    }
    return ZoomableFigure([unseen | diagonal, unseen | nodes], layout)


rpart_plotly = chaid_plotly = tree_plotly


def _image(scene: Scene, options: Options) -> str:
    """The tree as SVG, whose text shrinks with its boxes. plotly's own text keeps its size at any zoom."""

    def draw(ax: Axes) -> None:
        resize_own_figure(ax, scene.width / POINTS_PER_INCH, scene.height / POINTS_PER_INCH)
        ax.set(position=(0, 0, 1, 1), xlim=(0, scene.width), ylim=(scene.height, 0))
        ax.set_axis_off()
        draw_scene(ax, scene, options)

    with matplotlib.rc_context({"text.color": BLACK, "savefig.transparent": True, "savefig.bbox": None}):
        svg = to_svg(draw, svg_text=True)
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _hover(tree: Tree, node: Node, labels: Mapping[str, str], rates: TargetRates | None) -> str:
    def name(variable: Variable) -> str:
        return labels.get(variable.name, variable.name)

    lines: list[str] = []
    for place, condition in enumerate(tree.conditions(node)):
        words = lines_of(
            ("and " if place else "") + describe(condition, name=name(condition.variable)), _HOVER_WIDTH
        )
        lines += [*words[:_MOST_HOVER_LINES], "…"] if len(words) > _MOST_HOVER_LINES + 1 else words
    lines = [*(lines or ["all rows"]), "", f"n = {show_number(node.count, 4)} ({percent(node.share)})"]
    if rates:
        lines.append(rates.detail(node))
    elif tree.classes:
        lines.append(f"predicted {name(tree.terms.response)}: {node.label}")
        likeliest = sorted(zip(tree.classes, node.probabilities, strict=True), key=lambda pair: -pair[1])
        lines += (f"  {name}: {percent(chance)}" for name, chance in likeliest[:_MOST_HOVER_CLASSES])
    elif tree.outputs:
        lines += output_lines(tree, node, map(name, tree.terms.outputs), 4)
    else:
        lines.append("predicted: " + ", ".join(show_number(v, 4) for v in node.values or (node.prediction,)))
    if node.split:
        lines.append(f"splits on {name(node.split.variable)}")
        if test := node.split.test:
            p_value = significant(test.p_value, 2)
            lines.append(f"  {test.name} = {show_number(test.statistic, 4)}, adjusted p = {p_value}")
    return "<br>".join([f"<b>node {node.id}</b>", *map(_escape, lines)])


def _escape(text: str) -> str:
    """plotly reads some HTML, and hands text between dollar signs to MathJax."""
    text = re.sub(r"&(?=#?\w+;)", "&\N{ZERO WIDTH SPACE}", printable(text))  # Saved images decode twice.
    return html.escape(text, quote=False).replace("$", "&#36;").replace("\n", "<br>")
