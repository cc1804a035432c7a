"""A tree in Graphviz's DOT language."""

from __future__ import annotations

import html
import os
from collections.abc import Iterable
from typing import Any, Literal, Unpack

import graphviz

from ..rlang.text.formats import Text
from ..runtime.arguments import match_arg
from ..runtime.atomic import atomic_path
from ..tree import Fit, described_view
from .colours import WHITE, text_colour
from .content import NodeContent, printable, tree_content
from .options import DotOptions, read_options
from .style import PLAIN, Look

_FONT_SIZE = 11
_FONT = {"fontname": "Helvetica", "fontsize": str(_FONT_SIZE)}
_HEAD_PORTS = {"TB": "n", "LR": "w", "BT": "s", "RL": "e"}  # The side at which a branch meets its node.
_BAR_WIDTH = 60
_LEGEND_COLUMNS = 6


def tree_dot(
    fit: Fit,
    palette: Any = None,
    rankdir: Literal["TB", "LR", "BT", "RL"] = "TB",
    label_len: int | None = None,
    legend: bool = True,
    file: str | os.PathLike[str] | None = None,
    **options: Unpack[DotOptions],
) -> str:
    """A picture of a tree as DOT source. Writing it needs no Graphviz program.

    Parameters
    ----------
    fit : RpartFit or ChaidFit
    palette : optional
        A colour for each class, or the name of a scale.
    rankdir : {"TB", "LR", "BT", "RL"}
        "TB" runs from top to bottom, and "LR" from left to right.
    label_len : int, optional
        The most characters in a list of levels.
    legend : bool
        Explain the colours and labels.
    file : path, optional
        Also write the source here, in UTF-8.
    **options
        As in `rpart_plot`. Sizes and spacing are left to Graphviz.

    Returns
    -------
    str

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.rpart("species ~ .", pd.read_csv("docs/examples/penguins.csv"))
    >>> rt.rpart_dot(fit, rankdir="LR").splitlines()[0]
    'digraph tree {'
    """
    source = tree_graphviz(fit, palette, rankdir, label_len, legend, **options).source
    if file is not None:
        with atomic_path(file) as draft:
            draft.write_text(source, encoding="utf-8")
    return Text(source)


def tree_graphviz(
    fit: Fit,
    palette: Any = None,
    rankdir: Literal["TB", "LR", "BT", "RL"] = "TB",
    label_len: int | None = None,
    legend: bool = True,
    **options: Unpack[DotOptions],
) -> graphviz.Digraph:
    """A picture of a tree as a graph, which Graphviz's `dot` program renders.

    Parameters
    ----------
    fit, palette, rankdir, label_len, legend, **options
        As in `rpart_dot`.

    Returns
    -------
    graphviz.Digraph

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.rpart("species ~ .", pd.read_csv("docs/examples/penguins.csv"))
    >>> path = rt.rpart_graphviz(fit).save("tree.gv")
    """
    tree = described_view(fit)
    given = {"palette": palette, "label_len": label_len, "legend": legend, **options}
    chosen = read_options(given, nn=not tree.is_binary, yesno=2, fallen_leaves=options.get("sideways", False))
    whole, sideways = tree_content(tree, chosen), chosen["sideways"]
    direction = match_arg("rankdir", "LR" if sideways and rankdir == "TB" else rankdir, tuple(_HEAD_PORTS))

    heading = [_row(str(chosen["main"]).split("\n"), "B")] if chosen["main"] else []
    heading += [_legend(whole.legend), _row(whole.footnotes, size=9)]
    graph = graphviz.Digraph("tree", node_attr=_FONT, edge_attr=_FONT)
    graph.attr(rankdir=direction, ordering="out", ranksep="0.3", labelloc="t", **_FONT)
    if any(heading):
        graph.attr(label=f"<{_table(heading)}>")
    graph.node_attr.update(shape="box", height="0.2" if sideways else "0.3")
    if sideways:
        graph.attr(nodesep="0.04")
        graph.edge_attr["tailport"] = _HEAD_PORTS[direction[::-1]]
    graph.edge_attr.update(
        arrowhead="none",
        headport=_HEAD_PORTS[direction],
        color=chosen["branch_col"],
        style=chosen["branch_lty"].replace("dashdot", "dashed"),
        penwidth=str(chosen["branch_lwd"]),
    )
    for content in whole.nodes.values():
        inside = _sideways_node(content) if sideways else _node(content)
        graph.node(str(content.node.id), f"<{inside}>", **_shape(content, sideways))
        for child in map(whole.nodes.__getitem__, content.children):
            rows = [_row([child.answer], "I"), _split_label(child.condition, child.condition_look)]
            label = f"<{_table(rows)}>" if any(rows) and not sideways else None
            graph.edge(str(content.node.id), str(child.node.id), label)
    if chosen["fallen_leaves"]:
        with graph.subgraph(graph_attr={"rank": "same"}) as leaves:
            for content in whole.nodes.values():
                if not content.children:
                    leaves.node(str(content.node.id))
    return graph


