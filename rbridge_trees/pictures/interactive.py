"""A tree in plotly, with each node's rule on hover."""

from __future__ import annotations

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from ..holders import described_fit
from ..rlang.formulas.terms import Variable
from ..tables.rounding import percent, significant
from ..tables.wording import describe
from ..tree import Fit, Node, Tree, view_of_outputs
from .colours import BLACK, WHITE
from .content import lines_of, printable
from .layout import Point, Scene, lay_out
from .node_text import output_lines, show_number
from .options import DotOptions, read_options
from .shapes import Box
from .style import GREY, Font

if TYPE_CHECKING:
    import plotly.graph_objects as go

_PIXELS_PER_POINT = 1.25
_SMALLEST = 640, 420  # In pixels: room for a hover label, however small the tree.
_TITLE_PIXELS, _TOOLBAR_PIXELS = 56, 28
_HOVER_WIDTH, _MOST_HOVER_LINES = 70, 4  # For one condition.
_MOST_HOVER_CLASSES = 12
_CLEAR = "rgba(0,0,0,0)"


def tree_plotly(
    fit: Fit,
    palette: Any = None,
    label_len: int | None = None,
    *,
    legend: bool = True,
    **options: Unpack[DotOptions],
) -> go.Figure:
    """A tree as a plotly figure. Hovering over a node shows its rule and its figures.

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
    try:
        import plotly.graph_objects as go
    except ImportError as error:
        raise ImportError('Interactive trees need plotly. From a clone: pip install ".[plotly]"') from error
    tree = view_of_outputs(described_fit(fit))
    given = {"palette": palette, "label_len": label_len, "legend": legend, **options}
    chosen = read_options(given, nn=not tree.is_binary)
    scene = lay_out(tree, chosen)
    scale = _PIXELS_PER_POINT * chosen["cex"] * chosen["tweak"]

    dash = {"dashed": "dash", "dotted": "dot"}.get(chosen["branch_lty"], chosen["branch_lty"])
    line = {"color": chosen["branch_col"], "dash": dash, "width": chosen["branch_lwd"]}
    traces = [
        {"mode": "lines", "line": line, **_joined(scene.branches)},
        *_filled(scene.parts.boxes),
        *_filled(scene.parts.swatches),
        *_texts(scene, scale),
    ]
    nodes = {
        "name": "nodes",
        "mode": "markers",
        "marker": {"size": 40 * scale, "opacity": 0, "symbol": "square"},
        "x": [x for x, _ in scene.centres.values()],
        "y": [y for _, y in scene.centres.values()],
        "hovertext": [_hover(tree, tree.nodes[at], chosen["variable_labels"]) for at in scene.centres],
        "hoverinfo": "text",
    }
    width, height = max(scene.width * scale, _SMALLEST[0]), max(scene.height * scale, _SMALLEST[1])
    spare = (width / scale - scene.width) / 2
    top = _TITLE_PIXELS if chosen["main"] else _TOOLBAR_PIXELS
    layout = {
        "template": "none",
        "title": {"text": _escape(str(chosen["main"] or ""))},
        "width": width,
        "height": height + top,
        "margin": {"l": 0, "r": 0, "b": 0, "t": top},
        "xaxis": {"visible": False, "range": (-spare, scene.width + spare)},
        "yaxis": {"visible": False, "range": (height / scale, 0)},
        "font": {"family": "DejaVu Sans, Arial, sans-serif"},  # The boxes were measured in the wider one.
        "hoverlabel": {"align": "left", "bgcolor": WHITE, "bordercolor": GREY, "font": {"color": BLACK}},
        "showlegend": False,
        "dragmode": "pan",
        "modebar": {"remove": ["sendChartToCloud"]},  # plotly 7's button that uploads the chart.
    }
    return go.Figure(
        [*(go.Scatter(hoverinfo="skip", **trace) for trace in traces), go.Scatter(nodes)], layout
    )


rpart_plotly = chaid_plotly = tree_plotly


def _joined(lines: Iterable[Sequence[Point]]) -> dict[str, list[float | None]]:
    """Many lines as one trace, which is far quicker to draw."""
    points = [point for line in lines for point in (*line, (None, None))]
    return {"x": [x for x, _ in points], "y": [y for _, y in points]}


def _filled(boxes: Iterable[Box]) -> list[dict[str, Any]]:
    by_colours = defaultdict(list)
    for box in boxes:
        by_colours[box.fill or _CLEAR, box.border or _CLEAR].append(box.outline)
    style = {"mode": "lines", "fill": "toself", "line_width": 0.7}
    return [
        {"fillcolor": fill, "line_color": border, **style, **_joined(outlines)}
        for (fill, border), outlines in by_colours.items()
    ]


def _texts(scene: Scene, scale: float) -> list[dict[str, Any]]:
    traces: dict[tuple[Font, str], dict[str, Any]] = {}
    for label in scene.parts.labels:
        ink = label.colour or BLACK
        font = label.font._asdict() | {"size": max(label.font.size * scale, 1), "color": ink}
        trace = traces.setdefault((label.font, ink), defaultdict(list, mode="text", textfont=font))
        for name, value in (("x", label.x), ("y", label.y), ("text", _escape(label.text))):
            trace[name].append(value)
    return list(traces.values())


def _hover(tree: Tree, node: Node, labels: Mapping[str, str]) -> str:
    def name(variable: Variable) -> str:
        return labels.get(variable.name, variable.name)

    lines: list[str] = []
    for place, condition in enumerate(tree.conditions(node)):
        words = lines_of(
            ("and " if place else "") + describe(condition, name=name(condition.variable)), _HOVER_WIDTH
        )
        lines += [*words[:_MOST_HOVER_LINES], "…"] if len(words) > _MOST_HOVER_LINES + 1 else words
    lines = [*(lines or ["all rows"]), "", f"n = {show_number(node.count, 4)} ({percent(node.share)})"]
    if tree.classes:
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