rpart_dot = chaid_dot = tree_dot
rpart_graphviz = chaid_graphviz = tree_graphviz


def _shape(content: NodeContent, sideways: bool) -> dict[str, str]:
    look = content.box_look
    fill = look.fill if content.box else WHITE
    return {
        "fillcolor": fill,
        "fontcolor": text_colour(fill),
        "color": look.border or "transparent",
        "style": "rounded,filled" if look.rounding else "filled",
        "margin": f"{0.06 * look.space:g},{(0.01 if sideways else 0.04) * look.space:g}",
    }


def _node(content: NodeContent) -> str:
    rows = [
        _row([content.title], "I", size=9),
        _row(content.box[:1], "B", ink=content.box_look.ink),
        _row((*content.box[1:], *content.under), ink=content.box_look.ink),
        _bar(content.bar),
        _split_label(content.split, content.split_look),
        _row(content.note, "I", size=9),
    ]
    return _table(rows if any(rows) else [_row([" "])])


def _sideways_node(content: NodeContent) -> str:
    """The condition is in the node, since Graphviz would give a branch's label a column of its own."""
    ink, condition = content.box_look.ink, _split_label(content.condition, content.condition_look)
    figures = [
        _row([content.title], "I", size=9),
        *(_row([line], "" if at else "B", ink=ink) for at, line in enumerate((*content.box, *content.under))),
    ]
    note = _row(content.note, "I", size=9)
    if content.children:
        return _table([condition, _in_a_row(figures), note] if condition or any(figures) else [_row([" "])])
    return _table([_in_a_row([condition, *figures, _bar(content.bar), note]) or _row([" "])])


def _in_a_row(rows: Iterable[str]) -> str:
    """The cells of these rows, side by side."""
    cells = '<TD WIDTH="8"></TD>'.join(row.removeprefix("<TR>").removesuffix("</TR>") for row in rows if row)
    table = _table([f"<TR>{cells}</TR>"], 'CELLPADDING="0"')
    return cells and f"<TR><TD>{table}</TD></TR>"


def _split_label(lines: Iterable[str], look: Look) -> str:
    tags = "B" * (look.font.weight == "bold") + "I" * (look.font.style == "italic")
    row = _row(lines, tags, _FONT_SIZE * look.font.size / PLAIN.size, look.ink)
    if not row or not (look.fill or look.border):
        return row
    frame = f'BORDER="{int(bool(look.border))}" COLOR="{look.border or look.fill}" CELLBORDER="0"'
    frame += f' BGCOLOR="{look.fill or "transparent"}"' + ' STYLE="rounded"' * bool(look.rounding)
    return f'<TR><TD><TABLE {frame} CELLSPACING="0">{row}</TABLE></TD></TR>'


def _bar(shares: Iterable[tuple[float, str]]) -> str:
    """Of a fixed size, because Graphviz would stretch the cells out of proportion."""
    widths = [(width, fill) for share, fill in shares if (width := round(share * _BAR_WIDTH))]
    cells = "".join(f'<TD WIDTH="{width}" HEIGHT="6" BGCOLOR="{fill}"></TD>' for width, fill in widths)
    size = f'FIXEDSIZE="TRUE" WIDTH="{sum(width for width, _ in widths)}" HEIGHT="6" CELLPADDING="0"'
    return cells and f'<TR><TD CELLPADDING="2">{_table([f"<TR>{cells}</TR>"], size)}</TD></TR>'


def _legend(entries: tuple[tuple[str, str], ...]) -> str:
    cell = '<TD BGCOLOR="{}" WIDTH="14" BORDER="1" COLOR="gray"></TD><TD ALIGN="LEFT"> {} </TD>'
    cells = [cell.format(fill, _escape(name)) for name, fill in entries]
    starts = range(0, len(cells), _LEGEND_COLUMNS)
    rows = [f"<TR>{''.join(cells[at : at + _LEGEND_COLUMNS])}</TR>" for at in starts]
    return f"<TR><TD>{_table(rows)}</TD></TR>" if rows else ""


def _table(rows: Iterable[str], attributes: str = 'CELLPADDING="1"') -> str:
    return f'<TABLE BORDER="0" CELLSPACING="0" {attributes}>{"".join(rows)}</TABLE>'


def _row(lines: Iterable[str], tags: str = "", size: float = _FONT_SIZE, ink: str = "") -> str:
    """`tags` holds B for bold and I for italic."""
    text = "<BR/>".join(map(_escape, filter(None, lines)))
    if not text:
        return ""
    for tag in tags:
        text = f"<{tag}>{text}</{tag}>"
    font = f' POINT-SIZE="{size:g}"' * (size != _FONT_SIZE) + f' COLOR="{ink}"' * bool(ink)
    return f"<TR><TD><FONT{font}>{text}</FONT></TD></TR>" if font else f"<TR><TD>{text}</TD></TR>"


def _escape(text: str) -> str:
    """Graphviz reads backslash escapes such as \\N even in HTML labels."""
    return html.escape(printable(text)).replace("\\", "\\\\")
